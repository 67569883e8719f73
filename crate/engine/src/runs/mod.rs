//! Reads the files of a comparison or a trend as runs, one run at a time.

mod entries;
mod plan;
mod reader;
mod side;
mod survey;

pub use entries::{distinct_names, in_order_of_numbers};
pub use plan::Plan;
pub use reader::{Reading, SideReader};
pub use side::{Side, compare_sides, trend_of};
pub(crate) use survey::repeats_within;

/// `runs` or `one`, if the user says how to read a folder.
pub const READING: &str = "runs.reading";
/// The id of the comparison's section or of the trend's, if files that were opened together are to be read for it.
pub const PURPOSE: &str = "runs.purpose";
