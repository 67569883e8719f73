//! The rules on browsers and Node. All traces are synthetic, and their times are milliseconds.

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::{Answer, Ask, open, open_in_chunks, open_in_corpus, seeded};

mod network;

const MS: i64 = 1_000_000;

fn span(name: &str, start: i64, length: i64, args: Value) -> Value {
    let (ts, dur) = (start * 1000, length * 1000);
    json!({"ph": "X", "pid": 1, "tid": 1, "cat": "devtools.timeline", "name": name, "ts": ts, "dur": dur, "args": args})
}

fn plain(name: &str, start: i64, length: i64) -> Value {
    span(name, start, length, json!({}))
}

fn frame(function: &str, line: u32) -> Value {
    json!({"functionName": function, "url": "http://a.test/app.js", "lineNumber": line})
}

/// A trace of 2 s whose main thread has this name.
fn trace(thread: &str, events: &[Value]) -> String {
    let named = json!({"ph": "M", "pid": 1, "tid": 1, "name": "thread_name", "args": {"name": thread}});
    let marks = [0, 2_000_000].map(|ts| json!({"ph": "i", "pid": 1, "tid": 1, "name": "mark", "ts": ts}));
    json!([&[named], &marks[..], events].concat()).to_string()
}

fn page(events: &[Value]) -> Answer {
    open(trace("CrRendererMain", events)).answer()
}

/// A task in which `onClick` handles a click, with some spans inside.
fn click(start: i64, length: i64, inner: &[Value]) -> Vec<Value> {
    let event = span("EventDispatch", start, length, json!({"data": {"type": "click"}}));
    let call = span("FunctionCall", start, length, json!({"data": frame("onClick", 7)}));
    [&[plain("RunTask", start, length), event, call], inner].concat()
}

#[track_caller]
fn assert_calm(answer: &Answer, topic: &str) {
    assert!(answer.alarms().iter().all(|rule| !rule.as_str().unwrap().starts_with(topic)), "{:?}", answer.findings());
}

#[test]
fn long_tasks_are_named_by_their_handler_and_its_event() {
    let answer = page(&[click(0, 60, &[]), click(100, 70, &[]), click(200, 80, &[])].concat());
    let handler = "onClick (http://a.test/app.js:7)";
    answer.assert_verdict("browser.long_tasks", json!({"count": 3, "total": 210 * MS, "handler": handler}));
    assert_eq!(answer.cells("browser.totals", "tasks long_tasks blocking"), json!([[3, 3, 60 * MS]]));
    assert_eq!(answer.cells("browser.tasks", "duration trigger")[0], json!([80 * MS, "the click event"]));
    page(&click(0, 200, &[])).assert_verdict("browser.long_tasks", json!({"longest": 200 * MS}));
    page(&click(0, 199, &[])).assert_verdict("browser.healthy", json!({"long_tasks": 1}));
}

#[test]
fn a_range_inside_a_long_task_keeps_its_verdict() {
    let mut engine = open(trace("CrRendererMain", &click(500, 300, &[])));
    let inside = engine.between(600 * MS, 630 * MS);
    inside.assert_verdict("browser.long_tasks", json!({"total": 30 * MS}));
    assert!(inside.findings()[0].contains("cuts a long task that takes 300 ms as a whole"), "{:?}", inside.findings());
    let mut server = open(trace("JavaScriptMainThread", &callback("Timeout", 500, 300)));
    server.between(600 * MS, 630 * MS).assert_verdict("node.long_callbacks", json!({"total": 30 * MS}));
    assert_calm(&engine.between(790 * MS, 2000 * MS), "browser");
}

#[test]
fn a_finding_on_some_of_the_long_tasks_says_how_many_there_are() {
    let scripts = [click(0, 200, &[]), click(300, 100, &[])].concat();
    let text = |events: &[Value]| page(events).verdict()["text"].as_str().unwrap().to_owned();
    assert!(text(&scripts).starts_with("2 long tasks block the main thread for 300 ms in all."));
    let mixed = text(&[scripts, click(500, 60, &[plain("Paint", 500, 50)])].concat());
    assert!(mixed.starts_with("2 of the 3 long tasks block the main thread for 300 ms in all."), "{mixed}");
}

#[test]
fn only_the_part_of_a_task_in_the_range_counts() {
    let mut engine = open(trace("CrRendererMain", &click(0, 500, &[])));
    engine.between(200 * MS, 900 * MS).assert_finds("browser.long_tasks", json!({"longest": 300 * MS}));
    assert_calm(&engine.between(480 * MS, 900 * MS), "browser");
}

#[test]
fn a_busy_machine_the_profiler_and_the_browsers_own_window_are_not_blamed_on_the_page() {
    let mut starved = click(0, 300, &[]);
    starved[0]["tdur"] = 40_000.into();
    assert_calm(&page(&starved), "browser");
    assert_calm(&page(&click(0, 300, &[plain("CpuProfiler::StartProfiling", 0, 260)])), "browser");
    let own = json!({"ph": "M", "pid": 1, "name": "process_name", "args": {"name": "WebUI Top Renderer"}});
    assert_calm(&page(&click(0, 300, &[own])), "browser");
}

#[test]
fn forced_layouts_name_the_function_that_forces_them() {
    let stack = json!({"beginData": {"stackTrace": [frame("measure", 3), frame("onClick", 8)]}});
    let layouts = |count| (0..count).map(|index| span("Layout", 1 + index * 4, 3, stack.clone())).collect::<Vec<_>>();
    let figures = json!({"forced_layouts": 10, "forced": 30 * MS, "function": "measure (http://a.test/app.js:3)"});
    page(&click(0, 45, &layouts(10))).assert_verdict("browser.forced_layout", figures);
    assert_calm(&page(&click(0, 45, &layouts(9))), "browser");
    // Outside a script, nothing forces a layout.
    assert_calm(&page(&[vec![plain("RunTask", 0, 45)], layouts(10)].concat()), "browser");
}

#[test]
fn a_long_task_is_blamed_on_what_fills_it() {
    for (inner, rule) in [
        ("Layout", "browser.rendering"),
        ("MajorGC", "browser.gc"),
        ("URLLoader::loadSynchronously", "browser.sync_request"),
    ] {
        page(&click(0, 300, &[plain(inner, 10, 110)])).assert_verdict(rule, json!({"time": 110 * MS}));
        let near_miss = page(&click(0, 300, &[plain(inner, 10, 100)]));
        near_miss.assert_verdict("browser.long_tasks", json!({}));
        near_miss.assert_silent(rule);
    }
}

#[test]
fn short_collections_add_up() {
    let collections = |count| (0..count).map(|index| plain("MinorGC", index * 20, 10)).collect::<Vec<_>>();
    page(&collections(30)).assert_verdict("browser.gc", json!({"time": 300 * MS}));
    assert_calm(&page(&collections(29)), "browser");
    node(&collections(30)).assert_verdict("node.gc", json!({"time": 300 * MS}));
    assert_calm(&node(&collections(29)), "node");
}

#[test]
fn frames_can_be_slow_without_a_long_task() {
    let frames = |length| (0..10).map(|index| plain("FireAnimationFrame", index * 40, length)).collect::<Vec<_>>();
    page(&frames(18)).assert_verdict("browser.slow_frames", json!({"count": 10, "total": 180 * MS}));
    assert_calm(&page(&frames(17)), "browser");
}

fn profile(data: Value, tid: u32) -> Value {
    json!({"ph": "P", "pid": 1, "tid": tid, "id": "0x1", "name": "ProfileChunk", "ts": 0, "args": {"data": data}})
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn cpu_samples_name_the_function_that_most_of_them_fall_in(
        samples in proptest::collection::vec(1..5u32, 21),
        cut in 0..21usize,
        chunk_size in 1..400usize,
    ) {
        // Node 4 is a built-in function that node 3 calls. Node 1 is in no script.
        let nodes = json!([
            {"id": 1, "callFrame": {"functionName": "(root)"}},
            {"id": 2, "parent": 1, "callFrame": frame("outer", 0)},
            {"id": 3, "parent": 2, "callFrame": frame("inner", 9)},
            {"id": 4, "parent": 3, "callFrame": {"functionName": "sort", "url": ""}},
        ]);
        let chunk = |nodes: &Value, samples: &[u32]| {
            let deltas = vec![10_000; samples.len()];
            profile(json!({"cpuProfile": {"nodes": nodes, "samples": samples}, "timeDeltas": deltas}), 2)
        };
        let (start, task) = (json!({"ph": "P", "pid": 1, "tid": 1, "id": "0x1", "name": "Profile", "ts": 500_000}), plain("RunMicrotasks", 500, 300));
        let events = [chunk(&nodes, &samples[..cut]), start, chunk(&json!([]), &samples[cut..]), task];
        let answer = open_in_chunks(trace("CrRendererMain", &events).as_bytes(), chunk_size).unwrap().answer();
        let count = |ids: &[u32]| samples.iter().filter(|id| ids.contains(id)).count();
        prop_assume!(count(&[2]) != count(&[3, 4]));
        let (name, line) = if count(&[2]) > count(&[3, 4]) { ("outer", 1) } else { ("inner", 10) };
        answer.assert_finds("browser.long_tasks", json!({"function": format!("{name} (http://a.test/app.js:{line})")}));
    }
}

#[test]
fn the_samples_of_the_browser_s_own_window_are_set_aside() {
    let profile = |pid: i64, function: &str| {
        let nodes = json!([{"id": 1, "callFrame": {"functionName": "(root)"}}, {"id": 2, "parent": 1, "callFrame": frame(function, 1)}]);
        let chunk = json!({"cpuProfile": {"nodes": nodes, "samples": vec![2; 50]}, "timeDeltas": vec![1000; 50]});
        [("Profile", json!({"startTime": 0})), ("ProfileChunk", chunk)]
            .map(|(name, data)| json!({"ph": "P", "pid": pid, "tid": pid, "id": 1, "name": name, "ts": 0, "args": {"data": data}}))
    };
    let named = json!({"ph": "M", "pid": 2, "tid": 2, "name": "process_name", "args": {"name": "WebUI Top Renderer"}});
    let task = json!({"ph": "X", "pid": 2, "tid": 2, "name": "RunTask", "ts": 0, "dur": 1});
    let answer = page(&[&profile(1, "burn")[..], &profile(2, "omnibox"), &[named, task], &click(0, 1, &[])].concat());
    answer.assert_finds("profile.hot_spot", json!({"share": 1.0}));
}

fn node(events: &[Value]) -> Answer {
    open(trace("JavaScriptMainThread", events)).answer()
}

fn hook(phase: &str, name: &str, time: i64) -> Value {
    json!({"ph": phase, "pid": 1, "tid": 1, "cat": "node,node.async_hooks", "id": name, "name": name, "ts": time * 1000})
}

fn callback(resource: &str, start: i64, length: i64) -> Vec<Value> {
    let name = format!("{resource}_CALLBACK");
    vec![hook("b", &name, start), hook("e", &name, start + length)]
}

#[test]
fn a_long_callback_blocks_the_event_loop_unless_a_worker_runs_it_or_the_program_is_starting() {
    let answer = node(&callback("Timeout", 100, 200));
    answer.assert_verdict("node.long_callbacks", json!({"longest": 200 * MS}));
    assert_eq!(answer.cells("node.tasks", "trigger"), json!([["a timer"]]));
    node(&[callback("Timeout", 100, 200), vec![plain("V8.GCScavenger", 400, 5)]].concat())
        .assert_silent("spans.most_time");
    node(&callback("Timeout", 100, 199)).assert_verdict("node.healthy", json!({"long_tasks": 1}));

    let mut in_worker = callback("Timeout", 100, 200);
    in_worker.iter_mut().for_each(|event| event["tid"] = 2.into());
    assert_calm(&node(&[callback("Immediate", 0, 1), in_worker].concat()), "node");
    assert_calm(&node(&[callback("PROMISE", 0, 900), callback("Timeout", 1500, 1)].concat()), "node");
}

#[test]
fn microtasks_lengthen_the_turn_that_they_follow() {
    let turn = |resource| {
        let followers = (1..10).flat_map(|index| callback(resource, index * 20, 20));
        node(&callback("Timeout", 0, 20).into_iter().chain(followers).collect::<Vec<_>>())
    };
    turn("PROMISE").assert_verdict("node.long_callbacks", json!({"count": 1, "longest": 200 * MS}));
    assert_calm(&turn("Immediate"), "node");
}

#[test]
fn a_request_handler_has_no_span_and_shows_by_its_cpu_time() {
    let request = |cpu_clock: i64| {
        let mut events = [callback("TCPSERVERWRAP", 0, 1), callback("HTTPINCOMINGMESSAGE", 900, 1)].concat();
        (events[1]["tts"], events[2]["tts"]) = (1000.into(), (cpu_clock * 1000).into());
        node(&events)
    };
    let answer = request(301);
    answer.assert_verdict("node.long_callbacks", json!({"longest": 301 * MS}));
    assert_eq!(answer.cells("node.tasks", "start trigger"), json!([[600 * MS, "an HTTP request handler"]]));
    assert_calm(&request(2), "node");
}

#[test]
fn a_handler_that_waits_shows_from_the_start_of_its_request() {
    let (mut begin, mut made) = (hook("b", "http.server.request", 100), hook("b", "FSREQPROMISE", 400));
    (begin["cat"], made["args"]) = ("node,node.http".into(), json!({"data": {"executionAsyncId": 7}}));
    let with = |begin: &[Value]| {
        let accepted = [vec![hook("b", "HTTPINCOMINGMESSAGE", 0)], callback("TCPSERVERWRAP", 0, 1)].concat();
        node(&[&accepted, begin, &[made.clone()], &callback("HTTPINCOMINGMESSAGE", 400, 1)].concat())
    };
    with(&[begin]).assert_verdict("node.long_callbacks", json!({"longest": 301 * MS}));
    assert_eq!(with(&[]).verdict()["title"], "No recorded callback blocks the event loop.");
}

#[test]
fn a_loop_that_is_full_of_short_turns_is_not_called_responsive() {
    let title = |length| {
        node(&(0..50).flat_map(|n| callback("Timeout", 40 * n, length)).collect::<Vec<_>>()).verdict()["title"].clone()
    };
    assert_eq!([title(32), title(28)], ["The event loop is nearly always busy.", "The event loop stays responsive."]);
}

#[test]
fn synchronous_file_calls_block_the_event_loop_after_start_up() {
    let reads = |count| (0..count).map(|index| plain("fs.sync.read", 100 + index * 20, 10)).collect::<Vec<_>>();
    let serving = |start, count| node(&[callback("Timeout", start, 1), reads(count)].concat());
    serving(0, 20).assert_verdict("node.sync_fs", json!({"time": 200 * MS, "name": "fs.sync.read"}));
    assert_calm(&serving(0, 19), "node");
    assert_calm(&serving(1000, 20), "node");
}

#[test]
fn a_key_derivation_that_never_calls_back_is_synchronous() {
    let mut events = callback("Timeout", 0, 120);
    events.insert(1, hook("b", "PBKDF2REQUEST", 1));
    node(&events).assert_verdict("node.sync_cpu", json!({"function": "crypto.pbkdf2Sync", "total": 120 * MS}));
    assert_calm(&node(&[events, callback("PBKDF2REQUEST", 300, 1)].concat()), "node");
}

#[test]
fn a_file_call_waits_only_if_jobs_take_all_threads_of_the_pool() {
    let span = |category: &str, name: &str, id: i64, start: i64, end: i64| {
        [("b", start), ("e", end)].map(|(phase, time)| json!({"ph": phase, "pid": 1, "tid": 1, "cat": category, "id": id, "name": name, "ts": time * 1000}))
    };
    // Four threads do the jobs in rounds of 200 ms.
    let behind = |jobs: i64| {
        let job = |n| span("node,node.threadpoolwork,node.threadpoolwork.async", "crypto", n, 0, 650);
        let run = |n: i64| json!({"ph": "X", "pid": 1, "tid": 2 + n % 4, "cat": "node,node.threadpoolwork,node.threadpoolwork.sync", "name": "crypto", "ts": n / 4 * 200_000, "dur": 200_000});
        let stat = span("node,node.fs,node.fs.async", "stat", 99, 10, 700);
        let events = (0..jobs).flat_map(job).chain((0..jobs).map(run)).chain(stat);
        node(&events.chain(callback("Timeout", 900, 1)).collect::<Vec<_>>())
    };
    behind(9).assert_verdict("node.thread_pool", json!({"wait": 390 * MS, "jobs": 9, "count": 1}));
    behind(3).assert_silent("node.thread_pool");
    // The pool may have more threads, and the call goes on long after these jobs.
    behind(4).assert_silent("node.thread_pool");
}

#[test]
#[ignore = "needs the corpus"]
fn recorded_pages_and_programs_get_their_verdicts() {
    let figures = json!({"forced_layouts": 1200, "function": "resizeRows (http://127.0.0.1:41215/app.js:4)"});
    open_in_corpus("planted/chromium-reflow.json.gz").answer().assert_verdict("browser.forced_layout", figures);
    assert_calm(&open_in_corpus("chrome-json/chromium-devtools.json.gz").answer(), "browser");
    open_in_corpus("chrome-json/node-async.json.gz").answer().assert_verdict("node.healthy", json!({}));
}

#[test]
fn a_page_without_tasks_or_scripts_is_not_called_responsive() {
    let title = |name| page(&[plain(name, 100, 3)]).verdict()["title"].clone();
    assert_eq!(title("ParseHTML"), "The trace does not show whether the main thread is blocked.");
    assert_eq!(title("RunTask"), "The main thread stays responsive.");
}

#[test]
fn slow_paints_in_a_row_are_an_animation_without_a_script() {
    let frames = |step: i64| {
        let frame =
            |n: i64| [plain("RunTask", n * step, 30), plain("Layout", n * step, 20), plain("Paint", n * step + 20, 9)];
        page(&(0..12).flat_map(frame).collect::<Vec<_>>())
    };
    frames(32).assert_verdict("browser.slow_frames", json!({"count": 12, "total": 360 * MS}));
    assert!(frames(32).verdict()["advice"].as_str().unwrap().contains("transform"));
    assert_calm(&frames(100), "browser");
}

#[test]
fn one_task_that_mostly_waits_for_a_cpu_is_no_warning() {
    let answer = |cpu: i64| {
        let mut task = click(0, 440, &[]);
        task[0]["tdur"] = (cpu * 1000).into();
        page(&task)
    };
    assert_calm(&answer(72), "browser");
    answer(220).assert_verdict("browser.long_tasks", json!({"longest": 440 * MS}));
}

#[test]
fn the_browser_s_own_window_is_also_known_by_its_command_line() {
    let answer = |name: &str| {
        let process = json!({"ph": "M", "pid": 1, "name": "process_name", "args": {"name": name}});
        page(&[click(0, 300, &[]), vec![process]].concat())
    };
    assert_calm(&answer("chromium --type=renderer --top-chrome-webui"), "browser");
    answer("chromium --type=renderer").assert_verdict("browser.long_tasks", json!({"count": 1}));
}
