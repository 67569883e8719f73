//! Rows of intervals: a timeline, a flame graph, or the heaps of a collection.

use serde::{Deserialize, Serialize};

use crate::Link;

/// One row of a chart.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Lane {
    /// The lane's label. It is empty if the lane continues the lane above.
    pub name: String,
    /// The intervals. Later bars are drawn over earlier bars.
    pub bars: Vec<Bar>,
    /// Marked positions on the horizontal axis.
    pub ticks: Vec<f64>,
}

/// One interval of a lane.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct Bar {
    /// The value at the left end.
    pub start: f64,
    /// The value at the right end.
    pub end: f64,
    /// A position in the palette. `None` is grey.
    pub color: Option<usize>,
    /// The text on the bar, shortened to fit.
    pub label: String,
    /// The text of the tooltip.
    pub detail: String,
    /// Where a click leads.
    pub link: Option<Link>,
}

impl Bar {
    /// A bar without a link.
    pub fn new(start: f64, end: f64, color: Option<usize>, label: impl Into<String>, detail: String) -> Bar {
        Bar { start, end, color, label: label.into(), detail, link: None }
    }
}

/// A link between two places of a chart with lanes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Arrow {
    /// The value at which it starts, and the position of that lane.
    pub from: (f64, usize),
    /// The value at which it ends, and the position of that lane.
    pub to: (f64, usize),
}
