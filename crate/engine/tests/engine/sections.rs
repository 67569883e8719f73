//! The analyses of spans and counters: worked examples, then properties of any trace.

use itertools::Itertools;
use proptest::prelude::*;
use serde_json::json;

use crate::support::{Ask, list, open, seeded, spans};

#[test]
fn a_range_cuts_totals_but_not_quantiles() {
    let answer = open(spans("1 outer 0 100; 1 inner 10 30; 1 late 100 5")).between(20_000, 60_000);
    assert_eq!(
        answer.cells("spans.by_name", "name total self max"),
        json!([["inner", 20_000, 20_000, 30_000], ["outer", 40_000, 20_000, 100_000]])
    );
}

#[test]
fn throughput_counts_completions_a_second_by_name_or_thread() {
    let mut engine = open(spans("1 a 0 20000000; 2 b 0 500000; 2 b 600000 100000"));
    let first_values = |answer: &crate::support::Answer, chart| -> Vec<_> {
        list(&answer.block(chart)["series"]).iter().map(|each| json!([each["name"], each["points"][0][1]])).collect()
    };
    // Twenty intervals of a second.
    assert_eq!(first_values(&engine.answer(), "spans.throughput"), [json!(["b", 2.0]), json!(["a", 0.0])]);
    assert_eq!(first_values(&engine.answer(), "spans.running"), [json!(["Spans", 1.6]), json!(["Busy threads", 1.6])]);
    let by_thread = engine.choosing(&[("throughput.split", "thread")]);
    assert_eq!(first_values(&by_thread, "spans.throughput")[0], json!(["Thread 2 (1/2)", 2.0]));
}

#[test]
fn milestones_follow_the_chosen_names_and_threads() {
    let mut engine = open(spans(&((0..10).map(|n| format!("1 a {n} 1;")).join("") + "2 a 0 70; 2 b 70 30")));
    let mut milestones = |choices| engine.choosing(choices).cells("cumulative.milestones", "count t50 t90 t100");
    assert_eq!(milestones(&[]), json!([[12, 6_000, 70_000, 100_000]]));
    assert_eq!(milestones(&[("cumulative.names", "a")]), json!([[11, 6_000, 10_000, 70_000]]));
    assert_eq!(
        milestones(&[("cumulative.names", "a"), ("cumulative.threads", "1/1")]),
        json!([[10, 5_000, 9_000, 10_000]])
    );
}

#[test]
fn a_trace_without_any_name_can_be_filtered() {
    let answer = open(r#"[{"ph":"M"}]"#).choosing(&[("spans.keep", "a")]);
    assert_eq!(answer.cells("spans.by_name", "name"), json!([]));
}

#[test]
fn a_counter_holds_its_value_into_a_range() {
    let sample = |(ts, used)| json!({"ph": "C", "name": "heap", "ts": ts, "args": {"used": used}});
    let answer = open(json!([(0, 5), (10, 9), (20, 2)].map(sample)).to_string()).between(4_000, 15_000);
    assert_eq!(answer.block("counters.chart0")["series"][0]["points"], json!([[4e3, 5.0], [1e4, 9.0], [1.5e4, 9.0]]));
}

fn counted_in_picker(answer: &crate::support::Answer) -> usize {
    let options = list(&answer.block("cumulative.names")["options"]);
    options.iter().map(|option| option["hint"].as_str().unwrap().parse::<usize>().unwrap()).sum()
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn sections_agree_with_counting_each_microsecond(
        rows in prop::collection::vec((0..3, 0..4, 0..60i64, 1..40i64), 1..25), from in 0..30i64, length in 1..70i64,
    ) {
        let text = rows.iter().map(|(tid, name, ts, dur)| format!("{tid} n{name} {ts} {dur}")).join(";");
        let answer = open(spans(&format!("9 frame 0 100;{text}"))).between(from * 1000, (from + length) * 1000);
        let rows = [&rows[..], &[(9, 0, 0, 100)]].concat();
        let running = |time| rows.iter().filter(move |(_, _, ts, dur)| (*ts..ts + dur).contains(&time));
        let moments = from..from + length;

        let total: usize = moments.clone().map(|time| running(time).count()).sum();
        let busy: usize = moments.map(|time| running(time).unique_by(|row| row.0).count()).sum();
        prop_assert_eq!(answer.sum("spans.by_name", "total"), total as i64 * 1000);
        prop_assert_eq!(answer.sum("threads.busy", "busy"), busy as i64 * 1000);
        if answer.problems()["overlapping"].is_null() {
            prop_assert_eq!(answer.sum("spans.by_name", "self"), busy as i64 * 1000);
        }
        let completed = rows.iter().filter(|(_, _, ts, dur)| (from..=from + length).contains(&(ts + dur))).count();
        prop_assert_eq!(answer.sum("throughput.intervals", "count"), completed as i64);
        let curve = list(&answer.block("spans.cumulative")["series"][0]["points"]);
        prop_assert_eq!(&curve[curve.len() - 1][1], completed as f64);

        let (first, last) = (from * 1000, (from + length) * 1000);
        let ends = rows.iter().map(|(_, _, ts, dur)| (ts + dur) * 1000).filter(|end| (first..=last).contains(end)).sorted().collect_vec();
        prop_assert_eq!(counted_in_picker(&answer), completed);
        let milestones = ends.first().map(|_| [50, 90, 100].map(|percent| ends[(completed * percent).div_ceil(100) - 1]));
        prop_assert_eq!(answer.cells("cumulative.milestones", "t50 t90 t100"), json!(Vec::from_iter(milestones)));
        for row in answer.rows("throughput.intervals") {
            let [start, end, count] = ["start", "end", "count"].map(|id| row[id].as_i64().unwrap());
            let ending = ends.iter().filter(|&&time| start <= time && (time < end || end == last)).count();
            let time: i64 = rows.iter().map(|(_, _, ts, dur)| (((ts + dur) * 1000).min(end) - (ts * 1000).max(start)).max(0)).sum();
            prop_assert_eq!(count, ending as i64);
            prop_assert!((row["running"].as_f64().unwrap() - time as f64 / (end - start) as f64).abs() < 1e-9);
        }
    }
}
