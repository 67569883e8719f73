//! What keeps the threads busy, if no single function of the program does?

use tracedrop_report::{Finding, Link};
use tracedrop_trace::{MeasureKind, MeasureUnit, SampledRuntime};

use super::super::hot_spot::{deepest_holding, heaviest, hot_spots};
use super::super::sentences::{whole, whole_percent};
use super::super::{FUNCTIONS, OWN_FUNCTIONS, SECTION, groups, sentences};
use super::idleness::{self, little_work};
use super::{
    COST_OF_OTHER_MEASURE, MIN_COLLECTOR_SHARE, MIN_OTHER_SAMPLES, MIN_SAMPLES, MIN_SHARE, MIN_WARNING_COLLECTOR_SHARE,
    MOST, RUNDOWN, SYMBOLS, is_default, of_kind, sampled_time,
};
use crate::Context;
use crate::blocks::samples::weights_by;
use crate::derived::samples::Selection;
use crate::producers::sampled::{Origin, State};
use crate::stats::ratio;
use crate::wording::quoted;

pub fn is_sparse(samples: &Selection<'_>) -> bool {
    samples.count().is_some_and(|count| count < MIN_SAMPLES)
}

/// The share of one CPU that CPU samples keep busy, up to 1. It is 1 if that is not known.
pub fn load_of(busy: &Selection<'_>) -> f64 {
    let is_cpu_time = (busy.measure.kind, busy.measure.unit) == (MeasureKind::Cpu, MeasureUnit::Nanoseconds);
    busy.duration().filter(|_| is_cpu_time).map_or(1.0, |duration| ratio(busy.weight(), duration.0.into()).min(1.0))
}

pub fn flat(context: Context<'_>) -> Option<Finding> {
    let link = Link::to(SECTION.id, OWN_FUNCTIONS);
    let all = sampled_time(context);
    if all.as_ref().is_none_or(is_sparse)
        && let Some(finding) = idleness::verdict(context)
    {
        return Some(finding);
    }
    let all = all?;
    (is_default(&all) && no_names(context).is_none()).then_some(())?;
    let busy = all.busy();
    let (top, weight) = (hot_spots(&busy, 1).pop(), busy.weight());
    let Some(top) = top else {
        let text = format!("No sample is in the program's own code.{}", sentences::idle(&all));
        return Some(Finding::new("The program hardly runs in this profile.", text, link));
    };
    let share = ratio(top.charged, weight);
    let under = deepest_holding(&busy, MOST).map_or(String::new(), |(function, total)| {
        format!(" {} and its callees take {}.", quoted(busy.name(function)), whole_percent(ratio(total, weight)))
    });
    let text = format!(
        "The work is spread over many functions.{under} The hottest single function is {}, with {} of {}.{}{}{}",
        quoted(busy.name(top.function)),
        whole_percent(share),
        whole(&busy, if weight < all.weight() { "busy " } else { "" }),
        sentences::idle(&all),
        sentences::stack_faults(&busy),
        sentences::trust(&busy, share),
    );
    let finding = Finding::new("No single function is a hot spot.", text, link).with("name", busy.name(top.function));
    (share < MIN_SHARE).then(|| finding.with("share", share))
}

pub fn no_names(context: Context<'_>) -> Option<Finding> {
    let all = sampled_time(context)?;
    let (busy, tree) = (all.busy(), all.tree);
    (!is_sparse(&all) || idleness::mostly_waits(context).is_none()).then_some(())?;
    // A system library without names is charged to its caller, unless that library is the program.
    let is_unnamed = |function: usize| {
        tree.functions[function].origin == Origin::Unnamed
            || (tree.is_own(function) && tree.symbol(context.trace, function).is_unnamed())
    };
    let unnamed = busy.by_function().into_iter().enumerate().filter(|(it, _)| is_unnamed(*it));
    let unnamed: Vec<_> = unnamed.map(|(function, sums)| (function, sums.self_weight)).collect();
    let (share, (top, weight)) =
        (ratio(unnamed.iter().map(|it| it.1).sum(), busy.weight()), heaviest(unnamed.into_iter())?);
    let (cause, advice) = match tree.functions[top].runtime {
        SampledRuntime::DotNet if context.trace.problems.count("no_rundown") > 0 => {
            ("Methods lack their names, because the trace has no rundown.", RUNDOWN)
        }
        _ => ("These functions have no names, because their symbols were stripped or were not saved.", SYMBOLS),
    };
    let (name, of_whole) = (quoted(busy.name(top)), whole(&busy, ""));
    let wall = of_kind(context, &[MeasureKind::Wall]).map_or(String::new(), |wall| sentences::idle(&wall));
    let text = format!("{name} has {} of {of_whole}. {cause}{wall}", whole_percent(ratio(weight, busy.weight())));
    let finding = Finding::new("The hottest code has no function names.", text, Link::to(SECTION.id, FUNCTIONS));
    let finding = finding.advising(advice).with("name", busy.name(top)).with("share", share).costing(share);
    let is_sure = busy.count().is_none_or(|count| count >= MIN_OTHER_SAMPLES);
    let is_hot_spot = share >= MIN_SHARE && hot_spots(&busy, 1).iter().all(|spot| 2 * weight >= spot.charged);
    (share >= MOST || is_hot_spot)
        .then(|| finding.warning_if(share >= MOST && is_sure && context.analyzer.has_only_gc_pauses()))
}

pub fn collecting<'a>(busy: &Selection<'a>) -> Selection<'a> {
    busy.only(&|it| busy.tree.nodes[it.node as usize].state == State::Collecting)
}

pub fn collector(context: Context<'_>) -> Option<Finding> {
    let all = sampled_time(context)?;
    let busy = all.busy();
    let collecting = collecting(&busy);
    let share = ratio(collecting.weight(), busy.weight());
    let top = heaviest(collecting.charged().into_iter().enumerate()).filter(|_| share >= MIN_COLLECTOR_SHARE);
    let allocator =
        top.map_or(String::new(), |(function, _)| format!(" {} allocates most.", quoted(busy.name(function))));
    let what = if top.is_some() { "Garbage collection and allocation take" } else { "Garbage collection takes" };
    let of_whole = whole(&busy, if busy.weight() < all.weight() { "busy " } else { "" });
    let text = format!("{what} {} of {of_whole}.{allocator}{}", whole_percent(share), sentences::idle(&all));
    // A program that hardly runs spends much of its little time on the garbage of its start.
    let is_costly = little_work(context, Some(&collecting)).is_none();
    let finding = Finding::new("Garbage collection takes a large share.", text, Link::to(SECTION.id, FUNCTIONS))
        .with("share", share);
    // It is the effect of what some function does, so a hot spot of the same size comes first.
    let finding = finding
        .costing(share / 2.0 * load_of(&busy))
        .warning_if(share >= MIN_WARNING_COLLECTOR_SHARE && is_costly && context.analyzer.has_only_gc_pauses());
    (share >= MIN_COLLECTOR_SHARE && little_work(context, Some(&busy)).is_none()).then_some(finding)
}

pub fn label(context: Context<'_>) -> Option<Finding> {
    let busy = sampled_time(context)?.busy();
    let leading = groups::label_keys(&busy).into_iter().filter_map(|key| {
        let values = weights_by(&busy, &|it| groups::label(&busy, it, key));
        (values.len() > 1).then(|| (key, values[0].clone()))
    });
    let (key, (value, weight)) = leading.max_by_key(|it| it.1.1)?;
    let (label, share) = (quoted(&format!("{key}={value}")), ratio(weight, busy.weight()));
    let text = format!("The label {label} has {} of {}.", whole_percent(share), whole(&busy, ""));
    let link = Link::to(SECTION.id, groups::TABLE).choosing(groups::GROUP_BY, format!("{}{key}", groups::LABEL));
    let finding =
        Finding::new(format!("Most of the work is for {label}."), text, link).with("key", key).with("value", value);
    (share >= MOST).then(|| finding.with("share", share).costing(COST_OF_OTHER_MEASURE))
}
