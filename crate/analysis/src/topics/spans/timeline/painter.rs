//! A track's spans as lanes of bars. Spans narrower than a pixel are passed over by binary search, so the cost follows
//! the screen and not the trace.

use std::ops::Range;

use itertools::Itertools;
use tracedrop_report::{Bar, Lane, Unit, shortened, shortened_from_left};
use tracedrop_trace::{Anchor, Counter, Nanos, Nesting, SpanId, Track, TrackId};

use super::selected;
use crate::Context;
use crate::derived::timeline_layout::TimelineLayout;
use crate::producers::Role;
use crate::wording::time;

/// In a lane with more bars, a narrow one has no name and no link, which would be most of what the page is sent.
const MAX_NARROW_BARS: usize = 60;
/// Narrow spans merge into bars of at most this many steps, so that a mix of spans does not look like one long span.
const MAX_MERGED_STEPS: f64 = 5.0;

pub struct Painter<'a> {
    context: Context<'a>,
    /// The time that two of the screen's pixels stand for.
    pixel: Nanos,
    /// Other spans and marks are grey.
    is_lit: &'a dyn Fn(Anchor, Nanos) -> bool,
}

impl<'a> Painter<'a> {
    pub fn new(context: Context<'a>, is_lit: &'a dyn Fn(Anchor, Nanos) -> bool) -> Painter<'a> {
        Painter { context, pixel: Nanos((context.range.length().0 / (context.pixels() / 2) as i64).max(1)), is_lit }
    }

    /// Some of a track's lanes.
    pub fn lanes(&self, id: TrackId, wanted: Range<usize>) -> Vec<Lane> {
        let (layout, track) = (TimelineLayout::of(self.context), self.context.trace.track(id));
        let (shape, mut lanes) = (layout.shape(self.context.trace, id), vec![Lane::default(); wanted.len()]);
        let (stack, rest) = lanes.split_at_mut(shape.depth.saturating_sub(wanted.start).min(wanted.len()));
        if !stack.is_empty() {
            self.nest(track, wanted.start, stack);
        }
        for (lane, position) in rest.iter_mut().zip(wanted.start.saturating_sub(shape.depth)..) {
            match shape.loose.get(position) {
                Some(spans) => self.add_loose(lane, track, spans),
                None => self.add_marks(lane, layout.marks(id)),
            }
        }
        lanes
    }

    /// The greatest value of each few pixels, as a bar of that height.
    pub fn counter(&self, counter: &Counter, [low, high]: [f64; 2]) -> Lane {
        let (range, samples, mut lane) = (self.context.range, &counter.samples, Lane::default());
        let color = self.context.color_of(&self.context.trace.names[counter.name]);
        let mut next = samples.partition_point(|sample| sample.0 <= range.start).saturating_sub(1);
        while let Some(&(start, _)) = samples.get(next).filter(|sample| sample.0 <= range.end) {
            let until = start.max(range.start) + Nanos(2 * self.pixel.0);
            let count = samples[next..].partition_point(|sample| sample.0 < until);
            // The last of several samples gets a bar of its own, since its value may hold for long.
            let count = if count > 1 && samples.get(next + count).is_none_or(|it| it.0 > until + self.pixel) {
                count - 1
            } else {
                count
            };
            let peak = samples[next..][..count].iter().fold(f64::MIN, |peak, sample| peak.max(sample.1));
            next += count;
            let end = samples.get(next).map_or(self.context.trace.duration, |sample| sample.0);
            let detail = format!("{}{}", if count > 1 { "Up to " } else { "" }, Unit::Number.format(peak));
            let height = Some(if high > low { ((peak - low) / (high - low)) as f32 } else { 0.0 });
            lane.bars.push(Bar { height, ..Bar::new(start.0 as f64, end.0 as f64, Some(color), "", detail) });
        }
        lane
    }

    fn nest(&self, track: &Track, first_level: usize, lanes: &mut [Lane]) {
        let (spans, range) = (&self.context.trace.spans, self.context.range);
        let (mut next, mut open) = (track.spans.start, Vec::<SpanId>::new());
        let mut paint = |id: SpanId| {
            let span = spans.get(id);
            while open.pop_if(|outer| Some(*outer) != span.parent()).is_some() {}
            if let Some(lane) = open.len().checked_sub(first_level).and_then(|level| lanes.get_mut(level)) {
                self.add_span(lane, track, id);
            }
            open.push(id);
        };
        let mut resume = range.start;
        loop {
            // Searches over the whole track take the same first steps, so those rows stay in the CPU's cache.
            let is_next = next < track.spans.end && spans.get(SpanId::new(next)).start >= resume;
            let first = if is_next { next } else { spans.first_from(track.spans.clone(), resume).max(next) };
            // A span that starts before `resume` and ends after it holds the last one that starts before it.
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

    fn add_loose(&self, lane: &mut Lane, track: &Track, mut rest: &[SpanId]) {
        let (spans, range, mut resume) = (&self.context.trace.spans, self.context.range, self.context.range.start);
        while let [id, later @ ..] = &rest[rest.partition_point(|&id| spans.get(id).end() < resume)..]
            && spans.get(*id).start <= range.end
        {
            self.add_span(lane, track, *id);
            (rest, resume) = (later, spans.get(*id).start + self.pixel);
        }
    }

    fn add_marks(&self, lane: &mut Lane, mut rest: &[(Nanos, Anchor)]) {
        let (trace, range, mut resume) = (self.context.trace, self.context.range, self.context.range.start);
        while let [(at, mark), later @ ..] = &rest[rest.partition_point(|mark| mark.0 < resume)..]
            && *at <= range.end
        {
            let color = || (self.is_lit)(*mark, *at).then(|| self.context.color_of(mark.name(trace)));
            let what =
                if matches!(mark, Anchor::Instant(_)) { "An instant at" } else { "A span that never ends, from" };
            self.add(lane, [*at; 2], color, *mark, || (mark.name(trace).to_owned(), format!("{what} {}", time(*at))));
            (rest, resume) = (later, *at + Nanos(2 * self.pixel.0));
        }
    }

    fn add_span(&self, lane: &mut Lane, track: &Track, id: SpanId) {
        let (context, span) = (self.context, self.context.trace.spans.get(id));
        let group = &context.grouping().groups[context.grouping().on(track).index(id, span)];
        if group.role == Role::LeftOut {
            return;
        }
        let is_lit =
            || (self.is_lit)(Anchor::Span(id), span.start) && !matches!(group.role, Role::Wait | Role::Summary);
        self.add(
            lane,
            [span.start, span.end()],
            || is_lit().then(|| context.color_of(&group.name)),
            Anchor::Span(id),
            || {
                let (name, category) = (context.trace.name_of(span.label), context.trace.category_of(span.label));
                let subject =
                    context.about(id).map_or(String::new(), |it| format!(": {}", shortened_from_left(it, 60)));
                let category =
                    if category.is_empty() { String::new() } else { format!(" · {}", shortened(category, 40)) };
                (format!("{name}{subject}"), format!("{}, from {}{category}", time(span.duration), time(span.start)))
            },
        );
    }

    /// `words` gives the label and the detail. Most spans join the bar before them, and need neither words nor a colour.
    fn add(
        &self,
        lane: &mut Lane,
        times: [Nanos; 2],
        color: impl FnOnce() -> Option<usize>,
        own: Anchor,
        words: impl FnOnce() -> (String, String),
    ) {
        let ([start, end], pixel) = (times.map(|time| time.0 as f64), self.pixel.0 as f64);
        let is_narrow = end - start < 1.5 * pixel;
        let is_crowded = is_narrow && lane.bars.len() >= MAX_NARROW_BARS;
        match lane.bars.last_mut() {
            Some(last)
                if is_narrow
                    && start - last.end < if is_crowded { 2.0 } else { 1.0 } * pixel
                    && last.end - last.start < if last.value.is_none() { MAX_MERGED_STEPS } else { 1.5 } * pixel =>
            {
                (last.end, last.color) = (end.max(last.end), last.color.or_else(color));
                if last.value.is_some() {
                    *last = Bar::new(last.start, last.end, last.color, "", String::new());
                }
            }
            _ if is_crowded => lane.bars.push(Bar::new(start, end, color(), "", String::new())),
            _ => {
                let (label, detail) = words();
                lane.bars.push(Bar {
                    value: Some(selected::value(own)),
                    ..Bar::new(start, end, color(), shortened(&label, 160), detail)
                });
            }
        }
    }
}
