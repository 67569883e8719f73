//! One request, span by span.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use tracedrop_report::{
    Axis, Bar, Block, Chart, Choice, Column, Control, Lane, Table, Unit, counted, grouped, shortened,
};
use tracedrop_trace::{Nanos, Ordered, SpanId, SpanKind, TimeRange, Trace};

use super::of_chosen;
use crate::Context;
use crate::blocks::path;
use crate::derived::paths::{Graph, Walk};
use crate::derived::requests::{self, length};
use crate::topic::SectionSpec;
use crate::wording::time;

pub const SECTION: SectionSpec =
    SectionSpec { is_on_request: true, ..SectionSpec::new("request", "One request", |_| true, blocks) };

/// The control that holds `slowest`, `median`, or a request's position.
pub const REQUEST: &str = "request.number";
const TRACE_ID: &str = "request.trace_id";
/// A canvas has a largest height.
const MAX_SPANS: usize = 120;
const MAX_PIECES_PER_SPAN: usize = 200;
const MAX_INDENT: usize = 6;
const PATH_COLOR: usize = 0;
const ERROR_COLOR: usize = 3;

fn blocks(context: Context<'_>) -> Vec<Block> {
    let (trace, query, groups) = (context.trace, context.query, requests::groups(context));
    let numbered =
        query.choice(REQUEST).and_then(|it| it.parse::<usize>().ok()).filter(|&it| it < trace.requests.all.len());
    let mut choices = vec![Choice::new("slowest", "The slowest"), Choice::new("median", "The median")];
    choices.extend(numbered.map(|it| Choice::new(it.to_string(), trace.requests.all[it].trace_id())));
    let mut blocks =
        Vec::from_iter((groups.len() > 1 && numbered.is_none()).then(|| requests::control(context, &groups).into()));
    blocks.extend(
        [Control::one(REQUEST, "Request", choices, query), Control::text(TRACE_ID, "Or find", "a trace id", query)]
            .map(Block::from),
    );

    let wanted = query.choice(TRACE_ID).map(|id| id.trim().to_ascii_lowercase()).filter(|id| !id.is_empty());
    let has_id = |id: &str| trace.requests.all.iter().position(|request| request.trace_id().contains(id));
    let of_group = || {
        let is_median = query.choice(REQUEST) == Some("median");
        of_chosen(context, |it| {
            it.requests.get(if is_median { it.requests.len() / 2 } else { it.requests.len() - 1 }).copied()
        })
    };
    let Some(position) = wanted.map_or_else(|| numbered.or_else(of_group), |id| has_id(&id)) else {
        blocks.push(Block::note("No such request is in the trace or in this range."));
        return blocks;
    };
    let request = &trace.requests.all[position];
    let figures = vec![
        (Column::time("duration", "Duration"), length(trace, request).0.into()),
        (Column::time("start", "Start"), trace.spans.get(request.root()).start.0.into()),
        (Column::count("spans", "Spans"), request.rows.len().into()),
        (Column::text("trace_id", "Trace id"), request.trace_id().into()),
    ];
    let rows = Walk::of_span(context, request.root()).by_name(trace);
    blocks.extend([Table::figures("request.figures", "One request", figures).into(), chart(context, position).into()]);
    blocks.push(path::table("request.path", &rows, 1).into());
    blocks
}

/// A client's span and a server's span may both be named `GET`, so each also shows what it asks for or serves.
fn lane_name(trace: &Trace, span: SpanId) -> String {
    let (name, facts) = (trace.name_of(trace.spans.get(span).label), trace.requests.member(span.index()).facts);
    match &trace.names[facts.subject] {
        "" => name.to_owned(),
        subject if name.ends_with(subject) => name.to_owned(),
        subject => format!("{name} {}{subject}", if facts.kind == SpanKind::Client { "→ " } else { "" }),
    }
}

pub fn chart(context: Context<'_>, position: usize) -> Chart {
    let (trace, mut walk) = (context.trace, Walk::default());
    let (request, member) = (&trace.requests.all[position], |row| trace.requests.member(row));
    walk.request(trace, request.rows.clone(), request.root(), &mut Graph::default());
    let pieces = walk.pieces.iter().into_group_map_by(|piece| piece.lane as usize);
    // A parent is at least as long as its child and is on the path if the child is, so the parent is kept too.
    let rank = |&row: &usize| (pieces.contains_key(&row), member(row).on_path.length(), std::cmp::Reverse(row));
    let shown: FxHashSet<_> = request.rows.clone().k_largest_by_key(MAX_SPANS, rank).collect();
    let mut depths = FxHashMap::<usize, usize>::default();
    let lanes = request.rows.clone().filter(|row| shown.contains(row)).map(|row| {
        let (id, own) = (SpanId::new(row), member(row));
        let depth = own.parent.and_then(|parent| depths.get(&parent.index())).map_or(0, |depth| depth + 1);
        depths.insert(row, depth);
        let (name, duration) = (shortened(&lane_name(trace, id), 160), time(trace.spans.get(id).duration));
        let bar = |range: TimeRange, color, detail: String| Bar {
            link: Some(path::span_detail(id)),
            ..Bar::new(range.start.0 as f64, range.end.0 as f64, color, "", detail)
        };
        let error = if own.facts.is_error { ", with an error" } else { "" };
        let whole = format!("{name}: {duration}{error}");
        let color = if own.facts.is_error { ERROR_COLOR } else { PATH_COLOR };
        let on_path = pieces
            .get(&row)
            .into_iter()
            .flatten()
            .ordered_by_key(|piece| -piece.range.length().0)
            .take(MAX_PIECES_PER_SPAN);
        let on_path = on_path.map(|it| {
            bar(it.range, Some(color), format!("{whole}. This part of {} is on the path.", time(it.range.length())))
        });
        // Work in the background has no length on the path, and is drawn as far as the request goes.
        let (span, root) = (trace.spans.get(id), trace.spans.get(request.root()));
        let recorded = root.range().clip(span.range()).filter(|_| own.on_path.length() == Nanos::ZERO);
        let drawn =
            recorded.map_or(own.on_path, |it| TimeRange { start: it.start - root.start, end: it.end - root.start });
        let bars =
            [bar(drawn, own.facts.is_error.then_some(ERROR_COLOR), whole.clone())].into_iter().chain(on_path).collect();
        Lane {
            name: format!("{}{name}, {duration}", Lane::INDENT.repeat(depth.min(MAX_INDENT))),
            bars,
            ticks: Vec::new(),
        }
    });
    let lanes = lanes.collect_vec();
    let mut description =
        "A span has colour where it is on the critical path itself. A span with an error is red.".to_owned();
    if request.rows.len() > MAX_SPANS {
        let count = counted(request.rows.len() as u64, "span");
        description += &format!(" Of its {count}, the {} longest on the path are shown.", grouped(MAX_SPANS as i64));
    }
    let axis = Axis { unit: Unit::Ns, min: 0.0, max: length(trace, request).0.max(1) as f64, is_trace_time: false };
    Chart { lanes, ..Chart::new("request.waterfall", "The request's spans", axis, Unit::Number) }.described(description)
}
