//! The rules on compilers and builds, on synthetic traces whose times are in milliseconds.

mod bazel;
mod clang;
mod tsc;
mod tsc_types;

use serde_json::{Value, json};

use crate::support::Answer;

const MS: i64 = 1_000_000;

fn span(thread: i64, category: &str, name: &str, start: i64, duration: i64, args: Value) -> Value {
    json!({"ph": "X", "pid": 1, "tid": thread, "cat": category, "name": name, "ts": start * 1000, "dur": duration * 1000, "args": args})
}

#[track_caller]
fn assert_says(answer: &Answer, words: &str) {
    let text = answer.verdict()["text"].as_str().unwrap();
    assert!(text.contains(words), "{words} is not in: {text}");
}
