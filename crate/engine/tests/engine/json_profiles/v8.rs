//! V8's CPU and heap profiles.

use serde_json::{Value, json};

use super::{stacks, top};
use crate::support::{Ask, fixture, open};

fn frame(name: &str, url: &str, line: i32) -> Value {
    json!({"functionName": name, "url": url, "lineNumber": line, "columnNumber": 0})
}

/// `main` calls an anonymous function.
pub fn profile() -> Value {
    json!({
        "nodes": [
            {"id": 1, "callFrame": frame("(root)", "", -1), "children": [70000, 3]},
            {"id": 70000, "callFrame": frame("main", "file:///app/a.js", 0), "hitCount": 1, "children": [9]},
            {"id": 3, "callFrame": frame("(idle)", "", -1), "hitCount": 1},
            {"id": 9, "callFrame": frame("", "file:///app/a.js", 4), "hitCount": 2},
        ],
        "startTime": 1000, "endTime": 1400, "samples": [70000, 9, 3, 9], "timeDeltas": [10, 100, -30, 200],
    })
}

pub const MAIN: &str = "main (a.js:1:1)";
pub const INNER: &str = "main (a.js:1:1);(anonymous) (a.js:5:1)";

#[test]
fn a_recording_by_node_has_the_figures_of_devtools() {
    let mut engine = open(fixture("shop.cpuprofile"));
    let expected =
        json!([["editDistance (shop.js:2:22)", 6_079_069_000i64], ["countRoutes (shop.js:16:21)", 1_016_452_000]]);
    assert_eq!(top(&mut engine, "wall", 2), expected);
    assert_eq!(
        top(&mut engine, "samples", 2),
        json!([["editDistance (shop.js:2:22)", 213], ["(garbage collector)", 36]])
    );
    assert_eq!(engine.answer().problems(), json!({}));
    assert_eq!(top(&mut open(fixture("shop.heapprofile")), "inuse_space", 1), json!([["remember", 6_148_608]]));
}

#[test]
fn a_sample_weighs_the_time_to_the_next_one_in_time() {
    // The samples are at 10, 110, 80 and 280 µs.
    let expected = json!({MAIN: 70_000, "(idle)": 30_000, INNER: 170_000});
    assert_eq!(stacks(&open(profile().to_string()), "wall"), expected);
    assert_eq!(stacks(&open(json!({"profile": profile()}).to_string()), "wall"), expected);
}

#[test]
fn without_times_the_duration_is_shared_evenly() {
    for missing in [&["timeDeltas"][..], &["timeDeltas", "samples"]] {
        let mut profile = profile();
        profile.as_object_mut().unwrap().retain(|key, _| !missing.contains(&key.as_str()));
        let mut engine = open(profile.to_string());
        assert_eq!(stacks(&engine, "wall"), json!({MAIN: 100_000, "(idle)": 100_000, INNER: 200_000}));
        assert_eq!(engine.answer().problems(), json!({"samples_without_times": 1}));
    }
}

#[test]
fn the_nested_layout_counts_lines_from_one_and_seconds() {
    let child = json!({"id": 2, "functionName": "f", "url": "a.js", "lineNumber": 7, "hitCount": 2, "children": []});
    let head = json!({"id": 1, "functionName": "(root)", "hitCount": 0, "children": [child]});
    let profile =
        json!({"head": head, "startTime": 1.5, "endTime": 2, "samples": [2, 2], "timestamps": [1_500_010, 1_500_035]});
    assert_eq!(stacks(&open(profile.to_string()), "wall"), json!({"f (a.js:7)": 25_000}));
}

#[test]
fn namesakes_in_other_folders_stay_apart_and_hot_lines_add_up() {
    let node = |id, parent, url, ticks| json!({"id": id, "parent": parent, "callFrame": frame("f", url, 0), "positionTicks": [{"line": 3, "ticks": ticks}]});
    let nodes = [node(1, 0, "a/i.js", 1), node(2, 1, "b/i.js", 2), node(3, 2, "a/i.js", 4)];
    let engine = open(json!({"nodes": nodes, "samples": [3], "timeDeltas": [1]}).to_string());
    assert_eq!(stacks(&engine, "samples"), json!({"f (i.js:1:1);f (b/i.js:1:1);f (i.js:1:1)": 1}));
    let hits: Vec<_> = engine.trace().samples[0].line_hits.iter().map(|it| (it.function, it.line, it.hits)).collect();
    assert_eq!(hits, [(0, 3, 5), (1, 3, 2)]);
}

#[test]
fn cycles_and_unknown_ids_keep_their_weight() {
    let node = |id, parent, name| json!({"id": id, "parent": parent, "callFrame": frame(name, "", -1)});
    let profile =
        json!({"nodes": [node(1, 2, "a"), node(2, 1, "b")], "samples": [1, 5, 1], "timeDeltas": [1, 1, null]});
    let mut engine = open(profile.to_string());
    assert_eq!(stacks(&engine, "samples"), json!({"b;a": 1, "[no stack]": 1}));
    assert_eq!(engine.answer().problems(), json!({"unknown_frames": 2, "skipped": 1}));
}

#[test]
fn a_heap_profile_may_nest_deeply() {
    let node = r#"{"callFrame":{"functionName":"f"},"selfSize":8,"children":["#;
    let mut engine = open(format!(r#"{{"head":{}{}}}"#, node.repeat(20_000), "]}".repeat(20_000)));
    assert_eq!(engine.trace().samples[0].frames.len(), 20_000);
    assert_eq!(top(&mut engine, "inuse_space", 1), json!([["f", 160_000]]));
}
