//! Each finding, on a trace that earns it and on one that does not.

use serde_json::json;

use crate::support::{Ask, fixture, list, open, spans};

#[test]
fn the_top_cost_goes_by_self_time() {
    let answer = open(spans("1 build 0 10000; 1 link 1000 6000")).answer();
    answer.assert_finds("spans.most_time", json!({"name": "link", "self": 6_000_000, "count": 1, "share": 0.6}));
    assert_eq!(answer.findings(), ["“link” takes the most time: 6.00 ms of self time in 1 span, 60.0% of all work."]);
    assert_eq!(answer.0["findings"][0]["link"]["choices"]["detail.row"][0], "link");
}

#[test]
fn a_long_tail_of_brief_calls_needs_half_of_the_time() {
    let fast: String = (0..198).map(|n| format!("1 get {n} 1;")).collect();
    let answer = |slow| open(spans(&format!("{fast} 1 get 200 {slow}; 1 get 400 {slow}"))).answer();
    answer(140).assert_finds("spans.uneven", json!({"name": "get", "max": 140_000, "slow": 2}));
    assert_eq!(answer(98).rules(), ["spans.most_time"]);
}

#[test]
fn one_slow_span_is_told_from_its_fast_namesakes() {
    let answer = |slow| open(spans(&format!("1 get 0 2; 1 get 2 2; 1 get 4 2; 1 get 6 2; 1 get 8 {slow}"))).answer();
    answer(20).assert_finds("spans.uneven", json!({"name": "get", "max": 20_000, "median": 2_000}));
    let text = "One “get” call took 20.0 µs, 71.4% of the trace. The median of its 5 calls is 2.00 µs.";
    assert_eq!(answer(20).findings(), [text]);
    assert_eq!(answer(19).rules(), ["spans.most_time"]);
}

#[test]
fn parallel_and_overlapping_time_is_given_by_the_wall_clock() {
    open(spans("1 a 0 60; 2 a 20 60; 2 b 90 10"))
        .answer()
        .assert_finds("spans.most_time", json!({"self": 120_000, "count": 2, "share": 0.923, "wall": 80_000}));
    // The three crossing spans sum to 120 µs, but last 60.
    open(spans("1 a 0 40; 1 a 10 40; 1 a 20 40; 1 b 60 70"))
        .answer()
        .assert_finds("spans.most_time", json!({"name": "b", "self": 70_000}));
}

#[test]
fn a_straggler_outlasts_its_peers_and_an_even_pool_raises_no_alarm() {
    let answer = |last| open(spans(&format!("1 job 0 100; 2 job 0 100; 3 job 0 110; 4 job 0 {last}"))).answer();
    answer(200).assert_finds("threads.straggler", json!({"name": "Thread 4", "busy": 200_000, "median": 100_000}));
    assert_eq!(answer(120).alarms(), [""; 0]);
}

#[test]
fn time_off_the_cpu_counts_outermost_spans_once() {
    let answer = |cpu| {
        let span = |name, dur, tdur| json!({"ph": "X", "name": name, "ts": 0, "dur": dur, "tdur": tdur});
        open(json!([span("outer", 100, cpu), span("inner", 90, 10)]).to_string()).answer()
    };
    answer(20).assert_finds("threads.off_cpu", json!({"elapsed": 100_000, "cpu": 20_000}));
    assert_eq!(answer(20).cells("threads.busy", "elapsed cpu"), json!([[100_000, 20_000]]));
    assert_eq!(answer(60).alarms(), [""; 0]);
}

#[test]
fn cpu_time_in_a_range_comes_from_the_spans_inside_it() {
    let span = |name, ts, dur, tdur| json!({"ph": "X", "name": name, "ts": ts, "dur": dur, "tdur": tdur});
    let mut engine =
        open(json!([span("main", 0, 100, 20), span("sleep", 0, 80, 1), span("sum", 81, 18, 18)]).to_string());
    let answer = engine.between(80_500, 100_000);
    assert_eq!(answer.cells("threads.busy", "elapsed cpu"), json!([[18_000, 18_000]]));
    answer.assert_silent("threads.off_cpu");
}

#[test]
fn waits_wrappers_and_summaries_top_no_finding() {
    let mut engine = open(
        r#"[{"ph":"X","cat":"Trace","name":"PyTorch Profiler (0)","tid":9,"ts":0,"dur":1000},
            {"ph":"X","cat":"user_annotation","name":"step","tid":1,"ts":0,"dur":900},
            {"ph":"X","cat":"cpu_op","name":"aten::mm","tid":1,"ts":100,"dur":400},
            {"ph":"X","cat":"cuda_runtime","name":"cudaDeviceSynchronize","tid":1,"ts":150,"dur":300}]"#,
    );
    let answer = engine.answer();
    answer.assert_finds("spans.most_time", json!({"name": "aten::mm", "self": 100_000}));
    assert_eq!(answer.sum("threads.busy", "busy"), 100_000);
    assert_eq!((answer.sum("spans.by_name", "count"), answer.sum("spans.summaries", "count")), (3, 1));
}

#[test]
fn missing_data_is_said_before_any_cost() {
    let whole = spans("1 job 0 100; 2 job 0 100; 3 job 0 110; 4 job 0 900; 4 job 900 1");
    let answer = open(&whole[..whole.len() - 9]).answer();
    assert_eq!(answer.rules()[0], "data.lost");
    let weights: Vec<_> = list(&answer.0["findings"]).iter().map(|it| it["weight"].as_f64().unwrap()).collect();
    assert!(weights.len() > 2 && weights.is_sorted_by(|a, b| a >= b), "{weights:?}");
}

#[test]
fn a_cut_is_said_before_the_lack_of_pauses_that_it_causes() {
    assert_eq!(open(&fixture("no-joins.nettrace")[..120]).answer().rules(), ["data.lost", "data.no_pauses"]);
}

#[test]
fn a_trace_that_no_rule_can_judge_is_not_called_healthy() {
    let only_async =
        r#"[{"ph":"b","cat":"net","name":"fetch","id":1,"ts":0},{"ph":"e","cat":"net","name":"fetch","id":1,"ts":70}]"#;
    open(only_async).answer().assert_verdict("spans.unjudged", json!({"name": "fetch", "total": 70_000}));
    let only_counters =
        r#"[{"ph":"C","name":"queue","ts":0,"args":{"n":1}},{"ph":"C","name":"queue","ts":9,"args":{"n":2}}]"#;
    assert_eq!(open(only_counters).answer().rules(), ["spans.unjudged"]);
    assert_eq!(open(spans("1 job 0 100")).answer().rules(), ["spans.most_time"]);
}
