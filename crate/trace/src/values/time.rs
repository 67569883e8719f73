//! Time as integer nanoseconds. A float cannot hold epoch microseconds with a fraction.

use std::ops::{Add, AddAssign, Sub, SubAssign};

use crate::{Fields, Packable};

/// A duration, or a time counted from some origin.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Nanos(pub i64);

impl Nanos {
    /// No time.
    pub const ZERO: Nanos = Nanos(0);

    /// Importers keep times within this distance of zero (146 years), so that no difference of two overflows.
    pub const LIMIT: Nanos = Nanos((1 << 62) - 1);
    /// September 2001. Later times are taken to count from the Unix epoch, since no machine has been up for so long.
    pub const MIN_EPOCH_TIME: Nanos = Nanos(1_000_000_000_000_000_000);

    /// A time in nanoseconds, or `None` if it is past [`Nanos::LIMIT`].
    #[inline]
    pub fn checked(nanoseconds: i64) -> Option<Nanos> {
        (nanoseconds.unsigned_abs() <= Self::LIMIT.0 as u64).then_some(Nanos(nanoseconds))
    }

    /// Rounds seconds to nanoseconds, or gives `None` if they are past [`Nanos::LIMIT`].
    #[inline]
    pub fn from_seconds(seconds: f64) -> Option<Nanos> {
        // Adding this rounds to a whole number, which then stands in the low bits. WebAssembly's own cast is slow.
        const ROUNDER: f64 = (3u64 << 51) as f64;
        match seconds * 1e9 {
            time if time.abs() < (1u64 << 51) as f64 => {
                Some(Nanos((time + ROUNDER).to_bits() as i64 - ROUNDER.to_bits() as i64))
            }
            time => Nanos::checked(time.round_ties_even() as i64).filter(|_| !time.is_nan()),
        }
    }

    /// The time in seconds, for rates and ratios, where rounding does no harm.
    pub fn as_seconds(self) -> f64 {
        self.0 as f64 / 1e9
    }
}

impl Packable<1> for Nanos {
    #[inline(always)]
    fn to_fields(self) -> [i64; 1] {
        [self.0]
    }

    #[inline(always)]
    fn from_fields(fields: Fields<'_, 1>) -> Nanos {
        Nanos(fields.get(0))
    }
}

impl Add for Nanos {
    type Output = Nanos;
    #[inline]
    fn add(self, other: Nanos) -> Nanos {
        Nanos(self.0 + other.0)
    }
}

impl Sub for Nanos {
    type Output = Nanos;
    #[inline]
    fn sub(self, other: Nanos) -> Nanos {
        Nanos(self.0 - other.0)
    }
}

impl AddAssign for Nanos {
    #[inline]
    fn add_assign(&mut self, other: Nanos) {
        self.0 += other.0;
    }
}

impl SubAssign for Nanos {
    #[inline]
    fn sub_assign(&mut self, other: Nanos) {
        self.0 -= other.0;
    }
}

/// A stretch of time. Invariant: `start <= end`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TimeRange {
    /// The first moment.
    pub start: Nanos,
    /// The last moment.
    pub end: Nanos,
}

impl TimeRange {
    /// The range of one moment.
    pub fn at(time: Nanos) -> TimeRange {
        TimeRange { start: time, end: time }
    }

    /// How long it lasts.
    #[inline]
    pub fn length(self) -> Nanos {
        self.end - self.start
    }

    /// Whether `time` lies in the range. Both ends count as inside.
    #[inline]
    pub fn contains(self, time: Nanos) -> bool {
        self.start <= time && time <= self.end
    }

    /// The part of `other` in this range. A range that only touches an end is outside, unless it has no length.
    #[inline]
    pub fn clip(self, other: TimeRange) -> Option<TimeRange> {
        let (start, end) = (self.start.max(other.start), self.end.min(other.end));
        (start < end || (start == end && other.start == other.end)).then_some(TimeRange { start, end })
    }

    /// Moves both ends by `by`.
    #[inline]
    pub(crate) fn shift(&mut self, by: Nanos) {
        (self.start, self.end) = (self.start + by, self.end + by);
    }

    /// The shortest range that holds both ranges.
    #[inline]
    pub fn union(self, other: TimeRange) -> TimeRange {
        TimeRange { start: self.start.min(other.start), end: self.end.max(other.end) }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn seconds_round_as_in_the_standard_library(
            seconds in prop_oneof![-3e6..3e6, -4e9..4e9, (-99..99).prop_map(|half: i32| f64::from(half) / 2e9)],
        ) {
            prop_assert_eq!(Nanos::from_seconds(seconds), Some(Nanos((seconds * 1e9).round_ties_even() as i64)));
        }
    }

    #[test]
    fn seconds_past_the_limit_are_no_time() {
        assert_eq!([5e9, -5e9, f64::INFINITY, f64::NAN].map(Nanos::from_seconds), [None; 4]);
    }
}
