//! The scheduler's wake-ups, and the rule on threads that get no CPU.

use serde_json::json;

use super::{MS, path};
use crate::support::{Answer, Ask, fixture, open};

const NAMES: [&str; 4] = ["idle", "client", "server", "backup"];

fn line(tid: usize, flags: &str, ms: i64, event: String) -> String {
    format!("{}-{tid} [000] {flags} {}.{:03}000: {event}\n", NAMES[tid], 10 + ms / 1000, ms % 1000)
}

fn switch(ms: i64, old: usize, state: &str, new: usize) -> String {
    let (from, to) = (NAMES[old], NAMES[new]);
    let event = format!(
        "sched_switch: prev_comm={from} prev_pid={old} prev_prio=120 prev_state={state} ==> next_comm={to} next_pid={new} next_prio=120"
    );
    line(old, "d..2.", ms, event)
}

fn wake(ms: i64, waker: usize, flags: &str, woken: usize) -> String {
    line(waker, flags, ms, format!("sched_waking: comm={} pid={woken} prio=120 target_cpu=000", NAMES[woken]))
}

/// The client asks the server, which waits for the backup to leave the CPU.
fn exchange(wait: i64, flags: &str) -> Answer {
    let lines = [
        switch(0, 0, "R", 1),
        wake(9, 1, "d..2.", 2),
        switch(10, 1, "S", 3),
        switch(9 + wait, 3, "R", 2),
        wake(29 + wait, 2, flags, 1),
        switch(30 + wait, 2, "S", 1),
        switch(40 + wait, 1, "D", 3),
    ];
    open(lines.concat()).choosing(&[("path.of", "thread:1")])
}

#[test]
fn the_path_of_a_thread_follows_its_waker() {
    let answer = exchange(60, "d..2.");
    assert_eq!(
        path(&answer),
        json!({"server: runnable": 60, "server: running": 20, "client: running": 19, "client: runnable": 1})
    );
    assert_eq!(answer.cells("cpu.run_queue", "name woken rivals")[0], json!(["server", 60 * MS, "backup"]));
    assert_eq!(answer.cells("links.by_kind", "kind count"), json!([["wake", 2]]));
}

#[test]
fn a_thread_that_an_interrupt_lands_on_is_no_waker() {
    let answer = exchange(60, "d.h2.");
    assert_eq!(path(&answer), json!({"client: asleep": 79, "client: running": 20, "client: runnable": 1}));
    assert_eq!(answer.sum("links.by_kind", "count"), 1);
}

#[test]
fn a_thread_that_is_woken_again_has_run_unseen() {
    let lines = [
        switch(0, 0, "R", 1),
        wake(9, 1, "d..2.", 2),
        wake(200, 1, "d..2.", 2),
        switch(201, 1, "S", 2),
        switch(300, 2, "S", 0),
    ];
    assert_eq!(open(lines.concat()).answer().cells("cpu.run_queue", "name woken")[0], json!(["server", MS]));
}

#[test]
fn a_thread_is_starved_from_50_ms_on() {
    exchange(50, "d..2.").assert_verdict("cpu.run_queue", json!({"thread": "server (2)", "woken": 50 * MS}));
    exchange(49, "d..2.").assert_silent("cpu.run_queue");
}

/// The figures are those of Perfetto's table `thread_state`.
#[test]
fn the_victim_is_named_and_not_the_busy_loops_that_are_runnable_longer() {
    let answer = open(fixture("sched-starved-compact.pftrace")).answer();
    answer.assert_verdict("cpu.run_queue", json!({"thread": "server (87)", "woken": 259_216_000}));
    assert_eq!(answer.sum("cpu.by_thread", "woken"), 327_308_000);
}
