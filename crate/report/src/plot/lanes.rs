//! Draws lanes, and finds the bar under the pointer.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{Canvas, Drawn};
use super::theme::text_on;
use super::{CHARACTER_WIDTH, Hover, HoverRow, Plot};
use crate::{Arrow, Bar, shortened};

const ARROW_HEAD: f64 = 8.0;
const MIN_LABEL_CHARACTERS: usize = 4;

/// A lane's height in CSS pixels. Lanes shrink when there are many, down to the height of a name.
pub fn lane_height(count: usize) -> f64 {
    (560.0 / count as f64).clamp(14.0, 22.0).floor()
}

impl<B: DrawingBackend> Canvas<'_, B> {
    pub fn draw_lanes(&self) -> Drawn<B> {
        let (theme, height) = (self.appearance.theme, lane_height(self.chart.lanes.len()));
        for (index, lane) in self.chart.lanes.iter().enumerate() {
            let top = self.frame.top + index as f64 * height;
            let (middle, bottom) = (top + height / 2.0, top + height - 1.0);
            if !lane.name.is_empty() {
                self.rule((0.0, top - 1.0), (self.frame.right, top - 1.0), theme.grid())?;
                self.row_name(&lane.name, middle)?;
            }
            for bar in &lane.bars {
                let ((left, right), color) = (self.edges(bar), theme.series(bar.color));
                let gap = if right - left > 4.0 && lane.ticks.is_empty() { 1.0 } else { 0.0 };
                self.rectangle((left, top), (right - gap, bottom), color.filled())?;
                let room = ((right - left - 6.0) / CHARACTER_WIDTH) as usize;
                if room >= MIN_LABEL_CHARACTERS && !bar.label.is_empty() {
                    self.text(&shortened(&bar.label, room), (left + 3.0, middle), HPos::Left, text_on(color))?;
                }
            }
            for x in lane.ticks.iter().map(|&tick| self.x_pixel(tick)) {
                self.rule((x, top), (x, bottom - 1.0), theme.ink())?;
            }
        }
        self.chart.arrows.iter().try_for_each(|arrow| self.draw_arrow(arrow, height))
    }

    fn draw_arrow(&self, arrow: &Arrow, lane_height: f64) -> Drawn<B> {
        let [from, to] = [arrow.from, arrow.to].map(|(value, lane)| {
            (
                self.x_pixel(value).clamp(self.frame.left, self.frame.right),
                self.frame.top + (lane as f64 + 0.5) * lane_height,
            )
        });
        let (ink, angle) = (self.appearance.theme.ink(), (to.1 - from.1).atan2(to.0 - from.0));
        let barb = |turn: f64| (to.0 - ARROW_HEAD * (angle + turn).cos(), to.1 - ARROW_HEAD * (angle + turn).sin());
        let style = ink.stroke_width(self.device(1.5).max(1) as u32);
        self.area.draw(&PathElement::new([from, to].map(|it| self.point(it)), style))?;
        self.area.draw(&Polygon::new([to, barb(0.45), barb(-0.45)].map(|it| self.point(it)), ink.filled()))
    }
}

impl Plot {
    /// A bar's edges, which are at least a pixel apart.
    fn edges(&self, bar: &Bar) -> (f64, f64) {
        let pixel = |value: f64| self.x_pixel(value).clamp(self.frame.left, self.frame.right);
        (pixel(bar.start), pixel(bar.end).max(pixel(bar.start) + 1.0))
    }

    pub(super) fn bar_at(&self, x: f64, y: f64) -> Option<Hover> {
        let row = ((y >= self.frame.top).then_some(y - self.frame.top)? / lane_height(self.chart.lanes.len())) as usize;
        let distance = |bar: &&Bar| (self.edges(bar).0 - x).max(x - self.edges(bar).1).max(0.0);
        let bars = self.chart.lanes.get(row)?.bars.iter().rev();
        let bar = bars.min_by(|a, b| distance(a).total_cmp(&distance(b))).filter(|bar| distance(bar) <= 2.0)?;
        let lane = self.chart.lanes[..=row].iter().rfind(|lane| !lane.name.is_empty()).map_or("", |lane| &lane.name);
        let heading = shortened(if bar.label.is_empty() { lane } else { &bar.label }, 160);
        let color = Some(self.appearance.theme.css_color(bar.color));
        let row = HoverRow { color, name: bar.detail.clone(), value: String::new() };
        Some(Hover { heading, rows: vec![row], x, link: bar.link.clone() })
    }
}
