//! Runs that another file repeats: an earlier copy of a growing log, or Node's last collections on standard error.

use std::cmp::Reverse;

use itertools::Itertools;

use super::super::repeated_files::OVERLAPPING;
use crate::{FileOffset, GcEvent, GcRun, Order, ProblemKind, Trace};

pub const REPEATED_RUN: ProblemKind =
    ProblemKind::repaired("repeated_run", "A file repeats collections that another file also holds. They count once.");
/// A run is looked for in this many longer ones, which bounds the work for a folder of unrelated logs.
pub const MAX_ORIGINALS: usize = 64;
/// Fewer events may agree by chance.
pub const MIN_SHARED: usize = 5;
/// Several events may end at about the same time.
const MAX_DISORDER: usize = 16;

pub fn remove(trace: &mut Trace) {
    let runs = &trace.gc;
    let logged = (0..runs.len()).filter(|&index| runs[index].boundary.is_some() && runs[index].range.is_some());
    let processes = logged.into_group_map_by(|&index| (runs[index].runtime.title, runs[index].pid));
    let mut is_copy = vec![false; runs.len()];
    for mut indices in processes.into_values() {
        indices.order_by_key(|&index| Reverse(runs[index].events.len()));
        for (position, &index) in indices.iter().enumerate() {
            let run = &runs[index];
            let longer = indices[..position].iter().take(MAX_ORIGINALS).map(|&other| &runs[other]);
            let longer = longer.filter(|other| other.source != run.source);
            let shares = longer.map(|other| (other, shared_from_start(run, other))).collect_vec();
            is_copy[index] = shares.iter().any(|&(_, shared)| shared == run.events.len().max(1));
            let overlaps = |(other, shared): (_, usize)| shared.max(shared_from_start(other, run)) >= MIN_SHARED;
            if !is_copy[index] && shares.into_iter().any(overlaps) {
                trace.problems.record(&OVERLAPPING, FileOffset::new(run.source, 0));
            }
        }
    }
    for (run, is_copy) in std::mem::take(&mut trace.gc).into_iter().zip(is_copy) {
        if is_copy {
            trace.problems.record(&REPEATED_RUN, FileOffset::new(run.source, 0));
        } else {
            trace.gc.push(run);
        }
    }
}

/// How many of the first events of `run` are also events of `other`, in a row.
fn shared_from_start(run: &GcRun, other: &GcRun) -> usize {
    let key = |event: GcEvent| (event.activity, event.start, event.duration);
    let Some(first) = run.events.iter().next() else { return 0 };
    // Events are logged when they end.
    let low = other.events.partition_point(|event| event.range().end < first.range().end);
    let near = low.saturating_sub(MAX_DISORDER)..other.events.len().min(low + MAX_DISORDER);
    let Some(at) = near.into_iter().find(|&at| key(other.events.get(at)) == key(first)) else { return 0 };
    let pairs = (at..other.events.len()).zip(0..run.events.len());
    pairs.take_while(|&(theirs, own)| key(other.events.get(theirs)) == key(run.events.get(own))).count()
}
