//! Does the program work for so little of the recording that faster code would not help?

use tracedrop_report::{Finding, Link};
use tracedrop_trace::{MeasureKind, MeasureUnit};

use super::super::hot_spot::hot_spots;
use super::super::sentences::whole_percent;
use super::super::{OWN_FUNCTIONS, SECTION};
use super::jvm_load::JvmLoad;
use super::{MIN_SHARE_OF_DURATION, MOST, dotnet_threads, waits};
use crate::Context;
use crate::blocks::samples::{thread_name, weights_by};
use crate::derived::samples::{MeasureSpec, Selection};
use crate::stats::ratio;
use crate::wording::{quoted, sum, time};

/// A JVM or a process of .NET that keeps fewer CPUs busy would gain little from faster code.
pub const MIN_WARNING_CORES: f64 = 0.25;
/// The samples of a busy .NET server may show only a tenth of its CPU time.
const MIN_SAMPLED_CORES: f64 = 0.01;
pub const MOSTLY_IDLE: &str = "The program is mostly idle.";
pub const MOSTLY_WAITS: &str = "The program's threads mostly wait.";

/// A sentence on a runtime that keeps fewer than `max_cores` CPUs busy. Its samples have no length.
fn low_load(context: Context<'_>, max_cores: f64) -> Option<String> {
    if let Some(load) = JvmLoad::of(context) {
        return (load.cores < max_cores).then(|| format!("The JVM uses {} of one CPU.", whole_percent(load.cores)));
    }
    let cores = dotnet_threads::sampled_cores(context).filter(|&cores| cores < max_cores)?;
    Some(format!(
        "The samples show {} of one CPU as busy. They miss short bursts of work, and work in the kernel and the runtime.",
        whole_percent(cores)
    ))
}

/// A sentence on the work, if it takes only a small part of the recording's duration.
pub fn little_work(context: Context<'_>, samples: Option<&Selection<'_>>) -> Option<String> {
    let Some(samples) = samples.filter(|it| it.measure.unit == MeasureUnit::Nanoseconds) else {
        return low_load(
            context,
            if JvmLoad::of(context).is_some() { MIN_SHARE_OF_DURATION } else { MIN_SAMPLED_CORES },
        );
    };
    let (work, duration) = (samples.weight(), samples.duration()?);
    let is_little = ratio(work, duration.0.into()) < MIN_SHARE_OF_DURATION;
    is_little.then(|| format!("The program works for only {} in {}.", sum(work), time(duration)))
}

/// The samples of a runtime leave out its waits, and so do its events if each wait is short.
pub fn mostly_waits(context: Context<'_>) -> Option<String> {
    Some(low_load(context, MIN_WARNING_CORES)? + &longest_rest(context).unwrap_or_default())
}

/// The verdict on a runtime that hardly works. Its few samples are stray ones.
pub fn verdict(context: Context<'_>) -> Option<Finding> {
    // What the program waits for says more.
    waits::waiting(context).is_none().then_some(())?;
    let (title, text) =
        (if little_work(context, None).is_some() { MOSTLY_IDLE } else { MOSTLY_WAITS }, mostly_waits(context)?);
    let unseen = match JvmLoad::of(context) {
        Some(_) if context.trace.sources.iter().any(|it| it.fact("thread_dump").is_some()) => "",
        Some(_) => {
            " The file has no thread dump, so a deadlock would not show. The option jdk.ThreadDump#period=5s adds dumps."
        }
        None => " Code that awaits something has no thread, so the samples do not show what it awaits.",
    };
    Some(Finding::new(title, text + unseen, Link::to(SECTION.id, OWN_FUNCTIONS)))
}

/// A sentence on where a JVM's own code parks or sleeps longest. That may be idleness, or a wait for a pool that is empty.
pub fn longest_rest(context: Context<'_>) -> Option<String> {
    let is_rest = |it: &MeasureSpec| (it.kind, it.unit) == (MeasureKind::Resting, MeasureUnit::Nanoseconds);
    let rests = MeasureSpec::all(context).into_iter().filter(is_rest).map(|it| Selection::new(context, it));
    let own = rests.map(|all| all.only(&|it| all.owner(it).is_some()));
    let (all, spot) =
        own.filter_map(|all| hot_spots(&all, 1).pop().map(|spot| (all, spot))).max_by_key(|it| it.1.charged)?;
    let callee = spot.callee.map_or(String::new(), |(callee, _)| format!(", inside {}", quoted(all.name(callee))));
    let (name, amount) = (quoted(all.name(spot.function)), all.format(spot.charged));
    let is_at_queue =
        spot.callee.is_some_and(|it| all.name(it.0).contains("Queue.") || all.name(it.0).contains("Deque."));
    let doubt = if is_at_queue {
        " If they wait there for a pooled resource, and not for work, the pool is too small."
    } else {
        ""
    };
    (ratio(spot.charged, all.duration()?.0.into()) >= MOST)
        .then(|| format!(" Its threads wait longest in {name}{callee}, for {amount} in all.{doubt}"))
}

/// The weight of the thread that was sampled longest. In a profile that samples waits, the run lasts about that long.
pub fn longest_thread(all: &Selection<'_>) -> i128 {
    weights_by(all, &|it| thread_name(all.context, it)).first().map_or(all.weight(), |it| it.1)
}
