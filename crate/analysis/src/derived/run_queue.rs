//! How long woken threads waited for a CPU, who had that CPU meanwhile, and who was held up by it.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use tracedrop_trace::{Nanos, Ordered, RunState, TimeRange, TrackId};

use super::paths::{Part, Walk};
use super::{Context, CpuUsage, Schedule};

/// The paths of this many of the threads that a thread wakes most are searched for its waits.
const MAX_DEPENDANTS: usize = 3;

/// One thread's waits after its wake-ups.
#[derive(Clone, Copy)]
pub struct Queued {
    pub thread: TrackId,
    pub time: i128,
    pub waits: u64,
    pub longest: Nanos,
    pub running: i128,
}

pub struct RunQueue {
    /// The threads that waited, the one that waited most first.
    pub threads: Vec<Queued>,
    /// Each waker with a thread that it woke, and how often, the most first. An interrupt is no thread.
    pub pairs: Vec<((Option<TrackId>, TrackId), u64)>,
}

/// A thread's finished states, cut to the range, each with the state that follows it.
pub(super) fn states(context: Context<'_>, thread: TrackId) -> impl Iterator<Item = (TimeRange, RunState, RunState)> {
    let all = context.trace.run_states.get(thread.index()).map_or(&[][..], Vec::as_slice);
    let from = all.partition_point(|state| state.0 < context.range.start).saturating_sub(1);
    let pairs = all[from..].windows(2).take_while(move |pair| pair[0].0 <= context.range.end);
    pairs
        .filter_map(move |it| Some((context.range.clip(TimeRange { start: it[0].0, end: it[1].0 })?, it[0].1, it[1].1)))
}

impl RunQueue {
    pub fn of(context: Context<'_>) -> Arc<RunQueue> {
        context.cached(|cache| &cache.run_queue, || RunQueue::new(context))
    }

    fn new(context: Context<'_>) -> RunQueue {
        let usage = CpuUsage::of(context);
        let queued = |thread: TrackId| {
            // If a switch is missing, a thread's own states have it run on while another thread has its CPU.
            let running = usage.threads.binary_search_by_key(&thread, |it| it.0).map_or(0, |it| usage.threads[it].2);
            let mut queued = Queued { thread, time: 0, waits: 0, longest: Nanos::ZERO, running };
            states(context, thread).filter(|it| it.1 == RunState::Woken).for_each(|(range, ..)| {
                queued.time += i128::from(range.length().0);
                (queued.waits, queued.longest) = (queued.waits + 1, queued.longest.max(range.length()));
            });
            queued
        };
        let known =
            (0..context.trace.run_states.len()).map(TrackId::new).filter(|&it| Schedule::of(context).counts(it));
        let threads = known.map(queued).filter(|it| it.waits > 0);
        let mut pairs = FxHashMap::<_, u64>::default();
        let wakeups = context.trace.wakeups.iter().filter(|wakeup| context.range.contains(wakeup.time));
        wakeups.for_each(|wakeup| *pairs.entry((wakeup.waker, wakeup.woken)).or_default() += 1);
        RunQueue {
            threads: threads.ordered_by_key(|it| -it.time).collect(),
            pairs: pairs.into_iter().ordered_by_key(|&(pair, count)| (std::cmp::Reverse(count), pair)).collect(),
        }
    }

    /// Of the threads that a waiter wakes, the one whose path has the largest share of that waiter's
    /// runnable time.
    pub fn dependant(&self, context: Context<'_>, queued: &Queued) -> Option<(TrackId, Walk, i128)> {
        let Queued { thread: waiter, running, .. } = *queued;
        // The kernel's helpers are woken by everyone, and hardly run.
        let works = |thread| self.threads.iter().any(|it| it.thread == thread && 20 * it.running >= running);
        let woken = self
            .pairs
            .iter()
            .filter(|((waker, woken), _)| *waker == Some(waiter) && works(*woken))
            .take(MAX_DEPENDANTS);
        let paths = woken.map(|&((_, thread), _)| {
            let path = Walk::of_thread(context, thread);
            let is_wait = |part| matches!(part, Part::State(of, RunState::Woken | RunState::Preempted) if of == waiter);
            let time = path.pieces.iter().filter(|it| is_wait(it.part)).map(|it| i128::from(it.range.length().0)).sum();
            (thread, path, time)
        });
        paths.filter(|it: &(_, _, i128)| it.2 > 0).max_by_key(|it| (it.2 << 32) / i128::from(it.1.length().0))
    }
}

/// What went on while a thread waited after its wake-ups.
pub struct Rivals {
    /// The threads that ran on the CPU that it then got, the longest first.
    pub threads: Vec<(TrackId, i128)>,
    /// The CPU that it waited for most.
    pub cpu: Option<u16>,
    /// The time of the waits in the middle of which another CPU was idle.
    pub beside_idle_cpu: i128,
}

impl Rivals {
    pub fn of(context: Context<'_>, thread: TrackId) -> Rivals {
        let (schedule, source) = (Schedule::of(context), context.trace.track(thread).source);
        let (mut threads, mut cpus, mut beside_idle_cpu) =
            (FxHashMap::<_, i128>::default(), FxHashMap::<_, i64>::default(), 0);
        for (range, state, next) in states(context, thread) {
            let (RunState::Woken, RunState::Running(number)) = (state, next) else { continue };
            let slices = schedule
                .cpus
                .iter()
                .filter(|cpu| (cpu.source, cpu.number) == (source, number))
                .flat_map(|cpu| cpu.slices(range));
            slices.for_each(|slice| *threads.entry(slice.thread).or_default() += i128::from(slice.range.length().0));
            *cpus.entry(number).or_default() += range.length().0;
            if schedule.idle_cpus(source, range).any(|cpu| cpu != number) {
                beside_idle_cpu += i128::from(range.length().0);
            }
        }
        Rivals {
            threads: threads.into_iter().ordered_by_key(|&(thread, time)| (-time, thread)).collect(),
            cpu: cpus.into_iter().max_by_key(|&(number, time)| (time, number)).map(|cpu| cpu.0),
            beside_idle_cpu,
        }
    }
}
