//! Translates a fragment's ids into the trace's ids.

use crate::{LabelId, NameId, TrackId};

/// For each id of a fragment, by its index, the id in the trace.
pub struct IdMap {
    pub names: Vec<NameId>,
    pub labels: Vec<LabelId>,
    pub tracks: Vec<TrackId>,
    /// Whether every id stays as it is, as those of the first fragment do. Its rows then need no visit.
    pub is_identity: bool,
}

impl IdMap {
    pub fn name(&self, id: NameId) -> NameId {
        self.names[id.index()]
    }

    pub fn label(&self, id: LabelId) -> LabelId {
        self.labels[id.index()]
    }

    pub fn track(&self, id: TrackId) -> TrackId {
        self.tracks[id.index()]
    }
}
