//! Slow requests that share an amount or a call, or that come at regular intervals.

use serde_json::json;

use super::MS;
use super::otlp::*;
use crate::support::Answer;

/// Every eighth of 200 requests has at least 70 items and takes `slow` ms. The others have up to 31, and take about 100 ms.
fn with_items(key: &str, slow: i64) -> Answer {
    judge(200, |trace| {
        let (items, time) = if trace % 8 == 3 { (70 + trace, slow) } else { (1 + trace % 31, 100) };
        vec![with(span(trace, (1, 0), "get", SERVER, (0, time)), key, &items.to_string())]
    })
}

#[test]
fn a_number_with_too_many_values_to_keep_still_marks_the_large_requests() {
    let figures = json!({"key": "order.items", "least": 64, "requests": 25, "slow": 300 * MS});
    with_items("order.items", 300).assert_verdict("requests.large_amount", figures);
    with_items("order.items", 299).assert_silent("requests.large_amount");
    for key in ["order.id", "userId", "userID", "durationMillis", "db.duration_ms", "client.port"] {
        with_items(key, 300).assert_silent("requests.large_amount");
    }
}

/// All requests call the port 80, and those that `renews` picks also call the port 81, for 250 ms.
fn with_token(key: &str, renews: fn(i64) -> bool) -> Answer {
    judge(200, |trace| {
        let extra = if renews(trace) { 250 } else { 0 };
        let mut spans = vec![
            span(trace, (1, 0), "get", SERVER, (0, 50 + extra)),
            with(span(trace, (2, 1), "call", CLIENT, (extra, 50 + extra)), key, "80"),
        ];
        if renews(trace) {
            spans.push(with(span(trace, (3, 1), "call", CLIENT, (0, extra)), key, "81"));
            spans.push(with(span(trace, (4, 3), "POST", SERVER, (0, extra)), "url.path", "/token"));
        }
        spans
    })
}

#[test]
fn the_address_of_a_call_that_only_the_slow_requests_make_is_not_their_cause() {
    let figures = json!({"span": "api: POST", "subject": "/token", "requests": 10});
    with_token("server.port", |trace| trace % 20 == 7).assert_verdict("requests.extra_call", figures);
    with_token("server.port", |trace| trace % 20 == 7).assert_silent("requests.slow_attribute");
    assert_eq!(with_token("shard", |trace| trace % 20 == 7).rules(), ["requests.slow_attribute"]);
}

#[test]
fn slow_requests_at_regular_intervals_get_their_interval() {
    // The requests start 10 s apart.
    with_token("server.port", |trace| trace % 20 < 2)
        .assert_verdict("requests.extra_call", json!({"interval": 200_000 * MS}));
    with_token("server.port", |trace| trace.isqrt().pow(2) == trace)
        .assert_verdict("requests.extra_call", json!({"interval": null}));
}

#[test]
fn a_long_poll_does_not_hide_the_other_endpoints() {
    let answer = judge(65, |trace| {
        let (time, shard) = if trace % 6 == 0 { (130, "5") } else { (20, "1") };
        match trace {
            60.. => vec![span(trace, (1, 0), "poll", SERVER, (0, 9000))],
            _ => vec![
                span(trace, (1, 0), "get", SERVER, (0, time)),
                with(span(trace, (2, 1), "query", CLIENT, (0, time)), "shard", shard),
            ],
        }
    });
    answer.assert_verdict("requests.slow_attribute", json!({"endpoint": "api: get", "value": "5"}));
}

#[test]
fn an_extra_call_explains_a_tail_only_if_it_doubles_the_request() {
    let answer = |extra: i64| {
        judge(60, |trace| match trace {
            7 | 20 | 41 => {
                vec![span(trace, (1, 0), "get", SERVER, (0, 220)), span(trace, (2, 1), "query", CLIENT, (0, extra))]
            }
            _ => vec![span(trace, (1, 0), "get", SERVER, (0, 100))],
        })
    };
    answer(100).assert_verdict("requests.slow_tail", json!({"span": "api: query"}));
    assert_eq!(answer(99).rules(), ["requests.healthy"]);
}

#[test]
fn one_slow_burst_among_equal_bursts_is_no_peak_of_traffic() {
    let answer = judge(160, |trace| {
        let (start, time) =
            (1000 * (trace / 8) + trace % 8 - 10_000 * trace, if (80..96).contains(&trace) { 400 } else { 100 });
        vec![span(trace, (1, 0), "get", SERVER, (start, start + time))]
    });
    assert_eq!(answer.rules(), ["requests.slowdown"]);
}

#[test]
fn slow_requests_near_the_start_are_no_tail_and_a_slower_one_later_is_no_start_up() {
    let answer = |slow: [i64; 5], latest: i64| {
        judge(100, |trace| {
            let time = if slow.contains(&trace) {
                400
            } else if trace == 99 {
                latest
            } else {
                100
            };
            vec![span(trace, (1, 0), "get", SERVER, (0, time))]
        })
    };
    assert_eq!(answer([1, 4, 7, 9, 50], 100).rules(), ["requests.healthy"]);
    assert_eq!(answer([1, 24, 47, 69, 90], 100).rules(), ["requests.slow_tail"]);
    let cold = |trace| {
        if trace == 1 {
            5000
        } else if [24, 47, 69, 90].contains(&trace) {
            400
        } else {
            100
        }
    };
    judge(100, |trace| vec![span(trace, (1, 0), "get", SERVER, (0, cold(trace)))])
        .assert_verdict("requests.slow_tail", json!({}));
    assert_eq!(answer([0, 1, 2, 3, 4], 100).rules(), ["requests.start_up"]);
    assert_eq!(answer([0, 1, 2, 3, 4], 401).rules(), ["requests.healthy"]);
}

#[test]
fn the_address_that_a_server_is_asked_for_is_a_cause() {
    let answer = judge(100, |trace| {
        let root = |time, query| with(span(trace, (1, 0), "get", SERVER, (0, time)), "url.query", query);
        match trace % 5 {
            0 => vec![root(400, "pdf"), span(trace, (2, 1), "render", 1, (0, 300))],
            _ => vec![root(100, "html")],
        }
    });
    answer.assert_verdict("requests.slow_attribute", json!({"value": "pdf"}));
}

#[test]
fn a_stream_is_not_the_main_endpoint_of_a_comparison() {
    let run = |time: i64| {
        let stream = otlp("api", [span(0, (9, 0), "events", SERVER, (0, 200_000))]);
        crate::support::open(requests(30, |trace| vec![span(trace + 1, (1, 0), "get", SERVER, (0, time))]) + &stream)
    };
    let answer = crate::support::compared(run(50), run(90), &[]);
    assert_eq!(answer.cells("compare.totals", "before after"), json!([[50 * MS, 90 * MS]]));
    answer.assert_finds("compare.change", json!({"name": "api: get"}));
}

#[test]
fn a_callee_that_samples_on_its_own_is_not_taken_for_untraced() {
    let answer = judge(40, |trace| {
        let mut spans = vec![span(trace, (1, 0), "get", SERVER, (0, 50)), span(trace, (2, 1), "call", CLIENT, (1, 49))];
        spans.extend((trace % 4 == 0).then(|| span(trace, (3, 2), "serve", SERVER, (2, 48))));
        spans
    });
    assert!(answer.findings()[0].contains("Only 10 of these 40 calls have a span"), "{:?}", answer.findings());
}
