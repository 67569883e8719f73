//! Which threads wait for a CPU only because they were told to yield?

use tracedrop_report::{Finding, Link};
use tracedrop_trace::TrackId;

use super::rules::usage;
use super::{SECTION, THREADS};
use crate::Context;
use crate::derived::run_queue::RunQueue;
use crate::derived::{CpuUsage, Schedule, ThreadStates, times_away};
use crate::rule::{Rule, Severity};
use crate::wording::{percent, sum, thread_label};

/// Shorter waits are not worth a word.
const MIN_SHARE: f64 = 0.1;

pub const RULE: Rule = Rule::new("cpu.low_priority", Severity::ByCost, low_priority)
    .fires_when(|| {
        format!(
            "A background thread waits for a CPU for {} of the range. Such a thread has a higher nice value than the threads \
             that have most of the running time. The finding does not warn.",
            percent(MIN_SHARE)
        )
    })
    .advising(&["If this thread is background work, nothing is wrong. Otherwise raise its priority (renice -n 0 -p TID)."]);

/// Tells the threads whose priority was lowered below that of most of the machine's work.
pub struct Background<'a> {
    nice_values: &'a [u8],
    usual: u8,
}

impl Background<'_> {
    pub fn of(context: Context<'_>) -> Background<'_> {
        let (nice_values, usage) = (&Schedule::of(context).nice_values[..], CpuUsage::of(context));
        let mut running = [0; 20];
        usage.threads.iter().for_each(|&(id, _, time)| running[usize::from(nice_values[id.index()])] += time);
        let has_half = |&nice: &usize| 2 * running[..=nice].iter().sum::<i128>() >= running.iter().sum();
        Background { nice_values, usual: (0..running.len()).find(has_half).unwrap_or(0) as u8 }
    }

    /// The words that a sum over the other threads needs after "threads".
    pub fn exception(&self, usage: &CpuUsage) -> &'static str {
        if usage.threads.iter().any(|it| self.nice_value(it.0).is_some()) {
            " other than those of a low priority"
        } else {
            ""
        }
    }

    /// The thread's nice value, if it is a background thread.
    pub fn nice_value(&self, thread: TrackId) -> Option<u8> {
        Some(self.nice_values[thread.index()]).filter(|&nice| nice > self.usual)
    }
}

fn low_priority(context: Context<'_>) -> Option<Finding> {
    let (trace, usage, background) = (context.trace, usage(context)?, Background::of(context));
    let mut woken = vec![0; trace.tracks.len()];
    RunQueue::of(context).threads.iter().for_each(|it| woken[it.thread.index()] = it.time);
    let waits = usage.threads.iter().filter_map(|&(thread, _, running)| {
        let nice = background.nice_value(thread)?;
        let [preempted, _] = times_away(trace, ThreadStates::of(context).within(trace, thread, context.range));
        Some((i128::from(preempted) + woken[thread.index()], thread, nice, running))
    });
    let (waited, thread, nice, running) = waits.max().filter(|it| context.share(it.0) >= MIN_SHARE)?;
    let label = thread_label(trace, trace.track(thread));
    let text = format!(
        "{label} has the nice value {nice}, so it yields to other threads. It waits {} for a CPU, against {} of running.",
        sum(waited),
        sum(running)
    );
    let finding = Finding::new(format!("{label} waits at a low priority."), text, Link::to(SECTION.id, THREADS));
    Some(
        finding
            .costing(context.share(waited))
            .with("thread", label)
            .with("nice", u32::from(nice))
            .with("waited", waited),
    )
}
