//! The times of a fragment's rows, whatever their table.

use crate::{Fragment, TimeRange};

/// The range of every row. Calls that move bytes are among the spans, and GC runs have ranges of their own.
pub fn ranges(fragment: &Fragment) -> impl Iterator<Item = TimeRange> + Clone {
    let spans = fragment.tracks.iter().flat_map(|track| track.spans.iter()).map(|row| row.range());
    let events = fragment.events.iter().flatten().flat_map(|events| events.times.iter().copied());
    let switches = fragment.switches.iter().map(|switch| switch.time);
    let messages = fragment.mpi.iter().flat_map(|log| log.messages.iter()).map(|message| message.time);
    spans.chain(moments(fragment)).chain(events.chain(switches).chain(messages).map(TimeRange::at))
}

/// From the earliest time to the latest. It visits no span, and no row that the file's own extent covers.
pub fn extent(fragment: &Fragment) -> Option<TimeRange> {
    let spans = fragment.tracks.iter().filter_map(|track| track.spans.extent());
    spans.chain(moments(fragment)).chain(fragment.source.extent).reduce(TimeRange::union)
}

fn moments(fragment: &Fragment) -> impl Iterator<Item = TimeRange> + Clone {
    let edges = fragment.tracks.iter().flat_map(|track| track.edges.iter()).map(|edge| edge.time);
    let instants = fragment.instants.iter().map(|instant| instant.time);
    let samples = fragment.counters.iter().flat_map(|counter| &counter.samples).map(|&(time, _)| time);
    edges.chain(instants).chain(samples).map(TimeRange::at)
}
