//! The rules of the Chrome JSON reader, one small input each.

use serde_json::{Value, json};

use crate::support::{Ask, open, open_in_chunks, refusal, try_open};

/// Also reads the input in small chunks, and cut at every byte.
#[track_caller]
fn check(input: &str, rows: Value, problems: Value) {
    let answer = open(input).answer();
    assert_eq!(answer.cells("spans.by_name", "name count total self"), rows);
    assert_eq!(answer.problems(), problems);
    for size in [1, 7, 64] {
        assert_eq!(open_in_chunks(input.as_bytes(), size).unwrap().answer(), answer);
    }
    for length in 0..input.len() {
        if let Ok(engine) = open_in_chunks(&input.as_bytes()[..length], 64) {
            assert!(engine.source().events <= answer.0["source"]["events"].as_u64().unwrap());
        }
    }
}

const A: &str = r#"{"ph":"X","name":"a","ts":1,"dur":2}"#;
const B: &str = r#"{"ph":"X","name":"b","ts":5,"dur":1}"#;

fn a_and_b() -> Value {
    json!([["a", 1, 2000, 2000], ["b", 1, 1000, 1000]])
}

#[test]
fn every_outer_shape_is_read() {
    for input in [
        format!("[{A},{B}]"),
        format!("[,{{}},{A},\r\n{B},{{}},]"),
        format!("{A}\n{B}\n"),
        format!(r#"{{"meta":{{"traceEvents":[{A}]}},"note":"]}}","traceEvents":[{A},{B}],"after":1}}"#),
        format!("[{A}]\n[{B}]"),
    ] {
        check(&input, a_and_b(), json!({}));
    }
    check(&format!("[{A},{B},"), a_and_b(), json!({"unterminated": 1}));
    check(&format!("$ cat trace.json\n[{A},{B}]"), a_and_b(), json!({"leading_text": 1}));
}

#[test]
fn a_trace_without_events_gets_advice_and_is_lost_data_in_a_folder() {
    let whole = format!("[{A}]");
    for (input, expected) in [
        ("[]", "is a trace without any events; check that"),
        (r#"{"traceEvents":[]}"#, "is a trace without any events"),
        (r#"{"traceEvents":null,"systemTraceEvents":""}"#, "is a trace without any events"),
        ("[", "is JSON that is cut short before any trace event"),
        (r#"[{"name":"a","p"#, "is JSON that is cut short before any trace event"),
        (r#"{"traceEvents":[{"ph":"X","#, "is JSON that is cut short before any trace event"),
        (r#"{"traceEvents":[?]}"#, "is JSON that is too damaged"),
    ] {
        assert!(refusal(input).contains(expected), "{}", refusal(input));
        let mut folder = try_open(&[("a.json", whole.as_bytes()), ("b.json", input.as_bytes())]).unwrap();
        folder.answer().assert_warns_of(&format!("b.json {expected}"));
    }
}

#[test]
fn quotes_that_are_not_escaped_belong_to_their_string() {
    for name in [r#""""Helpers."""(1): <module>"#, "lib = Library(\"demo\", \"IMPL\")\n(1)", r#"5" wide"#, r#"x["k"]"#]
    {
        let event = format!(r#"{{"ph": "X", "name": "{name}", "ts": 9, "dur": 4}}"#);
        let rows = json!([[name, 1, 4000, 4000], ["a", 1, 2000, 2000], ["b", 1, 1000, 1000]]);
        for input in [format!("[{event},{A},{B}]"), format!("{A}\n{event}\n{B}"), format!("[{A},{B},{event}]")] {
            check(&input, rows.clone(), json!({"unescaped_quotes": 1}));
        }
    }
    let event = r#"{"ph":"X","args":{"inputs":["", ""ij,jk->ik""], "id":1},"name":"b","ts":5,"dur":1}"#;
    check(&format!("[{A},{event}]"), a_and_b(), json!({"unescaped_quotes": 1}));
}

#[test]
fn a_half_written_event_is_not_repaired_with_the_next_one() {
    for half in [r#"{"ph":"X","ts":1,"dur":9,"name":"c"#, r#"{"ph":"X","ts":1,"dur":9,"args":{"k":["c"#] {
        check(&format!("[{A},{half}{B}]"), a_and_b(), json!({"damaged": 1}));
    }
}

#[test]
fn old_async_spans_pair_by_name_and_id_and_their_steps_are_instants() {
    let mut engine = open(
        r#"[{"ph":"S","cat":"net","id":1,"name":"get","ts":0},{"ph":"S","cat":"net","id":1,"name":"put","ts":1},
            {"ph":"T","cat":"net","id":1,"name":"get","ts":2},{"ph":"p","cat":"net","id":1,"name":"put","ts":3},
            {"ph":"F","cat":"net","id":1,"name":"put","ts":4},{"ph":"F","cat":"net","id":1,"name":"get","ts":9}]"#,
    );
    let answer = engine.answer();
    assert_eq!(answer.cells("spans.async", "name total"), json!([["get", 9000], ["put", 3000]]));
    assert_eq!((answer.problems(), engine.trace().instants.len()), (json!({}), 2));
}

#[test]
fn one_id_in_two_scopes_is_two_async_spans() {
    let edge = |(ph, scope, ts)| json!({"ph": ph, "name": "load", "id": 1, "scope": scope, "ts": ts});
    let events = json!([("b", "a", 0), ("b", "b", 900), ("e", "a", 1000), ("e", "b", 1900)].map(edge));
    assert_eq!(
        open(events.to_string()).answer().cells("spans.async", "count min max"),
        json!([[2, 1_000_000, 1_000_000]])
    );
}

#[test]
fn a_system_trace_shares_the_clock_of_the_events() {
    let marker = |time, text| format!(" app-20 (20) [000] ...1 0.0000{time}: tracing_mark_write: {text}");
    let text = ["# tracer: nop".to_owned(), marker(11, r#"B|20|\"\ud83d\ude00\""#), marker(14, "E|20")].join(r"\n");
    let (system, name) = (format!(r#""systemTraceEvents":"{text}""#), "\"😀\"");
    for input in [format!(r#"{{"traceEvents":[{A}],{system}}}"#), format!(r#"{{{system},"traceEvents":[{A}]}}"#)] {
        check(&input, json!([[name, 1, 3000, 3000], ["a", 1, 2000, 2000]]), json!({}));
        assert_eq!(open(&input).source().duration_ns, 13_000);
    }
    let alone = format!(r#"{{"traceEvents":[],{system}}}"#);
    check(&alone, json!([[name, 1, 3000, 3000]]), json!({}));
    assert_eq!(open(&alone[..alone.len() - 4]).answer().problems()["truncated"], 1);
}

#[test]
fn a_problem_quotes_its_first_event() {
    let mut engine = open(format!("[{A},{{\"ph\":\"X\",\n  \"ts\":7}},{{\"ph\":\"X\"}}]"));
    engine.answer().assert_warns_of(r#"Example: “{"ph":"X", "ts":7}”."#);
}

#[test]
fn a_full_buffer_in_chromium_is_a_loss() {
    let overflow = r#"{"ph":"M","name":"trace_buffer_overflowed","args":{"overflowed_at_ts":9}}"#;
    check(&format!("[{A},{B},{overflow}]"), a_and_b(), json!({"buffer_overflow": 1}));
}

#[test]
fn a_cut_or_damaged_file_keeps_its_good_part_and_says_where() {
    let cut = format!(r#"{{"traceEvents":[{A},{B},{{"ph":"X","na"#);
    check(&cut, a_and_b(), json!({"truncated": 1}));
    assert_eq!(open(&cut).source().problems[0].offset, Some(cut.rfind('{').unwrap() as u64));

    for damage in ["\0\0\0\0", r#"{"ph":"X","name":"c,"ts":1,"dur":2}"#, r#"{"ph":"X","args":{"k":[1},"ts":1}"#] {
        let input = format!("[{A},{damage},{B}]");
        check(&input, a_and_b(), json!({"damaged": 1}));
        assert_eq!(open(&input).source().problems[0].offset, Some(A.len() as u64 + 2));
    }
}

#[test]
fn self_time_excludes_children_written_before_their_parent() {
    check(
        r#"[{"ph":"X","name":"parse","ts":0,"dur":3},{"ph":"X","name":"build","ts":0,"dur":10}]"#,
        json!([["build", 1, 10000, 7000], ["parse", 1, 3000, 3000]]),
        json!({}),
    );
}

#[test]
fn crossing_pairs_keep_their_lengths() {
    check(
        r#"[{"ph":"B","name":"a","ts":0},{"ph":"B","name":"b","ts":2},
            {"ph":"E","name":"a","ts":5},{"ph":"E","name":"b","ts":6}]"#,
        json!([["a", 1, 5000, 5000], ["b", 1, 4000, 4000]]),
        json!({"overlapping": 1}),
    );
}

#[test]
fn odd_ends_are_counted() {
    check(
        r#"[{"ph":"E","ts":0},{"ph":"E","name":"other","ts":4},{"ph":"B","name":"a","ts":1},
            {"ph":"B","name":"open","ts":9}]"#,
        json!([["a", 1, 3000, 3000]]),
        json!({"unmatched_end": 1, "end_name_mismatch": 1, "unfinished": 1}),
    );
}

#[test]
fn epoch_times_keep_their_nanoseconds() {
    let input = r#"[{"ph":"X","name":"a","ts":1712195498123456.001,"dur":"0.01"},
                    {"ph":"X","name":"b","ts":1712195498123456.004,"dur":7e-3}]"#;
    check(input, json!([["b", 1, 7, 7], ["a", 1, 10, 3]]), json!({}));
    assert_eq!(open(input).source().origin_ns, "1712195498123456001");
}

#[test]
fn decimal_commas_and_bare_words_are_forgiven() {
    check(
        r#"[{"ph":"X","name":"C:\dir","ts":1,5,"dur":2,25,"args":{"loss":NaN}}]"#,
        json!([["C:\\dir", 1, 2250, 2250]]),
        json!({}),
    );
}

#[test]
fn what_is_skipped_or_unread_is_said() {
    check(
        r#"{"traceEvents":[{"name":"no phase","ts":1},{"ph":"X","ts":null,"dur":1},{"ph":"X","ts":1,"dur":-1},
            {"ph":"b","ts":1},{"ph":"P","ts":1},{"ph":"s","ts":1,"id":1}],"systemTraceEvents":"x"}"#,
        json!([]),
        json!({"skipped": 4, "unread_cpu_samples": 1, "flow_no_span": 1, "unread_system_trace": 1}),
    );
}

#[test]
fn async_spans_pair_across_threads_within_their_category() {
    let mut engine = open(
        r#"[{"ph":"b","cat":"net","id":1,"name":"get","ts":0,"tid":1},{"ph":"b","cat":"io","id":1,"name":"get","ts":1},
            {"ph":"e","cat":"net","id":1,"name":"get","ts":2,"tid":2},{"ph":"e","cat":"io","id":1,"name":"get","ts":9}]"#,
    );
    assert_eq!(engine.answer().cells("spans.async", "name count min max"), json!([["get", 2, 2000, 8000]]));
}

#[test]
fn limits_are_refused_by_name() {
    let nested = |depth| format!(r#"[{A},{{"ph":"i","ts":1,"args":{}{}}}]"#, "[".repeat(depth), "]".repeat(depth));
    assert_eq!(open(nested(254)).source().events, 2);
    assert!(refusal(nested(255)).contains("more than 256 levels"));

    let long = "x".repeat(65 << 20);
    assert!(refusal(format!(r#"[{A},{{"ph":"i","ts":1,"name":"{long}"}}]"#)).contains("over 64 MB"));
    let mut engine = open(format!(r#"[{A},{{"ph":"X","args":{{"k":"{long}"}},"name":"b","ts":5,"dur":1}}]"#));
    assert_eq!(engine.answer().cells("spans.by_name", "name count total self"), a_and_b());
}

#[test]
fn blank_lines_below_other_text_are_not_where_the_json_starts() {
    let answer = open(format!("title\n\n \n[{A}]")).answer();
    assert!(answer.0["source"]["problems"].to_string().contains("The JSON starts at byte 9."));
}

#[test]
fn text_after_a_closed_trace_is_no_loss_unless_it_may_have_held_events() {
    let event = r#"{"ph":"X","name":"a","ts":1,"dur":2}"#;
    for whole in [format!("[{event}]"), format!(r#"{{"traceEvents":[{event}]}}"#)] {
        assert_eq!(open(format!("{whole}\n```\n")).answer().problems(), json!({"trailing_text": 1}));
        assert_eq!(open(format!(r#"{whole} h":"X","ts":5}}"#)).answer().problems(), json!({"damaged": 1}));
    }
    assert_eq!(open(format!("{event}\n{event}\nxx")).answer().problems(), json!({"damaged": 1}));
}
