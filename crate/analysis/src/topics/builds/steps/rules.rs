//! Is a build bound by one step, by a chain, by its job slots or by its work?

use itertools::Itertools;
use tracedrop_report::{Finding, Link, Unit, counted, grouped};
use tracedrop_trace::{Nanos, Ordered};

use super::{CHAIN, SECTION, STEPS, compiler_times};
use crate::Context;
use crate::derived::build_steps::BuildSteps;
use crate::rule::{Rule, Severity};
use crate::wording::{percent, quoted, sum, time};

/// One step holds a build up if it is this share of the wall time, and this long.
const MIN_STEP_SHARE: f64 = 0.3;
const MIN_TIME: Nanos = Nanos(2_000_000_000);
/// In a smaller build, one step is bound to take a large share.
const MIN_STEPS: usize = 5;
/// A second step, or the waits for job slots, are named from this share on.
const MIN_NAMED_SHARE: f64 = 0.1;
/// A build whose job slots are this full is bound by its work.
const FULL_SLOTS: f64 = 0.9;
/// A step that runs beside this share of another step is about as long.
const MIN_PEER_SHARE: f64 = 0.8;
/// A build whose job slots are less full is bound by its chain.
const EMPTY_SLOTS: f64 = 0.5;
/// A serial part with this share bounds a build, however full the slots are in its other parts.
const MIN_SERIAL_SHARE: f64 = 0.5;

const SPLIT_STEP: &str = "Split this step so that its parts run in parallel, make it cheaper, or let it start sooner.";
const STUDY_SCRIPT: &str =
    "Find out what this build script does. If it compiles a C library, link the system's copy or cache the result.";
const CUT_CHAIN: &str =
    "More jobs will not help. Remove a dependency between two steps of the chain, or split its longest steps.";
const CHECK_POOLS: &str = "More jobs will not help. Check whether these steps share a pool of a small depth, as link steps often do. Otherwise remove a dependency between two steps of the chain, or split its longest steps.";
const CHECK_JOBS: &str = "Check whether the build was run with -j1, and whether the steps share a pool of depth 1, such as ninja's console pool. Otherwise each step depends on the one before it.";

pub const RULES: &[Rule] = &[
    Rule::new("build.long_step", Severity::ByCost, |context| of_chosen_build(context, long_step))
        .fires_when(|| {
            format!(
                "In a build of at least {MIN_STEPS} steps, one step on the critical path takes {} of the wall time and at \
                 least {}, and the job slots are less than {} full. A step does not count if the slots are that full while it \
                 runs, and one other step runs beside {} of it.",
                percent(MIN_STEP_SHARE),
                time(MIN_TIME),
                percent(FULL_SLOTS),
                percent(MIN_PEER_SHARE)
            )
        })
        .advising(&[
            SPLIT_STEP,
            STUDY_SCRIPT,
        ]),
    Rule::new("build.serial", Severity::ByCost, |context| of_chosen_build(context, serial))
        .fires_when(|| {
            format!(
                "A build of at least {MIN_STEPS} steps takes at least {}. Either its job slots are less than {} full, or \
                 only one step runs for {} of the build and for {}.",
                time(MIN_TIME),
                percent(EMPTY_SLOTS),
                percent(MIN_SERIAL_SHARE),
                time(MIN_TIME)
            )
        })
        .advising(&[
            CUT_CHAIN,
            CHECK_POOLS,
            CHECK_JOBS,
        ]),
    Rule::new("build.healthy", Severity::AllClear, |context| of_chosen_build(context, healthy))
        .fires_when(|| "No other rule warns. The finding says whether work or a chain bounds the build.".to_owned())
        .advising(&["To make the build faster, start with the steps that have the most weighted time."]),
];

fn of_chosen_build(
    context: Context<'_>,
    check: fn(Context<'_>, &BuildSteps<'_>) -> Option<Finding>,
) -> Option<Finding> {
    let mut finding = check(context, &BuildSteps::chosen(context)?)?;
    if !context.is_whole() {
        finding.text += " These figures are of the whole build, whatever the range.";
    }
    Some(finding)
}

fn use_of_slots(build: &BuildSteps<'_>) -> f64 {
    build.parallelism() / build.jobs() as f64
}

fn is_large(build: &BuildSteps<'_>) -> bool {
    build.build.steps.len() >= MIN_STEPS && build.range.length() >= MIN_TIME
}

fn name<'a>(context: Context<'a>, build: &BuildSteps<'_>, step: usize) -> &'a str {
    context.trace.name_of(build.build.steps[step].label)
}

/// The steps of the chain with their time on it, the longest first.
fn longest(build: &BuildSteps<'_>) -> Vec<(usize, Nanos)> {
    build.chain.iter().map(|it| (it.0, it.1)).ordered_by_key(|it| -it.1.0).take(2).collect()
}

/// How full the build's slots were, what its chain waited for, and which build it is.
fn circumstances(context: Context<'_>, build: &BuildSteps<'_>) -> String {
    let limit = if build.build.jobs.is_some() { "with a limit of" } else { "and at most" };
    let mut text = format!(
        " The number of steps that ran at once is {} on average, {limit} {}.",
        Unit::Number.format(build.parallelism()),
        build.jobs()
    );
    let waited = Nanos(build.chain.iter().map(|it| it.2.0).sum());
    if build.build.is_inferred {
        text += " The log has no dependencies, so the chain is inferred from which steps ran one after another.";
    } else if build.share(waited.0) >= MIN_NAMED_SHARE {
        text += &format!(" The chain also had its inputs but no job slot for {}.", time(waited));
    }
    if context.trace.problems.count("rewritten_log") > 0 {
        text +=
            " ninja has rewritten the log, so the last build is told from earlier ones only by the times of its files.";
    }
    let builds = &context.trace.builds;
    if let Some(position) = builds.iter().position(|it| std::ptr::eq(it, build.build)).filter(|_| builds.len() > 1) {
        text += &format!(" This is build {} of {}.", grouped(position as i64 + 1), grouped(builds.len() as i64));
    }
    text
}

/// The longest step of the chain that has a large share, unless that step is one of several that fill the job slots.
fn large_step(build: &BuildSteps<'_>) -> Option<(usize, Nanos)> {
    let is_one_of_several = |step: usize| {
        let (steps, own) = (&build.build.steps, build.build.steps[step].range);
        let is_beside = |other: usize| {
            own.clip(steps[other].range)
                .is_some_and(|it| it.length().0 as f64 >= MIN_PEER_SHARE * own.length().0 as f64)
        };
        let at_once = own.length().0 as f64 / build.weighted[step] as f64;
        at_once >= FULL_SLOTS * build.jobs() as f64 && (0..steps.len()).any(|other| other != step && is_beside(other))
    };
    longest(build).into_iter().find(|&(step, own)| build.share(own.0) >= MIN_STEP_SHARE && !is_one_of_several(step))
}

/// The step that holds the build up, with its time on the chain.
fn holding_step(build: &BuildSteps<'_>) -> Option<(usize, Nanos)> {
    let has_room = use_of_slots(build) < FULL_SLOTS || build.jobs() == 1;
    large_step(build).filter(|it| it.1 >= MIN_TIME && is_large(build) && has_room)
}

fn long_step(context: Context<'_>, build: &BuildSteps<'_>) -> Option<Finding> {
    let (step, own) = holding_step(build)?;
    let (name, share) = (name(context, build, step), build.share(own.0));
    let mut text = format!(
        "{} takes {} of the {} build ({})",
        quoted(name),
        time(own),
        time(build.range.length()),
        percent(share)
    );
    let is_alone = 3 * build.weighted[step] >= 2 * i128::from(build.build.steps[step].range.length().0);
    text += if is_alone { ", and runs mostly alone." } else { ", and is on the chain that bounds the build." };
    if let Some([front, back]) = compiler_times(context, build)[step] {
        text += &format!(
            " clang's own trace has {} in the front end and {} in the back end.",
            time(Nanos(front)),
            time(Nanos(back))
        );
    }
    if let Some((second, time_on_path)) =
        longest(build).into_iter().find(|it| it.0 != step && build.share(it.1.0) >= MIN_NAMED_SHARE)
    {
        text += &format!(
            " On the same chain, {} takes {}.",
            quoted(self::name(context, build, second)),
            time(time_on_path)
        );
    }
    let is_script = context.trace.category_of(build.build.steps[step].label) == "run of a build script";
    let finding = Finding::new(
        format!("{} holds the build up.", quoted(name)),
        text + &circumstances(context, build),
        Link::to(SECTION.id, CHAIN),
    );
    let finding = finding.advising(if is_script { STUDY_SCRIPT } else { SPLIT_STEP });
    Some(finding.warning().costing(share).with("name", name).with("time", own.0).with("wall", build.range.length().0))
}

fn serial(context: Context<'_>, build: &BuildSteps<'_>) -> Option<Finding> {
    let has_one_job = build.jobs() == 1;
    let alone = Nanos(
        build.at_once.iter().tuple_windows().filter(|(it, _)| it.1 == 1).map(|(it, next)| (next.0 - it.0).0).sum(),
    );
    let is_serial = alone >= MIN_TIME && build.share(alone.0) >= MIN_SERIAL_SHARE;
    (is_large(build)
        && holding_step(build).is_none()
        && (has_one_job || is_serial || use_of_slots(build) < EMPTY_SLOTS))
        .then_some(())?;
    let alone =
        if is_serial && !has_one_job { format!(" For {}, only one step runs.", time(alone)) } else { String::new() };
    let &(step, own) = longest(build).first()?;
    let text = format!(
        "A chain of {} bounds the {} build. Its longest step is {}, with {}.{alone}{}",
        counted(build.chain.len() as u64, "step"),
        time(build.range.length()),
        quoted(name(context, build, step)),
        time(own),
        circumstances(context, build)
    );
    let title =
        if has_one_job { "The steps run one at a time." } else { "A chain of steps leaves most job slots empty." };
    let finding = Finding::new(title, text, Link::to(SECTION.id, CHAIN)).advising(if has_one_job {
        CHECK_JOBS
    } else if build.build.is_inferred {
        CHECK_POOLS
    } else {
        CUT_CHAIN
    });
    Some(finding.warning().costing((1.0 - use_of_slots(build)).max(EMPTY_SLOTS)).with("at_once", build.parallelism()))
}

fn healthy(context: Context<'_>, build: &BuildSteps<'_>) -> Option<Finding> {
    let step = build.weighted.iter().position_max()?;
    let is_full = use_of_slots(build) >= FULL_SLOTS && build.jobs() > 1;
    let text = format!(
        "The build runs {} in {}. {} has the most weighted time, with {}.{}",
        counted(build.build.steps.len() as u64, "step"),
        time(build.range.length()),
        quoted(name(context, build, step)),
        sum(build.weighted[step]),
        circumstances(context, build)
    );
    let title = match () {
        () if is_full => "The build is bound by its work, and not by a chain.",
        () if is_large(build) && large_step(build).is_none() => "No one step holds the build up.",
        () if build.build.steps.len() < MIN_STEPS && build.range.length() >= MIN_TIME => {
            &format!("{} is the largest of the build's few steps.", quoted(name(context, build, step)))
        }
        () => "The build is too short for a warning.",
    };
    let finding = Finding::new(title, text, Link::to(SECTION.id, STEPS));
    Some(finding.with("name", name(context, build, step)).with("at_once", build.parallelism()))
}
