//! The timeline and the flame graph.

use itertools::Itertools;
use proptest::prelude::*;
use serde_json::{Value, json};
use tracedrop_engine::Engine;
use tracedrop_report::{LaneWindow, Query, Range};

use crate::support::{Answer, list, open, query, section, seeded, spans};

const CALLS: &str = "1 main 0 100; 1 a 0 40; 1 leaf 0 10; 1 b 50 30; 1 leaf 50 20; 2 main 0 20; 2 a 0 20";

fn bars(answer: &Answer, chart: &str) -> Vec<Vec<(String, f64, f64)>> {
    let bar = |bar: &Value| {
        (
            bar["label"].as_str().unwrap().to_owned(),
            bar["start"].as_f64().unwrap() / 1e3,
            bar["end"].as_f64().unwrap() / 1e3,
        )
    };
    list(&answer.block(chart)["lanes"]).iter().map(|lane| list(&lane["bars"]).iter().map(bar).collect()).collect()
}

fn flame(choices: &[(&str, &str)]) -> Value {
    let rows = bars(&section(&mut open(spans(CALLS)), "flame", &query(choices)), "flame.graph");
    rows[1..]
        .iter()
        .map(|row| row.iter().map(|(name, start, end)| format!("{name} {start}-{end}")).collect::<Vec<_>>().join(", "))
        .collect()
}

#[test]
fn a_flame_graph_merges_call_paths_in_both_directions() {
    assert_eq!(flame(&[]), json!(["main 0-120", "a 0-60, b 60-90", "leaf 0-10, leaf 60-80"]));
    assert_eq!(
        flame(&[("flame.direction", "up")]),
        json!([
            "a 0-50, main 50-80, leaf 80-110, b 110-120",
            "main 0-50, b 80-100, a 100-110, main 110-120",
            "main 80-100, main 100-110"
        ])
    );
    assert_eq!(flame(&[("spans.leave_out", "/^[ab]$/")]), json!(["main 0-60", "leaf 0-30"]));
    assert_eq!(flame(&[("flame.focus", "down/0/3")]), json!(["main 0-30", "b 0-30", "leaf 0-20"]));
}

#[test]
fn a_search_lists_and_marks_its_matches() {
    let answer = section(&mut open(spans(CALLS)), "timeline", &query(&[("timeline.find", "LEAF")]));
    assert_eq!(answer.cells("timeline.found", "start duration"), json!([[50_000, 20_000], [0, 10_000]]));
    assert_eq!(answer.block("timeline.lanes")["lanes"][0]["ticks"], json!([0.0, 50_000.0]));
}

#[test]
fn a_search_finds_the_function_that_a_browser_calls() {
    let args = json!({"data": {"functionName": "onClick", "url": "app.js", "lineNumber": 7}});
    let call =
        json!([{"ph": "X", "cat": "devtools.timeline", "name": "FunctionCall", "ts": 0, "dur": 9, "args": args}]);
    let answer = section(&mut open(call.to_string()), "timeline", &query(&[("timeline.find", "onclick")]));
    assert_eq!(answer.cells("timeline.found", "duration"), json!([[9000]]));
}

#[test]
fn async_spans_follow_the_grouping() {
    use crate::links::otlp::{SERVER, requests, span, with};
    let tenant =
        |n: i64| vec![with(span(n, (1, 0), "GET /", SERVER, (0, 10)), "tenant", if n < 3 { "a" } else { "b" })];
    let query = query(&[("spans.group_by", "arg:tenant")]);
    let mut loader = Engine::loader_for(&query);
    loader.read("spans", &mut requests(4, tenant).as_bytes());
    let answer = section(&mut Engine::new(loader).unwrap(), "spans", &query);
    assert_eq!(answer.cells("spans.async_groups", "name total"), json!([["a", 30_000_000], ["b", 10_000_000]]));
}

#[test]
fn bars_follow_the_screen_and_not_the_trace() {
    let tiny: String = (0..50_000).map(|n| format!("1 tiny {} 1;", 2 * n + n / 25_000 * 50_000)).collect();
    let drawn = bars(
        &section(&mut open(spans(&(tiny + "1 wide 50000 50000"))), "timeline", &Query::default()),
        "timeline.lanes",
    );
    assert_eq!(drawn[0].iter().map(|bar| bar.0.as_str()).dedup().collect::<Vec<_>>(), ["", "wide", ""]);
    assert!(drawn[0].len() < 200, "{}", drawn[0].len());
}

#[test]
fn a_search_passes_over_hidden_threads_and_filtered_spans() {
    let found = |choice| {
        let answer = section(&mut open(spans(CALLS)), "timeline", &query(&[("timeline.find", "/^(a|b)$/"), choice]));
        answer.cells("timeline.found", "name duration")
    };
    assert_eq!(found(("timeline.threads", "1/2")), json!([["a", 20_000]]));
    assert_eq!(found(("spans.leave_out", "/^a$/")), json!([["b", 30_000]]));
}

#[test]
fn an_area_on_a_collapsed_process_covers_its_threads_and_async_spans_have_no_self_time() {
    let span = |pid, tid, dur| json!({"ph": "X", "name": "a", "pid": pid, "tid": tid, "ts": 0, "dur": dur});
    let edge = |ph, ts| json!({"ph": ph, "cat": "c", "name": "fetch", "id": 1, "pid": 2, "ts": ts});
    let trace = json!([span(1, 1, 10), span(1, 2, 20), span(2, 3, 40), edge("b", 0), edge("e", 30)]).to_string();
    let area = |rows| {
        let choices = [("timeline.collapsed", "g0"), ("timeline.area", rows)];
        section(&mut open(&trace), "timeline", &query(&choices)).cells("timeline.area", "name self total count")
    };
    assert_eq!(area("0/40000/0/0"), json!([["a", 30_000, 30_000, 2]]));
    assert_eq!(area("0/40000/2/3"), json!([["a", 40_000, 40_000, 1], ["fetch", null, 30_000, 1]]));
}

#[test]
fn an_area_on_a_cpu_ranks_the_threads_that_ran() {
    let switch = |time, old: u32, new: u32| {
        format!(
            "t{old}-{old} [000] d..2 {time}: sched_switch: prev_comm=t{old} prev_pid={old} prev_prio=120 prev_state=S ==> \
             next_comm=t{new} next_pid={new} next_prio=120\n"
        )
    };
    let trace = [switch("1.000000", 9, 1), switch("1.000010", 1, 2), switch("1.000040", 2, 9)].concat();
    let answer = section(&mut open(trace), "timeline", &query(&[("timeline.area", "5000/30000/0/0")]));
    assert_eq!(answer.cells("timeline.running", "running"), json!([[20_000], [5000]]));
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn every_span_of_a_few_pixels_is_drawn_at_its_depth(
        nests in prop::collection::vec((0..30, prop::collection::vec((0..3, prop_oneof![1..3, 1..400]), 1..5)), 1..30),
        from in 0..1500i64,
        length in 1..4000i64,
    ) {
        let (mut now, mut all) = (0, Vec::new());
        for (gap, margins) in nests {
            let (mut start, mut end) = (now + gap, now + gap + margins.iter().map(|(before, after)| before + after).sum::<i32>());
            now = end;
            for (depth, (before, after)) in margins.into_iter().enumerate() {
                all.push((depth, f64::from(start), f64::from(end)));
                (start, end) = (start + before, end - after);
            }
        }
        let text: String = all.iter().map(|(depth, start, end)| format!("1 d{depth} {start} {};", end - start)).collect();
        let mut engine = open(spans(&format!("2 frame 0 60000; {text}")));
        let query = Query { range: Some(Range { from_ns: from * 1000, to_ns: (from + length) * 1000 }), width: 100, ..query(&[("timeline.threads", "1/1")]) };
        let (drawn, pixel) = (bars(&section(&mut engine, "timeline", &query), "timeline.lanes"), length as f64 / 100.0);
        for (depth, start, end) in all {
            if end.min((from + length) as f64) - start.max(from as f64) >= 3.0 * pixel {
                prop_assert!(drawn[depth].contains(&(format!("d{depth}"), start, end)), "{depth} {start} {end} {drawn:?}");
            }
        }
    }
}

/// The timeline as the page asks for it.
fn window(engine: &mut Engine, first: usize, count: usize, choices: &[(&str, &str)]) -> Answer {
    section(engine, "timeline", &Query { window: Some(LaneWindow { first, count }), ..query(choices) })
}

fn lane_names(answer: &Answer) -> Value {
    list(&answer.block("timeline.lanes")["lanes"]).iter().map(|lane| lane["name"].clone()).collect()
}

#[test]
fn every_one_of_many_overlapping_spans_has_a_lane_and_only_the_window_is_drawn() {
    let edge = |index: usize| json!({"ph": if index < 5000 { "b" } else { "e" }, "cat": "c", "name": "r", "id": index % 5000, "ts": index});
    let crossing: String = (0..5000).map(|start| format!("1 r {start} 5000;")).collect();
    for trace in [Value::from_iter((0..10_000).map(edge)).to_string(), spans(&crossing)] {
        let lanes = bars(&window(&mut open(trace), 4997, 3, &[]), "timeline.lanes");
        assert_eq!(lanes, [4997.0, 4998.0, 4999.0].map(|start| [("r".to_owned(), start, start + 5000.0)]));
    }
}

#[test]
fn a_stack_is_drawn_at_any_depth() {
    let mut engine =
        open(spans(&(0..300).map(|depth| format!("1 d{depth} {depth} {};", 1000 - 2 * depth)).collect::<String>()));
    assert_eq!(bars(&window(&mut engine, 250, 1, &[]), "timeline.lanes"), [[("d250".to_owned(), 250.0, 750.0)]]);
    let detail = section(&mut engine, "detail", &query(&[("detail.span", "250")]));
    assert!(bars(&detail, "detail.surroundings").concat().iter().any(|bar| bar.0 == "d250"));
}

fn two_processes() -> Engine {
    let span = |pid, name, ts, dur| json!({"ph": "X", "pid": pid, "tid": pid, "name": name, "ts": ts, "dur": dur});
    let counter = |ts, value| json!({"ph": "C", "pid": 2, "name": "heap", "ts": ts, "args": {"heap": value}});
    let instant = json!({"ph": "i", "pid": 2, "tid": 2, "name": "ping", "ts": 30});
    open(
        json!([
            span(1, "a", 0, 100),
            span(1, "b", 20, 40),
            span(2, "b", 50, 50),
            instant,
            counter(0, 2),
            counter(50, 8)
        ])
        .to_string(),
    )
}

#[test]
fn rows_are_grouped_by_process_and_can_be_collapsed_and_pinned() {
    let names = |choices| lane_names(&window(&mut two_processes(), 0, 30, choices));
    let (first, second) = ("Thread 1", "Thread 2");
    let names_of =
        |all: Value| json!(list(&all).iter().map(|it| it.as_str().unwrap().split(" (").next()).collect::<Vec<_>>());
    assert_eq!(names_of(names(&[])), json!(["Process 1", first, "", "Process 2", second, "", "heap"]));
    assert_eq!(
        names_of(names(&[("timeline.collapsed", "0"), ("timeline.collapsed", "g1")])),
        json!(["Process 1", first, "Process 2"])
    );
    assert_eq!(
        names_of(names(&[("timeline.pinned", "2")])),
        json!(["heap", "Process 1", first, "", "Process 2", second, ""])
    );

    let counter = window(&mut two_processes(), 6, 1, &[]);
    let heights = list(&counter.block("timeline.lanes")["lanes"][0]["bars"]).iter().map(|bar| &bar["height"]);
    assert_eq!(json!(heights.collect::<Vec<_>>()), json!([0.25, 1.0]));
}

#[test]
fn an_area_counts_the_time_inside_it_on_its_tracks() {
    let area = |value| {
        section(&mut two_processes(), "timeline", &query(&[("timeline.area", value)]))
            .cells("timeline.area", "name self total count")
    };
    assert_eq!(area("40000/70000/0/0"), json!([["b", 20_000, 20_000, 1], ["a", 10_000, 30_000, 1]]));
    assert_eq!(area("70000/40000/1/0")[0], json!(["b", 40_000, 40_000, 2]));
}

#[test]
fn a_search_finds_instants_and_subjects_and_steps_through_them_in_time() {
    let step = |button: &str, from| {
        let answer = window(&mut two_processes(), 0, 9, &[("timeline.find", "/b|ping/i"), ("timeline.span", from)]);
        answer.blocks().find(|block| block["text"] == button).unwrap()["link"]["choices"]["timeline.span"][0].clone()
    };
    assert_eq!(["", "1", "i0", "2"].map(|from| step("Next", from)), ["1", "i0", "2", "1"].map(Value::from));
    assert_eq!(["1", "2"].map(|from| step("Previous", from)), ["2", "i0"].map(Value::from));

    let header = json!({"ph": "X", "name": "Source", "ts": 0, "dur": 9, "args": {"detail": "/usr/include/regex"}});
    let mut clang = open(json!({"traceEvents": [header], "beginningOfTime": 1}).to_string());
    let answer = section(&mut clang, "timeline", &query(&[("timeline.find", "regex")]));
    assert_eq!(answer.cells("timeline.found", "about"), json!([["/usr/include/regex"]]));
    assert_eq!(bars(&answer, "timeline.lanes")[0][0].0, "Source: /usr/include/regex");
}

#[test]
fn a_category_has_one_hue_on_the_timeline_and_in_the_flame_graph() {
    let span =
        |(ts, (name, cat)): (u32, (&str, &str))| json!({"ph": "X", "name": name, "cat": cat, "ts": 10 * ts, "dur": 9});
    let names = [("a", "net"), ("b", "net"), ("c", "disk"), ("d", "gpu")];
    let mut engine = open(Value::from_iter((0..).zip(names).map(span)).to_string());
    let colors = |answer: Answer, chart, lane: usize| -> Vec<_> {
        list(&answer.block(chart)["lanes"][lane]["bars"]).iter().map(|bar| bar["color"].as_u64().unwrap()).collect()
    };
    let on_timeline = colors(window(&mut engine, 0, 9, &[]), "timeline.lanes", 0);
    assert_eq!(on_timeline.iter().map(|color| color % 10).collect::<Vec<_>>(), [0, 0, 1, 2]);
    assert_eq!(on_timeline, colors(section(&mut engine, "flame", &Query::default()), "flame.graph", 1));
}
