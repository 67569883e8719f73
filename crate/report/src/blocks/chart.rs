//! Charts as data, already reduced to about one point per pixel.

use serde::{Deserialize, Serialize};

use crate::{Lane, Link, Unit};

/// Series over an axis, or box plots or lanes along it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Chart {
    /// An id that is unique in the report.
    pub id: String,
    /// The chart's heading.
    pub title: String,
    /// How to read the chart.
    pub description: String,
    /// What the pointer and the keys do in the chart. A saved picture leaves this text out.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub hint: String,
    /// The horizontal axis.
    pub x: Axis,
    /// The unit of the vertical axis, which reaches from zero to fit the series that are shown.
    pub y_unit: Unit,
    /// The series, with every point within `x`.
    pub series: Vec<Series>,
    /// The box plots, from the top down.
    pub boxes: Vec<BoxRow>,
    /// The rows of intervals, from the top down.
    pub lanes: Vec<Lane>,
    /// Arrows over the lanes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub arrows: Vec<crate::Arrow>,
    /// Marked positions on `x`.
    pub guides: Vec<Guide>,
    /// Frames over the lanes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outlines: Vec<crate::Outline>,
    /// Where a click leads. A bar gives its `value`, and a point gives `at/X/Y`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pick: Option<Box<Pick>>,
    /// With this, the page shows the chart as a timeline that scrolls.
    #[serde(skip)]
    pub scrolling: Option<Box<crate::Scrolling>>,
}

/// A link that also sets a control to what was clicked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Pick {
    /// The link.
    pub link: Link,
    /// The control's id.
    pub control: String,
}

impl Pick {
    /// Follows `link`, and sets `control`.
    pub fn new(link: Link, control: &str) -> Box<Pick> {
        Box::new(Pick { link, control: control.to_owned() })
    }

    /// The coordinates of a point, from the value that a click on it gives.
    pub fn point(value: &str) -> Option<(f64, f64)> {
        let (x, y) = value.strip_prefix("at/")?.split_once('/')?;
        Some((x.parse().ok()?, y.parse().ok()?))
    }

    pub(crate) fn of(&self, value: impl Into<String>) -> Link {
        self.link.clone().choosing(&self.control, value)
    }
}

/// The extent and meaning of a horizontal axis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Axis {
    /// The unit of the axis.
    pub unit: Unit,
    /// The value at the left end.
    pub min: f64,
    /// The value at the right end.
    pub max: f64,
    /// Whether the axis is the trace's time, so that a drag along it chooses a range.
    pub is_trace_time: bool,
}

/// Named points, in order of `x`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct Series {
    /// The name in the legend.
    pub name: String,
    /// How the points are drawn.
    pub mark: Mark,
    /// A position in the palette. `None` is the grey of "everything else".
    pub color: Option<usize>,
    /// Whether the line is dashed, to tell it from another line of that colour.
    pub dashed: bool,
    /// Pairs of x and y.
    pub points: Vec<(f64, f64)>,
}

/// How a series is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    /// A straight line from each point to the next.
    Line,
    /// A line on which each value holds until the next point.
    Steps,
    /// Steps whose values each describe the interval up to the next point. The last point only ends the series.
    Intervals,
    /// Filled intervals, stacked on the earlier areas. All areas of a chart share their x values.
    Area,
    /// A legend entry without points, which explains a colour of the lanes.
    Key,
    /// Separate points.
    Points,
}

/// Five numbers that sum up a distribution.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct BoxRow {
    /// The label of the box plot.
    pub name: String,
    /// A position in the palette.
    pub color: usize,
    /// Minimum, first quartile, median, third quartile and maximum.
    pub values: [f64; 5],
}

/// A labelled vertical line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Guide {
    /// A label of a few characters.
    pub label: String,
    /// The position on the horizontal axis.
    pub x: f64,
}

impl Chart {
    /// A chart with nothing in it yet.
    pub fn new(id: &str, title: &str, x: Axis, y_unit: Unit) -> Chart {
        Chart { id: id.to_owned(), title: title.to_owned(), x, y_unit, ..Chart::default() }
    }

    /// Box plots of nanoseconds.
    pub fn of_durations(id: &str, title: &str, boxes: Vec<BoxRow>) -> Chart {
        let longest = boxes.iter().map(|row| row.values[4]).fold(1.0, f64::max);
        let axis = Axis { unit: Unit::Ns, min: 0.0, max: longest * 1.02, is_trace_time: false };
        Chart { boxes, ..Chart::new(id, title, axis, Unit::Number) }
    }

    /// Sets the sentence under the heading.
    pub fn described(self, description: impl Into<String>) -> Chart {
        Chart { description: description.into(), ..self }
    }

    /// Whether the chart has named rows instead of a vertical axis.
    pub(crate) fn has_rows(&self) -> bool {
        !self.boxes.is_empty() || !self.lanes.is_empty()
    }

    /// The highest value drawn, with areas stacked.
    pub fn peak(&self) -> f64 {
        crate::plot::extent(&self.series).1
    }

    /// Sets the series.
    pub fn with_series(self, series: impl IntoIterator<Item = Series>) -> Chart {
        Chart { series: series.into_iter().collect(), ..self }
    }
}

impl Series {
    /// A series in the colour at `color`.
    pub fn new(
        name: impl Into<String>,
        mark: Mark,
        color: impl Into<Option<usize>>,
        points: Vec<(f64, f64)>,
    ) -> Series {
        let name = crate::render::bounded(&name.into()).into_owned();
        Series { name, mark, color: color.into(), dashed: false, points }
    }
}
