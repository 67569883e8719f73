//! What spans and instants lie on.

use std::ops::Range;

use crate::{NameId, SourceId};

/// What a track stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TrackKind {
    /// A thread or a rank. Its spans are in order of their starts.
    Thread,
    /// A process: it holds counters, and instants that are on no thread.
    Process,
    /// A file's spans that are on no thread, in order of their starts within each async id.
    Async,
}

/// What tells a file's tracks apart. Ids are text, since producers write anything there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TrackKey {
    /// What the track stands for.
    pub kind: TrackKind,
    /// The process id.
    pub pid: NameId,
    /// The thread id. Empty unless the track is a thread.
    pub tid: NameId,
}

/// A row of the tracks table.
#[derive(Clone, Debug)]
pub struct Track {
    /// The file that it came from, or the first of a group of files.
    pub source: SourceId,
    /// Its kind and ids.
    pub key: TrackKey,
    /// The last name that the file gives it.
    pub name: Option<NameId>,
    /// The name of its process.
    pub process_name: Option<NameId>,
    /// Where the file wants it listed: its process's index, then its own.
    pub sort_index: (i64, i64),
    /// Whether its spans are in order of their starts, and none crosses the end of another.
    pub is_nested: bool,
    /// Its rows of the spans table.
    pub spans: Range<usize>,
}
