//! The fast scanner against serde_json, on any chunks, any cut and any damage.

use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};
use tracedrop_engine::{Engine, LoadError};

use crate::support::{Ask, list, open_in_chunks, seeded};

/// Rich in the characters that a scanner could take for structure.
fn text() -> impl Strategy<Value = String> {
    let pieces = ["a", "\"", "\\", "{", "}", "[", "]", ",", ":", "\n", " ", "é", "😀", "\u{1}", r#"},{"ph":"X""#];
    prop::collection::vec(select(pieces.to_vec()), 0..12).prop_map(|pieces| pieces.concat())
}

fn value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        text().prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 16, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((text(), inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

/// An event's text, with its members in any order and spaced in any way.
fn event() -> impl Strategy<Value = String> {
    let members = (text(), text(), 0..3, 0..1_000_000, 1..1_000, value(), value());
    let members = members.prop_map(|(name, cat, tid, ts, dur, args, other)| {
        let event =
            json!({"ph": "X", "name": name, "cat": cat, "tid": tid, "ts": ts, "dur": dur, "args": args, "t": other});
        event.as_object().unwrap().clone().into_iter().collect_vec()
    });
    (members.prop_shuffle(), select(vec!["", " ", "\r\n\t"]), any::<bool>()).prop_map(|(members, space, escapes)| {
        let write = |value: &Value| if space.is_empty() { format!("{value}") } else { format!("{value:#}") };
        let mut members =
            members.iter().map(|(key, value)| format!("{space}\"{key}\"{space}:{space}{}{space}", write(value)));
        let text = format!("{{{}}}", members.join(","));
        if escapes { text.replace('😀', r"\ud83d\ude00").replace("\"ph\"", r#""p\u0068""#) } else { text }
    })
}

fn events() -> impl Strategy<Value = Vec<String>> {
    prop::collection::vec(event(), 1..12)
}

/// Enough events from one format string for its layout to be learnt, and for their names to be remembered.
fn alike_events() -> impl Strategy<Value = Vec<String>> {
    let keys = Just(vec!["ph", "name", "cat", "tid", "ts", "dur", "args"]).prop_shuffle();
    let numbers = prop::collection::vec((any::<[u8; 3]>(), 0..14u32, 1..100_000i64), 900);
    let start = select(vec![0, 900_000_000_000_000]);
    (keys, prop::collection::vec(text(), 40), numbers, start).prop_map(|(keys, texts, numbers, start)| {
        let write = |(picks, digits, dur): ([u8; 3], u32, i64)| {
            let [name, cat, about] = picks.map(|pick| &texts[usize::from(pick) % texts.len()]);
            let (ts, args) = (start + 987_654_321_987_654 % 10i64.pow(digits), json!({"about": about, "sizes": [dur]}));
            let event = json!({"ph": "X", "name": name, "cat": cat, "tid": digits, "ts": ts, "dur": dur, "args": args});
            format!("{{{}}}", keys.iter().map(|key| format!("\"{key}\":{}", event[key])).join(","))
        };
        numbers.into_iter().map(write).collect()
    })
}

fn document(events: &[String]) -> String {
    format!(r#"{{"traceEvents":[{}]}}"#, events.join(","))
}

fn by_serde(events: &[String]) -> Vec<String> {
    let document: Value = serde_json::from_str(&document(events)).unwrap();
    let row = |event: &Value| {
        let nanoseconds = |key: &str| event[key].as_i64().unwrap() * 1000;
        json!([event["name"], event["cat"], event["tid"].to_string(), nanoseconds("ts"), nanoseconds("dur")])
            .to_string()
    };
    list(&document["traceEvents"]).iter().map(row).sorted().collect()
}

fn by_scanner(engine: &Engine) -> Vec<String> {
    let trace = engine.trace();
    let spans = trace.tracks.iter().flat_map(|track| trace.spans.on(track).map(move |(_, span)| (track, span)));
    let rows = spans.map(|(track, span)| {
        let (tid, start) = (&trace.names[track.key.tid], span.start + trace.sources[0].origin);
        json!([trace.name_of(span.label), trace.category_of(span.label), tid, start.0, span.duration.0]).to_string()
    });
    rows.sorted().collect()
}

fn reports_a_cut(opened: &Result<Engine, LoadError>) -> bool {
    match opened {
        Ok(engine) => engine.source().problems.iter().any(|problem| problem.kind == "truncated"),
        Err(error) => error.to_string().contains("cut short"),
    }
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn reads_what_serde_json_reads(events in events(), chunk in 1..600usize) {
        let engine = open_in_chunks(document(&events).as_bytes(), chunk).unwrap();
        prop_assert_eq!(by_scanner(&engine), by_serde(&events));
        prop_assert!(engine.source().problems.iter().all(|problem| problem.kind == "overlapping"));
    }

    #[test]
    fn a_cut_keeps_exactly_the_whole_events_before_it(events in events(), cut: Index, chunk in 1..600usize) {
        let (text, head) = (document(&events), r#"{"traceEvents":["#.len());
        let cut = head + cut.index(text.len() - head);
        let whole = (0..=events.len()).rfind(|&count| document(&events[..count]).len() - "]}".len() <= cut).unwrap();
        let opened = open_in_chunks(&text.as_bytes()[..cut], chunk);
        prop_assert_eq!(opened.as_ref().map(by_scanner).unwrap_or_default(), by_serde(&events[..whole]));
        prop_assert!(reports_a_cut(&opened));
    }

    #[test]
    fn any_cut_inside_an_event_is_reported_in_every_outer_shape(
        events in events(),
        (head, separator) in select(vec![("[", ","), ("", "\n"), (r#"{"traceEvents":["#, ",\n")]),
        last in prop_oneof![event(), Just(r#"{"ph":"X","name":"f("a", "b")","args":{"k":[""c""]},"ts":1,"dur":2}"#.to_owned())],
        cut: Index,
        chunk in 1..600usize,
    ) {
        let text = format!("{head}{}{separator}{last}", events.join(separator));
        let opened = open_in_chunks(&text.as_bytes()[..text.len() - 1 - cut.index(last.len() - 1)], chunk);
        prop_assert!(reports_a_cut(&opened));
        prop_assert_eq!(by_scanner(&opened.unwrap()), by_serde(&events));
    }

    #[test]
    fn damage_reads_the_same_in_any_chunks(
        events in events(),
        flips in prop::collection::vec((any::<Index>(), select(b"\"\\{}[],:\0\xff9-e".to_vec())), 1..5),
        chunk in 1..600usize,
    ) {
        let mut bytes = document(&events).repeat(3).into_bytes();
        for (at, byte) in flips {
            *at.get_mut(&mut bytes) = byte;
        }
        let read = |size| open_in_chunks(&bytes, size).map(|mut engine| engine.answer()).map_err(|error| error.to_string());
        prop_assert_eq!(read(chunk), read(usize::MAX));
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn reads_what_serde_json_reads_among_events_that_are_alike(events in alike_events(), chunk in 2000..90_000usize) {
        let engine = open_in_chunks(document(&events).as_bytes(), chunk).unwrap();
        prop_assert_eq!(by_scanner(&engine), by_serde(&events));
    }
}
