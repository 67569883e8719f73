//! A track's spans before they are nested.

use std::cmp::Reverse;

use crate::sort::{merged, sort_nearly_sorted};
use crate::{Column, LabelId, Nanos, Place};

#[derive(Clone, Copy, Debug)]
pub struct SpanRow {
    pub start: Nanos,
    pub end: Nanos,
    pub place: Place,
    pub label: LabelId,
    /// A row of the track's `cpu_times`, counted from 1, or 0. It fills the padding, so other traces pay nothing.
    pub cpu_row: u32,
}

/// Each block is sorted as soon as it is full, while other cores are still busy with the file.
#[derive(Debug, Default)]
pub struct SpanRows(Column<SpanRow>);

impl SpanRow {
    /// The `end` of a span that has none. It sorts as the longest.
    pub const UNFINISHED: Nanos = Nanos(i64::MAX);

    #[inline(always)]
    fn nesting_order(&self) -> impl Ord + use<> {
        (self.start, Reverse(self.end), self.place)
    }
}

impl SpanRows {
    #[inline(always)]
    pub fn push(&mut self, row: SpanRow) {
        if self.0.is_at_block_end() {
            self.sort_last_block();
        }
        self.0.push(row);
    }

    pub fn into_sorted_blocks(mut self) -> impl Iterator<Item = Vec<SpanRow>> {
        self.sort_last_block();
        self.0.into_blocks()
    }

    #[cold]
    fn sort_last_block(&mut self) {
        sort_nearly_sorted(self.0.last_block_mut(), SpanRow::nesting_order);
    }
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
