//! Who ran on each CPU, from the trace's context switches.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use tracedrop_trace::{Nanos, SourceId, TimeRange, Trace, TrackId};

use crate::Context;

pub struct Schedule {
    pub cpus: Vec<Cpu>,
    /// Whether most switches take the CPU from a thread that was not seen to get it, as when one process is recorded.
    pub lacks_switches: bool,
    /// By track.
    is_idle: Vec<bool>,
}

pub struct Cpu {
    source: SourceId,
    pub number: u16,
    /// In order: each switch's time, its new thread, and whether the old one could have gone on.
    pub switches: Vec<(Nanos, TrackId, bool)>,
    /// When the last run ends.
    end: Nanos,
}

/// From a switch to the next on its CPU. A CPU's last run lasts until the recording of that CPU ends.
#[derive(Clone, Copy)]
pub struct TimeSlice {
    pub range: TimeRange,
    pub thread: TrackId,
    pub is_preempted: bool,
}

impl Schedule {
    pub fn of(context: Context<'_>) -> &Schedule {
        context.analyzer.per_trace.schedule.get_or_init(|| Schedule::new(context.trace))
    }

    fn new(trace: &Trace) -> Schedule {
        let (mut cpus, mut last_seen) = (BTreeMap::<_, Vec<_>>::new(), vec![Nanos::ZERO; trace.tracks.len()]);
        let mut recording_ends: Vec<_> = (trace.sources.iter())
            .map(|source| source.extent.map_or(Nanos::ZERO, |extent| (extent.end - source.origin).min(trace.duration)))
            .collect();
        let mut gaps = 0;
        trace.switches.iter().for_each(|it| {
            let source = trace.track(it.new).source;
            let switches = cpus.entry((source, it.cpu)).or_default();
            gaps += usize::from(switches.last().is_some_and(|&(_, running, _)| running != it.old));
            switches.push((it.time, it.new, it.is_preemption));
            recording_ends[source.index()] = it.time.max(recording_ends[source.index()]);
            for thread in [it.old, it.new] {
                last_seen[thread.index()] = it.time.max(last_seen[thread.index()]);
            }
        });
        let lacks_switches = 2 * gaps > trace.switches.len() - cpus.len();
        let is_idle: Vec<_> = trace.tracks.iter().map(|track| &trace.names[track.key.tid] == "0").collect();
        let cpus = cpus.into_iter().filter_map(|((source, number), mut switches)| {
            if !switches.is_sorted_by_key(|it| it.0) {
                switches.sort_by_key(|it| it.0);
            }
            let &(start, thread, _) = switches.last()?;
            // A thread that turns up on another CPU has left this CPU unseen, so this CPU's recording had ended.
            let has_left = last_seen[thread.index()] > start && !is_idle[thread.index()];
            let end = if has_left || lacks_switches { start } else { recording_ends[source.index()] };
            Some(Cpu { source, number, switches, end })
        });
        Schedule { cpus: cpus.collect(), lacks_switches, is_idle }
    }

    #[inline]
    pub fn is_idle(&self, thread: TrackId) -> bool {
        self.is_idle[thread.index()]
    }
}

impl Cpu {
    pub fn name(&self, trace: &Trace) -> String {
        if trace.sources.len() > 1 {
            format!("CPU {} (file {})", self.number, self.source.index() + 1)
        } else {
            format!("CPU {}", self.number)
        }
    }

    #[inline]
    pub fn slice(&self, index: usize) -> TimeSlice {
        let (start, thread, _) = self.switches[index];
        let (end, _, is_preempted) = self.switches.get(index + 1).copied().unwrap_or((self.end, thread, false));
        TimeSlice { range: TimeRange { start, end }, thread, is_preempted }
    }

    /// Where the run at that time is, or the first.
    pub fn index_at(&self, time: Nanos) -> usize {
        self.switches.partition_point(|switch| switch.0 <= time).saturating_sub(1)
    }

    /// Those with some length inside the range, cut to it.
    pub fn slices(&self, range: TimeRange) -> impl Iterator<Item = TimeSlice> {
        let slices = (self.index_at(range.start)..=self.index_at(range.end)).map(|index| self.slice(index));
        slices.filter_map(move |slice| {
            Some(TimeSlice { range: range.clip(slice.range).filter(|inside| inside.start < inside.end)?, ..slice })
        })
    }
}

/// The times between each thread's runs, in order.
pub struct OffCpuIntervals(FxHashMap<TrackId, Vec<OffCpuInterval>>);

#[derive(Clone, Copy)]
pub struct OffCpuInterval {
    pub range: TimeRange,
    pub is_preemption: bool,
    /// Where the CPU that it left is in the schedule.
    pub cpu: u32,
}

impl OffCpuIntervals {
    pub fn of(context: Context<'_>) -> &OffCpuIntervals {
        context.analyzer.per_trace.off_cpu_intervals.get_or_init(|| OffCpuIntervals::new(context))
    }

    fn new(context: Context<'_>) -> OffCpuIntervals {
        let (schedule, mut threads) = (Schedule::of(context), FxHashMap::<TrackId, Vec<OffCpuInterval>>::default());
        for (cpu, number) in schedule.cpus.iter().zip(0..) {
            for slice in
                (0..cpu.switches.len()).map(|index| cpu.slice(index)).filter(|slice| !schedule.is_idle(slice.thread))
            {
                threads.entry(slice.thread).or_default().push(OffCpuInterval {
                    range: slice.range,
                    is_preemption: slice.is_preempted,
                    cpu: number,
                });
            }
        }
        // Each run becomes the absence that follows it.
        for slices in threads.values_mut() {
            slices.sort_by_key(|slice| slice.range.start);
            for index in 1..slices.len() {
                let (end, back) = (slices[index - 1].range.end, slices[index].range.start);
                slices[index - 1].range = TimeRange { start: end.min(back), end: back };
            }
            slices.pop();
        }
        OffCpuIntervals(threads)
    }

    /// Cut to the range. `None` if the thread was never seen to run.
    pub fn of_thread(&self, thread: TrackId, range: TimeRange) -> Option<impl Iterator<Item = OffCpuInterval> + Clone> {
        let all = self.0.get(&thread)?;
        let later = all[all.partition_point(|it| it.range.end <= range.start)..].iter();
        Some(
            later
                .take_while(move |it| it.range.start < range.end)
                .filter_map(move |&it| Some(OffCpuInterval { range: range.clip(it.range)?, ..it })),
        )
    }
}

/// The time preempted, and the time otherwise off the CPU.
pub fn times_away(off_cpu_intervals: impl Iterator<Item = OffCpuInterval>) -> [i64; 2] {
    let mut times = [0; 2];
    off_cpu_intervals.for_each(|interval| times[usize::from(!interval.is_preemption)] += interval.range.length().0);
    times
}
