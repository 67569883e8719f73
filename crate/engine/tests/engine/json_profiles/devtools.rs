//! V8's samples inside Chrome JSON.

use serde_json::{Value, json};

use super::stacks;
use super::v8::{INNER, MAIN, profile};
use crate::helpers::read;
use crate::support::{Ask, open, query, section};

fn start(pid: u32, id: &str, source: &str) -> Value {
    let data = json!({"source": source, "startTime": 5});
    json!({"ph": "P", "name": "Profile", "pid": pid, "tid": pid + 1, "id": id, "ts": 1000, "args": {"data": data}})
}

/// Node 2 is the function `name`, whose line 7 is running.
fn chunk(pid: u32, id: &str, time: usize, name: &str, deltas: &[i32]) -> Value {
    let nodes = json!([{"id": 1, "callFrame": {"functionName": "(root)"}}, {"id": 2, "parent": 1, "callFrame": {"functionName": name}}]);
    let tree = json!({"nodes": if name.is_empty() { json!([]) } else { nodes }, "samples": vec![2; deltas.len()]});
    let data = json!({"cpuProfile": tree, "timeDeltas": deltas, "lines": vec![7; deltas.len()]});
    json!({"ph": "P", "name": "ProfileChunk", "pid": pid, "tid": 99, "id": id, "ts": time, "args": {"data": data}})
}

fn whole(phase: &str, tid: usize) -> Value {
    let arguments = json!({"data": {"cpuProfile": profile()}});
    json!({"ph": phase, "name": "CpuProfile", "pid": 1, "tid": tid, "ts": 1400, "dur": 0, "args": arguments})
}

#[test]
fn samples_lie_on_the_thread_and_the_clock_of_the_spans() {
    let span = json!({"ph": "X", "name": "Task", "pid": 10, "tid": 11, "ts": 1015, "dur": 100});
    let events = json!([
        span,
        chunk(10, "0x1", 1300, "", &[40, 200]),
        chunk(10, "0x1", 1200, "f", &[10, 20]),
        start(10, "0x1", "Internal"),
        start(20, "0x1", "Internal"),
        chunk(20, "0x1", 1200, "g", &[50, 5]),
        {"ph": "P", "name": "ProfileChunk", "pid": 20, "id": "0x1", "ts": 1400},
    ]);
    let mut engine = open(events.to_string());
    assert_eq!(stacks(&engine, "wall"), json!({"11 f @7": 260_000, "21 g @7": 5000}));
    assert_eq!(engine.answer().problems(), json!({}));
    // Of the samples at 1010, 1030, 1070 and 1270 µs, the span holds the middle two.
    let detail = section(&mut engine, "detail", &query(&[("detail.span", "0"), ("profile.measure", "samples")]));
    assert!(detail.block("detail.samples").to_string().contains("From 2 samples"));
}

#[test]
fn a_thread_counts_once_and_a_profile_needs_its_start() {
    let events = json!([
        start(10, "0x1", "SelfProfiling"),
        chunk(10, "0x1", 1200, "page", &[1, 1]),
        start(10, "0x2", "Inspector"),
        chunk(10, "0x2", 1200, "inspector", &[1, 1]),
        chunk(30, "0x1", 1200, "lost", &[1, 1]),
    ]);
    let mut engine = open(events.to_string());
    assert_eq!(stacks(&engine, "samples"), json!({"11 inspector @7": 2}));
    assert_eq!(engine.answer().problems(), json!({"unread_cpu_samples": 1}));
}

#[test]
fn an_event_may_hold_a_whole_profile() {
    for phase in ["I", "X"] {
        let expected = json!({format!("4 {MAIN}"): 70_000, "4 (idle)": 30_000, format!("4 {INNER}"): 170_000});
        assert_eq!(stacks(&open(json!([whole(phase, 4)]).to_string()), "wall"), expected);
    }
}

#[test]
fn helpers_do_not_change_the_samples() {
    let mut events = vec![start(10, "0x1", "Internal")];
    for index in 0..60 {
        events.push(chunk(10, "0x1", 2000 + index, if index == 0 { "f" } else { "" }, &[100, -3, 7]));
        events.push(json!({"ph": "X", "name": "Task", "pid": 10, "tid": 11, "ts": 1000 + index * 100, "dur": 50}));
        events.push(whole(["I", "X"][index % 2], index % 3));
    }
    let text = json!(events).to_string();
    let alone = read(text.as_bytes(), text.len(), 0, &[]).0.unwrap();
    assert_eq!(alone.cells("profile.measures", "samples"), json!([[420], [420]]));
    for (size, helpers) in [(1500, 1), (3000, 2), (7000, 3)] {
        let (answer, adopted) = read(text.as_bytes(), size, helpers, &[]);
        assert!(adopted > 0);
        assert_eq!(answer.unwrap(), alone);
    }
}
