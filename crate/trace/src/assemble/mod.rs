//! From fragments to a trace: merge, pair, sort, nest, and move to the origin.

mod gc_runs;
mod machines;
mod merge;
mod nest;
mod origins;
mod pair;

use std::cmp::Reverse;

use itertools::Itertools;

use crate::fragment::SpanRow;
use crate::{Fragment, Trace, TrackId, TrackKind};
use merge::{PendingRows, merge};
use nest::Nester;
use pair::Pairer;
pub use pair::UNMATCHED_END;

/// Builds one trace from the fragments of any number of files. The parts of one file come in file order.
pub fn assemble(fragments: Vec<Fragment>) -> Trace {
    let (mut trace, mut pending) = merge(fragments);
    machines::join(&mut trace);
    gc_runs::join(&mut trace);
    gc_runs::add_pause_spans(&mut trace, &mut pending);
    let mut pairer = Pairer::new(trace.names.count());
    for (index, rows) in pending.into_iter().enumerate() {
        let first = trace.spans.len();
        fill_track(&mut trace, TrackId::new(index), rows, &mut pairer);
        trace.tracks[index].spans = first..trace.spans.len();
    }
    trace.arguments.finish(pairer.into_begins_by_end());
    for counter in &mut trace.counters {
        counter.samples.sort_by_key(|&(time, _)| time);
    }
    origins::move_to_origin(&mut trace);
    trace
}

fn fill_track(trace: &mut Trace, track: TrackId, rows: PendingRows, pairer: &mut Pairer) {
    let PendingRows { mut spans, mut cpu_times, edges, empty_spans_are_instants } = rows;
    let mut nester = Nester::new(track, empty_spans_are_instants);
    let lanes = sorted(edges, |edge| (edge.lane, edge.time, edge.place)).chunk_by(|edge| edge.lane);
    for (_, lane) in &lanes {
        spans.extend(pairer.pair(lane, &trace.labels, &mut cpu_times, &mut trace.problems).into_blocks());
        // Async spans nest only within their id, while all lanes of a thread share its stack.
        if trace.track(track).key.kind == TrackKind::Async {
            nester.nest(in_nesting_order(std::mem::take(&mut spans)), &cpu_times, trace);
        }
    }
    nester.nest(in_nesting_order(spans), &cpu_times, trace);
}

fn in_nesting_order(blocks: Vec<Vec<SpanRow>>) -> impl Iterator<Item = SpanRow> {
    sorted(blocks, |row| (row.start, Reverse(row.end), row.place))
}

/// Sorts each block, then merges them. A block is freed once it is used up, so no second copy of the rows is held.
fn sorted<T: Copy, K: Ord>(mut blocks: Vec<Vec<T>>, key: impl Fn(&T) -> K + Copy) -> impl Iterator<Item = T> {
    for block in &mut blocks {
        sort_nearly_sorted(block, key);
    }
    blocks.into_iter().kmerge_by(move |a, b| key(a) < key(b))
}

/// Tracers write a span when it ends, so each row is out of place only by the few that it holds. Insertion is several
/// times faster for that, and gives way to a general sort where it is not.
#[inline(never)]
fn sort_nearly_sorted<T: Copy, K: Ord>(rows: &mut [T], key: impl Fn(&T) -> K) {
    let mut moves_left = rows.len() * 12;
    for next in 1..rows.len() {
        let (row, mut gap) = (rows[next], next);
        while gap > 0 && key(&row) < key(&rows[gap - 1]) {
            (rows[gap], gap) = (rows[gap - 1], gap - 1);
        }
        rows[gap] = row;
        match moves_left.checked_sub(next - gap) {
            Some(left) => moves_left = left,
            None => return rows.sort_unstable_by_key(key),
        }
    }
}
