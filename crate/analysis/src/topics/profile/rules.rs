//! What does each measure of a profile point to?

use tracedrop_report::{Chart, Finding, Link};
use tracedrop_trace::{MeasureKind, MeasureUnit, SampledRuntime};

use super::hot_spot::{HotSpot, deepest_holding, heaviest, hot_spots};
use super::sentences::{self, duration, margin, ratio, whole, whole_percent};
use super::{FUNCTIONS, OWN_FUNCTIONS, SECTION, groups, own_functions_chart};
use crate::Context;
use crate::blocks::samples::{FUNCTION, FUNCTION_FIGURES, MEASURE, noun, weights_by};
use crate::derived::samples::{Activity, MeasureSpec, Selection};
use crate::producers::sampled::{Origin, State};
use crate::rule::{Rule, Severity};
use crate::wording::{percent, quoted, time};

/// A function with this share is a hot spot.
const MIN_SHARE: f64 = 0.1;
/// A hot spot with this share is a warning, if the margin of error leaves it most of that share.
const MIN_WARNING_SHARE: f64 = 0.4;
/// Another measure gets a finding if one function has this share of it, and it rests on this many samples.
const MIN_OTHER_SHARE: f64 = 0.3;
const MIN_OTHER_SAMPLES: u64 = 30;
/// Allocations and events are causes of cost, not a cost, so their findings follow those about time.
const COST_OF_OTHER_MEASURE: f64 = 0.09;
/// Waits are reported from this share of the recording's duration on, and warned of from the second.
const MIN_WAIT_SHARE: f64 = 0.1;
const MIN_WARNING_WAIT_SHARE: f64 = 0.5;
/// One function's waits are the verdict if they are this many times all work.
const MIN_WAIT_TO_WORK: f64 = 1.5;
const MIN_COLLECTOR_SHARE: f64 = 0.1;
const MIN_WARNING_COLLECTOR_SHARE: f64 = 0.3;
const MIN_STUCK_THREADS: i128 = 100;
/// A leaked connection leaves several threads behind, such as a reader and a writer.
const MAX_STUCK_PLACES: usize = 4;
const MOST: f64 = 0.5;

const OPTIMISE: &str =
    "Make this function do less work, or call it less often. Its hot lines and callees show where the work is.";
const CALL_LESS: &str =
    "Call this library function less often, such as by keeping its result, or use a cheaper way to the same result.";
const UNBLOCK: &str =
    "This synchronous call blocks the event loop. Use its asynchronous form, or move the work to a worker thread.";
const SYMBOLS: &str = "Record again with symbols: build with debug information and do not strip the program. With samply, save with --presymbolicate.";
const RUNDOWN: &str =
    "Record again with the rundown switched on, and let the session end before the process is killed.";

pub const RULES: &[Rule] = &[
    Rule::new("profile.no_names", Severity::ByCost, no_names)
        .fires_when(|| format!(
            "Code whose functions have no names has {} of the busy samples, and weighs at least half as much as the hot spot. \
             If such code has {} of the busy samples, the rule always fires, and warns.",
            percent(MIN_SHARE), percent(MOST)
        ))
        .advising(&[SYMBOLS, RUNDOWN])
        .replacing(&["profile.hot_spot"]),
    Rule::new("profile.lock", Severity::ByCost, lock)
        .fires_when(|| format!(
            "Threads wait at one function's locks or channels for {} of the recording, or the profile is one of waits. \
             A wait for a lock is a warning from {} on. Threads that wait for work or for other threads do not count.",
            percent(MIN_WAIT_SHARE), percent(MIN_WARNING_WAIT_SHARE)
        ))
        .advising(&["Hold this lock for less time, move slow calls out of it, or split the data among several locks."])
        .showing(chart),
    Rule::new("profile.waiting", Severity::ByCost, waiting)
        .fires_when(|| format!(
            "In a wall profile, one function sleeps or waits for answers {MIN_WAIT_TO_WORK} times as long as all threads work."
        ))
        .advising(&["Faster code will not help. Wait less often, overlap the waits, or speed up what this function waits for."])
        .showing(chart),
    Rule::new("profile.hot_spot", Severity::ByCost, hot_spot)
        .fires_when(|| format!(
            "One of the program's own functions has {} of the busy samples, with the library functions that it calls. From {} \
             on this is a warning, unless there are few samples or the trace also has spans.",
            percent(MIN_SHARE), percent(MIN_WARNING_SHARE)
        ))
        .advising(&[OPTIMISE, CALL_LESS, UNBLOCK])
        .replacing(&["spans.most_time"])
        .showing(chart),
    Rule::new("profile.stuck_threads", Severity::ByCost, stuck_threads)
        .fires_when(|| format!(
            "The profile lists threads or goroutines. It is a warning if up to {MAX_STUCK_PLACES} functions have {MIN_STUCK_THREADS} of them each, and together {} of all.",
            percent(MOST)
        ))
        .advising(&["Take another profile later. If the number grows, give these waits a timeout or a context that ends them."])
        .showing(chart),
    Rule::new("profile.memory", Severity::ByCost, |context| leader(context, MeasureKind::InUse, "holds"))
        .fires_when(|| other_measure("the memory in use"))
        .advising(&["Check what keeps this function's objects alive, and bound it. Compare with a later profile to tell a leak from a cache."])
        .showing(chart),
    Rule::new("profile.allocation", Severity::ByCost, |context| leader(context, MeasureKind::Allocated, "accounts for"))
        .fires_when(|| other_measure("the allocations") + " A JVM thread's first allocation sample is left out, since it may hold all that came before the recording.")
        .advising(&["Reuse this function's buffers and objects, so that the collector has less to do."])
        .showing(chart),
    Rule::new("profile.events", Severity::ByCost, |context| leader(context, MeasureKind::Events, "causes"))
        .fires_when(|| other_measure("another event, such as page faults"))
        .advising(&["Look at this function's hot lines and callees for this measure."])
        .showing(chart),
    Rule::new("profile.slow_io", Severity::ByCost, slow_io)
        .fires_when(|| format!("One function's recorded reads or writes take {} of the recording.", percent(MIN_WAIT_SHARE)))
        .advising(&["If this function is on a request's path, batch its calls or overlap them."])
        .showing(chart),
    Rule::new("profile.collector", Severity::ByCost, collector)
        .fires_when(|| format!(
            "Garbage collection and allocation have {} of the busy samples. From {} on this is a warning.",
            percent(MIN_COLLECTOR_SHARE), percent(MIN_WARNING_COLLECTOR_SHARE)
        ))
        .advising(&["Allocate less. An allocation profile names the functions that make the garbage."]),
    Rule::new("profile.label", Severity::ByCost, label)
        .fires_when(|| format!("One value of a label, such as a route, has {} of the time.", percent(MOST))),
    Rule::new("profile.healthy", Severity::AllClear, flat)
        .fires_when(|| format!("No function of the program has {} of the busy samples.", percent(MIN_SHARE))),
];

fn other_measure(what: &str) -> String {
    format!(
        "The profile measures {what}. If that is not the default measure, one function must have {} of it, in at least \
         {MIN_OTHER_SAMPLES} samples.",
        percent(MIN_OTHER_SHARE)
    )
}

fn is_default(samples: &Selection<'_>) -> bool {
    MeasureSpec::all(samples.context)[0] == samples.measure
}

/// The default measure if it is of one of these kinds. Otherwise, the first such measure that is not a count.
fn of_kind<'a>(context: Context<'a>, kinds: &[MeasureKind]) -> Option<Selection<'a>> {
    let all = MeasureSpec::all(context).into_iter().enumerate().filter(|(_, it)| kinds.contains(&it.kind));
    let (_, measure) = all.min_by_key(|&(index, it)| (index > 0, it.unit == MeasureUnit::Count))?;
    Some(Selection::new(context, measure)).filter(|samples| samples.weight() > 0)
}

fn sampled_time(context: Context<'_>) -> Option<Selection<'_>> {
    of_kind(context, &[MeasureKind::Cpu, MeasureKind::Wall, MeasureKind::Unknown])
}

fn on_function(samples: &Selection<'_>, spot: &HotSpot, title: String, text: String) -> Finding {
    let (name, measure) = (samples.name(spot.function), &samples.context.trace.names[samples.measure.name]);
    let link = Link::to(SECTION.id, FUNCTION_FIGURES).choosing(MEASURE, measure).choosing(FUNCTION, name);
    let finding = Finding::new(title, text, link).with("name", name).with("measure", measure);
    finding.with("charged", samples.cell(spot.charged)).with("total", samples.cell(spot.total))
}

fn chart(context: Context<'_>, finding: &Finding) -> Option<Chart> {
    let name = finding.link.choices.get(MEASURE)?.first()?;
    let measure = MeasureSpec::all(context).into_iter().find(|it| &context.trace.names[it.name] == name)?;
    let (all, is_of_waits) = (Selection::new(context, measure), finding.rule == "profile.waiting");
    own_functions_chart(&if is_of_waits { all.only(&|it| it.activity != Activity::Idle) } else { all.busy() })
}

/// The share to give a function. If the program's other functions add much to its total, a sentence says so apart.
fn share_and_callees(spot: &HotSpot, weight: i128) -> (f64, String) {
    let (share, total) = (ratio(spot.charged, weight), ratio(spot.total, weight));
    if total - share < MIN_SHARE {
        return (total, String::new());
    }
    (share, format!(" With the program's other functions that it calls, it has {}.", whole_percent(total)))
}

fn hot_spot(context: Context<'_>) -> Option<Finding> {
    let all = sampled_time(context)?;
    let busy = all.busy();
    let (spots, weight) = (hot_spots(&busy, 3), busy.weight());
    let (spot, others) = spots.split_first().filter(|(first, _)| ratio(first.charged, weight) >= MIN_SHARE)?;
    let (name, share) = (quoted(busy.name(spot.function)), ratio(spot.charged, weight));
    let (shown, with_callees) = share_and_callees(spot, weight);
    let idle = sentences::idle(&all);
    let of_whole = whole(&busy, if weight < all.weight() { "busy " } else { "" });
    let of_all = match ratio(weight, all.weight()) {
        busy_share if !idle.is_empty() => format!(", and {} of the whole profile", whole_percent(shown * busy_share)),
        _ => String::new(),
    };
    let text = [
        format!("{name}{} takes {} of {of_whole}{of_all}.", sentences::caller(&busy, spot), whole_percent(shown)),
        with_callees,
        sentences::inside(&busy, spot, weight),
        sentences::runners_up(&busy, others),
        idle,
        sentences::stack_faults(&busy),
        sentences::trust(&busy, shown),
    ];
    let library = spot.callee.filter(|&(callee, weight)| !busy.tree.is_own(callee) && 2 * weight > spot.total);
    let advice = match library.map(|(callee, _)| busy.tree.symbol(context.trace, callee)) {
        Some(callee) if callee.bare_name().ends_with("Sync") && callee.file.starts_with("node:") => UNBLOCK,
        Some(_) => CALL_LESS,
        None => OPTIMISE,
    };
    let is_sure = busy.count().is_none_or(|count| margin(share, count) <= MIN_WARNING_SHARE / 2.0);
    // Spans have rules that know whether this much time is a problem.
    let stands_alone = context.analyzer.has_only_gc_pauses() && is_default(&all);
    let finding = on_function(&busy, spot, format!("{name} is the hot spot."), text.concat()).advising(advice);
    let waited = all.only(&|it| it.activity == Activity::Waiting).weight();
    let cost =
        if waited as f64 >= MIN_WAIT_TO_WORK * weight as f64 { ratio(spot.charged, weight + waited) } else { share };
    Some(finding.with("share", shown).costing(cost).warning_if(share >= MIN_WARNING_SHARE && is_sure && stands_alone))
}

fn flat(context: Context<'_>) -> Option<Finding> {
    let all = sampled_time(context).filter(|it| is_default(it) && no_names(context).is_none())?;
    let busy = all.busy();
    let (top, weight) = (hot_spots(&busy, 1).pop(), busy.weight());
    let link = Link::to(SECTION.id, OWN_FUNCTIONS);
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

fn no_names(context: Context<'_>) -> Option<Finding> {
    let all = sampled_time(context)?;
    let (busy, tree) = (all.busy(), all.tree);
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
        SampledRuntime::DotNet => ("No method can be named, because the trace has no rundown.", RUNDOWN),
        _ => ("These functions have no names, because their symbols were stripped or were not saved.", SYMBOLS),
    };
    let (name, of_whole) = (quoted(busy.name(top)), whole(&busy, ""));
    let wall = of_kind(context, &[MeasureKind::Wall]).map_or(String::new(), |wall| sentences::idle(&wall));
    let text = format!("{name} has {} of {of_whole}. {cause}{wall}", whole_percent(ratio(weight, busy.weight())));
    let finding = Finding::new("The hottest code has no function names.", text, Link::to(SECTION.id, FUNCTIONS));
    let finding = finding.advising(advice).with("name", busy.name(top)).with("share", share).costing(share);
    let is_hot_spot = share >= MIN_SHARE && hot_spots(&busy, 1).iter().all(|spot| 2 * weight >= spot.charged);
    (share >= MOST || is_hot_spot).then(|| finding.warning_if(share >= MOST && context.analyzer.has_only_gc_pauses()))
}

fn lock(context: Context<'_>) -> Option<Finding> {
    let Some(all) = of_kind(context, &[MeasureKind::Blocked]) else { return lock_in_wall_profile(context) };
    let at_locks = all.busy();
    let is_lock = ratio(at_locks.weight(), all.weight()) >= MIN_SHARE;
    let samples = if is_lock { &at_locks } else { &all };
    let spot = hot_spots(samples, 1).pop()?;
    let (name, amount, share) =
        (quoted(all.name(spot.function)), all.format(spot.charged), ratio(spot.charged, all.weight()));
    let callee = spot.callee.map(|(callee, _)| all.name(callee));
    let lock = sentences::main_label(samples, spot.function, "lock").map(|class| format!("the lock {class}"));
    let place = lock.or(callee.map(quoted)).unwrap_or_else(|| "a lock".to_owned());
    let of_all = format!("{} of all {}", whole_percent(share), noun(context, all.measure));
    let mut text = match callee {
        Some(callee) if callee.ends_with("nlock") => {
            format!("The mutex that {name} releases made others wait for {amount}, which is {of_all}.")
        }
        _ => format!("In {name}, threads were blocked at {place} for {amount}, which is {of_all}."),
    };
    let length = duration(context).filter(|_| all.measure.unit == MeasureUnit::Nanoseconds);
    text.extend(length.map(|length| format!(" The recording lasts {}.", time(length))));
    if let Some(cpu) = sampled_time(context).map(|it| it.busy()) {
        let share = ratio(cpu.by_function()[spot.function].total, cpu.weight());
        text.extend((share >= MOST).then(|| {
            format!(
                " The same function has {} of {}, which suggests that it works while it holds the lock.",
                whole_percent(share),
                whole(&cpu, "")
            )
        }));
    }
    let cost = length.map_or(share, |length| ratio(spot.charged, length.0.into()));
    let title = if is_lock {
        format!("Threads contend for a lock in {name}.")
    } else {
        format!("Threads wait most in {name}.")
    };
    let finding = on_function(&all, &spot, title, text).with("share", share).costing(cost);
    (cost >= MIN_WAIT_SHARE || is_default(&all)).then(|| finding.warning_if(is_lock && cost >= MIN_WARNING_WAIT_SHARE))
}

fn lock_in_wall_profile(context: Context<'_>) -> Option<Finding> {
    let all = of_kind(context, &[MeasureKind::Wall, MeasureKind::Unknown])?;
    let busy = all.busy();
    let spot = hot_spots(&all.only(&|it| it.activity == Activity::Locked), 1).pop()?;
    let (name, share) = (quoted(all.name(spot.function)), ratio(spot.charged, busy.weight()));
    let running = hot_spots(&all.only(&|it| it.activity == Activity::Running), 1).pop().map_or(String::new(), |it| {
        format!(
            " The threads run most in {}, with {}.",
            quoted(all.name(it.function)),
            whole_percent(ratio(it.total, busy.weight()))
        )
    });
    let text = format!(
        "In {name}, threads are blocked on a lock for {} of {}.{running}{}{}",
        whole_percent(share),
        whole(&busy, "busy "),
        sentences::idle(&all),
        sentences::trust(&busy, share)
    );
    let finding = on_function(&all, &spot, format!("Threads contend for a lock in {name}."), text).with("share", share);
    // The function's samples are also a hot spot, which says less.
    (share >= MIN_SHARE).then(|| finding.costing(share + MIN_SHARE).warning_if(share >= MIN_WARNING_SHARE))
}

fn waiting(context: Context<'_>) -> Option<Finding> {
    let all = of_kind(context, &[MeasureKind::Wall, MeasureKind::Unknown])?;
    let (spot, work) = (hot_spots(&all.only(&|it| it.activity == Activity::Waiting), 1).pop()?, all.busy().weight());
    let active = all.only(&|it| it.activity != Activity::Idle);
    let (name, share) = (quoted(all.name(spot.function)), ratio(spot.charged, active.weight()));
    let text = format!(
        "{name}{} waits in {} for {} of {}. All work together takes {}.{}",
        sentences::caller(&all, &spot),
        spot.callee.map_or("a library".to_owned(), |(callee, _)| quoted(all.name(callee))),
        whole_percent(share),
        whole(&active, ""),
        whole_percent(ratio(work, active.weight())),
        sentences::trust(&active, share)
    );
    let finding = on_function(&all, &spot, format!("The program mostly waits in {name}."), text).with("share", share);
    (spot.charged as f64 >= MIN_WAIT_TO_WORK * work as f64).then(|| finding.costing(share).warning_if(is_default(&all)))
}

fn stuck_threads(context: Context<'_>) -> Option<Finding> {
    let all = of_kind(context, &[MeasureKind::Threads])?;
    let spots = hot_spots(&all, MAX_STUCK_PLACES);
    let (spot, piles) = (spots.first()?, spots.iter().filter(|it| it.charged >= MIN_STUCK_THREADS));
    let (name, share, threads) =
        (quoted(all.name(spot.function)), ratio(spot.charged, all.weight()), noun(context, all.measure));
    let place = match spot.callee.map(|(callee, _)| all.name(callee)) {
        Some(callee) if callee.starts_with("runtime.chanrecv") => ", blocked on a channel receive".to_owned(),
        Some(callee) if callee.starts_with("runtime.chansend") => ", blocked on a channel send".to_owned(),
        callee => callee.map_or(String::new(), |callee| format!(", inside {}", quoted(callee))),
    };
    let is_many = ratio(piles.clone().map(|it| it.charged).sum(), all.weight()) >= MOST;
    let mut text = format!("{} of {} are in {name}{place}.", all.format(spot.charged), whole(&all, ""));
    for other in piles.skip(1) {
        text += &format!(" Another {} are in {}.", all.format(other.charged), quoted(all.name(other.function)));
    }
    let title = if is_many {
        text += " So many in one place suggest a leak.";
        format!("Many {threads} are stuck in {name}.")
    } else if spot.charged >= MIN_STUCK_THREADS {
        format!("The largest group of {threads} is in {name}.")
    } else {
        format!("No pile of {threads} has built up.")
    };
    Some(on_function(&all, spot, title, text).with("share", share).costing(share).warning_if(is_many))
}

/// The function that has most of a measure other than time.
fn leader(context: Context<'_>, kind: MeasureKind, verb: &str) -> Option<Finding> {
    let mut samples = of_kind(context, &[kind])?;
    let left_out = samples.drop_first_jvm_allocations();
    let (spots, weight) = (hot_spots(&samples, 3), samples.weight());
    let (spot, others) = spots.split_first()?;
    let (name, (share, with_callees)) = (quoted(samples.name(spot.function)), share_and_callees(spot, weight));
    let class = sentences::main_label(&samples, spot.function, "class");
    let text = [
        format!(
            "{name}{} {verb} {} of {}.",
            sentences::caller(&samples, spot),
            whole_percent(share),
            whole(&samples, "")
        ),
        with_callees,
        class.map_or_else(|| sentences::inside(&samples, spot, weight), |class| format!(" Most of that is {class}.")),
        sentences::runners_up(&samples, others),
        if ratio(left_out, weight) < 0.01 {
            String::new()
        } else {
            format!(" Each thread's first sample is left out, which is {} in all.", samples.format(left_out))
        },
        sentences::trust(&samples, share),
    ];
    let how_much = if share >= MOST { "most" } else { "the largest part" };
    let title = format!("{name} {verb} {how_much} of the {}.", noun(context, samples.measure));
    let finding = on_function(&samples, spot, title, text.concat()).with("share", share);
    if is_default(&samples) {
        return Some(
            finding.costing(share.max(MIN_SHARE)).warning_if(ratio(spot.charged, weight) >= MIN_WARNING_SHARE),
        );
    }
    let is_sure = samples.count().is_none_or(|count| count >= MIN_OTHER_SAMPLES);
    (share >= MIN_OTHER_SHARE && is_sure).then(|| finding.costing(COST_OF_OTHER_MEASURE))
}

fn slow_io(context: Context<'_>) -> Option<Finding> {
    let measures = MeasureSpec::all(context)
        .into_iter()
        .filter(|it| (it.kind, it.unit) == (MeasureKind::Io, MeasureUnit::Nanoseconds));
    let (all, length) =
        (measures.map(|it| Selection::new(context, it)).max_by_key(Selection::weight)?, duration(context)?);
    let spot = hot_spots(&all, 1).pop()?;
    let (name, share) = (quoted(all.name(spot.function)), ratio(spot.charged, length.0.into()));
    let subject = ["path", "peer"].iter().find_map(|key| sentences::main_label(&all, spot.function, key));
    let text = format!(
        "{name} waits {} in {} calls{}, in a recording of {}. Only calls above the recorder's threshold are counted.",
        all.format(spot.charged),
        context.trace.names[all.measure.name].replace('_', " "),
        subject.map_or(String::new(), |subject| format!(" on {subject}")),
        time(length)
    );
    let finding = on_function(&all, &spot, format!("{name} waits for I/O."), text).with("share", share);
    (share >= MIN_WAIT_SHARE).then(|| finding.costing(share).warning_if(share >= MIN_WARNING_WAIT_SHARE))
}

fn collector(context: Context<'_>) -> Option<Finding> {
    let busy = sampled_time(context)?.busy();
    let collecting = busy.only(&|it| busy.tree.nodes[it.node as usize].state == State::Collecting);
    let share = ratio(collecting.weight(), busy.weight());
    let top = heaviest(collecting.charged().into_iter().enumerate()).filter(|_| share >= MIN_COLLECTOR_SHARE);
    let allocator =
        top.map_or(String::new(), |(function, _)| format!(" {} allocates most.", quoted(busy.name(function))));
    let what = if top.is_some() { "Garbage collection and allocation take" } else { "Garbage collection takes" };
    let text = format!("{what} {} of {}.{allocator}", whole_percent(share), whole(&busy, ""));
    let finding = Finding::new("Garbage collection takes a large share.", text, Link::to(SECTION.id, FUNCTIONS))
        .with("share", share);
    // It is the effect of what some function does, so a hot spot of the same size comes first.
    let finding = finding
        .costing(share / 2.0)
        .warning_if(share >= MIN_WARNING_COLLECTOR_SHARE && context.analyzer.has_only_gc_pauses());
    (share >= MIN_COLLECTOR_SHARE).then_some(finding)
}

fn label(context: Context<'_>) -> Option<Finding> {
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
