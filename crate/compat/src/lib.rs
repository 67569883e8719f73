//! The outputs of the tools that tracedrop replaces, in their exact layouts.

mod gc_phases;
mod python;
mod slicetrace;
mod time_counts;

pub use gc_phases::{gc_phases, phase_names};
pub use slicetrace::slicetrace;
pub use time_counts::{stop_times, time_counts};
