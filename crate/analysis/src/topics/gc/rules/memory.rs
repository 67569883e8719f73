//! Is the heap too small for what the program keeps?

use tracedrop_report::{Finding, counted};

use super::subject::{AdviceByRuntime, Subject, bytes, duration, gravest, heap_chart, run_of, warning};
use crate::Context;
use crate::blocks::samples::holder_sentence;
use crate::derived::gc_profile::{
    FULL_HEAP, FULL_OLD_GENERATION, FUTILE, MIN_FUTILE, MIN_FUTILE_WITHOUT_LIMIT, THRASHING, THRASHING_WITHOUT_LIMIT,
    Trigger, ends_out_of_memory, growth,
};
use crate::rule::{Rule, Severity};
use crate::topics::gc::memory::{MEMORY, TRIGGERS};
use crate::wording::percent;

/// Futile full collections must take this share of the run, unless the run ends with them.
const MIN_FUTILE_SHARE_OF_RUN: f64 = 0.01;
/// Growth that may still be a cache ranks below a cause that takes most of the time.
const COST_OF_POSSIBLE_LEAK: f64 = 0.5;

const FIND_THE_LEAK: AdviceByRuntime = [
    "Take two class histograms some time apart (jcmd PID GC.class_histogram), and see which classes grow. A heap dump shows what holds them.",
    "Take two heap profiles some time apart, and compare them with go tool pprof -diff_base.",
    "Take two heap snapshots some time apart (--heapsnapshot-signal=SIGUSR2), and compare them in Chrome's DevTools.",
    "Take two heap dumps some time apart (dotnet-gcdump collect), and see which types grow.",
    "Take two heap dumps some time apart, and see which classes grow.",
];
pub const LEAK_OR_MORE_HEAP: &str = "Compare two heap dumps or heap profiles to see what grows. Raise the memory limit only if the program needs all of that data.";
const MORE_HEAP: [&str; 1] = [
    "Raise the heap's limit (-Xmx for a JVM, --max-old-space-size for Node), or keep less data. A heap dump shows what fills the heap.",
];

pub const LEAK: Rule = Rule::new("gc.leak", Severity::ByCost, |context| with_other_endings(context, leak))
    .fires_when(|| {
        format!(
            "The heap that is left after collections grows by at least {} and by {} of its last size, for at least {} s \
             and a third of the run. The old generation was collected in that time, and the growth stayed. The growth \
             [does not level off](gc.md#leaks): each of the last two of its {} parts has {} of the mean pace. \
             If the log gives no limit and the heap is not full, the growth lasts {} s or the old generation is collected {} times. \
             A leak that has nearly filled the heap ranks above every cost. Any other leak ranks like a cost of {}.",
            bytes(growth::MIN_BYTES),
            percent(growth::MIN_SHARE),
            growth::MIN_SECONDS,
            growth::PARTS,
            percent(growth::MIN_PACE),
            growth::SECONDS_WITHOUT_LIMIT,
            growth::FLOORS_WITHOUT_LIMIT,
            percent(COST_OF_POSSIBLE_LEAK)
        )
    })
    .advising(&FIND_THE_LEAK)
    .replacing(&["gc.heap_full", "gc.out_of_memory", "gc.collector_failure", "gc.time_paused"])
    .showing(heap_chart);

pub const HEAP_FULL: Rule = Rule::new("gc.heap_full", Severity::Failure, |context| with_other_endings(context, heap_full))
    .fires_when(|| {
        format!(
            "A full collection is futile if it leaves the heap {} full, or the old generation {} full. In Node and \
             Android, it is futile if it leaves {} of what it found. At least {MIN_FUTILE} futile collections take {} of \
             the time since the futile collection before. If the heap's limit is not known, {MIN_FUTILE_WITHOUT_LIMIT} \
             must take {}. Together they take {} of the run, or the run ends with them.",
            percent(FULL_HEAP),
            percent(FULL_OLD_GENERATION),
            percent(FUTILE),
            percent(THRASHING),
            percent(THRASHING_WITHOUT_LIMIT),
            percent(MIN_FUTILE_SHARE_OF_RUN)
        )
    })
    .advising(&[MORE_HEAP[0], LEAK_OR_MORE_HEAP])
    .replacing(&["gc.out_of_memory", "gc.collector_failure", "gc.time_paused", "gc.worst_pause"])
    .showing(heap_chart);

pub const OUT_OF_MEMORY: Rule =
    Rule::new("gc.out_of_memory", Severity::Failure, |context| with_other_endings(context, out_of_memory))
        .fires_when(|| "The log holds the message with which a JVM or Node reports an exhausted heap.".to_owned())
        .advising(&MORE_HEAP)
        .replacing(&["gc.time_paused", "gc.worst_pause"])
        .showing(heap_chart);

fn ending(subject: &Subject<'_>) -> &'static str {
    if subject.profile().is_out_of_memory { " The program then ran out of memory." } else { "" }
}

/// A finding is about one run, and must not hide that other runs have crashed.
fn with_other_endings(context: Context<'_>, check: fn(&Subject<'_>) -> Option<Finding>) -> Option<Finding> {
    let mut finding = gravest(context, check)?;
    let own = run_of(&finding)?;
    let has_crashed = |run: &usize| *run != own && ends_out_of_memory(&context.trace.gc[*run], context.range);
    finding.text += &match (0..context.trace.gc.len()).filter(has_crashed).collect::<Vec<_>>()[..] {
        [] => String::new(),
        [run] => format!(" Run {} ran out of memory.", run + 1),
        ref runs => {
            format!(" {} ran out of memory, such as run {}.", counted(runs.len() as u64, "other run"), runs[0] + 1)
        }
    };
    Some(finding)
}

/// Of several runs, one that ran out of memory is named first.
fn precedence(subject: &Subject<'_>) -> f64 {
    f64::from(u8::from(subject.profile().is_out_of_memory))
}

fn leak(subject: &Subject<'_>) -> Option<Finding> {
    let profile = subject.profile();
    let (growth, futile) = (profile.leak?, profile.group(Trigger::FullHeap).collections);
    let is_full = profile.is_out_of_memory || profile.is_thrashing();
    let outlook = match profile.limit {
        _ if profile.is_out_of_memory => ending(subject).to_owned(),
        _ if is_full => format!(" The heap is now full: {} freed little.", counted(futile, "full collection")),
        Some(limit) => format!(
            " At that rate, the heap reaches its limit of {} in about {}.",
            bytes(limit as f64),
            duration(growth.time_left(limit))
        ),
        None => " The log does not give the heap's limit.".to_owned(),
    };
    let is_sure = is_full || profile.limit.is_some_and(|limit| growth.to.bytes >= limit as f64 * FULL_HEAP);
    let (title, doubt) = match is_sure {
        true => ("The heap is leaking.", ""),
        false => ("The heap seems to be leaking.", " A cache that is still filling would look the same."),
    };
    let is_cut_off = is_full && profile.floors.last().is_some_and(|last| last.time > growth.to.time);
    let end = if is_cut_off { "until the heap was full" } else { "and did not level off" };
    let holder = holder_sentence(subject.scope.context).unwrap_or_default();
    let text = format!(
        "The memory left after collections grew from {} to {} in {} ({}/s) {end}, which suggests a \
         leak.{outlook}{doubt}{holder}{}",
        bytes(growth.from.bytes.round()),
        bytes(growth.to.bytes),
        duration(growth.nanoseconds()),
        bytes(growth.rate()),
        if subject.totals.share >= Some(super::pauses::HIGH_SHARE) { subject.pauses() } else { String::new() }
    );
    // Among several runs, the one that leaks the greatest share of its heap is named.
    let cost = if is_sure { 1.0 + precedence(subject) } else { COST_OF_POSSIBLE_LEAK };
    let finding = warning(title, text, MEMORY, cost + 0.01 * growth.bytes() / growth.to.bytes);
    let finding = finding.advising(FIND_THE_LEAK[subject.runtime()]).with("rate", growth.rate());
    let time_left = profile.limit.map(|limit| growth.time_left(limit));
    Some(finding.with("from", growth.from.bytes).with("to", growth.to.bytes).with("time_left", time_left))
}

pub fn heap_full(subject: &Subject<'_>) -> Option<Finding> {
    let group = subject.profile().group(Trigger::FullHeap);
    let (extent, heap, share) = (group.extent?, group.last_event(subject.run())?.heap, subject.share(group.pauses.sum));
    let end = subject.run().range.map(|run| run.end.min(subject.scope.context.range.end));
    let is_at_end = end.is_none_or(|end| end - extent.end <= extent.length());
    if !subject.profile().is_thrashing() || (share < MIN_FUTILE_SHARE_OF_RUN && !is_at_end) {
        return None;
    }
    let limit =
        subject.profile().limit.map(|it| format!(" The heap's limit is {}.", bytes(it as f64))).unwrap_or_default();
    let (before, after, growth) = (heap.before.get()?, heap.after.get()?, subject.creeping_growth());
    let text = format!(
        "The heap is too small for the live data: {} free little, and take {}. \
         The last of them went from {} to {}.{limit}{}{}{}",
        counted(group.collections, "full collection"),
        duration(group.pauses.sum),
        bytes(before as f64),
        bytes(after as f64),
        ending(subject),
        growth.as_deref().unwrap_or_default(),
        subject.pauses()
    );
    let finding =
        warning("The heap is full, and full collections free little.", text, TRIGGERS, share + precedence(subject));
    let finding = finding.advising(HEAP_FULL.advice[usize::from(growth.is_some())]);
    Some(finding.with("count", group.collections).with("total", group.pauses.sum).with("after", after))
}

fn out_of_memory(subject: &Subject<'_>) -> Option<Finding> {
    subject.profile().is_out_of_memory.then(|| {
        let text = format!("The log reports that the program ran out of memory in its heap.{}", subject.pauses());
        warning("The program ran out of memory.", text, MEMORY, 1.0)
    })
}
