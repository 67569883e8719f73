//! When each thread was off the CPU: from a switch away from the thread to its next switch in, on any CPU.

use rustc_hash::{FxHashMap, FxHashSet};
use tracedrop_trace::{Clock, NameId, Nanos, Order, SourceId, Switch, TimeRange, Trace, Track, TrackId};

use super::Context;

pub struct ThreadStates {
    /// The position of each thread's intervals. Idle threads have none.
    positions: FxHashMap<(Machine, NameId), usize>,
    /// The intervals of each thread, in order.
    intervals: Vec<Vec<OffCpuInterval>>,
    machines: FxHashSet<Machine>,
}

#[derive(Clone, Copy)]
pub struct OffCpuInterval {
    /// It ends at [`Nanos::LIMIT`] if the thread is not seen to run again.
    pub range: TimeRange,
    /// The position of the switch away from the thread.
    switch: u32,
    /// The track that next runs under the thread's id. It is another track if another process has reused the id.
    next_track: Option<TrackId>,
}

/// The files of one machine share their thread ids.
type Machine = (Clock, Option<SourceId>);

fn machine(trace: &Trace, source: SourceId) -> Machine {
    let clock = trace.sources[source.index()].clock;
    (clock, Some(source).filter(|_| !matches!(clock, Clock::Machine(_))))
}

impl ThreadStates {
    pub fn of(context: Context<'_>) -> &ThreadStates {
        context.analyzer.per_trace.thread_states.get_or_init(|| ThreadStates::new(context.trace))
    }

    fn new(trace: &Trace) -> ThreadStates {
        let mut positions = FxHashMap::default();
        let position = |track: &Track| {
            let (next, is_thread) = (positions.len(), !matches!(&trace.names[track.key.tid], "" | "0"));
            is_thread.then(|| *positions.entry((machine(trace, track.source), track.key.tid)).or_insert(next))
        };
        let by_track: Vec<_> = trace.tracks.iter().map(position).collect();
        let (mut intervals, mut returns) = (vec![Vec::new(); positions.len()], vec![Vec::new(); positions.len()]);
        let mut has_switches = vec![false; trace.tracks.len()];
        trace.switches.iter().enumerate().for_each(|(index, switch)| {
            has_switches[switch.new.index()] = true;
            if let Some(thread) = by_track[switch.new.index()] {
                returns[thread].push((switch.time, switch.new));
            }
            if let Some(thread) = by_track[switch.old.index()] {
                intervals[thread].push(OffCpuInterval {
                    range: TimeRange { start: switch.time, end: Nanos::LIMIT },
                    switch: index as u32,
                    next_track: None,
                });
            }
        });
        for (intervals, mut returns) in intervals.iter_mut().zip(returns) {
            intervals.order_by_key(|interval| interval.range.start);
            returns.order_by_key(|&(time, _)| time);
            let mut returns = returns.into_iter().peekable();
            for OffCpuInterval { range, next_track, .. } in intervals.iter_mut() {
                while returns.next_if(|&(time, _)| time < range.start).is_some() {}
                if let Some(&(time, track)) = returns.peek() {
                    (range.end, *next_track) = (time, Some(track));
                }
            }
            // Where a switch in was lost, the thread leaves twice before it returns. It was off only from the later time.
            intervals
                .dedup_by(|later, earlier| (later.range.end == earlier.range.end).then(|| *earlier = *later).is_some());
        }
        let switched = trace.tracks.iter().zip(has_switches).filter(|&(_, has_switches)| has_switches);
        ThreadStates {
            positions,
            intervals,
            machines: switched.map(|(track, _)| machine(trace, track.source)).collect(),
        }
    }

    /// Whether the machine that recorded this file also recorded context switches.
    pub fn covers(&self, trace: &Trace, source: SourceId) -> bool {
        self.machines.contains(&machine(trace, source))
    }

    /// The intervals of a thread that end after `time`.
    pub fn after(&self, trace: &Trace, source: SourceId, tid: NameId, time: Nanos) -> &[OffCpuInterval] {
        let all =
            self.positions.get(&(machine(trace, source), tid)).map_or(&[][..], |&position| &self.intervals[position]);
        &all[all.partition_point(|interval| interval.range.end <= time)..]
    }

    /// The intervals after which a thread runs again, cut to the range.
    pub fn within(&self, trace: &Trace, id: TrackId, range: TimeRange) -> impl Iterator<Item = OffCpuInterval> + Clone {
        let thread = trace.track(id);
        let later = self.after(trace, thread.source, thread.key.tid, range.start).iter();
        let inside = later.take_while(move |it| it.range.start < range.end);
        let inside = inside.filter(move |it| it.next_track == Some(id) && it.switch(trace).old == id);
        inside.filter_map(move |&it| Some(OffCpuInterval { range: range.clip(it.range)?, ..it }))
    }
}

impl OffCpuInterval {
    pub fn switch(self, trace: &Trace) -> Switch {
        trace.switches[self.switch as usize]
    }
}

/// The time preempted, and the time otherwise off the CPU.
pub fn times_away(trace: &Trace, intervals: impl Iterator<Item = OffCpuInterval>) -> [i64; 2] {
    let mut times = [0; 2];
    intervals
        .for_each(|interval| times[usize::from(!interval.switch(trace).is_preemption())] += interval.range.length().0);
    times
}

#[cfg(test)]
mod tests {
    use tracedrop_trace::{Departure, Fragment, assemble};

    use super::*;

    /// Each thread's time preempted and otherwise off, from switches of one CPU: the time, the old and the new thread.
    fn away(switches: &[(i64, usize, usize)]) -> Vec<[i64; 2]> {
        let mut fragment = Fragment::new(SourceId::new(0), "test");
        let threads = [("0", "0"), ("1", "7"), ("2", "7")].map(|(pid, tid)| fragment.thread_by_text(pid, tid));
        for &(time, old, new) in switches {
            let departure = if time == 0 { Departure::Preempted } else { Departure::Asleep };
            let (time, old, new) = (Nanos(time), threads[old], threads[new]);
            fragment.switches.push(Switch { time, old, new, cpu: 0, old_priority: 0, new_priority: 0, departure });
        }
        let trace = assemble(vec![fragment]);
        let (states, range) = (ThreadStates::new(&trace), TimeRange { start: Nanos(0), end: Nanos(1000) });
        let of_process = |pid| {
            let id = trace.tracks.iter().position(|track| &trace.names[track.key.pid] == pid).map(TrackId::new);
            id.map_or([0, 0], |id| times_away(&trace, states.within(&trace, id, range)))
        };
        vec![of_process("1"), of_process("2")]
    }

    #[test]
    fn a_thread_is_off_from_the_first_switch_away_even_if_its_run_began_unseen() {
        assert_eq!(away(&[(0, 1, 0), (5, 0, 1), (10, 1, 0), (30, 0, 1), (40, 1, 0)])[0], [5, 20]);
    }

    #[test]
    fn threads_that_reuse_an_id_keep_their_own_times() {
        let switches = [(1, 0, 1), (2, 1, 0), (5, 0, 1), (6, 1, 0), (100, 0, 2), (110, 2, 0), (150, 0, 2)];
        assert_eq!(away(&switches), [[0, 3], [0, 40]]);
    }
}
