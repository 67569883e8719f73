//! Running time by CPU, thread and process.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tracedrop_trace::{Ordered, Trace, Track, TrackId};

use super::{Context, Schedule};
use crate::wording::{process_name, thread_name};

/// Running time within the range, without the idle thread.
pub struct CpuUsage {
    pub by_cpu: Vec<i64>,
    /// Each thread, with its number of runs and their time.
    pub threads: Vec<(TrackId, u64, i128)>,
    /// Each process, with its name, its threads, their number of runs and their time. The busiest comes first.
    pub processes: Vec<(String, Vec<TrackId>, u64, i128)>,
}

/// A thread whose process is not known stands for itself.
fn owner(trace: &Trace, thread: &Track) -> String {
    if trace.names[thread.key.pid].is_empty() { thread_name(trace, thread) } else { process_name(trace, thread) }
}

impl CpuUsage {
    pub fn of(context: Context<'_>) -> Arc<CpuUsage> {
        context.cached(|cache| &cache.cpu_usage, || CpuUsage::compute(context))
    }

    /// The share of the range for which the average CPU is busy.
    pub fn busy_share(&self, context: Context<'_>) -> f64 {
        context.share(self.by_cpu.iter().map(|&time| i128::from(time)).sum::<i128>()) / self.by_cpu.len().max(1) as f64
    }

    fn compute(context: Context<'_>) -> CpuUsage {
        let (trace, schedule) = (context.trace, Schedule::of(context));
        let (mut by_track, mut by_cpu) = (vec![(0, 0); trace.tracks.len()], vec![0; schedule.cpus.len()]);
        for (cpu, busy) in schedule.cpus.iter().zip(&mut by_cpu) {
            cpu.slices(context.range).filter(|slice| schedule.counts(slice.thread)).for_each(|slice| {
                let (runs, time) = &mut by_track[slice.thread.index()];
                (*runs, *time, *busy) =
                    (*runs + 1, *time + i128::from(slice.range.length().0), *busy + slice.range.length().0);
            });
        }
        let threads = by_track.into_iter().enumerate().filter(|(_, (runs, _))| *runs > 0);
        let threads = threads.map(|(index, (runs, time))| (TrackId::new(index), runs, time)).collect_vec();
        let mut processes = FxHashMap::<_, (Vec<_>, u64, i128)>::default();
        for &(id, runs, time) in &threads {
            let process = processes.entry((owner(trace, trace.track(id)), trace.track(id).key.pid)).or_default();
            process.0.push(id);
            (process.1, process.2) = (process.1 + runs, process.2 + time);
        }
        let processes = processes.into_iter().map(|((name, _), (threads, runs, time))| (name, threads, runs, time));
        CpuUsage {
            by_cpu,
            threads,
            processes: processes.ordered_by_key(|process| (-process.3, process.1[0])).collect(),
        }
    }
}
