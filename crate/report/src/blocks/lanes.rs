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

impl Lane {
    /// What a name starts with, once for each level of a tree.
    pub const INDENT: &str = "· ";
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
    /// What a click gives the control of the chart's `pick`. It takes far less room than a link.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    /// The share of its lane's height that it fills from below, where it shows a counter's value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub height: Option<f32>,
}

impl Bar {
    /// A bar without a link.
    pub fn new(start: f64, end: f64, color: Option<usize>, label: impl Into<String>, detail: String) -> Bar {
        Bar { start, end, color, label: label.into(), detail, link: None, value: None, height: None }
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

/// A frame around a selected bar, or around a selected area.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Outline {
    /// The value at its left end, and the position of its first lane.
    pub from: (f64, usize),
    /// The value at its right end, and the position of its last lane.
    pub to: (f64, usize),
}

/// Where the lanes of a chart lie among all the lanes of a timeline.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct Scrolling {
    /// How many of the chart's first lanes are pinned, and stay in view.
    pub pinned: usize,
    /// The position of the chart's first other lane.
    pub first: usize,
    /// How many lanes there are, without the pinned lanes.
    pub total: usize,
    /// The headings and the tracks that have a lane in the chart.
    pub labels: Vec<TrackLabel>,
    /// What is selected, and the position of its lane, for the page to scroll to.
    pub focus: Option<(String, usize)>,
    /// A drag sets this control to its two times and the `key` of its two tracks, joined by slashes.
    pub area: Option<Box<crate::Pick>>,
}

/// The name of a track or of a group of tracks, with what can be done to it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct TrackLabel {
    /// The text.
    pub name: String,
    /// The number of the track, or of a group's first track.
    pub key: usize,
    /// The position of its first lane: among the pinned lanes if it is pinned, and otherwise among the others.
    pub first: usize,
    /// How many lanes it has.
    pub count: usize,
    /// Whether it heads a group.
    pub is_heading: bool,
    /// Whether it stays in view.
    pub is_pinned: bool,
    /// Whether only its first lane is shown.
    pub is_collapsed: bool,
    /// Collapses or expands it, if it has several lanes.
    pub toggle: Option<Link>,
    /// Pins or unpins it, if it is a track.
    pub pin: Option<Link>,
}
