//! Begins and ends. All of them are held until they are paired, so they are packed.

use crate::storage::sort::sorted;
use crate::{Column, Fields, FileOffset, LabelId, NameId, Nanos, OptionalI64, Packable, PackedColumn, TimeRange};

/// The edges of one track, in the order in which they were recorded.
#[derive(Debug, Default)]
pub struct Edges {
    rows: PackedColumn<BeginOrEnd, 6>,
    /// The time from the earliest edge to the latest.
    pub extent: Option<TimeRange>,
    last: Option<(NameId, Nanos, FileOffset)>,
    is_out_of_order: bool,
}

impl Edges {
    #[inline(always)]
    pub fn push(&mut self, edge: BeginOrEnd) {
        let (order, moment) = (Some(edge.pairing_order()), TimeRange::at(edge.time));
        self.is_out_of_order |= std::mem::replace(&mut self.last, order) > order;
        self.extent = Some(self.extent.map_or(moment, |known| known.union(moment)));
        self.rows.push(edge);
    }

    pub fn iter(&self) -> impl Iterator<Item = BeginOrEnd> + Clone {
        self.rows.iter()
    }

    /// Adds the edges of `other` that `map` gives back.
    pub fn append(&mut self, other: Edges, map: &mut dyn FnMut(BeginOrEnd) -> Option<BeginOrEnd>) {
        other.rows.into_rows().filter_map(map).for_each(|edge| self.push(edge));
        self.rows.shrink_to_fit();
    }

    /// One lane after another, each in the order of time. A thread's edges are nearly always recorded so.
    pub fn into_pairing_order(mut self) -> impl Iterator<Item = BeginOrEnd> {
        if self.is_out_of_order {
            let mut unpacked = Column::default();
            unpacked.extend(std::mem::take(&mut self.rows).into_rows());
            self.rows.extend(sorted(unpacked.into_blocks().collect(), BeginOrEnd::pairing_order));
        }
        self.rows.into_rows()
    }
}

impl BeginOrEnd {
    #[inline(always)]
    fn pairing_order(&self) -> (NameId, Nanos, FileOffset) {
        (self.lane, self.time, self.file_offset)
    }
}

/// The begin or the end of a span, also called an edge.
#[derive(Clone, Copy, Debug)]
pub struct BeginOrEnd {
    /// Whether it is a begin or an end, and what an end may close.
    pub kind: BeginOrEndKind,
    /// Edges pair only within one lane of their track, such as an async id. Empty for a thread's own stack.
    pub lane: NameId,
    /// The span's label, or the name that an end asks for.
    pub label: LabelId,
    /// When the span began or ended.
    pub time: Nanos,
    /// The thread's CPU clock, where recorded.
    pub cpu_clock: OptionalI64,
    /// Where its record starts in the file.
    pub file_offset: FileOffset,
    /// Whether this is an end with kept arguments or with flows, which then go to its begin.
    pub has_arguments: bool,
}

/// What a [`BeginOrEnd`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BeginOrEndKind {
    /// Opens a span.
    Begin,
    /// Closes the innermost open span.
    End,
    /// Closes the innermost open span of its name, and nothing if there is none.
    EndOfName,
    /// Closes the innermost open span of its name, or else the innermost of all.
    EndOfNameOrAny,
}

impl Packable<6> for BeginOrEnd {
    #[inline(always)]
    fn to_fields(self) -> [i64; 6] {
        let BeginOrEnd { kind, lane, label, time, cpu_clock, file_offset, has_arguments } = self;
        let (flags, cpu_clock) = (kind as i64 | i64::from(has_arguments) << 2, cpu_clock.get().map_or(0, |it| it + 1));
        [flags, lane.0.into(), label.0.into(), time.0, cpu_clock, file_offset.0 as i64]
    }

    #[inline(always)]
    fn from_fields(fields: Fields<'_, 6>) -> BeginOrEnd {
        use BeginOrEndKind::*;
        BeginOrEnd {
            kind: match fields.get(0) & 3 {
                0 => Begin,
                1 => End,
                2 => EndOfName,
                _ => EndOfNameOrAny,
            },
            has_arguments: fields.get(0) & 4 != 0,
            lane: NameId(fields.get(1) as u32),
            label: LabelId(fields.get(2) as u32),
            time: Nanos(fields.get(3)),
            cpu_clock: (fields.get(4) - 1).into(),
            file_offset: FileOffset(fields.get(5) as u64),
        }
    }

    /// Two edges become a span. Those in a lane are seldom in order, and are unpacked to be sorted.
    #[inline(always)]
    fn later_bytes(self) -> usize {
        if self.lane == NameId::default() { 16 } else { size_of::<BeginOrEnd>() }
    }
}
