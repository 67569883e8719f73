//! The verdicts on synthetic profiles with the names of Go's library.

use itertools::Itertools;
use serde_json::json;
use tracedrop_engine::Engine;

use super::{numbers, sample};
use crate::perfetto::{bytes, number};
use crate::support::{Ask, compared, open};

/// Each stack is written from its root to its leaf.
fn profile(measure: &str, unit: &str, stacks: &[(&str, i64)]) -> Engine {
    let names = stacks.iter().flat_map(|it| it.0.split(';'));
    let strings = ["", measure, unit, "any.go"].into_iter().chain(names).unique().collect_vec();
    let id = |name| strings.iter().position(|&it| it == name).unwrap() as u64;
    let samples =
        stacks.iter().map(|(stack, weight)| sample(&stack.rsplit(';').map(id).collect_vec(), &[*weight], &[]));
    let functions = (4..strings.len() as u64).map(|id| {
        [bytes(4, [number(1, id), numbers(4, &[(1, id)])].concat()), numbers(5, &[(1, id), (2, id), (4, 3)])].concat()
    });
    let parts = [numbers(1, &[(1, 1), (2, 2)])].into_iter().chain(samples).chain(functions);
    open(parts.chain(strings.iter().map(|text| bytes(6, *text))).concat())
}

fn goroutines(connections: i64) -> Engine {
    let stacks = [
        ("runtime.main;main.main;runtime.chanrecv1;runtime.gopark", 8),
        ("net/http.(*conn).serve;runtime.gopark", connections + 16),
        ("net/http.(*persistConn).readLoop;runtime.selectgo;runtime.gopark", connections),
    ];
    profile("goroutine", "count", &stacks)
}

#[test]
fn goroutines_of_a_library_count_for_their_first_function() {
    let leak = goroutines(1400).answer();
    leak.assert_verdict("profile.stuck_threads", json!({"name": "net/http.(*persistConn).readLoop", "charged": 1400}));
    assert!(leak.findings()[0].contains("are not closed") && leak.alarms().len() == 1);
    assert_eq!(goroutines(300).answer().alarms().len(), 1);
    assert!(goroutines(130).answer().alarms().is_empty());
    let alarms = |before, after| compared(goroutines(before), goroutines(after), &[]).alarms().len();
    assert_eq!([alarms(350, 1400), alarms(94, 129)], [1, 0]);
}

#[test]
fn one_more_sample_of_a_heap_is_noise() {
    let heap = |kibibytes: i64| {
        let stacks = [("runtime.main;main.load", 2 << 20), ("runtime.main;main.keep", kibibytes << 10)];
        profile("inuse_space", "bytes", &stacks)
    };
    let alarms = |after| compared(heap(0), heap(after), &[]).alarms().len();
    assert_eq!([alarms(512), alarms(5 * 1024)], [0, 1]);
}

#[test]
fn a_full_channel_is_no_lock() {
    let answer = profile("delay", "seconds", &[("runtime.main;main.query;runtime.chansend1", 40)]).answer();
    assert_eq!(answer.verdict()["title"], "Threads wait to send on a full channel in “main.query”.");
}

#[test]
fn a_mutex_that_a_condition_releases_is_a_lock() {
    let stacks = [
        ("runtime.main;main.get;sync.(*Mutex).Unlock", 3),
        ("net/http.(*conn).serve;sync.(*Cond).Wait;sync.(*Mutex).Unlock", 4),
    ];
    let answer = profile("delay", "seconds", &stacks).answer();
    assert!(!answer.block("summary.figures").to_string().contains("not for locks"));
    assert!(!answer.findings()[0].contains("for locks alone"));
}
