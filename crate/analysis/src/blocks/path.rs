//! Which critical path the user has chosen, and the table and the chart of any path.

use std::sync::Arc;

use itertools::Itertools;
use tracedrop_report::{Axis, Bar, Chart, Column, Lane, Link, Table, Unit, cells, shortened};
use tracedrop_trace::{Nanos, Order, SpanId, TimeRange, TrackId, TrackKind};

use super::links;
use crate::Context;
use crate::derived::ASYNC;
use crate::derived::paths::{ByName, Part, Place, Walk};
use crate::derived::run_queue::RunQueue;
use crate::producers::chromium::CHROMIUM;
use crate::wording::{quoted, thread_key, thread_label, time};

/// The id of the section.
pub const SECTION_ID: &str = "path";
/// The control that holds `span:NUMBER` or `thread:ID`.
pub const OF: &str = "path.of";
pub const BY_NAME: &str = "path.by_name";
const MAX_LANES: usize = 24;

pub fn link() -> Link {
    Link::to(SECTION_ID, BY_NAME).choosing(OF, "")
}

pub fn link_to_span(span: SpanId) -> Link {
    Link::to_section(SECTION_ID).choosing(OF, format!("span:{}", span.index()))
}

pub fn thread_choice(context: Context<'_>, thread: TrackId) -> String {
    format!("thread:{}", thread_key(context.trace, context.trace.track(thread)))
}

pub fn span_detail(span: SpanId) -> Link {
    links::to_detail(&ASYNC, &span.index().to_string()).choosing(links::GROUP, "")
}

/// What a path through the trace's own lanes leads up to.
#[derive(Clone, Copy)]
pub enum Subject {
    Span(SpanId),
    Thread(TrackId),
    LinkedSpans,
}

impl Subject {
    /// The span or the thread that the user has named.
    pub fn named(context: Context<'_>) -> Option<Subject> {
        let (trace, (kind, id)) = (context.trace, context.query.choice(OF)?.split_once(':')?);
        if kind == "span" {
            return id.parse().ok().filter(|&row| row < trace.spans.len()).map(|row| Subject::Span(SpanId::new(row)));
        }
        let mut threads = trace.tracks_of(TrackKind::Thread);
        let found = threads.find(|(_, thread)| thread_key(trace, thread) == id || &trace.names[thread.key.tid] == id);
        found.map(|(thread, _)| Subject::Thread(thread))
    }

    /// A path through a whole session of a browser would mean nothing, so such a trace has no usual one.
    pub fn usual(context: Context<'_>) -> Option<Subject> {
        let queue = RunQueue::of(context);
        let thread = queue.threads.first().map(|first| queue.dependant(context, first).map_or(first.thread, |it| it.0));
        thread.map(Subject::Thread).or((!context.analyzer.has(&CHROMIUM)).then_some(Subject::LinkedSpans))
    }

    pub fn walk(self, context: Context<'_>) -> Arc<Walk> {
        match self {
            Subject::Span(span) => Walk::of_span(context, span).into(),
            Subject::Thread(thread) => Walk::of_thread(context, thread).into(),
            Subject::LinkedSpans => Walk::of_linked_spans(context),
        }
    }

    pub fn title(self, context: Context<'_>) -> String {
        let trace = context.trace;
        match self {
            Subject::Span(span) => format!("one span of {}", quoted(trace.name_of(trace.spans.get(span).label))),
            Subject::Thread(thread) => thread_label(trace, trace.track(thread)),
            Subject::LinkedSpans => "the linked span that ends last".to_owned(),
        }
    }
}

/// `count` says how many paths the times are the sum of.
pub fn table(id: &str, rows: &ByName, count: usize) -> Table {
    let whole: i128 = rows.iter().map(|row| row.1).sum();
    let columns = vec![
        Column::text("name", "Name"),
        Column::time("time", "On the path")
            .help("Its own time, without that of what it waits for. The rows add up to the path."),
        Column::time("mean", "Per request"),
        Column::new("share", "Share", Unit::Share),
    ];
    let rows =
        rows.iter().map(|(name, time)| cells![&**name, *time, *time / count as i128, *time as f64 / whole as f64]);
    let table = Table::new(id, "The critical path by name", columns).with_rows(rows).ranked_by("time");
    if count > 1 { table } else { table.without(&["mean"]) }
}

/// A path through the trace's own lanes, with a lane of the chart for each of the lanes that it spends most time on.
pub fn chart(context: Context<'_>, walk: &Walk) -> Option<Chart> {
    let (trace, range) = (context.trace, walk.range()?);
    let by_lane = walk.pieces.iter().rev().into_group_map_by(|piece| piece.lane).into_iter();
    let time_on =
        |pieces: &Vec<&crate::derived::paths::Piece>| pieces.iter().map(|piece| piece.range.length().0).sum::<i64>();
    let mut shown = by_lane.k_largest_by_key(MAX_LANES, |(lane, pieces)| (time_on(pieces), *lane)).collect_vec();
    shown.order_by_key(|(_, pieces)| pieces[0].range.start);
    let pixel = Nanos(range.length().0 / context.pixels() as i64);
    let lanes = shown.into_iter().map(|(lane, pieces)| {
        let (name, link) = match Place::from_lane(lane) {
            Place::Spans(thread) | Place::States(thread) => (thread_label(trace, trace.track(thread)), None),
            Place::Lone(span) => (trace.name_of(trace.spans.get(span).label).to_owned(), Some(span_detail(span))),
        };
        let runs = pieces.into_iter().map(|piece| (piece.range, Some(piece.part)));
        let runs =
            runs.coalesce(|a, b| if b.0.end - a.0.start < pixel { Ok((a.0.union(b.0), None)) } else { Err((a, b)) });
        Lane {
            name,
            bars: runs.map(|(range, part)| Bar { link: link.clone(), ..bar(context, range, part) }).collect(),
            ticks: Vec::new(),
        }
    });
    let axis = Axis { is_trace_time: false, ..context.within(range).time_axis() };
    let chart = Chart {
        lanes: lanes.collect(),
        ..Chart::new("path.pieces", "The critical path over time", axis, Unit::Number)
    };
    Some(chart.described("At each moment the path is on one lane. Waits on links and gaps are grey."))
}

fn bar(context: Context<'_>, range: TimeRange, part: Option<Part>) -> Bar {
    let name = part.map_or(String::new(), |part| shortened(&part.name(context.trace), 160));
    let color = (!matches!(part, Some(Part::Wait(_) | Part::Gap))).then(|| context.color_of(&name));
    let detail = format!("{}, from {}", time(range.length()), time(range.start));
    Bar::new(range.start.0 as f64, range.end.0 as f64, color, name, detail)
}

/// The largest parts of a path as bars. `count` says how many paths the times are the sum of.
pub fn bars(title: &str, rows: &ByName, count: usize) -> Option<Chart> {
    let rows = rows.iter().take(20).map(|(name, time)| (name.clone(), *time as f64 / count as f64)).collect_vec();
    super::ranked_bars(title, Unit::Ns, &rows, 1)
}
