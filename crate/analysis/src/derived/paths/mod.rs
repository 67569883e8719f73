//! Critical paths: of a request, a build, a span, a thread, or the linked spans of a whole trace.

mod trace_lanes;
mod walk;

use std::cmp::Reverse;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tracedrop_trace::{
    Anchor, Build, LinkKind, Nanos, Ordered, RunState, SpanId, TimeRange, Trace, TrackId, for_each_in_batches,
};

use super::Context;
use crate::wording::thread_name;
pub use trace_lanes::Place;
use trace_lanes::TraceLanes;
use walk::{Edge, LoneSpans};
pub use walk::{Graph, Lane, Part, Piece, Walk};

const EARLIEST: Nanos = Nanos(i64::MIN);

/// A path's time by name, the largest first.
pub type ByName = Vec<(String, i128)>;

impl Part {
    pub fn name(self, trace: &Trace) -> String {
        match self {
            Part::Span(label) => trace.name_of(label).to_owned(),
            Part::State(thread, state) => format!("{}: {}", thread_name(trace, trace.track(thread)), state.name()),
            Part::Wait(kind) => format!("({} wait)", kind.name()),
            Part::Gap => "(gap)".to_owned(),
        }
    }
}

/// Adds up times by their parts' names.
pub fn by_name(trace: &Trace, times: impl Iterator<Item = (Part, i128)>) -> ByName {
    let (mut by_part, mut by_name) = (FxHashMap::<Part, i128>::default(), FxHashMap::<String, i128>::default());
    for_each_in_batches(times, |(part, time)| *by_part.entry(part).or_default() += time);
    by_part.into_iter().for_each(|(part, time)| *by_name.entry(part.name(trace)).or_default() += time);
    by_name.into_iter().filter(|row| row.1 != 0).ordered_by(|a, b| (b.1, &a.0).cmp(&(a.1, &b.0))).collect()
}

impl Walk {
    pub fn range(&self) -> Option<TimeRange> {
        Some(self.pieces.first()?.range.union(self.pieces.last()?.range))
    }

    pub fn length(&self) -> Nanos {
        self.range().map_or(Nanos::ZERO, TimeRange::length)
    }

    pub fn by_name(&self, trace: &Trace) -> ByName {
        by_name(trace, self.pieces.iter().map(|piece| (piece.part, piece.range.length().0.into())))
    }

    fn in_trace(context: Context<'_>, place: Place, range: TimeRange) -> Walk {
        let (trace, mut walk) = (context.trace, Walk::default());
        let graph = context.analyzer.per_trace.link_graph.get_or_init(|| trace_lanes::graph(trace));
        graph.walk(&mut TraceLanes::new(trace), (place.lane(), range.end), range.start, &mut walk);
        walk
    }

    /// The path from a span's start to its end. Each lane is a [`Place`].
    pub fn of_span(context: Context<'_>, span: SpanId) -> Walk {
        let trace = context.trace;
        let Some(request) = trace.requests.position_of(span).map(|position| &trace.requests.all[position]) else {
            let place = Place::of(trace, Anchor::Span(span)).unwrap_or(Place::Lone(span));
            return Walk::in_trace(context, place, trace.spans.get(span).range());
        };
        let (mut walk, start) = (Walk::default(), trace.spans.get(request.root()).start);
        walk.request(trace, request.rows.clone(), span, &mut Graph::default());
        for piece in &mut walk.pieces {
            piece.range = TimeRange { start: piece.range.start + start, end: piece.range.end + start };
            piece.lane = Place::Lone(SpanId::new(piece.lane as usize)).lane();
        }
        walk
    }

    /// Walks a span of the request in `rows`. Each lane is a span's row, and times count from the request's start.
    pub fn request(&mut self, trace: &Trace, rows: std::ops::Range<usize>, span: SpanId, graph: &mut Graph) {
        let children = rows.filter_map(|row| {
            let member = trace.requests.member(row);
            Some((member.parent?.index() as Lane, row as Lane, member.on_path)).filter(|it| it.2.start < it.2.end)
        });
        graph.fill(children.flat_map(|(parent, child, TimeRange { start, end })| {
            let edge = |from, to, time| Edge {
                from,
                to,
                leaves: time,
                arrives: time,
                kind: LinkKind::Child,
                is_inferred: false,
                source_start: start,
            };
            [edge(parent, child, start), edge(child, parent, end)]
        }));
        let lane =
            |row: Lane| (trace.requests.member(row as usize).on_path, trace.spans.get(SpanId::new(row as usize)).label);
        let range = trace.requests.member(span.index()).on_path;
        graph.walk(&mut LoneSpans(lane), (span.index() as Lane, range.end), range.start, self);
    }

    /// The path up to the step that ends last. Each lane is a step's position.
    pub fn of_build(build: &Build) -> Walk {
        let (steps, mut graph, mut walk) = (&build.steps, Graph::default(), Walk::default());
        graph.fill(steps.iter().zip(0..).filter_map(|(step, to)| {
            let ((from, leaves), kind, is_inferred) = (step.unblocked_by?, LinkKind::Unblock, build.is_inferred);
            let source_start = steps[from as usize].range.start;
            Some(Edge { from: from.into(), to, leaves, arrives: step.range.start, kind, is_inferred, source_start })
        }));
        let lanes = &mut LoneSpans(|step: Lane| (steps[step as usize].range, steps[step as usize].label));
        if let Some(last) = steps.iter().position_min_by_key(|step| Reverse((step.range.end, step.range.length()))) {
            graph.walk(lanes, (last as Lane, steps[last].range.end), EARLIEST, &mut walk);
        }
        walk
    }

    /// The path from a thread's first run in the range to its last. In a trace without wake-ups, spans stand for runs.
    pub fn of_thread(context: Context<'_>, thread: TrackId) -> Walk {
        let (trace, states) =
            (context.trace, context.trace.run_states.get(thread.index()).map_or(&[][..], Vec::as_slice));
        let last_run =
            states.windows(2).rfind(|pair| matches!(pair[0].1, RunState::Running(_)) && pair[0].0 < context.range.end);
        let first_run = states.iter().find(|state| matches!(state.1, RunState::Running(_)));
        let (place, life) = match last_run {
            Some(pair) => (Place::States(thread), first_run.map(|first| TimeRange { start: first.0, end: pair[1].0 })),
            None => (
                Place::Spans(thread),
                trace.spans.on(trace.track(thread)).map(|it| it.1.range()).reduce(TimeRange::union),
            ),
        };
        life.and_then(|life| context.range.clip(life))
            .map_or(Walk::default(), |life| Walk::in_trace(context, place, life))
    }

    /// The path up to the last span in the range that a link arrives at, which passes over the spans that only wrap.
    pub fn of_linked_spans(context: Context<'_>) -> Arc<Walk> {
        context.cached(|cache| &cache.linked_path, || Walk::up_to_last_link(context))
    }

    fn up_to_last_link(context: Context<'_>) -> Walk {
        let (trace, range) = (context.trace, context.range);
        let links =
            trace.links.iter().filter(|it| matches!(it.kind, LinkKind::Flow | LinkKind::Launch | LinkKind::Sync));
        let ends = links.filter_map(|link| link.to.span()).map(|span| (trace.spans.get(span).end(), Reverse(span)));
        let last = ends.filter(|end| range.contains(end.0)).max();
        let last = last.and_then(|(end, Reverse(span))| Some((Place::of(trace, Anchor::Span(span))?, end)));
        last.map_or(Walk::default(), |(place, end)| {
            Walk::in_trace(context, place, TimeRange { start: range.start, end })
        })
    }
}
