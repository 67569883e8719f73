//! The worst collection in words: the heap that the others wait for, and who took the CPU.

use tracedrop_report::{Chart, Finding, Link};
use tracedrop_trace::{Collection, GcThread, Nanos};

use super::picture::picture;
use super::{GC, by_heap, chosen, rankings, title};
use crate::Context;
use crate::derived::gc_joins::{Joins, slowest_heap};
use crate::rule::{Rule, Severity};
use crate::topics::gc::rules::LEAST_COST;
use crate::wording::{percent, precise_time, quoted, sum, time};

/// A heap holds the others up if they wait for it for this share of the pause.
const MIN_DELAY_SHARE: f64 = 0.25;
const MIN_DELAY: Nanos = Nanos(20_000_000);
/// Stolen time matters from this share of the pause on.
const MIN_STOLEN_SHARE: f64 = 0.1;
const MIN_STOLEN: Nanos = Nanos(1_000_000);

pub const SLOW_HEAP: Rule = Rule::new("joins.slow_heap", Severity::ByCost, |context| slow_heap(&chosen(context)?.0))
    .fires_when(|| {
        format!(
            "The longest collection of .NET's server GC has its joins. The finding names the heap that all other heaps \
             wait for longest. It warns if they wait for {} and for {} of the pause.",
            time(MIN_DELAY),
            percent(MIN_DELAY_SHARE)
        )
    })
    .advising(&["See which roots that heap marks, since one long chain of objects cannot be shared out. If its thread lacks a CPU, lower DOTNET_GCHeapCount."])
    .showing(chart);

pub const STOLEN_TIME: Rule = Rule::new("joins.stolen_time", Severity::ByCost, stolen_time)
    .fires_when(|| {
        format!(
            "In the longest collection of .NET's server GC, other threads take the CPUs of working GC threads for {} \
             and for {} of the pause.",
            time(MIN_STOLEN),
            percent(MIN_STOLEN_SHARE)
        )
    })
    .advising(&["Move that process to other CPUs or lower its priority, or keep the GC's threads off its CPUs with DOTNET_GCHeapAffinitizeMask."])
    .replacing(&["gc.worst_pause"])
    .showing(chart);

fn chart(context: Context<'_>, _: &Finding) -> Option<Chart> {
    let (joins, _) = chosen(context)?;
    picture(&joins, joins.worst()?, false, usize::MAX)
}

fn finding(context: Context<'_>, title: &str, text: String, gc: &Collection, lost: i128) -> Finding {
    let link = Link::to(by_heap::SECTION.id, GC).choosing(GC, gc.number.to_string());
    Finding::new(title, text, link).costing(context.share(lost).max(LEAST_COST)).with("number", gc.number)
}

/// The heap is the one that the collection's picture marks.
pub fn slow_heap(joins: &Joins<'_>) -> Option<Finding> {
    let (context, gc) = (joins.context, joins.worst()?);
    let threads = gc.threads_of(false);
    let (heap, delay) = slowest_heap(threads, 0..threads.first()?.stages.len()).filter(|&(_, delay)| delay.0 > 0)?;
    let phases = gc.phases().into_iter().map(|(name, stages)| (name, GcThread::span(threads, stages).length()));
    let (phase, length) = phases.max_by_key(|&(_, length)| length)?;
    let share = delay.0 as f64 / gc.pause.0.max(1) as f64;
    let text = format!(
        "The longest collection is {}. Its heaps wait longest for heap {heap}: {}, which is {} of the {} paused. Its \
         longest phase is {phase}, with {}.",
        title(context, gc),
        time(delay),
        percent(share),
        precise_time(gc.pause),
        time(length)
    );
    let is_grave = delay >= MIN_DELAY && share >= MIN_DELAY_SHARE;
    let title = match is_grave {
        true => format!("Heap {heap} keeps the other heaps waiting."),
        false => format!("The other heaps wait longest for heap {heap}."),
    };
    let finding = finding(context, &title, text, gc, delay.0.into()).warning_if(is_grave);
    Some(finding.with("heap", u32::from(heap)).with("delay", delay.0).with("phase", phase).with("length", length.0))
}

fn stolen_time(context: Context<'_>) -> Option<Finding> {
    let (joins, _) = chosen(context)?;
    let gc = joins.worst()?;
    let preemptors = rankings::preemptors(&joins, &joins.preemptions([gc].into_iter()));
    let (&([pid, name], _, most), total): (_, i128) =
        (preemptors.first()?, preemptors.iter().map(|(.., time)| i128::from(time.0)).sum());
    let process = match (name, pid) {
        ("", "") => "threads of unknown processes".to_owned(),
        ("", pid) => format!("process {pid}"),
        (name, "") => quoted(name),
        (name, pid) => format!("{} (pid {pid})", quoted(name)),
    };
    let text = format!(
        "Other threads stole {} of CPU time from the heaps of GC {}, which paused for {}. The largest part, {}, went \
         to {process}.",
        sum(total),
        gc.number,
        precise_time(gc.pause),
        time(most)
    );
    let finding = finding(context, "Other threads take the collector's CPUs.", text, gc, total).warning();
    let is_much = total >= MIN_STOLEN.0.into() && total as f64 >= gc.pause.0 as f64 * MIN_STOLEN_SHARE;
    is_much.then(|| finding.with("total", total).with("process", name).with("by_process", most.0))
}
