//! Two runs, side by side.

use proptest::prelude::*;
use serde_json::json;

use crate::support::{compared, fixture, fixture_text, list, open, seeded, spans};

const BEFORE: &str = "1 often 0 10; 1 slow 10 10; 1 gone 20 5; 1 same 25 5";
const AFTER: &str = "1 often 0 10; 1 often 10 10; 1 slow 20 40; 1 fresh 60 7; 1 same 67 5";

#[test]
fn more_often_differs_from_slower() {
    let answer = compared(open(spans(BEFORE)), open(spans(AFTER)), &[]);
    assert_eq!(
        answer.cells("compare.by_name", "name self_before self_after self_change cause count_after median_before"),
        json!([
            ["slow", 10_000, 40_000, 30_000, "slower", 1, 10_000],
            ["often", 10_000, 20_000, 10_000, "more often", 2, 10_000],
            ["fresh", 0, 7_000, 7_000, "new", 1, null],
            ["gone", 5_000, 0, -5_000, "vanished", 0, 5_000],
            ["same", 5_000, 5_000, 0, "", 1, 5_000],
        ])
    );
    assert_eq!(answer.rules()[0], "compare.totals");
    assert_eq!(answer.cells("compare.totals", "before after")[0], json!([30_000, 72_000]));
    let ends =
        list(&answer.block("compare.cumulative")["series"]).iter().map(|curve| list(&curve["points"]).last().unwrap());
    assert_eq!(json!(ends.collect::<Vec<_>>()), json!([[30e3, 4.0], [72e3, 5.0]]));
    assert_eq!(answer.alarms(), [""; 0]);
}

#[test]
fn it_follows_the_grouping() {
    let answer = compared(
        open(spans(BEFORE)),
        open(spans(AFTER)),
        &[("spans.group_by", "process"), ("spans.leave_out", "slow")],
    );
    assert_eq!(answer.cells("compare.work", "name self_change"), json!([["Process 1", 12_000]]));
}

#[test]
fn unrelated_and_damaged_runs_get_a_warning() {
    compared(open(spans(BEFORE)), open(spans("1 other 0 5")), &[]).assert_finds("compare.unrelated", json!({}));
    compared(open(&spans(AFTER)[..150]), open(spans(AFTER)), &[]).assert_warns_of("The baseline has lost data");
}

#[test]
fn pauses_phases_and_io_compare() {
    let log = fixture_text("hotspot.log");
    let gc = compared(open(&log), open(log.replace(" 400.000ms", " 450.000ms")), &[]);
    assert_eq!(gc.cells("compare.totals", "name before after")[1], json!(["Pause time", 500_000_000, 550_000_000]));
    assert_eq!(gc.sum("compare.gc_by_kind", "total_change"), 50_000_000);
    assert!(!gc.rows("compare.gc_phases").is_empty());

    let writing = |pid, bytes| format!("{pid} 1.0 write(3</log.{pid}>, \"\"..., {bytes}) = {bytes} <0.1>\n");
    let io = compared(open(writing(10, 100)), open(writing(20, 300)), &[]);
    assert_eq!(io.cells("compare.io_files", "name bytes_change cause"), json!([["/log.N", 200, "larger"]]));
    assert_eq!(
        compared(open(fixture("threads.strace")), open(fixture("threads.strace")), &[])
            .sum("compare.io_by_thread", "bytes_after"),
        121_200 + 121_845
    );
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn the_changes_sum_to_the_whole_and_a_swap_negates_them(sides in [(); 2].map(|()| prop::collection::vec((0..5, 1..40i64), 1..12))) {
        let side = |side: usize| open(spans(&sides[side].iter().zip(0..).map(|((name, dur), at)| format!("1 n{name} {} {dur};", at * 50)).collect::<String>()));
        let [before, after] = sides.each_ref().map(|rows| rows.iter().map(|row| row.1 * 1000).sum::<i64>());
        prop_assert_eq!(compared(side(0), side(1), &[]).sum("compare.by_name", "self_change"), after - before);
        prop_assert_eq!(compared(side(1), side(0), &[]).sum("compare.by_name", "self_change"), before - after);
    }
}
