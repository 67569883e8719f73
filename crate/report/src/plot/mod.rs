//! Draws a [`Chart`] with plotters, on any back end, and says what lies under the pointer.
//!
//! No text is measured, since on a canvas that forces a layout and goes wrong under a content security policy. The page
//! has its titles, legends and tooltips as HTML; a figure to save gets them by counting characters.

mod canvas;
mod draw;
mod figure;
mod hover;
mod lanes;
mod scale;
mod theme;

use serde::{Deserialize, Serialize};

pub use hover::{Hover, HoverRow};
pub use lanes::TIMELINE_LANE_HEIGHT;
use scale::Scale;
pub use theme::{FIRST_TINT, Theme};

use crate::{Chart, Mark, Series, Unit};

const AXIS_HEIGHT: f64 = 24.0;
const BOX_ROW_HEIGHT: f64 = 28.0;
const CHARACTER_WIDTH: f64 = 7.2;

/// How a chart is to be shown.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Appearance {
    /// The width in CSS pixels.
    pub width: f64,
    /// Device pixels per CSS pixel.
    pub pixel_ratio: f64,
    /// The colours.
    pub theme: Theme,
    /// Whether the chart is a low strip without a vertical axis.
    pub compact: bool,
    /// The names of the series to leave out.
    pub hidden: Vec<String>,
    /// The height of a timeline. Its axis is then at the top, its lanes scroll, and the page writes their names.
    #[serde(default)]
    pub height: Option<f64>,
}

/// A chart's height, and the edges of the area inside its axes, in CSS pixels.
#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[expect(missing_docs, reason = "the names say it all")]
pub struct Frame {
    pub height: f64,
    pub left: f64,
    pub right: f64,
    pub top: f64,
    pub bottom: f64,
}

/// A chart, laid out.
#[derive(Clone)]
pub struct Plot {
    chart: Chart,
    appearance: Appearance,
    frame: Frame,
    x: Scale,
    y: Scale,
    /// Makes up for a back end that draws text smaller than it is asked to.
    font_factor: f64,
    /// How many of a timeline's lanes are pinned, and how many lanes after those are scrolled out of view.
    scroll: (usize, isize),
}

impl Plot {
    /// Lays out the series that are not hidden.
    pub fn new(mut chart: Chart, appearance: Appearance) -> Plot {
        chart.series.retain(|series| !appearance.hidden.contains(&series.name));
        let (y, label_length, height) = if !chart.has_rows() {
            let (low, high) = extent(&chart.series);
            let y = if appearance.compact {
                Scale::exact(chart.y_unit, low, high, 1.0)
            } else {
                Scale::rounded(chart.y_unit, low, high, 5.0)
            };
            (y, 0, if appearance.compact { 68.0 } else { 260.0 })
        } else {
            let names = chart.boxes.iter().map(|row| &row.name).chain(chart.lanes.iter().map(|lane| &lane.name));
            let (longest, rows) = (names.map(|name| name.chars().count()).max().unwrap_or(0), chart.boxes.len() as f64);
            let height = rows * BOX_ROW_HEIGHT + chart.lanes.len() as f64 * lanes::lane_height(chart.lanes.len());
            // Lanes over the trace's time need their width more than their names do.
            let most = if chart.x.is_trace_time { 28 } else { 48 };
            let longest = if chart.lanes.is_empty() { longest } else { longest.min(most) };
            (Scale::exact(Unit::Number, 0.0, rows, 1.0), longest, height + AXIS_HEIGHT + 16.0)
        };
        // A minimum width lines up the time axes of charts that stand one above another.
        let label_length = y.ticks().map(|tick| y.label(tick).chars().count()).fold(label_length.max(9), usize::max);
        let left = (label_length as f64 * CHARACTER_WIDTH + 12.0).min(appearance.width * 0.4).round();
        let is_unnamed = !chart.lanes.is_empty() && chart.lanes.iter().all(|lane| lane.name.is_empty());
        let left = if is_unnamed { 8.0 } else { left };
        let (left, top, right) = if appearance.compact { (0.0, 2.0, 0.0) } else { (left, 16.0, 12.0) };
        let frame = Frame {
            height,
            left,
            top,
            right: (appearance.width - right).max(left + 1.0),
            bottom: height - AXIS_HEIGHT,
        };
        let whole =
            |height| Frame { height, left: 0.0, right: appearance.width.max(1.0), top: AXIS_HEIGHT, bottom: height };
        let frame = appearance.height.map_or(frame, whole);
        let x = x_scale(chart.x.unit, (chart.x.min, chart.x.max), frame);
        Plot { chart, appearance, frame, x, y, font_factor: 1.0, scroll: (0, 0) }
    }

    /// Moves a timeline to another time and to other lanes, with the bars that it has.
    pub fn look(&mut self, range: (f64, f64), pinned: usize, skipped: isize) {
        (self.x, self.scroll) = (x_scale(self.chart.x.unit, range, self.frame), (pinned, skipped));
    }

    fn is_timeline(&self) -> bool {
        self.appearance.height.is_some()
    }

    /// The chart's height and the edges of its plot area.
    pub fn frame(&self) -> Frame {
        self.frame
    }

    /// The chart in words.
    pub fn summary(&self) -> String {
        self.chart.summary()
    }

    /// The width and height of the surface to draw on, in device pixels.
    pub fn device_size(&self) -> (u32, u32) {
        (self.device(self.appearance.width) as u32, self.device(self.frame.height) as u32)
    }

    fn device(&self, css_pixels: f64) -> i32 {
        (css_pixels * self.appearance.pixel_ratio).round().clamp(-1e9, 1e9) as i32
    }

    fn point(&self, (x, y): (f64, f64)) -> (i32, i32) {
        (self.device(x), self.device(y))
    }

    fn x_pixel(&self, value: f64) -> f64 {
        self.frame.left + self.x.fraction(value) * (self.frame.right - self.frame.left)
    }

    fn y_pixel(&self, value: f64) -> f64 {
        self.frame.bottom - self.y.fraction(value) * (self.frame.bottom - self.frame.top)
    }
}

fn x_scale(unit: Unit, (min, max): (f64, f64), frame: Frame) -> Scale {
    Scale::exact(unit, min, max, (frame.right - frame.left) / 100.0)
}

/// The areas from the lowest up, each with its upper edge.
fn stacked(series: &[Series]) -> Vec<(&Series, Vec<(f64, f64)>)> {
    let mut layers: Vec<(&Series, Vec<(f64, f64)>)> = Vec::new();
    for area in series.iter().filter(|series| series.mark == Mark::Area) {
        let below = |index| layers.last().and_then(|(_, edge)| edge.get(index)).map_or(0.0, |&(_, y): &(f64, f64)| y);
        let edge = area.points.iter().enumerate().map(|(index, &(x, y))| (x, y + below(index))).collect();
        layers.push((area, edge));
    }
    layers
}

/// The lowest and the highest value drawn, zero included.
pub(crate) fn extent(series: &[Series]) -> (f64, f64) {
    let top_edge = stacked(series).pop().map(|(_, edge)| edge).unwrap_or_default();
    let points = series.iter().flat_map(|series| &series.points).chain(&top_edge);
    points.fold((0.0, 0.0), |(low, high), &(_, y)| (y.min(low), y.max(high)))
}
