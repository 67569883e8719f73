//! Cuts a thread into stretches that each belong to one phase.

use tracedrop_trace::{Nanos, TimeRange, TrackId};

use super::{Phase, Segment};
use crate::Context;
use crate::producers::pytorch::Meaning;

/// A shorter gap between operators is the cost of calling the next operator.
pub const MIN_GAP: Nanos = Nanos(500_000);
/// Two reads of a scalar are in one loop if no more operators than this lie between them, within [`MIN_GAP`].
const MAX_OPERATORS_IN_LOOP: usize = 6;

#[derive(Default)]
pub struct Walk {
    /// In order, and without overlaps.
    pub segments: Vec<Segment>,
    /// The spans that the profiler adds for steps.
    pub marked_steps: Vec<TimeRange>,
    /// The time from the first span to the last.
    pub extent: Option<TimeRange>,
    pub has_kernels: bool,
    drives_steps: bool,
    forward_operators: usize,
}

impl Walk {
    /// The thread with the greatest claim runs the loop.
    pub fn claim_to_be_main(&self) -> (usize, bool, usize) {
        (self.marked_steps.len(), self.drives_steps, self.forward_operators)
    }

    /// Adds a segment. It may lie inside the last segment, which it then splits.
    fn add(&mut self, segment: Segment) {
        let mut rest = None;
        if let Some(outer) = self.segments.last_mut().filter(|last| last.range.end > segment.range.start) {
            let range = TimeRange { start: segment.range.end, end: outer.range.end };
            // The rest is no further operator.
            rest = (range.start < range.end).then_some(Segment { range, meaning: Meaning::Other, ..*outer });
            outer.range.end = segment.range.start.max(outer.range.start);
        }
        self.segments.push(segment);
        if let Some(rest) = rest {
            self.segments.push(rest);
        }
    }

    /// Gives the operators of a loop that reads scalars to synchronisation, since they only serve the reads.
    fn join_scalar_loop(&mut self, now: Nanos) {
        let recent = self.segments.len().saturating_sub(MAX_OPERATORS_IN_LOOP + 1);
        let recent = &mut self.segments[recent..];
        if let Some(last) = recent.iter().rposition(|it| matches!(it.meaning, Meaning::Scalar | Meaning::Iteration))
            && (recent[last].meaning == Meaning::Iteration || now - recent[last].range.end < MIN_GAP)
        {
            let between = recent[last..].iter_mut().filter(|segment| segment.phase == Phase::Forward);
            between.for_each(|segment| segment.phase = Phase::Sync);
        }
    }
}

pub fn walk(context: Context<'_>, thread: TrackId, meanings: &[Meaning]) -> Walk {
    let mut walk = Walk::default();
    // Until these times, spans are inside an operator, inside a label with a phase, and inside a synchronisation.
    let [mut operator_end, mut label_end, mut sync_end] = [Nanos(-1); 3];
    context.trace.spans.around(context.trace.track(thread), context.range).for_each(|(id, span)| {
        let Some(range) = context.range.clip(span.range()) else { return };
        let meaning = meanings[span.label.index()];
        let (is_in_operator, is_in_label) = (range.start < operator_end, range.start < label_end);
        walk.extent = Some(walk.extent.map_or(range, |extent| extent.union(range)));
        let phase = match meaning {
            Meaning::Kernel | Meaning::CommunicationKernel => return walk.has_kernels = true,
            Meaning::Step => return walk.marked_steps.push(range),
            Meaning::UserScope | Meaning::Other => return,
            Meaning::GpuWait if range.start < sync_end => return,
            Meaning::GpuWait => Phase::Sync,
            _ if is_in_operator => return,
            Meaning::Loader => Phase::Data,
            Meaning::OptimizerStep => Phase::Optimizer,
            Meaning::Backward => Phase::Backward,
            Meaning::Communication => Phase::Communication,
            _ if is_in_label => return,
            Meaning::DataLabel => Phase::Data,
            Meaning::OptimizerLabel => Phase::Optimizer,
            Meaning::Scalar => Phase::Sync,
            Meaning::Operator | Meaning::Iteration => Phase::Forward,
        };
        // A span that crosses the end of another would make segments overlap.
        if walk.segments.last().is_some_and(|last| range.start < last.range.start) {
            return;
        }
        match meaning {
            Meaning::DataLabel | Meaning::OptimizerLabel => label_end = range.end,
            _ => operator_end = operator_end.max(range.end),
        }
        if phase == Phase::Sync {
            sync_end = range.end;
        }
        if meaning == Meaning::Scalar {
            walk.join_scalar_loop(range.start);
        }
        walk.drives_steps |= matches!(meaning, Meaning::OptimizerStep | Meaning::Loader);
        walk.forward_operators += usize::from(phase == Phase::Forward);
        walk.add(Segment { range, phase, span: Some(id), meaning });
    });
    walk
}
