//! Locks, stragglers and serial phases.

use serde_json::json;

use super::{Call, answer, assert_healthy, assert_warning, events, ms};
use crate::support::{Ask, open};

/// Three threads take turns of 10 ms. `calls` gets the thread, the time at which it asks, and the start of its turn.
fn turns(count: i64, calls: impl Fn(i64, i64, i64) -> Vec<Call<'static>>) -> Vec<Call<'static>> {
    (0..count).flat_map(|turn| calls(turn % 3, (turn - 2).max(0) * 10, turn * 10)).collect()
}

#[test]
fn a_lock_shows_in_children_that_never_overlap() {
    let calls = turns(12, |thread, asked, start| {
        vec![(thread, "audit", asked, start + 10 - asked), (thread, "flush", start, 10)]
    });
    // The first two calls queue for 0 and 10 ms, and the other ten for 20 ms.
    let figures = json!({"name": "audit", "waited": ms(210), "held": ms(120)});
    assert_warning(&answer(&calls), "threads.lock", figures, "“flush” run one at a time");
    let in_step = (0..12).flat_map(|at| [(at % 3, "audit", at / 3 * 30, 30), (at % 3, "flush", at / 3 * 30 + 20, 10)]);
    answer(&in_step.collect::<Vec<_>>()).assert_silent("threads.lock");
}

#[test]
fn a_lock_shows_in_spans_that_take_it() {
    let calls =
        turns(12, |thread, asked, start| vec![(thread, "lock", asked, start - asked), (thread, "write", start, 10)]);
    assert_warning(&answer(&calls), "threads.lock", json!({"name": "lock", "waited": ms(210)}), "“write”");
    let brief = (0..12).flat_map(|at| [(at % 3, "lock", at / 3 * 30, 1), (at % 3, "write", at / 3 * 30 + 1, 29)]);
    assert_healthy(&answer(&brief.collect::<Vec<_>>()));
}

#[test]
fn a_lock_without_any_span_shows_in_evenly_spaced_ends() {
    let queued = turns(30, |thread, asked, start| vec![(thread, "update", asked, start + 10 - asked)]);
    assert_warning(&answer(&queued), "threads.lock", json!({"name": "update", "turn": ms(10)}), "one at a time");
    // These calls also end 10 ms apart, but none is faster than the others.
    assert_healthy(&answer(&turns(30, |thread, _, start| vec![(thread, "update", start, 30)])));
}

#[test]
fn a_straggler_may_be_of_any_size() {
    let pool = |last| {
        answer(&[(0, "main", 0, last), (1, "job", 0, 100), (2, "job", 0, 100), (3, "job", 0, 100), (4, "job", 0, last)])
    };
    for last in [150, 5000] {
        let figures = json!({"name": "Thread 4", "busy": ms(last), "median": ms(100), "delay": ms(last - 100)});
        assert_warning(&pool(last), "threads.straggler", figures, "is a straggler");
    }
    // The main thread only joins, so its time is not the largest cost.
    pool(149).assert_verdict("spans.healthy", json!({"name": "job", "self": ms(449), "share": 1.0}));
    assert_eq!(pool(149).cells("threads.busy", "tid active")[0], json!([0, 0]));
}

#[test]
fn a_join_is_known_in_a_part_of_the_trace_too() {
    let calls =
        [(0, "run", 0, 901), (1, "zip a", 0, 100), (2, "zip b", 0, 900), (3, "zip c", 0, 100), (4, "zip d", 0, 100)];
    let mut engine = open(events("", &calls));
    assert_warning(&engine.answer(), "threads.straggler", json!({"name": "Thread 2"}), "“zip b”");
    assert_eq!(engine.between(ms(200), ms(800)).cells("threads.busy", "tid active"), json!([[0, 0], [2, ms(600)]]));
}

#[test]
fn a_straggler_shows_although_its_peers_wait_at_a_barrier() {
    let rounds = |slow| {
        let round = |at: i64| {
            let (thread, start) = (at % 3, at / 3 * 30);
            let work = if thread == 0 { slow } else { 15 };
            [(thread, "relax", start, work), (thread, "barrier", start + work, 30 - work)]
        };
        answer(&(0..12).flat_map(round).collect::<Vec<_>>())
    };
    assert_warning(&rounds(29), "threads.straggler", json!({"busy": ms(116), "median": ms(60)}), "“relax”");
    assert_eq!(rounds(17).alarms(), ["threads.barrier"]);
}

#[test]
fn one_long_task_in_a_pool_is_a_straggler_only_if_the_other_threads_run_dry() {
    let pool = |tasks: i64| {
        let usual = (0..tasks).map(|at| (at % 2, "upload", at / 2 * 20, 20));
        answer(&usual.chain([(2, "upload", 0, 20), (2, "upload", 20, 380)]).collect::<Vec<_>>())
    };
    assert_warning(&pool(6), "spans.uneven", json!({"max": ms(380), "median": ms(20)}), "straggler");
    assert_healthy(&pool(40));
}

#[test]
fn a_serial_phase_is_named() {
    let run = |merge| {
        answer(&[
            (1, "map", 0, 100),
            (2, "map", 0, 100),
            (3, "map", 0, 100),
            (4, "map", 0, 100),
            (0, "merge", 100, merge),
        ])
    };
    let figures = json!({"name": "merge", "serial": 0.75, "peak": 4.0});
    assert_warning(&run(300), "threads.low_parallelism", figures, "For 75.0% of the time, at most one thread is busy");
    assert_healthy(&run(90));
}

#[test]
fn a_barrier_has_rounds_and_lets_its_threads_go_together() {
    let rounds = |count: i64, stagger: i64| {
        let round = |at: i64| {
            let (thread, start) = (at % 3, at / 3 * 300 + at % 3 * stagger);
            [(thread, "relax", start, 100), (thread, "barrier", start + 100, 200)]
        };
        answer(&(0..3 * count).flat_map(round).collect::<Vec<_>>()).rules().contains(&"threads.barrier")
    };
    assert_eq!([rounds(3, 0), rounds(2, 0), rounds(3, 40)], [true, false, false]);
}
