//! The spans table: 32 bytes per span, and 8 more in traces that record CPU time.

use std::sync::OnceLock;

use itertools::Itertools;

use super::span_columns::{PackedSpans, SpanColumns};
use crate::storage::batch::Batch;
use crate::{FileOffset, LabelId, Nanos, SpanId, TimeRange, Track};

/// The fields of a span that nearly every analysis reads together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// When it began.
    pub start: Nanos,
    /// How long it lasted, which is never negative.
    pub duration: Nanos,
    /// The span's name and category.
    pub label: LabelId,
    parent: u32,
}

/// How a span lies among the others of its track.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nesting {
    /// No finished span holds it.
    Outermost,
    /// A direct child of this span.
    Inside(SpanId),
    /// It crosses the end of another span, and is nobody's parent or child.
    Overlapping,
}

const _: () = assert!(size_of::<Span>() + size_of::<FileOffset>() == 32, "a span takes 32 bytes");

const OUTERMOST: u32 = u32::MAX;
const OVERLAPPING: u32 = u32::MAX - 1;
const NOT_RECORDED: Nanos = Nanos(-1);

impl Span {
    #[inline]
    pub(super) fn new(range: TimeRange, label: LabelId, nesting: Nesting) -> Span {
        let parent = match nesting {
            Nesting::Outermost => OUTERMOST,
            Nesting::Overlapping => OVERLAPPING,
            Nesting::Inside(parent) => parent.0,
        };
        Span { start: range.start, duration: range.length(), label, parent }
    }

    /// When it ended.
    #[inline]
    pub fn end(&self) -> Nanos {
        self.start + self.duration
    }

    /// The time from the span's start to its end.
    #[inline]
    pub fn range(&self) -> TimeRange {
        TimeRange { start: self.start, end: self.end() }
    }

    /// The span that it is directly inside.
    #[inline]
    pub fn parent(&self) -> Option<SpanId> {
        (self.parent < OVERLAPPING).then_some(SpanId(self.parent))
    }

    /// How it lies among the others of its track.
    #[inline]
    pub fn nesting(&self) -> Nesting {
        match self.parent {
            OUTERMOST => Nesting::Outermost,
            OVERLAPPING => Nesting::Overlapping,
            parent => Nesting::Inside(SpanId(parent)),
        }
    }
}

/// Finished spans, one track after another. A parent comes before its children.
#[derive(Debug, Default)]
pub struct Spans {
    /// Empty for as long as all spans are packed and none has been read.
    columns: OnceLock<SpanColumns>,
    packed: PackedSpans,
}

impl Spans {
    /// The number of spans.
    pub fn len(&self) -> usize {
        self.columns.get().map_or(self.packed.len(), |columns| columns.rows.len())
    }

    /// Whether there are no spans.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The span with this id.
    #[inline]
    pub fn get(&self, id: SpanId) -> &Span {
        &self.columns().rows[id.index()]
    }

    /// The spans of a track. Prefer `for_each` on this to a `for` loop: it compiles to plain loops over slices.
    #[inline]
    pub fn on(&self, track: &Track) -> impl Iterator<Item = (SpanId, &Span)> {
        self.rows(track.spans.clone())
    }

    /// The spans in a range of rows, each with its id.
    #[inline]
    pub fn rows(&self, rows: std::ops::Range<usize>) -> impl Iterator<Item = (SpanId, &Span)> {
        numbered(self.columns().rows.slices(rows))
    }

    /// The spans of a track that overlap `range`, and a few others, in the order of their rows.
    #[inline]
    pub fn around(&self, track: &Track, range: TimeRange) -> impl Iterator<Item = (SpanId, &Span)> {
        numbered(self.slices_around(track, range))
    }

    /// The spans that [`Spans::around`] gives, as slices, each with the index of its first span.
    #[inline]
    pub fn slices_around(&self, track: &Track, range: TimeRange) -> impl Iterator<Item = (usize, &[Span])> {
        let (mut rows, mut open) = (track.spans.clone(), Vec::new());
        if track.is_nested {
            rows = self.first_from(rows.clone(), range.start)..self.first_from(rows, range.end + Nanos(1));
            open.extend(
                (track.spans.start..rows.start)
                    .next_back()
                    .into_iter()
                    .flat_map(|last| self.ancestry(SpanId::new(last))),
            );
        }
        let open = open.into_iter().rev().map(|id| (id.index(), std::slice::from_ref(self.get(id))));
        open.chain(self.columns().rows.slices(rows))
    }

    /// The time from the first start to the last end of a track's spans.
    pub(crate) fn extent(&self, track: &Track) -> Option<TimeRange> {
        if self.columns.get().is_none() {
            return self.packed.extent(track.spans.clone());
        }
        if !track.is_nested {
            return self.on(track).map(|(_, span)| span.range()).reduce(TimeRange::union);
        }
        let last_outermost = self.ancestry(SpanId::new(track.spans.clone().next_back()?)).last()?;
        Some(self.columns().rows[track.spans.start].range().union(self.get(last_outermost).range()))
    }

    /// The first of a thread's `rows` that starts at `time` or later, or the end of `rows` if none does.
    pub fn first_from(&self, mut rows: std::ops::Range<usize>, time: Nanos) -> usize {
        let all = &self.columns().rows;
        while !rows.is_empty() {
            let middle = rows.start.midpoint(rows.end);
            rows = if all[middle].start < time { middle + 1..rows.end } else { rows.start..middle };
        }
        rows.start
    }

    /// A span, its parent, and so on outwards.
    pub fn ancestry(&self, id: SpanId) -> impl Iterator<Item = SpanId> {
        std::iter::successors(Some(id), |&id| self.get(id).parent())
    }

    /// Where the span's opening event is in its file.
    pub fn file_offset(&self, id: SpanId) -> FileOffset {
        self.columns().file_offsets[id.index()]
    }

    /// The time that the span's thread spent on a CPU during it, where recorded.
    #[inline]
    pub fn cpu_time(&self, id: SpanId) -> Option<Nanos> {
        let times = &self.columns().cpu_times;
        (id.index() < times.len()).then(|| times[id.index()]).filter(|&time| time != NOT_RECORDED)
    }

    /// Whether any span has a CPU time.
    pub fn has_cpu_times(&self) -> bool {
        self.columns.get().is_some_and(|columns| !columns.cpu_times.is_empty())
    }

    #[inline(always)]
    fn columns(&self) -> &SpanColumns {
        self.columns.get().unwrap_or_else(|| self.unpack())
    }

    #[cold]
    #[inline(never)]
    fn unpack(&self) -> &SpanColumns {
        self.columns.get_or_init(|| self.packed.unpack())
    }

    #[inline(always)]
    fn columns_mut(&mut self) -> &mut SpanColumns {
        self.columns();
        self.columns.get_mut().expect("the spans have just been unpacked")
    }

    #[inline]
    pub(crate) fn push(
        &mut self,
        range: TimeRange,
        label: LabelId,
        nesting: Nesting,
        file_offset: FileOffset,
    ) -> SpanId {
        self.columns_mut().push(Span::new(range, label, nesting), file_offset)
    }

    /// Adds an outermost span that starts after its track's last span has ended. Such spans stay packed until one of
    /// them is read, provided that the trace has no other spans.
    #[inline(always)]
    pub(crate) fn push_packed(&mut self, range: TimeRange, label: LabelId, file_offset: FileOffset) {
        match self.columns.get_mut() {
            Some(columns) => drop(columns.push(Span::new(range, label, Nesting::Outermost), file_offset)),
            None => self.packed.push(range, label, file_offset),
        }
    }

    /// Gives the span that was pushed last its CPU time.
    pub(crate) fn push_cpu_time(&mut self, time: Nanos) {
        let SpanColumns { rows, cpu_times, .. } = self.columns_mut();
        cpu_times.extend(std::iter::repeat_n(NOT_RECORDED, rows.len() - 1 - cpu_times.len()));
        cpu_times.push(time);
    }

    /// Subtracts from each track's times its origin.
    #[inline(never)]
    pub(crate) fn shift(&mut self, tracks: &[Track], origin: impl Fn(&Track) -> Nanos) {
        if self.columns.get().is_none()
            && let Ok(origin) = tracks.iter().map(&origin).all_equal_value()
        {
            return self.packed.subtract(origin);
        }
        for track in tracks {
            let origin = origin(track);
            self.columns_mut().rows.range_mut(track.spans.clone()).for_each(move |span| span.start -= origin);
        }
    }
}

/// Takes slices, each with the index of its first span. All go through one loop, so that its body is inlined.
#[inline]
fn numbered<'a>(slices: impl Iterator<Item = (usize, &'a [Span])>) -> impl Iterator<Item = (SpanId, &'a Span)> {
    slices.flat_map(|(first, slice)| Batch((first as u32..).zip(slice).map(|(row, span)| (SpanId(row), span))))
}
