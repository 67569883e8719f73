//! The rules on context switches.

use serde_json::json;

use super::MS;
use crate::support::{Answer, Ask, open};

/// A switch as `(cpu, milliseconds, old thread, its state, new thread)`. Threads from 100 on have the nice value 19.
fn switch(&(cpu, time, old, state, new): &(u32, u32, u32, char, u32)) -> String {
    let [old_priority, new_priority] = [old, new].map(|tid| if tid >= 100 { 139 } else { 120 });
    let fields = format!("prev_comm=t{old} prev_pid={old} prev_prio={old_priority} prev_state={state}");
    event(
        cpu,
        time,
        old,
        &format!("sched_switch: {fields} ==> next_comm=t{new} next_pid={new} next_prio={new_priority}"),
    )
}

fn event(cpu: u32, time: u32, tid: u32, text: &str) -> String {
    format!("t{tid}-{tid} [00{cpu}] {:.6}: {text}\n", 1.0 + f64::from(time) / 1000.0)
}

/// A trace that lasts 2 s.
fn trace(lines: impl IntoIterator<Item = String>) -> Answer {
    open(lines.into_iter().collect::<String>() + &event(0, 2000, 0, "irq_handler_entry: irq=1")).answer()
}

fn switches(switches: &[(u32, u32, u32, char, u32)]) -> Answer {
    trace(switches.iter().map(switch))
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
    turns('R').assert_verdict("cpu.overloaded", json!({"preempted": 1400 * MS, "name": "t5"}));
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

/// Thread 9 gets CPU 0 at 100 ms, and none of its events are recorded. The last line is at 900 ms.
fn after_hidden_thread(lines: &[String], last: (u32, u32, u32, char, u32)) -> Answer {
    let first = [(0, 0, 0, 'R', 6), (0, 20, 6, 'S', 0), (0, 50, 0, 'R', 5), (0, 100, 5, 'R', 9)].map(|it| switch(&it));
    trace(first.into_iter().chain(lines.iter().cloned()).chain([switch(&last)]))
}

#[test]
fn the_kernels_accounting_restores_a_missing_switch() {
    let running = |time, current, tid: u32, runtime: i64| {
        let line = event(
            0,
            time,
            current,
            &format!("sched_stat_runtime: comm=t{tid} pid={tid} runtime={} [ns]", runtime * MS),
        );
        let answer = after_hidden_thread(&[line], (0, 900, 5, 'S', 0));
        assert_eq!(answer.cells("cpu.by_cpu", "switches"), json!([[5]]));
        let rows = answer.rows("cpu.by_thread");
        ["t5", "t9"]
            .map(|name| rows.iter().find(|it| it["name"] == name).map_or(0, |it| it["running"].as_i64().unwrap() / MS))
    };
    assert_eq!(running(200, 5, 5, 70), [50 + 770, 30]);
    // A run cannot begin before the switch to the other thread.
    assert_eq!(running(200, 5, 5, 150), [50 + 800, 0]);
    // The time of a thread on another CPU says nothing about this CPU.
    assert_eq!(running(200, 5, 6, 70), [50, 800]);
}

#[test]
fn an_event_of_the_idle_thread_ends_a_run_if_the_next_switch_confirms_it() {
    let busy = |next| {
        let answer = after_hidden_thread(&[event(0, 300, 0, "irq_handler_entry: irq=1")], next);
        (answer.sum("cpu.by_cpu", "busy") / MS, answer.problems()["restored_switches"].as_i64())
    };
    assert_eq!(busy((0, 900, 0, 'R', 5)), (20 + 50 + 200 + 1100, Some(1)));
    assert_eq!(busy((0, 900, 9, 'S', 5)), (20 + 50 + 800 + 1100, None));
}

#[test]
fn a_thread_that_was_told_to_yield_is_no_overload() {
    let with = |first, second| {
        switches(&[(0, 0, 0, 'R', second), (0, 100, second, 'R', first), (0, 1700, first, 'S', second)])
    };
    with(5, 7).assert_verdict("cpu.overloaded", json!({"preempted": 1600 * MS, "name": "t5", "waiter": "t7"}));
    with(5, 100).assert_verdict("cpu.healthy", json!({"busy_share": 1.0}));
    with(5, 100).assert_finds("cpu.low_priority", json!({"thread": "t100 (100)", "nice": 19, "waited": 1600 * MS}));
    // Where all the work has a low priority, its threads compete as equals.
    with(101, 100).assert_verdict("cpu.overloaded", json!({"preempted": 1600 * MS}));
}

#[test]
fn a_woken_background_thread_is_starved_only_if_other_work_waits_for_it() {
    let wake = |cpu, time, waker, tid: u32| {
        event(cpu, time, waker, &format!("sched_waking: comm=t{tid} pid={tid} prio=120 target_cpu=000"))
    };
    // Thread 7 wakes thread 100 and sleeps. Thread 5 then keeps the only CPU for a second.
    let woken_by = |waker| {
        trace([
            switch(&(0, 0, 0, 'R', 100)),
            switch(&(0, 10, 100, 'S', 7)),
            wake(0, 20, 7, 100),
            switch(&(0, 30, 7, 'S', 5)),
            switch(&(0, 1030, 5, 'S', 100)),
            wake(0, 1040, waker, 7),
            switch(&(0, 1050, 100, 'S', 7)),
            switch(&(0, 1100, 7, 'S', 0)),
        ])
    };
    woken_by(100).assert_verdict("cpu.run_queue", json!({"thread": "t100 (100)", "woken": 1010 * MS}));
    assert!(woken_by(100).verdict()["advice"].as_str().unwrap().contains("raise its priority"));
    woken_by(0).assert_silent("cpu.run_queue");
    woken_by(0).assert_finds("cpu.low_priority", json!({"waited": 1010 * MS}));
}

#[test]
fn one_missing_switch_is_enough_if_it_hides_most_of_the_time() {
    let until = |time| {
        let turns = (0..10).flat_map(|n| [(0, 2 * n, 0, 'R', 5), (0, 2 * n + 1, 5, 'S', 0)]);
        switches(&turns.chain([(0, time, 7, 'S', 0)]).collect::<Vec<_>>()).rules().contains(&"data.missing_switches")
    };
    assert_eq!([until(1000), until(1100)], [false, true]);
}

#[test]
fn a_fork_starts_a_life() {
    let fork = event(0, 300, 5, "sched_process_fork: comm=t5 pid=5 child_comm=t5 child_pid=6");
    let calls = [(0, 5), (400, 6)].map(|(time, tid)| event(0, time, tid, "sys_close(fd: 3)"));
    let [first, second] = calls;
    assert_eq!(trace([first, fork, second]).cells("calls.processes", "start"), json!([[0], [300 * MS]]));
}

/// Threads 5 to 7 take turns on CPU 0, while CPU 1 runs threads that are seen only beside thread 8.
fn beside_other_processes(is_whole_machine: bool) -> Answer {
    let turns = (0..20).map(|n| (0, 100 * n, if n == 0 { 0 } else { 5 + (n - 1) % 3 }, 'R', 5 + n % 3));
    let visits = (0..10).flat_map(|n| {
        let seen = [(1, 200 * n, 20 + n % 2, 'R', 8), (1, 200 * n + 1, 8, 'S', 20 + n % 2)];
        seen.into_iter().chain(is_whole_machine.then_some((1, 200 * n + 100, 20 + n % 2, 'S', 21 - n % 2)))
    });
    let mut all: Vec<_> = turns.chain(visits).collect();
    all.sort_by_key(|it| it.1);
    switches(&all)
}

#[test]
fn a_trace_of_chosen_processes_says_nothing_about_the_others() {
    let chosen = beside_other_processes(false);
    assert_eq!(chosen.cells("cpu.by_thread", "name"), json!([["t5"], ["t6"], ["t7"], ["t8"]]));
    assert_eq!(chosen.sum("cpu.by_cpu", "busy"), 2010 * MS);
    assert_eq!(chosen.alarms(), ["cpu.chosen_waiting"]);
    let text = chosen.findings()[0];
    assert!(text.contains("is for CPU 0") && text.contains("Only some processes were recorded"), "{text}");
    assert_eq!(beside_other_processes(true).sum("cpu.by_cpu", "busy"), 4000 * MS);
}

#[test]
fn blocked_time_ends_at_the_wake_up_and_is_named() {
    let answer = |state, running: u32| {
        trace((0..10).flat_map(|n| {
            let wake = event(0, 200 * n + 150, 0, "sched_waking: comm=t5 pid=5 prio=120 target_cpu=000");
            [switch(&(0, 200 * n, 0, 'R', 5)), switch(&(0, 200 * n + running, 5, state, 0)), wake]
        }))
    };
    answer('D', 10).assert_verdict("cpu.blocked", json!({"name": "t5", "blocked": 1400 * MS}));
    assert_eq!(answer('D', 10).cells("cpu.by_thread", "running blocked"), json!([[100 * MS, 1400 * MS]]));
    assert!(answer('D', 1).alarms().is_empty());
    answer('S', 10).assert_silent("cpu.blocked");
    answer('D', 80).assert_silent("cpu.blocked");
}

#[test]
fn a_wait_in_vfork_is_no_wait_for_a_disk() {
    let answer = trace((0..10).flat_map(|n| {
        let wake = event(0, 200 * n + 150, 10 + n, "sched_waking: comm=t5 pid=5 prio=120 target_cpu=000");
        let [start, end] = [(0, 200 * n + 10, 5, 'D', 10 + n), (0, 200 * n + 160, 10 + n, 'X', 0)];
        [switch(&(0, 200 * n, 0, 'R', 5)), switch(&start), wake, switch(&end)]
    }));
    assert_eq!(answer.sum("cpu.by_thread", "blocked"), 1400 * MS);
    answer.assert_silent("cpu.blocked");
}

#[test]
fn tiny_transfers_are_mentioned_where_descriptors_are_not_known() {
    let call = |n| [event(0, n, 5, "sys_write(fd: 3)"), event(0, n, 5, "sys_write -> 0x1")];
    assert!(trace((0..1000).flat_map(call)).findings()[0].contains("move only 1 B on average"));
}

/// A thread gets CPU 0 every so many microseconds for a second, and keeps it for half of that period.
fn in_periods(period: u32, state: char, tid: impl Fn(u32) -> u32) -> Answer {
    let line = |time: u32, (old, state, new): (u32, char, u32)| {
        let [from, to] = [old, new].map(|tid| if tid == 0 { "swapper" } else { "app" });
        let fields = format!("prev_pid={old} prev_prio=120 prev_state={state} ==> next_comm={to} next_pid={new}");
        format!(
            "{from}-{old} [000] {:.6}: sched_switch: prev_comm={from} {fields} next_prio=120\n",
            1.0 + f64::from(time) / 1e6
        )
    };
    let turn = |n| line(period * n, (0, 'R', tid(n))) + &line(period * n + period / 2, (tid(n), state, 0));
    open((0..=1_000_000 / period).map(turn).collect::<String>()).answer()
}

#[test]
fn very_short_runs_are_a_storm_of_switches() {
    in_periods(40, 'S', |_| 5).assert_verdict("cpu.switch_storm", json!({"name": "app", "runs": 25_001}));
    in_periods(200, 'S', |_| 5).assert_silent("cpu.switch_storm");
    assert!(in_periods(200, 'R', |_| 5).alarms().contains(&&json!("cpu.switch_storm")));
    in_periods(1000, 'R', |_| 5).assert_silent("cpu.switch_storm");
}

#[test]
fn many_short_lives_are_named_but_a_pool_is_not() {
    in_periods(1000, 'X', |n| 5 + n).assert_verdict("cpu.short_lives", json!({"name": "app", "count": 1001}));
    in_periods(400, 'S', |n| 5 + n % 200).assert_silent("cpu.short_lives");
}

#[test]
fn an_all_clear_does_not_deny_a_thread_that_keeps_a_cpu() {
    let answer = switches(&[(0, 0, 0, 'R', 5), (1, 0, 0, 'R', 7), (0, 1400, 5, 'S', 0)]);
    assert_eq!(answer.verdict()["title"], "No queue for the CPUs shows, but t7 (7) keeps a CPU busy.");
}

#[test]
fn a_browser_on_the_machine_does_not_turn_waits_into_work() {
    let lines = ["1.0: sys_poll(fd: 3)", "2.0: sys_poll -> 0x1"].map(|it| format!("Chrome_IOThread-9 [000] {it}\n"));
    assert_eq!(open(lines.concat()).answer().cells("spans.waits", "name"), json!([["poll"]]));
}
