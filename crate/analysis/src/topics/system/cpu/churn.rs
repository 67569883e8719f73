//! Does the CPU time go into switching between threads, or into starting them?

use itertools::Itertools;
use tracedrop_report::{Chart, Finding, Link, Unit, grouped};
use tracedrop_trace::{Nanos, TrackId};

use super::rules::{MIN_SECONDS, is_long, usage};
use super::{PROCESSES, SECTION, THREADS};
use crate::Context;
use crate::blocks::ranked_bars;
use crate::derived::TimeOffCpu;
use crate::grouping::normalized;
use crate::rule::{Rule, Severity};
use crate::stats::ratio;
use crate::wording::{percent, quoted, sum, thread_name, time};

/// The threads must keep this share of one CPU busy.
const MIN_SHARE: f64 = 0.25;
/// A switch and its wake-up cost a few microseconds, which is a large part of a run of this length.
const MAX_RUN: Nanos = Nanos(20_000);
const MAX_YIELDING_RUN: Nanos = Nanos(200_000);
const MIN_LIVES: u64 = 200;
/// A build starts many short tools, but its time goes to the compilers.
const MIN_PART: f64 = 0.3;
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
             If two thirds of its runs end while the thread could go on, a mean of {} is enough.",
            percent(MIN_SHARE),
            time(MAX_RUN),
            time(MAX_YIELDING_RUN)
        )
    })
    .advising(&SWITCH_ADVICE)
    .replacing(&["cpu.busiest_process"]);

pub const SHORT_LIVES: Rule = Rule::new("cpu.short_lives", Severity::ByCost, short_lives)
    .fires_when(|| {
        format!(
            "In a range of at least {MIN_SECONDS} s, at least {MIN_LIVES} threads or processes each run at most {MAX_RUNS_PER_LIFE} \
             times and for at most {}. Together they keep {} of one CPU busy, and have {} of all running time.",
            time(MAX_LIFE),
            percent(MIN_SHARE),
            percent(MIN_PART)
        )
    })
    .advising(&["Give one process many items, as xargs does, or keep a pool of threads or processes."])
    .replacing(&["cpu.busiest_process", "cpu.switch_storm", "cpu.chosen_waiting"])
    .showing(life_chart);

fn switches(context: Context<'_>) -> Option<Finding> {
    let usage = usage(context).filter(|_| is_long(context))?;
    let busy = usage.processes.iter().take_while(|it| context.share(it.3) >= MIN_SHARE);
    let (name, threads, runs, running) = busy.max_by_key(|it| it.2)?;
    let mean = Nanos((running / i128::from(*runs)) as i64);
    let off = TimeOffCpu::of(context);
    let yields = 3 * threads.iter().map(|&it| off.thread(it).preemptions).sum::<u64>() >= 2 * runs;
    (mean <= if yields { MAX_YIELDING_RUN } else { MAX_RUN }).then_some(())?;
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
    let finding = finding.warning().costing(context.share(*running).min(1.0) / 2.0);
    Some(finding.with("name", &**name).with("runs", *runs))
}

fn is_short(&(_, runs, running): &(TrackId, u64, i128)) -> bool {
    runs <= MAX_RUNS_PER_LIFE && running <= MAX_LIFE.0.into()
}

fn life_chart(context: Context<'_>, _: &Finding) -> Option<Chart> {
    let usage = usage(context)?;
    let time = |short| usage.threads.iter().filter(|it| is_short(it) == short).map(|it| it.2).sum::<i128>() as f64;
    let rows = [("Short-lived threads and processes".to_owned(), time(true)), ("All others".to_owned(), time(false))];
    ranked_bars("Running time", Unit::Ns, &rows, 1)
}

fn short_lives(context: Context<'_>) -> Option<Finding> {
    let usage = usage(context).filter(|_| is_long(context))?;
    let short = usage.threads.iter().filter(|it| is_short(it));
    let (count, running) = (short.clone().count() as u64, short.clone().map(|it| it.2).sum::<i128>());
    let (share, part) = (context.share(running), ratio(running, usage.threads.iter().map(|it| it.2).sum()));
    (count >= MIN_LIVES && share >= MIN_SHARE && part >= MIN_PART).then_some(())?;
    let names = short.map(|it| thread_name(context.trace, context.trace.track(it.0)));
    let commonest = |names: &mut dyn Iterator<Item = String>| names.counts().into_iter().map(|it| (it.1, it.0)).max();
    let (exact, folded) = (commonest(&mut names.clone())?, commonest(&mut names.map(|it| normalized(&it)))?);
    let (named, name) = if 2 * exact.0 > folded.0 { exact } else { folded };
    let text = format!(
        "{} threads or processes each run for at most {}. Together they run for {}, which is {} of all running time. The \
         commonest name among them is {}, with {}.",
        grouped(count as i64),
        time(MAX_LIFE),
        sum(running),
        percent(part),
        quoted(&name),
        grouped(named as i64)
    );
    let finding = Finding::new("Threads or processes are started over and over.", text, Link::to(SECTION.id, THREADS));
    Some(finding.warning().costing(share.min(1.0) / 2.0).with("name", name).with("count", count))
}
