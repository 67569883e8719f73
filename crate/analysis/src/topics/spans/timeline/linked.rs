//! The arrows of the selected span, and the highlight of a critical path.

use rustc_hash::FxHashMap;
use tracedrop_report::{Arrow, Choice, Control};
use tracedrop_trace::{Anchor, Nanos, SpanLink, TimeRange};

use super::selected;
use crate::Context;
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
        let (own, span) = (selected::chosen(context), selected::chosen(context).and_then(Anchor::span));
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

    /// Whether the span is on the highlighted path, if there is one.
    pub fn is_lit(&self, anchor: Anchor) -> bool {
        let (Some(path), Some(id)) = (&self.path, anchor.span()) else { return self.path.is_none() };
        let span = self.context.trace.spans.get(id);
        let ranges = Place::of(self.context.trace, Anchor::Span(id)).and_then(|place| path.get(&place.lane()));
        let first = ranges.and_then(|ranges| ranges.get(ranges.partition_point(|range| range.end <= span.start)));
        first.is_some_and(|range| range.start < span.end())
    }

    /// `lane_of` gives the position of an end's lane, if that end is shown.
    pub fn arrows(&self, lane_of: impl Fn(Anchor) -> Option<usize>) -> Vec<Arrow> {
        let place = |end: Anchor, time: Nanos| Some((time.0 as f64, lane_of(end)?));
        self.links
            .iter()
            .filter_map(|it| Some(Arrow { from: place(it.from, it.leaves)?, to: place(it.to, it.arrives)? }))
            .collect()
    }
}
