//! Collections that are there twice, in one file or in two: an earlier copy of a growing log, two tails of a log that
//! overlap, or Node's last collections on standard error.

use std::cmp::Reverse;
use std::mem::take;

use itertools::Itertools;

use super::super::repeated_files::OVERLAPPING;
use crate::{FileOffset, GcActivity, GcEvent, GcRun, Nanos, Order, ProblemKind, TimeRange, Trace};

pub const REPEATED_RUN: ProblemKind =
    ProblemKind::repaired("repeated_run", "The input holds some collections more than once. They count once.");
/// A run is looked for in this many longer ones, which bounds the work for a folder of unrelated logs.
pub const MAX_ORIGINALS: usize = 64;
/// Fewer events may agree by chance.
pub const MIN_SHARED: usize = 5;
/// Several events may end at about the same time.
const MAX_DISORDER: usize = 16;
const MAX_EVENTS_OF_COLLECTION: usize = 64;

pub fn remove(trace: &mut Trace) {
    let runs = &trace.gc;
    let logged = (0..runs.len()).filter(|&index| runs[index].boundary.is_some() && runs[index].range.is_some());
    let processes = logged.into_group_map_by(|&index| (runs[index].runtime.title, runs[index].pid));
    let mut is_copy = vec![false; runs.len()];
    for mut indices in processes.into_values() {
        let runs = &trace.gc;
        indices.order_by_key(|&index| Reverse(runs[index].events.len()));
        for (position, &index) in indices.iter().enumerate() {
            let run = &runs[index];
            let longer = indices[..position].iter().take(MAX_ORIGINALS).map(|&other| &runs[other]);
            // Only the file that shows the process starting has its settings.
            let mut longer = longer.filter(|other| may_repeat(run, other) && has_start(other) >= has_start(run));
            is_copy[index] = longer.any(|other| shared_from_start(run, other) == run.events.len().max(1));
        }
        remove_overlaps(trace, indices, &mut is_copy);
    }
    for (run, is_copy) in take(&mut trace.gc).into_iter().zip(is_copy) {
        if is_copy {
            trace.problems.record(&REPEATED_RUN, FileOffset::new(run.source, 0));
        } else {
            trace.gc.push(run);
        }
    }
}

fn has_start(run: &GcRun) -> bool {
    run.boundary.is_some_and(|boundary| boundary.has_start)
}

/// The short runs of a program that is started again and again may agree by chance.
fn may_repeat(run: &GcRun, other: &GcRun) -> bool {
    run.source != other.source || (run.label == other.label && run.events.len().min(other.events.len()) >= MIN_SHARED)
}

/// Cuts each run that starts within an earlier run, so that the two meet as rotated files do.
fn remove_overlaps(trace: &mut Trace, mut indices: Vec<usize>, is_copy: &mut [bool]) {
    indices.retain(|&index| !is_copy[index] && !trace.gc[index].events.is_empty());
    indices.order_by_key(|&index| (trace.gc[index].events.get(0).range().end, !has_start(&trace.gc[index])));
    for (position, &later) in indices.iter().enumerate() {
        for &earlier in indices[..position].iter().rev().take(MAX_ORIGINALS) {
            let Ok([run, other]) = trace.gc.get_disjoint_mut([later, earlier]) else { continue };
            if !may_repeat(run, other) || is_copy[earlier] {
                continue;
            }
            let problem = match shared_middle(run, other).filter(|_| !has_start(run)) {
                Some(_) if last_end(run) <= last_end(other) => {
                    is_copy[later] = true;
                    break;
                }
                Some([own, theirs]) => {
                    other.split_off(theirs + 1);
                    remove_first(run, own + 1, other);
                    &REPEATED_RUN
                }
                None if shared_from_start(run, other) >= MIN_SHARED => &OVERLAPPING,
                None => continue,
            };
            trace.problems.record(problem, FileOffset::new(run.source, 0));
            break;
        }
    }
}

/// A reader notices a repeat only at its first collection, so the lines before that may end the run before.
fn last_end(run: &GcRun) -> Option<Nanos> {
    run.events.iter().rev().take(MAX_EVENTS_OF_COLLECTION).map(|event| event.range().end).max()
}

/// Where each of two runs has one event in the middle of their overlap, if they share most events there.
///
/// Near its ends a file may lack lines of a collection, or the steps of a cycle that is under way.
fn shared_middle(run: &GcRun, earlier: &GcRun) -> Option<[usize; 2]> {
    let (first, last) = (earlier.events.iter().next()?.range().end, last_end(earlier)?);
    let [start, end] = [first - Nanos(1), last].map(|time| run.events.partition_point(|it| it.range().end <= time));
    let low = start.midpoint(end).saturating_sub(MIN_SHARED / 2).max(start);
    let near = low..end.min(low + MIN_SHARED);
    let shared = near.clone().filter_map(|own| Some([own, find(run.events.get(own), earlier)?])).collect_vec();
    (2 * shared.len() > near.len()).then(|| shared[(shared.len() - 1) / 2])
}

/// Removes the first `count` events of `run`, so that it goes on where `earlier` ends with the last of those events.
fn remove_first(run: &mut GcRun, count: usize, earlier: &GcRun) {
    let end = TimeRange::at(run.events.get(count - 1).range().end);
    *run = GcRun { follows: run.follows, ..run.split_off(count) };
    run.cover(end);
    let (own, before) = (run.boundary.get_or_insert_default(), earlier.boundary.unwrap_or_default());
    own.lines = own.lines.map(|lines| lines.union(end));
    own.numbers = own.numbers.zip(before.numbers).map(|((_, highest), (_, first))| (first, highest)).or(own.numbers);
}

/// How many of the first events of `run` also follow each other in `other`.
fn shared_from_start(run: &GcRun, other: &GcRun) -> usize {
    let Some(at) = run.events.iter().next().and_then(|first| find(first, other)) else { return 0 };
    let pairs = (at..other.events.len()).zip(0..run.events.len());
    pairs.take_while(|&(theirs, own)| key(other.events.get(theirs)) == key(run.events.get(own))).count()
}

/// Where a run has an event of another run.
fn find(event: GcEvent, run: &GcRun) -> Option<usize> {
    // Events are logged when they end.
    let low = run.events.partition_point(|other| other.range().end < event.range().end);
    let mut near = low.saturating_sub(MAX_DISORDER)..run.events.len().min(low + MAX_DISORDER);
    near.find(|&at| key(run.events.get(at)) == key(event))
}

fn key(event: GcEvent) -> (GcActivity, Nanos, Nanos) {
    (event.activity, event.start, event.duration)
}
