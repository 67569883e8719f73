//! The outputs of the tools that tracedrop replaces, in their exact layouts.
//!
//! ```
//! let mut series = Vec::new();
//! tracedrop_compat::time_counts(&[0.5, 2.25], &mut series)?;
//! assert_eq!(series, b"0 0\n0.500000 1\n2.250000 2\n");
//! # Ok::<(), std::io::Error>(())
//! ```

mod analyze_joins;
mod gc_phases;
mod python;
mod slicetrace;
mod time_counts;

pub use analyze_joins::{joins_of_all_gcs, joins_of_one_gc};
pub use gc_phases::{gc_phases_of_runs, phase_names};
pub use slicetrace::slicetrace;
pub use time_counts::{stop_times, time_counts};
