//! Which code keeps the threads busy?

use tracedrop_report::{Finding, Link};
use tracedrop_trace::{MeasureKind, MeasureUnit, SampledRuntime};

use super::super::hot_spot::{deepest_holding, heaviest, hot_spots};
use super::super::sentences::{margin, whole, whole_percent};
use super::super::{FUNCTIONS, OWN_FUNCTIONS, SECTION, groups, sentences};
use super::idleness::{self, MOSTLY_IDLE, MOSTLY_WAITS, little_work, longest_rest};
use super::python::{self, is_parked};
use super::{
    ALLOCATE_LESS, CALL_LESS, COST_OF_OTHER_MEASURE, MIN_COLLECTOR_SHARE, MIN_OTHER_SAMPLES, MIN_PEER_SHARE,
    MIN_SAMPLES, MIN_SHARE, MIN_WAIT_SHARE, MIN_WAIT_TO_WORK, MIN_WARNING_COLLECTOR_SHARE, MIN_WARNING_SHARE, MOST,
    OPTIMISE, RUNDOWN, SAMPLE_MORE, SYMBOLS, UNBLOCK, UNDER_LOAD, WITHOUT_IDLE, is_default, of_kind, on_function,
    paused_share, sampled_time, share_and_callees, waits,
};
use crate::Context;
use crate::blocks::samples::weights_by;
use crate::derived::samples::{Activity, Selection};
use crate::producers::sampled::{Origin, State};
use crate::stats::ratio;
use crate::wording::quoted;

pub const MIN_SHARE_BESIDE_SPANS: f64 = 0.01;

pub fn hot_spot(context: Context<'_>) -> Option<Finding> {
    let all = sampled_time(context)?;
    let busy = all.busy();
    let (mut spots, weight) = (hot_spots(&busy, 3), busy.weight());
    let worker = spots.iter().position(|it| ratio(it.charged, weight) >= MIN_SHARE && !is_parked(&all, it));
    let parked = spots.drain(..worker.unwrap_or(0)).map(|it| {
        let (name, share) = (quoted(busy.name(it.function)), whole_percent(ratio(it.charged, weight)));
        format!(" {name} has {share}, but its thread never leaves one line, so it may only be waiting there.")
    });
    let parked: String = parked.collect();
    let (spot, others) = spots.split_first().filter(|(first, _)| ratio(first.charged, weight) >= MIN_SHARE)?;
    // Beside spans, the samples of a page that hardly runs only add noise.
    let is_timed = all.measure.unit == MeasureUnit::Nanoseconds && !context.analyzer.has_only_gc_pauses();
    (!is_timed || context.share(spot.total) >= MIN_SHARE_BESIDE_SPANS).then_some(())?;
    let (is_sparse, mostly_waits) = (is_sparse(&all), idleness::mostly_waits(context));
    if is_sparse && mostly_waits.is_some() {
        return None;
    }
    let (name, share) = (quoted(busy.name(spot.function)), ratio(spot.charged, weight));
    let (shown, with_callees) = share_and_callees(spot, weight);
    let idle = sentences::idle(&all);
    let of_whole = whole(&busy, if weight < all.weight() { "busy " } else { "" });
    let of_all = match ratio(weight, all.weight()) {
        busy_share if !idle.is_empty() => format!(", and {} of the whole profile", whole_percent(shown * busy_share)),
        _ => String::new(),
    };
    let hidden_caller = sentences::hidden_caller(&busy, spot);
    // Spans say more about a program's idle time than its samples do.
    let little_work = little_work(context, Some(&busy)).filter(|_| context.analyzer.has_only_gc_pauses());
    let mostly_waits = mostly_waits.filter(|_| all.measure.kind == MeasureKind::Cpu);
    let is_idle = little_work.is_some();
    let is_even = others.get(1).is_some_and(|third| ratio(third.charged, spot.charged) >= MIN_PEER_SHARE);
    let title = match spot.callee.filter(|&(_, weight)| !hidden_caller.is_empty() && 2 * weight > spot.total) {
        _ if is_idle => MOSTLY_IDLE.to_owned(),
        _ if mostly_waits.is_some() => MOSTLY_WAITS.to_owned(),
        _ if is_sparse => "The profile has too few samples to show a hot spot.".to_owned(),
        _ if worker.is_none() => format!("The profile does not show whether {name} works or waits."),
        _ if is_even => "Several functions take about the same time.".to_owned(),
        Some((callee, _)) => format!("{} is the hot spot, somewhere under {name}.", quoted(busy.name(callee))),
        None => format!("{name} is the hot spot."),
    };
    let text = [
        little_work
            .map(|it| it + &longest_rest(context).unwrap_or_default())
            .or(mostly_waits.clone())
            .map_or(String::new(), |sentence| sentence + " "),
        format!("{name}{} takes {} of {of_whole}{of_all}.", sentences::caller(&busy, spot), whole_percent(shown)),
        with_callees,
        sentences::inside(&busy, spot, weight),
        hidden_caller,
        python::event_loop(&busy, spot),
        sentences::safepoint_bias(&busy, spot),
        if spot.callee.is_none_or(|it| 2 * it.1 < spot.total) {
            sentences::inlining(&busy, spot)
        } else {
            String::new()
        },
        sentences::runners_up(&busy, others),
        parked,
        idle,
        match worker {
            Some(0) => python::doubt_about_waits(&all, spot),
            Some(_) => String::new(),
            None => format!(" The thread of {name} never leaves one line."),
        },
        sentences::stack_faults(&busy),
        sentences::trust(&busy, shown),
    ];
    let library = spot.callee.filter(|&(callee, weight)| !busy.tree.is_own(callee) && 2 * weight > spot.total);
    let allocating = || collecting(&busy).only(&|it| busy.owner(it) == Some(spot.function)).weight();
    let advice = match library.map(|(callee, _)| busy.tree.symbol(context.trace, callee)) {
        _ if is_idle || mostly_waits.is_some() => UNDER_LOAD,
        _ if is_sparse => SAMPLE_MORE,
        _ if worker.is_none() => WITHOUT_IDLE,
        Some(callee) if callee.bare_name().ends_with("Sync") && callee.file.starts_with("node:") => UNBLOCK,
        // What another library allocates is best saved by calling that library less often.
        Some(callee) if callee.name.starts_with("runtime.") && 2 * allocating() > spot.charged => ALLOCATE_LESS,
        Some(_) => CALL_LESS,
        None => OPTIMISE,
    };
    let is_sure = busy.count().is_none_or(|count| margin(share, count) <= MIN_WARNING_SHARE / 2.0);
    // Spans have rules that know whether this much time is a problem.
    let stands_alone = context.analyzer.has_only_gc_pauses() && is_default(&all);
    let finding = on_function(&busy, spot, title, text.concat()).advising(advice);
    let waited = all.only(&|it| it.activity == Activity::Waiting).weight();
    let waits_longer = waited as f64 >= MIN_WAIT_TO_WORK * weight as f64;
    let cost = if waits_longer { ratio(spot.charged, weight + waited) } else { share };
    let is_beside_waits = waits_longer && waits::waiting(context).is_some();
    (!is_beside_waits || cost >= MIN_SHARE || !stands_alone).then_some(())?;
    // No thread runs the program's code during a pause.
    let cost = cost * (1.0 - paused_share(context));
    // However little the program works, its time says more than its allocations do.
    let cost = (cost * load_of(&busy)).max(cost.min(MIN_WAIT_SHARE));
    Some(
        finding
            .with("share", shown)
            .costing(if is_idle || is_sparse || mostly_waits.is_some() { cost.min(MIN_WAIT_SHARE) } else { cost })
            .warning_if(
                share >= MIN_WARNING_SHARE
                    && is_sure
                    && stands_alone
                    && !is_idle
                    && !is_beside_waits
                    && mostly_waits.is_none()
                    && worker.is_some(),
            ),
    )
}

fn is_sparse(samples: &Selection<'_>) -> bool {
    samples.count().is_some_and(|count| count < MIN_SAMPLES)
}

/// The share of one CPU that CPU samples keep busy, up to 1. It is 1 if that is not known.
fn load_of(busy: &Selection<'_>) -> f64 {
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

fn collecting<'a>(busy: &Selection<'a>) -> Selection<'a> {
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
