//! The rules on garbage collection. All logs that are written here are synthetic.

mod corpus;
mod crashes;
mod details;
mod leaks;
mod slow_growth;
mod triggers;

use itertools::Itertools;
use serde_json::json;

use crate::support::{Answer, Ask, fixture, open};

const MS: i64 = 1_000_000;
const MIB: i64 = 1 << 20;
const YOUNG: &str = "Young (Normal) (G1 Evacuation Pause)";
const FULL: &str = "Full (Allocation Failure)";

/// A pause in a heap of 200 MiB.
fn pause(number: i64, end_ms: i64, name: &str, [before, after]: [i64; 2], length_ms: i64) -> String {
    format!("[{end_ms}ms][gc] GC({number}) Pause {name} {before}M->{after}M(200M) {length_ms}.000ms\n")
}

/// A JVM's log that starts at 0, with the lines of collections 1 to `count`.
fn jvm(count: i64, lines: impl Fn(i64) -> String) -> String {
    format!("[0ms][gc] Using G1\n{}", (1..=count).map(lines).join(""))
}

fn judge(log: String) -> Answer {
    open(log).answer()
}

/// One young pause per second, each followed by the line that `after` gives.
fn steady(count: i64, length_ms: i64, after: &str) -> Answer {
    let line = |n: i64| {
        if after.is_empty() {
            String::new()
        } else {
            format!("[{}ms][gc] {}\n", n * 1000, after.replace('#', &n.to_string()))
        }
    };
    judge(jvm(count, |n| pause(n, n * 1000, YOUNG, [60, 10], length_ms) + &line(n)))
}

/// Twenty collections of Go in 2 s, on two processors.
fn go(cpu_ms: i64, goal: i64, suffix: &str) -> Answer {
    let line = |n: i64| {
        let (start, mark) = if n < 20 { (n as f64 / 10.0, 50) } else { (1.95, 150) };
        format!(
            "gc {n} @{start:.3}s 1%: 0+{mark}+0 ms clock, 0+0/{cpu_ms}/99+0 ms cpu, {goal}->{goal}->40 MB, {goal} MB goal, 2 P{suffix}\n"
        )
    };
    judge((1..=20).map(line).join(""))
}

#[test]
fn a_calm_log_is_healthy() {
    let answer = steady(20, 10, "");
    assert_eq!(answer.rules(), ["gc.healthy"]);
    answer.assert_verdict("gc.healthy", json!({"share": 0.01, "count": 20, "longest": 10 * MS}));
    assert_eq!(answer.block("summary.chart")["title"], "Pauses");
}

#[test]
fn a_high_share_of_young_pauses_blames_the_young_generation() {
    let every = |interval: i64, length| judge(jvm(100, |n| pause(n, n * interval, YOUNG, [60, 10], length)));
    let answer = every(100, 12);
    answer.assert_verdict("gc.time_paused", json!({"share": 0.12, "total": 1200 * MS}));
    assert!(answer.findings()[0].contains("allocates 500 MiB/s") && answer.findings()[0].contains("young generation"));
    every(100, 9).assert_silent("gc.time_paused");
    every(40, 3).assert_verdict("gc.time_paused", json!({"share": 0.075}));
}

#[test]
fn long_pauses_warn_although_their_share_is_low() {
    let log = |length| judge(jvm(10, |n| pause(n, n * 10_000, YOUNG, [60, 10], if n > 7 { length + n } else { 5 })));
    log(300).assert_verdict("gc.worst_pause", json!({"count": 3, "number": 10, "pause": 310 * MS}));
    log(191).assert_silent("gc.worst_pause");
}

#[test]
fn starved_pauses_blame_the_machine_and_not_the_heap() {
    let answer = steady(20, 150, "GC(#) User=0.02s Sys=0.00s Real=0.15s");
    assert_eq!(answer.rules(), ["gc.off_cpu"]);
    answer.assert_verdict("gc.off_cpu", json!({"elapsed": 3000 * MS, "cpu": 400 * MS}));
    assert_eq!(steady(20, 150, "GC(#) User=0.08s Sys=0.00s Real=0.15s").rules(), ["gc.time_paused"]);
}

#[test]
fn allocation_stalls_and_pacing_warn() {
    steady(20, 1, "Allocation Stall (main) 30.000ms").assert_verdict("gc.stalls", json!({"total": 600e6}));
    steady(20, 1, "Allocation Stall (main) 10.000ms").assert_silent("gc.stalls");
    steady(20, 1, "  150 of  1000 ms ( 15.0%): <total>").assert_verdict("gc.stalls", json!({"total": 3e9}));
    steady(20, 1, "   50 of  1000 ms (  5.0%): <total>").assert_silent("gc.stalls");
}

#[test]
fn slow_safepoints_and_those_outside_gc_warn() {
    let log = |reaching: i64, inside: i64| {
        let [reaching, inside, total] = [reaching * MS, inside * MS, (reaching + inside) * MS];
        let times = format!("Reaching safepoint: {reaching} ns, At safepoint: {inside} ns, Total: {total} ns");
        steady(20, 1, &format!("Safepoint \"ThreadDump\", Time since last: 1 ns, {times}"))
    };
    log(60, 1).assert_verdict("gc.safepoints", json!({"total": 1.2e9, "longest": 60 * MS}));
    log(40, 1).assert_silent("gc.safepoints");
    log(0, 80).assert_verdict("gc.safepoints", json!({"total": 1.6e9}));
    assert!(log(0, 80).findings()[0].contains("“ThreadDump”"));
    log(0, 40).assert_silent("gc.safepoints");
}

#[test]
fn go_is_judged_by_its_cpu_share_and_its_goal() {
    let tight = go(60, 42, "");
    assert_eq!(tight.rules(), ["gc.memory_limit"]);
    tight
        .assert_verdict("gc.memory_limit", json!({"share": 0.3, "goal": 42.0 * MIB as f64, "live": 40.0 * MIB as f64}));
    assert_eq!(go(8, 42, "").rules(), ["gc.healthy"]);
    go(60, 80, "").assert_verdict("gc.cpu_share", json!({"share": 0.3}));
    assert_eq!(go(28, 80, "").rules(), ["gc.healthy"]);
    assert_eq!(go(60, 80, " (forced)").rules(), ["gc.explicit"]);
}

#[test]
fn every_screen_names_the_same_slow_heap() {
    let answer = open(fixture("two-heaps.etl")).answer();
    answer.assert_verdict("joins.stolen_time", json!({"total": 4 * MS, "process": "backup.exe"}));
    // Heap 1 is 1 ms late at the first join, and 5 ms late at the second. That is too little for a warning.
    answer.assert_finds("joins.slow_heap", json!({"heap": 1, "delay": 6 * MS}));
    assert_eq!(answer.alarms(), ["joins.stolen_time"]);
    for chart in ["summary.chart", "joins.foreground"] {
        assert_eq!(answer.block(chart)["lanes"][1]["name"], "▶ heap 1");
    }
    assert!(answer.notes().contains("wait longest for heap 1: 6.00 ms"));
    open(fixture("no-joins.nettrace")).answer().assert_silent("joins.slow_heap");
    open(fixture("four-heaps.nettrace")).answer().assert_silent("joins.stolen_time");
}

#[test]
fn very_frequent_collections_of_go_need_only_half_of_the_cpu_share() {
    let every = |ms: u32| {
        // A tenth of two processors goes to the collector.
        let line = |n: u32| {
            let (start, cpu) = (f64::from(n * ms) / 1000.0, f64::from(ms) / 5.0);
            format!(
                "gc {n} @{start:.3}s 10%: 0.01+1.0+0.01 ms clock, 0+0/{cpu}/0+0 ms cpu, 4->4->2 MB, 4 MB goal, 2 P\n"
            )
        };
        open((1..=100).map(line).collect::<String>()).answer()
    };
    assert_eq!([every(10).rules(), every(25).rules()], [["gc.cpu_share"], ["gc.healthy"]]);
}
