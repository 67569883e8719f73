//! How distributed traces become requests, and how requests are compared.

use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::otlp::*;
use super::{MS, assert_survives, path};
use crate::support::{Ask, compared, fixture, list, open, query, refusal, section, seeded, try_open};

#[test]
fn the_path_passes_over_a_parallel_call_and_over_what_nobody_waits_for() {
    for name in ["tiny-request.json", "tiny-request-proto.pb"] {
        let answer = open(fixture(name)).answer();
        let expected =
            json!({"shop: query": 30, "shop: cart": 25, "shop: checkout": 24, "shop: stock": 18, "shop: send": 3});
        assert_eq!(path(&answer), expected, "{name}");
        assert_eq!(answer.cells("links.by_kind", "kind count"), json!([["child", 5], ["follows", 1]]));
        answer.assert_verdict("requests.healthy", json!({"name": "shop: query"}));
    }
}

#[test]
fn skew_orphans_and_overhangs_are_repaired_and_counted() {
    let answer = open(fixture("tiny-jaeger-edges.json")).answer();
    assert_eq!(answer.problems(), json!({"clipped_span": 1, "orphan_span": 1, "outside_span": 1, "skewed_span": 1}));
    assert_eq!((answer.sum("path.by_name", "time"), &path(&answer)["store: skewed child"]), (400 * MS, &json!(40)));
}

#[test]
fn the_two_halves_of_a_zipkin_call_may_share_an_id() {
    let half = |id, parent, service, kind, shared, start: i64, duration: i64| {
        json!({"traceId": "a", "id": id, "parentId": parent, "name": "get", "kind": kind, "shared": shared,
            "timestamp": EPOCH / 1000 + start * 1000, "duration": duration * 1000, "localEndpoint": {"serviceName": service}})
    };
    let spans = [
        half("2", "1", "db", "CLIENT", false, 4, 3),
        half("1", "", "back", "SERVER", true, 2, 7),
        half("1", "", "front", "CLIENT", false, 0, 10),
    ];
    assert_eq!(path(&open(json!(spans).to_string()).answer()), json!({"back: get": 4, "db: get": 3, "front: get": 3}));
    assert_eq!(open(fixture("search.zipkin.json")).answer().sum("requests.by_endpoint", "count"), 1);
    assert!(refusal(r#"[{"traceId":"a","id":"b","binaryAnnotations":[]}]"#).contains("version 1 of Zipkin's format"));
}

#[test]
fn an_error_without_a_message_fails_its_request_in_zipkin_and_in_jaeger() {
    for (status, failed) in [("ERROR", 1), ("OK", 0)] {
        let zipkin = json!([{"traceId": "a", "id": "1", "timestamp": EPOCH / 1000, "duration": 5, "tags": {"otel.status_code": status}}]);
        let span = json!({"traceID": "a", "spanID": "1", "operationName": "get", "startTime": EPOCH / 1000, "duration": 5,
            "tags": [{"key": "otel.status_code", "type": "string", "value": status}]});
        for file in [zipkin, json!({"data": [{"traceID": "a", "spans": [span], "processes": {}}]})] {
            assert_eq!(open(file.to_string()).answer().sum("requests.by_endpoint", "failed"), failed);
        }
    }
}

#[test]
fn ids_keep_all_their_bits_in_hexadecimal_and_in_base64() {
    let ids = |trace: &str, id: &str, parent: &str, name: &str, times| {
        let mut span = span(0, (0, 0), name, SERVER, times);
        (span["traceId"], span["spanId"], span["parentSpanId"]) = (json!(trace), json!(id), json!(parent));
        span
    };
    let spans = [
        ids("ffffffffffffffff0000000000000001", "fffffffffffffff1", "", "root", (0, 10)),
        ids("//////////8AAAAAAAAAAQ==", "//////////I=", "//////////E=", "child", (2, 6)),
        ids("fffffffffffffffe0000000000000001", "fffffffffffffff3", "fffffffffffffff1", "stranger", (6, 8)),
    ];
    let answer = open(otlp("api", spans)).answer();
    assert_eq!(
        (path(&answer), answer.problems()),
        (json!({"api: root": 6, "api: child": 4}), json!({"orphan_span": 1}))
    );
    assert_eq!(answer.cells("requests.slowest", "trace_id"), json!([["ffffffffffffffff0000000000000001"]]));
}

#[test]
fn the_files_of_several_services_are_one_bag_and_a_retried_span_counts_once() {
    let call = span(0, (2, 1), "query", SERVER, (2, 6));
    let (front, back) = (otlp("front", [span(0, (1, 0), "get", SERVER, (0, 10))]), otlp("db", [call.clone(), call]));
    let answer = try_open(&[("db.jsonl", back.as_bytes()), ("front.jsonl", front.as_bytes())]).unwrap().answer();
    assert_eq!(
        (path(&answer), answer.problems()),
        (json!({"front: get": 6, "db: query": 4}), json!({"duplicate_span": 1}))
    );
}

#[test]
fn a_span_in_two_formats_counts_once_although_zipkin_rounds_its_times() {
    let mut exact = span(0, (1, 0), "GET", SERVER, (0, 10));
    (exact["traceId"], exact["spanId"]) = (json!("a"), json!("1"));
    exact["endTimeUnixNano"] = json!((EPOCH + 10 * MS + 600).to_string());
    let requests = |duration: i64| {
        let zipkin =
            json!([{"traceId": "a", "id": "1", "name": "get", "timestamp": EPOCH / 1000, "duration": duration}]);
        let files = [otlp("api", [exact.clone()]), zipkin.to_string()];
        let mut engine = try_open(&[("a.jsonl", files[0].as_bytes()), ("b.json", files[1].as_bytes())]).unwrap();
        engine.answer().sum("requests.by_endpoint", "count")
    };
    assert_eq!([requests(10_001), requests(10_005)], [1, 2]);
}

#[test]
fn the_console_exporters_spans_may_lie_among_the_programs_output() {
    let printed = |id: u32, parent: Value, service, status, [start, end]: [u32; 2]| {
        let time = |ms| format!("2027-01-04T19:05:23.{ms:03}000Z");
        let context = json!({"trace_id": format!("0x{:032x}", 7), "span_id": format!("0x{id:016x}")});
        let rest =
            json!({"kind": "SpanKind.SERVER", "parent_id": parent, "start_time": time(start), "end_time": time(end),
            "status": {"status_code": status}, "resource": {"attributes": {"service.name": service}}})
            .to_string();
        format!("{{\n    \"name\": \"get\",\n    \"context\": {context},\n    {}\n}}\n", &rest[1..rest.len() - 1])
    };
    let [child, root] = [
        printed(2, json!("0x0000000000000001"), "db", "UNSET", [2, 6]),
        printed(1, Value::Null, "api", "ERROR", [0, 10]),
    ];
    let other = " * Serving Flask app\n[INFO] ready\n{\"name\": \"log\"}\n{'id': 7}\n[ 50% Processing... ";
    for text in [
        child.clone() + &root,
        (child.clone() + &root).replace('\n', "  \r\n"),
        [other, &child, other, &root, other].concat(),
    ] {
        let answer = open(&text).answer();
        assert_eq!(crate::support::open_in_chunks(text.as_bytes(), 3).unwrap().answer().tables(), answer.tables());
        assert_eq!(path(&answer), json!({"api: get": 6, "db: get": 4}));
        assert_eq!(answer.sum("requests.by_endpoint", "failed"), 1);
        assert!(answer.problems().as_object().unwrap().keys().all(|kind| kind == "other_output"));
    }
    assert_eq!(open(root.clone() + &child.replace("\"context\":", "oops") + &root).answer().problems()["damaged"], 1);
    assert_eq!(open(root + &child[..90]).answer().problems()["truncated"], 1);
}

#[test]
fn a_comparison_tells_more_calls_from_slower_calls() {
    let run = |calls: i64, each: i64| {
        let root = span(0, (1, 0), "get", SERVER, (0, calls * each + 2));
        let queries = (0..calls).map(|n| span(0, (2 + n, 1), "query", SERVER, (1 + n * each, 1 + (n + 1) * each)));
        open(otlp("api", queries.chain([root]).collect::<Vec<_>>()))
    };
    compared(run(1, 5), run(4, 5), &[])
        .assert_verdict("compare.more_calls", json!({"name": "api: query", "before": 1.0, "after": 4.0}));
    compared(run(1, 5), run(2, 50), &[]).assert_silent("compare.more_calls");
}

#[test]
fn a_damaged_line_costs_only_itself() {
    let line = |trace| otlp("api", [span(trace, (1, 0), "get", SERVER, (0, 10))]);
    let answer =
        open([line(0), "{\"resourceSpans\":[{oops\n".to_owned(), line(1), line(2)[..90].to_owned()].concat()).answer();
    assert_eq!(
        (answer.sum("requests.by_endpoint", "count"), answer.problems()),
        (2, json!({"damaged": 1, "truncated": 1}))
    );
}

#[test]
fn a_cycle_of_parents_and_a_very_deep_request_both_end() {
    let cycle = open(otlp("api", [span(0, (1, 2), "a", 1, (0, 10)), span(0, (2, 1), "b", 1, (0, 10))])).answer();
    assert_eq!((cycle.sum("path.by_name", "time"), cycle.problems()), (10 * MS, json!({"parent_cycle": 1})));
    let deep = (1..=20_000).map(|id| span(0, (id, id - 1), "level", 1, (id, 50_000 - id)));
    let mut engine = open(otlp("api", deep));
    assert_eq!(path(&engine.answer()), json!({"api: level": 49_998}));
    assert_eq!(list(&section(&mut engine, "request", &query(&[])).block("request.waterfall")["lanes"]).len(), 120);
}

#[test]
fn a_kind_and_a_status_may_be_written_with_a_decimal_point() {
    let file = otlp("api", [failed(span(0, (1, 0), "get", CLIENT, (0, 9)))]);
    let engine = open(file.replace(r#""kind":3"#, r#""kind":3.0"#).replace(r#""code":2"#, r#""code":2.0"#));
    let facts = engine.trace().requests.member(0).facts;
    assert_eq!((facts.kind, facts.is_error), (tracedrop_trace::SpanKind::Client, true));
}

#[test]
fn a_trace_may_go_on_after_thousands_of_other_spans() {
    let first = span(0, (1, 0), "early", SERVER, (0, 30));
    let others = (1..5000).map(|trace| span(trace, (1, 0), "other", SERVER, (0, 1)));
    let engine = open(otlp("api", [first].into_iter().chain(others).chain([span(0, (2, 1), "late", 1, (5, 9))])));
    let sizes: Vec<_> = engine.trace().requests.all.iter().map(|request| request.rows.len()).collect();
    assert_eq!((sizes.len(), sizes[0], sizes.iter().sum::<usize>()), (5000, 2, 5001));
}

#[test]
fn starts_that_are_rounded_to_milliseconds_are_neither_overlap_nor_skew() {
    let later = |mut span: Value, nanoseconds: i64| {
        span["endTimeUnixNano"] =
            json!(span["endTimeUnixNano"].as_str().unwrap().parse::<i64>().unwrap() + nanoseconds);
        span
    };
    let call = |n: i64| {
        let (client, server) = (
            span(0, (n + 2, 1), "GET", CLIENT, (10 * n, 10 * n + 10)),
            span(0, (n + 20, n + 2), "item", SERVER, (10 * n + 1, 10 * n + 10)),
        );
        [later(client, 300_000), later(server, 600_000)]
    };
    let answer = open(otlp("api", (0..5).flat_map(call).chain([span(0, (1, 0), "get", SERVER, (0, 60))]))).answer();
    answer.assert_verdict("requests.repeated_calls", json!({"calls": 5}));
    assert_eq!((answer.problems(), &path(&answer)["api: item"]), (json!({}), &json!(45)));
}

#[test]
fn requests_are_grouped_by_an_attribute() {
    let file = requests(5, |trace| {
        let root = span(trace, (1, 0), "get", SERVER, (0, 10 + trace));
        let root = if trace < 4 { with(root, "tenant", ["a", "b"][trace as usize % 2]) } else { root };
        vec![root, span(trace, (2, 1), "query", CLIENT, (1, 9))]
    });
    let mut loader = tracedrop_engine::Engine::loader_for(&query(&[("spans.group_by", "arg:tenant")]));
    loader.read("trace", &mut file.as_bytes());
    let answer = tracedrop_engine::Engine::new(loader).unwrap().choosing(&[("spans.group_by", "arg:tenant")]);
    let expected = json!([["b", 2, 12 * MS], ["a", 2, 11 * MS], ["(without it)", 1, 14 * MS]]);
    assert_eq!(answer.cells("requests.by_group", "name count median"), expected);
}

#[test]
fn the_timeline_keeps_the_spans_of_a_request_together() {
    // Each request starts 10 ms after the one before, so the third can take the place of the first.
    let file = requests(3, |trace| {
        let at = (10 - 10_000) * trace;
        vec![
            span(trace, (1, 0), "get", SERVER, (at, at + 20)),
            span(trace, (2, 1), "query", CLIENT, (at + 12, at + 18)),
        ]
    });
    let answer = crate::support::section(&mut open(file), "timeline", &query(&[]));
    let starts = |lane: &Value| {
        Value::from_iter(list(&lane["bars"]).iter().map(|bar| bar["start"].as_f64().unwrap() as i64 / MS))
    };
    let lanes = Value::from_iter(list(&answer.block("timeline.lanes")["lanes"]).iter().map(starts));
    assert_eq!(lanes, json!([[0, 20], [12, 32], [10], [22]]));
}

#[test]
fn a_comparison_leads_with_new_failures_and_a_longer_tail() {
    let run = |slow: i64, status: fn(Value) -> Value| {
        let root = |trace| span(trace, (1, 0), "get", SERVER, (0, if trace < 2 { slow } else { 10 }));
        open(requests(20, |trace| vec![if trace == 5 { status(root(trace)) } else { root(trace) }]))
    };
    assert_eq!(compared(run(10, |it| it), run(15, failed), &[]).alarms(), ["compare.failures", "compare.tail"]);
    assert!(compared(run(10, failed), run(14, failed), &[]).alarms().is_empty());
}

#[test]
fn a_comparison_sets_one_request_against_one_whatever_their_numbers() {
    let run = |count, time: i64| {
        open(requests(count, |trace| {
            vec![span(trace, (1, 0), "get", SERVER, (0, 10 + time)), span(trace, (2, 1), "db", 1, (5, 5 + time))]
        }))
    };
    let answer = compared(run(30, 20), run(7, 50), &[]);
    assert_eq!(answer.cells("compare.path_by_name", "name total_change")[0], json!(["api: db", 30 * MS]));
    answer.assert_verdict("compare.totals", json!({"before": 30 * MS, "after": 60 * MS}));
}

#[test]
fn an_endpoint_that_becomes_the_main_one_is_judged_and_has_no_path_in_common_with_the_old_one() {
    let run = |length| {
        let root = |trace| if trace % 2 == 0 { ("get", 30) } else { ("consume", length) };
        open(requests(40, |trace| vec![span(trace, (1, 0), root(trace).0, SERVER, (0, root(trace).1))]))
    };
    let answer = compared(run(5), run(65), &[]);
    assert_eq!(answer.cells("compare.totals", "before after"), json!([[5 * MS, 65 * MS], [30 * MS, 30 * MS]]));
    assert!(!answer.findings().concat().contains("vanished"));
}

#[test]
fn a_renamed_endpoint_has_not_become_faster() {
    let run = |name, length| open(requests(30, |trace| vec![span(trace, (1, 0), name, SERVER, (0, length))]));
    compared(run("old", 10), run("new", 90), &[]).assert_silent("compare.totals");
}

proptest! {
    #![proptest_config(seeded(96))]

    /// Parents, kinds and times are all arbitrary, so there are cycles, orphans, skew and overhangs.
    #[test]
    fn the_pieces_of_a_path_add_up_to_its_request(rows in vec((0..14i64, 1..6i64, 0..40i64, 0..40i64), 1..12)) {
        let spans = rows.iter().zip(1..).map(|(&(parent, kind, start, length), id)| {
            span(0, (id, parent), ["a", "b", "c"][id as usize % 3], kind, (start, start + length))
        });
        let mut engine = open(otlp("api", spans));
        let members: usize = engine.trace().requests.all.iter().map(|request| request.rows.len()).sum();
        prop_assert_eq!(members, rows.len());
        for endpoint in engine.answer().rows("requests.by_endpoint") {
            let choices = [("requests.group", endpoint["name"].as_str().unwrap())];
            let (answer, one) = (engine.choosing(&choices), section(&mut engine, "request", &query(&choices)));
            prop_assert_eq!(&json!(answer.sum("requests.path", "time")), &endpoint["total"]);
            // One request is always walked, while an endpoint's path has a short cut.
            if endpoint["count"] == 1 {
                prop_assert_eq!(answer.cells("requests.path", "name time"), one.cells("request.path", "name time"));
            }
        }
    }

    #[test]
    fn ids_keep_all_their_bits(trace in 1..=u128::MAX, id in 1..=u64::MAX) {
        let mut root = span(0, (1, 0), "get", SERVER, (0, 9));
        (root["traceId"], root["spanId"]) = (json!(format!("{trace:032X}")), json!(format!("{id:x}")));
        let engine = open(otlp("api", [root]));
        let requests = &engine.trace().requests;
        prop_assert_eq!((requests.all[0].trace, requests.member(0).facts.id), ([(trace >> 64) as u64, trace as u64], id));
    }

    #[test]
    fn damage_and_chunks_do_no_harm(file in 0..4usize, cut: usize, damage: usize, chunk in 1..700usize) {
        let name = ["tiny-request.json", "tiny-request-proto.pb", "tiny-jaeger-edges.json", "search.zipkin.json"][file];
        assert_survives(&fixture(name), cut, damage, chunk);
    }
}

#[test]
fn a_server_span_that_is_closed_late_stays_after_the_wait_for_it() {
    let start_of_server = |times| {
        let file = otlp("api", [span(0, (1, 0), "call", CLIENT, (100, 200)), span(0, (2, 1), "serve", SERVER, times)]);
        let answer = crate::support::section(&mut open(file), "request", &query(&[]));
        answer.block("request.waterfall")["lanes"][1]["bars"][0]["start"].as_f64().unwrap() as i64 / MS
    };
    // A span that lies wholly outside says nothing about its place, so it is centred.
    assert_eq!([(185, 205), (500, 520), (90, 110)].map(start_of_server), [80, 40, 40]);
}
