//! The steps of a PyTorch program, each split into data loading, forward, backward and so on.

mod segments;
mod steps;

use std::ops::Range;
use std::sync::Arc;

use tracedrop_trace::{LabelId, Nanos, Order, SourceId, SpanId, TimeRange, TrackId, TrackKind};

use crate::Context;
use crate::producers::pytorch::{self, Meaning, PYTORCH};
pub use segments::MIN_GAP;
pub use steps::{MIN_OUTLIER_FACTOR, MIN_WARM_UP_FACTOR};

/// A part of a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Data,
    Forward,
    Backward,
    Optimizer,
    Sync,
    Communication,
    /// Operators after the backward pass, such as those that clip gradients or update metrics.
    OtherOperators,
    Outside,
}

impl Phase {
    pub const ALL: [Phase; 8] = [
        Phase::Data,
        Phase::Forward,
        Phase::Backward,
        Phase::Optimizer,
        Phase::Sync,
        Phase::Communication,
        Phase::OtherOperators,
        Phase::Outside,
    ];
}

/// A stretch of the main thread that belongs to one phase.
#[derive(Clone, Copy)]
pub struct Segment {
    pub range: TimeRange,
    pub phase: Phase,
    /// The outermost operator or label. `None` for a gap between those.
    pub span: Option<SpanId>,
    pub meaning: Meaning,
}

/// One step, or the sum of several.
#[derive(Clone, Default)]
pub struct Step {
    pub range: TimeRange,
    /// The step's rows of [`Run::segments`].
    pub segments: Range<usize>,
    /// By [`Phase`].
    pub times: [Nanos; Phase::ALL.len()],
    /// The outermost operators of the forward and backward passes, and those after them.
    pub operators: usize,
    /// The calls that read a scalar or wait for a GPU.
    pub syncs: usize,
}

impl Step {
    pub fn time(&self, phase: Phase) -> Nanos {
        self.times[phase as usize]
    }

    pub fn length(&self) -> Nanos {
        self.times.iter().fold(Nanos::ZERO, |sum, &time| sum + time)
    }

    /// The time spent waiting for the GPU or for other ranks.
    pub fn waiting(&self) -> Nanos {
        self.time(Phase::Sync) + self.time(Phase::Communication)
    }

    pub fn own_time(&self) -> Nanos {
        self.length() - self.waiting()
    }

    pub fn share(&self, phase: Phase) -> f64 {
        self.time(phase).0 as f64 / self.length().0.max(1) as f64
    }
}

/// What one process did, which in a distributed job is one rank.
pub struct Run {
    pub source: SourceId,
    /// The main thread.
    pub thread: TrackId,
    threads: Vec<TrackId>,
    /// What each label of the trace means.
    pub meanings: Arc<[Meaning]>,
    pub segments: Vec<Segment>,
    /// Never empty. If nothing tells the steps apart, there is one.
    pub steps: Vec<Step>,
    /// The position of a step that is far longer than the others.
    pub outlier: Option<usize>,
    /// The sum of the steps but for the outlier.
    pub usual: Step,
    /// The share of the usual steps in which the busiest GPU stream computes. `None` without a GPU.
    pub gpu_share: Option<f64>,
    /// The share of the usual steps in which the busiest GPU stream communicates.
    pub gpu_communication_share: f64,
}

impl Run {
    /// The run of each file that has operators in the range.
    pub fn all(context: Context<'_>) -> Arc<Vec<Run>> {
        let whole = context.analyzer.per_trace.training_runs.get_or_init(|| Arc::new(Run::of_trace(context)));
        if context.is_whole() {
            return Arc::clone(whole);
        }
        context.cached(|cache| &cache.training_runs, || whole.iter().filter_map(|run| run.within(context)).collect())
    }

    fn of_trace(context: Context<'_>) -> Vec<Run> {
        let trace = context.trace;
        let labels = (0..trace.labels.all().len()).map(LabelId::new);
        let meanings: Arc<[_]> = labels.map(|it| pytorch::meaning(trace.name_of(it), trace.category_of(it))).collect();
        let mut threads = vec![Vec::new(); trace.sources.len()];
        for (id, thread) in trace.tracks_of(TrackKind::Thread) {
            if context.producers()[thread.source.index()].title == PYTORCH.title {
                threads[thread.source.index()].push(id);
            }
        }
        let whole = Context { range: TimeRange { start: Nanos::ZERO, end: trace.duration }, ..context };
        threads.iter().filter_map(|threads| Run::new(whole, threads, &meanings)).collect()
    }

    /// A step that the range cuts would lower every mean. Such steps are left out, or taken whole if there are no others.
    fn within(&self, context: Context<'_>) -> Option<Run> {
        let steps = || self.steps.iter().map(|step| step.range);
        let inside = steps().filter(|&step| context.range.clip(step) == Some(step)).reduce(TimeRange::union);
        let range = match self.steps.len() {
            1 => context.range,
            _ => inside
                .or_else(|| steps().filter(|&step| context.range.clip(step).is_some()).reduce(TimeRange::union))?,
        };
        Run::new(Context { range, ..context }, &self.threads, &self.meanings)
    }

    fn new(context: Context<'_>, threads: &[TrackId], meanings: &Arc<[Meaning]>) -> Option<Run> {
        let walks: Vec<_> = threads.iter().map(|&thread| segments::walk(context, thread, meanings)).collect();
        let main = (0..walks.len()).max_by_key(|&index| walks[index].claim_to_be_main())?;
        let mut elsewhere: Vec<Segment> = Vec::new();
        for (_, walk) in walks.iter().enumerate().filter(|&(index, _)| index != main) {
            elsewhere
                .extend(walk.segments.iter().filter(|it| matches!(it.phase, Phase::Backward | Phase::Communication)));
        }
        elsewhere.order_by_key(|segment| segment.range.start);
        let (segments, steps) = steps::split(&walks[main], &elsewhere)?;
        let (thread, outlier) = (threads[main], steps::outlier(&steps));
        let (source, meanings) = (context.trace.track(thread).source, Arc::clone(meanings));
        let (usual, gpu_share, gpu_communication_share) = Default::default();
        let mut run = Run {
            source,
            thread,
            threads: threads.to_vec(),
            meanings,
            segments,
            steps,
            outlier,
            usual,
            gpu_share,
            gpu_communication_share,
        };
        let usual = steps::sum(&mut run.usual_steps());
        run.usual = usual;
        let streams = || threads.iter().zip(&walks).filter(|(_, walk)| walk.has_kernels).map(|(&id, _)| id);
        let busiest = |meaning| streams().map(|stream| run.share_of(context, stream, meaning)).reduce(f64::max);
        (run.gpu_share, run.gpu_communication_share) =
            (busiest(Meaning::Kernel), busiest(Meaning::CommunicationKernel).unwrap_or(0.0));
        Some(run)
    }

    pub fn usual_steps(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().enumerate().filter(|&(index, _)| Some(index) != self.outlier).map(|(_, step)| step)
    }

    pub fn usual_count(&self) -> usize {
        self.steps.len() - usize::from(self.outlier.is_some())
    }

    /// A time of all usual steps, per step.
    pub fn mean(&self, time: Nanos) -> Nanos {
        Nanos(time.0 / self.usual_count() as i64)
    }

    /// The share of the usual steps that a stream spends in one kind of kernel.
    fn share_of(&self, context: Context<'_>, stream: TrackId, meaning: Meaning) -> f64 {
        let (all, outlier) = (self.usual.range, self.outlier.map(|index| self.steps[index].range));
        let mut busy = 0.0;
        for (_, span) in context.trace.spans.around(context.trace.track(stream), all) {
            if let Some(inside) = all.clip(span.range()).filter(|_| self.meanings[span.label.index()] == meaning) {
                let left_out = outlier.and_then(|outlier| outlier.clip(inside)).unwrap_or_default();
                busy += (inside.length() - left_out.length()).0 as f64;
            }
        }
        (busy / self.usual.length().0.max(1) as f64).min(1.0)
    }
}
