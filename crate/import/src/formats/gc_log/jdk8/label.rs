//! The name of a pause, which is gathered from the pieces of its record, and what the name means.

use tracedrop_trace::{GcLabel, GcMode, Names};

use crate::formats::gc_log::hotspot::line;
use crate::formats::gc_log::label;
use crate::formats::gc_log::phase_paths::MAX_NAME_BYTES;
use crate::parse::scan::{Scan, find, starts};

pub const INITIAL_MARK: &str = " (CMS Initial Mark)";
pub const REMARK: &str = " (CMS Final Remark)";
/// Plain -XX:+PrintGC with no causes does not say which of the two it is.
pub const EITHER_MARK: &str = " (CMS Mark)";
/// Marks a pause that began as a young one and also collected the old generation. No report shows these words.
pub const WITH_OLD: &str = " (with old generation)";

/// The remarks that are no causes. They can come anywhere in a record.
const REMARKS: [&str; 9] = [
    " (young)",
    " (mixed)",
    " (partial)",
    " (initial-mark)",
    " (to-space exhausted)",
    " (to-space overflow)",
    " (promotion failed)",
    " (concurrent mode failure)",
    " (concurrent mode interrupted)",
];

/// How a record stands to the concurrent cycle, whose records share one number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Alone,
    /// It is a collection of its own, and a new cycle follows it.
    Precedes,
    Opens,
    Joins,
}

/// The start of `text` that names the record, such as `GC pause (G1 Evacuation Pause) (young)`.
#[inline]
pub fn head(text: &[u8]) -> &[u8] {
    let text = &text[..text.len().min(MAX_NAME_BYTES)];
    let mut scan = Scan(text);
    if ["GC pause", "GC remark", "GC cleanup", "GC", "Full GC", "ParNew"].iter().any(|kind| scan.has(kind)) {
        while let Some(length) = parenthesis(scan.0) {
            scan.0 = &scan.0[length..];
        }
    } else {
        scan.take_while(|byte| byte.is_ascii_alphabetic() || b" ()".contains(&byte));
    }
    text[..text.len() - scan.0.len()].trim_ascii_end()
}

/// The length of the ` (…)` that `text` starts with. ` (System.gc())` holds another pair.
fn parenthesis(text: &[u8]) -> Option<usize> {
    let mut depth = 0;
    let closes = |&byte: &u8| {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        depth < 0
    };
    Some(text.strip_prefix(b" (")?.iter().position(closes)? + 3)
}

/// Causes start with a capital, and remarks do not.
pub fn has_cause(name: &[u8]) -> bool {
    name.windows(2).any(|pair| pair[0] == b'(' && pair[1].is_ascii_uppercase())
}

pub fn add_once(name: &mut Vec<u8>, remark: &str) {
    if find(name, remark).is_none() {
        name.extend_from_slice(remark.as_bytes());
    }
}

/// Adds the remarks in a later piece of the record.
#[inline]
pub fn add_remarks(name: &mut Vec<u8>, text: &[u8]) {
    let mut scan = Scan(text);
    while scan.until(b'(').is_some() {
        if scan.0.first().is_some_and(u8::is_ascii_lowercase)
            && let Some(remark) = REMARKS.iter().find(|remark| starts(scan.0, &remark[2..]))
        {
            add_once(name, remark);
        }
    }
}

#[inline]
pub fn role(name: &[u8]) -> Role {
    let mut scan = Scan(name);
    if scan.has("GC pause") {
        if find(scan.0, "(initial-mark)").is_some() { Role::Precedes } else { Role::Alone }
    } else if name.ends_with(INITIAL_MARK.as_bytes()) || scan.has("Pause Init Mark") || name == b"Concurrent reset" {
        Role::Opens
    } else if name.ends_with(REMARK.as_bytes())
        || ["GC remark", "GC cleanup", "Pause Init", "Pause Final", "Concurrent "].iter().any(|kind| scan.has(kind))
    {
        Role::Joins
    } else {
        Role::Alone
    }
}

pub fn split(names: &mut Names, name: &str) -> GcLabel {
    if name.starts_with("Pause ") || name.starts_with("Concurrent ") {
        return line::label(names, name);
    }
    if let Some(mark) = [INITIAL_MARK, REMARK, EITHER_MARK].iter().find(|mark| name.ends_with(*mark)) {
        return label(names, name, &mark[2..mark.len() - 1], "", Some(GcMode::Tenured));
    }
    let (kind, details) = name.split_at(name.find(" (").unwrap_or(name.len()));
    let first = parenthesis(details.as_bytes()).map(|length| &details[..length]);
    let cause = first.filter(|first| !REMARKS.contains(first) && *first != WITH_OLD);
    let (kind, mode) = match kind {
        "Full GC" => (kind, Some(GcMode::Full)),
        _ if details.contains(WITH_OLD) => ("Full GC", Some(GcMode::Full)),
        "GC pause" if details.contains("(mixed)") || details.contains("(partial)") => (kind, Some(GcMode::Mixed)),
        "GC" | "GC pause" | "ParNew" => (kind, Some(GcMode::Young)),
        "GC remark" | "GC cleanup" => (kind, Some(GcMode::Tenured)),
        _ => (kind, None),
    };
    label(names, &name.replace(WITH_OLD, ""), kind, cause.map_or("", |cause| &cause[2..cause.len() - 1]), mode)
}
