//! Is a thread kept waiting although a CPU is idle? Then its affinity or a quota confines the thread.

use tracedrop_report::{Finding, Link};
use tracedrop_trace::{Ordered, for_each_in_batches};

use super::rules::{MIN_SECONDS, is_long, load, usage};
use super::{SECTION, THREADS, use_over_time};
use crate::Context;
use crate::derived::{Schedule, ThreadStates, TimeOffCpu};
use crate::rule::{Rule, Severity};
use crate::wording::{percent, sum, thread_label};

/// The scheduler moves threads that are free to move long before they have lost this share of the range.
const MIN_SHARE: f64 = 0.15;
/// The waits of so many threads are examined.
const MAX_THREADS: usize = 8;

const ADVICE: [&str; 2] = [
    "Check this thread's affinity (taskset -p TID) and its cpuset, and let it use the idle CPUs.",
    "Check whether the thread's cgroup is throttled (nr_throttled in cpu.stat), and raise its CPU limit.",
];

pub const RULE: Rule = Rule::new("cpu.confined", Severity::ByCost, confined)
    .fires_when(|| {
        format!(
            "In a range of at least {MIN_SECONDS} s, the {MAX_THREADS} threads that are preempted longest together wait for {} of the range \
             while a CPU is idle.",
            percent(MIN_SHARE)
        )
    })
    .advising(&ADVICE)
    .replacing(&["cpu.busy_thread", "cpu.busiest_process"])
    .showing(|context, _| Some(use_over_time(context, "", "Use of each CPU")));

fn confined(context: Context<'_>) -> Option<Finding> {
    let (trace, usage) = (context.trace, usage(context).filter(|_| is_long(context))?);
    let (states, schedule, off) = (ThreadStates::of(context), Schedule::of(context), TimeOffCpu::of(context));
    let preempted = usage.threads.iter().map(|it| (off.thread(it.0).preempted, it.0, it.2));
    let beside_idle_cpu = |(preempted, thread, running)| {
        let (mut waited, mut beside_own) = (0, 0);
        let waits = states.within(trace, thread, context.range).filter(|it| it.switch(trace).is_preemption());
        for_each_in_batches(waits, |wait| {
            let (length, own) = (i128::from(wait.range.length().0), wait.switch(trace).cpu);
            let mut idle = schedule.idle_cpus(trace.track(thread).source, wait.range).peekable();
            waited += idle.peek().map_or(0, |_| length);
            // Only a quota takes a thread off a CPU that nobody else wants.
            beside_own += if idle.any(|cpu| cpu == own) { length } else { 0 };
        });
        (waited, beside_own, thread, preempted, running)
    };
    let longest = preempted.filter(|it| it.0 > 0).ordered_by_key(|it| -it.0).take(MAX_THREADS).collect::<Vec<_>>();
    // Most traces end here, before any wait is looked up.
    (context.share(longest.iter().map(|it| it.0).sum::<i128>()) >= MIN_SHARE).then_some(())?;
    let waits: Vec<_> = longest.into_iter().map(beside_idle_cpu).collect();
    let share = context.share(waits.iter().map(|it| it.0).sum::<i128>());
    let &(waited, beside_own, thread, preempted, running) = waits.iter().max().filter(|_| share >= MIN_SHARE)?;
    let (label, is_throttled) = (thread_label(trace, trace.track(thread)), 2 * beside_own > waited);
    let why = match is_throttled {
        true => "Its own CPU is mostly among the idle ones, which suggests a CPU quota.",
        false => "It takes turns with other threads on one CPU, which suggests that they are pinned there.",
    };
    let text = format!(
        "{label} is preempted for {}, against {} of running. For {} of that wait, a CPU is idle. {why} {}",
        sum(preempted),
        sum(running),
        sum(waited),
        load(context, &usage)
    );
    let finding = Finding::new(format!("{label} waits although a CPU is idle."), text, Link::to(SECTION.id, THREADS));
    let finding = finding.warning().costing(share.min(1.0)).advising(ADVICE[usize::from(is_throttled)]);
    Some(finding.with("thread", label).with("preempted", preempted).with("beside_idle_cpu", waited))
}
