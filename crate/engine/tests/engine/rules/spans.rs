//! The rules on any trace of spans, each on a synthetic trace that earns it and on a near miss.

mod python;
mod threads;
mod webpack;

use serde_json::{Value, json};

use crate::support::{Answer, Ask, open, open_in_corpus};

/// A span as its thread, its name, its start and its duration, in milliseconds.
type Call<'a> = (i64, &'a str, i64, i64);

fn events(category: &str, calls: &[Call<'_>]) -> String {
    let event = |&(tid, name, start, length): &Call<'_>| json!({"ph": "X", "pid": 1, "tid": tid, "cat": category, "name": name, "ts": start * 1000, "dur": length * 1000});
    Value::from_iter(calls.iter().map(event)).to_string()
}

fn answer(calls: &[Call<'_>]) -> Answer {
    open(events("", calls)).answer()
}

/// Calls that follow one another on thread 1.
fn in_a_row(name: &str, mut start: i64, lengths: impl IntoIterator<Item = i64>) -> Vec<Call<'_>> {
    let call = |length| {
        start += length;
        (1, name, start - length, length)
    };
    lengths.into_iter().map(call).collect()
}

const fn ms(milliseconds: i64) -> i64 {
    milliseconds * 1_000_000
}

#[track_caller]
fn assert_healthy(answer: &Answer) {
    assert_eq!(answer.rules(), ["spans.healthy"], "{:#?}", answer.findings());
}

#[track_caller]
fn assert_warning(answer: &Answer, rule: &str, figures: Value, words: &str) {
    answer.assert_verdict(rule, figures);
    assert_eq!(answer.verdict()["tone"], "warning");
    assert!(answer.findings()[0].contains(words), "{:#?}", answer.findings());
}

#[test]
fn the_all_clear_names_the_largest_cost_and_needs_five_spans() {
    let calls = |count| [vec![(1, "main", 0, 50)], in_a_row("parse", 0, vec![10; count])].concat();
    let healthy = answer(&calls(4));
    healthy.assert_verdict("spans.healthy", json!({"name": "parse", "caller": "main", "self": ms(40), "share": 0.8}));
    let rows = json!([["parse", "main", 4, ms(40), ms(40)], ["main", "(no caller)", 1, ms(50), ms(10)]]);
    assert_eq!(healthy.cells("spans.by_caller", "name caller count total self"), rows);
    assert_eq!(answer(&calls(3)).rules(), ["spans.most_time"]);
}

#[test]
fn many_queries_per_request_are_an_n_plus_one_and_a_few_are_not() {
    let requests = |queries: usize| {
        let request = |at: i64| [vec![(1, "load", at * 30, 30)], in_a_row("db_query", at * 30, vec![2; queries])];
        answer(&(0..5).flat_map(request).flatten().collect::<Vec<_>>())
    };
    let figures = json!({"name": "db_query", "caller": "load", "count": 50, "total": ms(100), "runs": 5});
    assert_warning(&requests(10), "spans.many_calls", figures, "about 10 each time");
    assert_healthy(&requests(9));
}

#[test]
fn names_that_differ_in_a_number_are_one_call_and_batches_are_no_fault() {
    let numbered = |name: &str| {
        let names: Vec<_> = (0..20).map(|id| format!("{name} {id}")).collect();
        answer(&(0..).zip(&names).map(|(at, name)| (1, name.as_str(), at * 5, 5)).collect::<Vec<_>>())
    };
    assert_warning(&numbered("fetch"), "spans.many_calls", json!({"name": "fetch N", "count": 20}), "N+1");
    assert_healthy(&numbered("fetch batch"));
}

#[test]
fn a_slow_call_is_a_warm_up_only_if_it_is_the_first() {
    let draws = |lengths: [i64; 6]| open(events("", &in_a_row("draw", 0, lengths)));
    let figures = json!({"name": "draw", "max": ms(100), "median": ms(10), "slow": 1});
    let mut warming = draws([100, 10, 10, 10, 10, 10]);
    assert_warning(&warming.answer(), "spans.warm_up", figures.clone(), "The first “draw” call took 100 ms, 66.7%");
    assert_healthy(&warming.between(ms(100), ms(150)));
    assert_warning(&draws([10, 10, 100, 10, 10, 10]).answer(), "spans.uneven", figures, "One “draw” call took 100 ms");
    assert_healthy(&draws([39, 10, 10, 10, 10, 10]).answer());
    assert_healthy(&draws([10, 10, 99, 10, 10, 10]).answer());
}

#[test]
fn calls_are_compared_only_with_those_of_the_same_caller() {
    let calls = [in_a_row("hash", 0, [5; 8]), vec![(1, "verify", 40, 200), (1, "hash", 40, 200)]].concat();
    assert_healthy(&answer(&calls));
}

#[test]
fn a_stall_is_found_among_more_calls_than_the_sample_holds() {
    let lengths = (0..5000).map(|at| if at == 1001 { 3000 } else { 1 });
    let figures = json!({"count": 5000, "max": ms(3000), "median": ms(1)});
    assert_warning(&answer(&in_a_row("append", 0, lengths)), "spans.uneven", figures, "5,000 calls");
}

#[test]
fn a_slowdown_is_steady_growth_and_not_one_step() {
    let growing = answer(&in_a_row("insert", 0, 1..=12));
    assert_warning(&growing, "spans.slowdown", json!({"first": ms(2), "last": ms(11)}), "slower and slower");
    assert_healthy(&answer(&in_a_row("insert", 0, [[2; 6], [11; 6]].concat())));
}

#[test]
fn a_start_up_dwarfs_the_steady_state() {
    let run = |load| answer(&[vec![(1, "load_model", 0, load)], in_a_row("predict", load, [20; 10])].concat());
    assert_warning(&run(300), "spans.start_up", json!({"total": ms(300)}), "10 calls of “predict”");
    assert_healthy(&run(290));
}

#[test]
fn a_long_gap_is_placed_between_its_neighbours() {
    let calls = |gap: i64| [in_a_row("read", 0, [35; 2]), in_a_row("write", 70 + gap, [23, 23, 24])].concat();
    assert_warning(&answer(&calls(60)), "spans.untraced", json!({"gap": ms(60)}), "between “read” and “write”");
    assert_healthy(&answer(&calls(59)));
    let wrapped = |gap| answer(&[vec![(1, "main", 0, 140 + gap)], calls(gap)].concat());
    assert_warning(&wrapped(60), "spans.untraced", json!({"name": "main", "self": ms(60)}), "“read” and “write”");
    assert_healthy(&wrapped(59));
}

#[test]
fn an_open_span_may_explain_a_gap_unless_it_is_the_tracers_own() {
    let rules = |open_span: &str| {
        let span = |name, ms: i64| json!({"ph": "X", "name": name, "ts": ms * 1000, "dur": 10_000});
        let begin = json!({"ph": "B", "name": open_span, "ts": 0});
        let events = json!([begin, span("read", 0), span("write", 500), span("close", 510)]);
        open(events.to_string()).answer().rules().contains(&"spans.untraced")
    };
    assert!(rules("sys.setprofile") && !rules("download"));
}

#[test]
fn a_server_that_is_idle_between_requests_is_healthy() {
    assert_healthy(&answer(&[0, 100, 500, 700, 800].map(|start| (1, "request", start, 10))));
}

#[test]
fn one_long_step_holds_a_build_up() {
    let configure = |length| {
        let calls = [in_a_row("include", 0, [250; 4]), vec![(1, "execute_process", 1000, length)]].concat();
        open(events("cmake", &calls)).answer()
    };
    assert_warning(&configure(1000), "spans.long_step", json!({"self": ms(1000)}), "“execute_process”");
    assert_healthy(&configure(999));
}

#[test]
fn timers_of_node_that_never_overlap_are_told_without_a_warning() {
    let timers = |step: i64| {
        let edge = |ph, id: i64, ts| json!({"ph": ph, "cat": "node,node.console", "name": format!("time::get {id}"), "id": id, "ts": ts});
        let edges = (0..10).flat_map(|id| [edge("b", id, id * step), edge("e", id, id * step + 100)]);
        let thread = [
            json!({"ph": "M", "tid": 1, "name": "thread_name", "args": {"name": "JavaScriptMainThread"}}),
            json!({"ph": "X", "tid": 1, "name": "RunTimers", "ts": 0, "dur": 1}),
        ];
        open(Value::from_iter(edges.chain(thread)).to_string()).answer()
    };
    timers(100).assert_finds("spans.serial_timers", json!({"name": "time::get N", "total": ms(1)}));
    assert_eq!(timers(100).alarms(), [""; 0]);
    timers(90).assert_silent("spans.serial_timers");
}

#[test]
fn the_rules_leave_a_producer_with_its_own_topic_and_a_filtered_trace_alone() {
    let calls = in_a_row("aten::mm", 0, [10, 10, 500, 10, 10, 10]);
    open(events("cpu_op", &calls)).answer().assert_silent("spans.uneven");
    assert_eq!(open(events("", &calls)).choosing(&[("spans.keep", "mm")]).rules(), ["spans.most_time"]);
}

#[test]
#[ignore = "needs the corpus"]
fn the_recorded_convoy_and_the_recorded_pool_are_told_apart() {
    let convoy = open_in_corpus("planted/viztracer-convoy.json.gz").answer();
    assert_warning(&convoy, "threads.lock", json!({"name": "record_audit (convoy.py:5)"}), "flush_audit_log");
    assert_healthy(&open_in_corpus("planted/viztracer-healthy.json.gz").answer());
    assert_healthy(&open_in_corpus("chrome-json/viztracer-threads.json").answer());
}
