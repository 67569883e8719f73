//! Finds the name with the largest sum.

use tracedrop_trace::Order;

/// Amounts by name.
#[derive(Default)]
pub struct Tally<'a>(Vec<(&'a str, i128)>);

impl<'a> Tally<'a> {
    pub fn add(&mut self, name: &'a str, amount: impl Into<i128>) {
        match self.0.last_mut() {
            Some((last, sum)) if *last == name => *sum += amount.into(),
            _ => self.0.push((name, amount.into())),
        }
    }

    /// The name with the largest sum, and its share of all amounts.
    pub fn top(mut self) -> Option<(&'a str, f64)> {
        self.0.order_by_key(|row| row.0);
        let sum = |rows: &[(&str, i128)]| rows.iter().map(|row| row.1).sum::<i128>();
        let top = self.0.chunk_by(|a, b| a.0 == b.0).max_by_key(|rows| sum(rows))?;
        Some((top[0].0, sum(top) as f64 / sum(&self.0).max(1) as f64))
    }
}
