//! The worst collection in words: its longest phase, its slowest heap, and who took the CPU.

use tracedrop_report::{Finding, Link};
use tracedrop_trace::{Collection, GcThread};

use super::{GC, by_heap, chosen, rankings, title};
use crate::Context;
use crate::derived::gc_joins::slowest_heap;
use crate::wording::{percent, precise_time, quoted, sum, time};

fn finding(text: String, gc: &Collection) -> Finding {
    Finding::new("", text, Link::to(by_heap::SECTION.id, GC).choosing(GC, gc.number.to_string()))
        .with("number", gc.number)
}

pub fn longest_phase(context: Context<'_>) -> Option<Finding> {
    let gc = chosen(context)?.0.worst()?;
    let threads = gc.threads_of(false);
    let phases =
        gc.phases().into_iter().map(|(name, stages)| (name, GcThread::span(threads, stages.clone()).length(), stages));
    let (name, length, stages) = phases.max_by_key(|&(_, length, _)| length)?;
    let (share, pause, last) =
        (percent(length.0 as f64 / gc.pause.0 as f64), precise_time(gc.pause), slowest_heap(threads, stages));
    let mut text =
        format!("In {}, the {name} phase takes {}, {share} of the {pause} paused.", title(context, gc), time(length));
    text.extend(
        last.map(|(heap, delay)| format!(" Heap {heap} came last there, keeping the others waiting {}.", time(delay))),
    );
    let (heap, delay) = last.map(|(heap, delay)| (u32::from(heap), delay.0)).unzip();
    Some(finding(text, gc).with("phase", name).with("length", length.0).with("heap", heap).with("delay", delay))
}

pub fn stolen_time(context: Context<'_>) -> Option<Finding> {
    let (joins, _) = chosen(context)?;
    let gc = joins.worst()?;
    let preemptors = rankings::preemptors(&joins, &joins.preemptions([gc].into_iter()));
    let (&([pid, name], _, most), total) =
        (preemptors.first()?, preemptors.iter().map(|(.., time)| i128::from(time.0)).sum());
    let process = match (name, pid) {
        ("", "") => "threads of unknown processes".to_owned(),
        ("", pid) => format!("(pid {pid})"),
        (name, "") => quoted(name),
        (name, pid) => format!("{} (pid {pid})", quoted(name)),
    };
    let text = format!(
        "Other threads stole {} of CPU across the heaps of GC {}, {} of it by {process}.",
        sum(total),
        gc.number,
        time(most)
    );
    Some(finding(text, gc).warning().with("total", total).with("process", name).with("by_process", most.0))
}
