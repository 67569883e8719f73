//! The two forms in which the spans table holds its rows. The first screen of a GC log reads no span, so its pauses
//! stay in the packed form, which takes a quarter of the memory.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use crate::{Column, FileOffset, LabelId, Nanos, Nesting, PackedColumn, Span, SpanId, TimeRange};

const START_FIELD: usize = 0;

#[derive(Debug, Default)]
pub struct SpanColumns {
    pub rows: Column<Span>,
    pub file_offsets: Column<FileOffset>,
    /// One CPU time per span, up to the last span that has a CPU time.
    pub cpu_times: Column<Nanos>,
}

impl SpanColumns {
    #[inline]
    pub fn push(&mut self, span: Span, file_offset: FileOffset) -> SpanId {
        self.rows.push(span);
        self.file_offsets.push(file_offset);
        SpanId::new(self.rows.len() - 1)
    }
}

/// Outermost spans, of which those of one track follow each other in time.
#[derive(Debug, Default)]
pub struct PackedSpans {
    /// The start, the duration, the label and the file offset. The lock lets a reader free the rows as it unpacks them.
    rows: Mutex<PackedColumn<[i64; 4], 4>>,
    count: usize,
}

impl PackedSpans {
    /// How many spans were added, whether or not they have been unpacked since.
    pub fn len(&self) -> usize {
        self.count
    }

    #[inline(always)]
    pub fn push(&mut self, range: TimeRange, label: LabelId, file_offset: FileOffset) {
        self.count += 1;
        self.rows_mut().push([range.start.0, range.length().0, label.0.into(), file_offset.0 as i64]);
    }

    /// The time from the first start to the last end of one track's rows.
    pub fn extent(&self, mut track: Range<usize>) -> Option<TimeRange> {
        let (first, last) = (track.start, track.next_back()?);
        let rows = self.rows.lock().unwrap_or_else(PoisonError::into_inner);
        Some(range_of(rows.get(first)).union(range_of(rows.get(last))))
    }

    pub fn subtract(&mut self, origin: Nanos) {
        self.rows_mut().add_to_field(START_FIELD, -origin.0);
    }

    /// Gives up the rows.
    pub fn unpack(&self) -> SpanColumns {
        let rows = std::mem::take(&mut *self.rows.lock().unwrap_or_else(PoisonError::into_inner));
        let mut columns = SpanColumns::default();
        rows.into_rows().for_each(|row @ [.., label, file_offset]| {
            let span = Span::new(range_of(row), LabelId(label as u32), Nesting::Outermost);
            columns.push(span, FileOffset(file_offset as u64));
        });
        columns
    }

    #[inline(always)]
    fn rows_mut(&mut self) -> &mut PackedColumn<[i64; 4], 4> {
        self.rows.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

#[inline(always)]
fn range_of([start, duration, ..]: [i64; 4]) -> TimeRange {
    TimeRange { start: Nanos(start), end: Nanos(start + duration) }
}
