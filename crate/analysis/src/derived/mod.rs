//! What is computed from the tables once and shared by several topics.

pub mod analyzer;
pub mod bigslice_job;
pub mod busy_time;
pub mod cache;
pub mod completion_curve;
pub mod completion_histogram;
pub mod completions;
pub mod context;
pub mod io_totals;
pub mod joins;
pub mod merged_span_stats;
pub mod schedule;
pub mod span_batches;
pub mod span_stats;
pub mod span_table;
pub mod time_index;
