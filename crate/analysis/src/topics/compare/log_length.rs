//! Does a GC log show how long its program ran? The log's length only reaches from its first collection to its last.

use itertools::Itertools;
use tracedrop_report::Report;
use tracedrop_trace::{GcRun, Ordered, Trace};

/// A program that spends more than this share of its time without a collection may have run on for as long.
const MAX_GAP_SHARE: f64 = 0.25;

pub const UNTELLING: &str =
    "a GC log only lasts from its first collection to its last, and a run has a long stretch without any";

pub fn is_telling(trace: &Trace) -> bool {
    let starts = |run: &GcRun| run.events.iter().map(|it| it.start.0).collect_vec();
    let uptime = trace.gc.iter().filter_map(|run| run.clocks.uptime(run.events.iter().next()?.start)).min();
    covers(trace.gc.iter().flat_map(starts).collect(), uptime.map_or(0, |it| it.0), trace.duration.0)
}

pub fn is_telling_in_saved(report: &Report) -> bool {
    let column = |id| {
        let table = report.table("gc.collections")?;
        let column = table.column_index(id)?;
        Some(table.rows.iter().filter_map(|row| Some(row[column].number()? as i64)).collect_vec())
    };
    let uptime = column("uptime").and_then(|all| all.into_iter().min()).unwrap_or(0);
    column("start").is_none_or(|starts| covers(starts, uptime, report.source.duration_ns))
}

/// `lead` is how long the program ran before its first collection.
fn covers(starts: Vec<i64>, lead: i64, length: i64) -> bool {
    let gaps = starts.into_iter().ordered_by_key(|&it| it).tuple_windows().map(|(a, b)| b - a);
    gaps.fold(lead, i64::max) as f64 <= MAX_GAP_SHARE * (lead as f64 + length as f64)
}
