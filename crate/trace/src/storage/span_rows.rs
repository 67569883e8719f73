//! A track's spans before they are nested.

use std::cmp::Reverse;

use itertools::Itertools;

use super::sort::{merged, sort_nearly_sorted};
use crate::{Column, FileOffset, LabelId, Nanos, TimeRange};

#[derive(Clone, Copy, Debug)]
pub struct SpanRow {
    pub start: Nanos,
    pub end: Nanos,
    pub file_offset: FileOffset,
    pub label: LabelId,
    /// A row of the track's `cpu_times`, counted from 1, or 0. It fills the padding, so other traces pay nothing.
    pub cpu_row: u32,
}

/// Each block is sorted as soon as it is full, while other cores are still busy with the file.
#[derive(Debug, Default)]
pub struct SpanRows {
    rows: Column<SpanRow>,
    /// The time that the full blocks cover. Each block is measured while it is still in the cache.
    extent: Option<TimeRange>,
}

impl SpanRow {
    /// The `end` of a span that has none. It sorts as the longest.
    pub const UNFINISHED: Nanos = Nanos(i64::MAX);

    /// An unfinished span covers only its start.
    #[inline(always)]
    pub fn range(&self) -> TimeRange {
        TimeRange { start: self.start, end: if self.end == SpanRow::UNFINISHED { self.start } else { self.end } }
    }

    #[inline(always)]
    fn nesting_order(&self) -> impl Ord + use<> {
        (self.start, Reverse(self.end), self.file_offset)
    }
}

impl SpanRows {
    #[inline(always)]
    pub fn push(&mut self, row: SpanRow) {
        if self.rows.is_at_block_end() {
            self.close_block();
        }
        self.rows.push(row);
    }

    pub fn iter(&self) -> impl Iterator<Item = &SpanRow> + Clone {
        self.rows.iter()
    }

    /// The time from the first start to the last end.
    #[inline(never)]
    pub fn extent(&self) -> Option<TimeRange> {
        self.rows.last_block().iter().map(SpanRow::range).chain(self.extent).reduce(TimeRange::union)
    }

    pub fn retain(&mut self, keep: impl FnMut(&SpanRow) -> bool) {
        std::mem::take(self).rows.into_rows().filter(keep).for_each(|row| self.push(row));
    }

    #[cold]
    fn close_block(&mut self) {
        self.sort_last_block();
        self.extent = self.extent();
    }

    pub fn into_sorted_blocks(mut self) -> impl Iterator<Item = Vec<SpanRow>> {
        self.sort_last_block();
        self.rows.into_blocks()
    }

    #[cold]
    fn sort_last_block(&mut self) {
        sort_nearly_sorted(self.rows.last_block_mut(), SpanRow::nesting_order);
    }
}

pub fn sorted_blocks(rows: Column<SpanRow>) -> impl Iterator<Item = Vec<SpanRow>> {
    rows.into_blocks().update(|block| sort_nearly_sorted(block, SpanRow::nesting_order))
}

/// The rows of sorted blocks: by start, then longer first, then in file order.
pub fn in_nesting_order(blocks: Vec<Vec<SpanRow>>) -> impl Iterator<Item = SpanRow> {
    merged(blocks, SpanRow::nesting_order)
}

/// Stores a CPU time and gives its [`SpanRow::cpu_row`].
#[inline]
pub fn cpu_row(cpu_times: &mut Column<Nanos>, time: Option<Nanos>) -> u32 {
    time.filter(|&time| time >= Nanos::ZERO).map_or(0, |time| {
        cpu_times.push(time);
        cpu_times.len() as u32
    })
}
