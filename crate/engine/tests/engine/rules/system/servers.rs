//! Programs with several connections.

use serde_json::json;

use super::{CONNECT, MS, assert_healthy, run};
use crate::support::Answer;

/// A server whose first client takes 600 ms to send. The second client's data is read `pause` ms after the first is done.
fn with_clients(pause: u32) -> Answer {
    let next = 610 + pause;
    let accept = |port| {
        format!(r#"accept(3, {{sa_family=AF_INET, sin_port=htons({port}), sin_addr=inet_addr("10.0.0.7")}}, [16]) = 4"#)
    };
    let lines = format!(
        "1 1 0 socket(AF_INET, SOCK_STREAM, IPPROTO_IP) = 3
         1 2 0 listen(3, 5) = 0
         1 3 0 {}
         1 10 600 read(4, \"?\", 1) = 1
         1 610 0 write(4, \"!\", 1) = 1
         1 610 0 close(4) = 0
         1 610 {pause} {}
         1 {next} 0 read(4, \"?\", 1) = 1",
        accept(40001),
        accept(40002)
    );
    run(&lines, 1000)
}

#[test]
fn a_slow_client_is_a_problem_only_if_another_client_waits() {
    with_clients(5).assert_verdict("calls.slow_client", json!({"count": 1, "time": 600 * MS}));
    assert_healthy(&with_clients(6));
    // One client keeps its connection, and each of its requests needs a quick query.
    let request = |at: u32| {
        let (query, end) = ("write(5, \"?\", 1) = 1", at + 500);
        format!("1 {at} 500 read(4, \"?\", 1) = 1\n1 {end} 0 {query}\n1 {end} 0 read(5, \"!\", 1) = 1\n")
    };
    let connect = CONNECT.replace("connect(3", "connect(5");
    let start =
        format!("1 1 0 socket(AF_INET, SOCK_STREAM, 0) = 3\n1 2 0 accept(3, NULL, NULL) = 4\n1 3 0 {connect} = 0\n");
    assert_healthy(&run(&(start + &request(10) + &request(511)), 1100));
}

#[test]
fn one_of_several_servers_is_named_alone_only_if_it_takes_most_of_their_time() {
    let answer = |first: u32| {
        let ask = |(n, wait): (usize, u32)| {
            let (connect, at) = (CONNECT.replace("(53)", &format!("({})", 80 + n)), 1000 * n);
            format!("1 {at} 0 {connect} = 0\n1 {at} 0 write(3, \"?\", 1) = 1\n1 {at} {wait} read(3, \"!\", 1) = 1\n")
        };
        run(&[first, 400, 400].into_iter().enumerate().map(ask).collect::<String>(), 2400)
    };
    answer(900).assert_verdict("calls.slow_peer", json!({"count": 1, "time": 900 * MS}));
    answer(700).assert_verdict("calls.slow_peer", json!({"count": 3, "time": 1500 * MS}));
}

#[test]
fn a_call_that_touches_no_disk_never_runs_out_of_space() {
    let answer = |call: &str| run(&format!("1 1 0 {call} = -1 ENOSPC (No space left on device)"), 100);
    assert_healthy(&answer("pkey_alloc(0, PKEY_DISABLE_WRITE)"));
    assert_healthy(&answer("shmget(IPC_PRIVATE, 4096, 0600)"));
    for call in [r#"mkdir("/data/new", 0777)"#, "fallocate(3, 0, 0, 4096)", r#"pwrite64(3, "x", 1, 0)"#] {
        answer(call).assert_verdict("calls.exhausted", json!({"error": "ENOSPC"}));
    }
}

#[test]
fn a_quick_write_is_no_wait_for_the_server() {
    let answer = |count: u32, length: f64| {
        let write = |n| format!("1 {} {length} write(3, \"?\", 1) = 1\n", 10.0 + f64::from(n) * length);
        run(&format!("1 1 0 {CONNECT} = 0\n{}", (0..count).map(write).collect::<String>()), 600)
    };
    answer(900, 0.5).assert_silent("calls.slow_peer");
    answer(9, 50.0).assert_verdict("calls.slow_peer", json!({"count": 9}));
}

#[test]
fn a_program_that_runs_its_own_subcommands_does_not_wait_for_a_stranger() {
    let answer = |child: &str| {
        let start = format!("1 1 0 fork() = 2\n2 2 0 execve(\"/bin/{child}\", [\"{child}\", \"pack\"], 0x1) = 0");
        run(&format!("{start}\n1 3 900 wait4(2, NULL, 0, NULL) = 2\n2 902 - +++ exited with 0 +++"), 1000)
    };
    assert_eq!([answer("app").alarms().len(), answer("zip").alarms().len()], [0, 1]);
}

#[test]
fn a_timer_does_not_hide_a_slow_answer_behind_a_quick_one() {
    let answer = |last: &str| {
        let quick = CONNECT.replace("(3,", "(4,").replace("(53)", "(80)");
        let ask = |descriptor| format!("write({descriptor}, \"?\", 1) = 1");
        let start = format!(
            "1 1 0 {CONNECT} = 0\n1 1 0 {quick} = 0\n1 2 0 {}\n1 2 0 {}\n1 3 0 read(4, \"!\", 1) = 1\n",
            ask(3),
            ask(4)
        );
        let ticks: String = (0..18).map(|n| format!("1 {} 50 epoll_wait(5, [], 4, 50) = 0\n", 10 + 50 * n)).collect();
        run(&format!("{start}{ticks}1 910 0 {last}"), 1000)
    };
    answer("read(3, \"!\", 1) = 1")
        .assert_verdict("calls.slow_peer", json!({"time": 900 * MS, "target": "10.0.0.9:53"}));
    // Data that is never answered may need no answer.
    answer("close(3) = 0").assert_verdict("calls.timed_wait", json!({"time": 900 * MS}));
}

#[test]
fn a_slow_server_shows_even_if_strace_has_left_out_the_polls() {
    let answer = |wait: u32| {
        let exchange =
            |n: u32| format!("1 {} 0 write(3, \"?\", 1) = 1\n1 {} 0 read(3, \"!\", 1) = 1\n", 200 * n, 200 * n + wait);
        let lines =
            format!("1 0 0 {CONNECT} = 0\n{}1 1000 - +++ exited with 0 +++", (0..5).map(exchange).collect::<String>());
        crate::support::Ask::answer(&mut crate::support::open(super::log(&lines).split_once('\n').unwrap().1))
    };
    answer(150).assert_verdict("calls.late_answers", json!({"count": 5, "time": 750 * MS}));
    answer(90).assert_silent("calls.late_answers");
}

/// An event loop asks on descriptor 3 at first, and uses descriptor 4 before each of its 18 polls.
fn beside_request(use_other: &str, polled: u32, last: &str) -> Answer {
    let other = CONNECT.replace("(3,", "(4,").replace("(53)", "(80)");
    let start = format!("1 1 0 {CONNECT} = 0\n1 1 0 {other} = 0\n1 2 0 write(3, \"?\", 1) = 1\n");
    let turn = |n: u32| format!("1 {0} 0 {use_other}\n1 {0} 50 epoll_wait(5, [], 4, 50) = {polled}\n", 10 + 50 * n);
    run(&format!("{start}{}{last}", (0..18).map(turn).collect::<String>()), 1000)
}

#[test]
fn metrics_and_pushed_messages_do_not_take_a_slow_servers_time() {
    let (answer, figures) = ("1 910 0 read(3, \"!\", 1) = 1", json!({"time": 900 * MS, "target": "10.0.0.9:53"}));
    beside_request("write(4, \"m\", 1) = 1", 0, answer).assert_verdict("calls.slow_peer", figures.clone());
    beside_request("read(4, \"m\", 1) = 1", 1, answer).assert_verdict("calls.slow_peer", figures);
}

#[test]
fn metrics_that_get_no_answer_do_not_time_out() {
    let answer = beside_request("write(4, \"m\", 1) = 1", 0, "");
    answer.assert_verdict("calls.timed_wait", json!({"time": 850 * MS}));
    answer.assert_silent("calls.timeout");
}

#[test]
fn a_client_that_connects_for_each_request_is_told_so() {
    let answer = |kind: &str, connections: u32, requests: usize| {
        let connection = |n: u32| {
            let exchange = format!("1 {n} 0 write(3, \"?\", 1) = 1\n1 {n} 0 read(3, \"!\", 1) = 1\n").repeat(requests);
            format!("1 {n} 0 socket(AF_INET, {kind}, 0) = 3\n1 {n} 0 {CONNECT} = 0\n{exchange}1 {n} 0 close(3) = 0\n")
        };
        run(&(1..=connections).map(connection).collect::<String>(), 101)
    };
    answer("SOCK_STREAM", 100, 4).assert_finds("calls.reconnects", json!({"count": 100, "target": "10.0.0.9:53"}));
    for silent in [answer("SOCK_STREAM", 99, 1), answer("SOCK_STREAM", 100, 5), answer("SOCK_DGRAM", 100, 1)] {
        silent.assert_silent("calls.reconnects");
    }
}
