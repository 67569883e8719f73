//! Leaks and full heaps.

use super::*;
use crate::support::list;

/// Thirty collections, one per second, that leave `live` MiB.
fn leaving(name: &str, live: impl Fn(i64) -> i64) -> String {
    jvm(30, |n| pause(n, n * 1000, name, [199, live(n)], 5))
}

#[test]
fn a_leak_has_its_rate_and_the_time_left() {
    let answer = judge(leaving(FULL, |n| 10 + 3 * n));
    let figures =
        json!({"from": 13.0 * MIB as f64, "to": 100.0 * MIB as f64, "rate": 3.0 * MIB as f64, "time_left": 33.33e9});
    answer.assert_verdict("gc.leak", figures);
    assert_eq!(answer.cells("gc.memory", "growth_rate"), json!([[answer.verdict()["figures"]["rate"]]]));
    assert_eq!(answer.block("summary.chart")["title"], "Heap");
    let position = |id: &str| answer.blocks().position(|block| block["id"] == id);
    assert!(position("gc.heap") < position("gc.pauses_over_time"));
}

#[test]
fn growth_that_may_be_a_cache_ranks_below_pauses_that_take_most_of_the_time() {
    let asked = |ms| judge(jvm(30, |n| pause(n, n * 1000, "Pause Full (System.gc())", [199, 10 + 3 * n], ms)));
    assert_eq!(asked(750).rules(), ["gc.explicit", "gc.leak"]);
    assert_eq!(asked(100).rules(), ["gc.leak", "gc.explicit"]);
}

#[test]
fn a_cache_that_levels_off_is_no_leak_except_while_it_fills() {
    let mut cache = open(leaving(FULL, |n| 10 + 4 * n.min(22)));
    assert_eq!(cache.answer().rules(), ["gc.healthy"]);
    cache.between(0, 20_000 * MS).assert_verdict("gc.leak", json!({"rate": 4.0 * MIB as f64}));
}

#[test]
fn an_uncollected_old_generation_or_a_swinging_heap_is_no_leak() {
    assert_eq!(judge(leaving(YOUNG, |n| 10 + 3 * n)).rules(), ["gc.healthy"]);
    assert_eq!(judge(leaving(FULL, |n| if n % 6 == 0 { 3 * n } else { 130 })).rules(), ["gc.healthy"]);
}

#[test]
fn with_few_full_collections_it_matters_what_they_free() {
    let log = |after_full: fn(i64) -> i64| {
        let line = |n: i64| match n % 12 {
            0 => pause(n, n * 1000, FULL, [199, after_full(n)], 5),
            since => pause(n, n * 1000, YOUNG, [199, after_full(n - since) + 3 * since], 5),
        };
        judge(jvm(30, line))
    };
    log(|n| 10 + 3 * n).assert_verdict("gc.leak", json!({"rate": 3.0 * MIB as f64}));
    log(|_| 40).assert_silent("gc.leak");
}

#[test]
fn a_leak_shows_although_the_program_frees_its_data_at_the_end() {
    judge(leaving(FULL, |n| if n == 30 { 1 } else { 10 + 3 * n }))
        .assert_verdict("gc.leak", json!({"to": 97.0 * MIB as f64}));
}

#[test]
fn full_collections_that_free_little_show_a_full_heap() {
    let log = |after| judge(jvm(30, |n| pause(n, n * 1000, FULL, [199, after], 50)));
    assert_eq!(log(190).rules(), ["gc.heap_full"]);
    log(190).assert_verdict("gc.heap_full", json!({"count": 30, "total": 1.5e9, "after": 190 * MIB}));
    log(140).assert_silent("gc.heap_full");
}

#[test]
fn the_capacity_of_node_is_no_limit() {
    let log = |length: i64| {
        let line = |n: i64| {
            format!(
                "[1:0x1] {} ms: Mark-Compact 99.0 (100.0) -> 95.0 (100.0) MB, {length} / 0.0 ms  (average mu = 0.5, current mu = 0.5) task; \n",
                n * 100
            )
        };
        judge((1..=20).map(line).join(""))
    };
    log(60).assert_verdict("gc.heap_full", json!({"count": 20}));
    assert_eq!(log(4).rules(), ["gc.healthy"]);
}

#[test]
fn an_exhausted_heap_is_a_failure() {
    let log = |error: &str| judge(leaving(YOUNG, |_| 10) + "Exception in thread \"main\" java.lang." + error + "\n");
    assert_eq!(list(&log("OutOfMemoryError: Java heap space").0["findings"])[0]["rule"], "gc.out_of_memory");
    log("OutOfMemoryError: unable to create native thread").assert_silent("gc.out_of_memory");
}

#[test]
fn a_short_job_that_builds_its_data_does_not_leak() {
    // Node logs no limit. Two of the 30 collections are of the old generation.
    let answer = |step: i64| {
        let line = |n: i64| {
            let (kind, after) = (if n % 12 == 0 { "Mark-Compact" } else { "Scavenge" }, 10 + 9 * n);
            format!(
                "[7:0x1] {} ms: {kind} {}.0 (400.0) -> {after}.0 (400.0) MB, 1.00 / 0.00 ms  allocation failure\n",
                n * step,
                after + 5
            )
        };
        judge((1..=30).map(line).collect::<String>())
    };
    answer(150).assert_silent("gc.leak");
    answer(300).assert_verdict("gc.leak", json!({}));
}

#[test]
fn the_heap_after_a_concurrent_cycle_only_bounds_the_live_heap() {
    let cycle = |n: i64| {
        format!(
            "[{n}s][gc] GC({n}) Pause Mark Start 0.010ms\n[{n}s][gc] GC({n}) Garbage Collection (Allocation Rate) 90M(45%)->60M(30%)\n"
        )
    };
    let answer = judge(jvm(20, cycle).replace("Using G1", "Using The Z Garbage Collector"));
    assert!(answer.findings()[0].contains("ends at no more than 60.0 MiB"), "{:?}", answer.findings());
}

#[test]
fn a_heap_that_still_grows_is_not_called_healthy() {
    let title = |second_floor: i64| {
        let line = |n: i64| match n {
            2 => pause(n, n * 1000, FULL, [199, 12], 5),
            6 => pause(n, n * 1000, FULL, [199, second_floor], 5),
            _ => pause(n, n * 1000, YOUNG, [199, 6 * n], 5),
        };
        let answer = judge(jvm(30, line));
        format!("{} {}", answer.verdict()["title"].as_str().unwrap(), answer.block("summary.chart")["title"])
    };
    assert_eq!(title(36), "The heap is still growing, but the log is too short to show a leak. \"Heap\"");
    assert_eq!(title(13), "Garbage collection is healthy. \"Pauses\"");
}

#[test]
fn a_heap_profile_beside_the_log_names_the_holder() {
    let (log, heap) = (leaving(FULL, |n| 10 + 3 * n), crate::support::fixture("shop.heapprofile"));
    let text = |files: &[(&str, &[u8])]| crate::support::try_open(files).unwrap().answer().findings().concat();
    assert!(text(&[("gc.log", log.as_bytes()), ("heap", &heap)]).contains("In the heap profile, “"));
    assert!(!text(&[("gc.log", log.as_bytes())]).contains("In the heap profile"));
}
