//! Amounts that a trace may lack.

use crate::Nanos;

/// An optional amount that is never negative, in half the room of an `Option`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OptionalI64(i64);

impl OptionalI64 {
    /// The amount, if it was recorded.
    #[inline]
    pub fn get(self) -> Option<i64> {
        (self.0 >= 0).then_some(self.0)
    }
}

impl Default for OptionalI64 {
    fn default() -> Self {
        OptionalI64(-1)
    }
}

impl From<i64> for OptionalI64 {
    fn from(amount: i64) -> Self {
        OptionalI64(amount)
    }
}

impl From<Option<Nanos>> for OptionalI64 {
    #[inline]
    fn from(time: Option<Nanos>) -> Self {
        time.map_or_else(OptionalI64::default, |time| OptionalI64(time.0))
    }
}
