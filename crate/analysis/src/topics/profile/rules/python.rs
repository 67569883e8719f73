//! Do a Python program's threads work or wait? py-spy's files do not say whether waits were sampled, and a call of a
//! function in C, such as a sleep or a lock, has no frame.

use rustc_hash::FxHashSet;
use tracedrop_report::Finding;
use tracedrop_trace::MeasureKind;

use super::super::function::line_weights;
use super::super::hot_spot::{HotSpot, heaviest, hot_spots};
use super::super::sentences::{self, whole, whole_percent};
use super::idleness::longest_thread;
use super::{MIN_OTHER_SAMPLES, MIN_PEER_SHARE, MIN_WARNING_SHARE, MOST, chart, on_function, sampled_time};
use crate::Context;
use crate::blocks::samples::{thread_name, weights_by};
use crate::derived::samples::{Activity, Selection};
use crate::rule::{Rule, Severity};
use crate::stats::ratio;
use crate::wording::{percent, quoted};

/// A thread also has a sample or two as it starts.
const MIN_PARKED_SHARE: f64 = 0.97;
const MIN_THREADS_AT_ONCE: f64 = 1.5;

pub const CROWDED_LINE: Rule = Rule::new("profile.crowded_line", Severity::ByCost, crowded_line)
    .fires_when(|| {
        format!(
            "In a profile of Python that samples waits, one line has {} of the busy samples, and {MIN_THREADS_AT_ONCE} \
             threads of one process are on it at once. This is no warning, because a lock and a sleep look the same.",
            percent(MIN_WARNING_SHARE)
        )
    })
    .advising(&[
        "Read that line. If it takes a lock, hold the lock for less time. If it computes, use processes in place of threads. \
         If it sleeps, or calls C code that releases the GIL, the threads overlap as intended.",
    ])
    .overruling(&["profile.hot_spot"])
    .showing(chart);

fn is_python(all: &Selection<'_>, spot: &HotSpot) -> bool {
    all.tree.symbol(all.context.trace, spot.function).source_file().ends_with(".py")
}

fn is_python_leaf(all: &Selection<'_>, spot: &HotSpot) -> bool {
    is_python(all, spot) && spot.callee.is_none()
}

/// Even without `--idle`, a thread is sampled in a wait while it wakes up. So some thread must wait for much of the run.
fn samples_waits(all: &Selection<'_>) -> bool {
    let waits = all.only(&|it| matches!(it.activity, Activity::Idle | Activity::Waiting));
    ratio(longest_thread(&waits), longest_thread(all)) >= MOST
}

/// Whether a function that may hide a sleep has all of its threads' samples, and has them on one line.
pub fn is_parked(all: &Selection<'_>, spot: &HotSpot) -> bool {
    if !is_python_leaf(all, spot) {
        return false;
    }
    let own = all.only(&|it| all.owner(it) == Some(spot.function));
    let threads: FxHashSet<_> = own.stacks.iter().map(|it| it.tag).collect();
    let of_threads = all.only(&|it| threads.contains(it.tag)).weight();
    let line = line_weights(&own, Some(spot.function)).first().map_or(0, |it| it.1);
    // Python's threads take turns, so two of them are only sampled all the time if waits are sampled.
    let others = weights_by(&all.only(&|it| !threads.contains(it.tag)), &|it| thread_name(all.context, it));
    let has_peer = others.first().is_some_and(|it| ratio(it.1 * threads.len() as i128, of_threads) >= MIN_PEER_SHARE);
    ratio(line, of_threads) >= MIN_PARKED_SHARE && (has_peer || samples_waits(all))
}

/// A sentence on what the profile may hide: a wait in the hot spot, or all waits.
pub fn doubt_about_waits(all: &Selection<'_>, spot: &HotSpot) -> String {
    let (is_leaf, has_waits) = (is_python_leaf(all, spot), all.busy().weight() < all.weight());
    let is_open = all.measure.kind == MeasureKind::Unknown && all.duration().is_none() && is_python(all, spot);
    match samples_waits(all) || !is_open {
        true if is_leaf && has_waits => {
            " Some samples are of waits, and a call such as time.sleep has no frame, so this code may only be waiting."
        }
        true => "",
        false if is_leaf && has_waits => {
            " If py-spy ran with --idle, this code may only be waiting, because a call such as time.sleep has no frame. \
             Without --idle, waits are missing."
        }
        false => " Waits may be missing, as they are from py-spy without --idle, and may take most of the run.",
    }
    .to_owned()
}

/// A sentence on a function that asyncio's loop calls.
pub fn event_loop(busy: &Selection<'_>, spot: &HotSpot) -> String {
    let on_loop = || busy.under(&|name| name.ends_with("_run_once")).by_function()[spot.function].total;
    if is_python(busy, spot) && 2 * on_loop() > spot.total {
        " It runs on asyncio's event loop, so no other task runs meanwhile.".to_owned()
    } else {
        String::new()
    }
}

fn crowded_line(context: Context<'_>) -> Option<Finding> {
    let all = sampled_time(context).filter(|all| all.thread_count() > 1 && samples_waits(all))?;
    let busy = all.busy();
    let spot = hot_spots(&busy, 1).pop().filter(|it| is_python(&all, it))?;
    let &((_, line), weight) = line_weights(&busy, Some(spot.function)).first()?;
    let share = ratio(weight, busy.weight());
    (share >= MIN_WARNING_SHARE && busy.count().is_none_or(|it| it >= MIN_OTHER_SAMPLES)).then_some(())?;
    // Each process has a GIL and locks of its own.
    let function = |node: u32| all.tree.function_at(node);
    let on_line = busy.only(&|it| it.line == line && function(it.node) == Some(spot.function));
    let (pid, in_process) = weights_by(&on_line, &|it| Some(context.trace.names[it.tag.pid].to_owned())).remove(0);
    let process = all.only(&|it| context.trace.names[it.tag.pid] == pid);
    let length = longest_thread(&process);
    let at_once = Some(ratio(in_process, length)).filter(|&it| it >= MIN_THREADS_AT_ONCE)?;
    let name = quoted(all.name(spot.function));
    let callee =
        heaviest(process.callees(spot.function).into_iter().enumerate()).filter(|it| ratio(it.1, length) >= MOST);
    let callee = callee.map(|(callee, weight)| {
        format!(" Meanwhile {} has {:.1} threads on average.", quoted(all.name(callee)), ratio(weight, length))
    });
    let text = format!(
        "On average {at_once:.1} threads at once are on line {line} of {name}, which is {} of {}. Only one thread runs \
         Python at a time, so the others wait there for a lock, for the GIL, or in a call that has no frame.{}{}",
        whole_percent(share),
        whole(&busy, "busy "),
        callee.unwrap_or_default(),
        sentences::trust(&busy, share)
    );
    let finding = on_function(&busy, &spot, format!("Several threads wait on one line of {name}."), text);
    Some(finding.with("line", line).with("at_once", at_once).with("share", share).costing(share))
}
