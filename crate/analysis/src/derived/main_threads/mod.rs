//! The tasks of the threads that run a page's or a Node program's JavaScript, and what the tasks spend time on.

mod event_loop;
mod origin;
mod script_samples;

use std::sync::Arc;

use tracedrop_trace::{LabelId, Nanos, Nesting, SpanId, TimeRange, Trace, Track, TrackId, TrackKind};

use crate::Context;
use crate::producers::chromium::{self, Activity};
use crate::producers::node;
pub use origin::code_of;
pub use script_samples::ScriptSamples;

/// The web's definition of a long task.
pub const LONG: Nanos = Nanos(50_000_000);
/// A shorter task is only added to the totals, unless it thrashes.
pub const MIN_KEPT: Nanos = Nanos(10_000_000);
/// A task that forces this many layouts thrashes.
pub const MIN_THRASHING_LAYOUTS: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Runtime {
    Page,
    Node,
}

impl Runtime {
    pub fn runs_on(self, trace: &Trace, track: &Track) -> bool {
        let [thread, process] = [track.name, track.process_name].map(|name| name.map_or("", |name| &trace.names[name]));
        match self {
            Runtime::Page => !track.spans.is_empty() && chromium::is_page_thread(thread, process),
            Runtime::Node => thread == node::MAIN_THREAD,
        }
    }
}

/// Time by activity. Each moment counts for its innermost activity.
#[derive(Clone, Copy, Default)]
pub struct Times(pub [i128; Activity::COUNT]);

impl Times {
    pub fn of(&self, activities: &[Activity]) -> i128 {
        activities.iter().map(|&activity| self.0[activity as usize]).sum()
    }

    pub fn sum(&self) -> i128 {
        self.0.iter().sum()
    }

    pub fn add(&mut self, other: &Times) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own += other);
    }
}

/// What a thread runs without a break: a task of a page, or a turn of Node's event loop.
#[derive(Clone)]
pub struct Task {
    pub thread: TrackId,
    /// The outermost span. If a turn has several, this is the longest. A turn that is only inferred has none.
    pub span: Option<SpanId>,
    /// The part that lies in the range.
    pub range: TimeRange,
    /// The length of the rest, if enough of the task lies in the range for it to be judged as a whole.
    pub outside: Nanos,
    pub times: Times,
    /// The larger of the counts of forced layouts and of forced style recalculations.
    pub forced_layouts: usize,
    /// The share of the task for which its thread had a CPU. It is 1 if that was not recorded.
    pub cpu_share: f64,
    /// Whether the task is over before the event loop serves its first event.
    pub is_start_up: bool,
    /// The turn's longest callback that is no microtask, or else of its longest microtask.
    pub callback: Option<SpanId>,
    /// A synchronous crypto or zlib function that the turn seems to call.
    pub sync_function: Option<&'static str>,
}

impl Task {
    /// The task's length, less what the profiler added.
    pub fn length(&self) -> Nanos {
        self.range.length() - Nanos(self.times.of(&[Activity::Profiler]) as i64)
    }
}

#[derive(Default)]
pub struct MainThreads {
    /// The tasks that are not short, and those that thrash.
    pub tasks: Vec<Task>,
    /// The count of all tasks.
    pub count: usize,
    /// The time of all tasks.
    pub times: Times,
    /// The time of the tasks of Node's start-up.
    pub start_up: Times,
    pub animation_frames: usize,
    /// Whether the trace records when Node runs callbacks.
    pub has_callbacks: bool,
}

/// What the walk over a thread knows about a label.
#[derive(Clone, Copy)]
struct Kind {
    activity: Option<Activity>,
    holds_tasks: bool,
    is_frame: bool,
}

impl MainThreads {
    pub fn of(context: Context<'_>, runtime: Runtime) -> Arc<MainThreads> {
        context.cached(|cache| &cache.main_threads[runtime as usize], || MainThreads::new(context, runtime))
    }

    fn new(context: Context<'_>, runtime: Runtime) -> MainThreads {
        let trace = context.trace;
        let kind = |label| {
            let name = trace.name_of(LabelId::new(label));
            Kind {
                activity: if runtime == Runtime::Node { node::activity(name) } else { chromium::activity(name) },
                holds_tasks: chromium::holds_tasks(name),
                is_frame: chromium::trigger(name) == Some(chromium::ANIMATION_FRAME),
            }
        };
        let kinds: Vec<_> = (0..trace.labels.all().len()).map(kind).collect();
        let mut all = MainThreads::default();
        for (id, _) in trace.tracks_of(TrackKind::Thread).filter(|(_, thread)| runtime.runs_on(trace, thread)) {
            if runtime == Runtime::Node {
                let mut turns = event_loop::Turns::new(context, id);
                for_each_task(context, id, &kinds, &mut |task| turns.add(task, &mut all));
                turns.finish(&mut all);
            } else {
                all.animation_frames += for_each_task(context, id, &kinds, &mut |task| all.add(context, task));
            }
        }
        all
    }

    fn add(&mut self, context: Context<'_>, mut task: Task) {
        if !context.is_whole() && task.range.length() >= Nanos(context.range.length().0 / 2).min(LONG) {
            let spans = [task.span, task.callback].into_iter().flatten().map(|id| context.trace.spans.get(id).range());
            let outside = |whole: TimeRange| Some(whole.length() - context.range.clip(whole)?.length());
            task.outside = spans.filter_map(outside).max().unwrap_or_default();
        }
        self.count += 1;
        self.times.add(&task.times);
        if task.is_start_up {
            self.start_up.add(&task.times);
        }
        if task.range.length() + task.outside >= MIN_KEPT || task.forced_layouts >= MIN_THRASHING_LAYOUTS {
            self.tasks.push(task);
        }
    }
}

impl Task {
    fn new(thread: TrackId, span: Option<SpanId>, range: TimeRange) -> Task {
        let (times, callback, sync_function) = (Times::default(), None, None);
        Task {
            thread,
            span,
            range,
            outside: Nanos::ZERO,
            times,
            forced_layouts: 0,
            cpu_share: 1.0,
            is_start_up: false,
            callback,
            sync_function,
        }
    }
}

/// Visits each outermost span as a task, and gives the count of animation frames.
fn for_each_task(context: Context<'_>, thread: TrackId, kinds: &[Kind], visit: &mut dyn FnMut(Task)) -> usize {
    let spans = &context.trace.spans;
    // Each open span, with its activity and whether it is inside a script.
    let mut open: Vec<(SpanId, Activity, bool)> = Vec::new();
    let (mut task, mut forced, mut frames) = (None::<Task>, [0, 0], 0);
    for (id, span) in spans.around(context.trace.track(thread), context.range) {
        let kind = kinds[span.label.index()];
        let Some(inside) = context.range.clip(span.range()) else { continue };
        if kind.holds_tasks || span.nesting() == Nesting::Overlapping {
            continue;
        }
        while open.last().is_some_and(|&(outer, ..)| Some(outer) != span.parent()) {
            open.pop();
        }
        let outer = open.last().copied();
        if outer.is_none() {
            let cpu_share =
                spans.cpu_time(id).map_or(1.0, |cpu| (cpu.0 as f64 / span.duration.0.max(1) as f64).min(1.0));
            if let Some(finished) = task.replace(Task { cpu_share, ..Task::new(thread, Some(id), inside) }) {
                visit(finished);
            }
            forced = [0, 0];
        }
        let Some(task) = &mut task else { continue };
        let (_, inherited, is_in_script) = outer.unwrap_or((id, Activity::Other, false));
        let activity = match kind.activity {
            Some(own @ (Activity::Style | Activity::Layout)) if is_in_script => {
                forced[usize::from(own == Activity::Layout)] += usize::from(inherited != Activity::ForcedLayout);
                task.forced_layouts = forced[0].max(forced[1]);
                Activity::ForcedLayout
            }
            own => own.unwrap_or(inherited),
        };
        let length = i128::from(inside.length().0);
        task.times.0[activity as usize] += length;
        task.times.0[inherited as usize] -= if outer.is_some() { length } else { 0 };
        frames += usize::from(kind.is_frame);
        open.push((id, activity, is_in_script || activity == Activity::Script));
    }
    if let Some(last) = task {
        visit(last);
    }
    frames
}
