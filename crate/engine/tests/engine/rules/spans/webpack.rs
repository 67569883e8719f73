//! webpack's ProfilingPlugin, which writes spans and CPU samples into one file.

use serde_json::json;

use crate::support::{Ask, open};

#[test]
fn the_placeholder_is_no_loss_and_the_samples_explain_a_gap() {
    let event = |phase, name, ms: i64, args| json!({"ph": phase, "pid": 1, "tid": 1, "cat": "devtools.timeline", "name": name, "ts": ms * 1000, "args": args});
    let spans = [("EntryPlugin", 0, 1000), ("parse", 0, 10), ("resolve", 990, 1000)]
        .into_iter()
        .flat_map(|(name, start, end)| [event("B", name, start, json!({})), event("E", name, end, json!({}))]);
    let frame = json!({"functionName": "slowLoader", "url": "file:///loader.js", "lineNumber": 0, "columnNumber": 0});
    let nodes =
        json!([{"id": 1, "callFrame": {"functionName": "(root)"}, "children": [2]}, {"id": 2, "callFrame": frame}]);
    let profile = json!({"nodes": nodes, "startTime": 0, "endTime": 1_000_000, "samples": vec![2; 99], "timeDeltas": vec![10_000; 99]});
    let answer = |file: &str| {
        let placeholder = event("X", "TaskQueueManager::ProcessTaskFromWorkQueue", 0, json!({"src_file": file}));
        let samples = event("I", "CpuProfile", 1000, json!({"data": {"cpuProfile": profile}}));
        open(json!(spans.clone().chain([placeholder, samples]).collect::<Vec<_>>()).to_string()).answer()
    };
    let webpack = answer("../../ipc/ipc_moji_bootstrap.cc");
    assert_eq!(webpack.problems(), json!({}));
    assert_eq!(webpack.verdict()["title"], "“slowLoader (loader.js:1:1)” runs between the spans of “EntryPlugin”.");
    answer("../../ipc/ipc_mojo_bootstrap.cc").assert_warns_of("a duration");
}
