//! How many stretches of time run at once at most, and when that many do.

use itertools::Itertools;
use tracedrop_trace::{Nanos, TimeRange};

/// A stretch may be recorded as ending just after the next has begun, so the limit may be passed for this share of the
/// time in which any stretch runs.
const MAX_SHARE_ABOVE: f64 = 0.02;

pub struct Saturation {
    /// It is at least 1.
    pub limit: usize,
    /// The share of the stretches in whose middle the limit is passed. Short stretches pass it for little time.
    pub share_above: f64,
    /// Each time in which the limit is reached, with the sum of the earlier such times.
    full: Vec<(TimeRange, Nanos)>,
}

impl Saturation {
    pub fn of(stretches: &[TimeRange]) -> Saturation {
        let [mut starts, mut ends] = [false, true]
            .map(|is_end| stretches.iter().map(|it| if is_end { it.end.0 } else { it.start.0 }).collect_vec());
        starts.sort_unstable();
        ends.sort_unstable();
        // At one time, the starts come first, so that the count is never negative.
        let edges = starts.iter().map(|&time| (time, false)).merge(ends.iter().map(|&time| (time, true)));
        let levels = edges.tuple_windows().scan(0, |level: &mut usize, ((start, is_end), (end, _))| {
            *level = if is_end { *level - 1 } else { *level + 1 };
            Some((TimeRange { start: Nanos(start), end: Nanos(end) }, *level))
        });
        let mut times = vec![0; 2];
        for (range, level) in levels.clone() {
            times.resize(times.len().max(level + 1), 0);
            times[level] += range.length().0;
        }
        let (allowed, mut above) = (MAX_SHARE_ABOVE * times[1..].iter().sum::<i64>() as f64, 0);
        let is_limit = |&level: &usize| {
            above += times[level];
            above as f64 > allowed
        };
        let limit = (1..times.len()).rev().find(is_limit).unwrap_or(1);
        let full = levels
            .filter(|it| it.1 >= limit)
            .scan(Nanos::ZERO, |sum, (range, _)| Some((range, std::mem::replace(sum, *sum + range.length()))));
        let count_at = |time: i64| starts.partition_point(|&it| it <= time) - ends.partition_point(|&it| it <= time);
        let above = stretches.iter().filter(|it| count_at(it.start.0.midpoint(it.end.0)) > limit).count();
        Saturation { limit, share_above: above as f64 / stretches.len().max(1) as f64, full: full.collect() }
    }

    pub fn time_at_limit(&self, range: TimeRange) -> Nanos {
        let until = |time: Nanos| {
            let last = self.full[..self.full.partition_point(|it| it.0.start < time)].last();
            last.map_or(Nanos::ZERO, |&(full, earlier)| earlier + (full.end.min(time) - full.start))
        };
        until(range.end) - until(range.start)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn range((start, length): (i64, i64)) -> TimeRange {
        TimeRange { start: Nanos(start), end: Nanos(start + length) }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn agrees_with_a_count_at_each_nanosecond(stretches in prop::collection::vec((0..200i64, 0..60i64), 0..20), asked in (0..200i64, 0..99i64)) {
            let (stretches, asked) = (stretches.into_iter().map(range).collect_vec(), range(asked));
            let counts = (0..300).map(|time| stretches.iter().filter(|it| (it.start.0..it.end.0).contains(&time)).count()).collect_vec();
            let above = |level| counts.iter().filter(|&&count| count > level).count();
            let limit = (1..).find(|&level| 50 * above(level) <= above(0)).unwrap();
            let full = (asked.start.0..asked.end.0).filter(|&time| counts[time as usize] >= limit).count();
            let saturation = Saturation::of(&stretches);
            prop_assert_eq!((saturation.limit, saturation.time_at_limit(asked).0), (limit, full as i64));
        }
    }
}
