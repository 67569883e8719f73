//! The sentences that findings on a profile share. Each starts with a space, and is empty if it has nothing to say.

use itertools::Itertools;
use tracedrop_report::counted;
use tracedrop_trace::{MeasureKind, MeasureUnit, SampledRuntime};

use super::function::line_weights;
use super::groups::label;
use super::hot_spot::HotSpot;
use crate::blocks::samples::{noun, thread_name, weights_by};
use crate::derived::samples::{Activity, Selection};
use crate::producers::sampled::State;
use crate::stats::ratio;
use crate::wording::quoted;

/// Idle threads, cut stacks and other hot spots are mentioned from this share on.
const MIN_SHARE: f64 = 0.1;

/// A sampled share is never good to more than a whole percent.
pub fn whole_percent(share: f64) -> String {
    if share > 0.0 && share < 0.005 { "under 1%".to_owned() } else { format!("{:.0}%", 100.0 * share) }
}

/// Such as "the 2.98 s of CPU time" or "the 238 samples".
pub fn whole(samples: &Selection<'_>, adjective: &str) -> String {
    let (amount, noun) = (samples.format(samples.weight()), noun(samples.context, samples.measure));
    match samples.measure.unit {
        MeasureUnit::Count if samples.weight() == 1 && noun == "samples" => format!("the only {adjective}sample"),
        MeasureUnit::Count => format!("the {amount} {adjective}{noun}"),
        MeasureUnit::Unknown => format!("the {adjective}weight of {amount}"),
        _ if matches!(&*noun, "time" | "bytes") && adjective.is_empty() => format!("the {amount}"),
        _ => format!("the {amount} of {adjective}{noun}"),
    }
}

/// Half the width of a share's 95% interval, by Agresti and Coull, which holds near 0 and 1 too.
pub fn margin(share: f64, count: u64) -> f64 {
    let (count, share) = (count as f64 + 4.0, (share * count as f64 + 2.0) / (count as f64 + 4.0));
    2.0 * (share * (1.0 - share) / count).sqrt()
}

pub fn trust(samples: &Selection<'_>, share: f64) -> String {
    match samples.count() {
        Some(count) => {
            let points = (100.0 * margin(share, count)).ceil() as u64;
            format!(
                " With {}, the share is good to about {}.",
                counted(count, "sample"),
                counted(points, "percentage point")
            )
        }
        None if samples.measure.unit == MeasureUnit::Unknown => {
            " The file does not say whether its weights count samples, so the margin of error is unknown.".to_owned()
        }
        None => String::new(),
    }
}

pub fn caller(samples: &Selection<'_>, spot: &HotSpot) -> String {
    spot.caller.map_or(String::new(), |caller| format!(", called from {},", quoted(samples.name(caller))))
}

/// Where inside the function the weight is: in a callee, in the kernel or on one line.
pub fn inside(samples: &Selection<'_>, spot: &HotSpot, whole: i128) -> String {
    let own = samples.only(&|it| samples.owner(it) == Some(spot.function));
    if let Some(sentence) = in_kernel(&own, spot.total) {
        return sentence;
    }
    // All of a minified script is on line 1.
    let is_telling = |&((_, line), weight): &((_, u32), i128)| line > 1 && 2 * weight >= spot.total;
    let line = line_weights(samples, Some(spot.function)).first().copied().filter(is_telling);
    match (spot.callee, line) {
        // A callee that weighs more than the function's own work leads on to other functions of the program.
        (Some((callee, weight)), _) if weight <= spot.charged || samples.tree.is_own(callee) => {
            format!(
                " Its hottest callee is {}, with {}.",
                quoted(samples.name(callee)),
                whole_percent(ratio(weight, whole))
            )
        }
        (_, Some(((_, line), weight))) => format!(" Line {line} alone has {}.", whole_percent(ratio(weight, whole))),
        _ => String::new(),
    }
}

/// The kernel's share of `whole`, if that is most of it.
pub fn in_kernel(samples: &Selection<'_>, whole: i128) -> Option<String> {
    let weight = samples.only(&|it| samples.tree.nodes[it.node as usize].state == State::Kernel).weight();
    (2 * weight >= whole).then(|| format!(" Of that, {} is in the kernel.", whole_percent(ratio(weight, whole))))
}

/// The value of a label that most of a function's weight has.
pub fn main_label(samples: &Selection<'_>, function: usize, key: &str) -> Option<String> {
    let own = samples.only(&|it| samples.owner(it) == Some(function));
    let (value, weight) = weights_by(&own, &|it| label(samples, it, key)).into_iter().next()?;
    (2 * weight >= own.weight()).then(|| quoted(&value))
}

pub fn runners_up(samples: &Selection<'_>, others: &[HotSpot]) -> String {
    let whole = samples.weight();
    let named = others.iter().filter(|it| ratio(it.charged, whole) >= MIN_SHARE);
    let named = named
        .map(|it| format!("{} with {}", quoted(samples.name(it.function)), whole_percent(ratio(it.charged, whole))));
    match named.collect_vec().as_slice() {
        [] => String::new(),
        [only] => format!(" Next comes {only}."),
        several => format!(" Next come {}.", several.join(" and ")),
    }
}

/// How much was set aside as idle.
pub fn idle(all: &Selection<'_>) -> String {
    let busy = all.busy();
    let share = 1.0 - ratio(busy.weight(), all.weight());
    if share < MIN_SHARE || all.measure.kind == MeasureKind::Blocked {
        return String::new();
    }
    let by_thread = |samples| weights_by(samples, &|it| thread_name(all.context, it));
    let (threads, busy) = (by_thread(all), by_thread(&busy));
    let working = busy.iter().filter(|(_, weight)| ratio(*weight, threads[0].1) >= MIN_SHARE).count();
    let (share, whole) = (whole_percent(share), whole(all, ""));
    match threads.len() {
        count if count > working && count > 1 => {
            format!(
                " Idle or waiting threads make up {share} of {whole} and are set aside: {} of {count} threads hardly run.",
                count - working
            )
        }
        _ if all.stacks.iter().any(|it| it.activity == Activity::Waiting) => {
            format!(" The program is idle or waiting for {share} of {whole}, which is set aside.")
        }
        _ => format!(" The program is idle for {share} of {whole}, which is set aside."),
    }
}

/// .NET stops a thread for a sample only at certain places, such as where it returns from native code. It may
/// also fail to mark the samples of running threads.
pub fn safepoint_bias(samples: &Selection<'_>, spot: &HotSpot) -> String {
    let is_clock =
        |(callee, _)| ["Stopwatch.", "DateTime.", ".get_TickCount"].iter().any(|it| samples.name(callee).contains(it));
    if samples.tree.functions[spot.function].runtime == SampledRuntime::DotNet && spot.callee.is_some_and(is_clock) {
        " .NET takes a sample at the next safepoint, so a call that reads the clock may get the time of the code before it.".to_owned()
    } else if spot.callee.is_none() && samples.context.trace.sources.iter().any(|it| it.fact("marks").is_some()) {
        " This trace does not mark which threads run. If this function calls native code itself, it may only be waiting there.".to_owned()
    } else {
        String::new()
    }
}

/// A library without frame pointers hides the function that calls it, and ends the stack before the thread's start.
pub fn hidden_caller(samples: &Selection<'_>, spot: &HotSpot) -> String {
    let (trace, tree) = (samples.context.trace, samples.tree);
    let symbol = |function| tree.symbol(trace, function);
    let callee = spot.callee.filter(|&(callee, _)| symbol(callee).is_in_system_library());
    let is_perf = trace.sources.iter().any(|source| source.format == "perf-script");
    match callee.filter(|_| is_perf && !(0..tree.functions.len()).any(|it| symbol(it).starts_thread())) {
        Some((callee, _)) => format!(
            " The system library of {} seems to lack frame pointers, so its real caller may be a function that {} calls. \
             Record with --call-graph dwarf to be sure.",
            quoted(samples.name(callee)),
            quoted(samples.name(spot.function))
        ),
        None => String::new(),
    }
}

/// V8 charges an allocation or a built-in function's time to the optimised function, whatever was inlined into that function.
pub fn inlining(samples: &Selection<'_>, spot: &HotSpot) -> String {
    let (tree, symbol) = (samples.tree, |function| samples.tree.symbol(samples.context.trace, function));
    if tree.functions[spot.function].runtime != SampledRuntime::JavaScript || !symbol(spot.function).is_anonymous() {
        return String::new();
    }
    let is_node = (0..tree.functions.len()).any(|function| symbol(function).file.starts_with("node:"));
    let cure = if is_node { ", which node --no-turbo-inlining --no-maglev-inlining prevents" } else { "" };
    format!(" V8 may have inlined the real source into this function{cure}.")
}

/// Why the callers cannot be trusted.
pub fn stack_faults(samples: &Selection<'_>) -> String {
    let (nodes, whole) = (&samples.tree.nodes, samples.weight());
    let cut = ratio(samples.only(&|it| it.tag.is_cut).weight(), whole);
    let alone = ratio(samples.only(&|it| nodes[it.node as usize].parent == 0).weight(), whole);
    let has_stacks = samples
        .tree
        .functions
        .first()
        .is_some_and(|it| matches!(it.runtime, SampledRuntime::JavaScript | SampledRuntime::Jvm));
    match () {
        () if alone > 0.99 && nodes.len() > 3 && !has_stacks => {
            " The profile has no callers: record it with call stacks, as with perf's -g.".to_owned()
        }
        () if cut >= MIN_SHARE => format!(
            " The profiler cut {} of the stacks short, so the totals of outer functions are too low.",
            whole_percent(cut)
        ),
        () => String::new(),
    }
}
