//! Finds a record in a line, and reads what follows its sizes, such as `, 4 MB goal, 2 P (forced)`.

use super::record::Record;
use crate::parse::parsed_lines::ParsedLine;
use crate::parse::scan::{Scan, find, last_word};
use crate::parse::wire::wire;

pub const FORCED: &str = " (forced)";

/// A record as far as it could be read, and the rest of its line.
pub struct Found<'a> {
    pub record: Record,
    pub rest: &'a [u8],
    pub is_forced: bool,
    /// In mebibytes.
    pub goal: Option<u32>,
    /// In mebibytes. Go logs it from version 1.18 on.
    pub stacks: Option<u32>,
    pub processors: Option<u32>,
}

wire!(struct Found<'a> { record, rest, is_forced, goal, stacks, processors });

impl<'a> ParsedLine<'a> for Option<Found<'a>> {
    #[inline]
    fn of(text: &'a [u8]) -> Self {
        Found::in_line(text)
    }
}

impl<'a> Found<'a> {
    /// The record that starts in a line.
    #[inline(never)]
    pub fn in_line(line: &'a [u8]) -> Option<Found<'a>> {
        let mut scan = Scan(line);
        loop {
            let mut rest = if scan.has("gc ") { scan } else { *scan.past("gc ")? };
            let record = Record::read(&mut rest);
            if record.has_head() {
                return Some(Found::new(record, rest.0));
            }
        }
    }

    #[inline]
    pub fn new(record: Record, rest: &'a [u8]) -> Found<'a> {
        let mut scan = Scan(rest);
        let goal = scan.expect(", ").and_then(|it| it.integer().filter(|_| it.has(" MB goal")));
        let stacks = scan.expect(", ").and_then(|it| it.integer().filter(|_| it.has(" MB stacks")));
        let processors = Scan(rest).until_text(" P").and_then(|text| Scan(last_word(text).1).integer());
        Found { record, rest, is_forced: find(rest, FORCED).is_some(), goal, stacks, processors }
    }
}

pub fn ends_record(text: &[u8]) -> bool {
    matches!(text, [.., b'0'..=b'9', b' ', b'P'] | b" P") || text.ends_with(FORCED.as_bytes())
}
