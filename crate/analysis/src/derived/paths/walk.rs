//! The one definition of the critical path: walk back from the end, always to whatever happened last.

use rustc_hash::FxHashMap;
use tracedrop_trace::{LabelId, LinkKind, Nanos, RunState, TimeRange, TrackId, partition_near, repeat_in_batches};

/// Something that does one thing at a time: a thread, a GPU's stream, or a span that is on neither.
pub type Lane = u64;

/// What a piece of a path is charged to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Span(LabelId),
    State(TrackId, RunState),
    /// The wait on a link.
    Wait(LinkKind),
    /// Nothing is recorded on the lane.
    Gap,
}

#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub range: TimeRange,
    /// The lane that it lies on. A wait belongs to the lane that waits.
    pub lane: Lane,
    pub part: Part,
}

#[derive(Clone, Copy)]
pub struct Edge {
    pub from: Lane,
    pub to: Lane,
    pub leaves: Nanos,
    pub arrives: Nanos,
    pub kind: LinkKind,
    pub is_inferred: bool,
    /// Of two links that leave together, that whose source started first is taken.
    pub source_start: Nanos,
}

pub trait Lanes {
    /// The last start or end of a span before `time`, and what the lane does from then until `time`.
    fn before(&mut self, lane: Lane, time: Nanos) -> (Option<Nanos>, Part);

    /// Whether one span ends and another starts at `time`.
    fn is_handover(&mut self, _lane: Lane, _time: Nanos) -> bool {
        false
    }
}

/// Lanes of one span each, numbered from 0.
pub struct LoneSpans<F>(pub F);

impl<F: Fn(Lane) -> (TimeRange, LabelId)> Lanes for LoneSpans<F> {
    #[inline]
    fn before(&mut self, lane: Lane, time: Nanos) -> (Option<Nanos>, Part) {
        match (self.0)(lane) {
            (range, _) if time > range.end => (Some(range.end), Part::Gap),
            (range, label) => ((time > range.start).then_some(range.start), Part::Span(label)),
        }
    }
}

/// The links between some lanes. It keeps its buffers when it is filled again.
#[derive(Default)]
pub struct Graph {
    /// By the lane and the time of their arrival. Among equals, the one to take first comes first.
    edges: Vec<Edge>,
    /// Where and when links leave, in order.
    departures: Vec<(Lane, Nanos)>,
}

/// A path's pieces from the last to the first. They tile its time without a hole, so they add up to its length.
#[derive(Default)]
pub struct Walk {
    pub pieces: Vec<Piece>,
    pub links: usize,
    pub inferred_links: usize,
    /// For each lane, how many of its links were taken at the present time. A cycle could lead back to them.
    taken: FxHashMap<Lane, usize>,
    /// Where the last searches among arrivals and departures ended. Lanes share these hints by their numbers.
    hints: [[usize; 2]; 32],
}

impl Graph {
    /// The edges come in file order. One that arrives before it leaves is left out.
    pub fn fill(&mut self, edges: impl Iterator<Item = Edge>) {
        self.edges.clear();
        self.edges.reserve(edges.size_hint().1.unwrap_or(0));
        edges.filter(|edge| edge.leaves <= edge.arrives).for_each(|edge| self.edges.push(edge));
        self.sort();
    }

    fn sort(&mut self) {
        self.edges.sort_by_key(|edge| (edge.to, edge.arrives, std::cmp::Reverse(edge.leaves), edge.source_start));
        self.departures.clear();
        self.departures.extend(self.edges.iter().map(|edge| (edge.from, edge.leaves)));
        // Each lane has its departures nearly in order, which a stable sort makes use of.
        self.departures.sort();
    }

    /// Walks back from `time` on `lane`, until there is nothing earlier or until `stop`.
    pub fn walk(&self, lanes: &mut dyn Lanes, (mut lane, mut time): (Lane, Nanos), stop: Nanos, walk: &mut Walk) {
        walk.pieces.clear();
        walk.forget_taken();
        (walk.links, walk.inferred_links) = (0, 0);
        let Ok(()) = repeat_in_batches::<std::convert::Infallible>(|| {
            if time <= stop {
                return Ok(false);
            }
            let (span_edge, part) = lanes.before(lane, time);
            let [arrivals, departures] = &mut walk.hints[lane as usize % 32];
            let arriving = partition_near(&self.edges, arrivals, |edge| (edge.to, edge.arrives) < (lane, time));
            let leaving = partition_near(&self.departures, departures, |&departure| departure < (lane, time));
            let arrival = self.edges[..arriving].last().map(|edge| (edge.to, edge.arrives));
            let marks =
                [arrival, self.departures[..leaving].last().copied()].map(|mark| mark.filter(|it| it.0 == lane));
            let previous = span_edge.max(marks[0].max(marks[1]).map(|mark| mark.1));

            let is_here =
                |position: &usize| self.edges.get(*position).is_some_and(|it| (it.to, it.arrives) == (lane, time));
            let next = arriving + walk.taken.get(&lane).unwrap_or(&0);
            let is_late = |position: &usize| {
                let leaves = self.edges[*position].leaves;
                leaves == time || (Some(leaves) >= previous && !lanes.is_handover(lane, time))
            };
            let (to, part) = match Some(next).filter(is_here).filter(is_late) {
                Some(position) => {
                    let edge = self.edges[position];
                    if edge.leaves == time {
                        *walk.taken.entry(lane).or_default() += 1;
                    }
                    (walk.links, walk.inferred_links) =
                        (walk.links + 1, walk.inferred_links + usize::from(edge.is_inferred));
                    ((edge.from, edge.leaves), Part::Wait(edge.kind))
                }
                None => {
                    let Some(previous) = previous else { return Ok(false) };
                    ((lane, previous), part)
                }
            };
            if to.1 < time {
                walk.add(Piece { range: TimeRange { start: to.1.max(stop), end: time }, lane, part });
                walk.forget_taken();
            }
            (lane, time) = to;
            Ok(true)
        });
    }
}

impl Walk {
    fn forget_taken(&mut self) {
        // Clearing takes as long as the table is large.
        if self.taken.capacity() > 64 {
            self.taken = FxHashMap::default();
        } else {
            self.taken.clear();
        }
    }

    fn add(&mut self, piece: Piece) {
        match self.pieces.last_mut() {
            Some(later) if (later.lane, later.part) == (piece.lane, piece.part) => {
                later.range.start = piece.range.start
            }
            _ => self.pieces.push(piece),
        }
    }
}
