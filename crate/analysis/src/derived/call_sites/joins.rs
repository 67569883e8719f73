//! Tells when a main thread only waits for its workers, although no span says so.

use tracedrop_trace::{Nanos, Span, SpanId, TimeRange, Trace, Track, TrackId, TrackKind};

use crate::grouping::normalized;

/// From the first start of a thread's spans to their last end.
fn extent(trace: &Trace, thread: &Track) -> Option<TimeRange> {
    let last = outermost(trace, thread.spans.clone().next_back()?);
    Some(trace.spans.get(SpanId::new(thread.spans.start)).range().union(last.range()))
}

fn outermost(trace: &Trace, row: usize) -> &Span {
    trace.spans.get(trace.spans.ancestry(SpanId::new(row)).last().unwrap_or(SpanId::new(row)))
}

/// The thread whose spans reach over the longest time, unless another thread starts as it does.
pub fn main_thread(trace: &Trace) -> Option<TrackId> {
    let lengths = trace.tracks_of(TrackKind::Thread).filter_map(|(id, it)| Some((extent(trace, it)?.length(), id)));
    let (_, main) = lengths.max_by_key(|&(length, id)| (length, std::cmp::Reverse(id)))?;
    let first_label = |thread: &Track| trace.spans.on(thread).next().map(|(_, span)| span.label);
    let alike = trace.tracks_of(TrackKind::Thread).filter(|(_, it)| first_label(it) == first_label(trace.track(main)));
    (alike.count() == 1).then_some(main)
}

/// Whether other threads do a job of another name inside a stretch of `span`, and fill most of the stretch.
#[inline(never)]
pub fn is_join(trace: &Trace, span: SpanId, stretch: TimeRange, range: TimeRange) -> bool {
    let name = |span: &Span| normalized(trace.name_of(span.label));
    let (own, mut job) = (name(trace.spans.get(span)), None::<TimeRange>);
    for (_, thread) in trace.tracks_of(TrackKind::Thread).filter(|(_, it)| !it.spans.contains(&span.index())) {
        let [first, end] = [stretch.start, stretch.end].map(|time| trace.spans.first_from(thread.spans.clone(), time));
        let is_open = first > thread.spans.start && outermost(trace, first - 1).end() > stretch.start;
        let first = first - usize::from(is_open);
        if first == end {
            continue;
        }
        let (first, last) = (outermost(trace, first), outermost(trace, end - 1));
        if name(first) == own {
            return false;
        }
        // A worker may start while the main thread still starts the others.
        let earliest = stretch.start - Nanos(stretch.length().0 / 10);
        let worked = range.clip(first.range().union(last.range()));
        if let Some(worked) = worked.filter(|worked| worked.start >= earliest && worked.end <= stretch.end) {
            job = Some(job.map_or(worked, |job| job.union(worked)));
        }
    }
    job.is_some_and(|job| job.length().0 >= stretch.length().0 / 3 * 2)
}
