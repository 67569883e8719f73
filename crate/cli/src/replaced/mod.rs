//! The subcommands that print what a replaced tool printed.

pub mod analyze_joins;
pub mod gc_phases;
pub mod slicetrace;
pub mod time_counts;
