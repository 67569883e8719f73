//! Amounts as integers, so that their sums are exact and do not depend on the order of adding.

use tracedrop_report::{Cell, Unit};

/// How an integer amount stands for a value in a unit.
#[derive(Clone, Copy, PartialEq)]
pub struct Scale {
    pub unit: Unit,
    steps_per_unit: i128,
}

impl Scale {
    pub const TIME: Scale = Scale::whole(Unit::Ns);

    pub const fn whole(unit: Unit) -> Scale {
        Scale { unit, steps_per_unit: 1 }
    }

    /// Keeps nine decimal places, so that seconds keep their nanoseconds.
    pub const fn fractional(unit: Unit) -> Scale {
        Scale { unit, steps_per_unit: 1_000_000_000 }
    }

    pub fn cell(self, amount: i128) -> Cell {
        if amount % self.steps_per_unit == 0 {
            (amount / self.steps_per_unit).into()
        } else {
            (amount as f64 / self.steps_per_unit as f64).into()
        }
    }

    /// The amount that [`Scale::cell`] turned into this cell.
    pub fn amount(self, cell: &Cell) -> Option<i128> {
        match *cell {
            Cell::Integer(value) => Some(i128::from(value) * self.steps_per_unit),
            // The bound keeps the sums of a damaged report from overflowing.
            _ => Some((cell.number()? * self.steps_per_unit as f64).round().clamp(-1e28, 1e28) as i128),
        }
    }

    /// An amount as a chart's coordinate.
    pub fn value(self, amount: f64) -> f64 {
        amount / self.steps_per_unit as f64
    }

    pub fn format(self, amount: i128) -> String {
        self.cell(amount).format(self.unit)
    }
}
