//! The lanes of a trace: each thread's spans, each thread's states, and each span that is on no thread.

use rustc_hash::FxHashMap;
use tracedrop_trace::{Anchor, GpuCategory, LinkKind, Nanos, RunState, SpanId, Trace, TrackId, TrackKind};

use super::walk::{Edge, Graph, Lane, Lanes, LoneSpans, Part};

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
    /// What the thread does from here on.
    part: Part,
    is_handover: bool,
}

pub struct TraceLanes<'a> {
    trace: &'a Trace,
    categories: Vec<GpuCategory>,
    /// Only the threads that a walk visits are laid out.
    threads: FxHashMap<TrackId, Vec<Boundary>>,
}

impl<'a> TraceLanes<'a> {
    pub fn new(trace: &'a Trace) -> TraceLanes<'a> {
        TraceLanes { trace, categories: GpuCategory::of_labels(trace), threads: FxHashMap::default() }
    }

    fn boundaries(&mut self, thread: TrackId) -> &[Boundary] {
        let (trace, categories) = (self.trace, &self.categories);
        self.threads.entry(thread).or_insert_with(|| {
            let is_on_lane = |category| !matches!(category, GpuCategory::Wait | GpuCategory::Label);
            let spans = trace.spans.on(trace.track(thread)).map(|(_, span)| span);
            let spans: Vec<_> =
                spans.filter(|it| it.duration > Nanos::ZERO && is_on_lane(categories[it.label.index()])).collect();
            let mut ends: Vec<_> = spans.iter().map(|span| span.end()).collect();
            ends.sort_unstable();
            let (mut starts, mut ends) = (spans.into_iter().peekable(), ends.into_iter().peekable());
            let (mut boundaries, mut open) = (Vec::new(), Vec::<&tracedrop_trace::Span>::new());
            while let Some(&end) = ends.peek() {
                let (time, count) = (starts.peek().map_or(end, |span| span.start.min(end)), open.len());
                open.extend(std::iter::from_fn(|| starts.next_if(|span| span.start == time)));
                let is_handover = open.len() > count && end == time;
                while ends.next_if_eq(&time).is_some() {}
                // The span that started last has the time, even where spans cross.
                while open.pop_if(|span| span.end() <= time).is_some() {}
                boundaries.push(Boundary {
                    time,
                    part: open.last().map_or(Part::Gap, |span| Part::Span(span.label)),
                    is_handover,
                });
            }
            boundaries
        })
    }
}

impl Lanes for TraceLanes<'_> {
    fn before(&mut self, lane: Lane, time: Nanos) -> (Option<Nanos>, Part) {
        match Place::from_lane(lane) {
            Place::Spans(thread) => {
                let all = self.boundaries(thread);
                all[..all.partition_point(|it| it.time < time)]
                    .last()
                    .map_or((None, Part::Gap), |it| (Some(it.time), it.part))
            }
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
        let all = self.boundaries(thread);
        all.binary_search_by_key(&time, |it| it.time).is_ok_and(|position| all[position].is_handover)
    }
}
