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
    /// The track's kind and ids.
    pub key: TrackKey,
    /// The last name that the file gives it.
    pub name: Option<NameId>,
    /// The name of its process.
    pub process_name: Option<NameId>,
    /// Where the file wants it listed: its process's index, then its own.
    pub sort_index: (i64, i64),
    /// Whether its spans are in order of their starts, and none crosses the end of another.
    pub is_nested: bool,
    /// Whether it is no real thread, and its spans are copies of the pauses of one GC run.
    pub is_gc_pauses: bool,
    /// The track's rows of the spans table.
    pub spans: Range<usize>,
}

/// The id of the thread or process that is the `user`th to have the system's `id`: `10`, then `10#2`, then `10#3`.
pub fn reused_id(id: impl std::fmt::Display, user: u32) -> String {
    if user > 1 { format!("{id}#{user}") } else { id.to_string() }
}

/// The system's own id within a [`reused_id`]. Any other id is returned whole.
pub fn system_id(id: &str) -> &str {
    let is_number = |text: &str| text.parse::<u32>().is_ok();
    id.split_once('#').filter(|&(id, user)| is_number(id) && is_number(user)).map_or(id, |(id, _)| id)
}
