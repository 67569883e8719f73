//! Threads so long that charts read their summaries, against a plain count of their spans.

use itertools::Itertools;
use proptest::prelude::*;
use serde_json::{Value, json};
use tracedrop_report::{Query, Range};

use crate::support::{Answer, Ask, list, open, query, seeded, spans};

const LEFT_OUT: usize = 1;

/// Times are nanoseconds.
#[derive(Clone, Copy, Debug)]
struct Call {
    thread: usize,
    name: usize,
    start: i64,
    end: i64,
    parent: Option<usize>,
}

/// Each step enters a call or leaves one. Every thread begins at zero, and calls often touch.
fn calls_of(steps: &[(usize, i64, bool)], threads: &[usize]) -> Vec<Call> {
    let mut calls = Vec::<Call>::new();
    for (thread, &length) in threads.iter().enumerate() {
        let (mut open, mut now, last) = (Vec::<usize>::new(), 0, calls.len() + length);
        for &(name, pause, enters) in steps.iter().cycle().skip(2 * thread) {
            if calls.len() < last && (open.is_empty() || enters && open.len() < 6) {
                // A child that began with its parent could be taken for that.
                let is_first = calls.len() + length == last;
                now += if is_first { 0 } else { pause.max((!open.is_empty()).into()) * 1000 };
                calls.push(Call { thread, name, start: now, end: now, parent: open.last().copied() });
                open.push(calls.len() - 1);
            } else if let Some(call) = open.pop() {
                now = (now + pause * 1000).max(calls[call].start + 1000);
                calls[call].end = now;
            } else {
                break;
            }
        }
    }
    calls
}

fn ask(calls: &[Call], (from_ns, to_ns): (i64, i64), split: &str) -> Answer {
    let line = |it: &Call| format!("{} n{}. {} {}", it.thread, it.name, it.start / 1000, (it.end - it.start) / 1000);
    let choices = query(&[("spans.leave_out", &format!("n{LEFT_OUT}.")), ("throughput.split", split)]);
    let query = Query { range: Some(Range { from_ns, to_ns }), width: 100, ..choices };
    open(spans(&calls.iter().map(line).join(";"))).ask(&query)
}

fn overlap(call: &Call, (start, end): (i64, i64)) -> i64 {
    (call.end.min(end) - call.start.max(start)).max(0)
}

/// The self time of the calls that are kept.
fn busy(calls: &[Call], range: (i64, i64), is_on: impl Fn(usize) -> bool) -> i64 {
    let mut own = calls.iter().map(|call| overlap(call, range)).collect_vec();
    calls.iter().for_each(|call| call.parent.into_iter().for_each(|parent| own[parent] -= overlap(call, range)));
    calls.iter().zip(own).filter(|(call, _)| call.name != LEFT_OUT && is_on(call.thread)).map(|(_, own)| own).sum()
}

#[track_caller]
fn check(calls: &[Call], range: (i64, i64), split: &str) -> Answer {
    let (answer, (from, to)) = (ask(calls, range, split), range);
    let kept = calls.iter().filter(|call| call.name != LEFT_OUT).collect_vec();
    let ended = kept.iter().filter(|call| (from..=to).contains(&call.end)).collect_vec();

    for row in answer.rows("threads.busy") {
        let count = kept.iter().filter(|call| row["tid"] == call.thread && overlap(call, range) > 0).count();
        assert_eq!(json!([row["count"], row["busy"]]), json!([count, busy(calls, range, |tid| row["tid"] == tid)]));
    }
    assert_eq!(answer.sum("threads.busy", "busy"), busy(calls, range, |_| true));

    let series = list(&answer.block("spans.throughput")["series"]);
    let label =
        |it: &Call| if split == "name" { format!("n{}.", it.name) } else { format!("Thread {0} (1/{0})", it.thread) };
    let position = |call| series.iter().position(|it| it["name"] == label(call)).unwrap_or(series.len() - 1);
    for (index, row) in answer.rows("throughput.intervals").iter().enumerate() {
        let [start, end] = ["start", "end"].map(|id| row[id].as_i64().unwrap());
        let total = |mean: &Value| (mean.as_f64().unwrap() * (end - start) as f64).round() as i64;
        assert_eq!(total(&row["running"]), kept.iter().map(|call| overlap(call, (start, end))).sum::<i64>());
        assert_eq!(total(&row["busy_threads"]), busy(calls, (start, end), |_| true));
        let here = ended.iter().filter(|call| start <= call.end && (call.end < end || end == to));
        let counts = here.map(|call| position(call)).counts();
        for (position, series) in series.iter().enumerate() {
            let count = (total(&series["points"][index][1]) as f64 / 1e9).round() as usize;
            assert_eq!(count, counts.get(&position).copied().unwrap_or(0));
        }
    }

    let ends = ended.iter().map(|call| call.end).sorted().collect_vec();
    for point in &list(&answer.block("spans.cumulative")["series"][0]["points"])[1..] {
        assert_eq!(point[1], ends.partition_point(|&end| end as f64 <= point[0].as_f64().unwrap()) as f64);
    }
    let milestones = ends.first().map(|_| [50, 90, 100].map(|percent| ends[(ends.len() * percent).div_ceil(100) - 1]));
    assert_eq!(answer.cells("cumulative.milestones", "t50 t90 t100"), json!(Vec::from_iter(milestones)));
    answer
}

#[test]
fn the_busy_time_of_a_thread_of_many_spans_ends_where_its_spans_are_left_out() {
    // A call of 3 µs every 4 µs. The first thread stops being busy at 479.999 ms, and the others at 79.999 ms.
    let mut calls = calls_of(&[(0, 1, true), (0, 3, false)], &[150_000, 20_000, 20_000]);
    calls.iter_mut().filter(|call| call.start >= 480_000_000).for_each(|call| call.name = LEFT_OUT);
    let answer = check(&calls, (4_000_000, 590_000_000), "name");
    assert_eq!(answer.cells("threads.busy", "busy"), json!([[357_000_000], [57_000_000], [57_000_000]]));
}

#[test]
fn names_that_are_common_only_in_the_range_are_counted() {
    let steps = (0..40).flat_map(|name| [(name, 1, true), (0, 1, false)]).collect_vec();
    let mut calls = calls_of(&steps, &[80_000]);
    calls[..1500].iter_mut().for_each(|call| call.name = 99);
    check(&calls, (0, 3_000_000), "name");
}

#[test]
fn a_thread_that_nests_very_deep_is_counted() {
    let call = |depth: usize| {
        let (start, end) = (depth as i64 * 1000, (9000 - depth as i64) * 1000);
        Call { thread: 0, name: depth % 3, start, end, parent: depth.checked_sub(1) }
    };
    check(&(0..4000).map(call).collect_vec(), (1000, 8_000_000), "name");
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn charts_of_long_threads_agree_with_their_spans(
        steps in prop::collection::vec((0..12usize, 0..3i64, any::<bool>()), 50..90),
        lengths in (16_000..20_000usize, 100..3000usize),
        margins in (0..300i64, 0..300i64),
        split in prop::sample::select(&["name", "thread"][..]),
    ) {
        let calls = calls_of(&steps, &[lengths.0, lengths.1]);
        let end = calls.iter().map(|call| call.end).max().unwrap();
        // A multiple of 100 µs puts the edges of the buckets on those of spans.
        let (from, length) = (margins.0 * 1000, end - (margins.0 + margins.1) * 1000);
        check(&calls, (from, from + length / 100_000 * 100_000), split);
    }
}
