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

/// Each stack has allocated this many MiB, and holds half of that. The oldest stack comes first.
pub fn heap(default: &str, stacks: &[i64]) -> Vec<u8> {
    let samples =
        stacks.iter().enumerate().rev().map(|(depth, size)| {
            sample(&[vec![INLINING; depth], vec![1]].concat(), &[size * MIB, size * MIB / 2], &[])
        });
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

#[test]
fn the_goroutines_in_the_folder_of_an_earlier_snapshot_are_left_out_too() {
    let goroutines = |count| [measure("goroutine", "count"), sample(&[1], &[count], &[]), symbols()].concat();
    let count = |names: [&str; 4], later: &[i64]| {
        let files = [heap("inuse_space", &[2; 5]), goroutines(300), heap("inuse_space", later), goroutines(500)];
        let named = names.into_iter().zip(files.iter().map(Vec::as_slice));
        total(&try_open(&named.collect::<Vec<_>>()).unwrap().answer(), "goroutine")
    };
    for names in
        [["a/heap", "a/goroutine", "b/heap", "b/goroutine"], ["heap.1", "goroutine.1", "heap.2", "goroutine.2"]]
    {
        assert_eq!([count(names, &[4; 5]), count(names, &[4, 4, 4, 4, 1])], [500, 800]);
    }
}

#[test]
fn a_profile_that_has_caught_nothing_is_no_loss() {
    let answer = together(&[heap("inuse_space", &[200]), [measure("delay", "microseconds"), symbols()].concat()]);
    assert_eq!(answer.problems(), json!({"unused_file": 1}));
}

#[test]
fn several_cpu_profiles_last_as_long_as_they_cover_together() {
    let profile = |second: u64| {
        let times = [number(9, second * 1_000_000_000), number(10, 5_000_000_000)];
        [cpu_profile(&[sample(&[1], &[1, 10_000 + second as i64], &[])]), times.concat()].concat()
    };
    let answer = together(&[profile(100), profile(102), profile(200)]);
    assert_eq!(answer.cells("summary.figures", "duration"), json!([[12_000_000_000i64]]));
}

#[test]
fn the_waits_of_an_older_replica_do_not_hide_those_of_a_younger_one() {
    let profile = |start: i64, later: i64| {
        let samples = [sample(&[1], &[start], &[]), sample(&[INLINING, 1], &[later], &[])];
        [measure("delay", "microseconds"), samples.concat(), symbols()].concat()
    };
    let delay = |start| total(&together(&[profile(7, 100), profile(start, 900)]), "delay");
    assert_eq!([delay(7), delay(8)], [907_000, 1_015_000]);
}

#[test]
fn one_of_two_equal_snapshots_stays_whatever_their_folders_say() {
    let wait = |time| [waits("sync.(*Mutex).Unlock", 50), number(9, time)].concat();
    let files = [heap("inuse_space", &[2; 5]), wait(1), heap("inuse_space", &[4; 5]), wait(2)];
    let named = ["1/heap", "1/mutex", "2/heap", "2/mutex"].into_iter().zip(files.iter().map(Vec::as_slice));
    assert_eq!(total(&try_open(&named.collect::<Vec<_>>()).unwrap().answer(), "delay"), 50_000);
}

#[test]
fn a_younger_replica_is_kept_because_it_has_met_its_stacks_in_another_order() {
    let profile = |depths: [usize; 5], size: i64| {
        let samples = depths.map(|depth| sample(&[vec![INLINING; depth], vec![1]].concat(), &[size * MIB], &[]));
        [measure("alloc_space", "bytes"), samples.concat(), symbols()].concat()
    };
    let allocated = |depths| total(&together(&[profile(depths, 1), profile([0, 1, 2, 3, 4], 9)]), "alloc_space");
    assert_eq!([allocated([0, 1, 2, 3, 4]), allocated([0, 2, 1, 3, 4])], [45 * MIB, 50 * MIB]);
}

#[test]
fn a_profile_without_a_function_to_blame_still_has_a_verdict() {
    let threads = [measure("goroutine", "count"), sample(&[], &[5], &[]), symbols()].concat();
    open(threads).answer().assert_verdict("profile.unjudged", json!({}));
}
