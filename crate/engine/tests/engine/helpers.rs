//! The report does not depend on how many helpers parse a file, or on where its chunks are cut.

use std::collections::VecDeque;
use std::io::Cursor;

use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value, json};
use tracedrop_engine::{ChunkParser, Engine, HEAD_BYTES, Schedule};

use crate::support::{Answer, Ask, gzip, query, seeded};

const BY_ARGUMENT: &[(&str, &str)] = &[("spans.group_by", "arg:detail")];

/// With how many bytes were left to the helpers.
pub fn read(bytes: &[u8], size: usize, helpers: usize, choices: &[(&str, &str)]) -> (Result<Answer, String>, usize) {
    let mut loader = Engine::loader_for(&query(choices));
    let options = loader.options().clone();
    let (mut file, mut adopted) = (loader.begin("trace"), 0);
    // The first bytes show the format, and no turn is handed out before them.
    let (head, bytes) = bytes.split_at(HEAD_BYTES.min(bytes.len()));
    file.push(head);
    let (mut schedule, mut parsers) =
        (Schedule::new(helpers), Vec::from_iter((0..helpers).map(|_| ChunkParser::default())));
    let (mut chunks, mut results) = (bytes.chunks(size).enumerate(), VecDeque::new());
    for mut chunk in bytes.chunks(size) {
        while let Some(turn) = schedule.next_turn(&file)
            && let Some((number, ahead)) = chunks.next()
        {
            let offset = (head.len() + number * size) as u64;
            results.push_back(
                turn.task.map_or(Vec::new(), |task| parsers[turn.helper].perform(task, &options, ahead, offset)),
            );
        }
        let parsed = results.pop_front().unwrap_or_default();
        if schedule.push(&mut file, &mut chunk, &parsed) {
            adopted += ChunkParser::bounds(&parsed).len();
        }
    }
    loader.end(file);
    (Engine::new(loader).map(|mut engine| engine.choosing(choices)).map_err(|error| error.to_string()), adopted)
}

fn event() -> impl Strategy<Value = Value> {
    let lookalike = json!({"ph": "X", "name": "decoy", "ts": 1, "dur": 1});
    let arguments = prop::sample::select(vec![
        Value::Null,
        json!(7),
        json!({"detail": "a.h"}),
        json!({"name": "main", "other": {"key": 1}}),
        json!({"list": [lookalike, lookalike, lookalike, lookalike]}),
        json!({"detail": format!(",{lookalike},{lookalike},")}),
    ]);
    let names = prop::sample::select(vec![
        json!("a"),
        json!("b\"ü"),
        json!("Source"),
        json!("thread_name"),
        json!("process_name"),
        Value::Null,
    ]);
    ("X|X|X|X|B|B|E|E|i|I|R|b|e|C|M|s|s|t|f|f|", names, prop::option::of("app|Source"), 0..3, -9..300, prop::option::weighted(0.9, -1..40), arguments).prop_map(
        |(ph, name, cat, tid, ts, dur, args)| {
            json!({"ph": ph, "name": name, "cat": cat, "pid": tid / 2, "tid": tid, "id": 1, "ts": ts, "dur": dur, "tdur": dur.map(|dur| dur / 2), "tts": ts, "args": args})
        },
    )
}

fn plain(count: usize) -> String {
    let event = |n| {
        format!(
            r#"{{"ph":"X","cat":"app","name":"n{}","tid":{},"ts":{n},"dur":3,"args":{{"k{}":1}}}}"#,
            n % 50,
            n % 7,
            n / 999
        )
    };
    format!("[{}]", (0..count).map(event).collect::<Vec<_>>().join(",\n"))
}

#[test]
fn helpers_take_nearly_all_of_an_ordinary_file() {
    let text = plain(5000);
    let (answer, adopted) = read(text.as_bytes(), 20_000, 3, &[]);
    assert_eq!(answer.unwrap().sum("spans.by_name", "total"), 5000 * 3000);
    assert!(adopted > text.len() / 100 * 98, "{adopted} of {}", text.len());
}

#[test]
fn helpers_take_the_events_after_a_long_header_and_after_a_wrong_guess() {
    let decoy = r#"{"ph":"X","name":"decoy","ts":1,"dur":1},"#.repeat(1000);
    let holder = format!(r#"{{"ph":"X","name":"holder","ts":1,"dur":3,"args":{{"list":[{decoy}0]}}}},"#);
    let text = format!(r#"{{"notes":"{}","traceEvents":[{holder}{}}}"#, "x".repeat(30_000), &plain(30_000)[1..]);
    let (answer, adopted) = read(text.as_bytes(), 20_000, 2, &[]);
    assert_eq!(answer.unwrap().sum("spans.by_name", "total"), 30_001 * 3000);
    assert!(adopted > text.len() / 100 * 90, "{adopted} of {}", text.len());
}

#[test]
fn flows_of_a_known_layout_give_their_links_with_and_without_helpers() {
    let turn = |id: u32| {
        let (ts, worker) = (100 * id, 2 + id / 500);
        let flow = |ph, tid, ts| json!({"ph": ph, "cat": "queue", "name": "job", "id": id, "tid": tid, "ts": ts});
        [
            json!({"ph": "X", "name": "post", "tid": 1, "ts": ts, "dur": 20}),
            flow("s", 1, ts + 10),
            flow("f", worker, ts + 40),
            json!({"ph": "X", "name": "run", "tid": worker, "ts": ts + 50, "dur": 20}),
            json!({"ph": "s", "cat": "ac2g", "name": "ac2g", "id": id, "tid": 1, "ts": ts}),
        ]
    };
    let text = json!((0..2000).flat_map(turn).collect::<Vec<_>>()).to_string();
    for helpers in [0, 3] {
        let answer = read(text.as_bytes(), 50_000, helpers, &[]).0.unwrap();
        assert_eq!(answer.sum("links.by_kind", "count"), 2000);
        assert_eq!(answer.sum("links.waits", "total"), 2000 * 40_000);
    }
}

#[test]
fn threads_give_the_same_report_of_a_whole_a_cut_and_a_damaged_file() {
    let (text, packed) = (plain(40_000), gzip(plain(40_000).as_bytes()));
    for bytes in [
        text.as_bytes(),
        &text.as_bytes()[..2_000_003],
        text.replace(r#"00,"dur""#, r#"00,dur""#).as_bytes(),
        &packed[..packed.len() - 999],
    ] {
        let answer = |threads| {
            let mut loader = Engine::loader().with_threads(threads);
            loader.read("trace", &mut Cursor::new(bytes));
            Engine::new(loader).unwrap().answer()
        };
        assert!(answer(1) == answer(3));
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn any_number_of_helpers_gives_the_same_report(
        events in prop::collection::vec(event(), 60..140),
        (head, separator, tail) in prop::sample::select(&[("[", ",", "]"), ("", "\n", ""), ("{\"traceEvents\":[", ",\n", "],\"beginningOfTime\":0,\"more\":[{\"ph\":\"X\"}]}")]),
        damage in prop::collection::vec((any::<Index>(), prop::sample::select(b"\"{}[],:x".as_slice())), 0..3),
        cut in prop::option::of(any::<Index>()),
        (size, helpers, groups) in (150..3000usize, 1..5usize, any::<bool>()),
    ) {
        let mut bytes = format!("{head}{}{tail}", events.iter().map(Value::to_string).collect::<Vec<_>>().join(separator)).into_bytes();
        for (at, byte) in damage {
            *at.get_mut(&mut bytes) = byte;
        }
        bytes.truncate(cut.map_or(usize::MAX, |cut| cut.index(bytes.len())));
        let choices = if groups { BY_ARGUMENT } else { &[] };
        prop_assert_eq!(read(&bytes, size, helpers, choices).0, read(&bytes, usize::MAX, 0, choices).0);
    }
}
