//! One span: its figures, and what ran around it.

use tracedrop_report::{Axis, Block, Chart, Column, Link, Pick, Range, Table, Unit, cells, shortened};
use tracedrop_trace::{Anchor, FileOffset, Nanos, SpanId, TimeRange, TrackKind};

use crate::Context;
use crate::blocks::{links, path};
use crate::derived::timeline_layout::{Content, TimelineLayout};
use crate::derived::{ASYNC, NAMES, self_time};
use crate::topics::spans::timeline::{self, Painter};
use crate::wording::thread_label;

const LANES_ABOVE: usize = 10;
const LANES_BELOW: usize = 30;

fn figures(context: Context<'_>, id: SpanId) -> Table {
    let (trace, span, track) = (context.trace, context.trace.spans.get(id), context.trace.track_of(id));
    let on_thread = track.key.kind == TrackKind::Thread;
    let rows = || id.index()..trace.spans.first_from(id.index() + 1..track.spans.end, span.end());
    let self_time = on_thread.then(|| self_time::of_rows(trace, rows())[0].0);
    let columns = [("duration", "Duration"), ("self", "Self"), ("cpu", "CPU"), ("start", "Start")]
        .map(|(id, title)| Column::time(id, title));
    let columns = columns.into_iter().chain(
        [("thread", "Thread"), ("process", "Process"), ("category", "Category")]
            .map(|(id, title)| Column::text(id, title)),
    );
    let values = cells![
        span.duration.0,
        self_time,
        trace.spans.cpu_time(id).map(|time| time.0),
        span.start.0,
        on_thread.then(|| thread_label(trace, track)),
        track.process_name.map(|name| &trace.names[name]),
        Some(trace.category_of(span.label)).filter(|category| !category.is_empty()),
    ];
    let subject = context.about(id).map_or(String::new(), |subject| format!(", about “{}”", shortened(subject, 400)));
    Table::figures("detail.span", "One span", columns.zip(values).collect())
        .described(format!("One span: “{}”{subject}", shortened(trace.name_of(span.label), 400)))
        .without_unrecorded(&["self", "cpu", "thread", "process", "category"])
}

fn around(context: Context<'_>, id: SpanId) -> TimeRange {
    let span = context.trace.spans.get(id);
    let margin = Nanos((span.duration.0 / 4).max(1));
    TimeRange { start: (span.start - margin).max(Nanos::ZERO), end: (span.end() + margin).min(context.trace.duration) }
}

fn range(range: TimeRange) -> Option<Range> {
    Some(Range { from_ns: range.start.0, to_ns: range.end.0 })
}

pub fn blocks(context: Context<'_>, id: SpanId) -> Vec<Block> {
    let (trace, span) = (context.trace, context.trace.spans.get(id));
    let to_spans = |chosen| Link { section: "spans".to_owned(), range: range(chosen), ..Link::default() };
    let to_timeline = Link { range: range(around(context, id)), ..timeline::link() };
    let to_timeline = to_timeline.choosing(timeline::SPAN, id.index().to_string()).choosing(timeline::THREADS, "");
    let blocks = vec![
        figures(context, id).into(),
        Block::action("Make it the range", to_spans(span.range())),
        Block::action("Leave out all before it", to_spans(TimeRange { start: span.start, end: trace.duration })),
        Block::action("Show it on the timeline", to_timeline),
        surroundings(context, id).into(),
    ];
    [blocks, others(context, id, super::linked::blocks(context, id, path::span_detail(id), links::SPAN))].concat()
}

pub fn beside_timeline(context: Context<'_>, id: SpanId) -> Vec<Block> {
    let (trace, is_async) = (context.trace, context.trace.track_of(id).key.kind == TrackKind::Async);
    let to_row = links::to_detail(if is_async { &ASYNC } else { &NAMES }, &id.index().to_string());
    let blocks = vec![
        Block::action("Zoom to this span", Link { range: range(around(context, id)), ..Link::default() }),
        Block::action(
            "Show all spans of this name",
            to_row.choosing(links::GROUP, trace.name_of(trace.spans.get(id).label)),
        ),
        figures(context, id).into(),
    ];
    [blocks, others(context, id, super::linked::blocks(context, id, Link::default(), timeline::SPAN))].concat()
}

fn others(context: Context<'_>, id: SpanId, links: Vec<Block>) -> Vec<Block> {
    let arguments = Vec::from_iter(arguments(context, context.trace.spans.file_offset(id)));
    let samples = Vec::from_iter(crate::blocks::samples::inside_span(context, id));
    [arguments, links, samples, timeline::cpu_lanes::during(context, id)].concat()
}

/// The lanes around the span's own, however deep the span lies.
fn surroundings(context: Context<'_>, id: SpanId) -> Chart {
    let (trace, track, layout) = (context.trace, context.trace.track_id_of(id), TimelineLayout::of(context));
    let (around, own) = (context.within(around(context, id)), trace.spans.get(id).range());
    let (lane, count) = (layout.lane_of(trace, Anchor::Span(id)), layout.lane_count(trace, Content::Track(track)));
    let is_inside = |other: Anchor, start| {
        other.span().is_some_and(|it| it >= id && start >= own.start && trace.spans.get(it).end() <= own.end)
    };
    let wanted = lane.saturating_sub(LANES_ABOVE)..count.min(lane + LANES_BELOW);
    let mut lanes = Painter::new(around, &is_inside).lanes(track, wanted);
    lanes.retain(|lane| !lane.bars.is_empty());
    let axis = Axis { is_trace_time: false, ..around.time_axis() };
    let pick = Some(Pick::new(path::span_detail(id), links::SPAN));
    Chart { lanes, pick, ..Chart::new("detail.surroundings", "In its surroundings", axis, Unit::Number) }
}

/// Only an event's file still has its arguments.
pub fn arguments(context: Context<'_>, event: FileOffset) -> Option<Block> {
    Some(match context.analyzer.host.as_ref()?.arguments(context.trace, event) {
        Ok(arguments) => {
            let columns = vec![Column::text("key", "Key"), Column::text("value", "Value")];
            let rows = arguments.into_iter().map(|(key, value)| cells![key, value]);
            Table::new("detail.arguments", "Arguments", columns).with_rows(rows).wrapped().into()
        }
        Err(cause) => Block::warning(cause),
    })
}
