//! Does a GC log show how long its program ran? The log ends with its last collection, and may start with its first.

use itertools::Itertools;
use tracedrop_report::Report;
use tracedrop_trace::{GcRun, Nanos, Ordered, Trace};

/// A log says little about its run if it lacks this share of that run, or if a few late collections add this share.
const MAX_GAP_SHARE: f64 = 0.25;

pub const UNTELLING: &str = "a GC log ends with its last collection, and a run has a long stretch without any";

pub fn is_telling(trace: &Trace) -> bool {
    let starts = |run: &GcRun| run.events.iter().map(|it| it.start.0).collect_vec();
    let lead = trace.gc.iter().filter_map(|run| run.clocks.uptime(Nanos::ZERO)).min();
    covers(trace.gc.iter().flat_map(starts).collect(), lead.map_or(0, |it| it.0), trace.duration.0)
}

pub fn is_telling_in_saved(report: &Report) -> bool {
    let column = |id| {
        let table = report.table("gc.collections")?;
        let column = table.column_index(id)?;
        Some(table.rows.iter().filter_map(|row| Some(row[column].number()? as i64)).collect_vec())
    };
    let Some(starts) = column("start") else { return true };
    let lead = column("uptime").and_then(|all| Some(all.into_iter().min()? - starts.iter().min()?));
    covers(starts, lead.unwrap_or(0), report.source.duration_ns)
}

/// `lead` is how long the program ran before the log starts.
fn covers(starts: Vec<i64>, lead: i64, length: i64) -> bool {
    let early = starts.len() / 2;
    let late = starts.into_iter().ordered_by_key(|&it| it).skip(early.saturating_sub(1));
    let longest = late.tuple_windows().map(|(a, b)| b - a).fold(lead, i64::max);
    longest as f64 <= MAX_GAP_SHARE * (lead.max(0) as f64 + length as f64)
}
