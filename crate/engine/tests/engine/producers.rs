//! Each producer's table, on a few events in its own words.

use serde_json::{Value, json};

use crate::support::{Ask, open, try_open};

fn span(category: &str, name: &str, ts: i32, dur: i32, args: Value) -> Value {
    json!({"ph": "X", "pid": 1, "tid": 1, "cat": category, "name": name, "ts": ts, "dur": dur, "args": args})
}

#[test]
fn a_producer_is_recognised_and_its_wrapper_or_wait_is_set_apart() {
    for (producer, thread, (outer_category, outer), (category, name), kind) in [
        ("go build", "", ("", "exec.Builder.Do (go build )"), ("", "Executing action (link a/b)"), "link"),
        ("CMake", "", ("project", "configure"), ("script", "cmake_minimum_required"), "cmake_minimum_required"),
        ("tsc", "", ("program", "createProgram"), ("parse", "createSourceFile"), "createSourceFile"),
        ("Chromium", "CrRendererMain", ("toplevel", "RunTask"), ("blink", "Layout"), "Layout"),
        ("Node", "JavaScriptMainThread", ("node", "RunTimers"), ("v8", "MinorGC"), "MinorGC"),
        ("viztracer", "", ("fee", "_thread.lock.acquire"), ("fee", "fib (a.py:1)"), "fib (a.py:1)"),
        ("PyTorch", "", ("user_annotation", "ProfilerStep#3"), ("cpu_op", "aten::mm"), "aten::mm"),
    ] {
        let named = json!({"ph": "M", "pid": 1, "tid": 1, "name": "thread_name", "args": {"name": thread}});
        let events = [named, span(outer_category, outer, 0, 100, json!({})), span(category, name, 10, 20, json!({}))];
        let mut engine = open(json!(events).to_string());
        let answer = engine.answer();
        assert_eq!(answer.0["source"]["producer"], producer);
        assert_eq!(answer.cells("spans.work", "name self"), json!([[kind, 20_000]]));
        assert_eq!(answer.cells("spans.waits", "self"), json!([[80_000]]));
        assert_eq!(answer.cells("spans.by_name", "name"), json!([[outer], [name]]));
        engine.choosing(&[("spans.view", "plain")]).assert_finds("spans.most_time", json!({"name": outer}));
    }
}

#[test]
fn clang_ranks_headers_templates_and_files_over_a_folder() {
    let detail = |name, ts, dur, detail| span("", name, ts, dur, json!({"detail": detail}));
    let file = |events: Value| json!({"beginningOfTime": 0, "traceEvents": events}).to_string();
    let edge = |ph, ts, path| json!({"ph": ph, "id": 0, "cat": "Source", "name": "Source", "ts": ts, "args": {"detail": path}});
    let old = file(json!([
        span("", "ExecuteCompiler", 0, 100, json!({})),
        detail("Source", 0, 50, "./a.h"),
        detail("ParseClass", 5, 30, "A"),
        detail("Source", 10, 20, "/lib/../inc/b.h"),
        detail("InstantiateFunction", 60, 20, "std::vector<int>::push_back"),
        detail("InstantiateClass", 65, 5, "std::vector<bool>"),
        detail("OptModule", 90, 5, "old.cc"),
    ]));
    let new = file(json!([
        span("", "ExecuteCompiler", 0, 40, json!({})),
        edge("b", 1, "/inc/b.h"),
        edge("e", 8, "/inc/b.h")
    ]));
    let answer = try_open(&[("build/old.json", old.as_bytes()), ("build/new.json", new.as_bytes())]).unwrap().answer();
    assert_eq!(
        answer.cells("clang.headers", "name count total self"),
        json!([["a.h", 1, 50_000, 30_000], ["/inc/b.h", 2, 27_000, 27_000]])
    );
    assert_eq!(answer.cells("clang.templates", "name count total self"), json!([["std::vector", 2, 20_000, 20_000]]));
    assert_eq!(answer.cells("clang.files", "name total"), json!([["old.cc", 100_000], ["new.json", 40_000]]));
}

#[test]
fn bazel_has_phases_a_critical_path_and_actions() {
    let marker = |name, ts| json!({"ph": "i", "cat": "build phase marker", "name": name, "ts": ts});
    let action = |name, ts, dur, args| span("action processing", name, ts, dur, args);
    let answer = open(
        json!([
            marker("Load", 0), marker("Build artifacts", 10), marker("Complete build", 100),
            action("Compiling a.cc", 10, 20, json!({"mnemonic": "CppCompile", "target": "//a"})),
            action("Linking a", 30, 70, json!({"target": "//a"})),
            {"ph": "X", "tid": 0, "cat": "critical path component", "name": "action 'Linking a'", "ts": 30, "dur": 70},
        ])
        .to_string(),
    )
    .answer();
    assert_eq!(answer.cells("bazel.phases", "name duration"), json!([["Load", 10_000], ["Build artifacts", 90_000]]));
    assert_eq!(answer.cells("bazel.mnemonics", "name total"), json!([["Linking", 70_000], ["CppCompile", 20_000]]));
    assert_eq!(answer.cells("bazel.targets", "name count"), json!([["//a", 2]]));
    assert_eq!(answer.cells("bazel.critical_path", "name duration"), json!([["Linking a", 70_000]]));
}

#[test]
fn bazels_queueing_is_told_from_its_work() {
    let on = |tid: i32, mut event: Value| {
        event["tid"] = tid.into();
        event
    };
    let compile = |name, dur| span("action processing", name, 0, dur, json!({"mnemonic": "CppCompile"}));
    let events = [
        on(2, compile("Compiling a.cc", 10)),
        on(3, compile("Compiling b.cc", 20)),
        on(3, span("action resource lock", "Acquiring resources for: Compiling b.cc", 0, 10, json!({}))),
        on(0, span("critical path component", "action 'Compiling b.cc'", 0, 20, json!({}))),
        json!({"ph": "i", "pid": 1, "cat": "build phase marker", "name": "Build artifacts", "ts": 0}),
    ];
    let answer = open(json!(events).to_string()).answer();
    assert_eq!(answer.cells("bazel.critical_path", "duration queued"), json!([[20_000, 10_000]]));
    assert_eq!(answer.cells("bazel.mnemonics", "total running queued"), json!([[30_000, 20_000, 10_000]]));
    // The build stopped before it wrote another marker.
    assert_eq!(answer.cells("bazel.phases", "name duration"), json!([["Build artifacts", 20_000]]));
}

#[test]
fn gpu_and_cpu_are_ranked_apart_although_they_share_a_name() {
    let kernel =
        |tid, ts| json!({"ph": "X", "pid": 0, "tid": tid, "cat": "kernel", "name": "mm<float>", "ts": ts, "dur": 30});
    let answer =
        open(json!([span("cpu_op", "mm", 0, 100, json!({})), kernel(7, 10), kernel(8, 20)]).to_string()).answer();
    assert_eq!(answer.cells("spans.work", "name total"), json!([["mm", 100_000]]));
    assert_eq!(answer.cells("spans.gpu", "name total"), json!([["mm", 60_000]]));
    assert_eq!(answer.cells("threads.streams", "tid busy"), json!([[7, 30_000], [8, 30_000]]));
    answer.assert_finds("gpu.time", json!({"busy": 40_000, "idle": 0}));
}
