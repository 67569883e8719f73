//! The worst collection in words: its longest phase, its slowest heap, and who took the CPU.

use itertools::Itertools;
use tracedrop_report::{Finding, Link, Tone, Unit};
use tracedrop_trace::GcThread;

use super::{GC, by_heap, chosen, rankings, title};
use crate::Context;
use crate::derived::joins::slowest_heap;
use crate::wording::{percent, precise_time, quoted, time};

pub fn findings(context: Context<'_>) -> Vec<Finding> {
    let Some((joins, _)) = chosen(context) else { return Vec::new() };
    let Some(gc) = joins.worst() else { return Vec::new() };
    let (threads, link) =
        (gc.threads_of(false), Link::to(by_heap::ANALYSIS.id, GC).choosing(GC, gc.number.to_string()));
    let longest = gc.phases().into_iter().max_by_key(|(_, stages)| GcThread::span(threads, stages.clone()).length());
    let phase = longest.map(|(name, stages)| {
        let length = GcThread::span(threads, stages.clone()).length();
        let last = slowest_heap(threads, stages)
            .map(|(heap, delay)| format!(" Heap {heap} came last there, keeping the others waiting {}.", time(delay)));
        let (share, pause) = (percent(length.0 as f64 / gc.pause.0 as f64), precise_time(gc.pause));
        let text = format!(
            "In {}, the {name} phase takes {}, {share} of the {pause} paused.{}",
            title(context, gc),
            time(length),
            last.unwrap_or_default()
        );
        Finding { text, weight: 0.975, tone: Tone::Plain, link: link.clone() }
    });
    let preemptors = rankings::preemptors(&joins, &joins.preemptions([gc].into_iter()));
    let stolen = preemptors.first().map(|&([pid, name], _, most)| {
        let total = Unit::Ns.format(preemptors.iter().map(|(.., time)| time.0 as f64).sum());
        let name = Some(name).filter(|name| !name.is_empty()).map(quoted);
        let preempted_by = name.into_iter().chain((!pid.is_empty()).then(|| format!("(pid {pid})"))).join(" ");
        let preempted_by = if preempted_by.is_empty() { "threads of unknown processes" } else { &preempted_by };
        let text = format!(
            "Other threads stole {total} of CPU across the heaps of GC {}, {} of it by {preempted_by}.",
            gc.number,
            time(most)
        );
        Finding { text, weight: 0.974, tone: Tone::Warning, link }
    });
    phase.into_iter().chain(stolen).collect()
}
