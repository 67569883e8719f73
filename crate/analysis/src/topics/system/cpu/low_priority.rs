//! Which threads wait for a CPU only because they were told to yield?

use tracedrop_report::{Finding, Link};

use super::rules::usage;
use super::{SECTION, THREADS};
use crate::Context;
use crate::derived::TimeOffCpu;
use crate::derived::run_queue::RunQueue;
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

fn low_priority(context: Context<'_>) -> Option<Finding> {
    let (trace, usage, off) = (context.trace, usage(context)?, TimeOffCpu::of(context));
    let mut woken = vec![0; trace.tracks.len()];
    RunQueue::of(context).threads.iter().for_each(|it| woken[it.thread.index()] = it.time);
    let waits = usage.threads.iter().filter_map(|&(thread, _, running)| {
        let own = off.thread(thread);
        Some((own.preempted + woken[thread.index()], thread, own.background_nice?, running))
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
