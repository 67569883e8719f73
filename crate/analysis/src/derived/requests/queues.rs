//! A queue that has no span of its own: requests wait before a span, of which only so many ever run at once.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tracedrop_trace::{LabelId, Member, Nanos, Order, Request, SpanId, TimeRange, Trace};

use super::{Group, length};
use crate::stats::{Saturation, median};

/// The waits must be this share of the endpoint's time.
pub const MIN_WAIT_SHARE: f64 = 0.25;
/// The limit must be reached for this share of the time in waits.
pub const MIN_FULL_SHARE: f64 = 0.75;
/// If more of the spans run beyond the limit, it is no limit.
const MAX_SPANS_ABOVE_SHARE: f64 = 0.1;
/// Work before the span would delay every request, so some wait must be this many times shorter than the median wait.
pub const MIN_WAIT_FACTOR: i64 = 2;
/// So many requests are enough to find the span before which they wait.
const SAMPLE: usize = 200;

pub struct Queue {
    /// The span whose time is the wait.
    pub waiter: LabelId,
    /// The span that starts when the wait ends.
    pub next: LabelId,
    /// Whether a place is held for the calls that follow `next`, as a connection is held for several statements.
    pub is_held_on: bool,
    pub limit: usize,
    /// The sum of the waits.
    pub time: i128,
    /// The share of that time for which the limit is reached.
    pub full_share: f64,
}

/// Visits what comes just before each span: its parent's own time, and the sibling before it if that has no children.
/// `visit` takes the name of what comes before, the span's name, and that time on the span's own clock.
fn for_each_wait(trace: &Trace, request: &Request, visit: &mut dyn FnMut(LabelId, LabelId, TimeRange)) {
    let (first, member) = (request.rows.start, |row| trace.requests.member(row));
    let mut free: Vec<_> = request.rows.clone().map(|row| member(row).on_path.start).collect();
    for (id, span) in trace.spans.rows(request.rows.clone()) {
        let own = member(id.index());
        let Some(parent) = own.parent else { continue };
        let free = &mut free[parent.index() - first];
        let gap = own.on_path.start - *free;
        *free = own.on_path.end.max(*free);
        if gap >= Nanos::ZERO {
            let (start, before) = (span.start - gap, member(id.index() - 1));
            visit(trace.spans.get(parent).label, span.label, TimeRange { start, end: span.start });
            // Rows are in pre-order, so a sibling that comes right before a span has no children.
            if before.parent == own.parent {
                let label = trace.spans.get(SpanId::new(id.index() - 1)).label;
                visit(label, span.label, TimeRange { start: start - before.on_path.length(), end: start });
            }
        }
    }
}

/// When each span of a name runs in a request. With `is_held_on`, the siblings of its kind that follow it count too.
fn holds(trace: &Trace, request: &Request, label: LabelId, is_held_on: bool) -> Vec<TimeRange> {
    // For each parent, the hold that its last child belongs to, with that child's kind.
    let (mut holds, mut open) = (Vec::<TimeRange>::new(), FxHashMap::<_, (usize, _)>::default());
    for (id, span) in trace.spans.rows(request.rows.clone()).filter(|it| is_held_on || it.1.label == label) {
        let Member { parent, facts, .. } = trace.requests.member(id.index());
        let position = match open.remove(parent).filter(|it| it.1 == facts.kind) {
            Some((position, _)) => position,
            None if span.label == label => {
                holds.push(span.range());
                holds.len() - 1
            }
            None => continue,
        };
        holds[position] = holds[position].union(span.range());
        if is_held_on {
            open.insert(*parent, (position, facts.kind));
        }
    }
    holds
}

/// The waits of a request for one name. A request that holds a place itself does not wait for one.
fn waits(trace: &Trace, request: &Request, pair: (LabelId, LabelId), is_held_on: bool) -> Vec<TimeRange> {
    let (mut own, mut waits) = (holds(trace, request, pair.1, is_held_on), Vec::new());
    own.order_by_key(|hold| hold.start);
    let held_until = own
        .iter()
        .scan(Nanos::ZERO, |end, hold| {
            *end = hold.end.max(*end);
            Some(*end)
        })
        .collect_vec();
    for_each_wait(trace, request, &mut |waiter, next, wait| {
        let earlier = &held_until[..own.partition_point(|hold| hold.start < wait.end)];
        if (waiter, next) == pair && earlier.last().is_none_or(|&end| end <= wait.start) {
            waits.push(wait);
        }
    });
    waits
}

/// `path` has the time of each name on the critical paths.
pub fn find(trace: &Trace, group: &Group, path: &[(LabelId, i128)]) -> Option<Queue> {
    let (mut sums, mut sampled) = (FxHashMap::<_, i128>::default(), 0);
    for &position in group.requests.iter().step_by(group.requests.len().div_ceil(SAMPLE)) {
        let request = &trace.requests.all[position];
        sampled += i128::from(length(trace, request).0);
        for_each_wait(trace, request, &mut |waiter, next, wait| {
            *sums.entry((waiter, next)).or_default() += i128::from(wait.length().0)
        });
    }
    let is_large = |time: i128, whole: i128| time as f64 >= MIN_WAIT_SHARE * whole as f64;
    let on_path = |waiter| path.iter().find(|it| it.0 == waiter).map_or(0, |it| it.1);
    let mut pairs = sums
        .into_iter()
        .filter(|&((waiter, next), time)| {
            waiter != next && is_large(time, sampled) && is_large(on_path(waiter), group.total)
        })
        .collect_vec();
    pairs.order_by_key(|&((waiter, next), time)| (-time, trace.name_of(waiter), trace.name_of(next)));
    pairs.into_iter().take(2).cartesian_product([false, true]).find_map(|(((waiter, next), _), is_held_on)| {
        let (mut all, mut longest) = (Vec::new(), Vec::new());
        for (_, request) in group.in_table_order(trace) {
            let own = waits(trace, request, (waiter, next), is_held_on);
            longest.extend(own.iter().map(|wait| wait.length().0).max());
            all.extend(own);
        }
        let (time, shortest): (i128, _) =
            (all.iter().map(|wait| i128::from(wait.length().0)).sum(), *longest.iter().min()?);
        let short = median(&mut longest)? / MIN_WAIT_FACTOR;
        // Only the requests from before the queue built up may be quick, and the range may leave them out.
        let is_quick = |request| {
            waits(trace, request, (waiter, next), is_held_on)
                .iter()
                .map(|it| it.length().0)
                .max()
                .is_some_and(|it| it <= short)
        };
        if !is_large(time, group.total) || (shortest > short && !trace.requests.all.iter().any(is_quick)) {
            return None;
        }
        let holds = trace.requests.all.iter().flat_map(|request| holds(trace, request, next, is_held_on)).collect_vec();
        let saturation = Saturation::of(&holds);
        let full: i128 = all.iter().map(|&wait| i128::from(saturation.time_at_limit(wait).0)).sum();
        let (limit, full_share, time) = (saturation.limit, full as f64 / time as f64, time.min(on_path(waiter)));
        (full_share >= MIN_FULL_SHARE && saturation.share_above <= MAX_SPANS_ABOVE_SHARE).then_some(Queue {
            waiter,
            next,
            is_held_on,
            limit,
            time,
            full_share,
        })
    })
}
