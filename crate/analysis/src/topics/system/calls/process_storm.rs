//! Does the time go into starting processes?

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use tracedrop_report::{Finding, Link, grouped};
use tracedrop_trace::{IoLog, NameId, Nanos, Order, ThreadLife, TimeRange, TrackId};

use super::processes::{TREE, is_process};
use super::storms::call_share;
use super::{SECTION, program};
use crate::Context;
use crate::derived::WallClock;
use crate::producers::is_build_tool;
use crate::rule::{Rule, Severity};
use crate::stats::time_covered;
use crate::wording::{percent, quoted, sum, time};

const MIN_PROCESSES: usize = 50;
const MAX_LIFETIME: Nanos = Nanos(100_000_000);
/// In a log without times, a process is short if it makes no more calls than this.
const MAX_CALLS: u64 = 300;
const MIN_SHARE: f64 = 0.3;
/// A process may take this long merely to be created and to end.
const MAX_BARE_LIFETIME: Nanos = Nanos(10_000_000);
const MIN_START_SHARE: f64 = 0.25;
/// A path that so many children look up is part of their start, as a library or a module is.
const MIN_SHARING_CHILDREN: usize = 10;

pub const RULE: Rule = Rule::new("calls.process_storm", Severity::ByCost, storm)
    .fires_when(|| {
        format!(
            "At least {MIN_PROCESSES} child processes each live for at most {}, and together cover {} of the range. A child \
             that lives for over {} counts only if its start takes {} of its life. Its start lasts until it last looks up a \
             path that {MIN_SHARING_CHILDREN} children look up. In a log without times, a short process has at most \
             {MAX_CALLS} calls, and the share is of all calls. Build tools are left out.",
            time(MAX_LIFETIME),
            percent(MIN_SHARE),
            time(MAX_BARE_LIFETIME),
            percent(MIN_START_SHARE)
        )
    })
    .advising(&["Give one process many items, as xargs does, or do the work in the parent with a library call or a shell built-in."])
    .replacing(replaced!["calls.child", "calls.failures"]);

fn storm(context: Context<'_>) -> Option<Finding> {
    let (trace, clock) = (context.trace, WallClock::of(context));
    let log = trace
        .io
        .get(clock.log)
        .filter(|_| !clock.main.is_some_and(|main| is_build_tool(program(trace, main.command))))?;
    let is_short = |life: &&ThreadLife| match log.has_times {
        true => life.range.length() <= MAX_LIFETIME && context.range.contains(life.range.start),
        false => life.calls <= MAX_CALLS,
    };
    let mut short: Vec<_> =
        log.lives.iter().filter(|life| is_process(life) && life.parent.is_some()).filter(is_short).collect();
    if short.len() < MIN_PROCESSES {
        return None;
    }
    short.order_by_key(|life| life.range.start);
    // Without times or paths, the log does not tell the start of a child from its work.
    let starting = if log.has_times && !log.lookups.is_empty() { mostly_starting(log, &short) } else { short.clone() };
    let share = match log.has_times {
        true => context.share(time_alive(&starting, context.range)),
        false => call_share(context, starting.iter().map(|life| life.calls).sum()),
    };
    (share >= MIN_SHARE && starting.len() >= MIN_PROCESSES).then_some(())?;
    let mut text = format!("The trace has {} short child processes.", grouped(short.len() as i64));
    if log.has_times {
        let lifetimes: i64 = short.iter().map(|life| life.range.length().0).sum();
        let (mean, covered) = (time(Nanos(lifetimes / short.len() as i64)), time_alive(&short, context.range));
        text += &format!(
            " They live for an average of {mean}, and together cover {}, {} of the wall clock.",
            sum(covered),
            percent(context.share(covered))
        );
    }
    short.order_by_key(|life| program(trace, life.command));
    // A fork that runs no new program has the first process's command line, which says little.
    let is_new =
        |life: &ThreadLife| life.calls > 0 && life.command != clock.main.map_or(NameId::default(), |main| main.command);
    let programs = short.chunk_by(|a, b| program(trace, a.command) == program(trace, b.command));
    let commonest = programs.filter(|alike| is_new(alike[0])).max_by_key(|alike| alike.len());
    let name = commonest.map(|alike| program(trace, alike[0].command));
    if let Some((alike, name)) = commonest.zip(name) {
        let example = quoted(&trace.names[alike[0].command]);
        text += &format!(
            " The commonest program is {name}, which {} of them run, as in {example}.",
            grouped(alike.len() as i64)
        );
    }
    let finding = Finding::new("Starting many short processes takes the time.", text, Link::to(SECTION.id, TREE));
    Some(finding.warning().costing(share).with("count", short.len()).with("program", name))
}

/// The time in which at least one of the processes lives. They come in the order of their starts.
fn time_alive(lives: &[&ThreadLife], range: TimeRange) -> i128 {
    time_covered(lives.iter().filter_map(|life| range.clip(life.range))).0.into()
}

/// The children whose starts take much of their lives.
fn mostly_starting<'a>(log: &IoLog, children: &[&'a ThreadLife]) -> Vec<&'a ThreadLife> {
    let started = ends_of_starts(log, children);
    let is_mostly_starting = |life: &&ThreadLife| {
        let start = started.get(&life.thread).map_or(Nanos::ZERO, |&end| end - life.range.start);
        life.range.length() <= MAX_BARE_LIFETIME || start.0 as f64 >= MIN_START_SHARE * life.range.length().0 as f64
    };
    children.iter().copied().filter(is_mostly_starting).collect()
}

/// When each child last looks up a path that many children look up.
fn ends_of_starts(log: &IoLog, children: &[&ThreadLife]) -> FxHashMap<TrackId, Nanos> {
    let children: FxHashSet<_> = children.iter().map(|life| life.thread).collect();
    let lookups = || log.lookups.iter().filter(|it| children.contains(&it.thread));
    let sharers = lookups().map(|it| (it.path, it.thread)).unique().counts_by(|(path, _)| path);
    lookups().filter(|it| sharers[&it.path] >= MIN_SHARING_CHILDREN).map(|it| (it.thread, it.time)).collect()
}
