//! Nagle's algorithm with delayed acknowledgements.

use serde_json::json;

use super::{CONNECT, MS, run};
use crate::support::Answer;

const TCP: &str = "1 1 0 socket(AF_INET, SOCK_STREAM, IPPROTO_IP) = 3";
const NO_DELAY: &str = "1 1 0 setsockopt(3, SOL_TCP, TCP_NODELAY, [1], 4) = 0";
const WRITE: &str = "write(3, \"?\", 1) = 1";
const READ: &str = "read(3, \"!\", 1) = 1";

/// 20 exchanges, each of a write, the call `second`, and a read that takes `wait` ms.
fn exchanges(set_up: &str, second: &str, wait: u32) -> Answer {
    let exchange = |n| {
        let at = 10 + n * (wait + 1);
        format!("1 {at} 0 {WRITE}\n1 {at} 0 {second}\n1 {at} {wait} {READ}\n")
    };
    let connect = CONNECT.replace("(53)", "(80)");
    run(&format!("{set_up}\n1 2 0 {connect} = 0\n{}", (0..20).map(exchange).collect::<String>()), 10 + 20 * (wait + 1))
}

#[test]
fn two_writes_and_a_wait_of_40_ms_are_not_the_fault_of_the_server() {
    let answer = exchanges(TCP, WRITE, 42);
    answer.assert_verdict("calls.delayed_ack", json!({"count": 20, "time": 840 * MS, "sender": "program"}));
    answer.assert_silent("calls.slow_peer");
    let datagrams = TCP.replace("SOCK_STREAM", "SOCK_DGRAM");
    for near_miss in [
        exchanges(TCP, WRITE, 50),
        exchanges(TCP, WRITE, 37),
        exchanges(TCP, "getpid() = 1", 42),
        exchanges(&format!("{TCP}\n{NO_DELAY}"), WRITE, 42),
        exchanges(&datagrams, WRITE, 42),
    ] {
        near_miss.assert_verdict("calls.slow_peer", json!({"count": 20}));
    }
}

#[test]
fn an_answer_whose_second_part_comes_after_40_ms_is_held_back_by_the_other_side() {
    exchanges(&format!("{TCP}\n{NO_DELAY}"), READ, 42).assert_verdict("calls.delayed_ack", json!({"sender": "peer"}));
    exchanges(TCP, READ, 60).assert_silent("calls.delayed_ack");
}

#[test]
fn the_thread_must_wait_for_the_socket_meanwhile() {
    let answer = |meanwhile: &str| {
        let exchange =
            |at| format!("1 {at} 0 {WRITE}\n1 {at} 0 {WRITE}\n1 {at} 42 {meanwhile}\n1 {} 0 {READ}\n", at + 42);
        let connect = CONNECT.replace("(53)", "(80)");
        run(&format!("{TCP}\n1 2 0 {connect} = 0\n{}", (0..20).map(|n| exchange(10 + 43 * n)).collect::<String>()), 900)
    };
    answer("poll([{fd=3, events=POLLIN}], 1, -1) = 1").assert_verdict("calls.delayed_ack", json!({"count": 20}));
    answer("nanosleep({tv_sec=0}, NULL) = 0").assert_silent("calls.delayed_ack");
}
