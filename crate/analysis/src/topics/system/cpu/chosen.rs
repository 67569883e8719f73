//! Do the chosen processes of a trace wait for a CPU? Such a trace does not show how busy the CPUs are.

use tracedrop_report::{Chart, Finding, Link, Unit};
use tracedrop_trace::Ordered;

use super::rules::{MIN_SECONDS, OVERLOAD_ADVICE, is_long, load, lone_queue, usage};
use super::{SECTION, THREADS};
use crate::Context;
use crate::blocks::ranked_bars;
use crate::derived::run_queue::RunQueue;
use crate::derived::{CpuUsage, Schedule, TimeOffCpu};
use crate::rule::{Rule, Severity};
use crate::wording::{percent, quoted, sum};

const MIN_SHARE: f64 = 0.5;

pub const RULE: Rule = Rule::new("cpu.chosen_waiting", Severity::ByCost, waiting)
    .fires_when(|| {
        format!(
            "Only some processes were recorded. In a range of at least {MIN_SECONDS} s, the threads of one process together wait \
             for a CPU for {} of the range, and for longer than they run. Background threads do not count.",
            percent(MIN_SHARE)
        )
    })
    .advising(&OVERLOAD_ADVICE)
    .replacing(&["cpu.run_queue", "cpu.busy_thread", "cpu.busiest_process"])
    .showing(chart);

/// Each process's wait for a CPU, its running time and its name. The longest wait comes first.
fn by_process<'a>(context: Context<'_>, usage: &'a CpuUsage) -> Vec<(i128, i128, &'a String)> {
    let (off, mut woken) = (TimeOffCpu::of(context), vec![0; context.trace.tracks.len()]);
    RunQueue::of(context).threads.iter().for_each(|it| woken[it.thread.index()] = it.time);
    let waits = usage.processes.iter().map(|(name, threads, _, running)| {
        let foreground = threads.iter().filter(|&&it| off.thread(it).background_nice.is_none());
        (foreground.map(|&it| off.thread(it).preempted + woken[it.index()]).sum::<i128>(), *running, name)
    });
    waits.ordered_by_key(|it| -it.0).collect()
}

fn chart(context: Context<'_>, _: &Finding) -> Option<Chart> {
    let usage = usage(context)?;
    let rows: Vec<_> = by_process(context, &usage).into_iter().map(|it| (it.2.clone(), it.0 as f64)).collect();
    ranked_bars("Processes by their waits for a CPU", Unit::Ns, &rows, 1)
}

fn waiting(context: Context<'_>) -> Option<Finding> {
    let usage = usage(context).filter(|_| is_long(context) && Schedule::of(context).is_filtered())?;
    let longest = by_process(context, &usage).into_iter().next();
    let (waited, running, name) = longest.filter(|it| context.share(it.0) >= MIN_SHARE && it.0 > it.1)?;
    let pinned = lone_queue(context, &usage);
    let text = format!(
        "The threads of {} wait for a CPU for {} in all, against {} of running.{} {}",
        quoted(name),
        sum(waited),
        sum(running),
        pinned.as_deref().unwrap_or_default(),
        load(context, &usage)
    );
    let finding = Finding::new(format!("{} waits for a CPU.", quoted(name)), text, Link::to(SECTION.id, THREADS));
    let finding = finding.warning().advising(OVERLOAD_ADVICE[usize::from(pinned.is_some())]);
    Some(finding.costing(context.share(waited).min(1.0)).with("name", &**name).with("waited", waited))
}
