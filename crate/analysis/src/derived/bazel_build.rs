//! What a Bazel profile says about the range: its phases, its critical path, and how many actions run at once.

use rustc_hash::FxHashMap;
use tracedrop_trace::{LabelId, Nanos, Order, Ordered, SourceId, SpanId, TimeRange, Trace};

use crate::Context;
use crate::producers::{ACTION, CRITICAL_PATH, PHASE, QUEUES};

/// A build is narrow while it runs one action, or at most one in this many of the most that it ever runs at once.
pub const NARROW_DIVISOR: usize = 4;

/// Every time is cut to the range.
#[derive(Default)]
pub struct Build {
    pub phases: Vec<(LabelId, TimeRange)>,
    /// The critical path, in the order of time.
    pub path: Vec<Step>,
    pub actions: usize,
    pub waits: Vec<Wait>,
    /// For each number of actions, how long that many run at once. A queued action does not run.
    /// Time in which no action runs or is queued is left out.
    pub time_by_running: Vec<Nanos>,
    /// Bazel's own pauses for garbage collection.
    pub paused: i128,
}

/// An action of the critical path.
pub struct Step {
    pub span: SpanId,
    /// The same action on the thread that ran it.
    pub action: Option<SpanId>,
    pub range: TimeRange,
    pub waits: Vec<Wait>,
    /// How long the action runs while the build is narrow.
    pub narrow: Nanos,
}

/// An action's time in a queue.
#[derive(Clone, Copy)]
pub struct Wait {
    pub action: SpanId,
    /// An index into [`QUEUES`].
    pub queue: usize,
    pub range: TimeRange,
}

impl Step {
    pub fn queued(&self) -> i128 {
        self.waits.iter().map(|wait| i128::from(wait.range.length().0)).sum()
    }

    pub fn duration(&self) -> i128 {
        self.range.length().0.into()
    }

    pub fn name<'a>(&self, trace: &'a Trace) -> &'a str {
        let name = name_of(trace, self.span);
        name.strip_prefix("action '").and_then(|rest| rest.strip_suffix('\'')).unwrap_or(name)
    }
}

impl Build {
    pub fn of(context: Context<'_>) -> std::sync::Arc<Build> {
        context.cached(|cache| &cache.bazel_build, || Build::new(context))
    }

    /// The most actions that run at once while the build is narrow.
    pub fn narrow_width(&self) -> usize {
        (self.time_by_running.len().saturating_sub(1) / NARROW_DIVISOR).max(1)
    }

    /// The number of actions that run at once for the longest time, and that time.
    pub fn usual_width(&self) -> Option<(usize, Nanos)> {
        self.time_by_running.iter().copied().enumerate().skip(1).max_by_key(|it| it.1)
    }

    fn new(context: Context<'_>) -> Build {
        let (trace, mut build, mut actions) = (context.trace, Build::default(), Vec::new());
        let is_action = |&span: &SpanId| trace.category_of(trace.spans.get(span).label) == ACTION;
        for (id, span) in trace.spans.rows(0..trace.spans.len()) {
            let Some(range) = context.range.clip(span.range()) else { continue };
            match trace.category_of(span.label) {
                ACTION => actions.push((id, range)),
                CRITICAL_PATH => {
                    build.path.push(Step { span: id, action: None, range, waits: Vec::new(), narrow: Nanos::ZERO });
                }
                PHASE => build.phases.push((span.label, range)),
                "gc notification" if matches!(trace.name_of(span.label), "minor GC" | "major GC") => {
                    build.paused += i128::from(range.length().0);
                }
                category => {
                    if let Some(queue) = QUEUES.iter().position(|&it| it == category)
                        && let Some(action) = trace.spans.ancestry(id).find(is_action)
                    {
                        build.waits.push(Wait { action, queue, range });
                    }
                }
            }
        }
        build.actions = actions.len();
        build.path.order_by_key(|step| step.range.start);
        build.phases.extend(marked_phases(context));
        build.match_actions(trace, &actions);
        build.count_running(&actions);
        build
    }

    /// The path names its actions. Among namesakes, the action is the one that overlaps the step most.
    fn match_actions(&mut self, trace: &Trace, actions: &[(SpanId, TimeRange)]) {
        let mut by_name = FxHashMap::<&str, Vec<_>>::default();
        for step in &self.path {
            by_name.entry(step.name(trace)).or_default();
        }
        for &(action, range) in actions {
            if let Some(namesakes) = by_name.get_mut(name_of(trace, action)) {
                namesakes.push((action, range));
            }
        }
        for step in &mut self.path {
            let overlaps = by_name[step.name(trace)].iter().filter_map(|it| Some((it.0, step.range.clip(it.1)?)));
            let Some((action, _)) = overlaps.max_by_key(|it| it.1.length()) else { continue };
            // The waits are in the order of their spans, which is that of their actions.
            let later = self.waits[self.waits.partition_point(|wait| wait.action < action)..].iter();
            let own = later.take_while(|wait| wait.action == action);
            step.waits = own.filter_map(|&wait| Some(Wait { range: step.range.clip(wait.range)?, ..wait })).collect();
            step.action = Some(action);
        }
    }

    fn count_running(&mut self, actions: &[(SpanId, TimeRange)]) {
        let actions = actions.iter().flat_map(|(_, range)| [(range.start, 1, 0), (range.end, -1, 0)]);
        let waits = self.waits.iter().flat_map(|wait| [(wait.range.start, 0, 1), (wait.range.end, 0, -1)]);
        let changes: Vec<(Nanos, i32, i32)> = actions.chain(waits).ordered_by_key(|change| change.0).collect();
        let (mut open, mut queued, mut stretches) = (0, 0, Vec::new());
        for pair in changes.windows(2) {
            (open, queued) = (open + pair[0].1, queued + pair[0].2);
            let (count, range) = ((open - queued).max(0) as usize, TimeRange { start: pair[0].0, end: pair[1].0 });
            if open > 0 && range.start < range.end {
                self.time_by_running.resize(self.time_by_running.len().max(count + 1), Nanos::ZERO);
                self.time_by_running[count] += range.length();
                stretches.push((count, range));
            }
        }
        let width = self.narrow_width();
        stretches.retain(|&(count, _)| count <= width);
        let narrow_time = |range: TimeRange| {
            let later = stretches[stretches.partition_point(|it| it.1.end <= range.start)..].iter();
            later.map_while(|it| range.clip(it.1)).fold(Nanos::ZERO, |sum, part| sum + part.length())
        };
        for step in &mut self.path {
            let less_waits =
                step.waits.iter().fold(narrow_time(step.range), |left, wait| left - narrow_time(wait.range));
            step.narrow = less_waits.max(Nanos::ZERO);
        }
    }
}

fn name_of(trace: &Trace, span: SpanId) -> &str {
    trace.name_of(trace.spans.get(span).label)
}

/// Each phase lasts from its marker to the next marker of its file. A build that stops early writes no next marker.
fn marked_phases(context: Context<'_>) -> Vec<(LabelId, TimeRange)> {
    let trace = context.trace;
    let markers = trace.instants.iter().filter(|marker| trace.category_of(marker.label) == PHASE);
    let markers: Vec<_> = markers.ordered_by_key(|marker| (marker.file_offset.source(), marker.time)).collect();
    let last_end = |source: SourceId| {
        let tracks = trace.tracks.iter().filter(|track| track.source == source);
        tracks.flat_map(|track| trace.spans.on(track)).map(|(_, span)| span.end()).max()
    };
    let phases = markers.iter().enumerate().filter_map(|(index, marker)| {
        let source = marker.file_offset.source();
        let end = match markers.get(index + 1).filter(|next| next.file_offset.source() == source) {
            Some(next) => next.time,
            None if trace.name_of(marker.label) == "Complete build" => return None,
            None => last_end(source).filter(|&end| end > marker.time)?,
        };
        Some((marker.label, context.range.clip(TimeRange { start: marker.time, end })?))
    });
    phases.collect()
}
