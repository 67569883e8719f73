//! Statistics that several analyses share. All are exact.

mod buckets;
mod groups;
mod merging;
mod occupancy;
mod quantiles;

pub use buckets::{Buckets, Cursor, Extremes};
pub use groups::{GroupStats, Spread};
pub use merging::Merging;
pub use occupancy::Occupancy;
pub use quantiles::{Milestones, Quantiles};
