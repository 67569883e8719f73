//! What a section needs from the crates above this one.

use tracedrop_trace::{Collection, FileOffset, GcRun, MpiLog, Trace};

use super::Analyzer;
use super::gc_joins::{Joins, Wanted};

/// Reads a trace's files again, and prints what the replaced tools print.
pub trait Host: Send + Sync {
    /// The keys and values of an event's arguments, or a sentence about why they cannot be had.
    fn arguments(&self, trace: &Trace, event: FileOffset) -> Result<Vec<(String, String)>, &'static str>;

    /// The output of slicetrace.
    fn slicetrace(&self, analyzer: &Analyzer) -> Vec<u8>;

    /// The Markdown of Ark's script, for some phases of some runs.
    fn gc_phases(&self, trace: &Trace, runs: &[GcRun], log_name: &str, phases: &[String]) -> Vec<u8>;

    /// The output of analyze-joins-all-gcs, with this many rows of stolen time and of joins.
    fn joins_of_all_gcs(&self, joins: &Joins<'_>, max_preemptions: usize, max_joins: usize) -> Vec<u8>;

    /// The output of analyze-joins-single-gc.
    fn joins_of_one_gc<'a>(
        &self,
        joins: &Joins<'a>,
        gc: &'a Collection,
        wanted: Wanted,
        max_preemptions: usize,
    ) -> Vec<u8>;

    /// The output of time-counts, for some states on one rank or on all.
    fn time_counts(&self, trace: &Trace, log: &MpiLog, rank: Option<i32>, states: &[String]) -> Vec<u8>;
}
