//! Amounts as integers, so that their sums are exact and do not depend on the order of adding.

use tracedrop_report::{Cell, Unit};

/// How an integer amount stands for a value in a unit.
#[derive(Clone, Copy)]
pub struct Scale {
    pub unit: Unit,
    steps_per_unit: i128,
}

impl Scale {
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

    pub fn format(self, amount: i128) -> String {
        self.cell(amount).format(self.unit)
    }
}
