//! Gathers the many events about each garbage collection. They come in any order, and may lie in different chunks.

use std::collections::BTreeMap;

use tracedrop_trace::{Gauge, Heap, NameId, Names, Nanos, TimeRange};

use super::chunk::Value;
use super::process::Process;
use crate::formats::gc_log::generations::Generations;
use crate::formats::gc_log::phase_paths::MAX_NAME_BYTES;

/// No heap is this large, and a sum of a few such sizes does not overflow.
const MAX_AMOUNT: u64 = 1 << 56;

#[derive(Clone, Copy)]
pub enum GcEventType {
    Collection,
    G1Collection,
    Step(StepKind),
    Heap,
    G1Heap,
    Generations,
    Metaspace,
    CpuTime,
    Failure(Gauge),
    Stall,
    Collector,
    HeapLimit,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum StepKind {
    Concurrent,
    Pause,
    /// A part of a pause, with its depth from 0.
    Phase(u8),
}

impl GcEventType {
    pub fn of(event: &str) -> Option<GcEventType> {
        let name = event.strip_prefix("jdk.")?;
        if let Some(&[level @ b'1'..=b'4']) = name.strip_prefix("GCPhasePauseLevel").map(str::as_bytes) {
            return Some(GcEventType::Step(StepKind::Phase(level - b'1')));
        }
        Some(match name {
            "GarbageCollection" => GcEventType::Collection,
            "G1GarbageCollection" => GcEventType::G1Collection,
            "GCPhasePause" => GcEventType::Step(StepKind::Pause),
            "GCPhaseConcurrent" => GcEventType::Step(StepKind::Concurrent),
            "GCHeapSummary" => GcEventType::Heap,
            "G1HeapSummary" => GcEventType::G1Heap,
            "PSHeapSummary" => GcEventType::Generations,
            "MetaspaceSummary" => GcEventType::Metaspace,
            "GCCPUTime" => GcEventType::CpuTime,
            "EvacuationFailed" => GcEventType::Failure(Gauge::EvacuationFailure),
            "PromotionFailed" => GcEventType::Failure(Gauge::PromotionFailure),
            "ConcurrentModeFailure" => GcEventType::Failure(Gauge::ConcurrentModeFailure),
            "ZAllocationStall" => GcEventType::Stall,
            "GCConfiguration" => GcEventType::Collector,
            "GCHeapConfiguration" => GcEventType::HeapLimit,
            _ => return None,
        })
    }
}

#[derive(Clone, Copy)]
pub struct Step {
    pub kind: StepKind,
    pub range: TimeRange,
    pub name: NameId,
}

#[derive(Default)]
pub struct Collection {
    /// The time of the whole, which includes concurrent work. `None` if the recording ends before it does.
    pub range: Option<TimeRange>,
    /// Such as `G1New`.
    pub collector: NameId,
    pub cause: NameId,
    /// Such as `Mixed`.
    pub g1_type: NameId,
    pub steps: Vec<Step>,
    /// Each CPU time is written when its pause ends.
    pub cpu_times: Vec<(Nanos, i64)>,
    pub heap: Heap,
    pub generations: Generations,
}

/// The collections of one JVM.
#[derive(Default)]
pub struct Collections {
    pub by_number: BTreeMap<u64, Collection>,
    pub stalls: Vec<TimeRange>,
    /// What collects the old generation.
    pub collector: NameId,
    pub heap_limit: Option<i64>,
}

impl Collections {
    /// `None` if the event lacks something.
    #[inline(never)]
    pub fn add(&mut self, kind: GcEventType, event: Value<'_>, process: &Process, names: &mut Names) -> Option<()> {
        let header = event.chunk.header;
        let start = process.place(header.time(event.number("startTime")?)?);
        let range = || Some(TimeRange { start, end: start + header.length(event.number("duration")?)? });
        let amount = |path| event.number(path).filter(|&amount| amount < MAX_AMOUNT).map(|amount| amount as i64);
        let sum = |first, second| Some(amount(first)? + amount(second)?);
        let mut name = |path| Some(names.intern(&event.text(path).filter(|text| text.len() <= MAX_NAME_BYTES)?));
        let Some(number) = event.number("gcId") else {
            match kind {
                GcEventType::Stall => self.stalls.push(range()?),
                GcEventType::Collector => self.collector = name("oldCollector")?,
                GcEventType::HeapLimit => self.heap_limit = amount("maxSize").filter(|&bytes| bytes > 0),
                _ => return None,
            }
            return Some(());
        };
        let gc = self.by_number.entry(number).or_default();
        let is_after = event.text("when").is_some_and(|when| when == "After GC");
        let set = |heap: &mut Heap, used: Option<i64>, capacity: Option<i64>| {
            let [used, capacity] = [used, capacity].map(|bytes| bytes.map(Into::into).unwrap_or_default());
            if is_after { (heap.after, heap.capacity) = (used, capacity) } else { heap.before = used }
        };
        match kind {
            GcEventType::Collection => {
                (gc.range, gc.collector, gc.cause) = (Some(range()?), name("name")?, name("cause")?)
            }
            GcEventType::G1Collection => gc.g1_type = name("type")?,
            GcEventType::Step(kind) => {
                gc.steps.push(Step { kind, range: range()?, name: name("name")? });
            }
            GcEventType::Heap => set(&mut gc.heap, amount("heapUsed"), amount("heapSpace.committedSize")),
            GcEventType::G1Heap => set(&mut gc.generations.young, sum("edenUsedSize", "survivorUsedSize"), None),
            GcEventType::Generations => {
                set(&mut gc.generations.young, sum("edenSpace.used", "fromSpace.used"), None);
                set(&mut gc.generations.old, amount("oldObjectSpace.used"), amount("oldSpace.committedSize"));
            }
            GcEventType::Metaspace if is_after => gc.generations.metaspace = amount("metaspace.used")?.into(),
            GcEventType::CpuTime => gc.cpu_times.push((start, sum("userTime", "systemTime")?)),
            GcEventType::Failure(gauge) => gc.generations.remark = Some(gauge),
            _ => {}
        }
        Some(())
    }
}
