//! Causes that viztracer's names give away.

use serde_json::json;

use super::{Call, assert_healthy, assert_warning, events, in_a_row, ms};
use crate::support::{Answer, Ask, open};

const MAIN: &str = "main (/app/a.py:1)";
const PRICE: &str = "price (/app/a.py:5)";
const RUN_ONCE: &str = "BaseEventLoop._run_once (/usr/lib/python3.11/asyncio/base_events.py:1845)";

fn answer(parts: &[Vec<Call<'_>>]) -> Answer {
    open(events("fee", &parts.concat())).answer()
}

#[test]
fn a_library_call_is_laid_at_the_door_of_the_users_function() {
    let run = |library| {
        let inner = in_a_row("helper (/usr/lib/python3.11/copy.py:9)", 0, [4; 20]);
        answer(&[vec![(1, MAIN, 0, 100)], in_a_row(PRICE, 0, [4; 20]), in_a_row(library, 0, [4; 20]), inner])
    };
    let figures = json!({"name": "deepcopy (copy.py:128)", "caller": "price (a.py:5)", "total": ms(80)});
    assert_warning(
        &run("deepcopy (/usr/lib/python3.11/copy.py:128)"),
        "spans.library_call",
        figures,
        "“price (a.py:5)”",
    );
    run("zlib.crc32")
        .assert_verdict("spans.healthy", json!({"name": "zlib.crc32", "caller": "price (a.py:5)", "share": 0.8}));
}

#[test]
fn a_wait_that_explains_the_wall_clock_is_given_as_a_sum() {
    let run = |caller, lengths: &[i64]| {
        answer(&[vec![(1, MAIN, 0, 500), (1, caller, 0, 400)], in_a_row("time.sleep", 0, lengths.to_vec())])
    };
    let words = "All threads are idle or waiting for 80.0% of the trace. The sum of 3 waits is 400 ms, and the longest lasts 200 ms.";
    assert_warning(&run(PRICE, &[100, 100, 200]), "threads.waiting", json!({"waited": ms(400)}), words);
    assert_warning(&run("poll_job (/app/a.py:9)", &[10; 40]), "threads.waiting", json!({"count": 40}), "poll_job");
    assert_healthy(&run("animate (/app/a.py:9)", &[10; 40]));
}

#[test]
fn a_join_and_waits_that_overlap_are_healthy() {
    let join = "Thread.join (/usr/lib/python3.11/threading.py:1080)";
    let main = vec![(0, MAIN, 0, 900), (0, join, 0, 900), (0, "_thread.lock.acquire", 0, 900)];
    let pool =
        answer(&[main, (1..4).flat_map(|thread| [(thread, PRICE, 0, 900), (thread, "time.sleep", 0, 900)]).collect()]);
    assert_healthy(&pool);
    assert!(pool.findings()[0].contains("The waits overlap: 3 threads"), "{:?}", pool.findings());
}

#[test]
fn threads_take_turns_in_python_code_but_not_in_a_library() {
    let threads = |inner| (1..4).flat_map(|thread| [(thread, MAIN, 0, 100), (thread, inner, 0, 100)]).collect();
    let run = |inner| answer(&[threads(inner), vec![(1, "builtins.len", 0, 0)]]);
    assert_warning(&run(PRICE), "threads.gil", json!({"name": "price (a.py:5)", "at_once": 3.0}), "GIL");
    assert_healthy(&run("zlib.compress"));

    // Under --ignore_c_function, a sleep looks like Python code.
    let without_c = answer(&[threads(PRICE)]);
    assert_eq!((without_c.rules(), without_c.alarms().len()), (vec!["threads.gil"], 0));
    assert_eq!(without_c.verdict()["advice"], "Record again without --ignore_c_function.");
}

#[test]
fn tasks_with_tracks_of_their_own_are_no_threads() {
    let task = |n: i64| [PRICE, "time.sleep"].map(|name| (16 * (n + 1), name, 20 * n, 20));
    let run = "run (/usr/lib/python3.11/asyncio/runners.py:160)";
    let main = [(1, MAIN, 0, 200), (1, run, 0, 200), (1, RUN_ONCE, 0, 200)];
    let calls: Vec<_> = (0..10).flat_map(task).chain(main).collect();
    let mut trace: Vec<serde_json::Value> = serde_json::from_str(&events("fee", &calls)).unwrap();
    trace.extend((1..=10).map(|n| {
        let name = if n < 5 { format!("Task-{n}") } else { format!("fetch {n}") };
        json!({"ph": "M", "pid": 1, "tid": 16 * n, "name": "thread_name", "args": {"name": name}})
    }));
    let answer = open(json!(trace).to_string()).answer();
    answer.assert_verdict("spans.blocked_loop", json!({"blocked": ms(200), "count": 10}));
    answer.assert_silent("threads.lock");
    assert_eq!(answer.cells("summary.figures", "active threads"), json!([[ms(200), 1]]));
}

#[test]
fn a_thread_with_an_aligned_id_is_no_task() {
    let calls =
        [(1, MAIN, 0, 200), (16, PRICE, 0, 1), (32, "Thread.run (/usr/lib/python3.11/threading.py:971)", 0, 200)];
    let mut trace: Vec<serde_json::Value> = serde_json::from_str(&events("fee", &calls)).unwrap();
    let name = |(tid, name)| json!({"ph": "M", "pid": 1, "tid": tid, "name": "thread_name", "args": {"name": name}});
    trace.extend([(16, "Task-1"), (32, "download")].map(name));
    assert_eq!(open(json!(trace).to_string()).answer().cells("summary.figures", "threads"), json!([[2]]));
}

#[test]
fn the_calls_of_a_recursion_count_and_its_time_counts_once() {
    let answer = answer(&[vec![(1, MAIN, 0, 100), (1, PRICE, 0, 100)], in_a_row(PRICE, 0, [9; 10])]);
    assert!(answer.findings()[0].contains("90.0 ms of self time in 10 spans"), "{:?}", answer.findings());
    let rows = answer.cells("spans.by_caller", "count total self");
    assert_eq!(rows, json!([[10, null, ms(90)], [1, ms(100), ms(10)], [1, ms(100), 0]]));
}

#[test]
fn a_heartbeat_s_sleep_is_not_the_largest_cost() {
    let beats = (0..4).map(|n| (2, "time.sleep", 250 * n, 250)).chain([(2, "beat (/app/a.py:9)", 0, 1000)]);
    let answer = answer(&[vec![(1, MAIN, 0, 1000)], in_a_row(PRICE, 0, [49; 20]), beats.collect()]);
    answer.assert_verdict("spans.healthy", json!({"name": "price (a.py:5)", "self": ms(980)}));
}

#[test]
fn a_sleep_in_a_coroutine_blocks_the_event_loop_and_the_loops_own_wait_does_not() {
    let run = |inner: Vec<Call<'static>>| answer(&[vec![(1, MAIN, 0, 110), (1, RUN_ONCE, 0, 100)], inner]);
    let blocked = run([in_a_row(PRICE, 0, [20; 5]), in_a_row("time.sleep", 0, [20; 5])].concat());
    assert_warning(&blocked, "spans.blocked_loop", json!({"blocked": ms(100)}), "“price (a.py:5)”");
    assert_healthy(&run(in_a_row("select.epoll.poll", 0, [20; 5])));
}

#[test]
fn one_task_awaits_its_calls_one_at_a_time() {
    let run = |tasks: usize| {
        let turn = |at: i64| {
            let resumed = ["all (/app/a.py:9)", PRICE, "sleep (/usr/lib/python3.11/asyncio/tasks.py:637)"];
            let mut calls = vec![(1, RUN_ONCE, at * 10, 10), (1, "select.epoll.poll", at * 10, 9)];
            calls.extend(resumed.map(|name| (1, name, at * 10 + 9, 1)));
            calls
        };
        let create = "BaseEventLoop.create_task (/usr/lib/python3.11/asyncio/base_events.py:429)";
        answer(&[vec![(1, MAIN, 0, 210)], (0..20).flat_map(turn).collect(), in_a_row(create, 200, vec![1; tasks])])
    };
    assert_warning(&run(3), "spans.serial_awaits", json!({"name": "price (a.py:5)", "idle": ms(180)}), "one at a time");
    assert_healthy(&run(4));
}

#[test]
fn a_module_that_runs_inside_one_library_call_names_its_own_largest_cost() {
    let start = vec![(1, "<module> (<string>:1)", 0, 100), (1, "run_module (<frozen runpy>:201)", 0, 100)];
    let answer = answer(&[start, in_a_row("builtins.compile", 0, [9; 10])]);
    answer.assert_verdict("spans.most_time", json!({"name": "builtins.compile", "self": ms(90)}));
}

#[test]
fn work_blocks_the_loop_in_a_range_after_the_tasks_were_made_and_beside_other_calls() {
    let create = "BaseEventLoop.create_task (/usr/lib/python3.11/asyncio/base_events.py:429)";
    let turns = [(100, "time.sleep", 250), (500, "builtins.sum", 100)];
    let turns = turns.map(|(at, call, length)| [RUN_ONCE, PRICE, call].map(|name| (1, name, at, length)));
    let mut engine =
        open(events("fee", &[vec![(1, MAIN, 0, 1000)], in_a_row(create, 0, [1; 4]), turns.concat()].concat()));
    engine.between(ms(520), ms(580)).assert_verdict("spans.blocked_loop", json!({"blocked": ms(60)}));
    engine.answer().assert_finds("spans.blocked_loop", json!({"blocked": ms(250)}));
}

/// One file per process, without the wall clock. Each of 10 steps computes and then waits until its 100 ms are over.
fn ranks(compute: impl Fn(i64, i64) -> i64, wait: Option<&'static str>) -> Answer {
    let file = |rank: i64| {
        let step = |n| {
            let (start, length) = (500_000 + 100 * n, compute(rank, n));
            let calls =
                [(1, "step (/app/a.py:9)", start, 100), (1, PRICE, start, length), (1, "time.sleep", start, length)];
            calls.into_iter().chain(wait.map(|name| (1, name, start + length, 100 - length)))
        };
        let calls: Vec<_> =
            [(1, MAIN, 500_000 - rank, 1000 + rank)].into_iter().chain((0..10).flat_map(step)).collect();
        let events = events("fee", &calls).replace("\"pid\":1", &format!("\"pid\":{}", 7 + rank));
        (format!("rank{rank}.json"), format!("{{\"traceEvents\":{events},\"viztracer_metadata\":{{}}}}"))
    };
    let files = [0, 1, 2].map(file);
    crate::support::try_open(&files.each_ref().map(|it| (&*it.0, it.1.as_bytes()))).unwrap().answer()
}

#[test]
fn a_late_rank_is_found_although_the_waits_of_the_others_are_not_recorded() {
    let late = ranks(|rank, _| if rank == 2 { 95 } else { 30 }, None);
    assert_warning(&late, "threads.late_process", json!({"delay": ms(650)}), "rank2.json");
    assert_eq!(late.0["source"]["duration_ns"], ms(1002));
    assert_healthy(&ranks(|rank, _| 80 + rank, None));
    // Only a master has the site, so it may be the one that waits.
    ranks(|rank, _| if rank == 0 { 95 } else { 0 }, None).assert_silent("threads.late_process");
}

#[test]
fn a_barrier_is_the_verdict_only_if_no_one_rank_is_late() {
    let with =
        |late: fn(i64) -> i64| ranks(|rank, n| if rank == late(n) { 95 } else { 30 }, Some("barrier (/app/a.py:3)"));
    assert_eq!(with(|_| 2).alarms(), ["threads.straggler"]);
    assert_eq!(with(|n| n % 3).rules()[0], "threads.barrier");
    ranks(|_, _| 90, Some("barrier (/app/a.py:3)")).assert_silent("threads.barrier");
}

#[test]
fn tiny_tasks_count_if_each_is_handed_over_by_itself() {
    let answer = |per_message: usize| {
        let span = |tid, name: &str, ts, dur| json!({"ph": "X", "pid": 1, "tid": tid, "cat": "fee", "name": name, "ts": ts, "dur": dur});
        let get = "SimpleQueue.get (/usr/lib/python3.11/multiprocessing/queues.py:363)";
        let mut all = vec![
            span(1, MAIN, 0, 100_000),
            span(1, "Pool.map (/usr/lib/python3.11/multiprocessing/pool.py:362)", 0, 100_000),
        ];
        all.extend((0..1000).step_by(per_message).map(|n| span(2, get, 100 * n, 90)));
        all.extend((0..1000).map(|n| span(2, PRICE, 100 * n + 95, 2)));
        open(json!(all).to_string()).answer()
    };
    answer(1).assert_verdict("threads.tiny_tasks", json!({"name": "price (a.py:5)", "count": 1000}));
    answer(10).assert_silent("threads.tiny_tasks");
}

#[test]
fn the_loops_of_several_processes_do_not_add_up() {
    let answer = |blocked| {
        let process = |tid| {
            [
                (tid, MAIN, 0, 1000),
                (tid, RUN_ONCE, 0, blocked),
                (tid, PRICE, 0, blocked),
                (tid, "time.sleep", 0, blocked),
            ]
        };
        answer(&[[1, 2, 3, 4].map(process).concat()])
    };
    answer(100).assert_silent("spans.blocked_loop");
    answer(400).assert_finds("spans.blocked_loop", json!({"blocked": ms(400)}));
}

#[test]
fn scripts_that_only_share_a_function_name_are_no_pool() {
    let scripts = [(1, "main (/app/a.py:1)", 1000), (2, "main (/app/b.py:1)", 200), (3, "main (/app/c.py:1)", 200)];
    let calls = scripts.map(|(tid, name, length)| [(tid, name, 0, length), (tid, "time.sleep", 0, length)]);
    answer(&[calls.concat()]).assert_silent("threads.straggler");
}
