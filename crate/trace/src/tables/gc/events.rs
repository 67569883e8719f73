//! What a collector did: its pauses, its other work, and their phases.

use crate::{NameId, Nanos, OptionalI64, TimeRange};

/// Something that the collector did.
#[derive(Clone, Copy, Debug)]
pub struct GcEvent {
    /// What it means for the application.
    pub activity: GcActivity,
    /// The number of its collection. Stalls and safepoints have no collection, and hold 0.
    pub number: u32,
    /// What it is called.
    pub label: GcLabel,
    /// When it began.
    pub start: Nanos,
    /// How long it lasted, which is never negative.
    pub duration: Nanos,
    /// Nanoseconds on a CPU.
    pub cpu: OptionalI64,
    /// The heap's sizes before and after the event.
    pub heap: Heap,
}

/// What an event means for the application.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GcActivity {
    /// All threads of the application are stopped.
    Pause,
    /// A whole collection, pauses and concurrent work together.
    Cycle,
    /// The application keeps running.
    Concurrent,
    /// One thread of the application waits.
    Stall,
    /// The application is stopped for any reason. Safepoints therefore overlap pauses.
    Safepoint,
}

/// An event's name, and the parts of it that group events.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct GcLabel {
    /// The whole name, as it was logged.
    pub name: NameId,
    /// The name without its details, such as `Pause Young`.
    pub kind: NameId,
    /// Why the collection started. Empty where no cause is logged.
    pub cause: NameId,
    /// What is collected.
    pub mode: Option<GcMode>,
}

/// What a collection collects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum GcMode {
    /// New objects.
    Young,
    /// New objects and some old ones.
    Mixed,
    /// Old objects.
    Tenured,
    /// Everything.
    Full,
}

/// The sizes of a heap around an event, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Heap {
    /// The bytes in use before the event.
    pub before: OptionalI64,
    /// The bytes in use after the event.
    pub after: OptionalI64,
    /// What the heap may hold: committed memory, or the limit.
    pub capacity: OptionalI64,
}

/// A timed part of an event. Its times are floats, since Ark's script must be matched to the last digit.
#[derive(Clone, Copy, Debug)]
pub struct GcPhase {
    /// The index of its event in the run. `None` if the event was cut off.
    pub event: Option<u32>,
    /// The number of its collection.
    pub number: u32,
    /// The names from the outermost phase to this one, joined by [`GcPhase::SEPARATOR`].
    pub path: NameId,
    /// What its collection collects.
    pub mode: Option<GcMode>,
    /// Wall-clock time.
    pub elapsed_ms: f64,
    /// Time on a CPU, or NaN where that is not recorded.
    pub cpu_ms: f64,
}

impl GcEvent {
    /// An event with no CPU time and no sizes.
    pub fn new(activity: GcActivity, number: u32, label: GcLabel, start: Nanos, duration: Nanos) -> GcEvent {
        GcEvent { activity, number, label, start, duration, cpu: OptionalI64::default(), heap: Heap::default() }
    }

    /// The time from the event's start to its end.
    #[inline]
    pub fn range(&self) -> TimeRange {
        TimeRange { start: self.start, end: self.start + self.duration }
    }
}

impl GcMode {
    /// The mode's name, in lower case.
    pub fn name(self) -> &'static str {
        match self {
            GcMode::Young => "young",
            GcMode::Mixed => "mixed",
            GcMode::Tenured => "tenured",
            GcMode::Full => "full",
        }
    }
}

impl GcPhase {
    /// Stands between the names of a path.
    pub const SEPARATOR: char = '\u{1f}';

    /// The phase's own name in a path.
    pub fn name_in(path: &str) -> &str {
        path.rsplit(Self::SEPARATOR).next().unwrap_or(path)
    }

    /// The time on the wall clock.
    pub fn elapsed(&self) -> Nanos {
        Nanos((self.elapsed_ms * 1e6 + 0.5) as i64)
    }

    /// The time on a CPU.
    pub fn cpu(&self) -> Option<Nanos> {
        (!self.cpu_ms.is_nan()).then_some(Nanos((self.cpu_ms * 1e6 + 0.5) as i64))
    }
}
