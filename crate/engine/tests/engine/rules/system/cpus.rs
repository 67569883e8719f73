//! The rules on context switches.

use serde_json::json;

use super::MS;
use crate::support::{Answer, Ask, open};

/// Switches of `(cpu, milliseconds, old thread, its state, new thread)`, in a trace that lasts 2 s.
fn switches(switches: &[(u32, u32, u32, char, u32)]) -> Answer {
    let line = |&(cpu, time, old, state, new): &(u32, u32, u32, char, u32)| {
        format!(
            "t{old}-{old} [00{cpu}] {:.6}: sched_switch: prev_comm=t{old} prev_pid={old} prev_prio=120 prev_state={state} \
             ==> next_comm=t{new} next_pid={new} next_prio=120\n",
            1.0 + f64::from(time) / 1000.0
        )
    };
    open(switches.iter().map(line).collect::<String>() + "t0-0 [000] 3.000000: irq_handler_entry: irq=1\n").answer()
}

#[test]
fn a_thread_that_keeps_a_cpu_is_named() {
    let from = |start| switches(&[(0, 0, 0, 'R', 5), (0, 1, 5, 'S', 0), (1, start, 0, 'R', 7)]);
    from(100).assert_verdict("cpu.busy_thread", json!({"thread": "t7 (7)", "running": 1900 * MS}));
    from(300).assert_verdict("cpu.healthy", json!({"busy_share": 0.425}));
    from(300).assert_finds("cpu.busiest_process", json!({"name": "t7", "running": 1700 * MS}));
}

#[test]
fn a_full_cpu_is_overloaded_only_if_threads_queue_for_it() {
    let turns =
        |state| switches(&[(0, 0, 0, 'R', 5), (0, 500, 5, state, 7), (0, 1200, 7, state, 5), (0, 1900, 5, 'S', 7)]);
    turns('R').assert_verdict("cpu.overloaded", json!({"preempted": 1400 * MS}));
    turns('S').assert_verdict("cpu.healthy", json!({"busy_share": 1.0}));
}

#[test]
fn a_thread_that_waits_beside_an_idle_cpu_is_pinned_or_throttled() {
    let with =
        |rival| switches(&[(1, 0, 9, 'S', 0), (0, 0, 0, 'R', 5), (0, 500, 5, 'R', rival), (0, 1500, rival, 'S', 5)]);
    for (rival, advice) in [(7, "affinity"), (0, "throttled")] {
        with(rival).assert_verdict("cpu.confined", json!({"thread": "t5 (5)", "preempted": 1000 * MS}));
        assert!(with(rival).verdict()["advice"].as_str().unwrap().contains(advice));
    }
}

#[test]
fn time_after_a_missing_switch_is_called_unsure() {
    // Thread 7 is not seen to get the CPU from thread 5.
    let answer = switches(&[(0, 0, 0, 'R', 5), (0, 500, 7, 'S', 0), (0, 600, 0, 'R', 5), (0, 700, 5, 'S', 0)]);
    assert!(
        answer.findings()[0].contains("25.0% of the CPUs' time may count for the wrong"),
        "{:?}",
        answer.findings()
    );
}

#[test]
fn a_queue_for_only_one_of_the_busy_cpus_suggests_pinned_threads() {
    let turns = (0..20).map(|n| (0, 100 * n, if n == 0 { 0 } else { 5 + (n - 1) % 3 }, 'R', 5 + n % 3));
    let answer = switches(&[(1, 0, 0, 'R', 9)].into_iter().chain(turns).collect::<Vec<_>>());
    assert_eq!(answer.rules()[0], "cpu.overloaded");
    assert!(answer.findings()[0].contains("Nearly all of that wait is for CPU 0"), "{:?}", answer.findings());
}
