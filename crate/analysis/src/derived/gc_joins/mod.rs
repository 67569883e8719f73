//! The joins of one .NET process: what each heap's threads did in each stage, and who took their CPUs.

mod breakdown;

use std::cmp::Reverse;

use itertools::Itertools;
use tracedrop_trace::{Collection, GcRun, GcThread, JoinLog, Nanos, Order, Ordered, Stage, Switch, TimeRange};

use super::ThreadStates;
use crate::Context;
pub use breakdown::{Breakdown, Chapter, HeapTimes, Step, Wanted};

const TO_RECORD_JOINS: &str = "`dotnet-trace collect --providers Microsoft-Windows-DotNETRuntime:0x1:5` records them, \
    as does `PerfView collect -GCCollectOnly -ClrEventLevel:Verbose`.";

/// What stands in for stolen time in a trace without context switches.
pub const NO_SWITCHES: &str = "Stolen time was not recorded: the trace has no context switches, so any preemption counts as \
    working. On Windows, `PerfView collect -ClrEvents:GC -ClrEventLevel:Verbose -KernelEvents:ThreadTime` records them.";

/// Why the shares of a collection's steps do not add up.
pub const OVERLAP_NOTE: &str =
    "Percentages add up to a little over 100%, because each runs from the first heap's start to the last heap's end.";

/// What a GC thread is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// Working on its own heap.
    Working,
    /// Working alone at a join.
    SingleThreaded,
    /// Releasing the others.
    Restarting,
    /// Waiting for the other threads.
    WaitingInJoin,
    /// Another thread has its CPU.
    Stolen,
    /// The thread's CPU is idle, although the thread has work.
    Idle,
}

impl State {
    /// In the order of tables.
    pub const ALL: [State; 6] =
        [State::Working, State::SingleThreaded, State::Restarting, State::WaitingInJoin, State::Stolen, State::Idle];

    /// As analyze_joins spells it.
    pub fn name(self) -> &'static str {
        ["working", "single_threaded", "restarting", "waiting_in_join", "stolen", "idle_for_no_good_reason"]
            [self as usize]
    }
}

/// One heap's stage in one collection.
#[derive(Clone, Copy)]
pub struct HeapStage<'a> {
    /// The collection.
    pub gc: &'a Collection,
    /// The heap's thread.
    pub thread: &'a GcThread,
    /// The stage.
    pub stage: &'a Stage,
}

/// One stretch in which another thread had a GC thread's CPU.
#[derive(Clone, Copy)]
pub struct Preemption<'a> {
    /// The stage in which the preemption fell.
    pub at: HeapStage<'a>,
    /// The time until the GC thread ran again.
    pub range: TimeRange,
    /// What the GC thread was doing.
    pub interrupted: State,
    /// The switch that began it.
    pub switch: Switch,
}

/// One process's joins, within a range.
pub struct Joins<'a> {
    pub(crate) context: Context<'a>,
    /// The process.
    pub run: &'a GcRun,
    /// The process's collections.
    pub log: &'a JoinLog,
    thread_states: &'a ThreadStates,
}

/// The positions of a trace's .NET processes among its runs: those with joins first, then by time paused.
pub fn ranked_processes(runs: &[GcRun]) -> Vec<usize> {
    let rank = |log: &JoinLog| {
        Reverse((log.join_events > 0, log.collections.iter().map(|gc| i128::from(gc.pause.0)).sum::<i128>()))
    };
    let ranks = runs.iter().enumerate().filter_map(|(index, run)| Some((rank(run.joins.as_ref()?), index)));
    ranks.ordered_by(Ord::cmp).map(|(_, index)| index).collect()
}

impl<'a> Joins<'a> {
    /// `None` unless the run at this position is a .NET process.
    pub fn new(context: Context<'a>, run: usize) -> Option<Joins<'a>> {
        let run = context.trace.gc.get(run)?;
        Some(Joins { context, run, log: run.joins.as_ref()?, thread_states: ThreadStates::of(context) })
    }

    /// Why there is nothing to analyse, if that is so.
    pub fn obstacle(&self) -> Option<String> {
        Some(match self.log {
            JoinLog { collections, .. } if collections.is_empty() => format!("No complete collection was recorded. {TO_RECORD_JOINS}"),
            JoinLog { is_server: false, .. } => {
                "This process uses workstation GC, which has one heap and no joins. DOTNET_gcServer=1 chooses server GC.".to_owned()
            }
            JoinLog { join_events: 0, .. } => format!("This process uses server GC, but its joins were not recorded. {TO_RECORD_JOINS}"),
            _ if self.log.collections.iter().all(|gc| !gc.has_all_joins) => "Every collection lacks some of its join events.".to_owned(),
            _ => return None,
        })
    }

    /// Whether stolen time can be seen.
    pub fn has_switches(&self) -> bool {
        self.thread_states.covers(self.context.trace, self.run.source)
    }

    /// The collections in the range that have all their joins.
    pub fn collections(&self) -> impl Iterator<Item = &'a Collection> + Clone + use<'a> {
        let range = self.context.range;
        let is_inside = move |gc: &Collection| range.clip(gc.range.union(TimeRange::at(gc.pause_start))).is_some();
        self.log.collections.iter().filter(move |gc| gc.has_all_joins && is_inside(gc))
    }

    /// The collection that paused longest.
    pub fn worst(&self) -> Option<&'a Collection> {
        self.collections().min_by_key(|gc| Reverse(gc.pause))
    }

    /// The longest foreground stages, work included.
    pub fn worst_joins(&self, count: usize) -> Vec<HeapStage<'a>> {
        let all = self.collections().flat_map(|gc| heap_stages(gc, gc.threads_of(false)));
        all.k_smallest_by_key(count.min(1 << 24), |it| {
            (Reverse(it.stage.range().length()), it.stage.start, it.thread.heap)
        })
        .collect()
    }

    /// The preemptions in some collections, the longest first.
    pub fn preemptions(&self, collections: impl Iterator<Item = &'a Collection>) -> Vec<Preemption<'a>> {
        let mut preemptions = Vec::new();
        for gc in collections.filter(|_| self.has_switches()) {
            for thread in &gc.threads {
                self.for_each_piece(thread, |stage, state, range, cause| {
                    let at = HeapStage { gc, thread, stage: &thread.stages[stage] };
                    preemptions.extend(
                        cause.filter(|_| state == State::Stolen).map(|(interrupted, switch)| Preemption {
                            at,
                            range,
                            interrupted,
                            switch,
                        }),
                    );
                });
            }
        }
        preemptions.order_by_key(|preemption| (Reverse(preemption.range.length()), preemption.range.start));
        preemptions
    }

    /// Cuts a thread's stages into stretches of one state. One that a switch began comes with the state it interrupted.
    pub(crate) fn for_each_piece(
        &self,
        thread: &GcThread,
        mut visit: impl FnMut(usize, State, TimeRange, Option<(State, Switch)>),
    ) {
        let (trace, start) = (self.context.trace, thread.stages[0].start);
        let intervals = trace
            .names
            .find(&thread.tid.to_string())
            .map(|tid| self.thread_states.after(trace, self.run.source, tid, start));
        let mut intervals = intervals.unwrap_or_default().iter().peekable();
        for (index, stage) in thread.stages.iter().enumerate() {
            let at_join = if stage.is_leader { State::SingleThreaded } else { State::WaitingInJoin };
            let mut now = stage.start;
            for (state, end) in
                [(State::Working, stage.arrival), (at_join, stage.restart), (State::Restarting, stage.end)]
            {
                while let Some(interval) = intervals.next_if(|interval| interval.range.start < end) {
                    let (start, switch) = (interval.range.start, interval.switch(trace));
                    if state != State::WaitingInJoin && start >= now {
                        visit(index, state, TimeRange { start: now, end: start }, None);
                        now = interval.range.end.min(end);
                        let lost = if &trace.names[trace.track(switch.new).key.tid] == "0" {
                            State::Idle
                        } else {
                            State::Stolen
                        };
                        visit(index, lost, TimeRange { start, end: now }, Some((state, switch)));
                    }
                }
                visit(index, state, TimeRange { start: std::mem::replace(&mut now, end), end }, None);
            }
        }
    }

    /// The id and the name of the process that took the CPU, and its thread's id. Each is empty where it is not known.
    pub fn preempted_by(&self, preemption: &Preemption<'_>) -> [&'a str; 3] {
        let (trace, thread) = (self.context.trace, self.context.trace.track(preemption.switch.new));
        [thread.key.pid, thread.process_name.unwrap_or_default(), thread.key.tid].map(|name| &trace.names[name])
    }
}

fn heap_stages<'a>(gc: &'a Collection, threads: &'a [GcThread]) -> impl Iterator<Item = HeapStage<'a>> {
    threads.iter().flat_map(move |thread| thread.stages.iter().map(move |stage| HeapStage { gc, thread, stage }))
}

/// The heap that reached a join last, and how long after the one before it. `None` with one heap.
pub(crate) fn latecomer(threads: &[GcThread], stage: usize) -> Option<(u16, Nanos)> {
    let arrivals = threads.iter().map(|thread| (thread.stages[stage].arrival, thread.heap));
    let ((last, heap), (before, _)) = arrivals.k_largest(2).collect_tuple()?;
    // At a reverse join nobody waits for the last.
    let is_awaited = threads.iter().any(|it| it.heap == heap && it.stages[stage].is_leader)
        || threads.iter().all(|it| it.stages[stage].end >= last);
    Some((heap, if is_awaited { last - before } else { Nanos::ZERO }))
}

/// The heap that all others waited for longest within some stages, and for how long.
pub(crate) fn slowest_heap(threads: &[GcThread], stages: std::ops::Range<usize>) -> Option<(u16, Nanos)> {
    let delays = stages.filter_map(|stage| latecomer(threads, stage)).into_grouping_map().sum();
    delays.into_iter().max_by_key(|&(heap, delay)| (delay, Reverse(heap)))
}
