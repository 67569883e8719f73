//! Does something other than ordinary allocation start the collections?

use tracedrop_report::{Finding, counted, grouped};
use tracedrop_trace::Gauge;

use super::subject::{AdviceByRuntime, Subject, bytes, duration, gravest, heap_chart, pause_chart, warning};
use crate::derived::gc_profile::{Group, LONG_PAUSE, Trigger};
use crate::rule::{Rule, Severity};
use crate::topics::gc::memory::TRIGGERS;
use crate::wording::{percent, quoted, time};

/// A trigger matters if it has this share of the collections or of the time paused.
const MIN_PART: f64 = 0.3;
/// It must also fire once per this many seconds, unless its pauses are long.
const MAX_INTERVAL_SECONDS: f64 = 60.0;
const MIN_EXPLICIT: u64 = 3;
const MIN_LARGE: u64 = 5;
/// An ordinary start raises the metaspace's threshold a few times.
const MIN_METASPACE: u64 = 5;
/// Failures matter if they have this share of the time paused.
const MIN_FAILED_PART: f64 = 0.1;
const MIN_FAILURES: u64 = 3;

const EFFECTS: [&str; 3] = ["gc.time_paused", "gc.worst_pause", "gc.cpu_share"];

/// What asks for a collection in each runtime.
const CALLS: AdviceByRuntime = ["System.gc()", "runtime.GC()", "gc()", "GC.Collect()", "the program"];
const STOP_ASKING: AdviceByRuntime = [
    "Find the caller and remove the call. If a library calls System.gc(), pass -XX:+DisableExplicitGC or -XX:+ExplicitGCInvokesConcurrent.",
    "Remove the calls of runtime.GC() and debug.FreeOSMemory().",
    "Remove the calls of gc(), and run without --expose-gc.",
    "Remove the calls of GC.Collect().",
    "Find the code that asks for collections, and remove the call.",
];
const AVOID_LARGE: [&str; 2] = [
    "Reuse or split the large arrays, or raise -XX:G1HeapRegionSize to more than twice their size.",
    "Reuse the large arrays, as with ArrayPool, or keep them under 85,000 bytes.",
];
const FAILURES: [(Trigger, &str, &str); 4] = [
    (
        Trigger::EvacuationFailure,
        "evacuation failure",
        "G1 had no free region to copy live objects to (to-space exhausted)",
    ),
    (Trigger::PromotionFailure, "promotion failure", "the old generation had no room for the objects that survived"),
    (
        Trigger::ConcurrentModeFailure,
        "concurrent mode failure",
        "the old generation filled up before CMS had collected it",
    ),
    (
        Trigger::Degenerated,
        "degenerated collection",
        "the heap filled up before Shenandoah's concurrent cycle had ended",
    ),
];
const MAKE_ROOM: [&str; 4] = [
    "Raise -Xmx, and do not fix the young generation's size. Otherwise raise -XX:G1ReservePercent or lower -XX:InitiatingHeapOccupancyPercent.",
    "Give the old generation more room with a larger -Xmx, or enlarge the survivor spaces so that fewer objects are promoted.",
    "Raise -Xmx, or start the cycle earlier with a lower -XX:CMSInitiatingOccupancyFraction.",
    "Raise -Xmx or -XX:ConcGCThreads, or allocate less.",
];

fn condition(least: u64, what: &str) -> String {
    format!(
        "At least {least} collections {what}. They are {} of the collections or of the time paused. They come once \
         per {MAX_INTERVAL_SECONDS} s or more often, or their mean pause is at least {}.",
        percent(MIN_PART),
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
    .fires_when(|| condition(MIN_METASPACE, "were started by the metaspace"))
    .advising(&["If the collections end with the start-up, raise -XX:MetaspaceSize. Otherwise find what keeps defining classes (-Xlog:class+load), and check -XX:MaxMetaspaceSize."])
    .replacing(&EFFECTS)
    .showing(pause_chart);

pub const FAILURE: Rule = Rule::new("gc.collector_failure", Severity::ByCost, |context| gravest(context, failure))
    .fires_when(|| {
        format!(
            "The log has evacuation failures, promotion failures, concurrent mode failures or degenerated collections. \
             There are {MIN_FAILURES} of one kind, or one pauses for {}. With the full collections, they take {} of the \
             time paused.",
            time(LONG_PAUSE),
            percent(MIN_FAILED_PART)
        )
    })
    .advising(&MAKE_ROOM)
    .replacing(&EFFECTS)
    .showing(heap_chart);

/// The warning about a trigger, if the trigger matters. `cause` starts a sentence that the count completes.
fn dominant(subject: &Subject<'_>, group: &Group, least: u64, title: &str, cause: &str, more: &str) -> Option<Finding> {
    let (count, all) = (group.collections, subject.profile().collections.max(group.collections));
    let part = (count as f64 / all as f64).max(group.pauses.sum / subject.paused().max(1.0));
    let is_frequent = subject.scope.length() <= count as f64 * MAX_INTERVAL_SECONDS * 1e9;
    let is_slow = group.pauses.sum >= count as f64 * LONG_PAUSE.0 as f64;
    if count < least || part < MIN_PART || !(is_frequent || is_slow) {
        return None;
    }
    let mut text = format!("{cause} {} of the {}", grouped(count as i64), counted(all, "collection"));
    if subject.run().range.is_some() {
        text += &format!(", about one every {}", duration(group.extent?.length().0 as f64 / (count - 1) as f64));
    }
    if group.pauses.count >= count {
        text += &format!(". These collections pause for {}", duration(group.pauses.sum));
    }
    let text = format!("{text}.{more}{}", subject.pauses());
    let finding = warning(title, text, TRIGGERS, subject.share(subject.paused()) * part);
    Some(finding.with("count", count).with("collections", all).with("total", group.pauses.sum))
}

fn explicit(subject: &Subject<'_>) -> Option<Finding> {
    let (group, runtime) = (subject.profile().group(Trigger::Explicit), subject.runtime());
    let logged = subject.scope.text(group.last?.label.cause);
    // Tools such as jcmd and jmap log their own causes, which start with a capital.
    let is_tool = logged.starts_with(['D', 'H', 'J']);
    let cause =
        format!("Explicit requests by {} cause", if is_tool { quoted(logged) } else { CALLS[runtime].to_owned() });
    let finding = dominant(subject, group, MIN_EXPLICIT, "Something keeps asking for collections.", &cause, "")?;
    Some(finding.advising(STOP_ASKING[if is_tool { 4 } else { runtime }]))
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
    let title = "Class loading keeps starting collections.";
    dominant(subject, profile.group(Trigger::Metaspace), MIN_METASPACE, title, cause, &held)
}

fn failure(subject: &Subject<'_>) -> Option<Finding> {
    let profile = subject.profile();
    let groups = FAILURES.map(|(trigger, ..)| profile.group(trigger));
    let is_notable =
        |&kind: &usize| groups[kind].collections >= MIN_FAILURES || groups[kind].pauses.max >= LONG_PAUSE.0;
    let kind = (0..groups.len()).filter(is_notable).max_by_key(|&kind| groups[kind].pauses.sum as i64)?;
    let (group, (_, name, meaning)) = (groups[kind], FAILURES[kind]);
    let full = [Trigger::Full, Trigger::FullHeap].map(|trigger| profile.group(trigger).pauses);
    let (full_count, full_time) = (full[0].count + full[1].count, full[0].sum + full[1].sum);
    // Each failure can be blamed for one full collection at most.
    let total = group.pauses.sum + full_time * (group.collections as f64 / full_count.max(1) as f64).min(1.0);
    let mut text = format!(
        "The log has {}: {meaning}. These pauses take {}, and the longest takes {}.",
        counted(group.collections, name),
        duration(group.pauses.sum),
        duration(group.pauses.max as f64)
    );
    if full_count > 0 {
        text +=
            &format!(" The log also has {} of {} in all.", counted(full_count, "full collection"), duration(full_time));
    }
    text += &subject.pauses();
    let finding = warning("The collector runs out of room while it works.", text, TRIGGERS, subject.share(total));
    let finding = finding.advising(MAKE_ROOM[kind]).with("kind", name).with("count", group.collections);
    (total >= subject.paused() * MIN_FAILED_PART).then(|| finding.with("total", group.pauses.sum))
}
