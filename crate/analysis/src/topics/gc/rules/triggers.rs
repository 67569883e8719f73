//! Does something other than ordinary allocation start the collections?

use tracedrop_report::{Finding, counted, grouped};
use tracedrop_trace::Gauge;

use super::pauses::HIGH_SHARE;
use super::subject::{AdviceByRuntime, Subject, bytes, duration, gravest, heap_chart, pause_chart, warning};
use crate::derived::gc_profile::{Group, LONG_PAUSE, Trigger};
use crate::derived::samples::Selection;
use crate::rule::{Rule, Severity};
use crate::topics::gc::memory::TRIGGERS;
use crate::wording::{percent, quoted, time};

/// A trigger matters if it has this share of the collections or of the time paused.
const MIN_PART: f64 = 0.3;
/// If the program is paused much, a trigger with little of that time needs this share of the collections.
const MIN_PART_IF_PAUSED: f64 = 2.0 / 3.0;
/// A trigger must also fire once per this many seconds, unless its pauses are long or costly.
const MAX_INTERVAL_SECONDS: f64 = 10.0;
const MIN_SHARE: f64 = 0.005;
const MIN_EXPLICIT: u64 = 3;
const MIN_LARGE: u64 = 5;
/// An ordinary start raises the metaspace's threshold a few times.
const MIN_METASPACE: u64 = 5;

pub const EFFECTS: [&str; 3] = ["gc.time_paused", "gc.worst_pause", "gc.cpu_share"];

/// What asks for a collection in each runtime.
const CALLS: AdviceByRuntime = ["System.gc()", "runtime.GC()", "gc()", "GC.Collect()", "the program"];
const STOP_ASKING: AdviceByRuntime = [
    "Find the caller in the event jdk.SystemGC of Java Flight Recorder, and remove the call. If the caller is java.nio.Bits, direct memory is full: reuse the direct buffers, or raise -XX:MaxDirectMemorySize. -XX:+ExplicitGCInvokesConcurrent shortens these pauses, but -XX:+DisableExplicitGC can make direct memory run out.",
    "Remove the calls of runtime.GC() and debug.FreeOSMemory().",
    "Remove the calls of gc(), and run without --expose-gc.",
    "Remove the calls of GC.Collect().",
    "Find the code that asks for collections, and remove the call.",
];
const AVOID_LARGE: [&str; 2] = [
    "Reuse or split the large arrays, or raise -XX:G1HeapRegionSize to more than twice their size.",
    "Reuse the large arrays, as with ArrayPool, or keep them under 85,000 bytes.",
];
fn condition(least: u64, what: &str) -> String {
    format!(
        "At least {least} collections {what}. They have {} of the time paused or of the collections. If the program is \
         paused {} of the time, they need {} of the collections instead. They come once per {MAX_INTERVAL_SECONDS} s or \
         more often, or they take {} of the run, or their mean pause is at least {}.",
        percent(MIN_PART),
        percent(HIGH_SHARE),
        percent(MIN_PART_IF_PAUSED),
        percent(MIN_SHARE),
        time(LONG_PAUSE)
    )
}

pub const EXPLICIT: Rule = Rule::new("gc.explicit", Severity::ByCost, |context| gravest(context, explicit))
    .fires_when(|| condition(MIN_EXPLICIT, "were asked for by the program or by a tool"))
    .advising(&STOP_ASKING)
    .replacing(&EFFECTS)
    .showing(pause_chart);

pub const LARGE_OBJECTS: Rule =
    Rule::new("gc.large_objects", Severity::ByCost, |context| gravest(context, large_objects))
        .fires_when(|| condition(MIN_LARGE, "were started by a humongous allocation in G1 or a large one in .NET"))
        .advising(&AVOID_LARGE)
        .replacing(&EFFECTS)
        .showing(heap_chart);

pub const METASPACE: Rule = Rule::new("gc.metaspace", Severity::ByCost, |context| gravest(context, metaspace))
    .fires_when(|| condition(MIN_METASPACE, "were started by the metaspace") + " One last-ditch collection for a full metaspace is also enough.")
    .advising(&["If the collections end with the start-up, raise -XX:MetaspaceSize. Otherwise find what keeps defining classes (-Xlog:class+load), and check -XX:MaxMetaspaceSize."])
    .replacing(&EFFECTS)
    .showing(pause_chart);

/// The warning about a trigger, if the trigger matters. `cause` starts a sentence that the count completes.
fn dominant(subject: &Subject<'_>, group: &Group, least: u64, title: &str, cause: &str, more: &str) -> Option<Finding> {
    let (count, all) = (group.collections, subject.profile().collections.max(group.collections));
    let (of_count, of_time) = (count as f64 / all as f64, group.pauses.sum / subject.paused().max(1.0));
    let least_of_count = if subject.totals.share >= Some(HIGH_SHARE) { MIN_PART_IF_PAUSED } else { MIN_PART };
    let is_dominant = of_time >= MIN_PART || of_count >= least_of_count;
    let is_costly = subject.share(group.pauses.sum) >= MIN_SHARE;
    let is_frequent = subject.scope.length() <= count as f64 * MAX_INTERVAL_SECONDS * 1e9;
    let is_slow = group.pauses.sum >= count as f64 * LONG_PAUSE.0 as f64;
    if count < least || !is_dominant || !(is_frequent || is_costly || is_slow) {
        return None;
    }
    let mut text = format!("{cause} {} of the {}", grouped(count as i64), counted(all, "collection"));
    if subject.run().range.is_some() {
        text += &format!(", about one every {}", duration(group.extent?.length().0 as f64 / (count - 1) as f64));
    }
    if group.pauses.count >= count {
        text += &format!(". These collections pause for {}", duration(group.pauses.sum));
    }
    if group.pairs > 0 {
        text += ". A young collection and the full one that answers the same request count as one here";
    }
    let text = format!("{text}.{more}{}", subject.pauses());
    let finding = warning(title, text, TRIGGERS, subject.share(subject.paused()) * of_count.max(of_time));
    Some(finding.with("count", count).with("collections", all).with("total", group.pauses.sum))
}

fn explicit(subject: &Subject<'_>) -> Option<Finding> {
    let (group, runtime) = (subject.profile().group(Trigger::Explicit), subject.runtime());
    let logged = subject.scope.text(group.last_event(subject.run())?.label.cause);
    // Tools such as jcmd and jmap log their own causes, which start with a capital.
    let is_tool = logged.starts_with(['D', 'H', 'J']) || logged.ends_with("profiler");
    let cause =
        format!("Explicit requests by {} cause", if is_tool { quoted(logged) } else { CALLS[runtime].to_owned() });
    let caller =
        Selection::named(subject.scope.context, "system_gc").and_then(|all| Some(all.name(all.main_owner()?.0)));
    let more = caller.map_or(String::new(), |name| format!(" Most calls come from {}.", quoted(name)));
    let finding = dominant(subject, group, MIN_EXPLICIT, "Something keeps asking for collections.", &cause, &more)?;
    Some(finding.advising(STOP_ASKING[if is_tool || caller.is_some() { 4 } else { runtime }]))
}

fn large_objects(subject: &Subject<'_>) -> Option<Finding> {
    let (profile, is_dotnet) = (subject.profile(), subject.run().joins.is_some());
    let cause = match is_dotnet {
        true => "Large allocations, which go to the large object heap, cause",
        false => "Humongous allocations, of half a G1 region or more, cause",
    };
    let held = profile.gauge(Gauge::Large).recorded();
    let held = held.map(|it| format!(" Such objects take up to {}.", bytes(it.max as f64))).unwrap_or_default();
    let title = "Large objects keep starting collections.";
    let finding = dominant(subject, profile.group(Trigger::LargeObject), MIN_LARGE, title, cause, &held)?;
    Some(finding.advising(AVOID_LARGE[usize::from(is_dotnet)]))
}

fn metaspace(subject: &Subject<'_>) -> Option<Finding> {
    let (profile, cause) = (subject.profile(), "The metaspace, which holds the loaded classes, causes");
    let held = profile.gauge(Gauge::Metaspace).recorded();
    let held = held.map(|it| format!(" The metaspace reaches {}.", bytes(it.max as f64))).unwrap_or_default();
    if let count @ 1.. = profile.group(Trigger::FullMetaspace).collections {
        let text = format!(
            "The metaspace is full: the JVM ran {} for it, which is the last step before an OutOfMemoryError.{held}{}",
            counted(count, "last-ditch collection"),
            subject.pauses()
        );
        return Some(warning("The metaspace is full.", text, TRIGGERS, 1.0).with("count", count));
    }
    let title = "Class loading keeps starting collections.";
    dominant(subject, profile.group(Trigger::Metaspace), MIN_METASPACE, title, cause, &held)
}
