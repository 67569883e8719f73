//! The text of tracefs, trace-cmd and perf script, with Android's markers and context switches.

use serde_json::json;

use crate::strace::check_cuts;
use crate::support::{Answer, Ask, fixture_text, open};

const SECOND: i64 = 1_000_000_000;

/// Events of one thread, one per second.
fn events(lines: &[impl AsRef<str>]) -> String {
    let line = |(second, event): (usize, &str)| format!("app-100 [000] ..... {second}.000000: {event}\n");
    lines.iter().map(AsRef::as_ref).enumerate().map(line).collect()
}

fn switch(old: (&str, i64), state: &str, new: (&str, i64)) -> String {
    format!(
        "sched_switch: prev_comm={} prev_pid={} prev_prio=120 prev_state={state} ==> next_comm={} next_pid={} next_prio=120",
        old.0, old.1, new.0, new.1
    )
}

/// Switches from the CPU, the second, the old thread's id and the new thread's id.
fn schedule(switches: &[(u16, i64, i64, i64)]) -> Answer {
    let line =
        |&(cpu, time, old, new): &_| format!("t-{old} [{cpu}] {time}.0: {}\n", switch(("t", old), "S", ("t", new)));
    open(switches.iter().map(line).collect::<String>() + "t-0 [0] 10.0: irq_handler_entry: irq=1\n").answer()
}

#[test]
fn every_kind_of_marker_is_read_under_every_event_name() {
    let markers = [
        "B|100|frame",
        "G|100|Loader|decode|7",
        "G|100|Other|fetch|7",
        "I|100|tap",
        "N|100|Loader|cache miss",
        "C|100|queue|5|net",
        "E|100",
        "H|100|Loader|7",
        "C|100|a|b|1e+06",
        "H|100|Other|fetch|7",
        "trace_event_clock_sync: parent_ts=1.5",
    ];
    for name in ["tracing_mark_write", "0", "print: tracing_mark_write"] {
        let answer = open(events(&markers.map(|marker| format!("{name}: {marker}")))).answer();
        assert_eq!(answer.cells("spans.by_name", "name total"), json!([["frame", 6 * SECOND]]));
        assert_eq!(answer.cells("spans.async", "name total"), json!([["fetch", 7 * SECOND], ["decode", 6 * SECOND]]));
        assert_eq!(answer.cells("spans.instants", "name"), json!([["cache miss"], ["tap"]]));
        let mut counters = answer.rows("counters.by_series");
        counters.sort_by_key(|row| row["name"].to_string());
        let counters: Vec<_> = counters.iter().map(|row| json!([row["name"], row["last"]])).collect();
        assert_eq!((json!(counters), answer.problems()), (json!([["a|b", 1e6], ["queue", 5.0]]), json!({})));
    }
}

#[test]
fn what_is_not_understood_is_counted_with_an_example() {
    for (event, kind) in [
        ("tracing_mark_write: Q|100|new kind", "unknown_record"),
        ("tracing_mark_write: C|100|queue|full", "unknown_record"),
        ("tracing_mark_write: test starts", "marker_text"),
        ("Unknown type 1234", "unknown_record"),
        ("sys_exit_read: [FAILED TO PARSE]", "damaged"),
        ("schedule <-worker_thread", "other_output"),
    ] {
        let answer = open(events(&["cpu_idle: state=1", "<stack trace>\n => schedule", event])).answer();
        assert_eq!(answer.problems(), json!({kind: 1}), "{event}");
        assert!(answer.block("problems.all").to_string().contains(&event[event.len() - 8..]), "{event}");
    }
    assert_eq!(open(events(&["a: b", "PERF_RECORD_LOST lost 12"])).answer().problems(), json!({"lost_events": 12}));
    open(events(&["a: b"]) + "CPU:0 [LOST EVENTS]\n").answer().assert_warns_of("Data was lost. The tracer dropped");
}

#[test]
fn the_columns_that_trace_cmd_adds_are_passed_over() {
    let answer = open(
        "io:               dd-100   [000] .....   1.000000:          sys_enter_read:       fd: 0x0, count: 0x200\n\
         io:               dd-100   [000] .....   1.000010: (+10)    sys_exit_read:        0x200\n\
         io: CPU:0 [3 EVENTS DROPPED]\n",
    )
    .answer();
    assert_eq!(answer.cells("io.by_thread", "name read"), json!([["dd", 512]]));
    assert_eq!(answer.problems(), json!({"lost_events": 3}));
}

#[test]
fn the_call_exit_is_not_the_raw_event_sys_exit() {
    let lines = ["sys_read(fd: 0)", "sys_exit: NR 0 = 512", "sys_read -> 0x200", "sys_exit(error_code: 0)"];
    let answer = open(events(&lines)).answer();
    assert_eq!((answer.sum("io.summary", "read"), answer.problems()), (512, json!({})));
}

#[test]
fn an_exited_thread_of_perf_is_not_thread_1() {
    let (init, job) = (("systemd", 1), ("job", 300));
    let log = format!(
        "systemd 1 [000] 1.0: sched:{}\n:-1 -1 [000] 2.0: sched:{}\n:-1 -1 [001] 4.0: irq:softirq_entry: vec=1\n",
        switch(init, "S", job),
        switch(job, "X", init)
    );
    assert_eq!(
        open(log).answer().cells("cpu.by_thread", "name running"),
        json!([["systemd", 2 * SECOND], ["job", SECOND]])
    );
}

#[test]
fn a_reused_id_is_a_new_thread() {
    let (app, first) = (("app", 100), ("dd", 10));
    let (new_task, fork) =
        ("task_newtask: pid=10 comm=app", "sched_process_fork: comm=app pid=100 child_comm=app child_pid=10");
    let (exit, other) = ("sched_process_exit: comm=dd pid=10 prio=120", "a: b");
    for (state, between, name) in [
        ("X", [other, other], "true"),
        ("S", [exit, other], "true"),
        ("S", [fork, other], "dd"),
        ("S", [new_task, fork], "dd"),
    ] {
        let (second, [one, two]) = ((name, 10), between.map(str::to_owned));
        let log = [
            switch(app, "S", first),
            switch(first, state, app),
            one,
            two,
            switch(app, "S", second),
            other.to_owned(),
            switch(second, "S", app),
        ];
        let found = open(events(&log)).answer().cells("cpu.by_thread", "name tid running");
        assert_eq!(found, json!([["app", 100, 3 * SECOND], [name, 10, 2 * SECOND], ["dd", 10, SECOND]]), "{between:?}");
    }
    let life = ["sys_write(fd: 1)", "sys_write -> 0x8", "sys_exit_group(error_code: 0)"];
    assert_eq!(
        open(events(&life.repeat(2))).answer().cells("io.by_thread", "tid written"),
        json!([[100, 8], [100, 8]])
    );
}

#[test]
fn a_thread_that_sleeps_while_it_exits_is_one_thread() {
    let (app, dd) = (("app", 100), ("dd", 10));
    let log = [switch(app, "S", dd), switch(dd, "Z", app), switch(app, "S", dd), switch(dd, "X", app)];
    assert_eq!(open(events(&log)).answer().cells("cpu.by_thread", "name runs"), json!([["dd", 2], ["app", 1]]));
}

#[test]
fn the_last_run_of_a_cpu_lasts_until_the_recording_ends() {
    let answer = schedule(&[(0, 0, 0, 5), (1, 1, 0, 7), (0, 2, 5, 0)]);
    assert_eq!(answer.cells("cpu.by_thread", "tid running"), json!([[7, 9 * SECOND], [5, 2 * SECOND]]));
    answer.assert_verdict("cpu.busy_thread", json!({"running": 9 * SECOND}));
    // Thread 7 turns up on CPU 0, so the recording of CPU 1 ended early.
    assert_eq!(schedule(&[(1, 1, 0, 7), (0, 6, 0, 7)]).cells("cpu.by_thread", "tid running"), json!([[7, 4 * SECOND]]));
}

#[test]
fn perf_s_notes_on_threads_are_no_events() {
    let note = "bash 0 [000] 0.000000: PERF_RECORD_COMM: bash:5/5\n";
    let event = |time| format!("bash 5 [000] {time}.000000: irq:irq_handler_entry: irq=1 name=a\n");
    let (mut noted, mut plain) = (open(format!("{note}{}{}", event(900), event(901))), open(event(900) + &event(901)));
    assert_eq!(noted.answer().findings(), plain.answer().findings());
    assert_eq!(noted.answer().problems(), json!({}));
}

#[test]
fn the_switches_of_one_process_get_a_warning() {
    let answer = schedule(&[(0, 0, 5, 0), (0, 1, 5, 0), (0, 2, 5, 7)]);
    answer.assert_finds("data.missing_switches", json!({}));
    assert_eq!((answer.alarms().len(), answer.sum("cpu.by_cpu", "busy")), (1, 0));
}

#[test]
fn every_cut_inside_a_line_is_reported_and_a_whole_line_is_not() {
    let lines = [
        "sched_wakeup: comm=a pid=1 target_cpu=000",
        "sys_enter_read: fd: 0x00000001, count: 0x00000001",
        "tracing_mark_write: B|100|frame",
        "sys_write(fd: 3, count: 40000000)",
        "sys_write -> 0x40000000",
        "sys_enter_read: fd: 0x00000003, count: 0x00000064",
        "sys_exit_read: 0xfffffffffffffff5",
        "sched_wakeup: comm=b pid=22 target_cpu=001",
        "tracing_mark_write: E|100",
        &switch(("app", 100), "S", ("dd", 10)),
    ];
    let numbered = ["sys_enter: NR 1 (1, 7f3a5c001000, 200, 0, 0, 0)", "sys_exit: NR 1 = 512"].repeat(2);
    for (lines, checked) in [(&lines[..], 7), (&numbered, 2)] {
        check_cuts(&events(lines), checked);
        for end in lines.len() - checked..lines.len() {
            let log = events(&lines[..=end]);
            assert_eq!(open(log.trim_end()).answer().tables(), open(&log).answer().tables(), "{}", lines[end]);
        }
    }
    for log in ["tracefs.ftrace", "numbered.ftrace"].map(fixture_text) {
        assert_eq!(open(log.trim_end()).answer().problems(), json!({}));
    }
}
