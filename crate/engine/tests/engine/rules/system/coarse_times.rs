//! Logs whose times say less than they seem to.

use proptest::prelude::*;
use serde_json::json;

use super::MS;
use crate::support::{Ask, open, seeded, try_open};

const SLEEP: &str = "nanosleep({tv_sec=1}, NULL) = 0";

#[test]
fn sleeps_within_one_second_add_up() {
    let line = |n: u32| format!("1 09:00:0{} {SLEEP} <0.100000>\n", n / 10);
    let answer = open((0..25).map(line).collect::<String>()).answer();
    answer.assert_verdict("calls.sleep", json!({"count": 25, "time": 2500 * MS}));
    assert_eq!(answer.problems(), json!({"whole_seconds": 1}));
}

#[test]
fn children_within_one_second_follow_each_other() {
    let child = |pid: u32| {
        format!(
            "1 09:00:00 fork() = {pid} <0.000000>\n1 09:00:00 wait4({pid},  <unfinished ...>\n{pid} 09:00:00 {SLEEP} <0.300000>\n\
             {pid} 09:00:00 +++ exited with 0 +++\n1 09:00:00 <... wait4 resumed>NULL, 0, NULL) = {pid} <0.300000>\n"
        )
    };
    let answer = open((2..5).map(child).collect::<String>()).answer();
    assert_eq!(answer.cells("calls.wall_clock", "cause time count"), json!([["Sleep", 900 * MS, 3]]));
}

#[test]
fn a_child_s_sleep_counts_whole_when_a_second_begins_inside_its_parent_s_wait() {
    let log = format!(
        "1 09:00:00 fork() = 2 <0.000000>\n1 09:00:00 wait4(2,  <unfinished ...>\n2 09:00:01 {SLEEP} <0.400000>\n\
         2 09:00:01 +++ exited with 0 +++\n1 09:00:01 <... wait4 resumed>NULL, 0, NULL) = 2 <0.410000>\n"
    );
    open(log).answer().assert_finds("calls.sleep", json!({"count": 1, "time": 400 * MS}));
}

#[test]
fn relative_times_in_a_file_per_thread_are_not_used() {
    // Each time counts from the last line of any file, so the parent's times leave out its child's second.
    let parent = "0.000000 fork() = 2 <0.000010>\n0.000020 wait4(2, NULL, 0, NULL) = 2 <1.000000>\n0.000020 +++ exited with 0 +++\n";
    let child = format!("0.000020 {SLEEP} <0.999000>\n0.999020 +++ exited with 0 +++\n");
    let answer = try_open(&[("t.1", parent.as_bytes()), ("t.2", child.as_bytes())]).unwrap().answer();
    assert_eq!(answer.problems(), json!({"unaligned_files": 1}));
    assert_eq!(answer.cells("calls.slowest", "duration start"), json!([[1000 * MS, null], [999 * MS, null]]));
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn whole_seconds_lose_no_time_of_a_wait(first in 0..1000i64, calls in prop::collection::vec((0..700i64, 1..1500i64), 1..30)) {
        let (mut log, mut now) = (String::new(), first);
        for &(work, sleep) in &calls {
            log += &format!("1 {} {SLEEP} <{:.6}>\n", 1_700_000_000 + (now + work) / 1000, sleep as f64 / 1000.0);
            now += work + sleep;
        }
        let rows = open(log).answer().rows("calls.wall_clock");
        let slept = rows.iter().find(|row| row["cause"] == "Sleep").unwrap();
        prop_assert_eq!(&slept["time"], calls.iter().map(|call| call.1 * MS).sum::<i64>());
    }
}
