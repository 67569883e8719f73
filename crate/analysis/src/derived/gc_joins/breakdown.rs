//! One collection as analyze_joins breaks it down: chapters of steps, each with every heap's time in each state.

use std::ops::Range;

use tracedrop_trace::{Collection, GcThread, Nanos, Stage, TimeRange};

use super::{Joins, State};

/// A time is marked if it is more than this share of its whole.
const MARKED_SHARE: f64 = 0.25;

/// Which steps to break a collection into.
#[derive(Clone, Copy, Debug)]
pub struct Wanted {
    /// Whether to list stages.
    pub stages: bool,
    /// Whether to list phases, after any stages.
    pub phases: bool,
    /// A stage that spans less than this percentage of the collection is left out.
    pub least_percent: f64,
    /// How many heaps to show.
    pub max_heaps: usize,
}

/// The chapters of a collection.
pub type Breakdown = Vec<Chapter>;

/// All phases, the stages of one phase, or the background stages.
pub struct Chapter {
    /// The phase whose stages these are.
    pub phase: Option<Step>,
    /// Whether the steps are background stages.
    pub is_background: bool,
    /// At least one step.
    pub steps: Vec<Step>,
}

/// A phase or a stage.
#[derive(Clone)]
pub struct Step {
    /// Such as `mark`, or `begin to generation_determined (2)`.
    pub title: String,
    /// From the earliest start to the latest end, over all heaps.
    pub span: TimeRange,
    /// A phase's span over the collection's pause, or a stage's over its duration.
    pub share: f64,
    /// Whether the program was stopped.
    pub is_suspended: bool,
    /// The times of each heap.
    pub heaps: Vec<HeapTimes>,
}

/// One heap's part in a step.
#[derive(Clone)]
pub struct HeapTimes {
    /// The heap's number.
    pub heap: u16,
    /// When the heap began the step.
    pub start: Nanos,
    /// The total, then each [`State`].
    pub times: [Nanos; 7],
    /// Which of the times stand out.
    pub marked: [bool; 7],
}

/// The threads of one kind, with each one's time by stage and state.
struct Team<'a> {
    threads: &'a [GcThread],
    times: Vec<Vec<[Nanos; 6]>>,
}

impl Joins<'_> {
    /// `gc` has all its joins.
    pub fn break_down(&self, gc: &Collection, wanted: Wanted) -> Breakdown {
        let [foreground, background] = [false, true].map(|kind| self.team(gc.threads_of(kind), wanted.max_heaps));
        let duration = gc.range.length();
        let phase = |(name, stages): (&str, Range<usize>)| foreground.step(name.to_owned(), stages, gc.pause, duration);
        let stages = |team: &Team<'_>, stages: Range<usize>, phase: Option<Step>| {
            let whole = GcThread::span(team.threads, stages.clone()).length();
            let steps = stages
                .map(|index| team.step(stage_title(&team.threads[0].stages, index), index..index + 1, duration, whole));
            let steps =
                steps.filter(|step| step.share.is_nan() || step.share * 100.0 >= wanted.least_percent).collect();
            Chapter { is_background: phase.is_none(), phase, steps }
        };
        let mut chapters = Vec::new();
        if wanted.stages {
            chapters.extend(gc.phases().into_iter().map(|it| stages(&foreground, it.1.clone(), Some(phase(it)))));
            chapters.extend(background.threads.first().map(|first| stages(&background, 0..first.stages.len(), None)));
        }
        if wanted.phases {
            chapters.push(Chapter {
                phase: None,
                is_background: false,
                steps: gc.phases().into_iter().map(phase).collect(),
            });
        }
        chapters.retain(|chapter| !chapter.steps.is_empty());
        chapters
    }

    fn team<'a>(&self, threads: &'a [GcThread], most: usize) -> Team<'a> {
        let times = |thread: &GcThread| {
            let mut times = vec![[Nanos::ZERO; 6]; thread.stages.len()];
            self.for_each_piece(thread, |stage, state, range, _| times[stage][state as usize] += range.length());
            times
        };
        Team { threads, times: threads.iter().take(most).map(times).collect() }
    }
}

fn stage_title(stages: &[Stage], index: usize) -> String {
    let name = |stage: &Stage| format!("{} ({})", stage.name(), stage.id);
    format!("{} to {}", stages[..index].last().map_or("begin".to_owned(), name), name(&stages[index]))
}

impl Team<'_> {
    /// The step's share is of `base`, and a heap's total is marked against `whole`.
    fn step(&self, title: String, stages: Range<usize>, base: Nanos, whole: Nanos) -> Step {
        let stands_out = |time: Nanos, of: Nanos| time.0 as f64 > of.0 as f64 * MARKED_SHARE;
        let heap = |(thread, by_stage): (&GcThread, &Vec<[Nanos; 6]>)| {
            let mut times = [Nanos::ZERO; 7];
            for (state, &time) in by_stage[stages.clone()].iter().flat_map(|states| states.iter().enumerate()) {
                (times[0], times[state + 1]) = (times[0] + time, times[state + 1] + time);
            }
            let marked = std::array::from_fn(|at| {
                at != State::Working as usize + 1 && stands_out(times[at], if at == 0 { whole } else { times[0] })
            });
            HeapTimes { heap: thread.heap, start: thread.stages[stages.start].start, times, marked }
        };
        let span = GcThread::span(self.threads, stages.clone());
        let last_start = |stage: &&Stage| if stage.is_leader { stage.restart } else { stage.arrival };
        let is_suspended = self
            .threads
            .iter()
            .map(|it| &it.stages[stages.end - 1])
            .max_by_key(last_start)
            .is_some_and(|it| it.is_suspended);
        let heaps = self.threads.iter().zip(&self.times).map(heap).collect();
        Step { title, span, share: span.length().0 as f64 / base.0 as f64, is_suspended, heaps }
    }
}

impl Step {
    /// The least and the most of one of [`HeapTimes::times`], over the heaps.
    pub fn extremes(&self, at: usize) -> (Nanos, Nanos) {
        let times = self.heaps.iter().map(|heap| heap.times[at]);
        (times.clone().min().unwrap_or_default(), times.max().unwrap_or_default())
    }
}
