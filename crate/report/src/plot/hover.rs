//! The values under the pointer.

use serde::Serialize;

use super::Plot;
use crate::{Link, Mark, Series, shortened};

const MAX_ROWS: usize = 14;

/// How many CSS pixels from a point the pointer may be.
const MAX_POINTER_DISTANCE: f64 = 40.0;

/// A tooltip's content.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct Hover {
    /// The time or the thing described.
    pub heading: String,
    /// The values under the heading.
    pub rows: Vec<HoverRow>,
    /// The position of the crosshair, in CSS pixels from the left.
    pub x: f64,
    /// Where a click leads.
    pub link: Option<Link>,
}

/// One value in a tooltip.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct HoverRow {
    /// The CSS colour of the value's series.
    pub color: Option<String>,
    /// The value's label.
    pub name: String,
    /// The value, with its unit.
    pub value: String,
}

impl HoverRow {
    fn uncolored(name: &str, value: String) -> HoverRow {
        HoverRow { color: None, name: name.to_owned(), value }
    }
}

impl Plot {
    /// What lies at a position, given in CSS pixels.
    pub fn hover(&self, x: f64, y: f64) -> Option<Hover> {
        if !self.chart.boxes.is_empty() {
            return self.box_at(y);
        }
        if !self.chart.lanes.is_empty() {
            return self.bar_at(x, y);
        }
        if x < self.frame.left || x > self.frame.right {
            return None;
        }
        self.nearest_point(x, y).or_else(|| self.values_at(x))
    }

    fn box_at(&self, y: f64) -> Option<Hover> {
        let position = (y - self.frame.top) / (self.frame.bottom - self.frame.top) * self.chart.boxes.len() as f64;
        let row = self.chart.boxes.get(position as usize).filter(|_| position >= 0.0)?;
        let line = |(name, value)| HoverRow::uncolored(name, self.chart.x.unit.format(value));
        let rows = ["Min", "Q1", "Median", "Q3", "Max"].into_iter().zip(row.values).map(line).collect();
        Some(Hover { heading: row.name.clone(), rows, x: self.x_pixel(row.values[2]), link: None })
    }

    fn nearest_point(&self, x: f64, y: f64) -> Option<Hover> {
        let scattered = self.chart.series.iter().filter(|series| series.mark == Mark::Points);
        let points = scattered.flat_map(|series| series.points.iter().map(move |&point| (series, point)));
        let distance = |point: (f64, f64)| (self.x_pixel(point.0) - x).hypot(self.y_pixel(point.1) - y);
        let (series, point) = points
            .min_by(|a, b| distance(a.1).total_cmp(&distance(b.1)))
            .filter(|found| distance(found.1) <= MAX_POINTER_DISTANCE)?;
        let rows = vec![self.row(series, point.1)];
        let link = self.chart.pick.as_ref().map(|pick| pick.of(format!("at/{}/{}", point.0, point.1)));
        Some(Hover { heading: self.x.fine_label(point.0), rows, x: self.x_pixel(point.0), link })
    }

    fn values_at(&self, pixel: f64) -> Option<Hover> {
        let x = self.x.value_at((pixel - self.frame.left) / (self.frame.right - self.frame.left));
        let mut heading = self.x.fine_label(x);
        let mut values = Vec::new();
        for series in self.chart.series.iter().filter(|series| series.mark != Mark::Points) {
            let describes_intervals = matches!(series.mark, Mark::Intervals | Mark::Area);
            let starts = &series.points[..series.points.len().saturating_sub(usize::from(describes_intervals))];
            let Some(index) = starts.partition_point(|point| point.0 <= x).checked_sub(1) else { continue };
            if describes_intervals {
                let [from, to] = [index, index + 1].map(|index| self.x.fine_label(series.points[index].0));
                heading = format!("{from} to {to}");
            }
            values.push((series, starts[index].1));
        }
        let areas: Vec<_> =
            values.iter().filter(|(series, _)| series.mark == Mark::Area).map(|&(_, value)| value).collect();
        if values.len() > MAX_ROWS {
            values.sort_by(|a, b| b.1.total_cmp(&a.1));
        }
        let mut rows: Vec<_> = values.iter().take(MAX_ROWS).map(|&(series, value)| self.row(series, value)).collect();
        if areas.len() > 1 {
            rows.push(HoverRow::uncolored("Total", self.chart.y_unit.format(areas.iter().sum())));
        }
        (!rows.is_empty()).then_some(Hover { heading, rows, x: pixel, link: None })
    }

    fn row(&self, series: &Series, value: f64) -> HoverRow {
        let color = Some(self.appearance.theme.css_color(series.color));
        HoverRow { color, name: shortened(&series.name, 56), value: self.chart.y_unit.format(value) }
    }
}
