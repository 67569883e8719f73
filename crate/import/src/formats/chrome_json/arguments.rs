//! Reads the arguments of one event again.

use std::io::Read;

use super::event::{Event, Field, Fields, KeyGuesses};
use crate::format::Pairs;
use crate::parse::json::paths;
use crate::parse::json::quotes::escape_inner_quotes;

const MAX_EVENT_BYTES: u64 = 1 << 20;

pub fn of_event(file: &mut dyn Read, _offset: u64) -> Option<Pairs> {
    let mut bytes = Vec::new();
    // What was read before a failure may still hold the event.
    file.take(MAX_EVENT_BYTES).read_to_end(&mut bytes).ok();
    bytes.starts_with(b"{").then_some(())?;
    of_text(&bytes).or_else(|| of_text(&escape_inner_quotes(&bytes).ok()?.text))
}

fn of_text(text: &[u8]) -> Option<Pairs> {
    let (mut event, mut arguments) = (Event::default(), Vec::new());
    event.parse(text, 0, &mut KeyGuesses::default()).ok()?;
    paths::for_each(event.get(Field::Args), &mut |key, value| {
        arguments.push((key, String::from_utf8_lossy(&value.text()).into_owned()))
    });
    Some(arguments)
}
