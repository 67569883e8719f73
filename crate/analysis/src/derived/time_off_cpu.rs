//! How long each thread is off the CPUs, and which threads are meant to wait.

use std::sync::Arc;

use tracedrop_trace::{Departure, RunState, TrackId};

use super::{Context, CpuUsage, Schedule, ThreadStates, run_queue};

/// Times within the range.
pub struct TimeOffCpu {
    by_track: Vec<OffCpu>,
    /// For each CPU, how long threads wait after that CPU is taken from them. Background threads do not count.
    pub preempted_by_cpu: Vec<i128>,
    pub has_background_threads: bool,
}

#[derive(Clone, Copy, Default)]
pub struct OffCpu {
    pub preempted: i128,
    pub preemptions: u64,
    pub otherwise: i128,
    /// The part of the time otherwise off in which the thread cannot be interrupted.
    pub blocked: i128,
    /// The nice value of a thread whose priority was lowered below that of most of the machine's work.
    pub background_nice: Option<u8>,
}

impl TimeOffCpu {
    pub fn of(context: Context<'_>) -> Arc<TimeOffCpu> {
        context.cached(|cache| &cache.time_off_cpu, || TimeOffCpu::compute(context))
    }

    pub fn thread(&self, thread: TrackId) -> OffCpu {
        self.by_track[thread.index()]
    }

    fn compute(context: Context<'_>) -> TimeOffCpu {
        let (trace, usage, states) = (context.trace, CpuUsage::of(context), ThreadStates::of(context));
        let (nice_values, mut running) = (&Schedule::of(context).nice_values, [0; 20]);
        usage.threads.iter().for_each(|&(id, _, time)| running[usize::from(nice_values[id.index()])] += time);
        let has_half = |&nice: &usize| 2 * running[..=nice].iter().sum::<i128>() >= running.iter().sum();
        let usual = (0..running.len()).find(has_half).unwrap_or(0) as u8;
        let off = |&nice| OffCpu { background_nice: (nice > usual).then_some(nice), ..OffCpu::default() };
        let mut by_track: Vec<_> = nice_values.iter().map(off).collect();
        let (mut preempted_by_cpu, mut has_background_threads) = (Vec::new(), false);
        for &(id, ..) in &usage.threads {
            let own = &mut by_track[id.index()];
            has_background_threads |= own.background_nice.is_some();
            for interval in states.within(trace, id, context.range) {
                let (switch, length) = (interval.switch(trace), i128::from(interval.range.length().0));
                *if switch.is_preemption() { &mut own.preempted } else { &mut own.otherwise } += length;
                own.preemptions += u64::from(switch.is_preemption());
                own.blocked += if switch.departure == Departure::Blocked { length } else { 0 };
                if switch.is_preemption() && own.background_nice.is_none() {
                    preempted_by_cpu.resize(preempted_by_cpu.len().max(usize::from(switch.cpu) + 1), 0);
                    preempted_by_cpu[usize::from(switch.cpu)] += length;
                }
            }
            // The wait for a CPU after a wake-up is no part of the blocked time.
            if own.blocked > 0 && !trace.run_states.is_empty() {
                let blocked = run_queue::states(context, id).filter(|it| it.1 == RunState::Blocked);
                own.blocked = blocked.map(|it| i128::from(it.0.length().0)).sum();
            }
        }
        TimeOffCpu { by_track, preempted_by_cpu, has_background_threads }
    }
}
