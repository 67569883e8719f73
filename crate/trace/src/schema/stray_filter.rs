//! Judges rows by their times, and counts the rows that it refuses.

use crate::{FileOffset, Nanos, ProblemKind, Problems, TimeRange, Unit};

const STRAY_TIME: ProblemKind = ProblemKind::repaired(
    "stray_time",
    "Timestamps far from all the others were set aside, so they do not stretch the trace. No total of time is \
     affected.",
);

const STRAY_SPAN: ProblemKind = ProblemKind::lost(
    "stray_span",
    "records with stray times",
    "Spans or other records with a time far from all the others were set aside, and are in no total.",
)
.counting(Unit::Record);

pub struct StrayFilter {
    /// The times that are not stray.
    pub usual: TimeRange,
    rows: Problems,
    underlying: Problems,
}

impl StrayFilter {
    pub fn new(usual: TimeRange) -> StrayFilter {
        StrayFilter { usual, rows: Problems::default(), underlying: Problems::default() }
    }

    /// Judges a row whose event is counted in another table already.
    pub fn is_usual(&self, time: Nanos) -> bool {
        self.usual.contains(time)
    }

    /// Judges a row whose loss changes no total, such as an instant.
    pub fn keeps_time(&mut self, time: Nanos, file_offset: Option<FileOffset>) -> bool {
        judge(self.usual, TimeRange::at(time), &STRAY_TIME, file_offset, &mut self.rows)
    }

    /// Judges a row that totals would lack, such as a span.
    pub fn keeps_record(&mut self, range: TimeRange, file_offset: Option<FileOffset>) -> bool {
        judge(self.usual, range, &STRAY_SPAN, file_offset, &mut self.rows)
    }

    /// Judges a record from which other rows were made. It is counted only if no row is, so that nothing counts twice.
    pub fn keeps_underlying(&mut self, range: TimeRange) -> bool {
        judge(self.usual, range, &STRAY_TIME, None, &mut self.underlying)
    }

    /// The problems of what was refused. If that is nothing, the stray time is an end of the recording's `extent`.
    pub fn into_problems(mut self, extent: Option<TimeRange>) -> Problems {
        if let Some(extent) = extent.filter(|_| self.underlying.ranked().is_empty()) {
            self.keeps_underlying(extent);
        }
        if self.rows.ranked().is_empty() { self.underlying } else { self.rows }
    }
}

fn judge(usual: TimeRange, range: TimeRange, kind: &ProblemKind, at: Option<FileOffset>, found: &mut Problems) -> bool {
    let Some(stray) = [range.start, range.end].into_iter().find(|&time| !usual.contains(time)) else { return true };
    let [stray, start, end] = [stray, usual.start, usual.end].map(Nanos::as_seconds);
    let detail = format!("Example: a time of {stray:.3} s, where the others are from {start:.3} s to {end:.3} s.");
    found.describe(kind, at, detail);
    false
}
