//! Sampled stacks in the tables of functions, the flame graph and a comparison.

use std::collections::{BTreeMap, BTreeSet};

use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::{Answer, Ask, compared, list, open, query, section, seeded, spans, try_open};

const STACKS: &str = "main;walk;walk;visit 6\nmain;walk 1.5\nmain;visit 2\nmain 0.5\n";

/// The label of each bar in a row, with where the bar ends in percent.
fn bars(answer: &Answer, chart: &str, row: usize) -> Value {
    let bars = list(&answer.block(chart)["lanes"][row]["bars"]).iter();
    bars.map(|bar| json!([bar["label"], (bar["end"].as_f64().unwrap() * 100.0).round() as i64])).collect()
}

#[test]
fn a_recursive_stack_counts_once_in_a_total() {
    assert_eq!(
        open(STACKS).answer().cells("profile.functions", "function self total total_share"),
        json!([["visit", 8, 8, 0.8], ["walk", 1.5, 7.5, 0.75], ["main", 0.5, 10, 1.0]])
    );
}

#[test]
fn a_function_has_callers_and_callees_that_count_a_stack_once() {
    let answer = open(STACKS.to_owned() + "main;walk;visit;walk;visit 1\n").choosing(&[("profile.function", "WAL")]);
    assert_eq!(answer.cells("profile.callers", "function total"), json!([["main", 8.5], ["walk", 6], ["visit", 1]]));
    assert_eq!(answer.cells("profile.callees", "function total"), json!([["visit", 7], ["walk", 6]]));
}

#[test]
fn files_and_lines_add_up_their_functions() {
    let text = "main (app.py:9);load (app.py:3);loads (json/__init__.py:5) 6\nmain (app.py:9);load (app.py:4) 3\nmain (app.py:8) 1\n";
    let answer = open(text).choosing(&[("profile.group_by", "file")]);
    assert_eq!(
        answer.cells("profile.groups", "name self total"),
        json!([["json/__init__.py", 6, 6], ["app.py", 4, 10]])
    );
    assert_eq!(
        answer.cells("profile.own_functions", "function charged"),
        json!([["load (app.py)", 9], ["main (app.py)", 1]])
    );
    assert_eq!(answer.cells("profile.lines", "line self"), json!([[5, 6], [4, 3], [8, 1]]));
    let own = section(&mut open(text), "flame", &query(&[("flame.frames", "own")]));
    assert_eq!(own.cells("flame.paths", "name self"), json!([["load (app.py)", 9], ["main (app.py)", 1]]));
}

#[test]
fn the_flame_graph_of_samples_shows_shares_and_no_call_counts() {
    let flame = section(&mut open(STACKS), "flame", &query(&[]));
    assert_eq!(bars(&flame, "flame.graph", 2), json!([["walk", 75], ["visit", 95]]));
    assert_eq!(flame.rows("flame.paths")[0], json!({"name": "visit", "self": 6, "callers": "walk ← walk ← main"}));
}

#[test]
fn the_flame_graph_focuses_on_a_function_in_both_directions_and_finds_names() {
    let flame = |choices: &[(&str, &str)]| section(&mut open(STACKS), "flame", &query(choices));
    let callers = flame(&[("flame.root", "visit"), ("flame.direction", "up")]);
    assert_eq!(bars(&callers, "flame.graph", 1), json!([["walk", 60], ["main", 80]]));
    assert_eq!(bars(&flame(&[("flame.root", "walk")]), "flame.graph", 1), json!([["walk", 60]]));
    let found = flame(&[("flame.find", "WALK")]);
    assert!(found.block("flame.graph")["description"].as_str().unwrap().ends_with("have 7.50 (75.0%)."));
}

#[test]
fn clicks_reach_any_depth_in_both_directions() {
    let stack: Vec<_> = (0..250).map(|depth| format!("f{depth}")).collect();
    let mut engine = open(format!("{} 1\nf0;f1 1\n", stack.join(";")).repeat(3));
    for (direction, last) in [("down", "f249"), ("up", "f0")] {
        let (mut focus, mut label) = (String::new(), Value::Null);
        for _ in 0..3 {
            let flame =
                section(&mut engine, "flame", &query(&[("flame.direction", direction), ("flame.focus", &focus)]));
            let deepest = &list(&flame.block("flame.graph")["lanes"]).last().unwrap()["bars"][0];
            (focus, label) =
                (deepest["link"]["choices"]["flame.focus"][0].as_str().unwrap().to_owned(), deepest["label"].clone());
        }
        assert_eq!((label, focus.matches('/').count()), (json!(last), 250));
    }
}

#[test]
fn the_flame_graph_never_adds_samples_to_spans() {
    let trace = spans("1 link 0 5");
    let mut engine = try_open(&[("a.folded", STACKS.as_bytes()), ("b.json", trace.as_bytes())]).unwrap();
    let mut top =
        |source| section(&mut engine, "flame", &query(&[("flame.source", source)])).cells("flame.paths", "name self");
    assert_eq!(top("spans"), json!([["link", 5_000]]));
    assert_eq!(top("samples")[0], json!(["visit", 6]));
}

#[test]
fn a_comparison_blames_the_caller_of_a_library_and_keeps_what_vanished_in_view() {
    let before = "main;check 10\nmain;load 20\nmain;old 10\n";
    let after = "main;check 10\nmain;check;malloc 25\nmain;check;memcpy 25\nmain;load 20\n";
    let answer = compared(open(before), open(after), &[]);
    answer.assert_verdict("compare.function", json!({"name": "check", "change": 50}));
    assert_eq!(
        answer.cells("compare.functions", "function self_change total_change"),
        json!([
            ["check", 0, 50],
            ["malloc", 25, 25],
            ["memcpy", 25, 25],
            ["old", -10, -10],
            ["load", 0, 0],
            ["main", 0, 40]
        ])
    );
    assert_eq!(bars(&answer, "compare.flame", 2), json!([["check", 67], ["load", 89], ["old", 100]]));
    let colors: Value =
        list(&answer.block("compare.flame")["lanes"][2]["bars"]).iter().map(|it| it["color"].clone()).collect();
    assert_eq!(colors, json!([3, null, 0]));
    assert!(compared(open(before), open(before), &[]).alarms().is_empty());
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn sums_agree_with_a_count_over_the_lines_and_survive_the_export(stacks in vec((vec(0..5usize, 2..9), 1..10_000_000_000i64), 1..30)) {
        let line = |(stack, weight): &(Vec<usize>, i64)| {
            format!("main;{} {weight}\n", stack.iter().map(|it| format!("f{it}")).collect::<Vec<_>>().join(";"))
        };
        let mut expected = BTreeMap::<String, [i64; 2]>::new();
        for (stack, weight) in &stacks {
            expected.entry(format!("f{}", stack[stack.len() - 1])).or_default()[0] += weight;
            let names = stack.iter().map(|it| format!("f{it}")).chain(["main".to_owned()]).collect::<BTreeSet<_>>();
            names.into_iter().for_each(|name| expected.entry(name).or_default()[1] += weight);
        }
        let (mut engine, mut exported) = (open(stacks.iter().map(line).collect::<String>()), Vec::new());
        engine.write_folded(&query(&[]), &mut exported).unwrap();
        for answer in [engine.answer(), open(exported).answer()] {
            let sums = |row: &Value| (row["function"].as_str().unwrap().to_owned(), ["self", "total"].map(|it| row[it].as_i64().unwrap()));
            prop_assert_eq!(&answer.rows("profile.functions").iter().map(sums).collect::<BTreeMap<_, _>>(), &expected);
        }
    }
}
