//! Time by call site: a function together with the user's function that calls it.
//!
//! What a library does inside a call belongs to that call, until the library calls the user's code again.

mod active_time;
mod functions;
mod joins;
mod sweep;
mod tasks;

use std::sync::Arc;

use tracedrop_trace::{Nanos, Ordered, SpanId, TimeRange, TrackId, TrackKind};

use crate::Context;
use crate::producers::{Activity, Origin};
use crate::stats::Buckets;
pub use active_time::active_times;
pub use functions::Functions;

/// With more names than this, the names are data and do not stand for functions.
const MAX_LABELS: usize = 100_000;

/// Times are nanoseconds inside the range, summed over the threads.
pub struct CallSites {
    pub functions: Arc<Functions>,
    /// The kind of track whose spans were read.
    pub kind: TrackKind,
    /// The sites, the one with most total time first.
    pub sites: Vec<Site>,
    pub threads: Vec<ThreadTime>,
    pub buckets: Buckets,
    /// The mean number of active threads in each bucket.
    pub at_once: Vec<f64>,
    /// The number of calls of each function, also of those inside libraries.
    pub calls: Vec<u32>,
}

#[derive(Default)]
pub struct Site {
    pub caller: Option<usize>,
    pub callee: usize,
    /// Calls inside another call of the same function are not in `count`, `total` or the lists of calls.
    pub count: usize,
    /// The number of those inner calls.
    pub recursive: usize,
    pub total: f64,
    pub threads: usize,
    /// The time in which no other site was inside this one, by [`Activity`].
    own: [f64; 4],
    /// The part of that time in which an event loop had nothing to do.
    pub loop_idle: f64,
    /// Whether an event loop is among the callers.
    pub is_in_loop: bool,
    pub has_callees: bool,
    pub longest: (Nanos, SpanId),
    /// The longest stretch of own time, with the span that it is in.
    pub longest_stretch: (TimeRange, SpanId),
    /// Evenly chosen calls that lie in the range. A site with few calls has them all.
    pub sample: Vec<SpanId>,
    /// All calls in the range that are long enough to matter one by one.
    pub long: Vec<SpanId>,
    /// The sample holds one call in two to the power of this.
    pub thinning: u32,
    last_thread: Option<TrackId>,
}

/// A thread is active while it works, or is blocked as part of its task.
pub struct ThreadTime {
    pub id: TrackId,
    pub active: f64,
    /// The part of the active time in which a function written in Python was innermost.
    pub interpreted: f64,
    /// From the first active moment to the last.
    pub extent: TimeRange,
    /// The user's outermost function in which the thread spends most of its time.
    pub entry: Option<usize>,
}

impl Site {
    pub fn time(&self, activity: Activity) -> f64 {
        self.own[activity as usize]
    }

    pub fn own(&self) -> f64 {
        self.own.iter().sum()
    }

    pub fn active(&self) -> f64 {
        self.time(Activity::Work) + self.time(Activity::Blocked)
    }

    /// The number of all calls, also of those inside another call of the same function.
    pub fn spans(&self) -> usize {
        self.count + self.recursive
    }

    pub fn mean(&self) -> f64 {
        self.total / self.count.max(1) as f64
    }
}

impl CallSites {
    /// `None` for a trace that has a topic of its own, and where the user filters or regroups the spans.
    pub fn of(context: Context<'_>) -> Option<Arc<CallSites>> {
        let compute = || sweep::run(context, functions(context)?, track_kind(context), None).map(Arc::new);
        (*context.cached(|cache| &cache.call_sites, compute)).clone()
    }

    /// The sites in the range of another context, on one thread or on all.
    pub fn part(&self, context: Context<'_>, thread: Option<TrackId>) -> Option<CallSites> {
        sweep::run(context, &self.functions, self.kind, thread)
    }

    pub fn name(&self, function: usize) -> &str {
        &self.functions.all[function].name
    }

    pub fn is_library(&self, site: &Site) -> bool {
        matches!(self.functions.all[site.callee].origin, Origin::Library | Origin::EventLoop)
    }

    /// The active time of all threads.
    pub fn active(&self) -> f64 {
        self.threads.iter().map(|thread| thread.active).sum::<f64>().max(1.0)
    }

    /// The site with the highest figure, if that is above zero.
    pub fn top(&self, figure: &dyn Fn(&Site) -> f64) -> Option<&Site> {
        self.sites.iter().rev().max_by(|a, b| figure(a).total_cmp(&figure(b))).filter(|site| figure(site) > 0.0)
    }

    /// The site that accounts for most of the time of this site's caller.
    pub fn above(&self, site: &Site) -> Option<&Site> {
        self.sites.iter().find(|above| Some(above.callee) == site.caller)
    }

    pub fn find(&self, caller: Option<usize>, callee: usize) -> Option<&Site> {
        self.sites.iter().find(|site| (site.caller, site.callee) == (caller, callee))
    }

    /// The mean number of active threads during some calls.
    pub fn at_once_during(&self, context: Context<'_>, calls: &[SpanId]) -> f64 {
        let (mut weighted, mut time) = (0.0, 0.0);
        for call in calls.iter().filter_map(|&id| context.range.clip(context.trace.spans.get(id).range())) {
            for bucket in self.buckets.index(call.start)..=self.buckets.index(call.end) {
                let length = self.buckets.range(bucket).clip(call).map_or(0.0, |inside| inside.length().0 as f64);
                (weighted, time) = (weighted + length * self.at_once[bucket], time + length);
            }
        }
        weighted / time.max(1.0)
    }
}

/// `None` where the spans are not taken for the calls of one program.
fn functions(context: Context<'_>) -> Option<&Arc<Functions>> {
    let (trace, producer) = (context.trace, *context.producers().first()?);
    let is_one_program = context.producers().iter().all(|other| other.title == producer.title)
        && trace.switches.is_empty()
        && trace.gc.is_empty()
        && !trace.is_placed_by_guess;
    // The go command puts some concurrent loads on one thread.
    let spans_per_crossing = if producer.records_programs() { 100 } else { 5 };
    let has_stacks = trace.problems.count("overlapping") as usize <= trace.spans.len() / spans_per_crossing
        && trace.labels.all().len() <= MAX_LABELS;
    (producer.is_general() && is_one_program && has_stacks && context.analyzer.options.keeps_names())
        .then(|| context.analyzer.per_trace.functions.get_or_init(|| Functions::new(trace, producer).into()))
}

/// Async spans stand in for threads where they are the greater part of a trace.
fn track_kind(context: Context<'_>) -> TrackKind {
    let count = |kind| context.trace.tracks_of(kind).map(|(_, track)| track.spans.len()).sum::<usize>();
    let async_time = || context.sums(context.names(), Some(TrackKind::Async)).iter().map(|it| it.total).sum::<i128>();
    match count(TrackKind::Thread) {
        0 => TrackKind::Async,
        on_threads if on_threads < count(TrackKind::Async) && context.share(async_time()) >= 0.5 => TrackKind::Async,
        _ => TrackKind::Thread,
    }
}

/// The median duration of some calls, or zero for no calls.
pub fn median_duration(context: Context<'_>, calls: &[SpanId]) -> f64 {
    let mut durations: Vec<_> = calls.iter().map(|&id| context.trace.spans.get(id).duration).collect();
    crate::stats::Quantiles::of(&mut durations).map_or(0.0, |quantiles| quantiles.median.0 as f64)
}

/// Calls in the order of their starts.
pub fn by_start(context: Context<'_>, calls: &[SpanId]) -> Vec<SpanId> {
    calls.iter().copied().ordered_by_key(|&id| context.trace.spans.get(id).start).collect()
}
