//! Sampled stacks in the table of functions, the flame graph and a comparison.

use serde_json::json;

use crate::support::{Ask, compared, list, open, open_in_corpus, query, section, spans, try_open};

const STACKS: &str = "main;walk;walk;visit 6\nmain;walk 1.5\nmain;visit 2\nmain 0.5\n";

#[test]
fn a_recursive_stack_counts_once_in_a_total() {
    let answer = open(STACKS).answer();
    assert_eq!(
        answer.cells("profile.functions", "name self total total_share"),
        json!([["visit", 8, 8, 0.8], ["walk", 1.5, 7.5, 0.75], ["main", 0.5, 10, 1.0]])
    );
    answer.assert_finds("profile.most_self", json!({"name": "visit", "self": 8, "share": 0.8}));
}

#[test]
fn the_flame_graph_of_samples_shows_shares_and_no_call_counts() {
    let flame = section(&mut open(STACKS), "flame", &query(&[]));
    let bars = |depth: usize| -> Vec<_> {
        let bars = list(&flame.block("flame.graph")["lanes"][depth]["bars"]).iter();
        bars.map(|bar| json!([bar["label"], (bar["end"].as_f64().unwrap() * 100.0).round()])).collect()
    };
    assert_eq!(bars(2), [json!(["walk", 75.0]), json!(["visit", 95.0])]);
    assert_eq!(flame.rows("flame.paths")[0], json!({"name": "visit", "self": 6, "callers": "walk ← walk ← main"}));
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
fn profiles_are_compared_by_self_weight() {
    let answer = compared(open(STACKS), open("main;walk;visit 3\nmain;sort 4.25\nmain;walk 1.5\nmain 0.5\n"), &[]);
    assert_eq!(
        answer.cells("compare.profile_functions", "name self_change cause"),
        json!([["visit", -5, "smaller"], ["sort", 4.25, "new"], ["main", 0, ""], ["walk", 0, ""]])
    );
    answer.assert_finds("compare.change", json!({"name": "visit", "change": -5}));
}

#[test]
#[ignore = "needs the corpus"]
fn a_recorded_profile_gives_its_expected_weights() {
    let answer = open_in_corpus("profiles/pyspy-report.folded").answer();
    assert_eq!(answer.sum("profile.functions", "self"), 758);
    let functions = answer.cells("profile.functions", "name self total");
    assert_eq!((&functions[0][0], &functions[0][1]), (&json!("parse_row (report.py)"), &json!(389)));
    assert!(list(&functions).contains(&json!(["main (report.py)", 27, 622])));
}
