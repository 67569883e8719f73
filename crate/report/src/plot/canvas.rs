//! Draws rectangles and text at CSS positions. It converts them to device pixels, since plotters has only whole ones.

use std::ops::Deref;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::{CHARACTER_WIDTH, Plot};
use crate::render::printable;
use crate::shortened;

pub type Drawn<B> = Result<(), DrawingAreaErrorKind<<B as DrawingBackend>::ErrorType>>;
type Point = (f64, f64);

/// A plot and the area to draw it on.
pub(super) struct Canvas<'a, B: DrawingBackend> {
    pub plot: &'a Plot,
    pub area: DrawingArea<B, Shift>,
}

impl<B: DrawingBackend> Deref for Canvas<'_, B> {
    type Target = Plot;

    fn deref(&self) -> &Plot {
        self.plot
    }
}

impl<B: DrawingBackend> Canvas<'_, B> {
    pub fn rectangle(&self, from: Point, to: Point, style: ShapeStyle) -> Drawn<B> {
        self.area.draw(&Rectangle::new([self.point(from), self.point(to)], style))
    }

    /// A horizontal or vertical line, as a rectangle so that it covers whole pixels at any ratio.
    pub fn rule(&self, from: Point, to: Point, color: RGBColor) -> Drawn<B> {
        let ((x, y), thickness) = (self.point(to), self.device(1.0).max(1));
        self.area.draw(&Rectangle::new([self.point(from), (x + thickness, y + thickness)], color.filled()))
    }

    /// The name of a box plot or a lane, shortened to fit the left margin.
    pub fn row_name(&self, name: &str, y: f64) -> Drawn<B> {
        let name = shortened(name, ((self.frame.left - 10.0) / CHARACTER_WIDTH) as usize);
        self.label(&name, (self.frame.left - 8.0, y), HPos::Right)
    }

    /// Moves the text inwards where the canvas's edge would cut it.
    pub fn centred_label(&self, text: &str, (x, y): Point) -> Drawn<B> {
        // One character is added, because digits and signs are wider than the mean character.
        let half = (text.chars().count() + 1) as f64 * CHARACTER_WIDTH / 2.0;
        self.label(text, (x.min(self.appearance.width - half).max(half), y), HPos::Center)
    }

    pub fn label(&self, text: &str, at: Point, anchor: HPos) -> Drawn<B> {
        self.text(text, at, anchor, self.appearance.theme.text())
    }

    pub fn text(&self, text: &str, at: Point, anchor: HPos, color: RGBColor) -> Drawn<B> {
        let style = self.font(11.5).color(&color).pos(Pos::new(anchor, VPos::Center));
        self.area.draw_text(&printable(text), &style, self.point(at))
    }

    pub fn font(&self, size: f64) -> FontDesc<'static> {
        ("system-ui, sans-serif", size * self.font_factor * self.appearance.pixel_ratio).into_font()
    }
}
