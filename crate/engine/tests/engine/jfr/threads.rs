//! What a JVM's threads do outside of its execution samples. The chunks are synthetic, and last ten seconds.

use serde_json::json;

use super::writer::{Chunk, number, numbers, text};
use super::{leaves, with_load};
use crate::support::{Answer, Ask, open};

const SECOND: u64 = 1_000_000_000;

fn idle_jvm(add: impl FnOnce(&mut Chunk)) -> Answer {
    let mut chunk = with_load(0.01, 0, 0);
    add(&mut chunk);
    open(chunk.bytes()).answer()
}

fn blocked(name: &str) -> String {
    format!(
        "\n\"{name}\" #24 prio=5\n   java.lang.Thread.State: BLOCKED (on object monitor)\n\tat Bank.transfer(Bank.java:15)\n\
         \t- waiting to lock <0x1> (a java.lang.Object)\n\tat java.lang.Thread.run(java.base@21/Thread.java:1583)\n"
    )
}

fn with_dumps(dumps: &[String]) -> Chunk {
    let mut chunk = with_load(0.01, 0, 0);
    dumps.iter().for_each(|dump| chunk.event("jdk.ThreadDump", &[&number(SECOND), &text(dump)]));
    chunk
}

#[test]
fn a_deadlock_in_the_thread_dump_is_the_verdict() {
    let stuck =
        |name| format!("\n\"{name}\":\n\tat Bank.transfer(Bank.java:15)\n\t- locked <0x2> (a java.lang.Object)");
    let holders = "\nFound one Java-level deadlock:\n\"a\":\n  which is held by \"b\"\n\n";
    let stacks = format!("Java stack information for the threads listed above:\n====={}{}\n", stuck("a"), stuck("b"));
    let mut engine =
        open(with_dumps(&[[blocked("a"), blocked("b"), blocked("c"), holders.into(), stacks].concat()]).bytes());
    assert_eq!(leaves(&engine, "deadlocked"), json!({"Bank.transfer:15 on a": 1, "Bank.transfer:15 on b": 1}));
    engine.answer().assert_verdict("profile.deadlock", json!({"name": "Bank.transfer", "charged": 2}));
    assert_eq!(engine.answer().cells("summary.figures", "measure total"), json!([["deadlocked", 2]]));
}

#[test]
fn many_blocked_threads_count_only_in_the_last_dump() {
    let dump = |count| {
        (0..count).map(|it| blocked(&format!("worker-{it}"))).collect::<String>() + &blocked("JFR Periodic Tasks")
    };
    let answer = |counts: [u32; 2]| open(with_dumps(&counts.map(dump)).bytes()).answer();
    answer([3, 10]).assert_verdict("profile.blocked_threads", json!({"name": "Bank.transfer", "charged": 10}));
    answer([30, 9]).assert_silent("profile.blocked_threads");
}

#[test]
fn threads_that_keep_growing_are_told_from_a_pool_that_fills_up() {
    let answer = |counts: [u64; 4]| {
        idle_jvm(|chunk| {
            (1..)
                .zip(counts)
                .for_each(|(at, count)| chunk.event("jdk.JavaThreadStatistics", &[&numbers(&[at * SECOND, count])]));
            chunk.event("jdk.ThreadStart", &[&numbers(&[SECOND, 1])]);
        })
    };
    answer([20, 50, 90, 120]).assert_verdict("profile.thread_growth", json!({"gain": 100.0, "name": "App.run()"}));
    answer([20, 50, 90, 119]).assert_silent("profile.thread_growth");
    answer([20, 150, 210, 220]).assert_silent("profile.thread_growth");
}

#[test]
fn parks_at_futures_are_a_cause_and_parks_at_queues_may_be_idleness() {
    let answer = |class: &str, method: &str, threads: u64, waits: u64| {
        idle_jvm(|chunk| {
            chunk.call(2, 1, &format!("java/util/concurrent/{class}"), method);
            (0..threads * waits).for_each(|_| chunk.event("jdk.ThreadPark", &[&numbers(&[1, 2, 10 * SECOND / waits])]));
        })
    };
    answer("FutureTask", "get", 4, 2).assert_verdict("profile.futures", json!({"name": "App.run()", "threads": 4.0}));
    answer("FutureTask", "get", 3, 2).assert_silent("profile.futures");
    answer("FutureTask", "get", 6, 1).assert_silent("profile.futures");
    let queue = answer("ArrayBlockingQueue", "take", 4, 2);
    assert!(queue.alarms().is_empty() && queue.findings()[0].contains("wait longest in “App.run()”"));
}

#[test]
fn native_samples_show_writes_and_syncs_that_are_too_short_for_events() {
    let answer = |class: &str, method: &str| {
        idle_jvm(|chunk| {
            let id = number(chunk.id("jdk.NativeMethodSample"));
            chunk.event("jdk.ActiveSetting", &[&id, &text("period"), &text("20 ms")]);
            chunk.call(2, 1, class, method);
            (0..250).for_each(|at| chunk.event("jdk.NativeMethodSample", &[&numbers(&[at * SECOND / 50, 2])]));
        })
    };
    for (class, method) in [("java/io/FileOutputStream", "writeBytes"), ("sun/nio/ch/FileDispatcherImpl", "force0")] {
        answer(class, method).assert_verdict("profile.file_calls", json!({"name": "App.run()", "share": 0.5}));
    }
    answer("sun/nio/ch/Net", "accept").assert_silent("profile.file_calls");
}

#[test]
fn a_server_that_waits_for_its_clients_is_not_slowed_by_io() {
    let alarms = |(ports, native): ([u64; 2], &str)| {
        let answer = idle_jvm(|chunk| {
            chunk.call(2, 1, "sun/nio/ch/Net", native);
            chunk.event("jdk.NativeMethodSample", &[&numbers(&[1, 2])]);
            for port in ports {
                chunk.event("jdk.SocketRead", &[&numbers(&[1, 1, 3 * SECOND]), &text("host"), &number(port)]);
            }
        });
        answer.alarms().len()
    };
    let cases =
        [([40001, 40002], "accept"), ([40001, 40002], "poll"), ([40001; 2], "accept"), ([5432, 5433], "accept")];
    assert_eq!(cases.map(alarms), [0, 1, 1, 1]);
}

#[test]
fn a_thread_that_is_parked_at_a_lock_is_blocked_too() {
    let parked = |class: &str| {
        let thread = format!(
            "\n\"t\" #1\n\tat Bank.transfer(Bank.java:15)\n\t- parking to wait for  <0x1> (a java.util.concurrent.{class})\n"
        );
        leaves(&open(with_dumps(&[thread]).bytes()), "blocked")
    };
    assert_eq!(
        [parked("locks.ReentrantLock$NonfairSync"), parked("FutureTask")],
        [json!({"Bank.transfer:15 on t": 1}), json!({})]
    );
}
