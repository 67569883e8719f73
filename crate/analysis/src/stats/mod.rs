//! Statistics on plain numbers, which know nothing of spans or tables.

mod buckets;
mod drift;
mod level_shifts;
mod occupancy;
mod quantiles;
mod rank_test;
mod saturation;
mod scale;
mod separation;
mod straggler;
mod tally;
mod turns;

use itertools::Itertools;
use tracedrop_trace::{Nanos, TimeRange};

pub use buckets::{Buckets, Cursor, Extremes};
pub use drift::{drift, line_through};
pub use level_shifts::{late_rise, level_shifts};
pub use occupancy::Occupancy;
pub use quantiles::{Milestones, Quantiles, median, median_of_floats, nearest_rank, robust_deviation};
pub use rank_test::RankTest;
pub use saturation::Saturation;
pub use scale::Scale;
pub use separation::{Dominance, LogSum, first_high, high_stretches, step_up};
pub use straggler::{Lag, is_as_late};
pub use tally::Tally;
pub use turns::{Round, Turns};

/// The share of a whole that may be zero.
pub fn ratio(part: i128, whole: i128) -> f64 {
    part as f64 / whole.max(1) as f64
}

/// The time that at least one of the ranges covers. They come in the order of their starts.
pub fn time_covered(ranges: impl Iterator<Item = TimeRange>) -> Nanos {
    let joined = ranges.coalesce(|a, b| if b.start <= a.end { Ok(a.union(b)) } else { Err((a, b)) });
    joined.fold(Nanos::ZERO, |sum, range| sum + range.length())
}
