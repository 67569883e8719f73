//! Finds a record behind a program's output. On standard error, output without a line end runs into the next record.
//!
//! ```text
//! 15% [pid  4101] write(3, "data"..., 57232) = 57232
//! Password:16:39:43.443579 read(0, "x", 1) = 1
//! ```

use super::line::{self, Body, Record};
use crate::parse::scan::starts;

/// A program's own output may hold many words such as `read(`. Trying only a few keeps the time linear.
const MAX_CANDIDATES: usize = 4;

/// What the log's earlier records looked like.
#[derive(Default)]
pub struct MixedOutput {
    /// Records that start with a thread's id, as only those of a log from `-o` do.
    numbered_records: u64,
    other_records: u64,
    has_stamps: bool,
    stamp_width: usize,
}

impl MixedOutput {
    #[inline]
    pub fn learn(&mut self, line: &[u8], record: &Record<'_>) {
        // Output in brackets passes for a column, so the narrowest record shows the log's own width.
        let is_comparable = self.other_records > 0 && self.has_stamps == record.stamp.is_some();
        self.stamp_width = if is_comparable { self.stamp_width.min(record.stamp_width) } else { record.stamp_width };
        self.has_stamps = record.stamp.is_some();
        if is_numbered(line, record) {
            self.numbered_records += 1;
        } else {
            self.other_records += 1;
        }
    }

    /// Whether what looks like a record's id or time is more likely the program's output.
    /// A log's first line may be cut at its start, so one record does not show how the log was written.
    #[inline]
    pub fn doubts(&self, line: &[u8], record: &Record<'_>) -> bool {
        self.numbered_records == 0
            && self.other_records > 1
            && (is_numbered(line, record) || record.stamp.is_some() != self.has_stamps)
    }

    /// Where the record starts in a line that starts with something else.
    pub fn record_start(&self, line: &[u8]) -> Option<usize> {
        if self.numbered_records > 0 || line::is_dump(line) {
            return None;
        }
        let is_record = |&start: &usize| {
            let record = Record::parse(&line[start..]);
            // A bare name with a parenthesis is common in any output, so there the call's ending must show too.
            let is_marked = record.tid.is_some() || record.stamp.is_some();
            let is_convincing = match record.body {
                Body::Other => false,
                Body::Call(..) => is_marked || line::ending(&line[start..]).is_some(),
                _ => true,
            };
            start > 0 && is_convincing && record.stamp.is_some() == self.has_stamps
        };
        let with_id = memchr::memmem::find_iter(line, b"[pid ").take(MAX_CANDIDATES).find(is_record);
        let bodies = line::body_starts(line).chain(memchr::memmem::find(line, b"<... "));
        let bare = || bodies.take(MAX_CANDIDATES).filter_map(|body| body.checked_sub(self.stamp_width)).find(is_record);
        with_id.or_else(bare)
    }
}

#[inline]
fn is_numbered(line: &[u8], record: &Record<'_>) -> bool {
    record.tid.is_some() && !starts(line, "[pid")
}
