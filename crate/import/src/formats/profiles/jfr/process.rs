//! Tells the JVMs of a file apart, and places each on the file's time axis.

use tracedrop_trace::{Fragment, NameId, Nanos, TimeRange};

use super::chunk::{Chunk, Header};

/// A recording that lies further than this from those before it is laid right after them. On one time axis they would
/// be slivers with nothing between them.
const MAX_GAP: Nanos = Nanos(600_000_000_000);
/// A JVM's ticks drift from the wall clock by less than this from one chunk to the next.
const MAX_DRIFT: u64 = 100_000_000;

/// One JVM, as recorded by chunks that follow each other.
pub struct Process {
    pub pid: Option<i64>,
    pub pid_name: NameId,
    /// When the JVM started, since the epoch.
    pub started: Option<Nanos>,
    /// What is added to a time since the epoch to place it.
    pub shift: Nanos,
    /// The time that its chunks cover, as placed.
    pub range: TimeRange,
    pub zone_minutes: i16,
    last_header: Header,
}

impl Process {
    /// Of the JVM's description only the id and the start are read, since its arguments may hold secrets.
    pub fn of(chunk: &Chunk<'_>, fragment: &mut Fragment) -> Process {
        let (about, header) = (chunk.first_event("jdk.JVMInformation"), chunk.header);
        let number = |field| about?.number(field).and_then(|it| i64::try_from(it).ok()).filter(|&it| it > 0);
        let started = number("jvmStartTime").and_then(|it| it.checked_mul(1_000_000)).map(Nanos);
        let own = TimeRange { start: header.start, end: header.start + header.duration };
        let is_far = |known: &TimeRange| (own.start - known.end).max(known.start - own.end) > MAX_GAP;
        let earlier = fragment.source.extent.filter(is_far);
        let shift = earlier.map_or(Nanos::ZERO, |known| known.end.min(Header::LATEST) - own.start);
        Process {
            pid: number("pid"),
            pid_name: fragment.names.intern(&number("pid").map(|pid| pid.to_string()).unwrap_or_default()),
            started: started.filter(|&started| started <= own.end),
            shift,
            range: TimeRange::at(own.start + shift),
            zone_minutes: chunk.types.zone_minutes,
            last_header: header,
        }
    }

    /// Whether `next` is a later chunk of this JVM. In containers every JVM may have the same id.
    pub fn goes_on_in(&self, next: &Process) -> bool {
        let (last, header) = (self.last_header, next.last_header);
        let drift = last.time(header.start_ticks).map(|expected| expected.0.abs_diff(header.start.0));
        let is_same = match (self.started, next.started) {
            (Some(_), Some(_)) => (self.pid, self.started) == (next.pid, next.started),
            _ => drift.is_some_and(|drift| drift < MAX_DRIFT),
        };
        is_same && header.start > last.start
    }

    pub fn cover(&mut self, header: Header) {
        self.range = self.range.union(TimeRange::at(self.place(header.start + header.duration)));
        self.last_header = header;
    }

    /// A wait may have begun long before the recording, and is then placed at the recording's start.
    #[inline]
    pub fn place(&self, since_epoch: Nanos) -> Nanos {
        Nanos(since_epoch.0.saturating_add(self.shift.0).min(Header::LATEST.0).max(self.range.start.0))
    }
}
