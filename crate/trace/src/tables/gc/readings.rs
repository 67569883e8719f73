//! What only some runtimes log about an event, such as the sizes of its generations.

/// One figure about one event.
#[derive(Clone, Copy, Debug)]
pub struct GcReading {
    /// The index of its event in the run.
    pub event: u32,
    /// What it measures.
    pub gauge: Gauge,
    /// Bytes or nanoseconds. It is 1 for a gauge that only says that something happened.
    pub value: i64,
}

/// What a reading measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gauge {
    /// The bytes in the young generation before the collection.
    Young,
    /// The bytes in the old generation after the collection.
    Old,
    /// The bytes that the old generation may hold. Only full collections have it.
    OldCapacity,
    /// The bytes by which a young collection made the old generation grow. Rounding can make them negative.
    Promoted,
    /// The bytes in humongous regions or in the large-object heap.
    Large,
    /// The bytes of class metadata after the collection.
    Metaspace,
    /// The bytes of all goroutines' stacks. Only a collection at which they have changed has it.
    Stacks,
    /// How long V8 marked in steps on the program's thread before this pause.
    IncrementalMarking,
    /// The bytes that marking found alive, where the size after the collection also holds newer objects.
    Live,
    /// The heap size at which Go meant to finish the collection.
    Goal,
    /// The collection's CPU time, divided by the number of CPUs that the program may use.
    CpuPerProcessor,
    /// How long the threads took to stop.
    TimeToSafepoint,
    /// How long Shenandoah held up allocating threads since the collection before.
    Pacing,
    /// The program asked for the collection, although the event's cause does not say so.
    Requested,
    /// The collector found no free region to copy survivors to.
    EvacuationFailure,
    /// The old generation had no room for survivors.
    PromotionFailure,
    /// The old generation filled up before its concurrent collection had ended.
    ConcurrentModeFailure,
}

impl Gauge {
    /// How many gauges there are.
    pub const COUNT: usize = Gauge::ConcurrentModeFailure as usize + 1;
    /// Every gauge, in the order of their numbers.
    pub(super) const ALL: [Gauge; Gauge::COUNT] = [
        Gauge::Young,
        Gauge::Old,
        Gauge::OldCapacity,
        Gauge::Promoted,
        Gauge::Large,
        Gauge::Metaspace,
        Gauge::Stacks,
        Gauge::IncrementalMarking,
        Gauge::Live,
        Gauge::Goal,
        Gauge::CpuPerProcessor,
        Gauge::TimeToSafepoint,
        Gauge::Pacing,
        Gauge::Requested,
        Gauge::EvacuationFailure,
        Gauge::PromotionFailure,
        Gauge::ConcurrentModeFailure,
    ];
}
