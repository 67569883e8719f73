//! Do a process's threads wait for a disk?

use tracedrop_report::{Chart, Finding, Link, Unit};
use tracedrop_trace::{Nanos, Ordered, RunState, TimeRange, TrackId, Wakeup};

use super::rules::{MIN_SECONDS, is_long, usage};
use super::{SECTION, THREADS};
use crate::Context;
use crate::blocks::ranked_bars;
use crate::derived::{CpuUsage, TimeOffCpu};
use crate::producers::{is_build_tool, is_kernel_thread, is_launcher};
use crate::rule::{Rule, Severity};
use crate::wording::{percent, quoted, sum};

const MIN_SHARE: f64 = 0.3;
/// A driver's thread may sleep in the blocked state, and then hardly runs.
const MIN_WARNING_RUNNING: f64 = 0.02;
/// A parent may be preempted between starting its child and blocking.
const MAX_CHILD_AGE: Nanos = Nanos(10_000_000);

pub const RULE: Rule = Rule::new("cpu.blocked", Severity::ByCost, blocked)
    .fires_when(|| {
        format!(
            "In a range of at least {MIN_SECONDS} s, the threads of one process together are blocked for {} of the range, and \
             for longer than they run. The kernel's own threads do not count, and neither do waits in vfork. The finding warns if the process runs for {} \
             of the range.",
            percent(MIN_SHARE),
            percent(MIN_WARNING_RUNNING)
        )
    })
    .advising(&["Record this process's system calls to see whether it reads, writes or syncs, and check the disk's load with iostat -x."])
    .replacing(&["cpu.busiest_process"])
    .showing(chart);

/// `vfork` blocks its caller until the child runs its own program. For each track, the blocked time that a new thread ends.
fn waits_for_children(context: Context<'_>, off: &TimeOffCpu) -> Vec<i128> {
    let (states, mut times) = (&context.trace.run_states, vec![0; context.trace.tracks.len()]);
    let for_child = |wakeup: &Wakeup| {
        let own = states.get(wakeup.woken.index()).filter(|_| off.thread(wakeup.woken).blocked > 0)?;
        let &(start, state) = own[..own.partition_point(|it| it.0 < wakeup.time)].last()?;
        let born = states[wakeup.waker?.index()].first()?.0;
        let wait = context.range.clip(TimeRange { start, end: wakeup.time })?;
        (state == RunState::Blocked && born >= start - MAX_CHILD_AGE && born > Nanos::ZERO).then(|| wait.length().0)
    };
    context.trace.wakeups.iter().for_each(|it| times[it.woken.index()] += i128::from(for_child(it).unwrap_or(0)));
    times
}

/// Each process's position and blocked time, the longest first.
fn by_process(context: Context<'_>, usage: &CpuUsage) -> Vec<(usize, i128)> {
    let off = TimeOffCpu::of(context);
    let for_children = waits_for_children(context, &off);
    let blocked =
        |threads: &[TrackId]| threads.iter().map(|&it| off.thread(it).blocked - for_children[it.index()]).sum::<i128>();
    // Without wake-ups, only its name shows that a process mostly starts others.
    let may_start_others = |name| context.trace.wakeups.is_empty() && (is_launcher(name) || is_build_tool(name));
    let programs =
        usage.processes.iter().enumerate().filter(|(_, it)| !is_kernel_thread(&it.0) && !may_start_others(&it.0));
    programs.map(|(at, it)| (at, blocked(&it.1))).filter(|it| it.1 > 0).ordered_by_key(|it| -it.1).collect()
}

fn blocked(context: Context<'_>) -> Option<Finding> {
    let usage = usage(context).filter(|_| is_long(context))?;
    let (position, blocked) = *by_process(context, &usage).first()?;
    let ((name, _, _, running), share) = (&usage.processes[position], context.share(blocked));
    let text = format!(
        "The threads of {} are blocked for {} in all, against {} of running. A blocked thread is in the kernel's state D, \
         which usually means a wait for a disk or a network file system.",
        quoted(name),
        sum(blocked),
        sum(*running)
    );
    let title = format!("{} mostly waits in the kernel, probably for a disk.", quoted(name));
    let finding = Finding::new(title, text, Link::to(SECTION.id, THREADS)).costing(share.min(1.0));
    let finding = finding.warning_if(context.share(*running) >= MIN_WARNING_RUNNING);
    (share >= MIN_SHARE && blocked > *running).then(|| finding.with("name", &**name).with("blocked", blocked))
}

fn chart(context: Context<'_>, _: &Finding) -> Option<Chart> {
    let usage = usage(context)?;
    let row = |&(at, time): &(usize, i128)| (usage.processes[at].0.clone(), time as f64);
    ranked_bars(
        "Processes by blocked time",
        Unit::Ns,
        &by_process(context, &usage).iter().map(row).collect::<Vec<_>>(),
        1,
    )
}
