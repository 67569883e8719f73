//! Counters, clocks and losses: every part of a packet is used or counted.

use serde_json::{Value, json};

use super::{annotated, bytes, number, varint};
use crate::support::{Ask, open};

fn double(field: u64, value: f64) -> Vec<u8> {
    [&varint(field * 8 + 1)[..], &value.to_le_bytes()].concat()
}

fn thread(uuid: u64, tid: u64, name: &str) -> Vec<u8> {
    message!(1; message!(60; number(1, uuid), message!(4; number(1, 100), number(2, tid), bytes(5, name))))
}

fn counter(uuid: u64, parent: u64, name: &str, details: &[u8]) -> Vec<u8> {
    message!(1; message!(60; number(1, uuid), number(5, parent), bytes(2, name), bytes(8, details)))
}

fn event(time: u64, kind: u64, track: u64, rest: &[Vec<u8>]) -> Vec<u8> {
    message!(1; number(10, 1), number(8, time), message!(11; number(9, kind), number(11, track), rest.concat()))
}

fn series(packets: &[Vec<u8>]) -> Value {
    open(packets.concat()).answer().cells("counters.by_series", "name series count min max")
}

#[test]
fn counters_of_one_name_stay_apart() {
    let sample = |track, value| event(track, 4, track, &[number(30, value)]);
    let threads = [thread(2, 101, "left"), thread(3, 102, "right")].concat();
    let counters = [(4, 2), (5, 3), (6, 3)].map(|(uuid, parent)| counter(uuid, parent, "queue", &[])).concat();
    assert_eq!(
        series(&[threads, counters, sample(4, 10), sample(5, 1000), sample(6, 7)]),
        json!([
            ["queue", "left (101)", 1, 10.0, 10.0],
            ["queue", "track 5", 1, 1000.0, 1000.0],
            ["queue", "track 6", 1, 7.0, 7.0]
        ])
    );
}

#[test]
fn values_on_a_span_are_samples_and_its_cpu_clock_need_not_come_first() {
    let tracks = [
        thread(2, 101, "main"),
        counter(4, 2, "bytes", &[]),
        counter(5, 2, "load", &[]),
        counter(6, 2, "", &number(1, 1)),
    ];
    let defaults = message!(1; number(10, 1), message!(59; message!(11; number(31, 4), number(31, 6), number(45, 5))));
    let begin = event(0, 1, 2, &[bytes(23, "work"), bytes(12, [10, 100]), double(46, 0.5)]);
    let end = event(50, 2, 2, &[bytes(31, [6, 4]), number(12, 120), number(12, 30), bytes(46, 1.5f64.to_le_bytes())]);
    let packets = [tracks.concat(), defaults, begin, end];
    assert_eq!(series(&packets), json!([["bytes", "bytes", 2, 10.0, 30.0], ["load", "load", 2, 0.5, 1.5]]));
    assert_eq!(open(packets.concat()).answer().cells("spans.by_name", "total cpu"), json!([[50, 20]]));
}

#[test]
fn a_counter_that_is_described_late_is_still_scaled_and_summed() {
    let (step, described) =
        (event(0, 4, 4, &[number(30, 2)]), counter(4, 0, "n", &[number(4, 10), number(5, 1)].concat()));
    assert_eq!(series(&[step.clone(), step.clone(), described, step]), json!([["n", "n", 3, 20.0, 60.0]]));
}

#[test]
fn kernel_events_go_from_their_own_clock_to_trace_time() {
    let marker = |time, text| message!(2; number(1, time), number(2, 101), message!(3; bytes(2, text)));
    let bundle = |readings: &[u8]| message!(1; message!(1; marker(5000, "B|100|marker"), marker(5010, "E"), number(5, 4), readings.to_vec()));
    let clock = |id, time| message!(1; number(1, id), number(2, time));
    let span = [thread(2, 101, "main"), event(65_000, 1, 2, &[bytes(23, "sdk")]), event(65_010, 2, 2, &[])].concat();
    let by_snapshot = [message!(1; message!(6; clock(6, 61_000), clock(5, 1000))), bundle(&[])].concat();
    for kernel in [bundle(&[number(6, 6000), number(7, 66_000)].concat()), by_snapshot] {
        let mut engine = open([&span[..], &kernel].concat());
        assert_eq!((engine.source().duration_ns, engine.answer().problems()), (10, json!({})));
    }
    assert_eq!(open([span, bundle(&[])].concat()).answer().problems(), json!({"unrelated_clock": 1}));
}

#[test]
fn only_this_sessions_losses_are_losses() {
    let loss = |packets: &[Vec<u8>]| {
        let answer = open([annotated(), packets.concat()].concat()).answer();
        let problem = &answer.0["source"]["problems"][0];
        (problem["severity"] == "lost").then(|| problem["message"].as_str().unwrap().to_owned())
    };
    let buffer = |discarded| message!(1; message!(35; message!(1; number(18, discarded), number(19, 3))));
    assert!(loss(&[buffer(400), buffer(900)]).unwrap().ends_with("discarded chunks: 900, losses in writers: 3."));
    assert_eq!(loss(&[message!(1; message!(35; message!(1; number(2, 587), number(8, 2)), number(8, 37)))]), None);
    let kernel =
        |phase, overrun| message!(1; message!(34; number(1, phase), message!(2; number(1, 0), number(3, overrun))));
    assert!(loss(&[kernel(1, 40), kernel(2, 45)]).unwrap().ends_with("lost kernel events: 5."));
    assert_eq!(loss(&[kernel(1, 40), kernel(2, 40)]), None);
}

#[test]
fn what_is_new_or_broken_in_a_packet_is_counted() {
    let beside_an_event =
        message!(1; number(10, 1), number(8, 5), message!(11; number(9, 3), bytes(23, "tap")), bytes(1500, "new"));
    let broken = message!(1; number(10, 1), number(8, 5), message!(11; number(9, 3), vec![0xba, 1, 9]));
    let mut engine = open([thread(2, 101, "main"), beside_an_event, event(6, 77, 2, &[]), broken].concat());
    assert_eq!(engine.answer().problems(), json!({"unknown_fields": 1, "unknown_record": 1, "damaged": 1}));
    assert_eq!(engine.trace().instants.len(), 1);
}

#[test]
fn every_cut_inside_a_packet_is_reported() {
    let (start, long) = (annotated(), event(9, 3, 7, &[bytes(23, "x".repeat(200))]));
    for end in 0..=long.len() {
        let count = open([&start, &long[..end]].concat()).trace().problems.count("truncated");
        assert_eq!(count, u64::from(end % long.len() != 0), "{end}");
    }
}

#[test]
fn a_bundle_that_lost_events_is_not_taken_for_one_lost_event() {
    let bundle = bytes(1, bytes(1, [number(1, 0), number(3, 1)].concat()));
    let answer = open([crate::support::fixture("compact-sched.pftrace"), bundle].concat()).answer();
    answer.assert_warns_of("Data was lost. The tracer dropped events");
}
