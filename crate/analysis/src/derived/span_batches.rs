//! Spans in batches that share a bucket. A chart then does little per span, and the rest once per batch.

use tracedrop_trace::{Nanos, Span, SpanId, TimeRange, Track};

use crate::Context;
use crate::grouping::TrackGroups;
use crate::stats::{Buckets, Cursor};

/// Spans that follow one another on a track.
#[derive(Clone, Copy)]
pub struct SpanBatch<'a> {
    /// The bucket that holds all the spans whole. Without one, the batch is a single span, which may lie outside the range.
    pub bucket: Option<usize>,
    groups: TrackGroups<'a>,
    first: usize,
    spans: &'a [Span],
}

impl<'a> SpanBatch<'a> {
    /// Each span with its group.
    #[inline(always)]
    pub fn spans(self) -> impl Iterator<Item = (usize, &'a Span)> {
        (self.first..).zip(self.spans).map(move |(row, span)| (self.groups.index(SpanId::new(row), span), span))
    }

    /// The bucket in which its spans end, if they end in the range.
    #[inline]
    pub fn ending_in(self, buckets: Buckets) -> Option<usize> {
        let end = self.spans[0].end();
        self.bucket.or_else(|| buckets.range.contains(end).then(|| buckets.index(end)))
    }
}

/// Visits all spans of a track that touch the buckets' range, and few others.
pub fn for_each_batch(context: Context<'_>, track: &Track, buckets: Buckets, visit: &mut dyn FnMut(SpanBatch<'_>)) {
    let (range, groups, mut cursor) = (buckets.range, context.grouping().on(track), Cursor::new(buckets));
    let near = TimeRange { start: range.start - Nanos(1), ..range };
    for (first, spans) in context.trace.spans.slices_around(track, near) {
        split(SpanBatch { bucket: None, groups, first, spans }, range, &mut cursor, visit);
    }
}

#[inline(never)]
fn split(mut rest: SpanBatch<'_>, range: TimeRange, cursor: &mut Cursor, visit: &mut dyn FnMut(SpanBatch<'_>)) {
    while let Some(head) = rest.spans.first() {
        let (index, TimeRange { start, end }) = (cursor.index(head.start.clamp(range.start, range.end)), cursor.range);
        let inside = rest.spans.iter().take_while(|span| start <= span.start && span.end() < end).count();
        let (spans, later) = rest.spans.split_at(inside.max(1));
        visit(SpanBatch { bucket: (inside > 0).then_some(index), spans, ..rest });
        (rest.first, rest.spans) = (rest.first + spans.len(), later);
    }
}
