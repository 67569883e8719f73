//! Draws axes, series, box plots and guides.

use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{Canvas, Drawn};
use super::{CHARACTER_WIDTH, Plot, stacked};
use crate::Mark;

type Axes<'a, B> = ChartContext<'a, B, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

impl Plot {
    /// Draws on a back end of [`Plot::device_size`].
    pub fn draw<B: DrawingBackend>(&self, backend: B) -> Drawn<B> {
        let canvas = Canvas { plot: self, area: backend.into_drawing_area() };
        canvas.draw_chart()?;
        canvas.area.present()
    }
}

impl<B: DrawingBackend> Canvas<'_, B> {
    pub fn draw_chart(&self) -> Drawn<B> {
        let (frame, (width, height)) = (self.frame, self.device_size());
        let mut axes = ChartBuilder::on(&self.area)
            .margin_left(self.device(frame.left))
            .margin_top(self.device(frame.top))
            .margin_right((width as i32 - self.device(frame.right) - 1).max(0))
            .margin_bottom(height as i32 - self.device(frame.bottom) - 1)
            .build_cartesian_2d(self.x.min..self.x.max, self.y.min..self.y.max)?;
        self.draw_axes()?;
        self.draw_series(&mut axes)?;
        self.draw_boxes()?;
        self.draw_lanes()?;
        self.draw_guides()
    }

    fn draw_axes(&self) -> Drawn<B> {
        let (frame, theme) = (self.frame, self.appearance.theme);
        if !self.chart.has_rows() && !self.appearance.compact {
            for tick in self.y.ticks() {
                let y = self.y_pixel(tick);
                self.rule((frame.left, y), (frame.right, y), theme.grid())?;
                self.label(&self.y.label(tick), (frame.left - 8.0, y), HPos::Right)?;
            }
        }
        let (axis, away) = if self.is_timeline() { (frame.top - 2.0, -1.0f64) } else { (frame.bottom, 1.0) };
        for tick in self.x.ticks() {
            let (x, text) = (self.x_pixel(tick), self.x.label(tick));
            if self.chart.has_rows() {
                self.rule((x, frame.top), (x, frame.bottom), theme.grid())?;
            }
            self.rule((x, axis + (4.0 * away).min(0.0)), (x, axis + (4.0 * away).max(0.0)), theme.axis())?;
            self.centred_label(&text, (x, axis + 14.0 * away))?;
        }
        self.rule((frame.left, axis), (frame.right, axis), theme.axis())
    }

    fn draw_series(&self, axes: &mut Axes<'_, B>) -> Drawn<B> {
        let theme = self.appearance.theme;
        // Each area is filled down to the axis and the lower areas are painted over it, which leaves no gaps.
        for (area, edge) in stacked(&self.chart.series).into_iter().rev() {
            let (Some(&(first, _)), Some(&(last, _))) = (edge.first(), edge.last()) else { continue };
            let outline: Vec<_> = staircase(&edge).chain([(last, 0.0), (first, 0.0)]).collect();
            axes.draw_series([Polygon::new(outline, theme.series(area.color).filled())])?;
        }
        for series in self.chart.series.iter().rev() {
            let color = theme.series(series.color);
            match series.mark {
                Mark::Area | Mark::Key => {}
                Mark::Line | Mark::Steps | Mark::Intervals => {
                    let style = color.stroke_width(self.device(1.5) as u32);
                    let corners = if series.mark == Mark::Line {
                        series.points.clone()
                    } else {
                        staircase(&series.points).collect()
                    };
                    if series.dashed {
                        axes.draw_series(DashedLineSeries::new(corners, self.device(4.0), self.device(3.0), style))?;
                    } else {
                        axes.draw_series(LineSeries::new(corners, style))?;
                    }
                }
                Mark::Points => {
                    let radius = self.device(if series.points.len() > 300 { 2.0 } else { 3.0 });
                    let dot = |&point| Circle::new(point, radius, color.mix(0.85).filled());
                    axes.draw_series(series.points.iter().map(dot))?;
                }
            }
        }
        Ok(())
    }

    fn draw_boxes(&self) -> Drawn<B> {
        for (index, row) in self.chart.boxes.iter().enumerate() {
            let y = self.y_pixel((self.chart.boxes.len() - index) as f64 - 0.5);
            let color = self.appearance.theme.series(Some(row.color));
            let [min, q1, median, q3, max] = row.values.map(|value| self.x_pixel(value));
            self.rule((min, y), (q1, y), color)?;
            self.rule((q3, y), (max, y), color)?;
            self.rule((min, y - 4.0), (min, y + 4.0), color)?;
            self.rule((max, y - 4.0), (max, y + 4.0), color)?;
            self.rectangle((q1, y - 8.0), (q3, y + 8.0), color.mix(0.35).filled())?;
            self.rectangle((median - 1.0, y - 8.0), (median + 1.0, y + 8.0), color.filled())?;
            self.row_name(&row.name, y)?;
        }
        Ok(())
    }

    fn draw_guides(&self) -> Drawn<B> {
        let mut last_label = f64::INFINITY;
        for guide in self.chart.guides.iter().rev() {
            let x = self.x_pixel(guide.x);
            self.rule((x, self.frame.top), (x, self.frame.bottom), self.appearance.theme.axis())?;
            last_label = x.min(last_label - 38.0);
            // Further left, the label would run into that of the vertical axis.
            let x = last_label.max(self.frame.left + guide.label.len() as f64 * CHARACTER_WIDTH / 2.0);
            self.centred_label(&guide.label, (x, self.frame.top - 8.0))?;
        }
        Ok(())
    }
}

/// The corners of a line on which each value holds until the next point.
fn staircase(points: &[(f64, f64)]) -> impl Iterator<Item = (f64, f64)> {
    points.windows(2).flat_map(|pair| [pair[0], (pair[1].0, pair[0].1)]).chain(points.last().copied())
}
