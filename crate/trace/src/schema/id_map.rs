//! Translates a fragment's ids into the trace's ids.

use crate::{LabelId, NameId, TrackId};

/// For each id of a fragment, by its index, the id in the trace.
pub struct IdMap {
    pub names: Vec<NameId>,
    pub labels: Vec<LabelId>,
    pub tracks: Vec<TrackId>,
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
