//! Tells a trace that could not be used, which is lost data, from a file that never was a trace.

use std::collections::BTreeSet;

use crate::ImportError;
use crate::unpack::base_name;

/// Endings that only traces have.
const TRACE_ENDINGS: &[&str] = &["clog2", "ctrace", "etl", "ftrace", "nettrace", "perfetto-trace", "pftrace", "strace"];
const MAX_NAMED_FILES: usize = 10;
/// A problem's detail is shortened to 400 characters, and the first file's cause follows the names.
const MAX_NAMES_BYTES: usize = 280;

/// What the traces of this drop are called.
pub struct TraceNames<'a> {
    patterns: BTreeSet<String>,
    /// `gc.log` for the rotated `gc.log.0`, and `out` for the set `out.*`.
    numbered: BTreeSet<&'a str>,
    names: BTreeSet<&'a str>,
}

impl<'a> TraceNames<'a> {
    pub fn new(names: impl Iterator<Item = &'a str>) -> TraceNames<'a> {
        let names: BTreeSet<_> = names.collect();
        let stem = |name: &'a str| name.rsplit_once('.').filter(|(_, last)| is_number(last)).map(|(stem, _)| stem);
        TraceNames {
            patterns: names.iter().map(|name| pattern(name)).collect(),
            numbered: names.iter().filter_map(|name| stem(name)).collect(),
            names,
        }
    }

    /// Whether leaving out this file loses data.
    pub fn is_lost(&self, name: &str, cause: &ImportError) -> bool {
        match cause {
            ImportError::Unusable(_) => TRACE_ENDINGS.contains(&ending(name)),
            ImportError::Empty => self.suggests_trace(name) && !self.may_be_empty(name),
            ImportError::Unidentified(_) => self.suggests_trace(name),
            ImportError::NoSamples(_) => false,
            _ => true,
        }
    }

    fn suggests_trace(&self, name: &str) -> bool {
        let is_hidden = base_name(name).starts_with('.');
        let has_trace_ending = ending(name) == "json" || TRACE_ENDINGS.contains(&ending(name));
        !is_hidden && (has_trace_ending || self.patterns.contains(&pattern(name)))
    }

    /// A log is empty just after it was rotated, and `strace -ff` leaves an empty file for a thread with no traced call.
    fn may_be_empty(&self, name: &str) -> bool {
        let set = name.rsplit_once('.').map(|(stem, _)| format!("{stem}.*"));
        self.numbered.contains(name) || set.is_some_and(|set| self.names.contains(set.as_str()))
    }
}

fn is_number(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// `log` for `gc.log.3.gz`. Empty if there is none.
fn ending(name: &str) -> &str {
    base_name(name).split('.').skip(1).filter(|part| !is_number(part) && *part != "current").last().unwrap_or_default()
}

/// What files of one kind have in common: their ending, or else their name without its digits.
fn pattern(name: &str) -> String {
    match ending(name) {
        "" => base_name(name).replace(|letter: char| letter.is_ascii_digit() || letter == '.', ""),
        ending => format!(".{ending}"),
    }
}

/// A sentence that names the files, if there are several.
pub fn naming(names: &[&str]) -> String {
    if names.len() < 2 {
        return String::new();
    }
    let mut list = names[0].to_owned();
    for (named, name) in names.iter().enumerate().skip(1) {
        if named == MAX_NAMED_FILES || list.len() + name.len() > MAX_NAMES_BYTES {
            return format!("They are {list} and {} more. ", names.len() - named);
        }
        list += if named + 1 == names.len() { " and " } else { ", " };
        list += name;
    }
    format!("They are {list}. ")
}
