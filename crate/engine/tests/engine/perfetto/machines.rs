//! Traces from a host and a guest, which use the same ids and have clocks of their own.

use std::sync::Arc;

use serde_json::json;
use tracedrop_engine::Engine;

use super::{bytes, number};
use crate::support::{Ask, open, query, section};

const HOST: u64 = 0;
const GUEST: u64 = 77;

/// A span on track 1, which is thread 7 of process 7.
fn span(machine: u64, name: &str, start: u64, end: u64) -> Vec<u8> {
    let packet = |time, content| message!(1; number(98, machine), number(10, 1), number(8, time), content);
    let annotation = message!(4; bytes(10, "where"), bytes(6, name));
    [
        packet(start, message!(60; number(1, 1), message!(4; number(1, 7), number(2, 7)))),
        packet(start, message!(11; number(9, 1), number(11, 1), bytes(23, name), annotation)),
        packet(end, message!(11; number(9, 2), number(11, 1))),
    ]
    .concat()
}

fn clock(id: u64, time: u64) -> Vec<u8> {
    message!(1; number(1, id), number(2, time))
}

/// The host's span is from 1,000 to 1,100. The guest's clock is 5,000 ahead, and its span is from 50 later to 2,000.
fn both() -> Vec<u8> {
    [span(HOST, "host_work", 1000, 1100), span(GUEST, "guest_work", 6050, 7000)].concat()
}

#[test]
fn machines_have_their_own_threads_and_share_a_time_axis() {
    // Each message takes 10 ns.
    let exchange = |guest, host| message!(1; message!(2; clock(6, guest)), message!(3; clock(6, host)));
    let sync = message!(1; number(98, GUEST), message!(107; exchange(5100, 110), exchange(5120, 130)));
    let wall =
        |machine, boot| message!(1; number(98, machine), message!(6; clock(6, boot), clock(1, 900_000 + boot % 1000)));
    let by_wall_clock = [wall(HOST, 100), wall(GUEST, 5300), both()];
    for (packets, problems) in [
        ([sync.clone(), both()].concat(), json!({})),
        ([both(), sync].concat(), json!({})),
        (by_wall_clock.concat(), json!({"unsynchronised_machines": 1})),
    ] {
        let mut engine = open(packets);
        let answer = engine.answer();
        assert_eq!(
            answer.cells("spans.by_name", "name total self"),
            json!([["guest_work", 950, 950], ["host_work", 100, 100]])
        );
        assert_eq!((engine.source().duration_ns, answer.problems()), (1000, problems));
        assert_eq!(
            engine.between(0, 60).cells("spans.by_name", "name total"),
            json!([["host_work", 60], ["guest_work", 10]])
        );
    }
}

#[test]
fn each_machine_has_its_own_cpus() {
    let run = |machine, name, start, end| {
        let switch =
            |time, old, new| message!(2; number(1, time), message!(4; number(2, old), bytes(5, name), number(6, new)));
        message!(1; number(98, machine), message!(1; number(1, 0), switch(start, 0, 7), switch(end, 7, 0)))
    };
    let answer = open([run(HOST, "long", 0, 1000), run(GUEST, "short", 10, 30)].concat()).answer();
    assert_eq!(answer.cells("cpu.by_thread", "name running"), json!([["long", 1000], ["short", 20]]));
    assert_eq!(answer.rows("cpu.by_cpu").len(), 2);
}

#[test]
fn a_guests_span_has_its_arguments() {
    let mut loader = Engine::loader();
    loader.open("trace", Arc::new(both()));
    let detail = section(&mut Engine::new(loader).unwrap(), "detail", &query(&[("detail.span", "1")]));
    assert_eq!(detail.cells("detail.arguments", "key value"), json!([["where", "guest_work"]]));
}
