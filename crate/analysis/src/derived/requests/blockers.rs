//! Long spans of other endpoints, which may hold a thread or a lock that this endpoint needs.

use rustc_hash::{FxHashMap, FxHashSet};
use tracedrop_trace::{LabelId, Nanos, Order, Request, Span, TimeRange, Trace};

use super::{Group, length};
use crate::stats::median;

/// Fewer spans may meet a slow period by chance.
pub const MIN_BLOCKERS: usize = 3;

/// The spans of a request that have no children.
fn leaves<'a>(trace: &'a Trace, request: &Request) -> impl Iterator<Item = &'a Span> + use<'a> {
    let end = request.rows.end;
    // A span's first child comes right after it.
    let spans = trace.spans.rows(request.rows.clone());
    spans
        .filter(move |(id, _)| id.index() + 1 == end || trace.requests.member(id.index() + 1).parent != Some(*id))
        .map(|it| it.1)
}

/// For each name, when its leaves in other endpoints outlast this endpoint's median request. No two ranges overlap.
pub fn candidates(trace: &Trace, group: &Group) -> Vec<(LabelId, Vec<TimeRange>)> {
    let (own, least): (FxHashSet<_>, _) = (group.requests.iter().copied().collect(), group.quantiles.median);
    let mut by_label = FxHashMap::<LabelId, Vec<TimeRange>>::default();
    for (position, request) in trace.requests.all.iter().enumerate() {
        if !own.contains(&position) && length(trace, request) > least {
            let long = leaves(trace, request).filter(|span| span.duration > least);
            long.for_each(|span| by_label.entry(span.label).or_default().push(span.range()));
        }
    }
    for ranges in by_label.values_mut() {
        ranges.order_by_key(|range| range.start);
        ranges.dedup_by(|next, last| {
            let overlaps = next.start <= last.end;
            if overlaps {
                last.end = last.end.max(next.end);
            }
            overlaps
        });
    }
    by_label.into_iter().collect()
}

/// The median duration of all leaves of one name. A name that is only sometimes long is itself held up.
pub fn usual_duration(trace: &Trace, label: LabelId) -> Option<Nanos> {
    let spans = trace.requests.all.iter().flat_map(|request| leaves(trace, request)).filter(|span| span.label == label);
    median(&mut spans.map(|span| span.duration.0).collect::<Vec<_>>()).map(Nanos)
}
