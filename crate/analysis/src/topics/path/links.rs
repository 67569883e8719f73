//! The tables of links: their kinds, and the waits of posted work.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tracedrop_report::{Column, Table, Unit, cells};
use tracedrop_trace::{Ordered, SpanId, SpanLink};

use crate::Context;
use crate::blocks::{links, path};
use crate::derived::queues;
use crate::wording::thread_label;

pub const WAITS: &str = "links.waits";
const MAX_LONGEST: usize = 100;

pub fn tables(context: Context<'_>) -> Vec<Table> {
    let has_flows = queues::flows(context).next().is_some();
    let of_flows = has_flows.then(|| [waits(context), longest(context), pairs(context)]);
    of_flows.into_iter().flatten().chain([by_kind(context)]).collect()
}

fn by_kind(context: Context<'_>) -> Table {
    let mut counts = rustc_hash::FxHashMap::<_, u64>::default();
    context
        .trace
        .links
        .iter()
        .filter(|link| !link.is_inferred)
        .for_each(|link| *counts.entry(link.kind).or_default() += 1);
    Table::new("links.by_kind", "Links by kind", vec![Column::text("kind", "Kind"), Column::count("count", "Links")])
        .described(
            "The recorded links of the whole trace that have both of their ends in it. Inferred links are not counted.",
        )
        .with_rows(counts.into_iter().ordered_by_key(|it| it.0).map(|(kind, count)| cells![kind.name(), count]))
}

fn waits(context: Context<'_>) -> Table {
    let columns = vec![
        Column::text("name", "Taken up by"),
        Column::count("count", "Links"),
        Column::time("total", "Total wait"),
        Column::time("median", "Median"),
        Column::time("p99", "p99"),
        Column::time("max", "Max"),
    ];
    let rows = queues::queues(context).into_iter().map(|it| {
        cells![
            context.trace.name_of(it.target),
            it.count,
            it.total,
            it.quantiles.median.0,
            it.quantiles.p99.0,
            it.quantiles.max.0
        ]
    });
    Table::new(WAITS, "Waits in queues", columns)
        .described(
            "The time from the posting of some work until it was taken up. A delay that was asked for counts too.",
        )
        .with_rows(rows)
        .ranked_by("total")
}

fn longest(context: Context<'_>) -> Table {
    let trace = context.trace;
    let to_span = path::span_detail(SpanId::default());
    let columns = vec![
        Column::text("target", "Taken up by").linked(to_span, links::SPAN, &["span"]),
        Column::time("wait", "Wait"),
        Column::time("posted", "Posted at"),
        Column::text("source", "Posted by"),
        Column::text("thread", "Thread"),
        Column::new("span", "Span", Unit::Id).hidden(),
    ];
    let row = |link: &SpanLink| {
        let thread = thread_label(trace, trace.track(link.to.track(trace)));
        cells![
            link.to.name(trace),
            link.wait().0,
            link.leaves.0,
            link.from.name(trace),
            thread,
            link.to.span().map(SpanId::index)
        ]
    };
    let links = queues::queued(context)
        .enumerate()
        .k_smallest_by_key(MAX_LONGEST, |(position, link)| (Reverse(link.wait()), *position));
    Table::new("links.longest", "Longest waits", columns)
        .described("Open a span to see what its thread did meanwhile.")
        .with_rows(links.map(|(_, link)| row(link)))
        .ranked_by("wait")
}

fn pairs(context: Context<'_>) -> Table {
    let (trace, mut counts) = (context.trace, FxHashMap::<_, u64>::default());
    queues::flows(context)
        .for_each(|link| *counts.entry((link.from.name(trace), link.to.name(trace))).or_default() += 1);
    let columns =
        vec![Column::text("source", "Cause"), Column::text("target", "Effect"), Column::count("count", "Links")];
    let rows = tracedrop_trace::Ordered::ordered_by_key(counts.into_iter(), |&(pair, count)| (Reverse(count), pair));
    Table::new("links.by_pair", "What causes what", columns)
        .with_rows(rows.map(|((source, target), count)| cells![source, target, count]))
        .ranked_by("count")
}
