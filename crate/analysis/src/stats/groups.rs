//! Count, total, self time and quantiles for each group of spans.

use tracedrop_trace::{Nanos, Nesting, TimeRange, Trace, Track};

use super::Quantiles;
use crate::grouping::Grouping;

/// Sums are 128 bits wide, because a hundred threads that run for three years pass 64.
#[derive(Clone, Copy, Debug, Default)]
pub struct GroupStats {
    /// The spans that overlap the range.
    pub count: usize,
    /// Their time inside the range.
    pub total: i128,
    /// The part of `total` that no child covers.
    pub self_time: i128,
    /// Over those whole spans that record it.
    pub cpu: Option<i128>,
    /// Over whole spans.
    pub quantiles: Quantiles,
    /// The share of the whole spans' time that the slowest hundredth of them takes.
    pub slowest_share: f64,
}

/// The statistics of the spans on some tracks, by the index of their group.
pub fn group_stats<'a>(
    trace: &Trace,
    grouping: &Grouping,
    tracks: impl Iterator<Item = &'a Track> + Clone,
    range: TimeRange,
) -> Vec<GroupStats> {
    let tracks = || tracks.clone().map(|track| (track, grouping.on(track)));
    let mut stats = vec![GroupStats::default(); grouping.groups.len()];
    for (track, groups) in tracks() {
        trace.spans.on(track).for_each(|(id, span)| {
            let Some(inside) = range.clip(span.range()) else { return };
            let (group, length) = (&mut stats[groups.index(span)], i128::from(inside.length().0));
            group.count += 1;
            group.total += length;
            group.self_time += length;
            if let Some(time) = trace.spans.cpu_time(id) {
                *group.cpu.get_or_insert(0) += i128::from(time.0);
            }
            if let Nesting::Inside(parent) = span.nesting() {
                stats[groups.index(trace.spans.get(parent))].self_time -= length;
            }
        });
    }

    // A counting sort lays each group's durations side by side.
    let mut count = 0;
    let mut next: Vec<_> = stats.iter().map(|group| (count, count += group.count).0).collect();
    let mut durations = vec![Nanos::ZERO; count];
    for (track, groups) in tracks() {
        trace.spans.on(track).filter(|(_, span)| range.clip(span.range()).is_some()).for_each(|(_, span)| {
            let next = &mut next[groups.index(span)];
            durations[*next] = span.duration;
            *next += 1;
        });
    }
    for (group, end) in stats.iter_mut().zip(next) {
        let durations = &mut durations[end - group.count..end];
        group.quantiles = Quantiles::of(durations).unwrap_or_default();
        let sum = |part: &[Nanos]| part.iter().map(|time| time.0 as f64).sum::<f64>();
        group.slowest_share = sum(&durations[group.count - group.count.div_ceil(100)..]) / sum(durations).max(1.0);
    }
    stats
}
