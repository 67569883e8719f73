//! Finds the steps, and gives each moment of a step a phase.

use tracedrop_trace::{Nanos, Ordered, TimeRange};

use super::segments::{MIN_GAP, Walk};
use super::{Phase, Segment, Step};
use crate::producers::pytorch::Meaning;

/// A first step is warm-up if it is this many times as long as the median of the others.
pub const MIN_WARM_UP_FACTOR: i64 = 2;
/// A later step is an outlier from this factor on, if no other step comes near it.
pub const MIN_OUTLIER_FACTOR: i64 = 4;
/// What comes before the first batch is set-up if the step after it is this many times as long.
const MIN_STEP_TO_SET_UP: i64 = 10;

/// The segments of the steps, with the gaps filled, and the steps. `elsewhere` is what other threads do for them.
pub fn split(walk: &Walk, elsewhere: &[Segment]) -> Option<(Vec<Segment>, Vec<Step>)> {
    let extent = walk.extent.filter(|_| !walk.segments.is_empty())?;
    let ranges = if walk.marked_steps.is_empty() { infer(&walk.segments, extent) } else { walk.marked_steps.clone() };
    let mut filler = Filler { segments: Vec::with_capacity(walk.segments.len()), elsewhere, ends: [Nanos::ZERO; 2] };
    let (mut steps, mut rest) = (Vec::<Step>::new(), &walk.segments[..]);
    for range in ranges {
        if steps.last().is_some_and(|last| range.start < last.range.end) {
            continue;
        }
        rest = &rest[rest.partition_point(|segment| segment.range.end <= range.start)..];
        let own = &rest[..rest.partition_point(|segment| segment.range.start < range.end)];
        // The profiler starts one more step just before it stops.
        if own.iter().all(|segment| segment.meaning == Meaning::GpuWait) {
            continue;
        }
        let (first, mut now) = (filler.segments.len(), range.start);
        for segment in own {
            let Some(mut inside) = TimeRange { start: now, end: range.end }.clip(segment.range) else { continue };
            if inside.start - now < MIN_GAP {
                inside.start = now;
            } else {
                filler.fill(TimeRange { start: now, end: inside.start });
            }
            filler.segments.push(Segment { range: inside, ..*segment });
            now = inside.end;
        }
        match filler.segments[first..].last_mut() {
            Some(last) if range.end - now < MIN_GAP => last.range.end = range.end,
            _ => filler.fill(TimeRange { start: now, end: range.end }),
        }
        steps.push(add_up(range, first, &mut filler.segments));
    }
    (!steps.is_empty()).then_some((filler.segments, steps))
}

/// Without marks, a step ends after the optimizer, where the next batch is asked for. Without an optimizer, each batch
/// starts a step.
fn infer(segments: &[Segment], extent: TimeRange) -> Vec<TimeRange> {
    let has_optimizer = segments.iter().any(|segment| segment.meaning == Meaning::OptimizerStep);
    let (mut starts, mut finished) = (vec![extent.start], None);
    let mut batch = None;
    for segment in segments {
        match (segment.meaning, segment.phase) {
            (Meaning::OptimizerStep, _) => {
                // Operators between two updates show that they are not two optimizers of one step.
                starts.extend(batch.take());
                finished = Some(segment.range.end);
            }
            (_, Phase::Data) if finished.take().is_some() => batch = Some(segment.range.start),
            (_, Phase::Forward) if has_optimizer => batch = batch.or(finished),
            (_, Phase::Forward) => {
                starts.extend(batch.take());
                finished = Some(segment.range.end);
            }
            _ => {}
        }
    }
    starts.push(extent.end);
    // A DataLoader runs a few operators before its first batch, and those are no step.
    if let [first, second, third, ..] = starts[..]
        && !has_optimizer
        && (second - first).0 < (third - second).0 / MIN_STEP_TO_SET_UP
    {
        starts.remove(1);
    }
    starts.windows(2).map(|pair| TimeRange { start: pair[0], end: pair[1].max(pair[0]) }).collect()
}

struct Filler<'a> {
    segments: Vec<Segment>,
    /// The work of other threads that starts after the last gap.
    elsewhere: &'a [Segment],
    /// The latest end so far of backward work, and of communication.
    ends: [Nanos; 2],
}

impl Filler<'_> {
    /// The main thread waits in a gap if another thread runs the backward pass or communicates.
    fn fill(&mut self, gap: TimeRange) {
        let mut now = gap.start;
        loop {
            for (phase, end) in [Phase::Backward, Phase::Communication].into_iter().zip(self.ends) {
                let next = self.elsewhere.first().map_or(gap.end, |next| next.range.start.max(now));
                let end = if phase == Phase::Backward { end } else { end.min(next) };
                self.extend(&mut now, end.min(gap.end), phase);
            }
            let Some((next, rest)) = self.elsewhere.split_first().filter(|(next, _)| next.range.start < gap.end) else {
                return self.extend(&mut now, gap.end, Phase::Outside);
            };
            let phase = if next.range.start - now < MIN_GAP { next.phase } else { Phase::Outside };
            self.extend(&mut now, next.range.start, phase);
            let end = &mut self.ends[usize::from(next.phase == Phase::Communication)];
            (*end, self.elsewhere) = (next.range.end.max(*end), rest);
        }
    }

    fn extend(&mut self, now: &mut Nanos, end: Nanos, phase: Phase) {
        if end > *now {
            let range = TimeRange { start: std::mem::replace(now, end), end };
            let meaning = if phase == Phase::Backward { Meaning::Backward } else { Meaning::Other };
            self.segments.push(Segment { range, phase, span: None, meaning });
        }
    }
}

fn add_up(range: TimeRange, first: usize, segments: &mut [Segment]) -> Step {
    let mut step = Step { range, segments: first..segments.len(), ..Step::default() };
    let own = &mut segments[first..];
    let last_backward = own.iter().rposition(|segment| segment.phase == Phase::Backward).unwrap_or(usize::MAX);
    for (index, segment) in own.iter_mut().enumerate() {
        if segment.phase == Phase::Forward && index > last_backward {
            segment.phase = Phase::OtherOperators;
        }
        step.times[segment.phase as usize] += segment.range.length();
        let is_operator = matches!(segment.meaning, Meaning::Operator | Meaning::Iteration | Meaning::Backward);
        step.operators += usize::from(is_operator && segment.phase != Phase::Sync);
        step.syncs += usize::from(matches!(segment.meaning, Meaning::Scalar | Meaning::GpuWait));
    }
    step
}

/// The position of a warm-up step, or else of one step that is far longer than all others.
pub fn outlier(steps: &[Step]) -> Option<usize> {
    let longest: Vec<_> = (0..steps.len()).ordered_by_key(|&index| -steps[index].length().0).collect();
    let length = |rank: usize| steps[longest[rank]].length().0;
    let (second, median) = (longest.get(1).map(|_| length(1))?, length(steps.len() / 2));
    let factor = if longest[0] == 0 { MIN_WARM_UP_FACTOR } else { MIN_OUTLIER_FACTOR };
    let stands_alone = longest[0] == 0 || (steps.len() > 2 && length(0) / 2 >= second);
    (stands_alone && length(0) / factor >= median).then_some(longest[0])
}

pub fn sum(steps: &mut dyn Iterator<Item = &Step>) -> Step {
    let mut sum = steps.next().cloned().unwrap_or_default();
    for step in steps {
        sum.times.iter_mut().zip(step.times).for_each(|(sum, time)| *sum += time);
        (sum.range, sum.operators, sum.syncs) =
            (sum.range.union(step.range), sum.operators + step.operators, sum.syncs + step.syncs);
    }
    sum
}
