//! A running count of completions, with its milestones.

use itertools::Itertools;
use tracedrop_trace::{Nanos, TrackKind};

use super::completions::completions;
use super::{Piece, TimeIndex, for_each_piece};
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

    /// The curve of all completions. It holds only the times of the buckets that the milestones lie in.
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
    let (shown, mut tallies) = (context.grouping().shown(), vec![(Nanos::ZERO, 0); buckets.count]);
    for_each_piece(context, kind, buckets, Some(TimeIndex::of(context)), |_, piece| match piece {
        Piece::Bucket(_, totals) if totals.all_ends() == 0 => {}
        Piece::Bucket(bucket, totals) => {
            tallies[bucket] = (buckets.last_moment(bucket), tallies[bucket].1 + totals.all_ends())
        }
        Piece::Batch(batch) => {
            let (Some(bucket), shown) = (batch.ending_in(buckets), &shown[..]) else { return };
            let ends = batch.spans().filter(|&(group, _)| shown[group]).map(|(_, span)| span.end());
            tallies[bucket] = ends.fold(tallies[bucket], |(last, count), end| (last.max(end), count + 1));
        }
    });
    tallies
}

fn buckets(context: Context<'_>) -> Buckets {
    Buckets::new(context.range, context.pixels())
}
