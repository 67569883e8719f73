//! Resolves links, once every file has been read: the target of a link often comes before its source.

mod flows;
mod launches;
mod request_trees;
mod requests;
mod wakeups;

use crate::{
    Anchor, FileOffset, LinkKind, NameId, Nesting, SourceId, SpanId, SpanLink, Trace, Track, TrackKey, TrackKind,
};
pub use launches::GpuCategory;

/// A link between two spans of requests. Its times follow from theirs, once clocks are aligned.
pub type RequestLink = (LinkKind, SpanId, SpanId);

/// Adds the spans that are on no thread and nest in nothing: the steps of builds, and the spans of requests.
#[inline(never)]
pub fn add_spans(trace: &mut Trace) -> Vec<RequestLink> {
    for position in 0..trace.builds.len() {
        let (build, first) = (&mut trace.builds[position], trace.spans.len());
        if !build.is_earlier {
            build.first_span = Some(SpanId::new(first));
            for step in &build.steps {
                trace.spans.push(step.range, step.label, Nesting::Outermost, step.file_offset);
            }
            let source = build.source;
            add_track(trace, source, first);
        }
    }
    requests::add_spans(trace)
}

/// Puts the spans from the row `first` on a new track.
fn add_track(trace: &mut Trace, source: SourceId, first: usize) {
    trace.tracks.push(Track {
        source,
        key: TrackKey { kind: TrackKind::Async, pid: NameId::default(), tid: NameId::default() },
        name: None,
        process_name: None,
        sort_index: (0, 0),
        is_nested: false,
        is_gc_pauses: false,
        spans: first..trace.spans.len(),
    });
}

/// `begins_by_end` is sorted.
pub fn resolve(trace: &mut Trace, of_requests: Vec<RequestLink>, begins_by_end: &[(FileOffset, FileOffset)]) {
    for (kind, from, to) in of_requests {
        let arrives = trace.spans.get(to).start;
        let leaves = if kind == LinkKind::Child { arrives } else { trace.spans.get(from).end().min(arrives) };
        trace.links.push(SpanLink::new(kind, (Anchor::Span(from), leaves), (Anchor::Span(to), arrives)));
    }
    for build in &trace.builds {
        let Some(first) = build.first_span else { continue };
        let anchor = |step: usize| Anchor::Span(SpanId::new(first.index() + step));
        for (position, step) in build.steps.iter().enumerate() {
            let Some((input, time)) = step.unblocked_by else { continue };
            let (from, to) = ((anchor(input as usize), time), (anchor(position), step.range.start));
            trace.links.push(SpanLink { is_inferred: build.is_inferred, ..SpanLink::new(LinkKind::Unblock, from, to) });
        }
    }
    flows::resolve(trace, begins_by_end);
    launches::resolve(trace);
    wakeups::resolve(trace);
}
