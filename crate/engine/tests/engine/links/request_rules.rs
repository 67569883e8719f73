//! The rules on requests.

use serde_json::{Value, json};

use super::MS;
use super::otlp::*;
use crate::support::{Answer, Ask, open};

/// Every twentieth request misses its cache, and then takes `extra` longer.
fn with_misses(extra: i64, has_attribute: bool) -> impl Fn(i64) -> Vec<Value> {
    move |trace| {
        let (is_miss, time) = (trace % 20 == 7, if trace % 20 == 7 { 20 + extra } else { 20 });
        let lookup = span(trace, (2, 1), "lookup", 1, (5, 5 + time));
        let lookup =
            if has_attribute { with(lookup, "cache.hit", if is_miss { "false" } else { "true" }) } else { lookup };
        vec![span(trace, (1, 0), "get", SERVER, (0, 80 + time)), lookup]
    }
}

#[test]
fn a_slow_tail_needs_enough_requests_and_something_to_show_for_it() {
    let answer = judge(60, with_misses(50, true));
    answer.assert_verdict("requests.slow_tail", json!({"span": "api: lookup", "excess": 50 * MS, "typical": 100 * MS}));
    assert_eq!(answer.cells("requests.attributes", "key value slow typical"), json!([["cache.hit", "false", 3, 0]]));
    for near_miss in
        [judge(60, with_misses(49, true)), judge(40, with_misses(50, true)), judge(60, with_misses(50, false))]
    {
        assert_eq!(near_miss.rules(), ["requests.healthy"]);
    }
    judge(60, with_misses(200, false)).assert_verdict("requests.slow_tail", json!({"excess": 200 * MS}));
}

#[test]
fn calls_in_a_row_are_a_repeat_and_calls_in_parallel_are_not() {
    let calls = |count: i64, step: i64, rest: i64| {
        let call = |n: i64| {
            with(span(0, (n + 3, 1), "SELECT", CLIENT, (n * step, n * step + 10)), "db.statement", &format!("id = {n}"))
        };
        let others = [span(0, (1, 0), "get", SERVER, (0, 100 + rest)), span(0, (2, 1), "render", 1, (99, 99 + rest))];
        open(otlp("api", (0..count).map(call).chain(others))).answer()
    };
    calls(5, 10, 1).assert_verdict("requests.repeated_calls", json!({"calls": 5, "time": 50 * MS}));
    assert_eq!(calls(5, 10, 1).cells("requests.repeats", "subject"), json!([["id = N"]]));
    assert_eq!(calls(5, 10, 90).rules(), ["requests.largest_part", "requests.repeated_calls"]);
    for near_miss in [calls(4, 10, 1), calls(5, 9, 1), calls(5, 10, 300)] {
        assert_eq!(near_miss.rules(), ["requests.healthy"]);
    }
}

#[test]
fn an_error_is_named_where_it_begins_and_warns_only_if_a_request_fails() {
    let request = |root: fn(Value) -> Value| {
        let inner = [failed(span(0, (2, 1), "pay", CLIENT, (1, 9))), failed(span(0, (3, 2), "charge", SERVER, (2, 8)))];
        open(otlp("api", inner.into_iter().chain([root(span(0, (1, 0), "get", SERVER, (0, 10)))]))).answer()
    };
    request(failed).assert_verdict("requests.errors", json!({"span": "api: charge", "failed": 1}));
    assert_eq!(request(|root| root).rules(), ["requests.healthy"]);
    assert_eq!(request(|root| root).cells("requests.errors", "name count fatal"), json!([["api: charge", 1, 0]]));
}

#[test]
fn the_slow_one_among_parallel_calls_is_named_by_its_attribute() {
    let answer = |slowest: i64| {
        let shard = |trace, n: i64| {
            with(
                span(trace, (n + 2, 1), "scan", 1, (1, if n == 2 { 1 + slowest } else { 11 })),
                "shard",
                &n.to_string(),
            )
        };
        judge(5, |trace| (0..4).map(|n| shard(trace, n)).chain([span(trace, (1, 0), "get", SERVER, (0, 30))]).collect())
    };
    answer(20).assert_verdict("requests.slow_peer", json!({"name": "api: scan", "value": "2"}));
    answer(19).assert_silent("requests.slow_peer");
}

#[test]
fn a_slow_shard_is_named_by_the_attribute_of_its_caller() {
    let shard = |trace, n: i64| {
        let end = if n == 2 { 25 } else { 5 };
        [
            with(span(trace, (n + 2, 1), "call", CLIENT, (0, end + 1)), "shard", &n.to_string()),
            span(trace, (n + 12, n + 2), "search", SERVER, (0, end)),
            span(trace, (n + 22, n + 12), "scan", 1, (0, end)),
        ]
    };
    let request =
        |trace| (0..4).flat_map(|n| shard(trace, n)).chain([span(trace, (1, 0), "get", SERVER, (0, 30))]).collect();
    judge(5, request).assert_verdict("requests.slow_peer", json!({"name": "api: scan", "value": "2"}));
}

/// A request of 210 ms that makes 20 calls of 10 ms, one after another.
fn with_calls(trace: i64, key: &str, subject: impl Fn(i64) -> String) -> Vec<Value> {
    let call = |n| with(span(trace, (n + 2, 1), "call", CLIENT, (10 * n, 10 * n + 10)), key, &subject(n));
    (0..20).map(call).chain([span(trace, (1, 0), "cart", SERVER, (0, 210))]).collect()
}

#[test]
fn calls_that_differ_in_a_uuid_or_a_quoted_value_are_alike() {
    let uuid = |n: i64| format!("http://items/item/{:08x}-3a1f-4c2e-9b7d-{:012x}", n * 0x0abc_def1, n * 0xf_edcb_a987);
    let statement = |n: i64| format!("SELECT * FROM items WHERE sku = '{}'", "x".repeat(n as usize));
    for answer in
        [judge(10, |it| with_calls(it, "http.url", uuid)), judge(10, |it| with_calls(it, "db.statement", statement))]
    {
        answer.assert_verdict("requests.repeated_calls", json!({"calls": 200}));
    }
}

#[test]
fn an_endpoint_with_nearly_as_much_time_as_the_leading_one_is_judged_too() {
    let both = |checks: i64| {
        judge(10 + checks, |trace| match trace {
            ..10 => with_calls(trace, "http.url", |n| format!("/item/{n}")),
            _ => vec![span(trace, (1, 0), "health", SERVER, (0, 22)), span(trace, (2, 1), "ping", CLIENT, (0, 20))],
        })
    };
    both(100).assert_verdict("requests.repeated_calls", json!({"endpoint": "api: cart"}));
    assert_eq!(both(100).cells("summary.figures", "name count"), json!([["api: cart", 10]]));
    assert_eq!(both(1000).rules(), ["requests.healthy"]);
}

/// A length between 100 and 120 ms that follows no pattern.
fn usual(trace: i64) -> i64 {
    100 + (trace * trace * 7919 + trace * 31) % 101 / 5
}

/// A request that starts at `start` and calls a server, which takes `time`.
fn calling(trace: i64, start: i64, time: i64) -> [Value; 2] {
    let start = start - 10_000 * trace;
    [
        span(trace, (1, 0), "get", SERVER, (start, start + time)),
        span(trace, (2, 1), "price", SERVER, (start, start + time)),
    ]
}

/// 60 requests, of which every third is served by the instance `b`.
fn with_instances(slow: i64) -> Answer {
    let line = |trace: i64| {
        let is_b = trace % 3 == 0;
        let [root, price] = calling(trace, 1000 * trace, if is_b { slow } else { 100 });
        let host = json!({"key": "host.name", "value": {"stringValue": if is_b { "b" } else { "a" }}});
        otlp("api", [root])
            + &otlp("pricing", [price]).replacen(r#""attributes":["#, &format!(r#""attributes":[{host},"#), 1)
    };
    open((0..60).map(line).collect::<String>()).answer()
}

#[test]
fn the_id_of_an_instance_says_more_than_the_name_of_its_host() {
    let line = |trace: i64| {
        let (id, time) = if trace % 3 == 0 { ("b", 400) } else { ("a", 100) };
        let [root, price] = calling(trace, 1000 * trace, time);
        let [host, instance] =
            ["host.name", "service.instance.id"].map(|key| json!({"key": key, "value": {"stringValue": id}}));
        otlp("api", [root])
            + &otlp("pricing", [price]).replacen(
                r#""attributes":["#,
                &format!(r#""attributes":[{host},{instance},"#),
                1,
            )
    };
    let answer = open((0..60).map(line).collect::<String>()).answer();
    answer.assert_verdict("requests.slow_attribute", json!({"key": "service.instance.id"}));
}

#[test]
fn a_slow_instance_is_named_by_its_resource() {
    let figures =
        json!({"key": "host.name", "value": "b", "span": "pricing: price", "requests": 20, "excess": 300 * MS});
    with_instances(400).assert_verdict("requests.slow_attribute", figures);
    assert_eq!(with_instances(400).rules(), ["requests.slow_attribute"]);
    assert_eq!(
        with_instances(400).cells("requests.cohort", "name slow typical"),
        json!([["pricing: price", 400 * MS, 100 * MS]])
    );
    assert_eq!(with_instances(149).rules(), ["requests.healthy"]);
}

#[test]
fn an_attribute_is_no_cause_by_chance_or_because_refusals_are_quick() {
    let answer = |key, value: fn(i64) -> String, is_slow: fn(i64) -> bool| {
        let time = move |trace| usual(trace) * if is_slow(trace) { 3 } else { 1 };
        judge(120, |trace| vec![with(span(trace, (1, 0), "get", SERVER, (0, time(trace))), key, &value(trace))])
    };
    let (parity, is_even) = (|trace| ["200", "404"][trace as usize % 2].to_owned(), |trace| trace % 2 == 0);
    answer("tenant", parity, is_even)
        .assert_verdict("requests.slow_attribute", json!({"value": "200", "requests": 60}));
    answer("http.status_code", parity, is_even).assert_silent("requests.slow_attribute");
    answer("tenant", |trace| (trace % 19).to_string(), is_even).assert_silent("requests.slow_attribute");
}

#[test]
fn a_call_that_fails_and_is_made_again_is_a_retry() {
    let answer = |status: fn(Value) -> Value| {
        judge(60, |trace| match trace % 6 {
            0 => vec![
                span(trace, (1, 0), "get", SERVER, (0, 300)),
                status(span(trace, (2, 1), "call", CLIENT, (0, 10))),
                span(trace, (3, 1), "call", CLIENT, (200, 300)),
            ],
            _ => vec![span(trace, (1, 0), "get", SERVER, (0, 100)), span(trace, (2, 1), "call", CLIENT, (0, 100))],
        })
    };
    answer(failed)
        .assert_verdict("requests.retries", json!({"call": "api: call", "span": "api: get", "excess": 190 * MS}));
    answer(|call| call).assert_silent("requests.retries");
}

#[test]
fn calls_that_all_fail_after_one_time_are_a_timeout() {
    let answer = |status: fn(Value) -> Value, time: fn(i64) -> i64| {
        judge(60, |trace| {
            let (status, time) =
                if trace % 6 == 0 { (status, time(trace)) } else { (std::convert::identity as _, 100) };
            vec![span(trace, (1, 0), "get", SERVER, (0, time)), status(span(trace, (2, 1), "call", CLIENT, (0, time)))]
        })
    };
    answer(failed, |_| 800).assert_verdict("requests.failed_calls", json!({"call": "api: call", "timeout": 800 * MS}));
    answer(failed, |trace| 300 + 10 * trace)
        .assert_verdict("requests.failed_calls", json!({"requests": 10, "timeout": null}));
    answer(failed, |_| 100).assert_silent("requests.failed_calls");
    answer(|call| call, |_| 800).assert_silent("requests.failed_calls");
}

/// Every tenth of 100 requests takes 400 ms. Ten reports of 500 ms start `offset` before those, and `quick` more take 5 ms.
fn with_reports(offset: i64, quick: i64) -> Answer {
    judge(110 + quick, |trace| {
        if trace < 100 {
            return calling(trace, 1000 * trace, if trace % 10 == 5 { 400 } else { usual(trace) }).into();
        }
        let start = 10_000 * (trace % 10) + 5000 - offset - 10_000 * trace;
        vec![span(trace, (1, 0), "report", SERVER, (start, start + if trace < 110 { 500 } else { 5 }))]
    })
}

#[test]
fn requests_that_are_slow_during_a_long_span_of_another_endpoint_are_blocked() {
    with_reports(100, 0).assert_verdict("requests.blocked", json!({"blocker": "api: report", "requests": 10}));
    // A blocked event loop starts no request, and holds up those that are nearly done.
    with_reports(-80, 0).assert_verdict("requests.blocked", json!({"blocker": "api: report", "requests": 10}));
    // The reports run beside quick requests, or are themselves held up.
    with_reports(1100, 0).assert_silent("requests.blocked");
    with_reports(100, 20).assert_silent("requests.blocked");
}

#[test]
fn a_slow_attribute_that_becomes_frequent_is_dated() {
    let answer = |is_miss: fn(i64) -> bool| {
        judge(100, |trace| {
            let (time, hit) = if is_miss(trace) { (300, "false") } else { (usual(trace), "true") };
            vec![with(span(trace, (1, 0), "get", SERVER, (0, time)), "cache.hit", hit)]
        })
    };
    answer(|trace| trace >= 60 || trace % 10 == 3)
        .assert_verdict("requests.slow_attribute", json!({"start": 600_000 * MS}));
    answer(|trace| trace % 3 == 0).assert_verdict("requests.slow_attribute", json!({"start": null}));
}

/// 100 requests, of which those in `slow` take `factor` times as long and follow each other after `gap`.
fn with_period(slow: std::ops::Range<i64>, factor: f64, gap: i64) -> Answer {
    judge(100, |trace| {
        let start = (0..trace).map(|it| if slow.contains(&it) { gap } else { 1000 }).sum();
        calling(trace, start, (usual(trace) as f64 * if slow.contains(&trace) { factor } else { 1.0 }) as i64).into()
    })
}

#[test]
fn requests_that_become_slow_are_dated() {
    with_period(50..100, 1.7, 1000).assert_verdict("requests.slowdown", json!({"start": 50_000 * MS, "requests": 50}));
    with_period(30..60, 2.2, 1000).assert_verdict("requests.slowdown", json!({"start": 30_000 * MS, "requests": 30}));
    for near_miss in [with_period(50..100, 1.4, 1000), with_period(30..60, 1.7, 1000)] {
        assert_eq!(near_miss.rules(), ["requests.healthy"]);
    }
}

#[test]
fn a_slow_period_with_more_traffic_is_an_overload() {
    assert_eq!(with_period(30..60, 4.0, 400).rules(), ["requests.overload"]);
    assert_eq!(with_period(30..60, 4.0, 600).rules(), ["requests.slowdown"]);
}

#[test]
fn slow_first_requests_are_the_start_up_and_no_tail() {
    with_period(0..4, 8.0, 1000).assert_verdict("requests.start_up", json!({"requests": 4}));
    assert_eq!(with_period(0..4, 8.0, 1000).rules(), ["requests.start_up"]);
    assert_eq!(with_period(0..4, 2.0, 1000).rules(), ["requests.healthy"]);
}

#[test]
fn different_calls_in_a_row_are_pointed_out() {
    let answer = |step: i64| {
        let call =
            |trace, n: i64| span(trace, (n + 2, 1), ["a", "b", "c"][n as usize], CLIENT, (n * step, n * step + 30));
        judge(20, |trace| {
            (0..3).map(|n| call(trace, n)).chain([span(trace, (1, 0), "get", SERVER, (0, 100))]).collect()
        })
    };
    answer(30).assert_verdict("requests.serial_calls", json!({"name": "api: get", "calls": 3, "time": 90 * MS}));
    assert_eq!(answer(29).rules(), ["requests.healthy"]);
}

#[test]
fn a_server_that_names_spans_by_their_method_has_an_endpoint_per_route() {
    let answer = judge(200, |trace| {
        let (path, time) = match trace % 10 {
            0 => (format!("/v1/export?page={trace}"), 500),
            1..=4 => (format!("/users/{}x/cart", "u".repeat(trace as usize)), 20),
            _ => (format!("/notes/{trace}"), 10),
        };
        vec![with(span(trace, (1, 0), "GET", SERVER, (0, time)), "http.target", &path)]
    });
    let expected = json!([["api: GET /v1/export", 20], ["api: GET /users/*/cart", 80], ["api: GET /notes/N", 100]]);
    assert_eq!(
        (answer.cells("requests.by_endpoint", "name count"), answer.rules()),
        (expected, vec!["requests.healthy"])
    );
}

#[test]
fn work_that_a_request_only_starts_is_off_its_path() {
    let path = |query_end| {
        let email = [span(0, (2, 1), "email", 1, (1, 300)), span(0, (3, 2), "smtp", CLIENT, (2, 299))];
        let others = [span(0, (1, 0), "get", SERVER, (0, 30)), span(0, (4, 1), "query", CLIENT, (2, query_end))];
        let answer = open(otlp("api", email.into_iter().chain(others))).answer();
        (answer.verdict()["figures"]["name"].clone(), answer.problems())
    };
    assert_eq!(path(29), (json!("api: query"), json!({"detached_span": 1})));
    // Nothing else explains the request's end, so the request has waited until it gave up.
    assert_eq!(path(5).0, "api: smtp");
    // Nor does a short span at the very end, such as one that writes a fallback.
    let race = [
        span(0, (1, 0), "get", SERVER, (0, 30)),
        span(0, (2, 1), "ask", CLIENT, (1, 300)),
        span(0, (3, 1), "render", 1, (29, 30)),
    ];
    assert_eq!(open(otlp("api", race)).answer().verdict()["figures"]["name"], "api: ask");
}

#[test]
fn a_call_that_fails_in_every_request_is_a_warning() {
    let root = |trace| span(trace, (1, 0), "get", SERVER, (0, 100));
    let call = |trace, id, times| span(trace, (id, 1), "stock", CLIENT, times);
    for (calls, title, lost) in [
        (&[(10, 15), (60, 65), (90, 95)][..], "Most requests retry a call that fails.", 85),
        (&[(10, 90)], "Most requests wait for a call that times out.", 80),
        (&[(10, 15)], "A call fails in most requests.", 5),
    ] {
        let calls = |trace| (2..).zip(calls).map(move |(id, &times)| failed(call(trace, id, times)));
        let answer = judge(30, |trace| calls(trace).chain([root(trace)]).collect());
        answer.assert_verdict("requests.failing_call", json!({"requests": 30, "time": 30 * lost * MS}));
        assert_eq!(answer.verdict()["title"], title);
    }
    let not_found = |trace| with(failed(call(trace, 2, (10, 15))), "http.response.status_code", "404");
    assert_eq!(judge(30, |trace| vec![root(trace), not_found(trace)]).rules(), ["requests.healthy"]);
    let not_found = |trace| with(failed(call(trace, 2, (10, 15))), "rpc.grpc.status_code", "5");
    assert_eq!(judge(30, |trace| vec![root(trace), not_found(trace)]).rules(), ["requests.healthy"]);
    // The time until a like call is not lost if other calls fill it.
    let between = |trace| span(trace, (3, 1), "query", CLIENT, (20, 80));
    judge(30, |trace| vec![root(trace), failed(call(trace, 2, (10, 15))), between(trace), call(trace, 4, (90, 95))])
        .assert_verdict("requests.failing_call", json!({"time": 30 * 5 * MS}));
}

/// A request with loops of so many queries each, of which every loop has a span of its own.
fn with_loops(trace: i64, loops: i64, queries: i64) -> Vec<Value> {
    let query = move |n: i64| {
        with(span(trace, (100 + n, 2 + n / queries), "SELECT", CLIENT, (5 * n, 5 * n + 5)), "db.statement", "id = 1")
    };
    let outer = (0..loops).map(|n| span(trace, (2 + n, 1), "load", 1, (5 * n * queries, 5 * (n + 1) * queries)));
    outer.chain((0..loops * queries).map(query)).chain([span(trace, (1, 0), "get", SERVER, (0, 70))]).collect()
}

#[test]
fn repeated_calls_count_below_several_parents_and_beside_a_long_poll() {
    judge(1, |trace| with_loops(trace, 3, 4))
        .assert_verdict("requests.repeated_calls", json!({"calls": 12, "time": 60 * MS}));
    assert_eq!(judge(1, |trace| with_loops(trace, 2, 4)).rules(), ["requests.healthy"]);
    let mut unlike = with_loops(0, 3, 4);
    unlike[0]["name"] = "check".into();
    assert_eq!(judge(1, |_| unlike.clone()).rules(), ["requests.healthy"]);
    let poll = vec![span(0, (1, 0), "poll", SERVER, (0, 9000)), span(0, (2, 1), "auth", CLIENT, (0, 5))];
    let answer = judge(20, |trace| if trace == 0 { poll.clone() } else { with_loops(trace, 1, 12) });
    answer.assert_verdict("requests.repeated_calls", json!({"endpoint": "api: get"}));
}

#[test]
fn an_error_passes_through_a_handler_but_not_through_a_call_that_succeeds() {
    let origins = |kind| {
        let between = span(0, (2, 1), "handler", kind, (1, 9));
        let spans = [
            failed(span(0, (1, 0), "get", SERVER, (0, 10))),
            between,
            failed(span(0, (3, 2), "query", CLIENT, (2, 8))),
        ];
        open(otlp("api", spans)).answer().rows("requests.errors").len()
    };
    assert_eq!([origins(1), origins(CLIENT)], [1, 2]);
}

#[test]
fn an_error_that_all_requests_have_is_not_blamed_for_the_few_that_fail() {
    let request = |trace| {
        let (root, cache) =
            (span(trace, (1, 0), "get", SERVER, (0, 10)), failed(span(trace, (2, 1), "cache", CLIENT, (1, 2))));
        let query = span(trace, (3, 1), "query", CLIENT, (3, 8));
        if trace < 2 { vec![failed(root), cache, failed(query)] } else { vec![root, cache, query] }
    };
    judge(20, request).assert_verdict("requests.errors", json!({"span": "api: query", "failed": 2}));
}
