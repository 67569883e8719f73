//! From fragments to a trace: set stray times aside, merge, pair, sort, nest, move to the origin, and resolve links.
//!
//! No step is inlined, since a browser optimises a whole function as soon as one loop in it has run for a while.

mod align_clocks;
mod gc_runs;
mod links;
mod merge;
mod nest;
mod pair;
mod record_keys;
mod repeated_files;
mod rotated_traces;
mod same_machine;
mod snapshots;
mod stray_times;

use crate::storage::span_rows::in_nesting_order;
use crate::tables::counters;
use crate::{Column, Fragment, Nanos, Order, Trace, TrackId, TrackKind};
pub use links::GpuCategory;
use merge::{PendingRows, merge};
use nest::Nester;
use pair::Pairer;
pub use pair::UNMATCHED_END;
pub use snapshots::Snapshot;

/// Builds one trace from the fragments of any number of files. Their source ids count up from zero.
pub fn assemble(mut fragments: Vec<Fragment>) -> Trace {
    for fragment in &mut fragments {
        fragment.events.order_by_key(|events| events.name);
        stray_times::set_aside(fragment);
    }
    repeated_files::remove(&mut fragments);
    snapshots::remove_earlier(&mut fragments);
    rotated_traces::join(&mut fragments);
    let (mut trace, pending) = merge(fragments);
    snapshots::keep_mutexes_apart(&mut trace.samples, &mut trace.names);
    same_machine::join(&mut trace);
    gc_runs::join(&mut trace);
    let mut pairer = Pairer::new(trace.names.count());
    for (index, rows) in pending.into_iter().enumerate() {
        let first = trace.spans.len();
        fill_track(&mut trace, TrackId::new(index), rows, &mut pairer);
        trace.tracks[index].spans = first..trace.spans.len();
    }
    gc_runs::add_pause_spans(&mut trace);
    let mut begins_by_end = pairer.into_begins_by_end();
    begins_by_end.sort_unstable();
    trace.arguments.finish(&begins_by_end);
    let of_requests = links::add_spans(&mut trace);
    counters::join_series(&mut trace.counters);
    align_clocks::move_to_origin(&mut trace);
    links::resolve(&mut trace, of_requests, &begins_by_end);
    trace
}

#[inline(never)]
fn fill_track(trace: &mut Trace, track: TrackId, rows: PendingRows, pairer: &mut Pairer) {
    let PendingRows { mut spans, mut cpu_times, edges, empty_spans_are_instants } = rows;
    let mut nester = Nester::new(track, empty_spans_are_instants);
    let is_async = trace.track(track).key.kind == TrackKind::Async;
    let mut end_lane = |pairer: &mut Pairer, cpu_times: &Column<Nanos>, trace: &mut Trace| {
        spans.extend(pairer.end_lane(&trace.labels));
        // Async spans nest only within their id, while all lanes of a thread share its stack.
        if is_async {
            nester.nest(in_nesting_order(std::mem::take(&mut spans)), cpu_times, trace);
        }
    };
    let mut lane = None;
    edges.into_pairing_order().for_each(|edge| {
        if lane.replace(edge.lane).is_some_and(|lane| lane != edge.lane) {
            end_lane(pairer, &cpu_times, trace);
        }
        pairer.add(edge, &trace.labels, &mut cpu_times, &mut trace.problems);
    });
    if lane.is_some() {
        end_lane(pairer, &cpu_times, trace);
    }
    nester.nest(in_nesting_order(spans), &cpu_times, trace);
}
