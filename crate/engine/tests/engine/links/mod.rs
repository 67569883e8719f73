//! Links and critical paths. The expected figures are worked out by hand from the cases' times.

mod builds;
mod flows;
mod gpu;
pub mod otlp;
mod request_queues;
mod request_rules;
mod request_values;
mod requests;
mod wakeups;

use serde_json::{Value, json};

use crate::support::{Answer, Ask, open_in_chunks, try_open};

const MS: i64 = 1_000_000;

/// The path by name, in milliseconds.
fn path(answer: &Answer) -> Value {
    let row = |row: &Value| (row["name"].as_str().unwrap().to_owned(), json!(row["time"].as_i64().unwrap() / MS));
    Value::Object(answer.rows("path.by_name").iter().map(row).collect())
}

/// A file that is cut or damaged anywhere gives a report or a refusal, and the same for any size of chunk.
fn assert_survives(bytes: &[u8], cut: usize, damage: usize, chunk: usize) {
    let mut bytes = bytes[..bytes.len() - cut % (bytes.len() / 2)].to_vec();
    let position = damage % bytes.len();
    bytes[position] ^= 1 << (damage % 7);
    let tables = |engine: Result<tracedrop_engine::Engine, _>| engine.map(|mut it| it.answer().tables()).ok();
    assert_eq!(tables(open_in_chunks(&bytes, chunk)), tables(try_open(&[("trace", &bytes)])));
}
