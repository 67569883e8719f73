//! Statistics on plain numbers, which know nothing of spans or tables.

mod buckets;
mod level_shifts;
mod occupancy;
mod quantiles;
mod rank_test;
mod saturation;
mod scale;
mod separation;
mod straggler;
mod tally;

pub use buckets::{Buckets, Cursor, Extremes};
pub use level_shifts::level_shifts;
pub use occupancy::Occupancy;
pub use quantiles::{Milestones, Quantiles, median, median_of_floats, nearest_rank, robust_deviation};
pub use rank_test::RankTest;
pub use saturation::Saturation;
pub use scale::Scale;
pub use separation::{Dominance, LogSum, first_high, high_stretches, step_up};
pub use straggler::Lag;
pub use tally::Tally;

/// The share of a whole that may be zero.
pub fn ratio(part: i128, whole: i128) -> f64 {
    part as f64 / whole.max(1) as f64
}
