//! Which totals and rows stand for a run.

use serde_json::json;
use tracedrop_report::Query;

use super::saved::saved;
use super::{Files, folder, judged};
use crate::links::otlp::{SERVER, failed, requests, span};

/// A pause of 1 ms at each of these tenths of a second of uptime.
fn gc_log(tenths: impl Iterator<Item = u32>) -> Vec<u8> {
    let line = |(number, at): (usize, u32)| {
        let uptime = f64::from(at) / 10.0;
        format!(
            "[{uptime:.3}s][info][gc] GC({number}) Pause Young (Normal) (G1 Evacuation Pause) 9M->2M(64M) 1.000ms\n"
        )
    };
    tenths.enumerate().map(line).collect::<String>().into_bytes()
}

#[test]
fn a_gc_log_has_a_wall_time_only_if_collections_fill_its_run() {
    let forms: [fn(Vec<u8>) -> Vec<u8>; 2] = [|it| it, |it| saved(&it, &Query::default())];
    for form in forms {
        let against = |log| judged(&folder("a", [form(gc_log(1..41))]), &folder("b", [form(log)]), &[]);
        let (answer, (status, _)) = against(gc_log((1..41).map(|it| 2 * it)));
        assert_eq!((answer.cells("compare.totals", "name"), status), (json!([["Wall time"], ["Pause time"]]), 3));
        assert!(answer.findings()[0].contains("from 1.0% to 0.51%. A longer recording"), "{:?}", answer.findings());
        // A stall at the start is real time.
        assert_eq!(against(gc_log([1].into_iter().chain(31..70))).1.0, 3);
        for log in [gc_log((1..41).chain([400])), gc_log(100..140)] {
            let (answer, (status, _)) = against(log);
            assert_eq!((answer.cells("compare.totals", "name"), status), (json!([["Pause time"]]), 0));
            assert!(answer.rules().contains(&"compare.no_wall_time"));
        }
    }
}

/// A function at some line, which works for some microseconds and then sleeps for a second.
fn sleeper(line: u32, work: u32) -> Files {
    let span = |name, ts, dur| json!({"ph": "X", "name": name, "ts": ts, "dur": dur, "cat": "fee"});
    let events = [span(format!("main (app.py:{line})"), 0, work), span("time.sleep".to_owned(), work, 1_000_000)];
    folder("run", [json!({"traceEvents": events, "viztracer_metadata": {}}).to_string().into_bytes()])
}

#[test]
fn a_moment_of_work_in_a_long_run_fails_no_limit() {
    let (answer, (status, _)) = judged(&sleeper(5, 200), &sleeper(5, 400), &[]);
    assert_eq!((answer.rules(), status), (vec!["compare.totals"], 0));
    assert_eq!(answer.cells("compare.totals", "name after")[1], json!(["Work time", 400_000]));
    assert_eq!(judged(&sleeper(5, 200), &sleeper(5, 20_000), &[]).1.0, 3);
}

#[test]
fn a_moment_of_work_makes_no_shift() {
    let runs = folder("nightly", [[200; 6], [400; 6]].concat().into_iter().map(|work| sleeper(5, work).remove(0).1));
    assert_eq!(super::trend::trend(&runs).rules(), ["trend.steady"]);
}

#[test]
fn a_function_that_moved_is_the_same_span() {
    let answer = judged(&sleeper(5, 30_000), &sleeper(8, 30_000), &[]).0;
    assert_eq!(answer.cells("compare.work", "name self_change"), json!([["main (app.py:8)", 0]]));
}

/// Runs of a service whose main endpoint takes 100 ms. `failing` in ten of its requests fail at once.
fn service(count: i64, other: i64, failing: i64) -> Files {
    let run = |run: i64| {
        let request = |it: i64| match it % 2 {
            0 if it / 2 % 10 < failing => failed(span(1000 * run + it, (1, 0), "GET /orders", SERVER, (0, 99))),
            0 => span(1000 * run + it, (1, 0), "GET /orders", SERVER, (0, 100 + run % 2)),
            _ => span(1000 * run + it, (1, 0), "GET /user", SERVER, (0, other + run % 2)),
        };
        requests(60 + 2 * run, |it| vec![request(it)]).into_bytes()
    };
    folder("runs", (0..count).map(run))
}

#[test]
fn a_small_endpoint_that_gets_much_slower_leads_and_fails_the_limit() {
    for count in [1, 5] {
        let (answer, (status, _)) = judged(&service(count, 5, 0), &service(count, 15, 0), &[]);
        answer.assert_verdict("compare.change", json!({"name": "api: GET /user", "change": 10e6}));
        assert_eq!((status, judged(&service(count, 5, 0), &service(count, 5, 0), &[]).1.0), (3, 0));
    }
}

#[test]
fn requests_that_fail_pass_no_limit() {
    for count in [1, 5] {
        let (answer, (status, reasons)) = judged(&service(count, 5, 0), &service(count, 5, 6), &[]);
        assert_eq!((answer.rules()[0], status), ("compare.failures", 1));
        assert!(reasons.contains("of the requests failed, against 0% in the baseline"), "{reasons}");
        assert_eq!(judged(&service(count, 5, 6), &service(count, 5, 6), &[]).1.0, 0);
    }
}

#[test]
fn a_few_more_failures_may_be_chance() {
    assert_eq!(judged(&service(1, 5, 1), &service(1, 5, 3), &[]).1.0, 0);
}

#[test]
fn a_run_without_the_main_endpoint_passes_no_limit() {
    let renamed = service(1, 5, 0)
        .into_iter()
        .map(|(name, log)| (name, String::from_utf8(log).unwrap().replace("orders", "cart").into()));
    let (answer, (status, reasons)) = judged(&service(1, 5, 0), &renamed.collect(), &[]);
    assert!(status == 1 && reasons.contains("has no request of “api: GET /orders”"), "{reasons}");
    assert!(answer.rules().contains(&"compare.lost_endpoint"));
}

#[test]
fn a_flaky_endpoint_hides_no_failures_of_another() {
    let run = |failing: [i64; 2]| {
        let request = |it: i64| {
            let (name, fails) = if it < 20 { ("GET /rare", it < failing[0]) } else { ("GET /", it < 20 + failing[1]) };
            let span = span(it, (1, 0), name, SERVER, (0, 10));
            vec![if fails { failed(span) } else { span }]
        };
        folder("run", [requests(320, request).into_bytes()])
    };
    assert_eq!(judged(&run([2, 0]), &run([7, 60]), &[]).1.0, 1);
}
