//! Perfetto's protobuf, and the CPU analysis, on worked examples.

use std::io::Write;
use std::sync::Arc;

use serde_json::json;
use tracedrop_engine::Engine;

use crate::support::{Ask, fixture, list, open, query, section, spans};

pub fn varint(value: u64) -> Vec<u8> {
    if value < 0x80 { vec![value as u8] } else { [vec![value as u8 | 0x80], varint(value >> 7)].concat() }
}

pub fn number(field: u64, value: u64) -> Vec<u8> {
    [varint(field * 8), varint(value)].concat()
}

pub fn bytes(field: u64, content: impl AsRef<[u8]>) -> Vec<u8> {
    [&varint(field * 8 + 2), &varint(content.as_ref().len() as u64), content.as_ref()].concat()
}

macro_rules! message {
    ($field:expr; $($part:expr),*) => { bytes($field, [$($part),*].concat()) };
}

mod accounting;
mod machines;
mod samples;

/// One span of 300 ns with 70 ns of CPU time and annotations, on a track that is described last.
fn annotated() -> Vec<u8> {
    let entry = |table, id, text| message!(table; number(1, id), bytes(2, text));
    let cpu_time = message!(1; message!(60; number(1, 8), message!(8; number(1, 1), number(4, 10), number(5, 1))));
    let data = message!(4; number(1, 1), message!(11; bytes(10, "url"), number(17, 1)), message!(11; bytes(10, "sizes"), message!(12; number(4, 5)), message!(12; number(2, 1))));
    let begin = message!(1; number(10, 1), number(13, 1), number(8, 100),
        message!(11; number(9, 1), bytes(23, "get"), data, number(12, 2)),
        message!(12; entry(3, 1, "data"), entry(29, 1, "/a")),
        message!(59; message!(11; number(11, 7), number(31, 8))));
    let end = message!(1; number(10, 1), number(8, 400), message!(11; number(9, 2), number(12, 7)));
    [
        cpu_time,
        begin,
        end,
        message!(1; bytes(52, "")),
        message!(1; message!(60; number(1, 7), message!(4; number(1, 1), number(2, 2)))),
    ]
    .concat()
}

#[test]
fn annotations_are_arguments_in_plain_and_in_compressed_packets() {
    let (plain, mut zlib) = (annotated(), flate2::write::ZlibEncoder::new(Vec::new(), Default::default()));
    zlib.write_all(&plain).unwrap();
    // A zstd frame of one raw block.
    let zstd =
        [&[0x28, 0xb5, 0x2f, 0xfd, 0x20, plain.len() as u8], &(plain.len() as u32 * 8 + 1).to_le_bytes()[..3], &plain]
            .concat();
    for file in [message!(1; bytes(50, zlib.finish().unwrap())), message!(1; bytes(133, zstd)), plain] {
        let choices = [("spans.group_by", "arg:data.url"), ("detail.span", "0")];
        let mut loader = Engine::loader_for(&query(&choices));
        loader.open("trace", Arc::new(file));
        let mut engine = Engine::new(loader).unwrap();
        let answer = engine.choosing(&choices);
        assert_eq!(answer.cells("spans.work", "name total cpu"), json!([["/a", 300, 70]]));
        assert!(answer.0["source"]["problems"][0]["message"].as_str().unwrap().contains("GPU counters: 1"));
        let detail = section(&mut engine, "detail", &query(&choices));
        assert_eq!(
            detail.cells("detail.arguments", "key value"),
            json!([["data.url", "/a"], ["data.sizes", "[5,true]"]])
        );
    }
}

#[test]
fn text_that_starts_with_a_newline_is_not_protobuf() {
    for text in [
        format!("\n{}", spans("1 a 0 5")),
        format!("\n\n\n{}", spans("1 a 0 5")),
        format!("\n\tP1P2P3P4P\n{}", spans("1 a 0 5")),
    ] {
        assert_eq!(open(text).source().format, "chrome-json");
    }
}

#[test]
fn a_cut_file_and_a_loss_give_what_survives() {
    let whole = fixture("tracks.pftrace");
    assert_eq!(
        open(&whole).answer().cells("spans.by_name", "name total self"),
        json!([["frame", 800, 550], ["layout", 250, 250]])
    );
    assert_eq!(open(&whole[..whole.len() - 3]).answer().problems()["truncated"], 1);
    let after_a_loss =
        message!(1; number(10, 1), number(42, 1), number(13, 2), number(8, 500), message!(11; number(9, 3)));
    let answer = open([annotated(), after_a_loss].concat()).answer();
    assert_eq!((&answer.problems()["lost_packets"], answer.sum("spans.by_name", "total")), (&json!(1), 300));
}

/// `app` runs 0–10, 30–40 and 70–80. `hog` preempts it at 10, and at 40 it sleeps. Its span lasts from 5 to 75.
fn scheduled(last_switch: u64) -> Engine {
    let event = |time, tid, content| message!(2; number(1, time), number(2, tid), content);
    let switch = |time, old, state, (new, name)| {
        event(time, old, message!(4; number(2, old), number(4, state), bytes(5, name), number(6, new)))
    };
    let marker = |time, text| event(time, 1, message!(3; bytes(2, text)));
    let (idle, app, hog) = ((0, ""), (1, "app"), (2, "hog"));
    open(
        message!(1; message!(1; number(1, 0), switch(0, 0, 0, app), marker(5, "B|1|frame"), switch(10, 1, 0, hog), switch(30, 2, 1, app),
        switch(40, 1, 1, idle), switch(70, 0, 0, app), marker(75, "E"), switch(80, 1, 1, idle), switch(last_switch, 0, 0, hog))),
    )
}

#[test]
fn a_thread_is_running_preempted_or_otherwise_off() {
    let answer = scheduled(100).answer();
    assert_eq!(
        answer.cells("cpu.by_thread", "name running preempted off_cpu runs"),
        json!([["app", 30, 20, 30, 3], ["hog", 20, 0, 70, 1]])
    );
    answer.assert_finds("cpu.busiest_process", json!({"name": "app", "running": 30, "busy_share": 0.5}));
    assert_eq!(
        scheduled(100).between(20, 35).cells("cpu.by_thread", "name running preempted"),
        json!([["hog", 10, 0], ["app", 5, 10]])
    );
    scheduled(2000).answer().assert_verdict("cpu.healthy", json!({"busy_share": 0.025}));
}

#[test]
fn a_span_says_who_ran_instead_and_the_timeline_has_a_lane_a_cpu() {
    let detail = section(&mut scheduled(100), "detail", &query(&[("detail.span", "0")]));
    assert_eq!(detail.cells("detail.schedule", "running preempted off_cpu"), json!([[20, 20, 30]]));
    assert_eq!(detail.cells("detail.instead", "name running"), json!([["idle (0)", 30], ["hog (2)", 20]]));
    let timeline = section(&mut scheduled(100), "timeline", &query(&[]));
    let lane = &timeline.block("timeline.lanes")["lanes"][1];
    assert_eq!(
        (&lane["name"], json!(list(&lane["bars"]).iter().map(|bar| &bar["start"]).collect::<Vec<_>>())),
        (&json!("CPU 0"), json!([0.0, 10.0, 30.0, 70.0, 100.0]))
    );
}
