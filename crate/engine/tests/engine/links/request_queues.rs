//! Queues that have no span of their own.

use serde_json::{Value, json};

use super::MS;
use super::otlp::*;
use crate::support::Answer;

/// 60 requests arrive in bursts of 6, and each holds one of `places` for 50 ms. `spans` gets the arrival and the turn.
fn with_pool(places: i64, spans: impl Fn(i64, i64, i64) -> Vec<Value>) -> Answer {
    judge(60, |trace| {
        let arrival = 1000 * (trace / 6) - 10_000 * trace;
        spans(trace, arrival, arrival + 50 * (trace % 6 / places))
    })
}

fn waiting_in_parent(trace: i64, arrival: i64, turn: i64) -> Vec<Value> {
    vec![
        span(trace, (1, 0), "get", SERVER, (arrival, turn + 50)),
        span(trace, (2, 1), "SELECT", CLIENT, (turn, turn + 50)),
    ]
}

#[test]
fn a_gap_before_a_span_that_is_at_its_limit_is_a_queue() {
    // A burst waits 0 + 50 + … + 250 ms with one place, and 2 × (0 + 50 + 100) ms with two.
    let figures = |limit, time| json!({"name": "api: SELECT", "waiter": "api: get", "limit": limit, "time": time * MS});
    with_pool(1, waiting_in_parent).assert_finds("requests.queue", figures(1, 7500));
    with_pool(2, waiting_in_parent).assert_finds("requests.queue", figures(2, 3000));
    with_pool(6, waiting_in_parent).assert_silent("requests.queue");
}

#[test]
fn the_wait_may_have_a_span_and_the_place_may_be_held_for_several_statements() {
    let answer = with_pool(1, |trace, arrival, turn| {
        vec![
            span(trace, (1, 0), "get", SERVER, (arrival, turn + 80)),
            span(trace, (5, 1), "render", 1, (turn + 50, turn + 80)),
            span(trace, (2, 1), "acquire", 1, (arrival, turn)),
            span(trace, (3, 1), "SELECT", CLIENT, (turn, turn + 10)),
            span(trace, (4, 1), "UPDATE", CLIENT, (turn + 10, turn + 50)),
        ]
    });
    answer.assert_finds("requests.queue", json!({"waiter": "api: acquire", "limit": 1}));
}

#[test]
fn work_before_a_span_is_no_queue() {
    // At a steady rate the statements follow each other without a break, but even the first request takes 200 ms.
    let steady = |trace| waiting_in_parent(trace, (50 - 10_000) * trace, (50 - 10_000) * trace + 200);
    assert_eq!(judge(60, steady).rules(), ["requests.healthy"]);
    // The work differs from request to request, and no statement runs meanwhile.
    judge(60, |trace| waiting_in_parent(trace, 0, 50 * (trace % 6))).assert_silent("requests.queue");
}

#[test]
fn a_request_does_not_queue_behind_its_own_calls() {
    // Each list is the names of calls in a row, with a pause after each. No two requests overlap.
    for (names, pause) in [(["SELECT"; 4], 0), (["SELECT"; 4], 30), (["SELECT", "UPDATE", "SELECT", "UPDATE"], 0)] {
        let answer = judge(60, |trace| {
            let (length, step) = (10 * (1 + trace % 6), (10 + pause) * (1 + trace % 6));
            let calls =
                (0..).zip(names).map(|(n, name)| span(trace, (n + 2, 1), name, CLIENT, (n * step, n * step + length)));
            calls.chain([span(trace, (1, 0), "get", SERVER, (0, 4 * step))]).collect()
        });
        answer.assert_silent("requests.queue");
    }
}

#[test]
fn a_long_call_of_the_same_name_holds_no_place() {
    let answer = judge(61, |trace| match trace {
        60 => vec![span(trace, (1, 0), "SELECT", CLIENT, (-600_000, 0))],
        _ => waiting_in_parent(trace, 0, 100 * (trace % 6)),
    });
    answer.assert_silent("requests.queue");
}

#[test]
fn a_queue_shows_in_a_range_without_its_first_quick_requests() {
    // Six clients each ask again at once, so all requests but the first five wait for five others.
    let request =
        |trace: i64| waiting_in_parent(trace, 50 * (trace - 5).max(0) - 10_000 * trace, (50 - 10_000) * trace);
    let mut engine = crate::support::open(requests(90, request));
    crate::support::Ask::between(&mut engine, 1000 * MS, 4000 * MS).assert_finds("requests.queue", json!({"limit": 1}));
}

#[test]
fn messages_pile_up_only_if_their_wait_grows() {
    const PRODUCER: i64 = 4;
    const CONSUMER: i64 = 5;
    let with = |wait: fn(i64) -> i64| {
        judge(60, |trace| {
            let sent = (20 - 10_000) * trace;
            let taken = sent + 1 + wait(trace);
            vec![
                span(trace, (1, 0), "send", PRODUCER, (sent, sent + 1)),
                span(trace, (2, 1), "process", CONSUMER, (taken, taken + 50)),
            ]
        })
    };
    // The thirds hold the messages 0 to 19 and 40 to 59, whose middles are 9.5 and 49.5.
    with(|n| 30 * n)
        .assert_verdict("requests.backlog", json!({"first": 285 * MS, "last": 1485 * MS, "longest": 1770 * MS}));
    assert_eq!(with(|n| 30 * n).last_y("summary.chart"), 1770e6);
    with(|_| 5000).assert_silent("requests.backlog");
    with(|n| 4 * n).assert_silent("requests.backlog");
}
