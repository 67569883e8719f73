//! Does the CPU time go into switching between threads, or into starting them?

use rustc_hash::FxHashMap;
use tracedrop_report::{Finding, Link, grouped};
use tracedrop_trace::Nanos;

use super::rules::{MIN_SECONDS, is_long, usage};
use super::{PROCESSES, SECTION, THREADS};
use crate::Context;
use crate::derived::TimeOffCpu;
use crate::rule::{Rule, Severity};
use crate::wording::{percent, quoted, sum, thread_name, time};

/// The threads must keep this share of one CPU busy.
const MIN_SHARE: f64 = 0.25;
/// A switch and its wake-up cost a few microseconds, which is a large part of a run of this length.
const MAX_WARNING_RUN: Nanos = Nanos(20_000);
const MAX_RUN: Nanos = Nanos(200_000);
const MIN_LIVES: u64 = 200;
/// The threads of a large pool also run little, but they run often.
const MAX_RUNS_PER_LIFE: u64 = 10;
/// Starting a process takes about a millisecond of CPU time.
const MAX_LIFE: Nanos = Nanos(3_000_000);

const SWITCH_ADVICE: [&str; 2] = [
    "Hand work from thread to thread in batches, or do the steps of one item on one thread.",
    "The threads mostly leave while they could go on, so look for a loop around sched_yield, and make that loop block.",
];

pub const SWITCHES: Rule = Rule::new("cpu.switch_storm", Severity::ByCost, switches)
    .fires_when(|| {
        format!(
            "In a range of at least {MIN_SECONDS} s, a process keeps {} of one CPU busy, and its mean run lasts at most {}. \
             The finding warns if the mean run lasts at most {}, or if two thirds of the runs end while the thread could go on.",
            percent(MIN_SHARE),
            time(MAX_RUN),
            time(MAX_WARNING_RUN)
        )
    })
    .advising(&SWITCH_ADVICE)
    .replacing(&["cpu.busiest_process"]);

pub const SHORT_LIVES: Rule = Rule::new("cpu.short_lives", Severity::ByCost, short_lives)
    .fires_when(|| {
        format!(
            "In a range of at least {MIN_SECONDS} s, at least {MIN_LIVES} threads or processes of one name together keep {} of one \
             CPU busy, and have a mean running time of at most {}. Most of them run at most {MAX_RUNS_PER_LIFE} times.",
            percent(MIN_SHARE),
            time(MAX_LIFE)
        )
    })
    .advising(&["Give one process many items, as xargs does, or keep a pool of threads or processes."])
    .replacing(&["cpu.busiest_process", "cpu.switch_storm"]);

fn switches(context: Context<'_>) -> Option<Finding> {
    let usage = usage(context).filter(|_| is_long(context))?;
    let busy = usage.processes.iter().take_while(|it| context.share(it.3) >= MIN_SHARE);
    let (name, threads, runs, running) = busy.max_by_key(|it| it.2)?;
    let mean = Nanos((running / i128::from(*runs)) as i64);
    (mean <= MAX_RUN).then_some(())?;
    let off = TimeOffCpu::of(context);
    let yields = 3 * threads.iter().map(|&it| off.thread(it).preemptions).sum::<u64>() >= 2 * runs;
    let text = format!(
        "{} gets a CPU {} times in {}, and keeps it for a mean of {}. It runs for {} in all. A switch itself costs a few microseconds.",
        quoted(name),
        grouped(*runs as i64),
        time(context.range.length()),
        time(mean),
        sum(*running)
    );
    let title = format!("The threads of {} switch very often.", quoted(name));
    let finding =
        Finding::new(title, text, Link::to(SECTION.id, PROCESSES)).advising(SWITCH_ADVICE[usize::from(yields)]);
    let finding = finding.warning_if(yields || mean <= MAX_WARNING_RUN).costing(context.share(*running).min(1.0) / 2.0);
    Some(finding.with("name", &**name).with("runs", *runs))
}

fn short_lives(context: Context<'_>) -> Option<Finding> {
    let usage = usage(context).filter(|usage| is_long(context) && usage.threads.len() as u64 >= MIN_LIVES)?;
    let mut by_name = FxHashMap::<_, (u64, u64, i128)>::default();
    for &(thread, runs, running) in &usage.threads {
        let sums = by_name.entry(thread_name(context.trace, context.trace.track(thread))).or_default();
        *sums = (sums.0 + 1, sums.1 + u64::from(runs <= MAX_RUNS_PER_LIFE), sums.2 + running);
    }
    let short = by_name.into_iter().filter(|&(_, (count, brief, running))| {
        count >= MIN_LIVES && 2 * brief > count && running <= i128::from(count) * i128::from(MAX_LIFE.0)
    });
    let (running, name, count) = short.map(|(name, (count, _, running))| (running, name, count)).max()?;
    let text = format!(
        "{} threads or processes named {} run in {}. Each has a mean running time of {}, and together they run for {}.",
        grouped(count as i64),
        quoted(&name),
        time(context.range.length()),
        sum(running / i128::from(count)),
        sum(running)
    );
    let finding =
        Finding::new(format!("{} is started over and over.", quoted(&name)), text, Link::to(SECTION.id, THREADS));
    let share = context.share(running);
    (share >= MIN_SHARE)
        .then(|| finding.warning().costing(share.min(1.0) / 2.0).with("name", name).with("count", count))
}
