//! The outputs of the tools that tracedrop replaces, in their exact layouts.

mod analyze_joins;
mod gc_phases;
mod python;
mod slicetrace;
mod time_counts;

pub use analyze_joins::{joins_of_all_gcs, joins_of_one_gc};
pub use gc_phases::{gc_phases, phase_names};
pub use slicetrace::slicetrace;
pub use time_counts::{stop_times, time_counts};
