//! Statistics that several analyses share. All are exact.

mod buckets;
mod groups;
mod quantiles;

pub use buckets::{Buckets, Cursor, Extremes, Occupancy};
pub use groups::{GroupStats, Spread};
pub use quantiles::{Milestones, Quantiles};
