//! An event's arguments, with the keys of nested objects joined by dots.

use std::io::Read;

use super::event::{Event, KeyGuesses};
use crate::parse::json::Value;
use crate::parse::json::quotes::escape_inner_quotes;

const MAX_EVENT_BYTES: u64 = 1 << 20;
const MAX_DEPTH: usize = 6;

/// Visits every value that is not an object with members.
pub fn for_each(object: Value<'_>, visit: &mut dyn FnMut(String, Value<'_>)) {
    walk(object, "", MAX_DEPTH, visit);
}

fn walk(object: Value<'_>, prefix: &str, depth: usize, visit: &mut dyn FnMut(String, Value<'_>)) {
    for (key, value) in object.members().filter(|(_, value)| !value.is_absent()) {
        let path = format!("{prefix}{}", String::from_utf8_lossy(&key));
        if depth > 1 && value.members().next().is_some() {
            walk(value, &(path + "."), depth - 1, visit);
        } else {
            visit(path, value);
        }
    }
}

/// A key may itself hold dots.
pub fn find<'a>(object: Value<'a>, path: &[u8]) -> Option<Value<'a>> {
    let within = |(key, value): (std::borrow::Cow<'_, [u8]>, Value<'a>)| match path.strip_prefix(&*key)? {
        [] => Some(value).filter(|value| !value.is_absent()),
        [b'.', rest @ ..] => find(value, rest),
        _ => None,
    };
    object.members().filter_map(within).last()
}

pub fn of_event(file: &mut dyn Read) -> Option<Vec<(String, String)>> {
    let mut bytes = Vec::new();
    // What was read before a failure may still hold the event.
    file.take(MAX_EVENT_BYTES).read_to_end(&mut bytes).ok();
    bytes.starts_with(b"{").then_some(())?;
    of_text(&bytes).or_else(|| of_text(&escape_inner_quotes(&bytes).ok()?.text))
}

fn of_text(text: &[u8]) -> Option<Vec<(String, String)>> {
    let (mut event, mut arguments) = (Event::default(), Vec::new());
    event.parse(text, 0, &mut KeyGuesses::default()).ok()?;
    for_each(event.args, &mut |key, value| arguments.push((key, String::from_utf8_lossy(&value.text()).into_owned())));
    Some(arguments)
}
