//! Does the collector run out of room while it works?

use tracedrop_report::{Finding, counted};

use super::subject::{Subject, duration, gravest, heap_chart, warning};
use super::triggers::EFFECTS;
use crate::derived::gc_profile::{LONG_PAUSE, Tally, Trigger};
use crate::rule::{Rule, Severity};
use crate::topics::gc::memory::TRIGGERS;
use crate::wording::{percent, time};

/// Failures matter if they have this share of the time paused.
const MIN_FAILED_PART: f64 = 0.1;
const MIN_FAILURES: u64 = 3;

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

fn failure(subject: &Subject<'_>) -> Option<Finding> {
    let profile = subject.profile();
    let groups = FAILURES.map(|(trigger, ..)| profile.group(trigger));
    let is_notable =
        |&kind: &usize| groups[kind].collections >= MIN_FAILURES || groups[kind].pauses.max >= LONG_PAUSE.0;
    let kind = (0..groups.len()).filter(is_notable).max_by_key(|&kind| groups[kind].pauses.sum as i64)?;
    let (group, (_, name, meaning)) = (groups[kind], FAILURES[kind]);
    let Tally { count: full_count, sum: full_time, .. } = profile.full_pauses();
    // Each failure can be blamed for one full collection at most.
    let total = group.pauses.sum + full_time * (group.collections as f64 / full_count.max(1) as f64).min(1.0);
    let (sum, longest) = (duration(group.pauses.sum), duration(group.pauses.max as f64));
    let pauses = match group.pauses.count {
        1 => format!("That pause takes {sum}."),
        _ => format!("These pauses take {sum}, and the longest takes {longest}."),
    };
    let mut text = format!("The log has {}: {meaning}. {pauses}", counted(group.collections, name));
    if full_count > 0 {
        text +=
            &format!(" The log also has {} of {} in all.", counted(full_count, "full collection"), duration(full_time));
    }
    text += &subject.pauses();
    let finding = warning("The collector runs out of room while it works.", text, TRIGGERS, subject.share(total));
    let finding = finding.advising(MAKE_ROOM[kind]).with("kind", name).with("count", group.collections);
    (total >= subject.paused() * MIN_FAILED_PART).then(|| finding.with("total", group.pauses.sum))
}
