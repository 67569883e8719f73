//! The arrows of the selected span, and the highlight of a critical path.

use rustc_hash::FxHashMap;
use tracedrop_report::{Arrow, Choice, Control, Lane};
use tracedrop_trace::{Anchor, Nanos, Span, SpanId, SpanLink, TimeRange, TrackId};

use super::SPAN;
use crate::Context;
use crate::blocks::links;
use crate::blocks::path::Subject;
use crate::derived::paths::{Lane as PathLane, Part, Place};

const HIGHLIGHT: &str = "timeline.highlight";
const MAX_ARROWS: usize = 200;

pub struct Linked<'a> {
    context: Context<'a>,
    links: Vec<&'a SpanLink>,
    /// The time that the highlighted path spends on each lane, in order.
    path: Option<FxHashMap<PathLane, Vec<TimeRange>>>,
}

pub fn control(context: Context<'_>) -> Option<Control> {
    let choices = vec![Choice::new("", "Nothing"), Choice::new("path", "The critical path")];
    (!context.trace.links.is_empty()).then(|| Control::one(HIGHLIGHT, "Highlight", choices, context.query))
}

impl<'a> Linked<'a> {
    pub fn new(context: Context<'a>) -> Linked<'a> {
        let (trace, whole) = (context.trace, context.within(context.trace.range()));
        let span = context
            .query
            .choice(SPAN)
            .and_then(|row| row.parse().ok())
            .filter(|&row| row < trace.spans.len())
            .map(SpanId::new);
        let own = span.map(Anchor::Span);
        let links = trace
            .links
            .iter()
            .take_while(|_| own.is_some())
            .filter(|link| [link.from, link.to].map(Some).contains(&own));
        let subject = || span.map(Subject::Span).or_else(|| Subject::named(context)).unwrap_or(Subject::LinkedSpans);
        let path = (context.query.choice(HIGHLIGHT) == Some("path")).then(|| {
            let mut lanes = FxHashMap::<_, Vec<_>>::default();
            for piece in subject().walk(whole).pieces.iter().rev().filter(|piece| !matches!(piece.part, Part::Wait(_)))
            {
                let place = match Place::from_lane(piece.lane) {
                    Place::States(thread) => Place::Spans(thread),
                    place => place,
                };
                lanes.entry(place.lane()).or_default().push(piece.range);
            }
            lanes
        });
        Linked { context, links: links.take(MAX_ARROWS).collect(), path }
    }

    /// The tracks that the arrows and the path need.
    pub fn tracks(&self) -> impl Iterator<Item = TrackId> {
        let trace = self.context.trace;
        let ends = self.links.iter().flat_map(|link| [link.from, link.to]).map(|end| end.track(trace));
        ends.chain(self.path.iter().flatten().map(|(&lane, _)| match Place::from_lane(lane) {
            Place::Spans(thread) | Place::States(thread) => thread,
            Place::Lone(span) => trace.track_id_of(span),
        }))
    }

    /// Whether the span is on the highlighted path, if there is one.
    pub fn is_lit(&self, id: SpanId, span: &Span) -> bool {
        let Some(path) = &self.path else { return true };
        let ranges = Place::of(self.context.trace, Anchor::Span(id)).and_then(|place| path.get(&place.lane()));
        let first = ranges.and_then(|ranges| ranges.get(ranges.partition_point(|range| range.end <= span.start)));
        first.is_some_and(|range| range.start < span.end())
    }

    /// `first_lanes` has the position of each shown track's first lane.
    pub fn arrows(&self, lanes: &[Lane], first_lanes: &FxHashMap<TrackId, usize>) -> Vec<Arrow> {
        let bars = lanes.iter().enumerate().take_while(|_| !self.links.is_empty()).flat_map(|(position, lane)| {
            lane.bars.iter().filter_map(move |bar| {
                Some((bar.link.as_ref()?.choices.get(links::SPAN)?.first()?.parse().ok()?, position))
            })
        });
        let lane_of_span: FxHashMap<usize, usize> = bars.collect();
        // A span that is too short to have a bar of its own is shown on its track's first lane.
        let place = |end: Anchor, time: Nanos| {
            let own = end.span().and_then(|span| lane_of_span.get(&span.index()));
            Some((time.0 as f64, *own.or(first_lanes.get(&end.track(self.context.trace)))?))
        };
        self.links
            .iter()
            .filter_map(|it| Some(Arrow { from: place(it.from, it.leaves)?, to: place(it.to, it.arrives)? }))
            .collect()
    }
}
