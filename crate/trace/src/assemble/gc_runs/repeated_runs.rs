//! Runs that another file repeats: an earlier copy of a growing log, or Node's last collections on standard error.

use std::cmp::Reverse;

use itertools::Itertools;

use crate::{FileOffset, GcEvent, GcRun, Order, ProblemKind, Trace};

const REPEATED_RUN: ProblemKind =
    ProblemKind::repaired("repeated_run", "A file repeats collections that another file also holds. They count once.");
/// A run is looked for in this many longer ones, which bounds the work for a folder of unrelated logs.
const MAX_ORIGINALS: usize = 64;

pub fn remove(trace: &mut Trace) {
    let runs = &trace.gc;
    let logged = (0..runs.len()).filter(|&index| runs[index].boundary.is_some() && runs[index].range.is_some());
    let processes = logged.into_group_map_by(|&index| (runs[index].runtime.title, runs[index].pid));
    let mut is_copy = vec![false; runs.len()];
    for mut indices in processes.into_values() {
        indices.order_by_key(|&index| Reverse(runs[index].events.len()));
        for (position, &index) in indices.iter().enumerate() {
            let mut longer = indices[..position].iter().take(MAX_ORIGINALS);
            is_copy[index] =
                longer.any(|&other| runs[other].source != runs[index].source && holds(&runs[other], &runs[index]));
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

/// Whether the events of `part` are the first or the last events of `whole`.
fn holds(whole: &GcRun, part: &GcRun) -> bool {
    let key = |event: GcEvent| (event.activity, event.start, event.duration);
    let is_at = |first: usize| {
        part.events.iter().enumerate().all(|(index, event)| key(event) == key(whole.events.get(first + index)))
    };
    !part.events.is_empty() && (is_at(0) || is_at(whole.events.len() - part.events.len()))
}
