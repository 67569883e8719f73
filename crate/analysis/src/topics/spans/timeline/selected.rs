//! What is selected on the timeline, and the details that stand beside the timeline.

use std::cmp::Reverse;

use itertools::Itertools;
use tracedrop_report::{Block, Column, Link, Range, Table, cells, counted};
use tracedrop_trace::{Anchor, Nanos, SpanId, TimeRange};

use super::{SPAN, arrangement};
use crate::Context;
use crate::derived::search::Hits;
use crate::derived::timeline_layout::{Content, TimelineLayout};
use crate::topics::spans::detail;
use crate::wording::quoted;

/// The control that holds two times and the numbers of two rows, joined by slashes.
pub const AREA: &str = "timeline.area";
const MAX_LISTED_HITS: usize = 100;

/// What [`SPAN`] holds for a span, an instant or an unfinished span.
pub fn value(anchor: Anchor) -> String {
    match anchor {
        Anchor::Span(id) => id.index().to_string(),
        Anchor::Instant(row) => format!("i{row}"),
        Anchor::Unfinished(row) => format!("u{row}"),
        Anchor::Thread(_) => String::new(),
    }
}

pub fn chosen(context: Context<'_>) -> Option<Anchor> {
    let (trace, value) = (context.trace, context.query.choice(SPAN)?);
    let row = |prefix, count| value.strip_prefix(prefix)?.parse::<u32>().ok().filter(|&row| (row as usize) < count);
    let span = row("", trace.spans.len()).map(|row| Anchor::Span(SpanId::new(row as usize)));
    span.or(row("i", trace.instants.len()).map(Anchor::Instant))
        .or(row("u", trace.unfinished.len()).map(Anchor::Unfinished))
}

/// The time of a span or a mark.
pub fn range_of(context: Context<'_>, anchor: Anchor) -> TimeRange {
    let start = anchor.label_and_start(context.trace).map_or(Nanos::ZERO, |it| it.1);
    anchor.span().map_or(TimeRange::at(start), |id| context.trace.spans.get(id).range())
}

/// The area's time, and the numbers of its first and last row.
pub fn area(context: Context<'_>) -> Option<(TimeRange, [usize; 2])> {
    let numbers = context.query.choice(AREA)?.split('/').map(|number| number.parse::<i64>().ok());
    let [from, to, first, last] = numbers.collect::<Option<Vec<_>>>()?.try_into().ok()?;
    let [start, end] = [from.min(to), from.max(to)].map(|time| Nanos(time).clamp(Nanos::ZERO, context.trace.duration));
    let rows = [first.min(last), first.max(last)].map(|row| row as usize);
    rows.iter().all(|&row| row < TimelineLayout::of(context).rows.len()).then_some((TimeRange { start, end }, rows))
}

/// Selects a span or a mark, and moves the range to it if it would not be seen.
pub fn link_to(context: Context<'_>, anchor: Anchor) -> Link {
    let (own, range) = (range_of(context, anchor), context.range);
    let is_seen =
        range.contains(own.start) && (own.length() == Nanos::ZERO || own.length().0 >= range.length().0 / 200);
    let margin =
        Nanos(if own.length() == Nanos::ZERO { range.length().0 / 2 } else { own.length().0.saturating_mul(2) });
    let around = Range {
        from_ns: (own.start - margin).0.max(0),
        to_ns: own.end.0.saturating_add(margin.0).min(context.trace.duration.0),
    };
    Link { range: (!is_seen).then_some(around), ..Link::default() }.choosing(SPAN, value(anchor)).choosing(AREA, "")
}

pub fn blocks(context: Context<'_>) -> Vec<Block> {
    let mut blocks = match (chosen(context), area(context)) {
        (Some(Anchor::Span(id)), _) => detail::beside_timeline(context, id),
        (Some(mark), _) => of_mark(context, mark),
        (None, Some((range, rows))) => super::area::blocks(context, range, rows),
        (None, None) => Vec::new(),
    };
    if !blocks.is_empty() {
        blocks.insert(0, Block::action("Close", Link::default().choosing(SPAN, "").choosing(AREA, "")));
    }
    blocks.extend(super::hits(context).and_then(|hits| found(context, &hits)));
    blocks
}

fn of_mark(context: Context<'_>, mark: Anchor) -> Vec<Block> {
    let (trace, name) = (context.trace, quoted(mark.name(context.trace)));
    let (event, title) = match mark {
        Anchor::Instant(row) => (trace.instants[row as usize], format!("One instant: {name}")),
        Anchor::Unfinished(row) => (trace.unfinished[row as usize], format!("One span that never ends: {name}")),
        Anchor::Span(_) | Anchor::Thread(_) => return Vec::new(),
    };
    let columns =
        [Column::time("start", "Time"), Column::text("thread", "Track"), Column::text("category", "Category")];
    let category = Some(trace.category_of(event.label)).filter(|category| !category.is_empty());
    let values = cells![event.time.0, arrangement::name(context, Content::Track(event.track)), category];
    let figures = Table::figures("detail.instant", "One instant", columns.into_iter().zip(values).collect());
    [figures.described(title).without_unrecorded(&["category"]).into()]
        .into_iter()
        .chain(detail::arguments(context, event.file_offset))
        .collect()
}

fn found(context: Context<'_>, hits: &Hits) -> Option<Block> {
    let (trace, mut count) = (context.trace, 0);
    let inside = hits.by_track.iter().flatten().map(|hit| (range_of(context, hit.1), hit.1));
    let inside = inside.filter(|hit| context.range.clip(hit.0).is_some() || context.range.contains(hit.0.start));
    let longest =
        inside.inspect(|_| count += 1).k_smallest_by_key(MAX_LISTED_HITS, |hit| (Reverse(hit.0.length()), hit.1));
    let row = |(range, hit): (TimeRange, Anchor)| {
        let (subject, track) = (hit.span().and_then(|id| context.about(id)), Content::Track(hit.track(trace)));
        cells![
            hit.name(trace),
            range.length().0,
            range.start.0,
            subject,
            arrangement::name(context, track),
            hit.span().map(SpanId::index),
            value(hit)
        ]
    };
    let columns = vec![
        Column::text("name", "Name").linked(Link::default().choosing(AREA, ""), SPAN, &["key"]),
        Column::time("duration", "Duration"),
        Column::time("start", "Start"),
        Column::text("about", "About"),
        Column::text("thread", "Thread"),
        Column::new("span", "Span", tracedrop_report::Unit::Id).hidden(),
        Column::text("key", "Key").hidden(),
    ];
    let table = Table::new("timeline.found", "Search results", columns)
        .with_rows(longest.map(row))
        .without_unrecorded(&["about"]);
    let description = format!(
        "The {} holds {}, and the longest come first. Lines on the timeline mark their starts.",
        if context.is_whole() { "whole trace" } else { "range" },
        counted(count, "hit")
    );
    (count > 0).then(|| Table { rows_in_view: 10, ..table.ranked_by("duration").described(description) }.into())
}
