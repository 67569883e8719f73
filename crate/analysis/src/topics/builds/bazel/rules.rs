//! Tells a build that waits in queues from one that waits for a chain, for one action or for Bazel itself.

use tracedrop_report::{Finding, Link, counted};

use super::super::{MILLISECOND, SECOND, part_of, time_and_share};
use super::{PATH, SECTION, TOTALS, Totals, overhead, target};
use crate::Context;
use crate::derived::bazel_build::{Build, NARROW_DIVISOR, Step};
use crate::producers::{BAZEL, QUEUES};
use crate::rule::{Rule, Severity};
use crate::stats::ratio;
use crate::wording::{percent, quoted, sum};

/// A cause must explain this share of the range.
const MIN_SHARE: f64 = 0.15;
const MIN_QUEUED: i128 = 500 * MILLISECOND;
const MIN_QUEUED_SHARE: f64 = 0.25;
const MIN_NARROW: i128 = 1500 * MILLISECOND;
const MIN_NARROW_SHARE: f64 = 0.5;
/// One action is the cause if it has this share of the path's time in a narrow build.
const ONE_ACTION_SHARE: f64 = 0.6;
/// Most builds start and end with one action, so the other actions of a short chain must have this share.
const MIN_REST_SHARE: f64 = 0.1;
const LONG_CHAIN: i128 = 10 * SECOND;
/// A build is at its limit if the same number of actions run for this share of the execution.
const LIMIT_SHARE: f64 = 0.7;
/// A path that takes less than this share of the execution leaves room for more jobs.
const SHORT_PATH_SHARE: f64 = 0.5;
/// A part with this share of the whole is too large for an all-clear to pass over.
const MOST: f64 = 0.8;

/// What an action waits for in each of the producer's queues.
const AWAITED: [&str; QUEUES.len()] = ["a free CPU or memory", "a persistent worker", "a remote executor"];
const FOR_QUEUES: [&str; QUEUES.len()] = [
    "Build on a machine with more CPUs, or use remote execution. If the machine has CPUs or memory to spare, raise \
     `--local_resources`.",
    "Raise `--worker_max_instances`, or use multiplex workers.",
    "Add remote executors, or ask why the remote service keeps these actions waiting.",
];

pub const RULES: &[Rule] = &[
    Rule::new("bazel.queued", Severity::ByCost, |context| ask(context, queued))
        .fires_when(|| {
            let (time, of_path, of_range) = (sum(MIN_QUEUED), percent(MIN_QUEUED_SHARE), percent(MIN_SHARE));
            format!("The critical path spends {time} in queues, which is {of_path} of the path and {of_range} of the range.")
        })
        .advising(&FOR_QUEUES)
        .replacing(&["bazel.one_job"]),
    Rule::new("bazel.long_action", Severity::ByCost, |context| ask(context, long_action))
        .fires_when(|| format!("{} One action has {} of that time.", narrow_condition(), percent(ONE_ACTION_SHARE)))
        .advising(&["Split this action into smaller actions that can run side by side, make it faster, or let fewer \
                     changes invalidate it. More CPUs will not help."]),
    Rule::new("bazel.critical_path", Severity::ByCost, |context| ask(context, chain))
        .fires_when(|| {
            format!(
                "{} No action has {} of that time. If that time is under {}, the two longest actions leave {} of it to others.",
                narrow_condition(),
                percent(ONE_ACTION_SHARE),
                sum(LONG_CHAIN),
                percent(MIN_REST_SHARE)
            )
        })
        .advising(&["Remove dependencies between these actions where you can, and split or speed up the longest \
                     actions. More CPUs will not help."]),
    Rule::new("bazel.one_job", Severity::ByCost, |context| ask(context, one_job))
        .fires_when(|| {
            let (limit, path, time) = (percent(LIMIT_SHARE), percent(SHORT_PATH_SHARE), sum(MIN_NARROW));
            format!(
                "Exactly one action runs for {limit} of the execution. The critical path takes less than {path} of the \
                 execution, and the difference is at least {time}."
            )
        })
        .advising(&["Raise `--jobs`. If the actions are tests, check `--local_test_jobs` and the tag `exclusive`."]),
    overhead::GC,
    overhead::PREPARATION,
    Rule::new("bazel.healthy", Severity::AllClear, |context| ask(context, healthy))
        .fires_when(|| format!("The range has a critical path or no action, and no other rule warns. If preparing the build takes {} of the range, no one repository, package or function stands out in it.", percent(MOST)))
        .replacing(&["spans.most_time"]),
];

/// Profiles of several builds all start at zero, so their actions would seem to run side by side.
pub(super) fn ask(context: Context<'_>, check: fn(Context<'_>, &Build, &Totals) -> Option<Finding>) -> Option<Finding> {
    let profiles = context.producers().iter().filter(|producer| producer.title == BAZEL.title).count();
    let build = (profiles == 1).then(|| Build::of(context))?;
    check(context, &build, &Totals::of(context, &build))
}

pub fn of_build(context: Context<'_>, time: i128) -> String {
    part_of(time, context.range.length().0.into())
}

/// An action's name, with its target if that is recorded.
fn described(context: Context<'_>, step: &Step) -> String {
    let name = step.name(context.trace);
    match step.action.and_then(|action| target(context.trace, action)).filter(|target| !name.contains(&**target)) {
        Some(target) => format!("{} of {target}", quoted(name)),
        None => quoted(name),
    }
}

fn queued(context: Context<'_>, build: &Build, totals: &Totals) -> Option<Finding> {
    let time = totals.path_queued;
    (time >= MIN_QUEUED && ratio(time, totals.path) >= MIN_QUEUED_SHARE && context.share(time) >= MIN_SHARE)
        .then_some(())?;
    let step = build.path.iter().max_by_key(|step| step.queued())?;
    let queue = step.waits.iter().max_by_key(|wait| wait.range.length())?.queue;
    let text = format!(
        "The critical path spends {} of its {} queued. {} waits {} for {}, and runs for {}. All actions together are \
         queued for {} and run for {}.",
        time_and_share(time, totals.path),
        sum(totals.path),
        described(context, step),
        sum(step.queued()),
        AWAITED[queue],
        sum(step.duration() - step.queued()),
        sum(totals.queued),
        sum(totals.running)
    );
    let finding = Finding::new(format!("Actions wait for {}.", AWAITED[queue]), text, Link::to(SECTION.id, TOTALS));
    let finding = finding.advising(FOR_QUEUES[queue]).warning().costing(context.share(time));
    Some(finding.with("name", step.name(context.trace)).with("queued", time).with("length", totals.path))
}

fn narrow_condition() -> String {
    format!(
        "The critical path runs nearly alone for {}, which is {} of the execution and {} of the range. An action is nearly \
         alone while it is the only one, or while at most 1/{NARROW_DIVISOR} of the peak number of actions run.",
        sum(MIN_NARROW),
        percent(MIN_NARROW_SHARE),
        percent(MIN_SHARE)
    )
}

/// The action that runs nearly alone for longest, if the path does so for much of the build.
fn narrowest<'a>(context: Context<'_>, build: &'a Build, totals: &Totals) -> Option<&'a Step> {
    let time = totals.path_narrow;
    let is_narrow = time >= MIN_NARROW && ratio(time, totals.execution) >= MIN_NARROW_SHARE;
    build.path.iter().max_by_key(|step| step.narrow).filter(|_| is_narrow && context.share(time) >= MIN_SHARE)
}

fn company(build: &Build, time: i128) -> String {
    match build.narrow_width() {
        1 => format!("For {} of that time, no other action runs.", sum(time)),
        width => {
            let peak = build.time_by_running.len() - 1;
            format!("For {} of that time, at most {width} actions run at once, against {peak} at the peak.", sum(time))
        }
    }
}

fn long_action(context: Context<'_>, build: &Build, totals: &Totals) -> Option<Finding> {
    let step = narrowest(context, build, totals)?;
    let (narrow, running) = (step.narrow.0.into(), step.duration() - step.queued());
    (ratio(narrow, totals.path_narrow) >= ONE_ACTION_SHARE).then_some(())?;
    let (name, time, company) = (described(context, step), of_build(context, running), company(build, narrow));
    let text = format!("The action {name} runs for {time}, on the critical path. {company}");
    let finding = Finding::new("One long action holds the build up.", text, Link::to(SECTION.id, PATH)).warning();
    Some(finding.costing(context.share(narrow)).with("name", step.name(context.trace)).with("running", running))
}

fn chain(context: Context<'_>, build: &Build, totals: &Totals) -> Option<Finding> {
    let (first, time) = (narrowest(context, build, totals)?, totals.path_narrow);
    let second = build.path.iter().filter(|step| step.span != first.span).map(|step| step.narrow).max()?;
    let rest = time - i128::from(first.narrow.0) - i128::from(second.0);
    let is_chain = time >= LONG_CHAIN || ratio(rest, time) >= MIN_REST_SHARE;
    (is_chain && ratio(first.narrow.0.into(), time) < ONE_ACTION_SHARE).then_some(())?;
    let longest = build.path.iter().max_by_key(|step| step.duration())?;
    let text = format!(
        "The critical path is a serial chain of {}, and takes {}. {} Its longest action is {}, at {}.",
        counted(build.path.len() as u64, "action"),
        of_build(context, totals.path),
        company(build, time),
        described(context, longest),
        sum(longest.duration())
    );
    let finding = Finding::new("A chain of dependent actions holds the build up.", text, Link::to(SECTION.id, PATH));
    let finding = finding.warning().costing(context.share(time)).with("name", longest.name(context.trace));
    Some(finding.with("length", totals.path).with("longest", longest.duration()).with("narrow", time))
}

/// How many actions run at once, if that number and not the critical path sets the length of the execution.
fn limit(build: &Build, totals: &Totals) -> Option<usize> {
    let (width, time) = build.usual_width()?;
    let is_path_short = !build.path.is_empty() && ratio(totals.path, totals.execution) < SHORT_PATH_SHARE;
    (is_path_short && ratio(time.0.into(), totals.execution) >= LIMIT_SHARE).then_some(width)
}

fn one_job(context: Context<'_>, build: &Build, totals: &Totals) -> Option<Finding> {
    let lost = totals.execution - totals.path;
    (limit(build, totals)? == 1 && lost >= MIN_NARROW).then_some(())?;
    let text = format!(
        "The {} mostly run one at a time, as with --jobs=1, and take {}. The critical path takes only {}, so many of \
         them could run in parallel.",
        counted(build.actions as u64, "action"),
        sum(totals.execution),
        sum(totals.path)
    );
    let finding = Finding::new("The build runs one action at a time.", text, Link::to(SECTION.id, TOTALS)).warning();
    Some(finding.costing(context.share(lost)).with("execution", totals.execution).with("length", totals.path))
}

fn healthy(context: Context<'_>, build: &Build, totals: &Totals) -> Option<Finding> {
    let link = Link::to(SECTION.id, TOTALS);
    if build.actions == 0 {
        let text = format!("Bazel runs no action in these {}.", sum(totals.without_actions));
        return (totals.without_actions < overhead::LONG_STEP).then(|| Finding::new("Nothing is built.", text, link));
    }
    let longest = build.path.iter().max_by_key(|step| step.duration())?;
    // A cold server's start has no such step, and is no fault.
    let names_step = || overhead::preparation(context, build, totals).is_some_and(|it| it.figures.contains_key("name"));
    (context.share(totals.without_actions) < MOST || !names_step()).then_some(())?;
    let is_bound = longest.duration() >= MIN_NARROW && ratio(longest.duration(), totals.execution) >= MOST;
    let mut text = if is_bound { "" } else { "No queue, chain or single action holds the build up. " }.to_owned();
    text += &format!(
        "Executing {} takes {}. The critical path takes {}, and its \
         longest action is {}, at {}.",
        counted(build.actions as u64, "action"),
        sum(totals.execution),
        sum(totals.path),
        described(context, longest),
        sum(longest.duration())
    );
    let mut title = if is_bound {
        "One action takes most of the execution, but others run beside it."
    } else {
        "Nothing stands out in this build."
    }
    .to_owned();
    if let Some(width) = limit(build, totals).filter(|&width| width > 1) {
        title = format!("The build keeps {width} jobs busy.");
        text += &format!(
            " For most of the time {width} actions run at once, so more CPUs and a higher --jobs could shorten the build."
        );
    }
    Some(Finding::new(title, text, link).with("execution", totals.execution).with("length", totals.path))
}
