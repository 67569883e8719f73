//! The sampled profiles that are JSON, from their text to the samples table.

mod devtools;
mod firefox;
mod speedscope;
mod v8;

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value, json};
use tracedrop_engine::Engine;

use crate::corpus_profiles::check;
use crate::support::{Ask, fixture, open, open_in_chunks, refusal, seeded, try_open};

const FIXTURES: [&str; 4] = ["shop.cpuprofile", "shop.heapprofile", "invoices.speedscope.json", "primes.gecko.json"];

/// The weight of each stack of a measure. A thread's id and its sleep come before the stack, and a line after it.
fn stacks(engine: &Engine, measure: &str) -> Value {
    let (trace, mut stacks) = (engine.trace(), BTreeMap::<String, i64>::new());
    for table in &trace.samples {
        let mut paths = Vec::<String>::new();
        for frame in &table.frames {
            let name = &trace.names[table.functions[frame.function as usize].name];
            paths.push(frame.parent.map_or(name.to_owned(), |parent| format!("{};{name}", paths[parent as usize])));
        }
        for stack in table.measures.iter().filter(|it| &trace.names[it.name] == measure).flat_map(|it| &it.stacks) {
            let tag = &table.tags[stack.tag as usize];
            let line = if stack.line > 0 { format!("@{}", stack.line) } else { String::new() };
            let parts =
                [&trace.names[tag.tid], if tag.is_asleep { "asleep" } else { "" }, &paths[stack.frame as usize], &line];
            let key = parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ");
            *stacks.entry(key).or_default() += stack.weight as i64;
        }
    }
    json!(stacks)
}

/// The functions with the most self weight.
fn top(engine: &mut Engine, measure: &str, count: usize) -> Value {
    let rows = engine.choosing(&[("profile.measure", measure)]).cells("profile.functions", "function self");
    json!(rows.as_array().unwrap()[..count])
}

/// Writes JSON with the keys of every object rotated by `turn`, and reversed if that is odd.
fn reordered(value: &Value, turn: usize, separator: &str) -> String {
    match value {
        Value::Array(items) => {
            format!("[{}]", items.iter().map(|it| reordered(it, turn, separator)).collect::<Vec<_>>().join(separator))
        }
        Value::Object(members) => {
            let member = |(key, it): (&String, _)| format!("{}:{}", json!(key), reordered(it, turn, separator));
            let mut members: Vec<_> = members.iter().map(member).collect();
            let count = members.len().max(1);
            members.rotate_left(turn / 2 % count);
            if turn % 2 == 1 {
                members.reverse();
            }
            format!("{{{}}}", members.join(separator))
        }
        other => other.to_string(),
    }
}

fn all_stacks(engine: &Engine) -> [Value; 4] {
    ["samples", "wall", "time", "inuse_space"].map(|measure| stacks(engine, measure))
}

#[test]
#[ignore = "needs the corpus"]
fn the_corpus_has_its_expected_figures() {
    for name in ["node-search", "node-idle", "node-render-before", "node-render-after", "chromium-minified"] {
        check(&format!("{name}.cpuprofile"));
    }
    check("node-cache.heapprofile");
    check("pyspy-threads.speedscope.json");
    check("pyinstrument-report.speedscope.json");
    check("samply-imaging.json.gz");
    check("chromium-worker.json.gz");
}

#[test]
fn keys_come_in_any_order_and_with_any_spacing() {
    for name in FIXTURES {
        let (expected, document) = (open(fixture(name)), serde_json::from_slice(&fixture(name)).unwrap());
        for turn in 0..22 {
            let text = reordered(&document, turn, if turn % 3 == 0 { ",\r\n        " } else { "," });
            let engine = try_open(&[(name, text.as_bytes())]).unwrap_or_else(|error| panic!("{turn}: {error}"));
            assert_eq!(all_stacks(&engine), all_stacks(&expected), "{name}: {turn}");
            assert_eq!(engine.source().format, expected.source().format);
        }
    }
}

#[test]
fn a_trace_with_the_keys_of_a_profile_is_still_a_trace() {
    let events = r#""traceEvents":[{"ph":"X","name":"a","ts":1,"dur":1}]"#;
    let samples = vec![r#"{"cpu":0,"tid":1,"ts":1,"sf":3}"#; 300].join(",");
    for text in [format!(r#"{{"meta":{{"interval":1}},{events}}}"#), format!(r#"{{"samples":[{samples}],{events}}}"#)] {
        assert_eq!(open(text).source().format, "chrome-json");
    }
    assert!(refusal(r#"{"samples":[1,2,3]}"#).contains("holds no trace events"));
    let late = format!(r#"{{"note":"{}","nodes":[],"timeDeltas":[]}}"#, "x".repeat(5000));
    assert!(refusal(late).contains("starts with over 4 KB of other data"));
}

#[test]
fn a_banner_and_a_fence_around_a_profile_change_nothing() {
    for name in ["shop.cpuprofile", "shop.heapprofile", "invoices.speedscope.json", "primes.gecko.json"] {
        let mut engine = open([b"From the build server:\n```json\n", &fixture(name)[..], b"\n```\n"].concat());
        assert_eq!(all_stacks(&engine), all_stacks(&open(fixture(name))), "{name}");
        assert_eq!(engine.answer().problems(), open(fixture(name)).answer().problems(), "{name}");
    }
}

#[test]
fn what_follows_a_profile_is_reported() {
    let twice = fixture("shop.heapprofile").repeat(2);
    let mut engine = open(twice);
    assert_eq!(all_stacks(&engine), all_stacks(&open(fixture("shop.heapprofile"))));
    assert_eq!(engine.answer().problems(), json!({"damaged": 1}));
}

#[test]
fn nesting_has_a_limit() {
    let text = format!(r#"{{"timeDeltas":[],"other":{}"#, "[".repeat(1 << 20));
    assert!(refusal(text).contains("nested over a million levels deep"));
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn a_cut_is_reported_wherever_the_chunks_end(name in prop::sample::select(&FIXTURES[..]), end: Index, size in 1..200usize) {
        let bytes = fixture(name);
        let bytes = &bytes[..end.index(bytes.len())];
        let answer = |size| open_in_chunks(bytes, size).map(|mut it| it.answer()).map_err(|error| error.to_string());
        let whole = answer(usize::MAX);
        prop_assert_eq!(&answer(size), &whole);
        match whole {
            Ok(answer) => prop_assert_eq!(&answer.problems()["truncated"], 1),
            Err(sentence) => prop_assert!(bytes.len() < 2 || sentence.contains("cut short"), "{}", sentence),
        }
    }

    #[test]
    fn damage_and_extreme_numbers_give_a_report_or_a_sentence(
        name in prop::sample::select(&FIXTURES[..]),
        changes in prop::collection::vec((any::<Index>(), "-?(9{1,20}|4611686018427387|4294967295|[0-9]|1e308)|null|[\\[\\]{}\",]|\\[1\\]"), 1..8),
        size in 1..200usize,
    ) {
        let mut bytes = fixture(name);
        for (at, new) in changes {
            // Each change replaces a number.
            let start = (at.index(bytes.len())..bytes.len()).find(|&it| bytes[it].is_ascii_digit()).unwrap_or(0);
            let length = bytes[start..].iter().take_while(|&&byte| byte.is_ascii_digit() || byte == b'.').count();
            bytes.splice(start..start + length, new.bytes());
        }
        let answer = |size| open_in_chunks(&bytes, size).map(|mut it| it.answer()).map_err(|error| error.to_string());
        let whole = answer(usize::MAX);
        prop_assert_eq!(&answer(size), &whole);
        prop_assert!(whole.err().is_none_or(|sentence| sentence.starts_with("trace ")));
    }
}
