//! Where files and stray events are placed in time.

use itertools::Itertools;
use proptest::prelude::*;
use serde_json::{Value, json};
use tracedrop_engine::Engine;

use crate::support::{Ask, compared, open, seeded, spans, try_open};

/// In microseconds.
const EPOCH: i64 = 1_700_000_000_000_000;
const DAY: i64 = 86_400_000_000;

fn span(ts: i64, dur: i64) -> Value {
    json!({"ph": "X", "name": "a", "pid": 1, "ts": ts, "dur": dur})
}

fn edge(phase: &str, name: &str, ts: i64) -> Value {
    json!({"ph": phase, "name": name, "pid": 1, "ts": ts, "args": {"value": 1}})
}

/// Ten spans that take 9 ms of the 9.9 ms from `start` on.
fn burst(start: i64) -> Vec<Value> {
    (0..10).map(|index| span(start + index * 1000, 900)).collect()
}

fn open_events(parts: &[&[Value]]) -> Engine {
    open(json!(parts.concat()).to_string())
}

fn open_files(files: &[(&str, String)]) -> Engine {
    try_open(&files.iter().map(|(name, text)| (*name, text.as_bytes())).collect_vec()).unwrap()
}

/// The duration, the total of all spans and the problems.
fn outline(mut engine: Engine) -> (i64, i64, Value) {
    let answer = engine.answer();
    (engine.source().duration_ns, answer.sum("spans.by_name", "total"), answer.problems())
}

#[test]
fn a_stray_time_in_any_table_is_set_aside_and_reported() {
    for (stray, kind) in [
        (edge("i", "mark", 0), "stray_time"),
        (edge("i", "mark", 2 * EPOCH), "stray_time"),
        (edge("C", "heap", 5), "stray_time"),
        (span(0, 0), "stray_time"),
        (span(7, 900), "stray_span"),
        (span(0, EPOCH + 500), "stray_span"),
        (span(EPOCH + 950, EPOCH), "stray_span"),
        (edge("B", "open", 0), "stray_span"),
    ] {
        let (stray, burst) = ([stray], burst(EPOCH));
        for parts in [[&stray[..], &burst], [&burst, &stray]] {
            assert_eq!(outline(open_events(&parts)), (9_900_000, 9_000_000, json!({kind: 1})), "{stray:?}");
        }
    }
}

#[test]
fn zeros_are_stray_even_if_most_events_have_them() {
    let engine = open_events(&[&vec![span(0, 0); 50], &burst(EPOCH)]);
    assert_eq!(outline(engine), (9_900_000, 9_000_000, json!({"stray_time": 50})));
}

#[test]
fn the_end_of_a_stray_begin_closes_no_other_span() {
    let edges = [edge("B", "a", EPOCH), edge("B", "b", 0), edge("E", "", EPOCH + 2), edge("E", "", EPOCH + 9)];
    assert_eq!(outline(open_events(&[&edges])), (9_000, 9_000, json!({"stray_span": 1})));
}

#[test]
fn on_a_clock_since_boot_a_zero_is_stray_only_if_it_is_written_late() {
    let (zero, burst) = ([edge("i", "mark", 0)], burst(DAY));
    assert_eq!(outline(open_events(&[&burst, &zero])), (9_900_000, 9_000_000, json!({"stray_time": 1})));
    assert_eq!(outline(open_events(&[&zero, &burst])), (DAY * 1000 + 9_900_000, 9_000_000, json!({})));
}

#[test]
fn idle_gaps_and_long_spans_are_real() {
    let sparse = (0..5).map(|year| span(EPOCH + year * 400 * DAY, 1)).collect_vec();
    for (parts, duration) in [
        ([&burst(EPOCH)[..], &[span(EPOCH + 300 * DAY, 1)]], 300 * DAY + 1),
        ([&burst(90 * DAY), &[span(0, 91 * DAY)]], 91 * DAY),
        ([&burst(DAY), &[span(0, 5)]], DAY + 9_900),
        ([&[], &[span(0, EPOCH)]], EPOCH),
        ([&burst(5), &burst(EPOCH)], EPOCH + 9_895),
        ([&[], &sparse], 1600 * DAY + 1),
    ] {
        let (found, _, problems) = outline(open_events(&parts));
        assert_eq!((found, problems), (duration * 1000, json!({})));
    }
}

#[test]
fn a_stray_last_event_leaves_its_file_on_the_wall_clock() {
    let file = |start| json!([burst(start), vec![span(0, 0)]].concat()).to_string();
    assert_eq!(open_files(&[("a", file(EPOCH)), ("b", file(EPOCH + 100))]).source().duration_ns, 10_000_000);
}

#[test]
fn text_logs_lose_their_stray_times_too() {
    let write = |time: &str| format!("7 {time} write(1, \"x\", 1) = 1 <0.100000>\n");
    let strace = ["1700000000.000000", "1700000001.000000", "1700000002.000000", "3700000000.000000"].map(write);
    assert_eq!(outline(open(strace.concat())), (2_100_000_000, 300_000_000, json!({"stray_span": 1})));

    let wakeup = |time: &str| format!(" app-20 [000] ...1 {time}: sched_wakeup: comm=a pid=1 prio=1 target_cpu=0\n");
    let mut ftrace = open(["5000.000000", "0.000000", "5001.000000"].map(wakeup).concat());
    assert_eq!((ftrace.source().duration_ns, ftrace.answer().problems()), (1_000_000_000, json!({"stray_time": 1})));

    let pause = |(number, uptime)| format!("[{uptime}.000s][info][gc] GC({number}) Pause Young 9M->1M(9M) 100.000ms\n");
    let log = [1, 2, 3, 900_000_000].into_iter().enumerate().map(pause).join("");
    assert_eq!(outline(open(log)), (2_200_000_000, 400_000_000, json!({"stray_time": 1})));
}

#[test]
fn a_stray_time_does_not_hide_a_longer_run() {
    let run = |last| open_events(&[&[edge("i", "mark", 0), span(EPOCH, 1), span(EPOCH + last, 1)]]);
    let answer = compared(run(999), run(1999), &[]);
    assert_eq!(answer.cells("compare.totals", "name before after")[0], json!(["Wall time", 1_000_000, 2_000_000]));
    answer.assert_finds("data.stray_times", json!({"count": 1}));
}

/// Three files of 10 ms. One span begins in the first and ends in the last, and another is written when it ends.
fn rotated() -> [(&'static str, String); 3] {
    let file = |parts: [&[Value]; 2]| json!({"traceEvents": parts.concat()}).to_string();
    let late = json!({"ph": "X", "name": "late", "pid": 1, "tid": 2, "ts": DAY, "dur": 15_000});
    [
        ("node_trace.1.log", file([&[edge("B", "whole", DAY)], &burst(DAY)])),
        ("node_trace.2.log", file([&burst(DAY + 10_000), &[late]])),
        ("node_trace.3.log", file([&burst(DAY + 20_000), &[edge("E", "whole", DAY + 30_000)]])),
    ]
}

#[test]
fn rotated_files_are_one_run_in_any_order() {
    for files in rotated().into_iter().permutations(3) {
        let mut engine = open_files(&files);
        let answer = engine.answer();
        assert_eq!(
            answer.cells("spans.by_name", "name self"),
            json!([["a", 27_000_000], ["late", 15_000_000], ["whole", 3_000_000]])
        );
        assert_eq!((engine.source().duration_ns, answer.problems()), (30_000_000, json!({})));
    }
}

#[test]
fn a_missing_rotated_file_is_a_loss() {
    let [first, _, last] = rotated();
    let mut engine = open_files(&[first, last]);
    assert_eq!(engine.source().duration_ns, 30_000_000);
    engine.answer().assert_warns_of("The gap is between node_trace.1.log and node_trace.3.log.");
}

#[test]
fn runs_that_overlap_or_are_of_other_processes_are_not_joined() {
    let other_process = json!(burst(10_000)).to_string().replace(r#""pid":1"#, r#""pid":2"#);
    for second in [json!(burst(100)).to_string(), json!([span(0, 10_000)]).to_string(), other_process] {
        assert!(open_files(&[("1.json", json!(burst(0)).to_string()), ("2.json", second)]).trace().is_placed_by_guess);
    }
}

#[test]
fn files_placed_by_guess_give_no_wall_time() {
    let build = |delay: i64| {
        let file = |start| format!(r#"{{"traceEvents":{},"beginningOfTime":{start}}}"#, spans("1 Parse 0 1000"));
        open_files(&[("a.json", file(EPOCH)), ("b.json", file(EPOCH + delay))])
    };
    let together = compared(build(500), build(500), &[]);
    assert_eq!(
        together.cells("compare.totals", "name after"),
        json!([["Wall time", 1_500_000], ["Work time", 2_000_000]])
    );
    build(500).answer().assert_finds("spans.most_time", json!({"wall": 1_500_000}));

    let apart = compared(build(500), build(DAY), &[]);
    assert_eq!(apart.cells("compare.totals", "name change"), json!([["Work time", 0]]));
    apart.assert_finds("compare.no_wall_time", json!({}));
    build(DAY).answer().assert_finds("spans.most_time", json!({"wall": null}));
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn gaps_and_spans_of_under_a_year_lose_nothing(
        start in prop::sample::select(vec![0, EPOCH]),
        steps in prop::collection::vec((0..45u32, 0..45u32), 1..20),
    ) {
        let mut time = start;
        let events = steps.iter().map(|&(length, gap)| {
            let event = span(time, 1 << length);
            time += (1 << length) + (1 << gap);
            event
        });
        let (_, total, problems) = outline(open_events(&[&events.collect_vec()]));
        prop_assert_eq!((total, problems), (steps.iter().map(|(length, _)| 1000i64 << length).sum(), json!({})));
    }
}
