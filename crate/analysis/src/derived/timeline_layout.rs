//! The rows of the timeline, and the lane of each span. They do not depend on the range, so zooming moves nothing.

use std::cmp::Reverse;
use std::sync::OnceLock;

use itertools::Itertools;
use tracedrop_trace::{Anchor, Nanos, Nesting, Order, Ordered, SpanId, Trace, TrackId, TrackKind};

use super::lane_packing::{pack, pack_requests};
use super::{Context, Schedule, slots};

/// What a row shows.
#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    /// A position among the schedule's CPUs.
    Cpu(usize),
    /// A position among the counters, and the counter's least and greatest value, with zero.
    Counter(usize, [f64; 2]),
    Track(TrackId),
}

/// What the rows under one heading have in common.
#[derive(Clone, Copy, PartialEq)]
pub enum Heading {
    Cpus,
    /// The process of this track.
    Process(TrackId),
    /// The spans of this track, which are on no thread.
    Async(TrackId),
}

pub struct TimelineLayout {
    pub rows: Vec<Content>,
    /// Each heading with its rows.
    pub groups: Vec<(Heading, std::ops::Range<usize>)>,
    /// For each track, its instants and its unfinished spans in order of time.
    marks: Vec<Vec<(Nanos, Anchor)>>,
    shapes: Vec<OnceLock<Shape>>,
}

/// A track's lanes are those of its stack, then those of its loose spans, and then one for its marks.
#[derive(Default)]
pub struct Shape {
    /// How many levels its stack has.
    pub depth: usize,
    /// The spans that have no place in the stack, packed into lanes. The spans of a lane follow each other.
    pub loose: Vec<Vec<SpanId>>,
    /// The lane of each loose span, in the order of their ids.
    loose_lanes: Vec<(SpanId, u32)>,
}

impl TimelineLayout {
    pub fn of(context: Context<'_>) -> &TimelineLayout {
        context.analyzer.per_trace.timeline_layout.get_or_init(|| TimelineLayout::new(context))
    }

    fn new(context: Context<'_>) -> TimelineLayout {
        let trace = context.trace;
        let mut marks: Vec<Vec<_>> = slots(trace.tracks.len());
        for (instant, row) in trace.instants.iter().zip(0..) {
            marks[instant.track.index()].push((instant.time, Anchor::Instant(row)));
        }
        for (span, row) in trace.unfinished.iter().zip(0..) {
            marks[span.track.index()].push((span.time, Anchor::Unfinished(row)));
        }
        marks.iter_mut().for_each(|marks| marks.order_by_key(|mark| mark.0));

        let tracks = (0..trace.tracks.len()).map(TrackId::new);
        let tracks = tracks.filter(|&id| !trace.track(id).spans.is_empty() || !marks[id.index()].is_empty());
        let counters = trace.counters.iter().enumerate().map(|(position, counter)| {
            let bounds = counter.samples.iter().fold([0.0f64; 2], |[low, high], it| [low.min(it.1), high.max(it.1)]);
            (counter.track, Content::Counter(position, bounds))
        });
        let process = |id: TrackId| {
            let track = trace.track(id);
            (track.source, track.key.kind == TrackKind::Async, track.key.pid)
        };
        let by_process =
            tracks.map(|id| (id, Content::Track(id))).chain(counters).into_group_map_by(|row| process(row.0));
        // Busier processes and threads come first. Those of about the same size stay in the order of their ids.
        let magnitude = |count: usize| Reverse(count.checked_ilog10());
        let number = |id| trace.names[id].parse::<i64>().ok();
        let processes = by_process.into_iter().map(|((source, is_async, pid), rows)| {
            let (count, first) = (rows.iter().map(|row| trace.track(row.0).spans.len()).sum(), trace.track(rows[0].0));
            ((source, is_async, count == 0, first.sort_index.0, magnitude(count), number(pid), pid), rows)
        });

        let cpus = if trace.switches.is_empty() { 0 } else { Schedule::of(context).cpus.len() };
        let (mut all, mut groups) = ((0..cpus).map(Content::Cpu).collect_vec(), Vec::new());
        groups.extend((cpus > 0).then_some((Heading::Cpus, 0..cpus)));
        for ((_, is_async, ..), mut rows) in processes.ordered_by_key(|process| process.0) {
            rows.order_by_key(|&(id, content)| {
                let (track, is_counter) = (trace.track(id), matches!(content, Content::Counter(..)));
                (is_counter, track.key.kind, track.sort_index.1, magnitude(track.spans.len()), number(track.key.tid))
            });
            let heading = if is_async { Heading::Async(rows[0].0) } else { Heading::Process(rows[0].0) };
            groups.push((heading, all.len()..all.len() + rows.len()));
            all.extend(rows.into_iter().map(|row| row.1));
        }
        TimelineLayout { rows: all, groups, marks, shapes: slots(trace.tracks.len()) }
    }

    pub fn marks(&self, track: TrackId) -> &[(Nanos, Anchor)] {
        &self.marks[track.index()]
    }

    pub fn shape(&self, trace: &Trace, track: TrackId) -> &Shape {
        self.shapes[track.index()].get_or_init(|| Shape::new(trace, track))
    }

    pub fn lane_count(&self, trace: &Trace, content: Content) -> usize {
        let Content::Track(track) = content else { return 1 };
        let shape = self.shape(trace, track);
        shape.depth + shape.loose.len() + usize::from(!self.marks(track).is_empty())
    }

    /// The lane of a span or a mark, among those of its track.
    pub fn lane_of(&self, trace: &Trace, anchor: Anchor) -> usize {
        let shape = self.shape(trace, anchor.track(trace));
        match anchor {
            Anchor::Span(id) => match shape.loose_lanes.binary_search_by_key(&id, |it| it.0) {
                Ok(position) => shape.depth + shape.loose_lanes[position].1 as usize,
                Err(_) => trace.spans.ancestry(id).count() - 1,
            },
            Anchor::Thread(_) => 0,
            Anchor::Instant(_) | Anchor::Unfinished(_) => shape.depth + shape.loose.len(),
        }
    }
}

impl Shape {
    fn new(trace: &Trace, id: TrackId) -> Shape {
        let (track, mut shape, mut open, mut loose) = (trace.track(id), Shape::default(), Vec::new(), Vec::new());
        trace.spans.on(track).for_each(|(id, span)| {
            if track.key.kind == TrackKind::Async || span.nesting() == Nesting::Overlapping {
                return loose.push((span.start, Reverse(span.end()), id));
            }
            while open.pop_if(|outer| Some(*outer) != span.parent()).is_some() {}
            open.push(id);
            shape.depth = shape.depth.max(open.len());
        });
        let mut place = |id: SpanId, lane: u32| {
            shape.loose.resize_with(shape.loose.len().max(lane as usize + 1), Vec::new);
            shape.loose[lane as usize].push(id);
            shape.loose_lanes.push((id, lane));
        };
        if holds_requests(trace, id) {
            pack_requests(trace, loose, &mut place);
        } else {
            pack(loose, place);
        }
        shape.loose_lanes.order_by(Ord::cmp);
        shape
    }
}

pub fn holds_requests(trace: &Trace, track: TrackId) -> bool {
    trace.spans.on(trace.track(track)).next().is_some_and(|(id, _)| trace.requests.position_of(id).is_some())
}
