//! Events that have a time and no duration.

use crate::{FileOffset, LabelId, Nanos, TrackId};

/// An instant, or the begin of a span that never ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InstantEvent {
    /// When it happened.
    pub time: Nanos,
    /// The track that it is on.
    pub track: TrackId,
    /// Its name and category.
    pub label: LabelId,
    /// Where its record starts in the file.
    pub file_offset: FileOffset,
}
