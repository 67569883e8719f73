//! A chart that stands alone, with its title and its legend.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use unicode_width::UnicodeWidthStr;

use super::canvas::{Canvas, Drawn};
use super::{CHARACTER_WIDTH, Plot};
use crate::render::printable;
use crate::{Series, shortened};

const MARGIN: f64 = 10.0;
const LINE_HEIGHT: f64 = 20.0;
const SWATCH: f64 = 10.0;
const MAX_NAME_LENGTH: usize = 60;
/// plotters-svg divides each font's size by this.
const SVG_FONT_FACTOR: f64 = 1.24;

/// A series in the legend.
struct Entry<'a> {
    series: &'a Series,
    name: String,
    left: f64,
    middle: f64,
}

impl Plot {
    /// The width and height of the figure, in device pixels.
    pub fn figure_size(&self) -> (u32, u32) {
        let bottom = self.legend().last().map_or(self.heading_height() + self.frame.height, |it| it.middle + MARGIN);
        (self.device_size().0, self.device(bottom + MARGIN / 2.0) as u32)
    }

    /// Draws on a back end of [`Plot::figure_size`].
    pub fn draw_figure<B: DrawingBackend>(&self, backend: B) -> Drawn<B> {
        let (canvas, theme) = (Canvas { plot: self, area: backend.into_drawing_area() }, self.appearance.theme);
        canvas.area.fill(&theme.background())?;
        let bold =
            canvas.font(14.0).style(FontStyle::Bold).color(&theme.title()).pos(Pos::new(HPos::Left, VPos::Center));
        let title = shortened(&printable(&self.chart.title), self.line_length() * 3 / 4);
        canvas.area.draw_text(&title, &bold, self.point((MARGIN, LINE_HEIGHT * 0.75)))?;
        for (index, line) in self.description().iter().enumerate() {
            canvas.label(line, (MARGIN, LINE_HEIGHT * (index as f64 + 1.75)), HPos::Left)?;
        }
        let area = canvas.area.clone().shrink(self.point((0.0, self.heading_height())), self.device_size());
        Canvas { plot: self, area }.draw_chart()?;
        for Entry { series, name, left, middle } in self.legend() {
            let outline = theme.series(series.color).stroke_width(self.device(1.5) as u32);
            let style = if series.dashed { outline } else { outline.filled() };
            canvas.rectangle((left, middle - SWATCH / 2.0), (left + SWATCH, middle + SWATCH / 2.0), style)?;
            canvas.label(&name, (left + SWATCH + 6.0, middle), HPos::Left)?;
        }
        canvas.area.present()
    }

    /// The figure as an `<svg>` element.
    pub fn figure_as_svg(&self) -> Result<String, String> {
        let (plot, mut svg) = (Plot { font_factor: SVG_FONT_FACTOR, ..self.clone() }, String::new());
        plot.draw_figure(SVGBackend::with_string(&mut svg, self.figure_size())).map_err(|cause| cause.to_string())?;
        Ok(svg)
    }

    fn line_length(&self) -> usize {
        ((self.appearance.width - 2.0 * MARGIN) / CHARACTER_WIDTH) as usize
    }

    fn description(&self) -> Vec<String> {
        let mut lines = Vec::<String>::new();
        for word in self.chart.description.split_whitespace() {
            match lines.last_mut().filter(|line| line.width() + word.width() < self.line_length()) {
                Some(line) => line.extend([" ", word]),
                None => lines.push(word.to_owned()),
            }
        }
        lines
    }

    fn heading_height(&self) -> f64 {
        LINE_HEIGHT * (self.description().len() as f64 + 1.25)
    }

    fn legend(&self) -> impl Iterator<Item = Entry<'_>> {
        let (mut left, mut middle) = (MARGIN, self.heading_height() + self.frame.height + LINE_HEIGHT / 2.0);
        self.chart.series.iter().map(move |series| {
            let name = shortened(&printable(&series.name), MAX_NAME_LENGTH.min(self.line_length()));
            let width = SWATCH + 18.0 + name.width() as f64 * CHARACTER_WIDTH;
            if left > MARGIN && left + width > self.appearance.width {
                (left, middle) = (MARGIN, middle + LINE_HEIGHT);
            }
            left += width;
            Entry { series, name, left: left - width, middle }
        })
    }
}
