//! Why a collection ran, in terms that all runtimes share.

use tracedrop_trace::{GcLabel, GcMode, Names};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trigger {
    Explicit,
    LargeObject,
    /// V8 collects because buffers outside its heap have grown.
    ExternalMemory,
    Metaspace,
    /// The last attempt before an OutOfMemoryError of the metaspace.
    FullMetaspace,
    EvacuationFailure,
    PromotionFailure,
    ConcurrentModeFailure,
    Degenerated,
    /// A full collection that frees little.
    FullHeap,
    Full,
    Young,
    Other,
}

/// The words that runtimes use in a collection's name or cause. The first match counts.
const WORDS: [(&str, Trigger); 8] = [
    (
        "System.gc,Explicit,explicit,Diagnostic Command,Heap Inspection,Heap Dump,ForceGarbageCollection,Forced GC",
        Trigger::Explicit,
    ),
    ("Metadata GC Clear,Last ditch", Trigger::FullMetaspace),
    ("Metadata GC", Trigger::Metaspace),
    ("to-space,Evacuation Failure: Alloc,Evacuation Failure)", Trigger::EvacuationFailure),
    ("concurrent mode failure", Trigger::ConcurrentModeFailure),
    ("promotion failed", Trigger::PromotionFailure),
    ("Degenerated", Trigger::Degenerated),
    ("external memory pressure,external finalize", Trigger::ExternalMemory),
];

/// The whole causes with which JDK 6, Go, V8 and .NET log a collection that the program asked for.
const EXPLICIT_CAUSES: [&str; 6] =
    ["System", "forced", "testing", "induced", "induced but not forced", "induced compacting"];
const LARGE_OBJECT_CAUSES: [&str; 3] = ["G1 Humongous Allocation", "large allocation", "out of large-object space"];

impl Trigger {
    pub const COUNT: usize = Trigger::Other as usize + 1;
    pub const TITLES: [&str; Trigger::COUNT] = [
        "Explicit request",
        "Humongous or large object",
        "Memory outside the heap",
        "Metaspace",
        "Full metaspace",
        "Evacuation failure",
        "Promotion failure",
        "Concurrent mode failure",
        "Degenerated collection",
        "Full collection that frees little",
        "Other full collection",
        "Other young collection",
        "Other",
    ];

    fn of(label: GcLabel, names: &Names) -> Trigger {
        let (name, cause) = (&names[label.name], &names[label.cause]);
        let is_named = |words: &str| words.split(',').any(|word| name.contains(word) || cause.contains(word));
        match WORDS.iter().find(|(words, _)| is_named(words)) {
            Some(&(_, trigger)) => trigger,
            None if EXPLICIT_CAUSES.contains(&cause) => Trigger::Explicit,
            None if LARGE_OBJECT_CAUSES.contains(&cause) => Trigger::LargeObject,
            None if label.mode == Some(GcMode::Full) => Trigger::Full,
            None if label.mode == Some(GcMode::Young) => Trigger::Young,
            None => Trigger::Other,
        }
    }
}

/// Classifies each label once. A log has few labels.
#[derive(Default)]
pub struct Triggers(Vec<(GcLabel, Trigger)>);

impl Triggers {
    const MAX_REMEMBERED: usize = 64;

    #[inline]
    pub fn of(&mut self, label: GcLabel, names: &Names) -> Trigger {
        if let Some(&(_, trigger)) = self.0.iter().find(|(known, _)| *known == label) {
            return trigger;
        }
        let trigger = Trigger::of(label, names);
        if self.0.len() < Triggers::MAX_REMEMBERED {
            self.0.push((label, trigger));
        }
        trigger
    }
}
