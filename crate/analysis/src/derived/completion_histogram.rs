//! How many spans of each group and each track end in a range, without a visit to most of them.

use tracedrop_trace::{Nanos, TimeRange, TrackKind};

use super::for_each_batch;
use crate::Context;
use crate::stats::Buckets;

const MAX_SLICES: usize = 256;
const MAX_CELLS: usize = 1 << 20;

/// Counts for equal slices of the trace, for one grouping. A range needs only its two edges counted anew.
pub struct CompletionHistogram {
    kind: TrackKind,
    slices: Buckets,
    counts: Vec<Ends>,
}

#[derive(Clone)]
pub struct Ends {
    pub by_group: Vec<u64>,
    pub by_track: Vec<u64>,
}

impl CompletionHistogram {
    pub fn new(context: Context<'_>, kind: TrackKind) -> CompletionHistogram {
        let cells = context.grouping().groups.len() + context.trace.tracks.len();
        let slices = Buckets::new(context.trace.range(), (MAX_CELLS / cells.max(1)).min(MAX_SLICES));
        CompletionHistogram { kind, slices, counts: count(context, kind, slices) }
    }

    /// The completions in the range, including those at its two ends.
    pub fn ends(&self, context: Context<'_>) -> Ends {
        let TimeRange { start, end } = context.range;
        let anew = |start, end| count(context, self.kind, Buckets::new(TimeRange { start, end }, 1)).remove(0);
        let (first, last) = (self.slices.index(start), self.slices.index(end));
        if first == last {
            return if context.is_whole() { self.counts[0].clone() } else { anew(start, end) };
        }
        let (mut sum, tail) =
            (anew(start, self.slices.range(first).end - Nanos(1)), anew(self.slices.range(last).start, end));
        for part in self.counts[first + 1..last].iter().chain([&tail]) {
            let cells = sum.by_group.iter_mut().zip(&part.by_group).chain(sum.by_track.iter_mut().zip(&part.by_track));
            cells.for_each(|(sum, count)| *sum += count);
        }
        sum
    }
}

fn count(context: Context<'_>, kind: TrackKind, buckets: Buckets) -> Vec<Ends> {
    let shown = context.grouping().shown();
    let none = Ends { by_group: vec![0; shown.len()], by_track: vec![0; context.trace.tracks.len()] };
    let mut counts = vec![none; buckets.count];
    for (id, track) in context.trace.tracks_of(kind) {
        for_each_batch(context, track, buckets, &mut |batch| {
            let Some(Ends { by_group, by_track }) = batch.ending_in(buckets).map(|bucket| &mut counts[bucket]) else {
                return;
            };
            let (by_group, shown, mut count) = (&mut by_group[..], &shown[..], 0);
            for (group, _) in batch.spans().filter(|&(group, _)| shown[group]) {
                by_group[group] += 1;
                count += 1;
            }
            by_track[id.index()] += count;
        });
    }
    counts
}
