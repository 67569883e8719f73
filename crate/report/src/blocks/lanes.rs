//! Rows of intervals: a timeline, a flame graph, or the heaps of a collection.

use serde::{Deserialize, Serialize};

use crate::Link;

/// One row of a chart.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Lane {
    /// Empty for a row that continues the one above.
    pub name: String,
    /// Later ones are drawn over earlier ones.
    pub bars: Vec<Bar>,
    /// Marked positions.
    pub ticks: Vec<f64>,
}

/// One interval of a lane.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct Bar {
    /// Its left end.
    pub start: f64,
    /// Its right end.
    pub end: f64,
    /// A position in the palette. `None` is grey.
    pub color: Option<usize>,
    /// Drawn on it, as far as it fits.
    pub label: String,
    /// What the pointer shows.
    pub detail: String,
    /// Where a click leads.
    pub link: Option<Link>,
}

impl Bar {
    /// One that leads nowhere.
    pub fn new(start: f64, end: f64, color: Option<usize>, label: impl Into<String>, detail: String) -> Bar {
        Bar { start, end, color, label: label.into(), detail, link: None }
    }
}
