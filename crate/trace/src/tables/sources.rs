//! Files, their clocks, and offsets into them.

use crate::{Nanos, SourceId, TimeRange};

/// One file of a trace.
#[derive(Clone, Debug, Default)]
pub struct Source {
    /// The file's path as the user gave it.
    pub name: String,
    /// The format's id, such as `chrome-json`. Empty for a file that could not be read.
    pub format: &'static str,
    /// How many records the file holds, used or not.
    pub events: u64,
    /// What the file says about itself, by key. Producers are recognised by these.
    pub facts: Vec<(String, String)>,
    /// The keys of a sample of its events' arguments. Those of nested objects are joined by dots.
    pub argument_keys: std::collections::BTreeSet<String>,
    /// How the file's times relate to other files'.
    pub clock: Clock,
    /// The times of its first and last record, as the file writes them, where that is more than its rows cover.
    pub extent: Option<TimeRange>,
    /// The time, as the file writes it, that became zero in the trace.
    pub origin: Nanos,
    /// The source whose tracks and origin this one shares: itself, unless it continues another file.
    pub group: SourceId,
    /// Whether a process may go on in another file of this format, with nothing but ids and times to show it.
    pub may_be_rotated: bool,
    /// Whether a thread's id names the thread without the id of its process, as the ids of a kernel do.
    pub has_unique_thread_ids: bool,
}

impl Source {
    /// The rank of the process that wrote the file, in a job of PyTorch.
    pub fn rank(&self) -> Option<&str> {
        self.fact("distributedInfo.rank")
    }

    /// Such as "Rank 2", or else the file's name.
    pub fn rank_or_name(&self) -> String {
        self.rank().map_or_else(|| self.name.clone(), |rank| format!("Rank {rank}"))
    }

    /// The value of a fact.
    pub fn fact(&self, key: &str) -> Option<&str> {
        self.facts.iter().find(|(known, _)| known == key).map(|(_, value)| value.as_str())
    }
}

/// What a file's times count from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Clock {
    /// Something that only this file knows.
    #[default]
    Own,
    /// The start of a machine that the file does not name. Files whose times overlap are taken to share that machine.
    Uptime,
    /// A time on the wall clock, which is this long after the Unix epoch.
    Wall(Nanos),
    /// When a machine started, this long after the epoch. Files that agree on it share their thread ids.
    Machine(Nanos),
}

/// Where a record starts, in decoded bytes. Offsets sort as the records do in their file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileOffset(pub(crate) u64);

/// Leaves 20 bits for the source, and 17 TB for the file.
const OFFSET_BITS: u32 = 44;

impl FileOffset {
    /// The position `offset` bytes into `source`.
    #[inline]
    pub fn new(source: SourceId, offset: u64) -> FileOffset {
        FileOffset(u64::from(source.0) << OFFSET_BITS | offset)
    }

    /// The file.
    pub fn source(self) -> SourceId {
        SourceId((self.0 >> OFFSET_BITS) as u32)
    }

    /// Bytes from the file's start, after unpacking.
    pub fn offset(self) -> u64 {
        self.0 & ((1 << OFFSET_BITS) - 1)
    }
}
