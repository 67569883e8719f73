//! The lanes of a trace: each thread's spans, each thread's states, and each span that is on no thread.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use tracedrop_trace::{
    Anchor, GpuCategory, LabelId, LinkKind, Nanos, RunState, Span, SpanId, Trace, TrackId, TrackKind, partition_near,
};

use super::walk::{Edge, Graph, Lane, Lanes, LoneSpans, Part};
use crate::derived::cache::slots;

/// What a [`Lane`] of a trace stands for.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Spans(TrackId),
    States(TrackId),
    Lone(SpanId),
}

impl Place {
    /// `None` for an instant that is on no thread.
    pub fn of(trace: &Trace, anchor: Anchor) -> Option<Place> {
        match (anchor, anchor.track(trace)) {
            (Anchor::Thread(_), thread) => Some(Place::States(thread)),
            (_, track) if trace.track(track).key.kind == TrackKind::Thread => Some(Place::Spans(track)),
            _ => anchor.span().map(Place::Lone),
        }
    }

    pub fn lane(self) -> Lane {
        match self {
            Place::Spans(track) => 3 * track.index() as Lane,
            Place::States(track) => 3 * track.index() as Lane + 1,
            Place::Lone(span) => 3 * span.index() as Lane + 2,
        }
    }

    pub fn from_lane(lane: Lane) -> Place {
        let index = (lane / 3) as usize;
        [Place::Spans(TrackId::new(index)), Place::States(TrackId::new(index)), Place::Lone(SpanId::new(index))]
            [(lane % 3) as usize]
    }
}

/// The links of threads, streams and builds. Each request has a graph of its own.
pub fn graph(trace: &Trace) -> Graph {
    let links = trace.links.iter().filter(|link| !matches!(link.kind, LinkKind::Child | LinkKind::Follows));
    let mut graph = Graph::default();
    graph.fill(links.filter_map(|link| {
        let (from, to) = (Place::of(trace, link.from)?.lane(), Place::of(trace, link.to)?.lane());
        let source_start = link.from.label_and_start(trace).map_or(link.leaves, |(_, start)| start);
        let (leaves, arrives, kind, is_inferred) = (link.leaves, link.arrives, link.kind, link.is_inferred);
        (source_start <= leaves).then_some(Edge { from, to, leaves, arrives, kind, is_inferred, source_start })
    }));
    graph
}

/// A time at which a span of a thread starts or ends.
struct Boundary {
    time: Nanos,
    /// The label of the span that has the thread from here on, unless `is_gap`. An `Option` would make the row half
    /// as large again.
    label: LabelId,
    is_gap: bool,
    is_handover: bool,
}

pub struct TraceLanes<'a> {
    trace: &'a Trace,
    categories: Vec<GpuCategory>,
    /// The boundaries of each thread that a walk visits, and where the last search among them ended.
    threads: Vec<Option<(Vec<Boundary>, usize)>>,
}

impl<'a> TraceLanes<'a> {
    pub fn new(trace: &'a Trace) -> TraceLanes<'a> {
        TraceLanes { trace, categories: GpuCategory::of_labels(trace), threads: slots(trace.tracks.len()) }
    }

    /// A thread's boundaries before `time`, and the others.
    fn split_at(&mut self, thread: TrackId, time: Nanos) -> (&[Boundary], &[Boundary]) {
        let lay_out = || (boundaries(self.trace, thread, &self.categories), 0);
        let (all, hint) = self.threads[thread.index()].get_or_insert_with(lay_out);
        all.split_at(partition_near(all, hint, |it| it.time < time))
    }
}

#[inline(never)]
fn boundaries(trace: &Trace, thread: TrackId, categories: &[GpuCategory]) -> Vec<Boundary> {
    let boundaries = Vec::with_capacity(2 * trace.track(thread).spans.len());
    let mut sweep = Sweep { boundaries, ..Sweep::default() };
    trace.spans.on(trace.track(thread)).for_each(|(_, span)| {
        if span.duration > Nanos::ZERO
            && !matches!(categories[span.label.index()], GpuCategory::Wait | GpuCategory::Label)
        {
            sweep.start(span);
        }
    });
    sweep.end_until(Nanos(i64::MAX));
    sweep.boundaries
}

/// Passes over a thread's spans in the order of their starts.
#[derive(Default)]
struct Sweep<'a> {
    boundaries: Vec<Boundary>,
    open: Vec<&'a Span>,
    ends: BinaryHeap<Reverse<Nanos>>,
}

impl<'a> Sweep<'a> {
    #[inline]
    fn start(&mut self, span: &'a Span) {
        let has_ended = self.end_until(span.start) == Some(span.start);
        let earlier = self.boundaries.pop_if(|it| it.time == span.start);
        let is_handover = has_ended || earlier.is_some_and(|it| it.is_handover);
        self.boundaries.push(Boundary { time: span.start, label: span.label, is_gap: false, is_handover });
        self.open.push(span);
        self.ends.push(Reverse(span.end()));
    }

    /// Ends the spans up to `limit`, and gives the time of the last of these ends.
    #[inline]
    fn end_until(&mut self, limit: Nanos) -> Option<Nanos> {
        let mut last = None;
        while let Some(&Reverse(time)) = self.ends.peek().filter(|end| end.0 <= limit) {
            self.ends.pop();
            if last.replace(time) != Some(time) {
                // The span that started last has the time, even where spans cross.
                while self.open.pop_if(|span| span.end() <= time).is_some() {}
                let (label, is_gap) = self.open.last().map_or((LabelId::default(), true), |span| (span.label, false));
                self.boundaries.push(Boundary { time, label, is_gap, is_handover: false });
            }
        }
        last
    }
}

impl Lanes for TraceLanes<'_> {
    fn before(&mut self, lane: Lane, time: Nanos) -> (Option<Nanos>, Part) {
        match Place::from_lane(lane) {
            Place::Spans(thread) => self.split_at(thread, time).0.last().map_or((None, Part::Gap), |it| {
                (Some(it.time), if it.is_gap { Part::Gap } else { Part::Span(it.label) })
            }),
            Place::States(thread) => {
                let all = &self.trace.run_states[thread.index()];
                match all[..all.partition_point(|it| it.0 < time)].last() {
                    None => (None, Part::Gap),
                    Some(&(start, RunState::Unknown)) => (Some(start), Part::Gap),
                    Some(&(start, state)) => (Some(start), Part::State(thread, state)),
                }
            }
            Place::Lone(id) => {
                LoneSpans(|_| (self.trace.spans.get(id).range(), self.trace.spans.get(id).label)).before(lane, time)
            }
        }
    }

    fn is_handover(&mut self, lane: Lane, time: Nanos) -> bool {
        let Place::Spans(thread) = Place::from_lane(lane) else { return false };
        self.split_at(thread, time).1.first().is_some_and(|it| it.time == time && it.is_handover)
    }
}
