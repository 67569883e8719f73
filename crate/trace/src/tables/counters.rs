//! Values that change over time, such as the size of a heap.

use crate::{NameId, Nanos, TrackId};

/// The samples of one counter series.
#[derive(Clone, Debug)]
pub struct Counter {
    /// The process that it belongs to.
    pub track: TrackId,
    /// Series with one name belong in one chart.
    pub name: NameId,
    /// What this series measures.
    pub series: NameId,
    /// Times and finite values. In a trace they are in time order.
    pub samples: Vec<(Nanos, f64)>,
}
