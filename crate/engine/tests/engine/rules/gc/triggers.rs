//! What starts the collections, and how they fail.

use super::*;

/// Twenty pauses of 10 ms, one per second, of which the first `count` have the name.
fn with(count: i64, name: &str) -> Answer {
    judge(jvm(20, |n| pause(n, n * 1000, if n <= count { name } else { YOUNG }, [60, 10], 10)))
}

#[test]
fn a_trigger_warns_if_it_starts_many_of_the_collections() {
    for (rule, name) in [
        ("gc.explicit", "Full (System.gc())"),
        ("gc.explicit", "Full (Heap Inspection Initiated GC)"),
        ("gc.large_objects", "Young (Concurrent Start) (G1 Humongous Allocation)"),
        ("gc.metaspace", "Full (Metadata GC Threshold)"),
    ] {
        let answer = with(8, name);
        answer.assert_verdict(rule, json!({"count": 8, "collections": 20, "total": 80e6}));
        assert_eq!(answer.cells("gc.triggers", "count total"), json!([[12, 120 * MS], [8, 80 * MS]]));
        assert_eq!(with(5, name).rules(), ["gc.healthy"]);
    }
}

#[test]
fn rare_and_short_explicit_collections_do_no_harm() {
    let hourly = |length| judge(jvm(5, |n| pause(n, n * 3_600_000, "Full (System.gc())", [60, 10], length)));
    assert_eq!(hourly(50).rules(), ["gc.healthy"]);
    assert_eq!(hourly(2000).rules(), ["gc.explicit"]);
}

#[test]
fn the_two_pauses_of_one_request_count_once() {
    let name = |n: i64| if n % 2 == 1 { "Young (System.gc())" } else { "Full (System.gc())" };
    let answer = judge(jvm(10, |n| pause(n, n * 1000, name(n), [60, 10], 10)));
    answer.assert_verdict("gc.explicit", json!({"count": 5, "collections": 5}));
    assert!(answer.findings()[0].contains("count as one here"));
}

#[test]
fn in_node_a_scavenge_and_the_next_full_collection_are_two_requests() {
    let line = |n: usize| {
        let kind = ["Scavenge", "Mark-Compact"][n % 2];
        format!(
            "[1:0x1] {n}00 ms: {kind} 3.2 (5.5) -> 2.7 (5.5) MB, 4.00 / 0.00 ms  (average mu = 1.000, current mu = 1.000) testing; \n"
        )
    };
    judge((2..10).map(line).join("")).assert_verdict("gc.explicit", json!({"count": 8, "collections": 8}));
}

#[test]
fn one_last_ditch_collection_shows_a_full_metaspace() {
    with(1, "Full (Metadata GC Clear Soft References)").assert_verdict("gc.metaspace", json!({"count": 1}));
}

#[test]
fn failures_are_named_by_their_kind() {
    for (line, kind) in [
        ("To-space exhausted", "evacuation failure"),
        ("Promotion failed", "promotion failure"),
        ("Concurrent mode failure", "concurrent mode failure"),
    ] {
        let remark =
            |n: i64, count| if n <= count { format!("[{}ms][gc] GC({n}) {line}\n", n * 1000) } else { String::new() };
        let log = |count| judge(jvm(20, |n| remark(n, count) + &pause(n, n * 1000, YOUNG, [60, 10], 10)));
        log(3).assert_verdict("gc.collector_failure", json!({"kind": kind, "count": 3, "total": 30e6}));
        log(2).assert_silent("gc.collector_failure");
    }
    with(3, "Degenerated GC (Mark)").assert_verdict("gc.collector_failure", json!({"kind": "degenerated collection"}));
    with(3, &format!("{YOUNG} (Evacuation Failure: Allocation)"))
        .assert_verdict("gc.collector_failure", json!({"count": 3}));
    with(3, &format!("{YOUNG} (Evacuation Failure: Pinned)")).assert_silent("gc.collector_failure");
}

#[test]
fn scavenges_for_buffers_do_not_blame_the_young_generation() {
    let advice = |cause: &str| {
        let line = |n: i64| {
            format!(
                "[7:0x10] {n}00 ms: Scavenge 9.0 (50.0) -> 6.0 (50.0) MB, 20.00 / 0.00 ms  (average mu = 1.000, current mu = 1.000) {cause};\n"
            )
        };
        judge((1..=20).map(line).join("")).verdict()["advice"].as_str().unwrap().to_owned()
    };
    assert!(advice("external memory pressure").starts_with("Reuse Buffers"));
    assert!(advice("allocation failure").starts_with("Enlarge the young generation"));
}

#[test]
fn the_collection_of_a_heap_profiler_does_not_suggest_a_small_heap() {
    let line = |n: usize| {
        let (kind, pause, cause) =
            if n == 9 { ("Mark-Compact", 536, "sampling profiler") } else { ("Scavenge", 4, "allocation failure") };
        format!(
            "[1:0x1] {} ms: {kind} 3.2 (5.5) -> 2.7 (5.5) MB, {pause}.00 / 0.00 ms  (average mu = 1.000, current mu = 1.000) {cause}; \n",
            n * 100 + pause
        )
    };
    let answer = judge((1..10).map(line).collect::<String>());
    assert_eq!(answer.verdict()["title"], "Requested collections take most of the time paused.");
}
