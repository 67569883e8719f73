//! The timeline and the flame graph.

use proptest::prelude::*;
use serde_json::{Value, json};
use tracedrop_report::{Query, Range};

use crate::support::{Answer, list, open, query, section, seeded, spans};

const CALLS: &str = "1 main 0 100; 1 a 0 40; 1 leaf 0 10; 1 b 50 30; 1 leaf 50 20; 2 main 0 20; 2 a 0 20";

fn bars(answer: &Answer, chart: &str) -> Vec<Vec<(String, f64, f64)>> {
    let bar = |bar: &Value| {
        (
            bar["label"].as_str().unwrap().to_owned(),
            bar["start"].as_f64().unwrap() / 1e3,
            bar["end"].as_f64().unwrap() / 1e3,
        )
    };
    list(&answer.block(chart)["lanes"]).iter().map(|lane| list(&lane["bars"]).iter().map(bar).collect()).collect()
}

fn flame(choices: &[(&str, &str)]) -> Value {
    let rows = bars(&section(&mut open(spans(CALLS)), "flame", &query(choices)), "flame.graph");
    rows[1..]
        .iter()
        .map(|row| row.iter().map(|(name, start, end)| format!("{name} {start}-{end}")).collect::<Vec<_>>().join(", "))
        .collect()
}

#[test]
fn a_flame_graph_merges_call_paths_in_both_directions() {
    assert_eq!(flame(&[]), json!(["main 0-120", "a 0-60, b 60-90", "leaf 0-10, leaf 60-80"]));
    assert_eq!(
        flame(&[("flame.direction", "up")]),
        json!([
            "a 0-50, main 50-80, leaf 80-110, b 110-120",
            "main 0-50, b 80-100, a 100-110, main 110-120",
            "main 80-100, main 100-110"
        ])
    );
    assert_eq!(flame(&[("spans.leave_out", "/^[ab]$/")]), json!(["main 0-60", "leaf 0-30"]));
    assert_eq!(flame(&[("flame.focus", "down/0/3")]), json!(["main 0-30", "b 0-30", "leaf 0-20"]));
}

#[test]
fn a_search_lists_and_marks_its_matches() {
    let answer = section(&mut open(spans(CALLS)), "timeline", &query(&[("timeline.find", "LEAF")]));
    assert_eq!(answer.cells("timeline.found", "start duration"), json!([[50_000, 20_000], [0, 10_000]]));
    assert_eq!(answer.block("timeline.lanes")["lanes"][0]["ticks"], json!([0.0, 50_000.0]));
}

#[test]
fn bars_follow_the_screen_and_not_the_trace() {
    let tiny: String = (0..50_000).map(|n| format!("1 tiny {} 1;", 2 * n + n / 25_000 * 50_000)).collect();
    let drawn = bars(
        &section(&mut open(spans(&(tiny + "1 wide 50000 50000"))), "timeline", &Query::default()),
        "timeline.lanes",
    );
    assert_eq!(drawn[0].iter().map(|bar| bar.0.as_str()).collect::<Vec<_>>(), ["", "wide", ""]);
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn every_span_of_a_few_pixels_is_drawn_at_its_depth(
        nests in prop::collection::vec((0..30, prop::collection::vec((0..3, prop_oneof![1..3, 1..400]), 1..5)), 1..30),
        from in 0..1500i64,
        length in 1..4000i64,
    ) {
        let (mut now, mut all) = (0, Vec::new());
        for (gap, margins) in nests {
            let (mut start, mut end) = (now + gap, now + gap + margins.iter().map(|(before, after)| before + after).sum::<i32>());
            now = end;
            for (depth, (before, after)) in margins.into_iter().enumerate() {
                all.push((depth, f64::from(start), f64::from(end)));
                (start, end) = (start + before, end - after);
            }
        }
        let text: String = all.iter().map(|(depth, start, end)| format!("1 d{depth} {start} {};", end - start)).collect();
        let mut engine = open(spans(&format!("2 frame 0 60000; {text}")));
        let query = Query { range: Some(Range { from_ns: from * 1000, to_ns: (from + length) * 1000 }), width: 100, ..query(&[("timeline.threads", "1/1")]) };
        let (drawn, pixel) = (bars(&section(&mut engine, "timeline", &query), "timeline.lanes"), length as f64 / 100.0);
        for (depth, start, end) in all {
            if end.min((from + length) as f64) - start.max(from as f64) >= 3.0 * pixel {
                prop_assert!(drawn[depth].contains(&(format!("d{depth}"), start, end)), "{depth} {start} {end} {drawn:?}");
            }
        }
    }
}

#[test]
fn overlapping_spans_cost_by_the_screen() {
    let edge = |index: usize| json!({"ph": if index < 5000 { "b" } else { "e" }, "cat": "c", "name": "r", "id": index % 5000, "ts": index});
    let crossing: String = (0..5000).map(|start| format!("1 r {start} 5000;")).collect();
    for trace in [Value::from_iter((0..10_000).map(edge)).to_string(), spans(&crossing)] {
        let lanes = bars(&section(&mut open(trace), "timeline", &Query::default()), "timeline.lanes");
        assert!(lanes.concat().len() <= 40, "{} bars", lanes.concat().len());
        assert_eq!(lanes.last().unwrap().last().unwrap().2, 9999.0);
    }
}
