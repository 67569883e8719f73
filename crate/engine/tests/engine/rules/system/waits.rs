//! What holds the wall clock.

use serde_json::json;

use super::{CONNECT, MS, THREAD, assert_healthy, log, run};
use crate::support::{Ask, open};

const ASK: &str = "write(3, \"?\", 1) = 1";
const ANSWER: &str = "read(3, \"!\", 1) = 1";
const EXPIRE: &str = "poll([{fd=3, events=POLLIN}], 1, 400) = 0 (Timeout)";
const SLEEP: &str = "nanosleep({tv_sec=1}, NULL) = 0";

fn unanswered() -> String {
    format!("1 1 0 {CONNECT} = 0\n1 2 0 {ASK}\n1 10 400 {EXPIRE}\n1 411 0 {ASK}\n1 420 400 {EXPIRE}")
}

#[test]
fn requests_that_expire_are_timeouts_if_they_hold_a_quarter_of_the_clock() {
    let figures = json!({"count": 2, "time": 800 * MS, "share": 0.8, "target": "10.0.0.9:53"});
    run(&unanswered(), 1000).assert_verdict("calls.timeout", figures);
    assert_healthy(&run(&unanswered(), 3300));
}

#[test]
fn a_range_gets_its_own_part_of_a_wait() {
    let mut engine = open(log(&format!("{}\n1 5000 - +++ exited with 0 +++", unanswered())));
    engine.between(500 * MS, 900 * MS).assert_verdict("calls.timeout", json!({"count": 1, "time": 320 * MS}));
    engine.between(900 * MS, 5000 * MS).assert_silent("calls.timeout");
}

#[test]
fn a_timeout_shows_without_durations_and_without_times() {
    let text = log(&format!("{}\n1 820 - +++ exited with 0 +++", unanswered().replace(" 400 poll", " 600 poll")));
    let edited = |edit: fn(&str) -> &str| {
        open(text.lines().map(|line| edit(line).to_owned() + "\n").collect::<String>()).answer()
    };
    edited(|line| line.split(" <").next().unwrap()).assert_verdict("calls.timeout", json!({"time": 801 * MS}));
    edited(|line| line.splitn(3, ' ').last().unwrap()).assert_verdict("calls.timeout", json!({"time": 1200 * MS}));
}

#[test]
fn a_poll_that_expires_before_the_answer_comes_waits_for_a_slow_server() {
    let answer = run(&format!("1 1 0 {CONNECT} = 0\n1 2 0 {ASK}\n1 10 400 {EXPIRE}\n1 410 0 {ANSWER}"), 500);
    answer.assert_verdict("calls.slow_peer", json!({"time": 400 * MS, "target": "10.0.0.9:53"}));
    answer.assert_silent("calls.timeout");
}

#[test]
fn the_ticks_of_a_timer_do_not_make_a_slow_server_quick() {
    let trip = |n: u32| {
        let ticks: String = (0..20).map(|tick| format!("1 {} 5 {EXPIRE}\n", 2 + 100 * n + 5 * tick)).collect();
        format!("1 {} 0 {ASK}\n{ticks}1 {} 0 {ANSWER}\n", 2 + 100 * n, 102 + 100 * n)
    };
    let answer = run(&(format!("1 1 0 {CONNECT} = 0\n") + &(0..4).map(trip).collect::<String>()), 500);
    answer.assert_verdict("calls.slow_peer", json!({"count": 80, "answers": 4, "delay": 100 * MS, "time": 400 * MS}));
}

#[test]
fn answers_on_many_connections_are_each_timed_from_their_own_request() {
    let on = |call: &str, n: u32| call.replace("(3,", &format!("({},", 3 + n % 20));
    // A request goes out every 5 ms, and its answer comes 100 ms later.
    let step = |n: u32| {
        let answer = if n >= 20 { format!("1 {} 0 {}\n", 1 + 5 * n, on(ANSWER, n)) } else { String::new() };
        format!("{answer}1 {0} 0 {1}\n1 {0} 5 epoll_wait(2, [], 8, -1) = 1\n", 1 + 5 * n, on(ASK, n))
    };
    let connects = (0..20).map(|n| format!("1 1 0 {} = 0\n", on(CONNECT, n)));
    let answer = run(&connects.chain((0..120).map(step)).collect::<String>(), 601);
    answer.assert_verdict("calls.slow_peer", json!({"answers": 100, "delay": 100 * MS}));
}

#[test]
fn a_failure_that_the_program_gets_over_is_a_doubtful_cause_of_its_exit() {
    let probe = "1 1 0 openat(AT_FDCWD, \"/root/.apprc\", O_RDONLY) = -1 ENOENT (No)";
    let lines = format!("{probe}\n1 2 0 {CONNECT} = 0\n1 3 0 {ASK}\n1 4 1 {ANSWER}\n1 6 - +++ exited with 1 +++");
    let answer = open(log(&lines)).answer();
    answer.assert_verdict("calls.failed_exit", json!({"error": "ENOENT"}));
    assert!(answer.findings()[0].contains("the cause may well be that answer"), "{:?}", answer.findings());
}

#[test]
fn an_answer_that_is_read_late_without_a_wait_has_no_delay() {
    // The program asks one connection early, and meanwhile makes quick round trips on another.
    let other = |call: &str| call.replace("(3,", "(4,");
    let trips = (0..100).map(|n| format!("1 {} 0 {ASK}\n1 {0} 5 {ANSWER}\n", 2 + n * 5)).collect::<String>();
    let start = format!("1 1 0 {CONNECT} = 0\n1 1 0 {} = 0\n1 1 0 {}\n", other(CONNECT), other(ASK));
    assert_healthy(&run(&format!("{start}{trips}1 502 0 {}", other(ANSWER)), 503));
}

#[test]
fn idle_workers_that_share_a_queue_behind_a_mutex_are_no_contention() {
    let lock = |thread, start| format!("{thread} {start} 300 futex(0x7f0, FUTEX_WAIT_PRIVATE, 2, NULL) = 0\n");
    let idle = |thread, start| format!("{thread} {start} 300 futex(0x9a0, FUTEX_WAIT_PRIVATE, 0, NULL) = 0\n");
    let with = |calls: [String; 4]| run(&format!("1 1 0 {THREAD} = 2\n1 1 0 {THREAD} = 3\n{}", calls.concat()), 1000);
    // These workers wait for the mutex first, and for jobs later.
    with([lock(2, 2), lock(3, 2), idle(2, 400), idle(3, 400)]).assert_verdict("calls.lock", json!({"time": 600 * MS}));
    let answer = with([idle(2, 2), lock(3, 3), idle(3, 400), lock(2, 401)]);
    assert_healthy(&answer);
    assert!(answer.findings()[0].contains("does not show whether they are idle"), "{:?}", answer.findings());
}

#[test]
fn a_filtered_log_rules_out_no_wait() {
    let log = "1 1700000000.1 sendto(3, \"?\", 1) = 1 <0.000010>\n1 1700000002.1 +++ exited with 0 +++\n";
    assert_eq!(
        open(log).answer().verdict()["title"],
        "The recorded calls look healthy, but strace has left out others that may wait."
    );
}

#[test]
fn the_answer_to_one_thread_does_not_hide_another_thread_s_timeout() {
    let second =
        format!("2 3 0 {CONNECT} = 0\n2 4 0 {ASK}\n2 5 0 {ANSWER}\n2 6 - +++ exited with 0 +++").replace("(3,", "(4,");
    let lines = format!("1 0 0 {THREAD} = 2\n1 1 0 {CONNECT} = 0\n1 2 0 {ASK}\n{second}\n1 10 400 {EXPIRE}");
    run(&lines, 500).assert_verdict("calls.timeout", json!({"count": 1}));
}

#[test]
fn a_server_that_answers_quickly_is_no_fault() {
    let talk = |wait: u32| {
        let trip = |at: u32| format!("1 {} 0 {ASK}\n1 {0} {wait} {ANSWER}\n", 1 + at * 10);
        run(&(format!("1 1 0 {CONNECT} = 0\n") + &(0..50).map(trip).collect::<String>()), 501)
    };
    talk(10).assert_verdict("calls.slow_peer", json!({"count": 50, "time": 500 * MS}));
    assert_healthy(&talk(9));
}

#[test]
fn one_slow_answer_among_quick_ones_is_not_averaged() {
    let trips = (0..10).map(|n| format!("1 {} 0 {ASK}\n1 {0} {} {ANSWER}\n", 2 + n, if n == 9 { 400 } else { 1 }));
    let answer = run(&(format!("1 1 0 {CONNECT} = 0\n") + &trips.collect::<String>()), 420);
    answer.assert_verdict("calls.slow_peer", json!({"longest": 400 * MS, "time": 409 * MS}));
}

#[test]
fn sleeps_after_the_same_failure_are_retries() {
    let tries = |second: &str| {
        let lines =
            format!("1 1 0 {CONNECT} = -1 ECONNREFUSED (No)\n1 2 300 {SLEEP}\n1 303 0 {second}\n1 304 300 {SLEEP}");
        run(&lines, 700)
    };
    let figures = json!({"count": 2, "error": "ECONNREFUSED", "target": "10.0.0.9:53"});
    tries(&format!("{CONNECT} = -1 ECONNREFUSED (No)")).assert_verdict("calls.retries", figures);
    tries(&format!("{CONNECT} = 0")).assert_verdict("calls.sleep", json!({"count": 2, "time": 600 * MS}));
}

#[test]
fn a_sleep_is_no_fault_in_the_background_or_beside_a_thread_that_works() {
    for (sleeper, worker) in [(1, 2), (2, 1)] {
        assert_healthy(&run(&format!("1 1 0 {THREAD} = 2\n{worker} 2 0 getpid() = 1\n{sleeper} 3 900 {SLEEP}"), 1000));
    }
}

#[test]
fn a_timed_wait_is_no_fault_in_a_server_and_no_warning_in_a_daemon() {
    let wait = "1 10 900 epoll_wait(4, [], 8, 900) = 0";
    let answer = run(wait, 1000);
    answer.assert_verdict("calls.timed_wait", json!({"share": 0.9}));
    assert_eq!(answer.alarms(), ["calls.timed_wait"]);
    assert_healthy(&run(&format!("1 1 0 listen(3, 5) = 0\n{wait}"), 1000));
    let stopped = open(log(&format!("{wait}\n1 1000 - +++ killed by SIGINT +++"))).answer();
    stopped.assert_verdict("calls.timed_wait", json!({}));
    assert!(stopped.alarms().is_empty());
}

#[test]
fn a_lock_is_named_and_an_idle_worker_s_futex_is_no_lock() {
    run("1 1 600 flock(3</run/a.lock>, LOCK_EX) = 0", 1000)
        .assert_verdict("calls.lock", json!({"target": "/run/a.lock", "time": 600 * MS}));
    let futex =
        |value| run(&format!("1 1 0 {THREAD} = 2\n2 2 600 futex(0x7f0, FUTEX_WAIT_PRIVATE, {value}, NULL) = 0"), 1000);
    futex(2).assert_verdict("calls.lock", json!({"target": "0x7f0"}));
    assert_healthy(&futex(0));
}

#[test]
fn the_clock_follows_a_wait_into_the_child() {
    let child = |parent: &str, work: &str| {
        let lines = format!(
            r#"1 0 0 execve("/bin/{parent}", ["{parent}"], 0x1) = 0
               1 100 0 fork() = 2
               1 100 - wait4(2,  <unfinished ...>
               2 100 0 execve("/bin/xz", ["xz", "-9"], 0x1) = 0
               {work}
               2 900 - +++ exited with 0 +++
               1 900 800 <... wait4 resumed>NULL, 0, NULL) = 2"#
        );
        run(&lines, 1000)
    };
    child("app", "").assert_verdict("calls.child", json!({"command": "xz -9", "time": 800 * MS}));
    child("app", &format!("2 200 700 {SLEEP}")).assert_verdict("calls.sleep", json!({"command": "xz -9"}));
    assert_healthy(&child("make", ""));
    assert_healthy(&child("sh", ""));
}

#[test]
fn a_read_is_judged_by_what_it_reads() {
    let read = |file, duration| run(&format!("1 1 {duration} read(0<{file}>, \"a\", 9) = 1"), 1500);
    read("pipe:[7]", 1000).assert_verdict("calls.blocked_stream", json!({"target": "pipe:[7]"}));
    assert_healthy(&read("pipe:[7]", 240));
    read("/nfs/a", 1000).assert_verdict("calls.slow_call", json!({"target": "/nfs/a", "call": "read"}));
    assert_healthy(&read("/nfs/a", 990));
    read("/dev/pts/0", 1000).assert_verdict("calls.other_wait", json!({"target": "/dev/pts/0"}));
    assert!(read("/dev/pts/0", 1000).alarms().is_empty());
    read("/dev/pts/0", 240).assert_silent("calls.other_wait");
}

#[test]
fn a_read_write_lock_differs_from_a_condition_variable_by_its_repeated_value() {
    let waits = |values: &[u32]| {
        let wait = |(n, value)| {
            let operation = "FUTEX_WAIT_BITSET_PRIVATE|FUTEX_CLOCK_REALTIME";
            format!("2 {} 200 futex(0x7f0, {operation}, {value}, NULL, FUTEX_BITSET_MATCH_ANY) = 0\n", 2 + 240 * n)
        };
        run(&(format!("1 1 0 {THREAD} = 2\n") + &(0..).zip(values).map(wait).collect::<String>()), 1000)
    };
    waits(&[3, 2, 3]).assert_verdict("calls.lock", json!({"target": "0x7f0", "count": 3, "time": 600 * MS}));
    assert_healthy(&waits(&[2, 3, 4]));
    assert_healthy(&waits(&[0, 2, 2, 2]));
}

#[test]
fn a_launcher_that_waits_for_a_signal_waits_for_its_child() {
    let lines = r#"1 1 0 fork() = 2
        1 2 - rt_sigsuspend([], 8 <unfinished ...>
        2 2 0 execve("/bin/sleep", ["sleep", "5"], 0x1) = 0
        2 2 - nanosleep({tv_sec=5},  <unfinished ...>
        1 902 900 <... rt_sigsuspend resumed>) = ? ERESTARTNOHAND (To be restarted if no handler)
        1 903 0 kill(2, SIGTERM) = 0
        2 904 902 <... nanosleep resumed>NULL) = ? ERESTART_RESTARTBLOCK (Interrupted by signal)
        2 905 - +++ killed by SIGTERM +++"#;
    run(lines, 1000).assert_verdict("calls.sleep", json!({"command": "sleep 5", "time": 900 * MS}));
}

#[test]
fn random_bytes_are_no_path() {
    assert_eq!(
        run("1 1 5 getrandom(\"ab\", 2, 0) = 2", 9).cells("calls.waits", "call target"),
        json!([["getrandom", null]])
    );
}

#[test]
fn a_thread_whose_futex_calls_are_left_out_does_not_hide_a_sleep() {
    let answer = |futex: &str| {
        let start = format!("1 1 0 {} = 2\n2 2 0 set_robust_list(0x1, 24) = 0\n", super::THREAD);
        run(&format!("{start}1 50 900 nanosleep({{tv_sec=1}}, NULL) = 0\n2 990 0 getpid() = 1\n{futex}"), 1000)
    };
    answer("").assert_verdict("calls.sleep", json!({"time": 900 * MS}));
    assert!(answer("").alarms().is_empty());
    // With its futex calls in the log, the other thread is known to run.
    answer("2 991 0 futex(0x1, FUTEX_WAKE_PRIVATE, 1) = 0").assert_silent("calls.sleep");
}

#[test]
fn the_all_clear_says_if_the_time_passes_outside_the_calls() {
    let text = |end| run("1 1 0 brk(NULL) = 0x1", end).findings()[0].to_owned();
    assert!(text(2000).contains("of the time passes between the recorded calls") && !text(900).contains("between"));
}

#[test]
fn an_unexplained_wait_that_a_signal_interrupts_counts_whole() {
    let waits = "1 1 400 epoll_wait(9<anon_inode:[eventpoll]>, 0x1, 1, -1) = -1 EINTR (Interrupted system call)
        1 402 400 epoll_wait(9<anon_inode:[eventpoll]>, [{events=EPOLLIN, data={u32=1, u64=1}}], 1, -1) = 1
        1 803 0 read(8<anon_inode:[signalfd]>, \"x\", 1024) = 128";
    run(waits, 1000).assert_verdict("calls.other_wait", json!({"time": 800 * MS}));
}
