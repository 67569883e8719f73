//! Process ids that Windows reuses, and files that are cut or hold events of unknown layouts.

use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::json;

use super::{etl, runtime_event, switch};
use crate::support::{Ask, fixture, open, seeded, try_open};

/// Blocking collections of process 5. Each starts at its time, and takes as many ticks as its number.
fn collections(numbers_and_times: &[(u8, u64)]) -> Vec<u8> {
    let collection = |&(number, time): &(u8, u64)| {
        let end = time + u64::from(number);
        [(time, 9, 1), (time, 1, number), (end, 2, number), (end, 3, 0)]
            .map(|(time, id, word)| runtime_event(time, 9, id, &[word]))
            .concat()
    };
    numbers_and_times.iter().flat_map(collection).collect()
}

/// The kernel's records of the start of process 5 and of its thread 9.
fn start(time: u64, name: &str) -> Vec<u8> {
    let record = |group, payload: &[u8]| {
        let mut record = [&[3, 0, 17, 0xc0, 80, 0, 1, group], &time.to_le_bytes()[..], payload].concat();
        record.resize(80, 0);
        record
    };
    let process = [&[0; 8][..], &[5], &[0; 27], name.as_bytes()].concat();
    [record(3, &process), record(5, &[5, 0, 0, 0, 9])].concat()
}

#[test]
fn numbers_that_start_again_are_another_process() {
    let records = collections(&[(1, 100), (2, 200), (3, 300), (1, 400), (2, 500), (3, 600), (3, 700)]);
    let mut engine = open(etl(0, &records));
    let pauses = |run: &tracedrop_trace::GcRun| run.pauses().map(|(_, pause)| pause.duration.0).collect::<Vec<_>>();
    let runs: Vec<_> = engine.trace().gc.iter().map(pauses).collect();
    assert_eq!(runs, [vec![100, 200, 300], vec![100, 200, 300], vec![300]]);
    assert_eq!(engine.answer().problems(), json!({}));
}

#[test]
fn the_kernel_names_each_process_that_has_the_id() {
    let runs = [switch(20, 0, 9), switch(30, 9, 0), switch(320, 0, 9), switch(370, 9, 0)].concat();
    let kernel = [start(10, "first.exe"), start(300, "second.exe"), runs].concat();
    let names =
        |engine: &tracedrop_engine::Engine| engine.trace().gc.iter().map(|run| run.name.clone()).collect::<Vec<_>>();
    let mut merged = open(etl(0, &[&kernel[..], &collections(&[(1, 100), (2, 400)])].concat()));
    assert_eq!(names(&merged), ["first.exe", "second.exe"]);
    assert_eq!(merged.answer().cells("cpu.by_thread", "running"), json!([[5000], [1000]]));
    let parts = [("x.etl", &etl(0, &collections(&[(1, 100), (1, 400)]))[..]), ("x.kernel.etl", &etl(0, &kernel))];
    assert_eq!(names(&try_open(&parts).unwrap()), ["first.exe", "second.exe"]);
}

#[test]
fn a_gc_event_that_is_too_short_is_counted() {
    let mut short = runtime_event(50, 9, 1, &[1])[..88].to_vec();
    short[0] = 88;
    assert_eq!(
        open(etl(0, &[short, collections(&[(2, 100)])].concat())).answer().problems(),
        json!({"unknown_record": 1})
    );
}

#[test]
fn an_etl_that_is_cut_between_buffers_gets_advice_about_etl() {
    let mut file = etl(0, &collections(&[(1, 100)]));
    // This is the header's count of the buffers that were written.
    file[72 + 32 + 36] = 2;
    let message = open(file).answer().findings()[0].to_owned();
    assert!(message.contains("The ETL file is cut short") && !message.contains("nettrace"), "{message}");
}

#[test]
fn a_second_trace_after_the_end_of_a_nettrace_is_lost() {
    assert_eq!(open(fixture("no-joins.nettrace").repeat(2)).answer().problems(), json!({"damaged": 1}));
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn any_cut_of_an_etl_or_a_nettrace_is_reported(end: Index) {
        for file in [etl(0, &collections(&[(1, 100), (2, 200)])), fixture("no-joins.nettrace")] {
            let end = 80 + end.index(file.len() - 80);
            prop_assert_eq!(open(&file[..end]).trace().problems.count("truncated"), 1);
        }
    }
}
