//! .NET's joins, on the worked example of two heaps and on ETL files that are built here.

mod processes;

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::{Answer, Ask, fixture, list, open, seeded, try_open};

const STATES: &str = "working single_threaded restarting waiting_in_join stolen idle_for_no_good_reason";

fn in_ms(rows: Value) -> Value {
    list(&rows).iter().map(|row| list(row).iter().map(|ns| ns.as_f64().unwrap() / 1e6).collect::<Value>()).collect()
}

#[test]
fn the_worked_example_holds() {
    let answer = open(fixture("two-heaps.etl")).choosing(&[("joins.kind", "both")]);
    assert_eq!(
        answer.cells("gc.collections", "pid number kind start pause"),
        json!([[1100, 7, "gen2", 100_000_000, 18_000_000]])
    );
    let init = json!([[1.0, 0.0, 0.0, 3.0, 0.0, 0.0], [2.0, 1.0, 0.5, 0.0, 0.0, 0.0]]);
    let post_gc = json!([[5.0, 0.0, 0.0, 7.0, 0.0, 0.0], [6.5, 1.0, 0.5, 0.0, 4.0, 0.0]]);
    // Columns 2 to 8 are the total and the six states.
    for (id, title, times, marked) in [
        (
            "joins.stage1",
            "In init: begin to generation_determined (2), 4.00 ms (27.0%)",
            &init,
            json!([[0, 2], [0, 6], [1, 2], [1, 4]]),
        ),
        (
            "joins.stage2",
            "In post_gc: generation_determined (2) to done (1), 12.5 ms (84.5%)",
            &post_gc,
            json!([[0, 2], [0, 6], [1, 2], [1, 7]]),
        ),
        ("joins.phase3", "Phase init, 4.00 ms (22.2%)", &init, json!([[0, 2], [0, 6], [1, 4]])),
        ("joins.phase4", "Phase post_gc, 12.5 ms (69.4%)", &post_gc, json!([[0, 2], [0, 6], [1, 2], [1, 7]])),
    ] {
        let table = answer.block(id);
        assert_eq!(
            (&table["title"], &in_ms(answer.cells(id, STATES)), &table["marked"]),
            (&json!(title), times, &marked)
        );
        assert!(table["description"].as_str().unwrap().starts_with("The runtime is suspended."));
    }
    let worst = json!([
        ["done", 1, 12_000_000],
        ["done", 0, 12_000_000],
        ["generation_determined", 0, 4_000_000],
        ["generation_determined", 1, 3_500_000]
    ]);
    assert_eq!(answer.cells("joins.worst", "stage heap duration"), worst);
    assert_eq!(
        answer.cells(
            "joins.stolen",
            "gc heap start duration old_tid new_tid old_priority new_priority new_pid new_process state stage processor"
        ),
        json!([[7, 1, 106_000_000, 4_000_000, 1108, 2204, 14, 15, 2200, "backup.exe", "working", "done", 1]])
    );
    assert_eq!(answer.cells("joins.by_stage", "stage last_heap delay")[0], json!(["done", 1, 5_000_000]));
    assert_eq!(answer.block("joins.foreground")["lanes"][1]["name"], "▶ heap 1");
}

#[test]
fn none_found_and_not_recorded_are_told_apart() {
    assert!(open(fixture("no-joins.nettrace")).answer().notes().contains("server GC, but its joins were not recorded"));
    let answer = open(fixture("four-heaps.nettrace")).answer();
    assert!(
        answer.notes().contains("Stolen time was not recorded") && answer.rows("joins.phase1")[0]["stolen"].is_null()
    );
    let only_waiting = [collection(&[vec![10], vec![50]]), switch(130, 100, 7), switch(140, 7, 100)].concat();
    assert!(open(etl(0, &only_waiting)).answer().notes().contains("No stolen time was found"));
}

/// The records of process 5, in ticks of 100 ns.
fn runtime_event(time: u64, thread: u32, id: u16, payload: &[u8]) -> Vec<u8> {
    let provider = b"\x23\x0d\x3c\xe1\xbc\xcc\x12\x4e\x93\x1b\xd9\xcc\x2e\xee\x27\xe4";
    let header = [
        &[104, 0, 19, 0xc0, 0, 0, 0, 0],
        &thread.to_le_bytes()[..],
        &[5, 0, 0, 0],
        &time.to_le_bytes(),
        provider,
        &id.to_le_bytes(),
    ];
    [&header.concat(), &[0; 38][..], payload, &vec![0; 24 - payload.len()]].concat()
}

fn switch(time: u64, old: u32, new: u32) -> Vec<u8> {
    [&[2, 0, 17, 0xc0, 40, 0, 36, 5], &time.to_le_bytes()[..], &new.to_le_bytes(), &old.to_le_bytes(), &[0; 16]]
        .concat()
}

/// Heap `n` is thread `100 + n`, and works the given times before each join.
fn collection(work: &[Vec<u64>]) -> Vec<u8> {
    let join = |time, heap: usize, is_end: u8, kind: u8, stage: u8| {
        runtime_event(time, 100 + heap as u32, 203, &[heap as u8, 0, 0, 0, is_end, 0, 0, 0, kind, 0, 0, 0, 0, 0, stage])
    };
    let (mut records, mut now) = (vec![runtime_event(100, 9, 9, &[1]), runtime_event(100, 9, 1, &[1])], 100);
    for (index, stage) in [2, 3, 11, 77, 1].into_iter().enumerate().take(work[0].len()) {
        let last = (0..work.len()).max_by_key(|&heap| work[heap][index]).unwrap();
        let end = now + work[last][index] + 5;
        for (heap, work) in work.iter().enumerate() {
            records.push(join(now + work[index], heap, 0, u8::from(heap != last), stage));
            records.extend((heap == last).then(|| join(end - 2, heap, 0, 2, 255)));
            records.push(join(end, heap, 1, if heap == last { 2 } else { 1 }, stage));
        }
        now = end;
    }
    [records.concat(), runtime_event(now, 9, 2, &[1]), runtime_event(now, 9, 3, &[])].concat()
}

fn etl(start: u64, records: &[u8]) -> Vec<u8> {
    let mut head = vec![0; 72 + 32 + 280];
    let size = ((head.len() + records.len()) as u32).to_le_bytes();
    // The wall clock is read a millisecond late for each tick.
    let wall_time = (133_000_000_000_000_000 + start * 10_000).to_le_bytes();
    for (at, bytes) in [
        (0, &size[..]),
        (48, &size),
        (72, &[2, 0, 2, 0xc0, 56, 1]),
        (88, &start.to_le_bytes()),
        (360, &10_000_000u64.to_le_bytes()),
        (368, &wall_time),
    ] {
        head[at..at + bytes.len()].copy_from_slice(bytes);
    }
    [&head, records].concat()
}

#[test]
fn a_collection_is_background_only_if_the_program_runs_before_its_end() {
    let announced =
        [runtime_event(100, 9, 9, &[1]), runtime_event(110, 9, 1, &[1, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 1])];
    let (end, restart) = (|time| runtime_event(time, 9, 2, &[1]), |time| runtime_event(time, 9, 3, &[]));
    for (rest, expected) in [
        ([restart(150), end(900)], json!([["gen2 background", 5_000]])),
        ([end(900), restart(950)], json!([["gen2", 85_000]])),
    ] {
        let records = [announced.concat(), rest.concat()].concat();
        assert_eq!(open(etl(0, &records)).answer().cells("gc.collections", "kind pause"), expected);
    }
}

#[test]
fn every_pause_of_a_background_collection_has_its_time_to_safepoint() {
    let suspension = |start: u64, reason: u8, stopping: u64| {
        [runtime_event(start, 9, 9, &[reason]), runtime_event(start + stopping, 9, 8, &[])].concat()
    };
    let start = runtime_event(110, 9, 1, &[1, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 1]);
    let (restart, end) = (|time| runtime_event(time, 9, 3, &[]), runtime_event(900, 9, 2, &[1]));
    let records = [suspension(100, 1, 2), start, restart(150), suspension(500, 6, 30), restart(600), end].concat();
    let mut engine = open(etl(0, &records));
    let readings = engine.trace().gc[0].readings.iter().map(|it| it.value).collect::<Vec<_>>();
    assert_eq!((readings, engine.answer().sum("gc.summary", "count")), (vec![200, 3_000], 2));
}

#[test]
fn the_parts_of_an_unmerged_recording_line_up_by_their_counter() {
    let (runtime, kernel) =
        (etl(0, &collection(&[vec![10], vec![50]])), etl(20, &[switch(120, 101, 7), switch(135, 7, 101)].concat()));
    let answer = try_open(&[("x.etl", &runtime), ("x.kernel.etl", &kernel)]).unwrap().answer();
    assert_eq!(answer.cells("joins.stolen", "heap start duration new_tid"), json!([[1, 12_000, 1500, 7]]));
}

#[test]
fn a_collection_with_a_missing_event_is_marked_and_not_ranked() {
    let mut records = collection(&[vec![10, 10], vec![50, 50]]);
    records.drain(3 * 104..4 * 104);
    let answer = open(etl(0, &records)).answer();
    assert_eq!(
        (answer.problems(), answer.rows("joins.worst").len(), answer.rows("gc.collections").len()),
        (json!({"missing_joins": 1}), 0, 1)
    );
}

fn steps(answer: &Answer) -> Vec<Value> {
    let ids = answer.blocks().filter_map(|block| block["id"].as_str()).filter(|id| id.starts_with("joins.stage"));
    ids.flat_map(|id| answer.rows(id)).collect()
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn the_six_states_fill_each_stage_and_none_is_negative(
        work in prop::collection::vec(prop::collection::vec(0..90u64, 5), 1..6),
        switches in prop::collection::vec((90..600u64, 99..106u32, 99..106u32), 1..60),
    ) {
        let idle_for_99 = |tid| if tid == 99 { 0 } else { tid };
        let switches = switches.into_iter().flat_map(|(time, old, new)| switch(time, idle_for_99(old), idle_for_99(new)));
        let answer = open(etl(0, &collection(&work).into_iter().chain(switches).collect::<Vec<_>>())).choosing(&[("joins.kind", "stages")]);
        let lengths = (0..5).flat_map(|stage| vec![(work.iter().map(|heap| heap[stage]).max().unwrap() + 5) * 100; work.len()]);
        let sums = steps(&answer).into_iter().map(|row| STATES.split(' ').map(|state| row[state].as_u64().expect("not negative")).sum());
        prop_assert_eq!(sums.collect::<Vec<u64>>(), lengths.collect::<Vec<_>>());
    }
}
