//! One pass over the spans that adds up their call sites.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use tracedrop_trace::{Nanos, Nesting, Order, Ordered, Span, SpanId, TimeRange, Trace, TrackId, TrackKind};

use super::{CallSites, Functions, Site, ThreadTime, joins};
use crate::Context;
use crate::producers::{Activity, Origin};
use crate::stats::{Buckets, Occupancy};

const BUCKETS: usize = 400;
const MAX_SAMPLE: usize = 2048;
/// A program with more sites than this has no structure that a rule could describe.
const MAX_SITES: usize = 50_000;
/// Spans that nest deeper than this are no call stack, and their frames could take more memory than the trace.
const MAX_DEPTH: usize = 100_000;
/// A call is long, and a stretch may be a join, from the range divided by these.
const LONG_CALL_DIVISOR: i64 = 5000;
const JOIN_DIVISOR: i64 = 200;

/// An open span.
#[derive(Clone, Copy)]
struct Frame {
    id: SpanId,
    end: Nanos,
    function: usize,
    site: usize,
    /// The innermost function of the user's, which may be this one.
    user: Option<usize>,
    activity: Activity,
    is_library: bool,
    is_in_loop: bool,
    is_loop_idle: bool,
    runs_tasks: bool,
}

struct Sweep<'a> {
    trace: &'a Trace,
    range: TimeRange,
    functions: &'a Functions,
    sites: Vec<Site>,
    positions: FxHashMap<(usize, usize), usize>,
    /// For each function, its latest site, which mostly saves the look-up.
    latest_sites: Vec<usize>,
    /// For each function, how many of its calls are open.
    depths: Vec<u32>,
    calls: Vec<u32>,
    occupancy: Occupancy,
    open: Vec<Frame>,
    now: Nanos,
    thread: ThreadTime,
    entry_lead: Nanos,
    may_join: bool,
    /// Whether the current track is a task of an event loop.
    is_task: bool,
    has_skipped: bool,
    is_too_deep: bool,
}

pub fn run(
    context: Context<'_>,
    functions: &Arc<Functions>,
    kind: TrackKind,
    only: Option<TrackId>,
) -> Option<CallSites> {
    let (Context { trace, range, .. }, count) = (context, functions.all.len());
    let buckets = Buckets::new(range, BUCKETS);
    let idle = |id| ThreadTime { id, active: 0.0, interpreted: 0.0, extent: TimeRange::default(), entry: None };
    let mut sweep = Sweep {
        trace,
        range,
        functions,
        sites: Vec::new(),
        positions: FxHashMap::default(),
        latest_sites: vec![usize::MAX; count],
        depths: vec![0; count],
        calls: vec![0; count],
        occupancy: Occupancy::new(buckets),
        open: Vec::new(),
        now: Nanos::ZERO,
        thread: idle(TrackId::new(0)),
        entry_lead: Nanos::ZERO,
        may_join: false,
        is_task: false,
        has_skipped: false,
        is_too_deep: false,
    };
    // Python's joins have spans of their own.
    let main = joins::main_thread(trace).filter(|_| !functions.is_python && kind == TrackKind::Thread);
    let mut threads = Vec::new();
    let thread_of = |track: &TrackId| *functions.threads_of_tasks.get(track).unwrap_or(track);
    let tracks = trace.tracks_of(kind).map(|(id, _)| id).filter(|&id| only.is_none_or(|only| only == id));
    for tracks in tracks.ordered_by_key(thread_of).collect::<Vec<_>>().chunk_by(|a, b| thread_of(a) == thread_of(b)) {
        let id = thread_of(&tracks[0]);
        (sweep.thread, sweep.entry_lead, sweep.may_join) = (idle(id), Nanos::ZERO, main == Some(id));
        for &track in tracks {
            sweep.is_task = track != id;
            trace.spans.around(trace.track(track), range).for_each(|(id, span)| sweep.add(id, span));
            sweep.close_inside(None);
        }
        if sweep.thread.active > 0.0 {
            threads.push(std::mem::replace(&mut sweep.thread, idle(id)));
        }
    }
    let Sweep { mut sites, occupancy, calls, has_skipped, is_too_deep, .. } = sweep;
    if sites.is_empty() || sites.len() >= MAX_SITES || is_too_deep || (has_skipped && kind == TrackKind::Async) {
        return None;
    }
    sites.order_by(|a, b| b.total.total_cmp(&a.total));
    Some(CallSites {
        functions: Arc::clone(functions),
        kind,
        sites,
        threads,
        buckets,
        at_once: occupancy.means(),
        calls,
    })
}

impl Sweep<'_> {
    #[inline(always)]
    fn add(&mut self, id: SpanId, span: &Span) {
        let Some(inside) = self.range.clip(span.range()) else { return };
        self.is_too_deep |= self.open.len() >= MAX_DEPTH;
        if span.nesting() == Nesting::Overlapping || self.sites.len() >= MAX_SITES || self.is_too_deep {
            self.has_skipped = true;
            return;
        }
        self.close_inside(span.parent());
        let (outer, function) = (self.open.last().copied(), self.functions.of(span));
        if let Some(outer) = &outer {
            self.spend(outer, inside.start);
        }
        self.now = inside.start;
        let (code, caller) = (&self.functions.all[function], outer.and_then(|outer| outer.user));
        let is_library = matches!(code.origin, Origin::Library | Origin::EventLoop);
        let is_in_loop = code.origin == Origin::EventLoop || outer.map_or(self.is_task, |outer| outer.is_in_loop);
        let (end, user, activity) = (inside.end, if is_library { caller } else { Some(function) }, code.activity);
        let mut frame = Frame {
            id,
            end,
            function,
            site: 0,
            user,
            activity,
            is_library,
            is_in_loop,
            is_loop_idle: false,
            runs_tasks: false,
        };
        match outer {
            Some(outer) if is_library && outer.is_library => {
                // The outer call says what a wait is for, as a join does for the lock that it waits on.
                frame.site = outer.site;
                frame.activity = if outer.activity == Activity::Work { activity } else { outer.activity };
                let is_loop = is_in_loop && !self.sites[frame.site].is_in_loop;
                frame.is_loop_idle = is_loop && frame.activity == Activity::Blocked;
                // The time of tasks that have tracks of their own would count twice.
                frame.runs_tasks =
                    is_loop && frame.activity == Activity::Work && !self.functions.threads_of_tasks.is_empty();
            }
            Some(outer) if code.origin == Origin::Inline && caller.is_some() => {
                (frame.site, frame.user) = (outer.site, caller);
            }
            _ => {
                frame.site = self.site(caller, function);
                self.count_call(&frame, span, inside);
                if let Some(outer) = outer {
                    self.sites[outer.site].has_callees = true;
                }
            }
        }
        // A library's own threads, and its event loop, wait for work.
        if frame.is_loop_idle || (frame.user.is_none() && frame.activity != Activity::Work) {
            frame.activity = Activity::Idle;
        }
        self.calls[function] += 1;
        self.depths[function] += 1;
        self.open.push(frame);
    }

    #[inline(always)]
    fn site(&mut self, caller: Option<usize>, callee: usize) -> usize {
        let latest = &mut self.latest_sites[callee];
        if self.sites.get(*latest).is_none_or(|site| site.caller != caller) {
            *latest = *self.positions.entry((caller.unwrap_or(usize::MAX), callee)).or_insert(self.sites.len());
            if *latest == self.sites.len() {
                self.sites.push(Site { caller, callee, ..Site::default() });
            }
        }
        *latest
    }

    #[inline(always)]
    fn count_call(&mut self, frame: &Frame, span: &Span, inside: TimeRange) {
        let (site, length) = (&mut self.sites[frame.site], inside.length());
        site.is_in_loop |= self.open.last().map_or(self.is_task, |outer| outer.is_in_loop);
        if self.depths[frame.function] > 0 && !frame.is_library {
            return site.recursive += 1;
        }
        if site.last_thread != Some(self.thread.id) {
            (site.last_thread, site.threads) = (Some(self.thread.id), site.threads + 1);
        }
        if length > site.longest.0 || site.count == 0 {
            site.longest = (length, frame.id);
        }
        if site.caller.is_none() && !frame.is_library && frame.activity == Activity::Work {
            // A vote that is weighted by time finds the function that has the majority, without a tally for each.
            let vote = if self.thread.entry == Some(frame.function) { length.0 } else { -length.0 };
            self.entry_lead = Nanos(self.entry_lead.0.saturating_add(vote));
            if self.entry_lead < Nanos::ZERO {
                (self.thread.entry, self.entry_lead) = (Some(frame.function), Nanos::ZERO - self.entry_lead);
            }
        }
        if length == span.duration {
            if site.count.trailing_zeros() >= site.thinning {
                site.sample.push(frame.id);
                if site.sample.len() == MAX_SAMPLE {
                    site.sample = site.sample.iter().copied().step_by(2).collect();
                    site.thinning += 1;
                }
            }
            if length.0 > self.range.length().0 / LONG_CALL_DIVISOR {
                site.long.push(frame.id);
            }
        }
        site.count += 1;
        site.total += length.0 as f64;
    }

    /// Closes the open spans inside `parent`, or all.
    #[inline(always)]
    fn close_inside(&mut self, parent: Option<SpanId>) {
        while let Some(frame) = self.open.pop_if(|frame| Some(frame.id) != parent) {
            self.spend(&frame, frame.end);
            self.depths[frame.function] -= 1;
        }
    }

    /// Gives the time up to `end` to the innermost span.
    #[inline(always)]
    fn spend(&mut self, frame: &Frame, end: Nanos) {
        let stretch = TimeRange { start: self.now, end };
        if stretch.start >= end {
            return;
        }
        self.now = end;
        if frame.runs_tasks {
            return;
        }
        let is_join = self.may_join
            && frame.activity == Activity::Work
            && stretch.length().0 >= self.range.length().0 / JOIN_DIVISOR
            && joins::is_join(self.trace, frame.id, stretch, self.range);
        let (site, time) = (&mut self.sites[frame.site], stretch.length().0 as f64);
        let activity = if is_join { Activity::Idle } else { frame.activity };
        site.own[activity as usize] += time;
        if frame.is_loop_idle {
            site.loop_idle += time;
        }
        if stretch.length() > site.longest_stretch.0.length() && !is_join {
            site.longest_stretch = (stretch, frame.id);
        }
        if matches!(activity, Activity::Work | Activity::Blocked) {
            let thread = &mut self.thread;
            thread.extent = if thread.active == 0.0 { stretch } else { thread.extent.union(stretch) };
            thread.active += time;
            if self.functions.all[frame.function].is_interpreted && activity == Activity::Work {
                thread.interpreted += time;
            }
            self.occupancy.add(stretch);
        }
    }
}
