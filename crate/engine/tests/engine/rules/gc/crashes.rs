//! The messages with which a JVM dies.

use super::*;

const HEAP_SPACE: &str = "Exception in thread \"main\" java.lang.OutOfMemoryError: Java heap space\n";

fn calm() -> String {
    jvm(20, |n| pause(n, n * 1000, YOUNG, [60, 10], 10))
}

#[test]
fn a_leak_in_one_run_does_not_hide_the_crash_of_another() {
    let leaking = |ms| jvm(18, |n| pause(n, n * 1000, FULL, [n * 10 + 5, n * 10], ms));
    let answer = judge(leaking(1) + &calm() + HEAP_SPACE);
    answer.assert_verdict("gc.leak", json!({"run": 1}));
    assert!(answer.findings()[0].contains("Run 2 ran out of memory."), "{:?}", answer.findings());
    judge(leaking(1) + &leaking(2) + HEAP_SPACE).assert_verdict("gc.leak", json!({"run": 2}));
}

#[test]
fn an_error_outside_the_heap_is_a_failure_too() {
    for (message, resource) in [
        ("Cannot reserve 8 bytes of direct buffer memory (allocated: 32, limit: 32)", "direct memory"),
        ("Direct buffer memory", "direct memory"),
        ("Metaspace", "metaspace"),
        ("unable to create native thread: possibly out of memory", "threads"),
    ] {
        let answer = judge(calm() + &HEAP_SPACE.replace("Java heap space", message));
        answer.assert_verdict("gc.off_heap", json!({"resource": resource}));
        answer.assert_silent("gc.out_of_memory");
    }
}

#[test]
fn an_error_that_cannot_be_printed_is_the_heaps_only_if_the_heap_is_full() {
    let error = "Exception: java.lang.OutOfMemoryError thrown from the UncaughtExceptionHandler in thread \"main\"\n";
    let leaving = |live| judge(calm() + &pause(21, 21_000, FULL, [199, live], 10) + error);
    assert_eq!(leaving(198).rules()[0], "gc.out_of_memory");
    leaving(50).assert_silent("gc.out_of_memory");
}
