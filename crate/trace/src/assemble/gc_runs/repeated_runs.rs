//! Collections that another file repeats: an earlier copy of a growing log, two tails of a log that overlap, or Node's
//! last collections on standard error.

use std::cmp::Reverse;
use std::mem::take;

use itertools::Itertools;

use super::super::repeated_files::OVERLAPPING;
use crate::{FileOffset, GcActivity, GcEvent, GcPhase, GcRun, Nanos, Order, ProblemKind, TimeRange, Trace};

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
        let runs = &trace.gc;
        indices.order_by_key(|&index| Reverse(runs[index].events.len()));
        for (position, &index) in indices.iter().enumerate() {
            let run = &runs[index];
            let longer = indices[..position].iter().take(MAX_ORIGINALS).map(|&other| &runs[other]);
            // Only the file that shows the process starting has its settings.
            let mut longer = longer.filter(|other| other.source != run.source && has_start(other) >= has_start(run));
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

/// Cuts each run that starts within an earlier run, so that the two meet as rotated files do.
fn remove_overlaps(trace: &mut Trace, mut indices: Vec<usize>, is_copy: &mut [bool]) {
    indices.retain(|&index| !is_copy[index] && !trace.gc[index].events.is_empty());
    indices.order_by_key(|&index| (trace.gc[index].events.get(0).range().end, !has_start(&trace.gc[index])));
    for (position, &later) in indices.iter().enumerate() {
        for &earlier in indices[..position].iter().rev().take(MAX_ORIGINALS) {
            let Ok([run, other]) = trace.gc.get_disjoint_mut([later, earlier]) else { continue };
            if run.source == other.source || is_copy[earlier] {
                continue;
            }
            let problem = match shared_middle(run, other).filter(|_| !has_start(run)) {
                Some(_) if last_end(run) <= last_end(other) => {
                    is_copy[later] = true;
                    break;
                }
                Some([own, theirs]) => {
                    keep_first(other, theirs + 1);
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

fn last_end(run: &GcRun) -> Option<Nanos> {
    run.events.iter().next_back().map(|event| event.range().end)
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

/// Removes all that follows the first `count` events.
fn keep_first(run: &mut GcRun, count: usize) {
    let (phases, end) = (phases_of_first(run, count), run.events.get(count - 1).range().end);
    let (events, old_phases) = (take(&mut run.events), take(&mut run.phases));
    run.events.extend(events.into_rows().take(count));
    run.phases.extend(old_phases.into_rows().take(phases));
    run.readings.retain_mut(|reading| (reading.event as usize) < count);

    let (boundary, cut) = (run.boundary.get_or_insert_default(), |all: TimeRange| TimeRange { end, ..all });
    (boundary.lines, run.range) = (boundary.lines.map(cut), run.range.map(cut));
    let highest = run.events.iter().map(|event| event.number).max();
    boundary.numbers = boundary.numbers.zip(highest).map(|((first, _), highest)| (first, highest));
}

/// Removes the first `count` events of `run` with all that belongs to them. `earlier` ends with the last of those.
fn remove_first(run: &mut GcRun, count: usize, earlier: &GcRun) {
    let (phases, last) = (phases_of_first(run, count), run.events.get(count - 1));
    let (own, before) = (run.boundary.get_or_insert_default(), earlier.boundary.unwrap_or_default());
    own.leading_cpu = last.cpu.get().map(|cpu| (last.number, Nanos(cpu)));
    let cut = |all: TimeRange| TimeRange { start: last.range().end.min(all.end), ..all };
    (own.lines, run.range) = (own.lines.map(cut), run.range.map(cut));
    own.numbers = own.numbers.zip(before.numbers).map(|((_, highest), (_, first))| (first, highest)).or(own.numbers);
    // A runtime that numbers no collections has them counted from 1 in each file.
    let numbers = run.events.iter().take(count).map(|event| event.number);
    let counted = numbers.max().filter(|_| own.numbers.is_none()).unwrap_or(0);

    let (events, count) = (take(&mut run.events).into_rows().skip(count), count as u32);
    run.events.extend(events.map(|event| GcEvent { number: event.number.saturating_sub(counted), ..event }));
    let phases = take(&mut run.phases).into_rows().skip(phases);
    run.phases.extend(phases.map(|phase| GcPhase {
        event: phase.event.and_then(|event| event.checked_sub(count)),
        number: phase.number.saturating_sub(counted),
        ..phase
    }));
    run.readings.retain_mut(|reading| reading.event.checked_sub(count).map(|event| reading.event = event).is_some());
}

/// How many phases come before the first phase of the event after the first `count`.
fn phases_of_first(run: &GcRun, count: usize) -> usize {
    run.phases.iter().take_while(|phase| phase.event.is_none_or(|event| (event as usize) < count)).count()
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
