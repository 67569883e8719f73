//! The answers of the first three jobs in the shared notes, and the traps of a plain ranking.

use serde_json::json;

use crate::support::{Answer, Ask, compared, list, open_in_corpus};

fn answer(name: &str) -> Answer {
    open_in_corpus(&format!("chrome-json/{name}.json.gz")).answer()
}

/// The first rows' names without their folders, each with a figure in whole milliseconds.
fn leaders(answer: &Answer, table: &str, column: &str, count: usize) -> Vec<(String, i64)> {
    let mut rows = answer.rows(table);
    rows.sort_by_key(|row| -row[column].as_i64().unwrap());
    let name = |row: &serde_json::Value| row["name"].as_str().unwrap().rsplit('/').next().unwrap().to_owned();
    rows.iter().take(count).map(|row| (name(row), (row[column].as_i64().unwrap() + 500_000) / 1_000_000)).collect()
}

#[test]
#[ignore = "needs the corpus"]
fn where_the_time_went() {
    let alexnet = answer("pytorch-alexnet-cuda");
    alexnet.assert_finds("spans.most_time", json!({"name": "cudaDeviceGetStreamPriorityRange", "self": 29.9e9}));
    alexnet.assert_finds("gpu.time", json!({"busy": 66.1e6}));
    assert_eq!(alexnet.rows("threads.streams").len(), 2);
    answer("pytorch-ns-resolution").assert_finds("gpu.time", json!({"busy": 472e6}));
    let bazel = answer("bazel-remote");
    let path = list(&bazel.0["findings"]).iter().find(|it| it["rule"] == "bazel.critical_path").unwrap();
    assert!(path["figures"]["name"].as_str().unwrap().ends_with("-ios12.0-simulator-fl.a"), "{path}");
    bazel.assert_finds("bazel.critical_path", json!({"longest": 120e9}));
}

#[test]
#[ignore = "needs the corpus"]
fn which_header_or_template_costs_most() {
    let clang = answer("clang-cxx");
    assert_eq!(leaders(&clang, "clang.headers", "total", 2), [("map".into(), 1564), ("string".into(), 1541)]);
    assert_eq!(leaders(&clang, "clang.headers", "self", 1), [("basic_string.h".into(), 556)]);
    assert_eq!((clang.sum("clang.headers", "self") + 50_000_000) / 100_000_000, 37);
    clang.assert_verdict("clang.healthy", json!({"total": 5.87e9, "back_end": 1.12e9}));
    assert_eq!(leaders(&clang, "clang.templates", "self", 1)[0].0, "std::basic_string");
}

#[test]
#[ignore = "needs the corpus"]
fn what_changed() {
    let before = open_in_corpus("clang-build/before");
    let build = compared(before, open_in_corpus("clang-build/after"), &[]);
    build.assert_finds("compare.change", json!({"table": "compare.clang_headers", "change": 1.29e9}));
    assert_eq!(
        build.cells("compare.clang_files", "name total_before total_after")[0],
        json!(["cart.cc", 404_033_000, 3_255_549_000_i64])
    );
    assert_eq!(
        build.cells("compare.clang_headers", "total_before total_after")[1],
        json!([700_604_000, 1_971_669_000])
    );
    assert_eq!(build.alarms(), [""; 0]);

    let [local, remote] = ["local", "remote"].map(|name| open_in_corpus(&format!("chrome-json/bazel-{name}.json.gz")));
    assert_eq!(compared(local, remote, &[]).rules()[0], "compare.unrelated");
}

#[test]
#[ignore = "needs the corpus"]
fn no_trap_of_a_plain_ranking_reaches_a_finding() {
    let go = answer("go-build");
    go.assert_verdict("path.bound", json!({"time": 3.01e9}));
    assert!(go.rows("spans.work").len() < 10);
    assert!(go.rows("threads.busy").iter().all(|thread| thread["busy_share"].as_f64() <= Some(1.0)));
    answer("chromium-toplevel").assert_finds("threads.off_cpu", json!({"elapsed": 5.73e9, "cpu": 1.07e9}));
    let bazel = answer("bazel-local");
    assert!(!bazel.findings().concat().contains("Evaluator") && !bazel.findings().concat().contains("orker"));
}

#[test]
#[ignore = "needs the corpus"]
fn healthy_runs_raise_no_alarm() {
    let healthy = [
        "bigslice/real-150-shards.json",
        "clog2/public-swift-t-adlb.clog2",
        "clang-build/before",
        "chrome-json/tsc.json",
        "chrome-json/pytorch-ns-resolution.json.gz",
        "chrome-json/viztracer-threads.json",
        "strace/threads-f-ttt-T.strace",
    ];
    for path in healthy {
        assert_eq!(open_in_corpus(path).answer().alarms(), [""; 0], "{path}");
    }
}
