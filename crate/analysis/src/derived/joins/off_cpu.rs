//! When GC threads were off their CPUs.

use rustc_hash::{FxHashMap, FxHashSet};
use tracedrop_trace::{Clock, GcRun, GcThread, Nanos, SourceId, Switch, Trace, Track};

use crate::Context;

pub struct OffCpuInterval {
    /// The switch away from the thread.
    pub switch: Switch,
    /// When it was next switched in, on any CPU.
    pub end: Nanos,
    pub is_to_idle: bool,
}

/// Files of one machine share their thread ids.
type Machine = (Clock, Option<SourceId>);

#[derive(Default)]
pub struct OffCpuIntervals {
    /// Where each thread's list is.
    indices: FxHashMap<(Machine, u64), usize>,
    lists: Vec<Vec<OffCpuInterval>>,
    machines: FxHashSet<Machine>,
}

fn machine(trace: &Trace, source: SourceId) -> Machine {
    let clock = trace.sources[source.index()].clock;
    (clock, Some(source).filter(|_| !matches!(clock, Clock::Machine(_))))
}

impl OffCpuIntervals {
    pub fn of(context: Context<'_>) -> OffCpuIntervals {
        let (trace, mut off_cpu_intervals) = (context.trace, OffCpuIntervals::default());
        for run in trace.gc.iter().filter(|_| !trace.switches.is_empty()) {
            for thread in run.joins.iter().flat_map(|log| &log.collections).flat_map(|gc| &gc.threads) {
                let next = off_cpu_intervals.indices.len();
                off_cpu_intervals.indices.entry((machine(trace, run.source), thread.tid)).or_insert(next);
            }
        }
        let index_of = |track: &Track| {
            off_cpu_intervals.indices.get(&(machine(trace, track.source), trace.names[track.key.tid].parse().ok()?))
        };
        let indices: Vec<_> = trace.tracks.iter().map(|track| index_of(track).copied()).collect();
        let idle = trace.names.find("0");
        off_cpu_intervals.lists.resize_with(off_cpu_intervals.indices.len(), Vec::new);
        let (mut returns, mut has_switches) =
            (vec![Vec::new(); off_cpu_intervals.lists.len()], vec![false; trace.tracks.len()]);
        trace.switches.iter().for_each(|&switch| {
            has_switches[switch.new.index()] = true;
            indices[switch.new.index()].into_iter().for_each(|index| returns[index].push(switch.time));
            if let Some(index) = indices[switch.old.index()] {
                off_cpu_intervals.lists[index].push(OffCpuInterval {
                    switch,
                    end: Nanos::LIMIT,
                    is_to_idle: Some(trace.track(switch.new).key.tid) == idle,
                });
            }
        });
        for (list, mut returns) in off_cpu_intervals.lists.iter_mut().zip(returns) {
            list.sort_by_key(|interval| interval.switch.time);
            returns.sort();
            let mut returns = returns.into_iter().peekable();
            for interval in list {
                while returns.next_if(|&time| time <= interval.switch.time).is_some() {}
                interval.end = returns.peek().copied().unwrap_or(interval.end);
            }
        }
        let switched = trace.tracks.iter().zip(has_switches).filter(|&(_, has_switches)| has_switches);
        OffCpuIntervals {
            machines: switched.map(|(track, _)| machine(trace, track.source)).collect(),
            ..off_cpu_intervals
        }
    }

    pub fn covers(&self, trace: &Trace, run: &GcRun) -> bool {
        self.machines.contains(&machine(trace, run.source))
    }

    /// From the thread's first stage on.
    pub fn of_thread(&self, trace: &Trace, run: &GcRun, thread: &GcThread) -> &[OffCpuInterval] {
        let list =
            self.indices.get(&(machine(trace, run.source), thread.tid)).map_or(&[][..], |&index| &self.lists[index]);
        &list[list.partition_point(|interval| interval.switch.time < thread.stages[0].start)..]
    }
}
