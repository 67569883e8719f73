//! What does each measure of a profile point to?

mod busy;
mod coverage;
mod dotnet_threads;
mod exceptions;
mod file_calls;
mod hot_function;
mod idleness;
mod imports;
mod jvm_load;
mod jvm_threads;
mod lost_callers;
mod other_measures;
mod process_starts;
mod python;
mod snapshots;
pub mod stuck_threads;
mod waits;

use tracedrop_report::{Chart, Finding, Link, Table};
use tracedrop_trace::{GcRun, MeasureKind, MeasureUnit};

use super::hot_spot::HotSpot;
use super::sentences::whole_percent;
use super::{SECTION, key_figures, own_functions_chart};
use crate::Context;
use crate::blocks::samples::{FUNCTION, FUNCTION_FIGURES, MEASURE};
use crate::derived::samples::{Activity, MeasureSpec, Selection};
use crate::rule::{Rule, Severity};
use crate::stats::ratio;
use crate::wording::{percent, time};
use busy::{collector, flat, label, no_names};
use other_measures::leader;
use waits::{lock, pinned, slow_io, waiting};

/// A function with this share is a hot spot.
const MIN_SHARE: f64 = 0.1;
/// Any function may lead among fewer samples.
const MIN_SAMPLES: u64 = 10;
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
/// Work that takes less of the recording's duration is no cost to speak of.
const MIN_SHARE_OF_DURATION: f64 = 0.05;
const MOST: f64 = 0.5;
/// A thread or a function with this share of the samples of another is sampled for about as long.
const MIN_PEER_SHARE: f64 = 0.9;

const SYMBOLS: &str = "Record again with symbols: build with debug information and do not strip the program. With samply, save with --presymbolicate.";
const RUNDOWN: &str =
    "Record again with the rundown switched on, and let the session end before the process is killed.";

pub const RULES: &[Rule] = &[
    coverage::RULE,
    snapshots::RULE,
    exceptions::RULE,
    jvm_threads::DEADLOCK,
    jvm_threads::BLOCKED,
    jvm_threads::GROWTH,
    jvm_threads::FUTURES,
    file_calls::RULE,
    dotnet_threads::BLOCKED_POOL,
    dotnet_threads::FINALIZERS,
    dotnet_threads::NATIVE,
    lost_callers::RULE,
    process_starts::RULE,
    imports::RULE,
    python::CROWDED_LINE,
    Rule::new("profile.no_names", Severity::ByCost, no_names)
        .fires_when(|| format!(
            "Code whose functions have no names has {} of the busy samples, and weighs at least half as much as the hot spot. \
             If such code has {} of the busy samples, the rule always fires. It then warns, unless there are under {MIN_OTHER_SAMPLES} samples.",
            percent(MIN_SHARE), percent(MOST)
        ))
        .advising(&[SYMBOLS, RUNDOWN])
        .replacing(&["profile.hot_spot"]),
    Rule::new("profile.lock", Severity::ByCost, lock)
        .fires_when(|| format!(
            "Threads wait at one function's locks or channels for {} of the recording, or the profile is one of waits. \
             A wait for a lock is a warning from {} on. If the recording's duration is not known, that share is of all waits for locks, \
             and waits of under {} in all are no warning. Threads that wait for work or for other threads do not count.",
            percent(MIN_WAIT_SHARE), percent(MIN_WARNING_WAIT_SHARE), time(waits::MIN_WAIT)
        ))
        .advising(&waits::LOCK_ADVICE)
        .showing(chart),
    Rule::new("profile.pinned", Severity::ByCost, pinned)
        .fires_when(|| format!(
            "Virtual threads wait in one function without leaving their carrier threads, for {} of the recording. From {} on this is a warning.",
            percent(MIN_WAIT_SHARE), percent(MIN_WARNING_WAIT_SHARE)
        ))
        .advising(&["Do not wait in a class initialiser or under a native frame. Before JDK 24, synchronized code pins too, so use a ReentrantLock there."])
        .with_figures(figures)
        .showing(chart),
    Rule::new("profile.waiting", Severity::ByCost, waiting)
        .fires_when(|| format!(
            "In a wall profile, one function sleeps or waits for answers {MIN_WAIT_TO_WORK} times as long as all threads work. \
             A thread that only sleeps in one place while other threads work does not count."
        ))
        .advising(&["Faster code will not help. Wait less often, overlap the waits, or speed up what this function waits for."])
        .showing(chart),
    hot_function::RULE,
    stuck_threads::RULE,
    Rule::new("profile.memory", Severity::ByCost, |context| leader(context, MeasureKind::InUse, "holds"))
        .fires_when(|| other_measure("the memory in use") + &other_measures::small_memory())
        .advising(&["Check what keeps this function's objects alive, and bound it. Compare with a later profile to tell a leak from a cache."])
        .showing(chart),
    Rule::new("profile.allocation", Severity::ByCost, |context| leader(context, MeasureKind::Allocated, "accounts for"))
        .fires_when(|| other_measure("the allocations") + &other_measures::small_memory() + " A JVM thread's first allocation sample is left out, since it may hold all that came before the recording.")
        .advising(&["Reuse this function's buffers and objects, so that the collector has less to do."])
        .showing(chart),
    Rule::new("profile.events", Severity::ByCost, |context| leader(context, MeasureKind::Events, "causes"))
        .fires_when(|| other_measure("another event, such as page faults"))
        .advising(&["Look at this function's hot lines and callees for this measure."])
        .showing(chart),
    Rule::new("profile.slow_io", Severity::ByCost, slow_io)
        .fires_when(|| format!("One function's recorded reads or writes take {} of the recording. In a JVM that accepts connections, reads from several ephemeral ports are taken for waits for clients, and do not count.", percent(MIN_WAIT_SHARE)))
        .advising(&["If this function is on a request's path, batch its calls or overlap them."])
        .with_figures(figures)
        .showing(chart),
    Rule::new("profile.collector", Severity::ByCost, collector)
        .fires_when(|| format!(
            "Garbage collection and allocation have {} of the busy samples. From {} on this is a warning, unless \
             they take under {} of the recording's duration. The rule is silent if all work takes that little.",
            percent(MIN_COLLECTOR_SHARE), percent(MIN_WARNING_COLLECTOR_SHARE), percent(MIN_SHARE_OF_DURATION)
        ))
        .advising(&["Allocate less. An allocation profile names the functions that make the garbage."]),
    Rule::new("profile.label", Severity::ByCost, label)
        .fires_when(|| format!("One value of a label, such as a route, has {} of the time.", percent(MOST))),
    Rule::new("profile.healthy", Severity::AllClear, flat)
        .fires_when(|| format!("No function of the program has {} of the busy samples, or a JVM or a process of .NET mostly waits and has under {MIN_SAMPLES} samples.", percent(MIN_SHARE)))
        .yielding_if(is_beside_collections),
    Rule::new("profile.unjudged", Severity::LastResort, other_measures::unjudged)
        .fires_when(|| "No other rule gives a verdict on a profile without spans, as when all of its stacks are in the runtime.".to_owned())
        .yielding(),
];

fn other_measure(what: &str) -> String {
    format!(
        "The profile measures {what}. If that is not the default measure, one function must have {} of it, in at least \
         {MIN_OTHER_SAMPLES} samples.",
        percent(MIN_OTHER_SHARE)
    )
}

/// Whether the samples only say what allocates or waits in a trace of collections, whose verdict then comes first.
fn is_beside_collections(context: Context<'_>) -> bool {
    !context.trace.gc.is_empty() && sampled_time(context).is_none()
}

/// The share of the range in GC pauses.
fn paused_share(context: Context<'_>) -> f64 {
    let pauses = context.trace.gc.iter().flat_map(GcRun::pauses).filter_map(|(_, it)| context.range.clip(it.range()));
    context.share(pauses.map(|it| i128::from(it.length().0)).sum::<i128>()).min(1.0)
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

/// The samples of the measure that a finding is about.
fn measured<'a>(context: Context<'a>, finding: &Finding) -> Option<Selection<'a>> {
    Selection::named(context, finding.link.choices.get(MEASURE)?.first()?)
}

fn chart(context: Context<'_>, finding: &Finding) -> Option<Chart> {
    let (all, is_of_waits) = (measured(context, finding)?, finding.rule == "profile.waiting");
    own_functions_chart(&if is_of_waits { all.only(&|it| it.activity != Activity::Idle) } else { all.busy() })
}

fn figures(context: Context<'_>, finding: &Finding) -> Option<Table> {
    measured(context, finding).map(|samples| key_figures(&samples))
}

/// The share to give a function. If the program's other functions add much to its total, a sentence says so apart.
fn share_and_callees(spot: &HotSpot, weight: i128) -> (f64, String) {
    let (share, total) = (ratio(spot.charged, weight), ratio(spot.total, weight));
    if total - share < MIN_SHARE {
        return (total, String::new());
    }
    (share, format!(" With the program's other functions that it calls, it has {}.", whole_percent(total)))
}
