//! Places the calls of `strace -t -T` within their second. Calls that all began at the full second would overlap, and
//! their waits would count only once.

use rustc_hash::FxHashMap;
use tracedrop_trace::Nanos;

use crate::formats::linux::kernel::ThreadId;
use crate::parse::dates::SECOND;

/// Each line gets the earliest time that its stamp and the durations before it allow.
#[derive(Default)]
pub struct WholeSeconds {
    /// Whether the lines of different threads are in the order in which things happened.
    is_one_file: bool,
    /// The end of the latest call of each thread, or of any thread if the log is one file.
    ends: FxHashMap<Option<ThreadId>, Nanos>,
}

impl WholeSeconds {
    pub fn new(is_one_file: bool) -> WholeSeconds {
        WholeSeconds { is_one_file, ..WholeSeconds::default() }
    }

    /// The time of a line that has this stamp. `birth` is that of the line's thread.
    #[inline(never)]
    pub fn place(&self, thread: ThreadId, birth: Option<Nanos>, stamp: Nanos) -> Nanos {
        let earliest = self.ends.get(&self.key(thread)).copied().max(birth).unwrap_or(stamp);
        earliest.clamp(stamp, stamp + Nanos(SECOND - 1))
    }

    #[inline(never)]
    pub fn note_end(&mut self, thread: ThreadId, end: Nanos) {
        self.ends.insert(self.key(thread), end);
    }

    fn key(&self, thread: ThreadId) -> Option<ThreadId> {
        (!self.is_one_file).then_some(thread)
    }
}
