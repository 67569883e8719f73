//! Does the program run out of something other than its heap?

use tracedrop_report::{Finding, Link};
use tracedrop_trace::{Gauge, OffHeap};

use super::subject::{LEAST_COST, Subject, bytes, duration, gravest, run_of, warning};
use crate::derived::gc_profile::{Trigger, ends_within};
use crate::rule::{Rule, Severity};
use crate::topics::gc::memory::MEMORY;
use crate::topics::gc::scope::Scope;
use crate::topics::gc::{SECTION, SUMMARY, charts};

const FIND_THE_CLASSES: &str = "Find what keeps defining classes (-Xlog:class+load), and check -XX:MaxMetaspaceSize.";
/// In the order of [`OffHeap`].
const ADVICE: [&str; 3] = [
    "Reuse the direct buffers, or raise -XX:MaxDirectMemorySize. Remove -XX:+DisableExplicitGC if it is set, because the JVM frees unused direct buffers by calling System.gc().",
    FIND_THE_CLASSES,
    "Look for threads that never end (jcmd PID Thread.print), and check ulimit -u and the container's limit on pids.",
];

pub const EXHAUSTED: Rule = Rule::new("gc.off_heap", Severity::Failure, |context| gravest(context, exhausted))
    .fires_when(|| "The log holds a JVM's OutOfMemoryError for direct memory, the metaspace or threads.".to_owned())
    .advising(&ADVICE);

const FIND_THE_GOROUTINES: &str = "Take two goroutine profiles some time apart (/debug/pprof/goroutine), and compare them to see where goroutines pile up.";
/// A large application loads classes for minutes as it starts.
const MIN_SECONDS_OF_CLASS_LEAK: f64 = 600.0;
/// It comes before a possible leak in the heap, which the same objects cause.
const COST_OF_GROWTH: f64 = 0.6;

pub const GROWTH: Rule = Rule::new("gc.off_heap_growth", Severity::ByCost, |context| gravest(context, growth))
    .fires_when(|| {
        format!(
            "The metaspace or the stacks of Go's goroutines grow as steadily as `gc.leak` requires of the heap. A \
             metaspace is a warning only if it grows for {MIN_SECONDS_OF_CLASS_LEAK} s, because a program also loads classes as it starts."
        )
    })
    .advising(&[FIND_THE_GOROUTINES, FIND_THE_CLASSES])
    .replacing(&["gc.healthy"])
    .showing(|context, finding| {
        let scope = Scope::of_run(context, run_of(finding)?);
        charts::outside_heap(&scope, scope.profile(&scope.totals()).off_heap_growth?.0)
    });

fn growth(subject: &Subject<'_>) -> Option<Finding> {
    let (gauge, growth) = subject.profile().off_heap_growth?;
    let is_metaspace = gauge == Gauge::Metaspace;
    let is_leak = !is_metaspace || growth.nanoseconds() >= MIN_SECONDS_OF_CLASS_LEAK * 1e9;
    let (title, what, meaning) = match (is_metaspace, is_leak) {
        (false, _) => (
            "The goroutines' stacks keep growing.",
            "The stacks of all goroutines",
            "Unless the load was rising, goroutines are leaking.",
        ),
        (true, true) => (
            "Classes seem to be leaking.",
            "The metaspace, which holds the loaded classes,",
            "That suggests a leak of class loaders.",
        ),
        (true, false) => (
            "The metaspace is still growing when the log ends.",
            "The metaspace, which holds the loaded classes,",
            "Either the program is still starting, or it leaks class loaders. Record for longer to tell which.",
        ),
    };
    let text = format!(
        "{what} grew from {} to {} in {} ({}/s) and did not level off. {meaning}{}",
        bytes(growth.from.bytes.round()),
        bytes(growth.to.bytes),
        duration(growth.nanoseconds()),
        bytes(growth.rate()),
        subject.pauses()
    );
    let finding = Finding::new(title, text, Link::to(SECTION.id, MEMORY)).warning_if(is_leak);
    let finding = finding.costing(if is_leak { COST_OF_GROWTH } else { LEAST_COST }).with("rate", growth.rate());
    Some(
        finding
            .advising(GROWTH.advice[usize::from(is_metaspace)])
            .with("from", growth.from.bytes)
            .with("to", growth.to.bytes),
    )
}

fn exhausted(subject: &Subject<'_>) -> Option<Finding> {
    let resource = subject.run().exhausted.filter(|_| ends_within(subject.run(), subject.scope.context.range))?;
    let name = match resource {
        OffHeap::DirectMemory => "direct memory",
        // The rule on the metaspace says more.
        OffHeap::Metaspace if subject.profile().group(Trigger::FullMetaspace).collections > 0 => return None,
        OffHeap::Metaspace => "metaspace",
        OffHeap::Threads => "threads",
    };
    let text = format!("The log holds an OutOfMemoryError for {name}, and not for the heap.{}", subject.pauses());
    let finding = warning(&format!("The program ran out of {name}."), text, SUMMARY, 1.0);
    Some(finding.advising(ADVICE[resource as usize]).with("resource", name))
}
