//! A bar chart of a few named amounts, such as what holds the wall clock.

use tracedrop_report::{Axis, Bar, Chart, Lane, Unit};

const MAX_BARS: usize = 8;

/// A bar for each of the first rows, in their order. The first `highlighted` bars have colour, and the others are grey.
pub fn ranked_bars(title: &str, unit: Unit, rows: &[(String, f64)], highlighted: usize) -> Option<Chart> {
    let rows = &rows[..rows.len().min(MAX_BARS)];
    let max = rows.iter().map(|row| row.1).fold(0.0, f64::max);
    let lane = |(index, (name, value)): (usize, &(String, f64))| {
        let (color, amount) = ((index < highlighted).then_some(0), unit.format(*value));
        let bar = Bar::new(0.0, *value, color, &amount, format!("{name}: {amount}"));
        Lane { name: name.clone(), bars: vec![bar], ticks: Vec::new() }
    };
    let axis = Axis { unit, min: 0.0, max: max * 1.02, is_trace_time: false };
    let lanes = rows.iter().enumerate().map(lane).collect();
    (max > 0.0).then(|| Chart { lanes, ..Chart::new("", title, axis, Unit::Number) })
}
