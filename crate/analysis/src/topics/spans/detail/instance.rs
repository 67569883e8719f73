//! One span: its figures, and what ran around it.

use tracedrop_report::{Axis, Block, Chart, Column, Link, Range, Table, Unit, cells, shortened};
use tracedrop_trace::{Nanos, SpanId, TimeRange, TrackKind};

use crate::Context;
use crate::derived::self_time;
use crate::topics::spans::timeline::{self, Painter};
use crate::wording::{thread_key, thread_label};

pub fn blocks(context: Context<'_>, id: SpanId) -> Vec<Block> {
    let (trace, span, track) = (context.trace, context.trace.spans.get(id), context.trace.track_of(id));
    let on_thread = track.key.kind == TrackKind::Thread;
    let rows = || id.index()..trace.spans.first_from(id.index() + 1..track.spans.end, span.end());
    let self_time = on_thread.then(|| self_time::of_rows(trace, rows())[0].0);
    let columns = [("duration", "Duration"), ("self", "Self"), ("cpu", "CPU"), ("start", "Start")]
        .map(|(id, title)| Column::time(id, title));
    let columns = columns.into_iter().chain([Column::text("thread", "Thread"), Column::text("category", "Category")]);
    let values = cells![
        span.duration.0,
        self_time,
        trace.spans.cpu_time(id).map(|time| time.0),
        span.start.0,
        on_thread.then(|| thread_label(trace, track)),
        Some(trace.category_of(span.label)).filter(|category| !category.is_empty()),
    ];
    let figures = Table::figures("detail.span", "One span", columns.zip(values).collect())
        .described(format!("One span: “{}”", shortened(trace.name_of(span.label), 400)))
        .without_unrecorded(&["self", "cpu", "thread", "category"]);

    let margin = Nanos((span.duration.0 / 4).max(1));
    let around = context.within(TimeRange {
        start: (span.start - margin).max(Nanos::ZERO),
        end: (span.end() + margin).min(trace.duration),
    });
    let lanes = Painter::new(around, &|other, _| trace.spans.ancestry(other).take(64).any(|outer| outer == id))
        .lanes(track, 20);
    let chart = Chart {
        lanes,
        ..Chart::new(
            "detail.surroundings",
            "In its surroundings",
            Axis { is_trace_time: false, ..around.time_axis() },
            Unit::Number,
        )
    };

    let range = |range: TimeRange| Some(Range { from_ns: range.start.0, to_ns: range.end.0 });
    let from_here = TimeRange { start: span.start, end: trace.duration };
    let to_spans = |chosen| Link { section: "spans".to_owned(), range: range(chosen), ..Link::default() };
    let to_timeline =
        Link { range: range(around.range), ..timeline::link() }.choosing(timeline::SPAN, id.index().to_string());
    let blocks = vec![
        figures.into(),
        Block::action("Make it the range", to_spans(span.range())),
        Block::action("Leave out all before it", to_spans(from_here)),
        Block::action(
            "Show it on the timeline",
            if on_thread { to_timeline.choosing(timeline::THREADS, thread_key(trace, track)) } else { to_timeline },
        ),
        chart.into(),
    ];
    [
        blocks,
        super::linked::blocks(context, id),
        crate::blocks::samples::inside_span(context, id).into_iter().collect(),
        arguments(context, id).into_iter().collect(),
        crate::topics::spans::timeline::cpu_lanes::during(context, id),
    ]
    .concat()
}

/// Only the span's file still has its arguments.
fn arguments(context: Context<'_>, id: SpanId) -> Option<Block> {
    Some(match context.analyzer.host.as_ref()?.arguments(context.trace, context.trace.spans.file_offset(id)) {
        Ok(arguments) => {
            let columns = vec![Column::text("key", "Key"), Column::text("value", "Value")];
            let rows = arguments.into_iter().map(|(key, value)| cells![key, value]);
            Table::new("detail.arguments", "Arguments", columns).with_rows(rows).wrapped().into()
        }
        Err(cause) => Block::warning(cause),
    })
}
