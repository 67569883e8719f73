//! A span's self time is its time inside the range, less the time of its direct children.

use std::ops::Range;

use tracedrop_trace::{Nanos, Span, SpanId, TimeRange, Trace};

/// Adds self time up in `accounts`, such as one per group or one per call path.
///
/// For each span that overlaps the range, `debit` takes the span's time from its parent's account, and then `credit`
/// adds that time to the span's own account.
#[inline(always)]
pub fn add_up<'a, A: ?Sized>(
    spans: impl Iterator<Item = (SpanId, &'a Span)>,
    range: TimeRange,
    accounts: &mut A,
    debit: impl Fn(&mut A, SpanId, (SpanId, &Span), Nanos),
    credit: impl Fn(&mut A, (SpanId, &Span), Nanos),
) {
    spans.for_each(move |(id, span)| {
        let Some(inside) = range.clip(span.range()) else { return };
        if let Some(parent) = span.parent() {
            debit(accounts, parent, (id, span), inside.length());
        }
        credit(accounts, (id, span), inside.length());
    });
}

/// The self time of each span in `rows`, which must hold the children of the spans that matter.
pub fn of_rows(trace: &Trace, rows: Range<usize>) -> Vec<Nanos> {
    let (first, mut times) = (rows.start, vec![Nanos::ZERO; rows.len()]);
    let debit = |times: &mut Vec<Nanos>, parent: SpanId, _: (SpanId, &Span), time| {
        if let Some(index) = parent.index().checked_sub(first) {
            times[index] -= time;
        }
    };
    add_up(trace.spans.rows(rows), trace.range(), &mut times, debit, |times, (id, _), time| {
        times[id.index() - first] += time
    });
    times
}
