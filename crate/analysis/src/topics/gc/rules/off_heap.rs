//! Has a JVM run out of something other than its heap?

use tracedrop_report::Finding;
use tracedrop_trace::OffHeap;

use super::subject::{Subject, gravest, warning};
use crate::derived::gc_profile::{Trigger, ends_within};
use crate::rule::{Rule, Severity};
use crate::topics::gc::SUMMARY;

/// In the order of [`OffHeap`].
const ADVICE: [&str; 3] = [
    "Reuse the direct buffers, or raise -XX:MaxDirectMemorySize. Remove -XX:+DisableExplicitGC if it is set, because the JVM frees unused direct buffers by calling System.gc().",
    "Find what keeps defining classes (-Xlog:class+load), and check -XX:MaxMetaspaceSize.",
    "Look for threads that never end (jcmd PID Thread.print), and check ulimit -u and the container's limit on pids.",
];

pub const EXHAUSTED: Rule = Rule::new("gc.off_heap", Severity::Failure, |context| gravest(context, exhausted))
    .fires_when(|| "The log holds a JVM's OutOfMemoryError for direct memory, the metaspace or threads.".to_owned())
    .advising(&ADVICE);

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
