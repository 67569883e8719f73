//! A track's spans as rows of bars. Spans narrower than a pixel are passed over by binary search, so the cost follows
//! the screen and not the trace.

use itertools::Itertools;
use tracedrop_report::{Bar, Lane, shortened};
use tracedrop_trace::{Nanos, Nesting, Span, SpanId, Trace, Track, TrackKind};

use crate::Context;
use crate::producers::Role;
use crate::wording::{color_of, thread_label, time};

/// In a lane with more bars, a narrow one has no name and no link, which would be most of what the page is sent.
const MAX_NARROW_BARS: usize = 20;

const TOO_MANY: &str = "More spans overlap here than there are lanes";

pub struct Painter<'a> {
    context: Context<'a>,
    /// Two of the screen's.
    pixel: Nanos,
    /// Other spans are grey.
    is_lit: &'a dyn Fn(SpanId, &Span) -> bool,
}

/// The spans that have no place in a thread's stack, by track and then by start.
fn unnested_spans(trace: &Trace) -> Vec<SpanId> {
    let of_track = |track: &Track| {
        let is_unnested = |span: &Span| track.key.kind == TrackKind::Async || span.nesting() == Nesting::Overlapping;
        let unnested = trace.spans.on(track).filter(|(_, span)| is_unnested(span));
        unnested.sorted_by_key(|(_, span)| span.start).map(|(id, _)| id)
    };
    trace.tracks.iter().filter(|track| !track.is_nested).flat_map(of_track).collect()
}

pub fn title(trace: &Trace, track: &Track) -> String {
    match track.key.kind {
        TrackKind::Async if trace.sources.len() > 1 => format!("Async: {}", trace.sources[track.source.index()].name),
        TrackKind::Async => "Async".to_owned(),
        _ => thread_label(trace, track),
    }
}

impl<'a> Painter<'a> {
    pub fn new(context: Context<'a>, is_lit: &'a dyn Fn(SpanId, &Span) -> bool) -> Painter<'a> {
        Painter { context, pixel: Nanos((context.range.length().0 / (context.pixels() / 2) as i64).max(1)), is_lit }
    }

    /// At least one lane. The first has the track's name.
    pub fn lanes(&self, track: &Track, most: usize) -> Vec<Lane> {
        let mut lanes = vec![Lane::default(); most.max(1)];
        if track.key.kind == TrackKind::Thread {
            self.nest(track, &mut lanes);
        }
        lanes.retain(|lane| !lane.bars.is_empty());
        lanes.extend(self.pack(track, most.div_ceil(2)));
        lanes.resize_with(lanes.len().max(1), Lane::default);
        lanes[0].name = title(self.context.trace, track);
        lanes
    }

    fn nest(&self, track: &Track, lanes: &mut [Lane]) {
        let (spans, range) = (&self.context.trace.spans, self.context.range);
        let (mut next, mut open) = (track.spans.start, Vec::<SpanId>::new());
        let mut paint = |id: SpanId| {
            let span = spans.get(id);
            while open.pop_if(|outer| Some(*outer) != span.parent()).is_some() {}
            if let Some(lane) = lanes.get_mut(open.len()).filter(|_| span.nesting() != Nesting::Overlapping) {
                self.add(lane, track, id);
            }
            open.push(id);
        };
        let mut resume = range.start;
        loop {
            // A span that starts before `resume` and ends after it holds the last one that starts before it.
            let first = spans.first_from(next..track.spans.end, resume);
            let last = (next..first).map(SpanId::new).rfind(|&id| spans.get(id).nesting() != Nesting::Overlapping);
            let passed = last.into_iter().flat_map(|last| spans.ancestry(last)).take_while(|id| id.index() >= next);
            passed.filter(|&id| spans.get(id).end() > resume).collect_vec().into_iter().rev().for_each(&mut paint);
            let Some(id) =
                (first < track.spans.end).then(|| SpanId::new(first)).filter(|&id| spans.get(id).start <= range.end)
            else {
                return;
            };
            let span = spans.get(id);
            if span.nesting() != Nesting::Overlapping {
                paint(id);
            }
            (next, resume) = (first + 1, if span.duration < self.pixel { span.start + self.pixel } else { span.start });
        }
    }

    /// Each loose span goes in the first lane that has room, or else into one bar with the spans of the last lane.
    fn pack(&self, track: &Track, most: usize) -> Vec<Lane> {
        let (loose, spans) = (
            self.context.analyzer.per_trace.unnested_spans.get_or_init(|| unnested_spans(self.context.trace)),
            &self.context.trace.spans,
        );
        let [first, end] = [track.spans.start, track.spans.end].map(|row| loose.partition_point(|id| id.index() < row));
        let mut lanes = Vec::<(Nanos, Lane)>::new();
        for (id, span) in loose[first..end].iter().map(|&id| (id, spans.get(id))) {
            if self.context.range.clip(span.range()).is_some() {
                let free =
                    lanes.iter().position(|&(end, _)| end <= span.start).unwrap_or(lanes.len().min(most.max(1) - 1));
                lanes.resize_with(lanes.len().max(free + 1), Default::default);
                let (end, lane) = &mut lanes[free];
                match lane.bars.last_mut().filter(|_| span.start < *end) {
                    Some(last) if last.link.is_none() => last.end = last.end.max(span.end().0 as f64),
                    Some(last) => {
                        *last =
                            Bar::new(last.start, last.end.max(span.end().0 as f64), last.color, "", TOO_MANY.to_owned())
                    }
                    None => self.add(lane, track, id),
                }
                *end = span.end().max(*end);
            }
        }
        lanes.into_iter().map(|(_, lane)| lane).filter(|lane| !lane.bars.is_empty()).collect()
    }

    fn add(&self, lane: &mut Lane, track: &Track, id: SpanId) {
        let (context, span) = (self.context, self.context.trace.spans.get(id));
        let groups = context.grouping().on(track);
        let group = &context.grouping().groups[groups.index(id, span)];
        if group.role == Role::LeftOut {
            return;
        }
        let (start, end, pixel) = (span.start.0 as f64, span.end().0 as f64, self.pixel.0 as f64);
        let is_idle = matches!(group.role, Role::Wait | Role::Summary);
        let color = ((self.is_lit)(id, span) && !is_idle).then(|| color_of(&group.name));
        let is_narrow = end - start < 1.5 * pixel;
        let is_crowded = is_narrow && lane.bars.len() >= MAX_NARROW_BARS;
        let crowd = |start, end, color| Bar::new(start, end, color, "", "Too short to tell apart: zoom in".to_owned());
        match lane.bars.last_mut() {
            Some(last)
                if is_narrow
                    && start - last.end < if is_crowded { 2.0 } else { 1.0 } * pixel
                    && (last.link.is_none() || last.end - last.start < 1.5 * pixel) =>
            {
                *last = crowd(last.start, end.max(last.end), last.color.or(color));
            }
            _ if is_crowded => lane.bars.push(crowd(start, end, color)),
            _ => {
                let detail = format!("{}, from {}", time(span.duration), time(span.start));
                let label = shortened(context.trace.name_of(span.label), 160);
                lane.bars.push(Bar {
                    link: Some(super::link_to(context, track, id)),
                    ..Bar::new(start, end, color, label, detail)
                });
            }
        }
    }
}
