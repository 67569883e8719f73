//! The members of the outer object other than `traceEvents`.

use tracedrop_trace::{Clock, Fragment, Nanos};

use super::problems::{OVERFLOW, SAMPLED_STACKS, UNREAD_SYSTEM_TRACE};
use crate::ImportError;
use crate::parse::decimal::scaled;
use crate::parse::json::{Kind, Value};

const MAX_FACTS: usize = 64;

/// Records what a member says about the file. A `value` of `None` was too long to hold.
pub fn record_member(fragment: &mut Fragment, key: &[u8], value: Option<Value<'_>>, offset: u64) {
    let file_offset = fragment.file_offset(offset);
    let has_content = value.is_none_or(|value| value.bytes.iter().any(u8::is_ascii_alphanumeric));
    let value = value.unwrap_or_default();
    match key {
        b"systemTraceEvents" if has_content => fragment.problems.record(&UNREAD_SYSTEM_TRACE, file_offset),
        b"samples" if has_content => fragment.problems.record(&SAMPLED_STACKS, file_offset),
        b"baseTimeNanoseconds" => set_wall_clock(fragment, value, 0),
        b"beginningOfTime" => set_wall_clock(fragment, value, 3),
        b"viztracer_metadata" => {
            if fragment.source.clock == Clock::Own {
                fragment.source.clock = Clock::Uptime;
            }
            set_wall_clock(fragment, value.member("baseTimeNanoseconds"), 0);
            if value.member("overflow").bytes == b"true" {
                fragment.problems.record(&OVERFLOW, file_offset);
            }
        }
        _ => {}
    }
    let key = String::from_utf8_lossy(key);
    add_fact(fragment, key.to_string(), value);
    for (inner, value) in value.members() {
        add_fact(fragment, format!("{key}.{}", String::from_utf8_lossy(&inner)), value);
    }
}

/// Keeps the key, and the value if it is a short one.
fn add_fact(fragment: &mut Fragment, key: String, value: Value<'_>) {
    if fragment.source.facts.len() < MAX_FACTS {
        let is_short = value.kind != Kind::Container && value.bytes.len() <= 256;
        let text = if is_short { String::from_utf8_lossy(&value.text()).into_owned() } else { String::new() };
        fragment.source.facts.push((key, text));
    }
}

fn set_wall_clock(fragment: &mut Fragment, base: Value<'_>, scale: u32) {
    if let Some(base) = scaled(base.bytes, scale).and_then(Nanos::checked) {
        fragment.source.clock = Clock::Wall(base);
    }
}

/// Says why a list of events gave none.
pub fn without_events(fragment: &Fragment) -> ImportError {
    let text = if fragment.problems.count("truncated") + fragment.problems.count("unterminated") > 0 {
        "is JSON that is cut short before any trace event; copy or record it again"
    } else if fragment.problems.count("damaged") > 0 {
        "is JSON that is too damaged to give any trace event; copy or record it again"
    } else {
        return ImportError::NoEvents;
    };
    ImportError::Damaged(text.to_owned())
}

/// Says what JSON without a list of events seems to be.
pub fn not_a_trace(fragment: &Fragment) -> ImportError {
    let has = |key| fragment.source.fact(key).is_some();
    let text = if has("snapshot.meta") {
        "is a heap snapshot, which holds objects and no stacks; open it in Chrome DevTools, or record a heap profile \
         with `node --heap-prof`"
    } else if has("nodes") && has("timeDeltas") || has("shared") && has("profiles") || has("meta.interval") {
        "is a sampled profile that starts with over 4 KB of other data; remove that data and try again"
    } else if fragment.problems.count("truncated") > 0 {
        return without_events(fragment);
    } else {
        "looks like JSON but holds no trace events; choose a file with a \"traceEvents\" list, or a list of events \
         that each have a \"ph\""
    };
    ImportError::Unusable(text.to_owned())
}
