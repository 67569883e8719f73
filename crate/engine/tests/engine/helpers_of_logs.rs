//! The report of a text log does not depend on how many helpers parse it, or on where its chunks are cut.

use std::fs;

use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::json;
use tracedrop_engine::{HEAD_BYTES, MAX_SMALL_FILE_BYTES, WARM_UP_TRACES};

use crate::helpers::read;
use crate::support::{corpus, fixture_text, seeded};

/// A log of each format that helpers can parse.
const LOGS: [&str; 13] = [
    "hotspot.log",
    "jdk25-serial.log",
    "jdk8-cms.log",
    "ark.log",
    "go-gc.log",
    "go-1.26.log",
    "node-gc.log",
    "node-20.log",
    "tricky.strace",
    "threads.strace",
    "tracefs.ftrace",
    "numbered.ftrace",
    "dd.ftrace",
];

/// No helper gets a file's first bytes, so the log is repeated until one copy lies behind them.
fn past_the_head(text: &str) -> String {
    text.repeat(HEAD_BYTES.div_ceil(text.len()) + 1)
}

#[test]
fn helpers_parse_each_format_and_change_no_figure() {
    for name in LOGS {
        let text = past_the_head(&fixture_text(name)).repeat(3);
        let (answer, adopted) = read(text.as_bytes(), 9000, 3, &[]);
        assert!(adopted > (text.len() - HEAD_BYTES) / 10 * 9, "{name}: {adopted} of {}", text.len());
        assert_eq!(answer.unwrap(), read(text.as_bytes(), usize::MAX, 0, &[]).0.unwrap(), "{name}");
    }
}

#[test]
fn the_owner_reads_the_lines_that_are_too_long_or_too_short_for_a_helper() {
    let log = fixture_text("go-gc.log");
    let long = log.replacen(" MB goal", &format!(" MB goal{}", " ".repeat(70_000)), 1);
    let text = [past_the_head(&log), long, log.clone(), "x\n".repeat(200_000), log].concat();
    let (answer, adopted) = read(text.as_bytes(), 150_000, 2, &[]);
    assert!((1..text.len() / 2).contains(&adopted), "{adopted} of {}", text.len());
    assert_eq!(answer.unwrap(), read(text.as_bytes(), usize::MAX, 0, &[]).0.unwrap());
}

#[test]
#[ignore = "needs the corpus"]
fn helpers_change_no_figure_of_the_corpus() {
    let (mut folders, mut shared) =
        (Vec::from(["hotspot-gc", "ark-gc", "strace", "ftrace", "reported", "planted"].map(corpus)), 0);
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                folders.push(path);
            } else if let Ok(text) = fs::read_to_string(&path)
                && let (answer, 1..) = read(text.as_bytes(), 5000, 2, &[])
            {
                assert_eq!(answer, read(text.as_bytes(), usize::MAX, 0, &[]).0, "{}", path.display());
                shared += 1;
            }
        }
    }
    assert!(shared >= 30, "helpers parsed only {shared} files");
}

#[test]
fn the_traces_of_the_warm_up_are_whole_and_go_to_helpers() {
    // A task has four spans on threads, a round of calls has three, and a round of kernel events has one.
    for (trace, spans) in WARM_UP_TRACES.iter().zip_eq([4 * 12_000, 48_000, 3 * 24_000, 14_000]) {
        let text = trace.parts().concat();
        let (answer, adopted) = read(&text, 1 << 20, 2, &[]);
        let answer = answer.unwrap();
        assert_eq!((answer.sum("spans.by_name", "count"), answer.problems()), (spans, json!({})));
        // The page reads a small file without helpers.
        assert!(text.len() as u64 > MAX_SMALL_FILE_BYTES && adopted > text.len() / 2);
    }
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn any_number_of_helpers_gives_the_same_report(
        name in prop::sample::select(&LOGS),
        prefix in prop::sample::select(&["", "", "app-1  | ", "2026-03-01T09:15:02.1234567Z ", "\x1b[32m"]),
        line_end in prop::sample::select(&["\n", "\r\n", "\r"]),
        damage in prop::collection::vec((any::<Index>(), prop::sample::select(b"\n\t {[(:=9x".as_slice())), 0..40),
        cut in 0..60usize,
        (size, helpers) in (100..3000usize, 1..5usize),
    ) {
        let text = fixture_text(name).lines().map(|line| format!("{prefix}{line}{line_end}")).join("");
        let mut bytes = past_the_head(&text).into_bytes();
        for (at, byte) in damage {
            *at.get_mut(&mut bytes[HEAD_BYTES..]) = byte;
        }
        bytes.truncate(bytes.len() - cut);
        prop_assert_eq!(read(&bytes, size, helpers, &[]).0, read(&bytes, usize::MAX, 0, &[]).0);
    }
}
