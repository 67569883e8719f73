//! A running count of completions, with its milestones.

use itertools::Itertools;
use tracedrop_trace::{Nanos, TrackKind};

use super::completions::completions;
use crate::Context;
use crate::stats::{Buckets, Milestones, for_each_run};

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
        let (buckets, shown) = (buckets(context), context.grouping().shown());
        let mut tallies = vec![(Nanos::ZERO, 0); buckets.count];
        for_each_run(context, kind, buckets, &mut |run| {
            if let Some(bucket) = run.ending_in(buckets) {
                let shown = &shown[..];
                let ends = run.spans().filter(|&(group, _)| shown[group]).map(|(_, span)| span.end());
                tallies[bucket] = ends.fold(tallies[bucket], |(last, count), end| (last.max(end), count + 1));
            }
        });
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

fn buckets(context: Context<'_>) -> Buckets {
    Buckets::new(context.range, context.pixels())
}
