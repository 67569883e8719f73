//! Context switches.

use crate::schema::{IdMap, StrayFilter, TableEntry};
use crate::{Export, Nanos, SourceId, TRACK_COLUMNS, TimeRange, Track, TrackId, columns, values};

/// A CPU going from one thread to another. The thread with id 0 is the idle one.
#[derive(Clone, Copy, Debug)]
pub struct Switch {
    /// When the switch happened.
    pub time: Nanos,
    /// The thread that stops running.
    pub old: TrackId,
    /// The thread that starts running.
    pub new: TrackId,
    /// The number of the CPU.
    pub cpu: u16,
    /// The old thread's priority, as the system numbers priorities.
    pub old_priority: i16,
    /// The new thread's priority, as the system numbers priorities.
    pub new_priority: i16,
    /// Why the old thread stops running.
    pub departure: Departure,
}

/// Why a thread leaves its CPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Departure {
    /// The thread could have gone on.
    Preempted,
    /// The thread waits without a way to be interrupted, usually for a disk.
    Blocked,
    /// The thread waits for something else.
    Asleep,
    /// The trace lacks this switch. Other events show when it happened, but not why.
    Unseen,
}

impl Switch {
    /// Whether the old thread could have gone on.
    #[inline]
    pub fn is_preemption(&self) -> bool {
        self.departure == Departure::Preempted
    }

    /// Whether the trace holds this switch as an event.
    #[inline]
    pub fn is_recorded(&self) -> bool {
        self.departure != Departure::Unseen
    }
}

impl TableEntry for Switch {
    fn source(&self, tracks: &[Track]) -> SourceId {
        tracks[self.new.index()].source
    }

    fn remap_ids(&mut self, ids: &IdMap) {
        (self.old, self.new) = (ids.track(self.old), ids.track(self.new));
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
        filter.keeps_record(TimeRange::at(self.time), None)
    }
}

pub const EXPORTS: &[Export] = &[Export {
    name: "switches",
    columns: [
        TRACK_COLUMNS,
        columns!(priority: Int, cpu: Int, time_ns: Int, old_tid: Text, old_thread: Text, old_priority: Int,
            is_preemption: Bool),
    ],
    write_rows: |trace, out| {
        trace.switches.iter().filter(|it| it.is_recorded()).try_for_each(
            |switch @ &Switch { time, old, new, cpu, old_priority, new_priority, .. }| {
                let [leading, [.., tid, thread]] =
                    [new, old].map(|id| trace.track_values(trace.track(id), trace.track(id).source));
                out.row(&leading, &values![new_priority, cpu, time, tid, thread, old_priority, switch.is_preemption()])
            },
        )
    },
}];
