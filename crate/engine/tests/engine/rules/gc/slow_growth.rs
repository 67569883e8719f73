//! Growth that the rule on leaks does not see: outside the heap, or in a heap that is nearly full.

use itertools::Itertools;
use serde_json::json;

use super::{FULL, MIB, YOUNG, judge, jvm, pause};

/// Forty collections of Go, five per second, each with its live heap, its goal and its stacks.
fn go(cpu_ms: i64, sizes: impl Fn(i64) -> [i64; 3]) -> crate::support::Answer {
    let line = |n: i64| {
        let ([live, goal, stacks], start) = (sizes(n), n as f64 / 5.0);
        format!(
            "gc {n} @{start:.3}s 1%: 0+90+0 ms clock, 0+0/{cpu_ms}/0+0 ms cpu, {goal}->{goal}->{live} MB, {goal} MB goal, {stacks} MB stacks, 0 MB globals, 2 P\n"
        )
    };
    judge((1..=40).map(line).join(""))
}

#[test]
fn stacks_that_keep_growing_are_leaking_goroutines() {
    let answer = go(1, |n| [4, 8, n]);
    answer.assert_verdict("gc.off_heap_growth", json!({"from": MIB as f64, "to": (40 * MIB) as f64}));
    assert_eq!(answer.alarms(), ["gc.off_heap_growth"]);
    assert_eq!(go(1, |n| [4, 8, n.min(20)]).rules(), ["gc.healthy"]);
}

#[test]
fn a_growing_metaspace_is_no_all_clear_and_warns_only_after_ten_minutes() {
    let every = |interval: i64, most: i64| {
        judge(jvm(30, |n| {
            let (end, size) = (n * interval, n.min(most) << 12);
            format!("[{end}ms][gc,metaspace] GC({n}) Metaspace: {size}K({size}K)->{size}K({size}K)\n")
                + &pause(n, end, YOUNG, [60, 10], 1)
        }))
    };
    let brief = every(1000, 30);
    assert_eq!((brief.rules(), brief.alarms().len()), (vec!["gc.off_heap_growth"], 0));
    assert_eq!(every(30_000, 30).alarms(), ["gc.off_heap_growth"]);
    assert_eq!(every(30_000, 10).rules(), ["gc.healthy"]);
}

#[test]
fn a_heap_that_creeps_up_at_its_limit_may_be_leaking() {
    let says_so = |answer: crate::support::Answer, rule| {
        assert_eq!(answer.rules()[0], rule);
        answer.findings()[0].contains("still growing at the end")
    };
    let creeping = |n: i64| if n < 4 { 40 * n } else { 150 + n / 3 };
    assert!(says_so(go(80, |n| [creeping(n), creeping(n) + 2, 0]), "gc.memory_limit"));
    assert!(!says_so(go(80, |n| [creeping(n.min(9)), creeping(n.min(9)) + 2, 0]), "gc.memory_limit"));
    let full = |live: &dyn Fn(i64) -> i64| judge(jvm(40, |n| pause(n, n * 200, FULL, [199, live(n)], 100)));
    assert!(says_so(full(&creeping), "gc.heap_full"));
    assert!(!says_so(full(&|_| 190), "gc.heap_full"));
}

#[test]
fn the_live_heap_of_an_exhausted_program_is_that_before_it_dies() {
    let answer = judge(jvm(20, |n| pause(n, n * 200, FULL, [199, if n < 20 { 190 } else { 1 }], 100)));
    assert_eq!(answer.cells("gc.memory", "live"), json!([[(190 * MIB) as f64]]));
}

#[test]
fn what_a_program_builds_as_it_starts_is_no_growth() {
    assert!(go(1, |n| [(8 * n).min(24), 48, 0]).findings()[0].contains("It does not grow by much"));
}

#[test]
fn nodes_full_collections_alone_show_growth_and_incremental_marking() {
    let line = |(end, after): (i64, i64)| {
        format!(
            "[1:0x1] {end} ms: Mark-Compact {}.0 (400.0) -> {after}.0 (400.0) MB, 10.00 / 0.00 ms  (+ 20.5 ms in 54 steps since start of marking, biggest step 12.2 ms, walltime since start of marking 29 ms) (average mu = 1.000, current mu = 1.000) task;\n",
            2 * after
        )
    };
    let answer = judge([(500, 10), (1500, 38), (5000, 156)].map(line).concat());
    assert_eq!(answer.verdict()["title"], "The heap is still growing, but the log is too short to show a leak.");
    assert_eq!(answer.cells("gc.memory", "incremental_marking"), json!([[61.5e6]]));
    assert!(answer.findings()[0].contains("another 61.5 ms") && answer.findings()[0].contains("no young collection"));
}
