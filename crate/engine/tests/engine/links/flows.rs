//! Flows in Chrome JSON and in Perfetto, and how the timeline and a span's detail show them.

use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::{MS, path};
use crate::support::{Ask, fixture, list, open, query, section, seeded};

fn span(tid: i64, name: &str, start: i64, length: i64) -> Value {
    json!({"ph": "X", "name": name, "tid": tid, "ts": start * 1000, "dur": length * 1000})
}

/// Each end is a thread and a time in milliseconds.
fn flow(id: usize, from: (i64, i64), to: (i64, i64)) -> [Value; 2] {
    [("s", from), ("f", to)]
        .map(|(ph, (tid, ms))| json!({"ph": ph, "bp": "e", "name": "post", "id": id, "tid": tid, "ts": ms * 1000}))
}

#[test]
fn the_path_stays_on_a_worker_that_was_busy_when_its_work_arrived() {
    let answer = open(fixture("tiny-flows.json")).answer();
    assert_eq!(path(&answer), json!({"resize": 45, "decode": 34, "collect": 10, "(flow wait)": 7, "submit": 4}));
    answer.assert_verdict("path.bound", json!({"name": "resize", "length": 100 * MS}));
}

#[test]
fn each_form_of_flow_finds_its_span_or_is_counted() {
    let answer = open(fixture("tiny-flow-binding.json")).answer();
    let pairs = answer
        .rows("links.by_pair")
        .into_iter()
        .map(|row| format!("{} {}", row["source"], row["target"]).replace('"', ""));
    let expected = "first step|inner next|producer relay|relay reader one|relay reader two|step last|text id text end|\
                    use one got one|use two got two";
    assert_eq!(pairs.collect::<Vec<_>>().join("|"), expected);
    assert_eq!(answer.problems(), json!({"flow_no_span": 1, "flow_no_start": 2}));
    let proto = open(fixture("tiny-flows-proto.pftrace")).answer();
    assert_eq!((proto.sum("links.by_kind", "count"), &path(&proto)["(flow wait)"]), (5, &json!(14)));
}

#[test]
fn waits_in_a_queue_warn_from_two_fifths_of_the_path_on() {
    let answer = |wait: i64| {
        let spans = [span(1, "post", 0, 30), span(2, "work", 30 + wait, 30)];
        open(json!([spans, flow(1, (1, 30), (2, 30 + wait))].concat()).to_string()).answer()
    };
    answer(40).assert_verdict("path.queued", json!({"waited": 40 * MS}));
    answer(39).assert_silent("path.queued");
}

#[test]
fn a_span_shows_its_links_its_own_path_and_its_arrows() {
    let mut engine = open(fixture("tiny-flows.json"));
    let trace = engine.trace();
    let resize = trace
        .spans
        .rows(0..trace.spans.len())
        .position(|(_, span)| trace.name_of(span.label) == "resize")
        .unwrap()
        .to_string();
    let detail = section(&mut engine, "detail", &query(&[("detail.span", &resize)]));
    assert_eq!(
        detail.cells("detail.links", "direction name wait"),
        json!([["caused by", "submit", 32 * MS], ["the cause of", "collect", 5 * MS]])
    );
    assert_eq!(path(&engine.choosing(&[("path.of", &format!("span:{resize}"))])), json!({"resize": 45}));

    let timeline =
        section(&mut engine, "timeline", &query(&[("timeline.span", &resize), ("timeline.highlight", "path")]));
    let chart = timeline.block("timeline.lanes");
    assert_eq!(chart["arrows"], json!([{"from": [8e6, 0], "to": [40e6, 1]}, {"from": [85e6, 1], "to": [90e6, 0]}]));
    let bars = list(&chart["lanes"]).iter().flat_map(|lane| list(&lane["bars"]));
    assert_eq!(
        Value::from_iter(bars.filter(|bar| !bar["color"].is_null()).map(|bar| bar["label"].clone())),
        json!(["resize"])
    );
}

proptest! {
    #![proptest_config(seeded(128))]

    /// The spans cross at will, and the flows make cycles and run backwards.
    #[test]
    fn the_pieces_of_a_path_add_up_to_its_span(
        spans in vec((0..3i64, 0..20i64, 1..12i64), 1..10),
        flows in vec(((0..3i64, 0..24i64), (0..3i64, 0..24i64)), 0..14),
    ) {
        let events = spans.iter().enumerate().map(|(index, &(tid, start, length))| span(tid, &index.to_string(), start, length));
        let links = flows.iter().enumerate().flat_map(|(id, &(from, to))| flow(id, from, to));
        // This span and its flow make sure that the trace has a link, and that every thread has a past.
        let ground = (0..3).map(|tid| span(tid, "ground", 0, 40)).chain(flow(99, (0, 0), (1, 0)));
        let mut engine = open(Value::from_iter(events.chain(links).chain(ground)).to_string());
        for row in 0..engine.trace().spans.len() {
            let length = engine.trace().spans.rows(row..row + 1).next().unwrap().1.duration.0;
            let answer = section(&mut engine, "path", &query(&[("path.of", &format!("span:{row}"))]));
            prop_assert_eq!(answer.sum("path.by_name", "time"), length);
        }
    }
}

#[test]
fn an_action_of_go_build_is_queued_only_after_its_last_dependency() {
    let wait = |first: &str| {
        let spans = [span(0, first, 0, 100), span(1, "a", 0, 10), span(1, "b", 20, 60), span(2, "link", 90, 5)];
        let events = [&spans[..], &flow(1, (1, 10), (2, 90)), &flow(2, (1, 80), (2, 90))].concat();
        open(json!(events).to_string()).answer().cells("links.waits", "count total")
    };
    assert_eq!(wait("exec.Builder.Do (go build )"), json!([[1, 10 * MS]]));
    assert_eq!(wait("main"), json!([[2, 90 * MS]]));
}
