//! Draws axes, series and box plots. Drawing uses device pixels, because plotters has only whole coordinates.

use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::{CHARACTER_WIDTH, Plot, stacked};
use crate::{Mark, shortened};

pub(super) type Drawn<B> = Result<(), DrawingAreaErrorKind<<B as DrawingBackend>::ErrorType>>;
type Axes<'a, B> = ChartContext<'a, B, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

impl Plot {
    /// Draws on a back end of [`Plot::device_size`].
    pub fn draw<B: DrawingBackend>(&self, backend: B) -> Drawn<B> {
        let root = backend.into_drawing_area();
        self.draw_on(&root)?;
        root.present()
    }

    pub(super) fn draw_on<B: DrawingBackend>(&self, root: &DrawingArea<B, Shift>) -> Drawn<B> {
        let (frame, (width, height)) = (self.frame, self.device_size());
        let mut axes = ChartBuilder::on(root)
            .margin_left(self.device(frame.left))
            .margin_top(self.device(frame.top))
            .margin_right((width as i32 - self.device(frame.right) - 1).max(0))
            .margin_bottom(height as i32 - self.device(frame.bottom) - 1)
            .build_cartesian_2d(self.x.min..self.x.max, self.y.min..self.y.max)?;
        self.draw_axes(root)?;
        self.draw_series(&mut axes)?;
        self.draw_boxes(root)?;
        self.draw_lanes(root)?;
        self.draw_guides(root)
    }

    fn draw_axes<B: DrawingBackend>(&self, root: &DrawingArea<B, Shift>) -> Drawn<B> {
        let (frame, theme) = (self.frame, self.appearance.theme);
        if !self.chart.has_rows() && !self.appearance.compact {
            for tick in self.y.ticks() {
                let y = self.y_pixel(tick);
                self.rule(root, (frame.left, y), (frame.right, y), theme.grid())?;
                self.label(root, &self.y.label(tick), (frame.left - 8.0, y), HPos::Right)?;
            }
        }
        for tick in self.x.ticks() {
            let (x, text) = (self.x_pixel(tick), self.x.label(tick));
            if self.chart.has_rows() {
                self.rule(root, (x, frame.top), (x, frame.bottom), theme.grid())?;
            }
            self.rule(root, (x, frame.bottom), (x, frame.bottom + 4.0), theme.axis())?;
            self.centred_label(root, &text, (x, frame.bottom + 14.0))?;
        }
        self.rule(root, (frame.left, frame.bottom), (frame.right, frame.bottom), theme.axis())
    }

    fn draw_series<B: DrawingBackend>(&self, axes: &mut Axes<'_, B>) -> Drawn<B> {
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
                    axes.draw_series(
                        series.points.iter().map(|&point| Circle::new(point, radius, color.mix(0.85).filled())),
                    )?;
                }
            }
        }
        Ok(())
    }

    fn draw_boxes<B: DrawingBackend>(&self, root: &DrawingArea<B, Shift>) -> Drawn<B> {
        for (index, row) in self.chart.boxes.iter().enumerate() {
            let y = self.y_pixel((self.chart.boxes.len() - index) as f64 - 0.5);
            let color = self.appearance.theme.series(Some(row.color));
            let [min, q1, median, q3, max] = row.values.map(|value| self.x_pixel(value));
            let corners = [self.point((q1, y - 8.0)), self.point((q3, y + 8.0))];
            self.rule(root, (min, y), (q1, y), color)?;
            self.rule(root, (q3, y), (max, y), color)?;
            self.rule(root, (min, y - 4.0), (min, y + 4.0), color)?;
            self.rule(root, (max, y - 4.0), (max, y + 4.0), color)?;
            root.draw(&Rectangle::new(corners, color.mix(0.35).filled()))?;
            root.draw(&Rectangle::new(
                [self.point((median - 1.0, y - 8.0)), self.point((median + 1.0, y + 8.0))],
                color.filled(),
            ))?;
            let name = shortened(&row.name, ((self.frame.left - 10.0) / CHARACTER_WIDTH) as usize);
            self.label(root, &name, (self.frame.left - 8.0, y), HPos::Right)?;
        }
        Ok(())
    }

    fn draw_guides<B: DrawingBackend>(&self, root: &DrawingArea<B, Shift>) -> Drawn<B> {
        let mut last_label = f64::INFINITY;
        for guide in self.chart.guides.iter().rev() {
            let x = self.x_pixel(guide.x);
            self.rule(root, (x, self.frame.top), (x, self.frame.bottom), self.appearance.theme.axis())?;
            last_label = x.min(last_label - 38.0);
            self.centred_label(root, &guide.label, (last_label, self.frame.top - 8.0))?;
        }
        Ok(())
    }

    /// A horizontal or vertical line, as a rectangle so that it covers whole pixels at any ratio.
    pub(super) fn rule<B: DrawingBackend>(
        &self,
        root: &DrawingArea<B, Shift>,
        from: (f64, f64),
        to: (f64, f64),
        color: RGBColor,
    ) -> Drawn<B> {
        let ((x, y), thickness) = (self.point(to), self.device(1.0).max(1));
        root.draw(&Rectangle::new([self.point(from), (x + thickness, y + thickness)], color.filled()))
    }

    /// Moves the text inwards where the surface's edge would cut it.
    fn centred_label<B: DrawingBackend>(
        &self,
        root: &DrawingArea<B, Shift>,
        text: &str,
        (x, y): (f64, f64),
    ) -> Drawn<B> {
        // One character is added, because digits and signs are wider than the mean character.
        let half = (text.chars().count() + 1) as f64 * CHARACTER_WIDTH / 2.0;
        self.label(root, text, (x.min(self.appearance.width - half).max(half), y), HPos::Center)
    }

    pub(super) fn label<B: DrawingBackend>(
        &self,
        root: &DrawingArea<B, Shift>,
        text: &str,
        at: (f64, f64),
        anchor: HPos,
    ) -> Drawn<B> {
        self.text(root, text, at, anchor, self.appearance.theme.text())
    }

    pub(super) fn text<B: DrawingBackend>(
        &self,
        root: &DrawingArea<B, Shift>,
        text: &str,
        at: (f64, f64),
        anchor: HPos,
        color: RGBColor,
    ) -> Drawn<B> {
        root.draw_text(
            &crate::render::printable(text),
            &self.font(11.5).color(&color).pos(Pos::new(anchor, VPos::Center)),
            self.point(at),
        )
    }

    pub(super) fn font(&self, size: f64) -> FontDesc<'static> {
        ("system-ui, sans-serif", size * self.font_factor * self.appearance.pixel_ratio).into_font()
    }

    pub(super) fn point(&self, (x, y): (f64, f64)) -> (i32, i32) {
        (self.device(x), self.device(y))
    }
}

/// The corners of a line on which each value holds until the next point.
fn staircase(points: &[(f64, f64)]) -> impl Iterator<Item = (f64, f64)> {
    points.windows(2).flat_map(|pair| [pair[0], (pair[1].0, pair[0].1)]).chain(points.last().copied())
}
