//! Draws lanes, and finds the bar under the pointer.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{Canvas, Drawn};
use super::theme::text_on;
use super::{CHARACTER_WIDTH, Hover, HoverRow, Plot};
use crate::{Arrow, Bar, Lane, Outline, shortened};

/// The height of a lane of the page's timeline, in CSS pixels.
pub const TIMELINE_LANE_HEIGHT: f64 = 18.0;
const ARROW_HEAD: f64 = 8.0;
const MIN_LABEL_CHARACTERS: usize = 5;

/// A lane's height in CSS pixels. Lanes shrink when there are many, down to the height of a name.
pub fn lane_height(count: usize) -> f64 {
    (560.0 / count as f64).clamp(14.0, 22.0).floor()
}

impl<B: DrawingBackend> Canvas<'_, B> {
    pub fn draw_lanes(&self) -> Drawn<B> {
        let (theme, height, mut bars) = (self.appearance.theme, self.lane_height(), Vec::new());
        let is_tree = self.chart.lanes.iter().any(|lane| lane.name.starts_with(Lane::INDENT));
        for (top, lane) in self.lanes_in_view() {
            if !lane.name.is_empty() {
                self.rule((0.0, top - 1.0), (self.frame.right, top - 1.0), theme.grid())?;
            }
            if !lane.name.is_empty() && !self.is_timeline() {
                match is_tree {
                    true => self.indented_name(&lane.name, top + height / 2.0)?,
                    false => self.row_name(&lane.name, top + height / 2.0)?,
                }
            }
            bars.extend(
                lane.bars.iter().filter(|bar| self.is_in_view(bar)).map(|bar| (top, lane.ticks.is_empty(), bar)),
            );
        }
        if self.is_timeline() {
            // A canvas takes longer to change its colour than to fill a bar. A timeline's bars do not overlap.
            bars.sort_by_key(|(.., bar)| bar.color);
        }
        bars.iter().try_for_each(|&(top, has_gaps, bar)| self.draw_bar(bar, top, has_gaps))?;
        if self.is_timeline() {
            bars.iter().try_for_each(|&(top, _, bar)| self.draw_label(bar, top))?;
        }
        for (top, lane) in self.lanes_in_view() {
            for x in lane.ticks.iter().map(|&tick| self.x_pixel(tick)) {
                self.rule((x, top), (x, top + height - 2.0), theme.title())?;
            }
        }
        self.chart.outlines.iter().try_for_each(|outline| self.draw_outline(outline))?;
        self.chart.arrows.iter().try_for_each(|arrow| self.draw_arrow(arrow))
    }

    /// Indents show a tree only if its names start at the left.
    fn indented_name(&self, name: &str, y: f64) -> Drawn<B> {
        self.label(&shortened(name, ((self.frame.left - 10.0) / CHARACTER_WIDTH) as usize), (2.0, y), HPos::Left)
    }

    fn draw_bar(&self, bar: &Bar, top: f64, has_gaps: bool) -> Drawn<B> {
        let ((left, right), bottom) = (self.edges(bar), top + self.lane_height() - 1.0);
        let gap = if right - left > 4.0 && has_gaps && bar.height.is_none() { 1.0 } else { 0.0 };
        let upper = bar.height.map_or(top, |share| bottom - (f64::from(share) * (bottom - top)).max(1.0));
        self.rectangle((left, upper), (right - gap, bottom), self.appearance.theme.series(bar.color).filled())?;
        if self.is_timeline() { Ok(()) } else { self.draw_label(bar, top) }
    }

    fn draw_label(&self, bar: &Bar, top: f64) -> Drawn<B> {
        let (left, right) = self.edges(bar);
        let room = ((right - left - 6.0) / CHARACTER_WIDTH) as usize;
        // A shortened name is still of use, but a shortened number is not.
        let is_number = !self.is_timeline() && bar.label.starts_with(|it: char| it.is_ascii_digit());
        let needed = if is_number { bar.label.chars().count() } else { MIN_LABEL_CHARACTERS };
        if room < needed || bar.label.is_empty() {
            return Ok(());
        }
        let color = text_on(self.appearance.theme.series(bar.color));
        self.text(&shortened(&bar.label, room), (left + 3.0, top + self.lane_height() / 2.0), HPos::Left, color)
    }

    fn draw_outline(&self, &Outline { from, to }: &Outline) -> Drawn<B> {
        let lanes = (from.1..=to.1.min(self.chart.lanes.len())).filter_map(|lane| self.top_in_view(lane));
        let Some((top, last)) = lanes.clone().next().zip(lanes.clone().next_back()) else { return Ok(()) };
        let [left, right] = [from.0, to.0].map(|value| self.x_pixel(value).clamp(-4.0, self.frame.right + 4.0));
        let style = self.appearance.theme.title().stroke_width(self.device(2.0) as u32);
        let (right, bottom) = (right.max(left + 3.0), last + self.lane_height() - 1.0);
        let corners = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)];
        self.area.draw(&PathElement::new(corners.map(|corner| self.point(corner)), style))
    }

    fn draw_arrow(&self, arrow: &Arrow) -> Drawn<B> {
        let [from, to] = [arrow.from, arrow.to].map(|(value, lane)| {
            let y = (self.lane_top(lane) + self.lane_height() / 2.0).clamp(self.frame.top, self.frame.bottom);
            (self.x_pixel(value).clamp(self.frame.left, self.frame.right), y)
        });
        let (ink, angle) = (self.appearance.theme.title(), (to.1 - from.1).atan2(to.0 - from.0));
        let barb = |turn: f64| (to.0 - ARROW_HEAD * (angle + turn).cos(), to.1 - ARROW_HEAD * (angle + turn).sin());
        let style = ink.stroke_width(self.device(1.5).max(1) as u32);
        self.area.draw(&PathElement::new([from, to].map(|it| self.point(it)), style))?;
        self.area.draw(&Polygon::new([to, barb(0.45), barb(-0.45)].map(|it| self.point(it)), ink.filled()))
    }
}

impl Plot {
    fn lane_height(&self) -> f64 {
        if self.is_timeline() { TIMELINE_LANE_HEIGHT } else { lane_height(self.chart.lanes.len()) }
    }

    fn lane_top(&self, lane: usize) -> f64 {
        let (pinned, skipped) = self.scroll;
        self.frame.top + (lane as f64 - if lane < pinned { 0.0 } else { skipped as f64 }) * self.lane_height()
    }

    fn top_in_view(&self, lane: usize) -> Option<f64> {
        let (pinned, skipped) = self.scroll;
        let is_passed = lane >= pinned && ((lane - pinned) as isize) < skipped;
        Some(self.lane_top(lane)).filter(|&top| !is_passed && top < self.frame.bottom)
    }

    fn lanes_in_view(&self) -> impl Iterator<Item = (f64, &Lane)> {
        self.chart.lanes.iter().enumerate().filter_map(|(position, lane)| Some((self.top_in_view(position)?, lane)))
    }

    fn is_in_view(&self, bar: &Bar) -> bool {
        bar.end >= self.x.min && bar.start <= self.x.max
    }

    /// A bar's edges, which are at least a pixel apart. An instant gets enough width to be seen.
    fn edges(&self, bar: &Bar) -> (f64, f64) {
        let pixel = |value: f64| self.x_pixel(value).clamp(self.frame.left, self.frame.right);
        let least = if bar.start == bar.end && bar.value.is_some() { 3.0 } else { 1.0 };
        (pixel(bar.start), pixel(bar.end).max(pixel(bar.start) + least))
    }

    pub(super) fn bar_at(&self, x: f64, y: f64) -> Option<Hover> {
        let holds =
            |&lane: &usize| self.top_in_view(lane).is_some_and(|top| (top..top + self.lane_height()).contains(&y));
        let row = (0..self.chart.lanes.len()).find(holds)?;
        let distance = |bar: &&Bar| (self.edges(bar).0 - x).max(x - self.edges(bar).1).max(0.0);
        let bars = self.chart.lanes[row].bars.iter().rev().filter(|bar| self.is_in_view(bar));
        let bar = bars.min_by(|a, b| distance(a).total_cmp(&distance(b))).filter(|bar| distance(bar) <= 2.0)?;
        let lane = self.chart.lanes[..=row].iter().rfind(|lane| !lane.name.is_empty()).map_or("", |lane| &lane.name);
        let heading = shortened(if bar.label.is_empty() { lane } else { &bar.label }, 160);
        let color = Some(self.appearance.theme.css_color(bar.color));
        let is_merged = self.is_timeline() && bar.detail.is_empty();
        let name =
            if is_merged { "These spans are too short to tell apart. Zoom in to see them." } else { &bar.detail };
        let row = HoverRow { color, name: name.to_owned(), value: String::new() };
        let picked = self.chart.pick.as_ref().zip(bar.value.as_ref()).map(|(pick, value)| pick.of(value));
        Some(Hover { heading, rows: vec![row], x, link: bar.link.clone().or(picked) })
    }
}
