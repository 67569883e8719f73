//! Which events make which measures.

use tracedrop_trace::MeasureKind::{self, Allocated, Blocked, Cpu, Io, Resting, Wall};
use tracedrop_trace::MeasureUnit;

/// What an event adds to its measure. A name is that of a field.
#[derive(Clone, Copy)]
pub enum Weight {
    One,
    /// The event stands for several samples.
    Samples(&'static str),
    Bytes(&'static str),
    Ticks(&'static str),
}

/// What an event is about, beside its stack.
#[derive(Clone, Copy)]
pub enum Subject {
    Nothing,
    /// A label's key, and the field that holds a class.
    Class(&'static str, &'static str),
    /// Whether the thread was sleeping.
    State,
    Path,
    Peer,
}

pub struct MeasuredEvent {
    pub event: &'static str,
    pub measure: &'static str,
    pub kind: MeasureKind,
    pub weight: Weight,
    pub subject: Subject,
}

/// The measure to open with. A file without it opens with the first of [`MEASURED_EVENTS`] that it has.
pub const BEST_MEASURE: &str = "cpu_time";
/// The parks at a lock are also in a measure of their own, since most other parks are idleness.
pub const PARK: &str = "park";
pub const LOCK_PARK: &str = "lock_park";
pub const GC_PAUSE: &str = "gc_pause";

const DURATION: Weight = Weight::Ticks("duration");
const ALLOCATED: Subject = Subject::Class("class", "objectClass");
const MONITOR: Subject = Subject::Class("lock", "monitorClass");

pub const MEASURED_EVENTS: &[MeasuredEvent] = &[
    row("jdk.ExecutionSample", "cpu", Cpu, Weight::One, Subject::State),
    row("jdk.CPUTimeSample", BEST_MEASURE, Cpu, Weight::Ticks("samplingPeriod"), Subject::Nothing),
    row("profiler.WallClockSample", "wall", Wall, Weight::Samples("samples"), Subject::State),
    row("jdk.ObjectAllocationSample", "alloc", Allocated, Weight::Bytes("weight"), ALLOCATED),
    row("jdk.ObjectAllocationInNewTLAB", "alloc_tlab", Allocated, Weight::Bytes("tlabSize"), ALLOCATED),
    row("jdk.ObjectAllocationOutsideTLAB", "alloc_tlab", Allocated, Weight::Bytes("allocationSize"), ALLOCATED),
    row("jdk.JavaMonitorEnter", "monitor_enter", Blocked, DURATION, MONITOR),
    row("", LOCK_PARK, Blocked, DURATION, Subject::Nothing),
    row("jdk.FileRead", "file_read", Io, DURATION, Subject::Path),
    row("jdk.FileWrite", "file_write", Io, DURATION, Subject::Path),
    row("jdk.FileForce", "file_force", Io, DURATION, Subject::Path),
    row("jdk.SocketRead", "socket_read", Io, DURATION, Subject::Peer),
    row("jdk.SocketWrite", "socket_write", Io, DURATION, Subject::Peer),
    row("jdk.NativeMethodSample", "native", Resting, Weight::One, Subject::Nothing),
    row("jdk.JavaMonitorWait", "monitor_wait", Resting, DURATION, MONITOR),
    row("jdk.ThreadPark", PARK, Resting, DURATION, Subject::Class("lock", "parkedClass")),
    row("jdk.ThreadSleep", "sleep", Resting, DURATION, Subject::Nothing),
    row("jdk.VirtualThreadPinned", "pinned", Resting, DURATION, Subject::Nothing),
    row("jdk.ThreadStart", "thread_start", Resting, Weight::One, Subject::Nothing),
    row("jdk.SystemGC", "system_gc", Resting, Weight::One, Subject::Nothing),
    row("jdk.GCPhasePause", GC_PAUSE, Resting, DURATION, Subject::Nothing),
];

const fn row(
    event: &'static str,
    measure: &'static str,
    kind: MeasureKind,
    weight: Weight,
    subject: Subject,
) -> MeasuredEvent {
    MeasuredEvent { event, measure, kind, weight, subject }
}

impl Weight {
    pub fn unit(self) -> MeasureUnit {
        match self {
            Weight::One | Weight::Samples(_) => MeasureUnit::Count,
            Weight::Bytes(_) => MeasureUnit::Bytes,
            Weight::Ticks(_) => MeasureUnit::Nanoseconds,
        }
    }
}

/// Whether a thread that parks on this class wants a lock. One that parks on a condition or a latch waits for work.
pub fn is_lock(class: &str) -> bool {
    let Some(name) = class.strip_prefix("java.util.concurrent.") else { return false };
    ["locks.Reentrant", "locks.StampedLock", "Semaphore$"].iter().any(|lock| name.starts_with(lock))
}
