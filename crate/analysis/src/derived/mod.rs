//! What is computed from the tables, cached, and shared by the topics.

pub mod analyzer;
pub mod bigslice_job;
pub mod busy_time;
pub mod cache;
pub mod call_tree;
pub mod completion_curve;
pub mod completion_histogram;
pub mod completions;
pub mod context;
pub mod cpu_usage;
pub mod gc_totals;
pub mod host;
pub mod io_totals;
pub mod joins;
pub mod merged_span_stats;
pub mod schedule;
pub mod self_time;
pub mod span_batches;
pub mod span_stats;
pub mod span_table;
pub mod thread_states;
pub mod time_index;
