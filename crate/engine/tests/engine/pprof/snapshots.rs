//! Go's profiles that count from the start of their process.

use serde_json::json;

use super::{INLINING, cpu_profile, measure, numbers, sample, string, symbols};
use crate::perfetto::{bytes, number};
use crate::support::{Answer, Ask, compared, open, try_open};

const MIB: i64 = 1 << 20;

fn together(files: &[Vec<u8>]) -> Answer {
    let named = ["a", "b", "c"].into_iter().zip(files.iter().map(Vec::as_slice));
    try_open(&named.collect::<Vec<_>>()).unwrap().answer()
}

/// Each stack has allocated this many MiB, and holds half of that.
fn heap(default: &str, stacks: &[i64]) -> Vec<u8> {
    let samples = stacks
        .iter()
        .enumerate()
        .map(|(depth, size)| sample(&[vec![INLINING; depth], vec![1]].concat(), &[size * MIB, size * MIB / 2], &[]));
    let measures = [measure("alloc_space", "bytes"), measure("inuse_space", "bytes"), number(14, string(default))];
    [measures.concat(), samples.flatten().collect(), symbols()].concat()
}

/// `main.update` calls this function of a mutex.
fn waits(function: &str, microseconds: i64) -> Vec<u8> {
    let frames = [(5, function), (6, "main.update")].map(|(id, name)| {
        [bytes(4, [number(1, id), numbers(4, &[(1, id)])].concat()), numbers(5, &[(1, id), (2, string(name))])].concat()
    });
    [measure("delay", "microseconds"), sample(&[5, 6], &[microseconds], &[]), frames.concat(), symbols()].concat()
}

fn total(answer: &Answer, measure: &str) -> serde_json::Value {
    answer.rows("profile.measures").into_iter().find(|row| row["name"] == measure).unwrap()["total"].clone()
}

#[test]
fn snapshots_that_are_added_up_get_a_warning() {
    let stuck = |count| [measure("goroutine", "count"), sample(&[1], &[count], &[]), symbols()].concat();
    let (first, second) = (stuck(1000), stuck(2000));
    try_open(&[("a", &first), ("b", &second)])
        .unwrap()
        .answer()
        .assert_finds("data.added_snapshots", json!({"count": 2}));
    open(&first).answer().assert_silent("data.added_snapshots");
}

#[test]
fn only_the_last_snapshot_of_a_process_counts() {
    let (early, late) = ([2, 2, 2, 2, 2], [2, 4, 6, 2, 2, 4]);
    for files in [
        vec![heap("inuse_space", &late), heap("alloc_space", &late)],
        vec![heap("inuse_space", &late), heap("inuse_space", &late[..2])],
        vec![heap("inuse_space", &early), heap("inuse_space", &late)],
        vec![heap("inuse_space", &late), heap("inuse_space", &early), heap("alloc_space", &[2, 4, 2, 2, 2])],
    ] {
        let answer = together(&files);
        assert_eq!([total(&answer, "alloc_space"), total(&answer, "inuse_space")], [20 * MIB, 10 * MIB]);
        assert_eq!(answer.problems(), json!({"earlier_snapshot": files.len() - 1}));
        answer.assert_silent("data.added_snapshots");
    }
}

#[test]
fn snapshots_that_may_be_of_two_processes_are_added_up() {
    // One stack shrinks in the first pair, and the second pair has too few stacks to tell.
    for (first, second, sum) in [(&[2, 2, 2, 2, 4][..], &[8, 8, 8, 8, 2][..], 46), (&[2, 2], &[4, 4], 12)] {
        let answer = together(&[heap("inuse_space", first), heap("alloc_space", second)]);
        assert_eq!(total(&answer, "alloc_space"), sum * MIB);
        answer.assert_finds("data.added_snapshots", json!({"count": 2}));
    }
}

#[test]
fn a_wait_in_both_a_block_profile_and_a_mutex_profile_counts_once() {
    let (block, mutex) = (waits("sync.(*Mutex).Lock", 4_000_000), waits("sync.(*Mutex).Unlock", 3_900_000));
    let cpu = [cpu_profile(&[sample(&[1], &[1, 10_000], &[])]), number(10, 800_000_000)].concat();
    assert_eq!(total(&open(&mutex).answer(), "delay"), 3_900_000_000i64);
    let answer = together(&[block, mutex, cpu]);
    assert_eq!([total(&answer, "delay"), total(&answer, "delay (mutex)")], [4_000_000_000i64, 3_900_000_000]);
    answer.assert_verdict("profile.lock", json!({"charged": 4_000_000_000i64}));
    // The CPU profile's duration says nothing about the others.
    assert!(!answer.verdict().to_string().contains("lasts"));
}

#[test]
fn tiny_waits_and_tiny_heaps_are_no_warning() {
    let alarms = |file: Vec<u8>| open(file).answer().alarms().len();
    assert_eq!([69, 690_000].map(|time| alarms(waits("sync.(*Mutex).Unlock", time))), [0, 1]);
    assert_eq!([2, 200].map(|size| alarms(heap("inuse_space", &[size]))), [0, 1]);
}

#[test]
fn times_of_two_measures_are_not_compared() {
    let cpu = |time| open(cpu_profile(&[sample(&[1], &[1, time], &[])]));
    let has_total =
        |after| compared(cpu(10_000), after, &[]).blocks().any(|block| block.to_string().contains("Sampled time"));
    assert!(has_total(cpu(90_000)) && !has_total(open(waits("sync.(*Mutex).Unlock", 90_000))));
}
