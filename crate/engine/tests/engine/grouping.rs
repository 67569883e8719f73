//! Grouping, keeping and leaving out.

use std::io::Cursor;

use proptest::prelude::*;
use serde_json::{Value, json};
use tracedrop_engine::Engine;

use crate::support::{Ask, list, open, query, seeded, spans};

const TRACE: &str = r#"[
    {"ph":"X","pid":1,"tid":1,"cat":"net","name":"get 1","ts":0,"dur":100,"args":{"data":{"url":"/a"}}},
    {"ph":"X","pid":1,"tid":1,"cat":"cpu","name":"Parse","ts":10,"dur":30,"args":{"data.url":7}},
    {"ph":"B","pid":2,"tid":2,"cat":"net","name":"get 22","ts":0},
    {"ph":"E","pid":2,"tid":2,"ts":5,"args":{"data":{"url":"/a"}}},
    {"ph":"X","pid":2,"tid":3,"name":"idle","ts":0,"dur":1}]"#;

fn work(choices: &[(&str, &str)]) -> Value {
    let mut loader = Engine::loader_for(&query(choices));
    loader.read("t.json", &mut Cursor::new(TRACE));
    let answer = Engine::new(loader).unwrap().choosing(choices);
    assert_eq!(answer.sum("spans.by_name", "self"), 106_000);
    answer
        .rows("spans.work")
        .iter()
        .map(|row| (row["name"].as_str().unwrap(), row["self"].as_i64().unwrap() / 1000))
        .collect()
}

#[test]
fn spans_group_by_each_key() {
    for (key, expected) in [
        ("folded", json!({"get N": 75, "Parse": 30, "idle": 1})),
        ("category", json!({"net": 75, "cpu": 30, "(no category)": 1})),
        ("thread", json!({"Thread 1 (1/1)": 100, "Thread 2 (2/2)": 5, "Thread 3 (2/3)": 1})),
        ("process", json!({"Process 1": 100, "Process 2": 6})),
        ("file", json!({"t.json": 106})),
        ("arg:data.url", json!({"/a": 75, "7": 30, "(without it)": 1})),
    ] {
        assert_eq!(work(&[("spans.group_by", key)]), expected, "{key}");
    }
}

#[test]
fn arguments_are_offered_and_need_another_reading() {
    let mut engine = open(TRACE);
    assert_eq!(list(&engine.answer().block("spans.group_by")["options"]).last().unwrap()["value"], "arg:data.url");
    assert!(engine.needs_reading(&query(&[("spans.group_by", "arg:data.url")])));
    assert!(!engine.needs_reading(&query(&[("spans.group_by", "thread")])));
}

#[test]
fn a_filter_goes_by_the_span_or_its_group_and_moves_no_time_to_a_parent() {
    assert_eq!(work(&[("spans.leave_out", "parse")]), json!({"get 1": 70, "get 22": 5, "idle": 1}));
    assert_eq!(work(&[("spans.keep", r"/\d\d$|^i/"), ("spans.leave_out", "idle")]), json!({"get 22": 5}));
    assert_eq!(work(&[("spans.keep", "g.t")]), json!({}));
    assert_eq!(work(&[("spans.group_by", "process"), ("spans.keep", "get")]), json!({"Process 1": 70, "Process 2": 5}));
    assert_eq!(work(&[("spans.group_by", "process"), ("spans.keep", "process 2")]), json!({"Process 2": 6}));
    assert!(open(TRACE).choosing(&[("spans.keep", "/(/")]).notes().contains("/(/ is not a regular expression"));
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn what_is_kept_and_what_is_left_out_sum_to_the_whole(
        rows in prop::collection::vec((0..3, 0..4, 0..60, 1..40), 1..25),
        key in prop::sample::select(&["name", "folded", "category", "thread", "process", "file"]),
    ) {
        let mut engine = open(spans(&rows.iter().map(|(tid, name, ts, dur)| format!("{tid} n{name} {ts} {dur};")).collect::<String>()));
        for column in ["count", "total", "self"] {
            let mut part = |control| engine.choosing(&[("spans.group_by", key), (control, "n2")]).sum("spans.work", column);
            prop_assert_eq!(part("spans.keep") + part("spans.leave_out"), engine.answer().sum("spans.by_name", column));
        }
    }
}
