//! Go pauses only briefly, so its collector's cost is CPU time.

use tracedrop_report::{Finding, counted};
use tracedrop_trace::Gauge;

use super::subject::{Subject, bytes, duration, gravest, heap_chart, warning};
use crate::derived::gc_profile::TIGHT_GOAL;
use crate::rule::{Rule, Severity};
use crate::topics::gc::memory::MEMORY;
use crate::wording::percent;

/// Below this multiple of the live heap, a goal leaves next to no room, and half of the CPU share is enough.
const CRAMPED_GOAL: f64 = 1.2;
const MIN_CPU_AT_TIGHT_GOAL: f64 = 0.1;
const MIN_CPU: f64 = 0.15;
/// The logged share leaves out write barriers and marking on idle processors, which add up at this many cycles per second.
const MIN_FREQUENT_RATE: f64 = 50.0;
const MIN_CYCLES: u64 = 10;

pub const MEMORY_LIMIT: Rule = Rule::new("gc.memory_limit", Severity::ByCost, |context| gravest(context, memory_limit))
    .fires_when(|| {
        format!(
            "In half of Go's collections, the heap goal is less than {TIGHT_GOAL} times the live heap. There are at \
             least {MIN_CYCLES} collections, and they take {} of the CPU. Half of that share is enough if the goal is \
             less than {CRAMPED_GOAL} times the live heap.",
            percent(MIN_CPU_AT_TIGHT_GOAL)
        )
    })
    .advising(&[
        "Raise GOMEMLIMIT to at least twice the live heap, or keep less data. If GOGC is below 100, raise GOGC.",
        super::memory::LEAK_OR_MORE_HEAP,
    ])
    .replacing(&["gc.cpu_share", "gc.time_paused"])
    .showing(heap_chart);

pub const CPU_SHARE: Rule = Rule::new("gc.cpu_share", Severity::ByCost, |context| gravest(context, cpu_share))
    .fires_when(|| {
        format!(
            "At least {MIN_CYCLES} of Go's collections take {} of the CPU time that GOMAXPROCS allows. Marking on idle \
             processors does not count. From {MIN_FREQUENT_RATE} collections per second on, half of that share is enough.",
            percent(MIN_CPU)
        )
    })
    .advising(&["Find what allocates most with go tool pprof -sample_index=alloc_space, and reuse those objects. If memory is to spare, raise GOGC."])
    .replacing(&["gc.time_paused"])
    .showing(heap_chart);

/// Go's share of the CPU, if it is at least `least`, with a sentence about it.
fn cpu_use(subject: &Subject<'_>, least: f64) -> Option<(f64, String)> {
    let cpu = subject.profile().gauge(Gauge::CpuPerProcessor);
    let share = subject.share(cpu.sum);
    (cpu.count >= MIN_CYCLES && share >= least).then(|| {
        let (count, interval) = (counted(cpu.count, "collection"), duration(subject.scope.length() / cpu.count as f64));
        (share, format!("The collector takes {} of the CPU, in {count}: one every {interval}.", percent(share)))
    })
}

pub fn memory_limit(subject: &Subject<'_>) -> Option<Finding> {
    let (profile, growth) = (subject.profile(), subject.creeping_growth());
    let (goal, live) = (profile.tight_goals.mean()?, profile.live_at_tight_goals.mean()?);
    let (share, cpu) = cpu_use(subject, MIN_CPU_AT_TIGHT_GOAL / if goal < live * CRAMPED_GOAL { 2.0 } else { 1.0 })?;
    let text = format!(
        "{cpu} On average the heap goal is only {} for a live heap of {}, where Go's default is twice the live heap. \
         The memory limit (GOMEMLIMIT) is too low, or else GOGC is.{}",
        bytes(goal),
        bytes(live),
        growth.as_deref().unwrap_or_default()
    );
    let finding = warning("The heap has too little room, so the collector keeps running.", text, MEMORY, share);
    let finding = finding.advising(MEMORY_LIMIT.advice[usize::from(growth.is_some())]);
    let is_usual = profile.tight_goals.count * 2 >= profile.gauge(Gauge::Goal).count;
    is_usual.then(|| finding.with("share", share).with("goal", goal).with("live", live))
}

fn cpu_share(subject: &Subject<'_>) -> Option<Finding> {
    let rate = 1e9 * subject.share(subject.profile().gauge(Gauge::CpuPerProcessor).count as f64);
    let (share, cpu) = cpu_use(subject, MIN_CPU / if rate >= MIN_FREQUENT_RATE { 2.0 } else { 1.0 })?;
    let text =
        format!("{cpu} The allocation rate is too high for the room that GOGC gives the heap.{}", subject.allocation());
    Some(warning("Garbage collection takes much of the CPU.", text, MEMORY, share).with("share", share))
}
