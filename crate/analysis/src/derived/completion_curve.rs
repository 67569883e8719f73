//! A running count of completions, with its milestones.

use itertools::Itertools;
use tracedrop_trace::{Nanos, TrackKind};

use super::completions::completions;
use super::span_batches::for_each_batch;
use super::time_index::TimeIndex;
use crate::Context;
use crate::stats::{Buckets, Milestones};

pub struct Curve {
    pub points: Vec<(f64, f64)>,
    pub count: usize,
    pub milestones: Option<Milestones>,
}

impl Curve {
    pub fn of(context: Context<'_>, mut ends: Vec<Nanos>) -> Curve {
        Curve {
            points: buckets(context).running_count(&ends),
            count: ends.len(),
            milestones: Milestones::of(&mut ends),
        }
    }

    /// Of all completions. It holds only the times of the buckets that the milestones lie in.
    pub fn of_all(context: Context<'_>, kind: TrackKind) -> Curve {
        let buckets = buckets(context);
        let tallies = tallies(context, kind, buckets);
        let time_at = |mut rank: usize| {
            let mut bucket = 0;
            while let Some(later) = rank.checked_sub(tallies[bucket].1) {
                (rank, bucket) = (later, bucket + 1);
            }
            // A bucket's end belongs to the next, but such times sort last.
            let ends = completions(context.within(buckets.range(bucket)), kind).map(|(.., end)| end);
            *ends.collect_vec().select_nth_unstable(rank).1
        };
        let count = tallies.iter().map(|&(_, count)| count).sum();
        let milestones = (count > 0).then(|| Milestones::ranks(count).map(time_at));
        Curve {
            points: buckets.steps(tallies.iter().filter(|it| it.1 > 0).map(|&(last, count)| (last, count as f64))),
            count,
            milestones: milestones.map(|[half, nine_tenths, all]| Milestones { half, nine_tenths, all }),
        }
    }
}

/// For each bucket, a time by which all its completions have happened, and their number.
fn tallies(context: Context<'_>, kind: TrackKind, buckets: Buckets) -> Vec<(Nanos, usize)> {
    let (time_index, shown) = (TimeIndex::of(context), context.grouping().shown());
    let mut tallies = vec![(Nanos::ZERO, 0); buckets.count];
    for (id, track) in context.trace.tracks_of(kind) {
        if let Some(thread_index) = time_index.on(context, id, buckets) {
            thread_index.for_each_bucket(&mut |bucket, totals| {
                if let ends @ 1.. = totals.all_ends() {
                    tallies[bucket] = (buckets.last_moment(bucket), tallies[bucket].1 + ends);
                }
            });
            continue;
        }
        for_each_batch(context, track, buckets, &mut |batch| {
            if let Some(bucket) = batch.ending_in(buckets) {
                let shown = &shown[..];
                let ends = batch.spans().filter(|&(group, _)| shown[group]).map(|(_, span)| span.end());
                tallies[bucket] = ends.fold(tallies[bucket], |(last, count), end| (last.max(end), count + 1));
            }
        });
    }
    tallies
}

fn buckets(context: Context<'_>) -> Buckets {
    Buckets::new(context.range, context.pixels())
}
