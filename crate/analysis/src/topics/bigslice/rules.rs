//! Which task or machine does a bigslice job wait for?

use itertools::Itertools;
use tracedrop_report::{Finding, Link, Unit, counted, grouped};
use tracedrop_trace::{Nanos, Ordered, TimeRange};

use super::attempts::{FAILURES, MACHINES, error};
use super::machines::{MIN_ATTEMPTS, machine_name, machine_of, speeds};
use super::tails::{self, Tail, tail};
use super::{CHOSEN_INVOCATION, OperationView, SECTION, all_views, key};
use crate::Context;
use crate::blocks::ranked_bars;
use crate::derived::bigslice_job::{Attempt, Figures, Outcome};
use crate::rule::{Rule, Severity};
use crate::stats::Lag;
use crate::wording::{percent, quoted, sum, time, times_alike};

/// A long tail needs this many tasks, and a last tenth that takes this share of the operation.
const MIN_TASKS: usize = 10;
const MIN_SHARE_OF_OPERATION: f64 = 0.3;
/// With fewer tasks there is no last tenth, but one of this many can straggle.
const MIN_TASKS_FOR_STRAGGLER: usize = 3;
/// Among so few tasks, a straggler also takes this many times as long as the median task.
const MIN_TIMES_MEDIAN: i64 = 2;
const MIN_SHARE_OF_RANGE: f64 = 0.05;
/// A slow machine takes this many times as long as the usual machine.
const MIN_SLOWNESS: f64 = 2.0;
const MIN_SHARE_OF_TASK_TIME: f64 = 0.05;
/// A lost machine is worth knowing of, however little time its attempts took.
const MIN_COST_OF_LOSS: f64 = 0.1;

const SKEW: &str = "Check whether this shard gets more data than the others. If it does, reshuffle by a key that spreads more evenly, or use more shards.";
const LATE_START: &str = "The last tasks start late. Add machines, or find out what these tasks wait for.";

pub const RULES: &[Rule] = &[
    Rule::new("bigslice.failed_attempts", Severity::Failure, failed)
        .fires_when(|| "An attempt ends in an error other than the loss of its machine.".to_owned())
        .advising(&["Fix the error first. The table of failed attempts has each attempt's message and machine."]),
    Rule::new("bigslice.lost_attempts", Severity::ByCost, lost)
        .fires_when(|| "An attempt is lost with its machine.".to_owned())
        .advising(&["Check whether the machine ran out of memory or was reclaimed. More shards make each task need less memory, and make each loss cheaper."]),
    Rule::new("bigslice.slow_machine", Severity::ByCost, slow_machine)
        .fires_when(|| {
            format!(
                "Over at least {MIN_ATTEMPTS} attempts, one machine typically takes {MIN_SLOWNESS} times as long as the \
                 median machine takes for the same operation. The excess is {} of all task time.",
                percent(MIN_SHARE_OF_TASK_TIME)
            )
        })
        .advising(&["Check this machine's CPU, disk and network, or replace the machine."])
        .showing(|context, _| {
            let views = all_views(context);
            let speeds = speeds(context, &views).into_iter().map(|it| (machine_name(context, it.example), it.slowness));
            ranked_bars("Task duration ÷ that on the median machine", Unit::Number, &speeds.collect_vec(), 1)
        }),
    Rule::many("bigslice.long_tail", Severity::ByCost, long_tails)
        .fires_when(|| {
            format!(
                "Of {MIN_TASKS} or more tasks, the last tenth takes {} of the operation's time. Of {MIN_TASKS_FOR_STRAGGLER} \
                 or more tasks, the last is a [straggler](statistics.md#stragglers) that takes {MIN_TIMES_MEDIAN} times the median. The delay is {} of the range.",
                percent(MIN_SHARE_OF_OPERATION),
                percent(MIN_SHARE_OF_RANGE)
            )
        })
        .advising(&[SKEW, LATE_START]),
    Rule::new("bigslice.healthy", Severity::AllClear, healthy)
        .fires_when(|| "Every shard succeeded, and no other rule warns.".to_owned()),
];

fn link(block: &str) -> Link {
    Link::to(SECTION.id, block).choosing(CHOSEN_INVOCATION, "all")
}

fn with_outcome<'a>(view: &'a OperationView<'_>, outcome: Outcome) -> impl Iterator<Item = &'a Attempt> + Clone {
    view.attempts.iter().filter(move |attempt| attempt.outcome == outcome)
}

fn task_time(views: &[OperationView<'_>]) -> f64 {
    views.iter().map(|view| view.figures.total).sum::<i128>().max(1) as f64
}

fn failed(context: Context<'_>) -> Option<Finding> {
    let views = all_views(context);
    let failures = views.iter().flat_map(|view| with_outcome(view, Outcome::Failed).map(move |it| (view, it)));
    let (view, first) = failures.min_by_key(|(_, attempt)| attempt.range.end)?;
    let shards = with_outcome(view, Outcome::Failed).map(|attempt| attempt.shard).ordered_by_key(|&it| it).dedup();
    let (count, name) = (shards.count(), quoted(&view.label));
    let of_all = |count: u64| format!("{} of {}", grouped(count as i64), counted(view.operation.shards, "shard"));
    let (title, end) = match view.unfinished_shards() {
        0 => (format!("{} failed in {name}.", of_all(count as u64)), "Later attempts succeeded.".to_owned()),
        left => (format!("The job failed in {name}."), format!("{} never finished.", of_all(left))),
    };
    let message = error(context.trace, first).map_or(String::new(), |message| format!(" with {}", quoted(&message)));
    let text = format!(
        "In {name}, {} failed. Shard {} failed first, on {}{message}. {end}",
        counted(count as u64, "shard"),
        first.shard,
        machine_name(context, first)
    );
    let finding = Finding::new(title, text, link(FAILURES)).warning().with("unfinished", view.unfinished_shards());
    Some(finding.with("name", &*view.label).with("count", count).with("shards", view.operation.shards))
}

fn lost(context: Context<'_>) -> Option<Finding> {
    let views = all_views(context);
    let lost = views.iter().flat_map(|view| with_outcome(view, Outcome::Lost)).copied().collect_vec();
    let (first, total) = (lost.iter().min_by_key(|attempt| attempt.range.end)?, Figures::of(&lost)?.total);
    let machines = lost.iter().map(|attempt| machine_of(context, attempt)).ordered_by_key(|&it| it).dedup().count();
    let (name, share) = (machine_name(context, first), total as f64 / task_time(&views));
    let title = match machines {
        1 => format!("The machine {name} was lost."),
        _ => format!("{machines} machines were lost, and {name} was the first."),
    };
    let text = format!(
        "The job lost {} when {} went down{}. The lost work took {}, {} of all task time.",
        counted(lost.len() as u64, "attempt"),
        if machines == 1 {
            name.clone()
        } else {
            format!("{name} and {}", counted(machines as u64 - 1, "other machine"))
        },
        if machines == 1 { format!(" at {}", time(first.range.end)) } else { String::new() },
        sum(total),
        percent(share)
    );
    let finding = Finding::new(title, text, link(FAILURES)).warning().costing(share.max(MIN_COST_OF_LOSS));
    Some(finding.with("machine", name).with("count", lost.len()).with("time", total).with("share", share))
}

fn slow_machine(context: Context<'_>) -> Option<Finding> {
    let views = all_views(context);
    let slowest = speeds(context, &views).into_iter().next()?;
    let (name, share) = (machine_name(context, slowest.example), slowest.excess as f64 / task_time(&views));
    let text = format!(
        "The machine {name} is slow: its {} typically take {:.1} times as long as the same operations take on the median \
         machine. That adds {}, {} of all task time.",
        counted(slowest.attempts as u64, "task"),
        slowest.slowness,
        sum(slowest.excess),
        percent(share)
    );
    // The tails that end on this machine are its effect.
    let is_own = |tail: &Tail<'_>| machine_of(context, tail.last) == machine_of(context, slowest.example);
    let tails = views.iter().filter_map(|view| delay(context, view, &tail(view).filter(is_own)?));
    let cost = tails.map(|delay| context.share(delay.0)).sum::<f64>().max(share);
    let finding = Finding::new(format!("The machine {name} is slow."), text, link(MACHINES)).warning().costing(cost);
    let is_slow = slowest.slowness >= MIN_SLOWNESS && share >= MIN_SHARE_OF_TASK_TIME;
    is_slow.then(|| finding.with("machine", name).with("slowness", slowest.slowness))
}

/// For how long in the range the operation waits for its last tasks, if that is long.
fn delay(context: Context<'_>, view: &OperationView<'_>, tail: &Tail<'_>) -> Option<Nanos> {
    let start = if tail.tasks >= MIN_TASKS {
        (tail.share >= MIN_SHARE_OF_OPERATION).then_some(tail.done.nine_tenths)?
    } else {
        let others = with_outcome(view, Outcome::Succeeded).filter(|it| it.file_offset != tail.last.file_offset);
        let others_end = others.clone().map(|attempt| attempt.range.end).max()?;
        let durations = others.map(|attempt| attempt.range.length()).ordered_by_key(|&it| it).collect_vec();
        let (own, whole) = (tail.last.range.length(), view.figures.range.length());
        let lag = Lag::of(own, &durations, Some(tail.done.all - others_end), whole)?;
        let stands_out = own.0 / MIN_TIMES_MEDIAN >= view.figures.quantiles.median.0;
        (tail.tasks >= MIN_TASKS_FOR_STRAGGLER && lag.is_straggler && stands_out).then_some(others_end)?
    };
    let delay = context.range.clip(TimeRange { start, end: tail.done.all })?.length();
    (view.unfinished_shards() == 0 && context.share(delay.0) >= MIN_SHARE_OF_RANGE).then_some(delay)
}

fn long_tails(context: Context<'_>) -> Vec<Finding> {
    let finding = |view: &OperationView<'_>| {
        let tail = tail(view)?;
        let (delay, last, name) = (delay(context, view, &tail)?, tail.last, quoted(&view.label));
        let waited_for = if tail.tasks >= MIN_TASKS { "the last tenth of its tasks" } else { "its last task" };
        let is_retry = view.attempts.iter().any(|it| it.shard == last.shard && it.range.start < last.range.start);
        let [wait, own, usual] = times_alike([delay, last.range.length(), view.figures.quantiles.median]);
        let text = format!(
            "{name} has a long tail: it waits {wait} for {waited_for}. Shard {} on {} ends last{}. That task takes {own}, and the \
             median task takes {usual}.",
            last.shard,
            machine_name(context, last),
            if is_retry { ", after it was started again" } else { "" },
        );
        let is_slow = last.range.length() - view.figures.quantiles.median >= Nanos(delay.0 / 2);
        let link = Link::to(SECTION.id, tails::TABLE).choosing(CHOSEN_INVOCATION, key(context, view.invocation));
        let finding = Finding::new(format!("{name} waits for shard {}.", last.shard), text, link).warning();
        let finding = finding.advising(if is_slow { SKEW } else { LATE_START }).costing(context.share(delay.0));
        Some(finding.with("name", &*view.label).with("tail", delay.0).with("shard", last.shard))
    };
    all_views(context).iter().filter_map(finding).collect()
}

fn healthy(context: Context<'_>) -> Option<Finding> {
    let views = all_views(context);
    let longest = views.iter().max_by_key(|view| view.figures.total)?;
    let tasks = views.iter().map(|view| view.attempts.len() as u64).sum();
    let text = format!(
        "The job ran {} without a failure, and no task or machine holds the job up. {} takes the most task time: {}, which is {}.",
        counted(tasks, "task"),
        quoted(&longest.label),
        sum(longest.figures.total),
        percent(longest.figures.total as f64 / task_time(&views))
    );
    let finding = Finding::new("The job ran evenly.", text, link("bigslice.io")).with("name", &*longest.label);
    views.iter().all(|view| view.unfinished_shards() == 0).then(|| finding.with("attempts", tasks))
}
