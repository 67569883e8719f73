//! Why a collection ran, in terms that all runtimes share.

use rustc_hash::FxHashMap;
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

/// The whole causes with which JDK 6, Go, V8 and .NET log a collection that the program or a profiler asked for.
const EXPLICIT_CAUSES: [&str; 8] = [
    "System",
    "forced",
    "testing",
    "sampling profiler",
    "heap profiler",
    "induced",
    "induced but not forced",
    "induced compacting",
];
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

/// What a label says about its event.
#[derive(Clone, Copy)]
pub struct Meaning {
    pub trigger: Trigger,
    /// The pauses of a concurrent cycle belong to the collection that started the cycle.
    pub is_marking: bool,
}

/// Remembers the meanings of labels. A log has few labels.
#[derive(Default)]
pub struct Meanings {
    /// The last label of each name, by the name's number.
    recent: [Option<(GcLabel, Meaning)>; 32],
    all: FxHashMap<GcLabel, Meaning>,
}

impl Meanings {
    #[inline(always)]
    pub fn of(&mut self, label: GcLabel, names: &Names) -> Meaning {
        let slot = label.name.index() % self.recent.len();
        match self.recent[slot] {
            Some((known, meaning)) if known == label => meaning,
            _ => self.look_up(label, slot, names),
        }
    }

    #[cold]
    fn look_up(&mut self, label: GcLabel, slot: usize, names: &Names) -> Meaning {
        let meaning = *self.all.entry(label).or_insert_with(|| Meaning {
            trigger: Trigger::of(label, names),
            is_marking: label.mode == Some(GcMode::Tenured) && names[label.cause].is_empty(),
        });
        self.recent[slot] = Some((label, meaning));
        meaning
    }
}
