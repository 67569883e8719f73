//! Amounts that a trace may lack.

use crate::Nanos;

/// An optional amount that is never negative, in half the room of an `Option`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Recorded(i64);

impl Recorded {
    /// The amount, if it was recorded.
    #[inline]
    pub fn get(self) -> Option<i64> {
        (self.0 >= 0).then_some(self.0)
    }
}

impl Default for Recorded {
    fn default() -> Self {
        Recorded(-1)
    }
}

impl From<i64> for Recorded {
    fn from(amount: i64) -> Self {
        Recorded(amount)
    }
}

impl From<Option<Nanos>> for Recorded {
    #[inline]
    fn from(time: Option<Nanos>) -> Self {
        time.map_or_else(Recorded::default, |time| Recorded(time.0))
    }
}
