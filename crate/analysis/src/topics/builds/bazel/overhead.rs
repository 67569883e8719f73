//! Finds the time that Bazel spends on itself, and not on actions.

use tracedrop_report::{Finding, Link};

use super::super::{Row, SECOND, rows};
use super::rules::{ask, of_build};
use super::{CALLING, FETCHING, LOADING, SECTION, TOTALS, Totals, phase_chart};
use crate::Context;
use crate::derived::bazel_build::Build;
use crate::rule::{Rule, Severity};
use crate::stats::ratio;
use crate::wording::{percent, quoted, sum};

const MIN_GC_TIME: i128 = 2 * SECOND;
const MIN_GC_SHARE: f64 = 0.15;
const MIN_TIME: i128 = SECOND;
const MIN_SHARE: f64 = 0.3;
const MENTION_SHARE: f64 = 0.2;
/// A cold server needs several seconds before its first action.
const LONG_TIME: i128 = 30 * SECOND;
pub const LONG_STEP: i128 = 5 * SECOND;

const FOR_ANALYSIS: &str = "Keep the Bazel server running between builds, and keep its flags the same, so that the \
                            analysis stays cached. `--starlark_cpu_profile` shows which rules and macros are slow.";
const FOR_FETCHES: &str = "Keep the output base between builds, or set `--repository_cache` to a folder that is kept.";

pub const GC: Rule = Rule::new("bazel.gc", Severity::ByCost, |context| ask(context, gc))
    .fires_when(|| {
        format!("Bazel's own GC pauses take {} and {} of the range.", sum(MIN_GC_TIME), percent(MIN_GC_SHARE))
    })
    .advising(&["Give Bazel a larger heap, as with `startup --host_jvm_args=-Xmx8g` in .bazelrc."]);

pub const PREPARATION: Rule = Rule::new("bazel.phases", Severity::ByCost, |context| ask(context, preparation))
    .fires_when(|| {
        format!(
            "No action runs for {} and {} of the range. The finding warns if that time is {}, or if one repository, \
             package or Starlark function takes {} and half of that time.",
            sum(MIN_TIME),
            percent(MIN_SHARE),
            sum(LONG_TIME),
            sum(LONG_STEP)
        )
    })
    .advising(&[FOR_ANALYSIS, FOR_FETCHES])
    .showing(|context, _| phase_chart(context));

fn gc(context: Context<'_>, build: &Build, _: &Totals) -> Option<Finding> {
    let (time, cost) = (build.paused, context.share(build.paused));
    let text = format!("Garbage collection pauses the Bazel server for {}.", of_build(context, time));
    let finding = Finding::new("Bazel's own garbage collection slows the build.", text, Link::to(SECTION.id, TOTALS));
    (time >= MIN_GC_TIME && cost >= MIN_GC_SHARE).then(|| finding.warning().costing(cost).with("paused", time))
}

pub fn preparation(context: Context<'_>, _: &Build, totals: &Totals) -> Option<Finding> {
    let (time, cost) = (totals.without_actions, context.share(totals.without_actions));
    (cost >= MIN_SHARE && time >= MIN_TIME).then_some(())?;
    let idle = of_build(context, time);
    let mut text =
        format!("No action runs for {idle}, while Bazel starts, fetches, loads, analyses or checks its caches.");
    // A function that runs inside a fetch or a package has a name such as `_impl`, which says less than theirs.
    let mut steps = rows(context, &LOADING);
    steps.retain(|row| ratio(row.stats.total, time) >= MENTION_SHARE);
    let step = steps.iter().find(|row| !row.name.starts_with(CALLING)).or(steps.first());
    if let Some(step) = step {
        text += &format!(" {} takes {}.", quoted(step.name), sum(step.stats.total));
    }
    let main_step = step.filter(|step| step.stats.total * 2 >= time);
    let is_long = time >= LONG_TIME || main_step.is_some_and(|step| step.stats.total >= LONG_STEP);
    let is_fetch = |step: &Row<'_>| step.name.starts_with(FETCHING);
    let advice = if step.is_some_and(is_fetch) { FOR_FETCHES } else { FOR_ANALYSIS };
    let title = if main_step.is_some_and(is_fetch) {
        "The build waits for an external repository."
    } else {
        "Much of the time goes to preparing the build."
    };
    let finding = Finding::new(title, text, Link::to(SECTION.id, if step.is_some() { LOADING.id } else { TOTALS }));
    let finding = finding.advising(advice).warning_if(is_long).costing(cost).with("duration", time);
    Some(if let Some(step) = step { finding.with("name", step.name) } else { finding })
}
