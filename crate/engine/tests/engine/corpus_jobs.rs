//! The answers of the first three jobs in the shared notes, and the traps of a plain ranking.

use serde_json::json;

use crate::support::{Answer, Ask, compared, open_in_corpus};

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
    alexnet.assert_finds("One “cudaDeviceGetStreamPriorityRange” lasts 29.9 s of the 43.5 s");
    alexnet.assert_finds("The GPU works 66.1 ms");
    assert_eq!(alexnet.rows("threads.streams").len(), 2);
    answer("pytorch-ns-resolution").assert_finds("Kernels take 468 ms");
    answer("bazel-remote").assert_finds("-ios12.0-simulator-fl.a” leads it with 120 s");
}

#[test]
#[ignore = "needs the corpus"]
fn which_header_or_template_costs_most() {
    let clang = answer("clang-cxx");
    assert_eq!(leaders(&clang, "clang.headers", "total", 2), [("map".into(), 1564), ("string".into(), 1541)]);
    assert_eq!(leaders(&clang, "clang.headers", "self", 1), [("basic_string.h".into(), 556)]);
    assert_eq!((clang.sum("clang.headers", "self") + 50_000_000) / 100_000_000, 37);
    clang.assert_finds("“map” 1.56 s, “string” 1.54 s. By self time: “basic_string.h” 556 ms");
    clang.assert_finds("The front end takes 4.61 s, and optimising and generating code 1.12 s");
    clang.assert_finds("most of all “std::basic_string”");
}

#[test]
#[ignore = "needs the corpus"]
fn what_changed() {
    let before = open_in_corpus("clang-build/before");
    let build = compared(before, open_in_corpus("clang-build/after"), &[]);
    build.assert_finds("“regex” is new, at 1.29 s");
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
    assert!(compared(local, remote, &[]).findings()[0].starts_with("These look like unrelated runs"));
}

#[test]
#[ignore = "needs the corpus"]
fn no_trap_of_a_plain_ranking_reaches_a_finding() {
    let go = answer("go-build");
    assert!(go.findings()[0].contains("“link” takes the most time: 3.01 s"));
    assert!(go.rows("spans.work").len() < 10);
    assert!(go.rows("threads.busy").iter().all(|thread| thread["busy_share"].as_f64() <= Some(1.0)));
    answer("chromium-toplevel").assert_finds("5.73 s of spans used 1.07 s of CPU time");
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
