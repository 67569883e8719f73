//! Puts in order the parts of a log that were written into one file, as `cat gc.log*` does.
//!
//! With more than ten files, that order is neither rising nor falling: `gc.log.10` comes before `gc.log.2`.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::part::{Part, lacks_start};
use crate::{GcRun, Ordered};

/// A piece is tried against this many of its neighbours in time, which bounds the work for a log of many restarts.
const MAX_NEIGHBOURS: usize = 16;
/// Fewer events of another process may lie between two events by chance.
const MIN_EVENTS_IN_HOLE: usize = 8;
/// Each split copies the rest of its run.
const MAX_SPLITS: usize = 256;

/// A run of one file, or a piece of such a run.
struct Piece {
    run: GcRun,
    /// The position of the piece that it was split from.
    split_from: Option<usize>,
}

#[inline(never)]
pub fn join(runs: Vec<GcRun>) -> Vec<GcRun> {
    let mut joined = Vec::new();
    for (_, of_file) in &runs.into_iter().chunk_by(|run| run.source) {
        let of_file = of_file.collect_vec();
        if of_file.len() > 1 && of_file.iter().any(lacks_start) {
            joined.extend(chain(split_at_holes(of_file)));
        } else {
            joined.extend(of_file);
        }
    }
    joined
}

/// Splits each run where another run lies between two of its events, since a reader goes on where time jumps ahead.
fn split_at_holes(runs: Vec<GcRun>) -> Vec<Piece> {
    let mut pieces = runs.into_iter().map(|run| Piece { run, split_from: None }).collect_vec();
    let start = |run: &GcRun| Some(run.boundary?.lines?.start);
    let mut waiting: BTreeSet<_> = pieces.iter().enumerate().map(|(index, it)| (start(&it.run), index)).collect();
    let max_pieces = pieces.len() + MAX_SPLITS;
    while let Some((_, index)) = waiting.pop_first().filter(|_| pieces.len() < max_pieces) {
        let mut later = waiting.iter().take(MAX_NEIGHBOURS).map(|&(_, later)| &pieces[later].run);
        if let Some(count) = later.find_map(|filler| events_before_hole(&pieces[index].run, filler)) {
            let run = pieces[index].run.split_off(count);
            waiting.insert((start(&run), pieces.len()));
            pieces.push(Piece { run, split_from: Some(index) });
        }
    }
    pieces
}

/// How many events of `run` come before `filler`, if its next event comes only after the first events of `filler`.
fn events_before_hole(run: &GcRun, filler: &GcRun) -> Option<usize> {
    (lacks_start(filler) && (run.pid, &run.label) == (filler.pid, &filler.label)).then_some(())?;
    let (start, end) =
        (filler.boundary?.lines?.start, filler.events.iter().take(MIN_EVENTS_IN_HOLE).last()?.range().end);
    let count = run.events.partition_point(|event| event.range().end <= start);
    ((1..run.events.len()).contains(&count) && end <= run.events.get(count).range().end).then_some(count)
}

/// Appends each piece to the piece that it continues. A joined run takes the place of its first piece in the file.
fn chain(pieces: Vec<Piece>) -> Vec<GcRun> {
    let parts = pieces.iter().map(|piece| Part::new(&piece.run, "")).collect_vec();
    let in_order = (0..parts.len()).ordered_by_key(|&index| parts[index].start()).collect_vec();
    let (mut next, mut previous) = (vec![None; parts.len()], vec![None; parts.len()]);
    for (position, &later) in in_order.iter().enumerate().filter(|&(_, &later)| lacks_start(&pieces[later].run)) {
        let mut candidates = in_order[..position].iter().copied().rev().take(MAX_NEIGHBOURS);
        let met = candidates.find(|&earlier| next[earlier].is_none() && parts[earlier].meets(&parts[later]));
        // A split is undone if nothing has filled its hole.
        if let Some(earlier) = met.or(pieces[later].split_from.filter(|&earlier| next[earlier].is_none())) {
            (next[earlier], previous[later]) = (Some(later), Some(earlier));
        }
    }

    let mut runs = pieces.into_iter().map(|piece| Some(piece.run)).collect_vec();
    let whole_run = |index: usize| {
        let follows = runs[index].as_ref()?.follows;
        let first = std::iter::successors(Some(index), |&index| previous[index]).last()?;
        let in_order = std::iter::successors(Some(first), |&index| next[index]).filter_map(|index| runs[index].take());
        Some(GcRun { follows, ..in_order.reduce(|mut run, next| (run.append(next), run).1)? })
    };
    (0..next.len()).filter_map(whole_run).collect()
}
