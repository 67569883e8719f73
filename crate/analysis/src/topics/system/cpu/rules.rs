//! Is the machine short of CPU, or is one thread?

use tracedrop_report::{Finding, Link, counted};

use super::{LACKS_SWITCHES, PROCESSES, RECORD_ALL, SECTION, THREADS, doubt, use_over_time};
use crate::Context;
use crate::derived::{CpuUsage, Schedule, TimeOffCpu};
use crate::rule::{Rule, Severity};
use crate::wording::{percent, quoted, sum, thread_label};

/// A thread or a machine that runs for this share of the range can go no faster.
const MIN_FULL_SHARE: f64 = 0.9;
/// In a shorter range, a busy CPU is only a burst.
pub const MIN_SECONDS: f64 = 1.0;
/// A machine is overloaded if, on average, this many threads per CPU wait for their turn.
const MIN_QUEUE_PER_CPU: f64 = 0.5;

/// The scheduler would move one of this many threads that wait for one CPU, if no thread waited for any other CPU.
const MIN_LONE_QUEUE: f64 = 1.5;

pub const OVERLOAD_ADVICE: [&str; 2] = [
    "Run fewer threads at once, move the busiest process to another machine, or add CPUs.",
    "Check the affinity of the threads that wait (taskset -p TID) and their cpusets, and spread these threads over the CPUs.",
];

pub const RULES: &[Rule] = &[
    Rule::new("data.missing_switches", Severity::MissingData, missing_switches)
        .fires_when(|| "Most context switches take a CPU from a thread that was not seen to get that CPU, or such switches end most of the CPUs' time.".to_owned())
        .advising(&[RECORD_ALL]),
    super::wakeups::RUN_QUEUE,
    super::confined::RULE,
    super::low_priority::RULE,
    super::blocked::RULE,
    super::chosen::RULE,
    super::churn::SWITCHES,
    super::churn::SHORT_LIVES,
    Rule::new("cpu.overloaded", Severity::ByCost, overloaded)
        .fires_when(|| {
            format!(
                "In a range of at least {MIN_SECONDS} s, the CPUs are {} busy, and an average of {MIN_QUEUE_PER_CPU} \
                 preempted threads per CPU wait for their turn. Background threads do not count.",
                percent(MIN_FULL_SHARE)
            )
        })
        .advising(&OVERLOAD_ADVICE)
        .replacing(&["cpu.chosen_waiting", "cpu.busy_thread", "cpu.busiest_process"])
        .showing(|context, _| Some(use_over_time(context, "", "Use of each CPU"))),
    Rule::new("cpu.busy_thread", Severity::ByCost, busy_thread)
        .fires_when(|| {
            let share = percent(MIN_FULL_SHARE);
            format!("One thread runs for {share} of a range of at least {MIN_SECONDS} s, while most other CPU time is unused.")
        })
        .advising(&["Profile this thread, for example with perf record -g -t TID. If the thread spins, make it block. If it does real work, spread the work over more threads."])
        .replacing(&["cpu.busiest_process"]),
    Rule::new("cpu.busiest_process", Severity::ByCost, busiest_process).fires_when(|| {
        "The trace has context switches. The finding names the process with the most running time, and does not warn."
            .to_owned()
    }),
    Rule::new("cpu.healthy", Severity::AllClear, healthy)
        .fires_when(|| "The trace has whole runs of its threads, and no other rule warns.".to_owned()),
];

pub fn is_long(context: Context<'_>) -> bool {
    context.range.length().as_seconds() >= MIN_SECONDS
}

/// `None` if running times are wrong.
pub fn usage(context: Context<'_>) -> Option<std::sync::Arc<CpuUsage>> {
    (!Schedule::of(context).lacks_switches).then(|| CpuUsage::of(context))
}

pub fn load(context: Context<'_>, usage: &CpuUsage) -> String {
    let cpus = counted(usage.by_cpu.len() as u64, "CPU");
    let doubt = doubt(context).map(|doubt| format!(" {doubt}")).unwrap_or_default();
    let least = if Schedule::of(context).is_filtered() { "at least " } else { "" };
    format!("The machine has {cpus} in the trace and is {least}{} busy.{doubt}", percent(usage.busy_share(context)))
}

fn missing_switches(context: Context<'_>) -> Option<Finding> {
    let link = Link::to(SECTION.id, PROCESSES);
    let finding = Finding::new("Most context switches are missing.", LACKS_SWITCHES.to_owned(), link);
    Schedule::of(context).lacks_switches.then(|| finding.warning())
}

/// The words that a sum without the background threads needs after "threads".
fn exception(off: &TimeOffCpu) -> &'static str {
    if off.has_background_threads { " other than those of a low priority" } else { "" }
}

/// A sentence on the one CPU that nearly all preempted threads wait for.
pub fn lone_queue(context: Context<'_>, usage: &CpuUsage) -> Option<String> {
    let by_cpu = &TimeOffCpu::of(context).preempted_by_cpu;
    let preempted: i128 = by_cpu.iter().sum();
    let is_lone = |&time: &i128| 10 * time >= 9 * preempted && context.share(time) >= MIN_LONE_QUEUE;
    let cpu = by_cpu.iter().position(is_lone).filter(|_| usage.by_cpu.len() > 1)?;
    Some(format!(" Nearly all of that wait is for CPU {cpu}, which suggests pinned threads."))
}

fn overloaded(context: Context<'_>) -> Option<Finding> {
    let usage = usage(context).filter(|usage| is_long(context) && usage.busy_share(context) >= MIN_FULL_SHARE)?;
    let ((name, .., running), off) = (usage.processes.first()?, TimeOffCpu::of(context));
    let foreground = |&id| Some(off.thread(id)).filter(|it| it.background_nice.is_none()).map(|it| it.preempted);
    let waits = usage.processes.iter().map(|it| (it.1.iter().filter_map(foreground).sum::<i128>(), &it.0));
    let (waited, waiter) = waits.max()?;
    let preempted: i128 = off.preempted_by_cpu.iter().sum();
    let pinned = lone_queue(context, &usage);
    let queue = context.share(preempted) / usage.by_cpu.len() as f64;
    let text = format!(
        "The CPUs are overloaded: preempted threads{} wait for a CPU for {} in all. {} waits longest, for {}.{} {} {} runs longest, for {}.",
        exception(&off),
        sum(preempted),
        quoted(waiter),
        sum(waited),
        pinned.as_deref().unwrap_or_default(),
        load(context, &usage),
        quoted(name),
        sum(*running)
    );
    let finding = Finding::new("Threads queue for the CPUs.", text, Link::to(SECTION.id, THREADS)).warning();
    let finding = finding.advising(OVERLOAD_ADVICE[usize::from(pinned.is_some())]);
    (queue >= MIN_QUEUE_PER_CPU).then(|| {
        finding
            .costing(queue / (1.0 + queue))
            .with("name", &**name)
            .with("preempted", preempted)
            .with("waiter", &**waiter)
    })
}

fn busy_thread(context: Context<'_>) -> Option<Finding> {
    let usage = usage(context).filter(|_| is_long(context))?;
    let &(id, _, running) = usage.threads.iter().max_by_key(|thread| thread.2)?;
    let (share, name) = (context.share(running), thread_label(context.trace, context.trace.track(id)));
    let cpus = usage.by_cpu.len() as f64;
    let others_are_idle = usage.busy_share(context) * cpus - share <= (cpus - 1.0).max(1.0) / 2.0;
    let text = format!(
        "{name} uses {} of CPU time, {} of the range, so the thread either spins or is limited by one CPU. {}",
        sum(running),
        percent(share),
        load(context, &usage)
    );
    let finding = Finding::new(format!("{name} keeps a CPU busy."), text, Link::to(SECTION.id, THREADS));
    (share >= MIN_FULL_SHARE && others_are_idle)
        .then(|| finding.warning().costing(share).with("thread", name).with("running", running))
}

fn busiest_process(context: Context<'_>) -> Option<Finding> {
    let usage = usage(context)?;
    let ((name, .., running), busy_share) = (usage.processes.first()?, usage.busy_share(context));
    let cost = context.share(*running) / usage.by_cpu.len() as f64;
    let text = format!(
        "{} runs for {}, which is {} of all running time.{}",
        quoted(name),
        sum(*running),
        percent(cost / busy_share),
        doubt(context).map(|doubt| format!(" {doubt}")).unwrap_or_default()
    );
    let finding = Finding::new(format!("{} uses the most CPU.", quoted(name)), text, Link::to(SECTION.id, PROCESSES));
    Some(finding.costing(cost).with("name", &**name).with("running", *running).with("busy_share", busy_share))
}

fn healthy(context: Context<'_>) -> Option<Finding> {
    let usage = usage(context)?;
    let full = usage.threads.iter().filter(|it| context.share(it.2) >= MIN_FULL_SHARE).collect::<Vec<_>>();
    let no_queue = "There is no sign of a lasting queue for the CPUs";
    let (title, checked) = match full[..] {
        _ if !is_long(context) => (
            "The range is too short to show a shortage of CPU.".to_owned(),
            "In so short a range, a busy CPU may be only a burst.".to_owned(),
        ),
        [&(thread, _, running)] => {
            let (name, share) = (thread_label(context.trace, context.trace.track(thread)), context.share(running));
            (
                format!("No queue for the CPUs shows, but {name} keeps a CPU busy."),
                format!(
                    "{no_queue}. {name} runs for {} of the range, so it either spins or is limited by one CPU.",
                    percent(share)
                ),
            )
        }
        _ => ("No shortage of CPU shows.".to_owned(), format!("{no_queue}, or of a lone thread that spins.")),
    };
    let off = TimeOffCpu::of(context);
    let preempted = match off.preempted_by_cpu.iter().sum() {
        0 => String::new(),
        time => format!(" Preempted threads{} wait {} in all for a CPU.", exception(&off), sum(time)),
    };
    let finding = Finding::new(
        title,
        format!("{} {checked}{preempted}{}", load(context, &usage), super::wakeups::sentences(context)),
        Link::to(SECTION.id, "cpu.by_cpu"),
    );
    Some(finding.with("busy_share", usage.busy_share(context)))
}
