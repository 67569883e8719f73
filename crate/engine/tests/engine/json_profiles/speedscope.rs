//! speedscope's JSON.

use serde_json::{Value, json};
use tracedrop_engine::Engine;

use super::{stacks, top};
use crate::support::{Ask, fixture, open};

fn document(frames: &[&str], profiles: &[Value]) -> Engine {
    let frames: Vec<_> = frames.iter().map(|name| json!({"name": name, "file": null, "line": 3})).collect();
    open(json!({"shared": {"frames": frames}, "profiles": profiles}).to_string())
}

fn evented(name: &str, events: &[(&str, usize, f64)]) -> Value {
    let events: Vec<_> =
        events.iter().map(|(kind, frame, at)| json!({"type": kind, "frame": frame, "at": at})).collect();
    json!({"type": "evented", "name": name, "unit": "microseconds", "startValue": 0, "endValue": 20, "events": events})
}

#[test]
fn a_recording_by_py_spy_has_its_threads_and_one_row_per_function() {
    let mut engine = open(fixture("invoices.speedscope.json"));
    let expected =
        [("Condition.wait (threading.py)", 120), ("sub (__init__.py)", 53), ("parse_amount (invoices.py)", 41)];
    assert_eq!(top(&mut engine, "time", 3), json!(expected.map(|(name, count)| (name, count * 20_000_000i64))));
    let (trace, table) = (engine.trace(), &engine.trace().samples[0]);
    let threads: Vec<_> = table.tags[1..].iter().map(|it| [&trace.names[it.tid], &trace.names[it.thread]]).collect();
    assert_eq!(threads, [["6322", ""], ["6334", "mailer"]]);
    assert!(table.measures[0].stacks.iter().any(|stack| stack.line == 6));
}

#[test]
fn the_time_between_two_events_goes_to_the_open_stack() {
    // The fourth event steps back, nothing is open from 6 to 10, and `b` stays open.
    let events = [("O", 0, 1.0), ("O", 1, 3.0), ("C", 1, 6.0), ("C", 0, 5.9), ("C", 0, 7.0), ("O", 1, 10.0)];
    let mut engine = document(&["a", "b"], &[evented("", &events)]);
    assert_eq!(stacks(&engine, "time"), json!({"a": 2000, "a;b": 3000, "b": 10_000}));
    assert_eq!(engine.trace().samples[0].measures[0].timed.len(), 3);
    assert_eq!(engine.answer().problems(), json!({"skipped": 1}));
}

#[test]
fn only_profiles_of_one_kind_of_unit_add_up() {
    let sampled = |unit, samples: Value, weights: Value| json!({"unit": unit, "samples": samples, "weights": weights});
    let profiles = [
        sampled("milliseconds", json!([[0, 1], [], [0, 7], [0]]), json!([1.5, 1, 2, -1])),
        sampled("nanoseconds", json!([[0, 1]]), json!([4])),
        sampled("bytes", json!([[1]]), json!([64])),
        sampled("none", json!([[1]]), json!([0.5])),
    ];
    let mut engine = document(&["a", "b"], &profiles);
    assert_eq!(stacks(&engine, "time"), json!({"a;b": 1_500_004, "[no stack]": 1_000_000, "a;[unknown]": 2_000_000}));
    assert_eq!([stacks(&engine, "bytes"), stacks(&engine, "weight")], [json!({"b": 64}), json!({"b": 500_000_000})]);
    assert_eq!(engine.answer().problems(), json!({"skipped": 1, "unknown_frames": 1}));
}

#[test]
fn the_made_up_frames_of_dotnet_trace_are_states() {
    let frames = ["Process64 shop (7)", "Thread (8)", "Shop!Shop.Cart.Sum(int32)", "CPU_TIME", "UNMANAGED_CODE_TIME"];
    let events = [("O", 0, 0.0), ("O", 1, 0.0), ("O", 2, 0.0), ("O", 3, 0.0), ("C", 3, 5.0), ("O", 4, 5.0)];
    let engine = document(&frames, &[evented("Thread (8)", &events)]);
    assert_eq!(stacks(&engine, "time"), json!({"8 Shop.Cart.Sum": 5000, "8 asleep Shop.Cart.Sum": 15_000}));
}

#[test]
fn rows_of_unequal_weight_are_no_count_of_samples() {
    let profile =
        |unit| json!({"type": "sampled", "name": "", "unit": unit, "samples": [[0], [1]], "weights": [9000, 1000]});
    let answer = document(&["load", "parse"], &[profile("none")]).answer();
    assert_eq!((answer.cells("profile.measures", "samples"), answer.alarms().len()), (json!([[null]]), 1));
    assert_eq!(document(&["load", "parse"], &[profile("bytes")]).answer().rules(), ["profile.events"]);
}

#[test]
fn an_evented_profile_lasts_until_its_last_stack_closes() {
    let mut engine = document(&["a"], &[evented("", &[("O", 0, 2.0), ("C", 0, 18.0)])]);
    assert_eq!(engine.answer().cells("summary.figures", "total duration"), json!([[16_000, 16_000]]));
}
