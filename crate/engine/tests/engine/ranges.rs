//! A range that lies inside something longer.

use serde_json::json;

use crate::links::otlp::{SERVER, requests, span};
use crate::support::{Ask, open};

const MS: i64 = 1_000_000;

#[test]
fn a_collection_of_go_gives_only_the_cpu_time_of_its_part() {
    // Each collection takes 200 ms, and 100 ms of CPU time on 2 processors.
    let line = |n| format!("gc {n} @{n}.000s 1%: 0+200+0 ms clock, 0+0/100/0+0 ms cpu, 4->4->1 MB, 4 MB goal, 2 P\n");
    let answer = open((1..5).map(line).collect::<String>()).between(1050 * MS, 1060 * MS);
    assert!(answer.findings()[0].contains("The collector takes 25.0% of the CPU."), "{:?}", answer.findings());
}

#[test]
fn a_pause_is_no_all_clear() {
    let line = |n| format!("[{n}.400s][info][gc] GC({n}) Pause Full (Allocation Failure) 9M->2M(64M) 400.000ms\n");
    let answer = open((1..4).map(line).collect::<String>()).between(1100 * MS, 1200 * MS);
    assert_eq!(answer.verdict()["title"], "The program is paused for most of this range.");
}

#[test]
fn a_request_that_began_earlier_counts_if_it_fills_half_of_the_range() {
    let mut engine = open(requests(3, |n| vec![span(n, (1, 0), "GET /", SERVER, (0, if n == 1 { 2000 } else { 10 }))]));
    let mut slowest = |from: i64, to: i64| engine.between(from * MS, to * MS).cells("summary.figures", "count max");
    assert_eq!([slowest(11_000, 13_000), slowest(11_000, 20_005)], [json!([[1, 2000 * MS]]), json!([[1, 10 * MS]])]);
}

#[test]
fn a_part_of_a_long_system_call_is_still_a_wait() {
    let log = "1 1700000000.000000 execve(\"/bin/app\", [\"app\"], 0x1) = 0 <0.000100>\n\
               1 1700000001.000000 flock(3</run/app.lock>, LOCK_EX) = 0 <2.000000>\n";
    open(log).between(2000 * MS, 2100 * MS).assert_verdict("calls.lock", json!({"time": 100 * MS}));
}

#[test]
fn a_range_without_samples_says_so() {
    let sample = |time| format!("app 7 {time}.000000: 1000000 cpu-clock:\n\t1000 main (/bin/app)\n\n");
    let answer = open([1, 2, 5].map(sample).concat()).between(2000 * MS, 3000 * MS);
    assert_eq!(answer.verdict()["title"], "Nothing was sampled in this range.");
}
