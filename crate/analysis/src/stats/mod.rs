//! Statistics that several analyses share. All are exact.

mod buckets;
mod census;
mod groups;
mod merging;
mod occupancy;
mod quantiles;
mod runs;
mod summary;

pub use buckets::{Buckets, Cursor, Extremes};
pub use census::{Census, Ends};
pub use groups::{GroupStats, Spread};
pub use merging::Merging;
pub use occupancy::Occupancy;
pub use quantiles::{Milestones, Quantiles};
pub use runs::for_each_run;
pub use summary::{Summaries, Summary};
