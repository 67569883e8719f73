//! The scheduler's wake-ups, and the states of threads that follow from them and from the switches.

use crate::schema::{IdMap, StrayFilter, TableEntry};
use crate::{Export, Nanos, SourceId, TimeRange, Track, TrackId};

/// A thread becomes ready to run.
#[derive(Clone, Copy, Debug)]
pub struct Wakeup {
    /// When it happened.
    pub time: Nanos,
    /// The thread that did it. An interrupt has none, since the thread that it landed on was a bystander.
    pub waker: Option<TrackId>,
    /// The thread that becomes ready.
    pub woken: TrackId,
    /// The event that tells of it.
    pub event: WakeEvent,
}

/// The kernel tells of one wake-up in several events.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WakeEvent {
    /// `sched_waking`, which the waker writes.
    Waking,
    /// `sched_wakeup`, which may be written on another CPU, in the name of whatever runs there.
    Wakeup,
    /// `sched_wakeup_new` or `task_newtask`.
    NewThread,
}

/// What the scheduler knows of a thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RunState {
    /// It has the CPU of this number.
    Running(u16),
    /// It was woken, and waits for a CPU.
    Woken,
    /// It was switched out while it could have gone on.
    Preempted,
    /// It waits without a way to be interrupted, usually for a disk.
    Blocked,
    /// It waits for something else.
    Asleep,
    /// Events were lost.
    Unknown,
}

impl RunState {
    /// The state in a word.
    pub fn name(self) -> &'static str {
        match self {
            RunState::Running(_) => "running",
            RunState::Woken | RunState::Preempted => "runnable",
            RunState::Blocked => "blocked",
            RunState::Asleep => "asleep",
            RunState::Unknown => "unknown",
        }
    }
}

impl TableEntry for Wakeup {
    fn source(&self, tracks: &[Track]) -> SourceId {
        tracks[self.woken.index()].source
    }

    fn remap_ids(&mut self, ids: &IdMap) {
        (self.waker, self.woken) = (self.waker.map(|waker| ids.track(waker)), ids.track(self.woken));
    }

    fn shift_times(&mut self, by: Nanos) {
        self.time += by;
    }

    fn times(&self) -> impl Iterator<Item = TimeRange> + Clone {
        std::iter::once(TimeRange::at(self.time))
    }

    fn extent(&self) -> Option<TimeRange> {
        None
    }

    fn retain_usual_times(&mut self, filter: &mut StrayFilter) -> bool {
        filter.is_usual(self.time)
    }
}

/// The wake-ups are exported as links.
pub const EXPORTS: &[Export] = &[];
