//! Statistics on plain numbers, which know nothing of spans or tables. All are exact.

mod buckets;
mod occupancy;
mod quantiles;
mod scale;
mod straggler;
mod tally;

pub use buckets::{Buckets, Cursor, Extremes};
pub use occupancy::Occupancy;
pub use quantiles::{Milestones, Quantiles, median, nearest_rank};
pub use scale::Scale;
pub use straggler::Lag;
pub use tally::Tally;
