//! A range cut into equal intervals, which bounds a chart by the screen and not by the trace.

use itertools::Itertools;
use tracedrop_trace::{Nanos, Order, TimeRange};

/// Intervals of one whole number of nanoseconds. The last may be shorter, and holds the range's end.
#[derive(Clone, Copy, Debug)]
pub struct Buckets {
    pub range: TimeRange,
    width: u64,
    pub count: usize,
}

impl Buckets {
    pub fn new(range: TimeRange, most: usize) -> Buckets {
        let length = range.length().0.max(1) as u64;
        let width = length.div_ceil(most.max(1) as u64);
        Buckets { range, width, count: length.div_ceil(width) as usize }
    }

    /// The bucket of a time within the range.
    #[inline]
    pub fn index(self, time: Nanos) -> usize {
        (((time - self.range.start).0 as u64 / self.width) as usize).min(self.count - 1)
    }

    #[inline]
    pub fn range(self, index: usize) -> TimeRange {
        let start = self.range.start + Nanos((self.width * index as u64) as i64);
        TimeRange { start, end: Nanos(start.0.saturating_add(self.width as i64)).min(self.range.end) }
    }

    /// The latest time that belongs to a bucket.
    pub fn last_moment(self, index: usize) -> Nanos {
        self.range(index).end - Nanos((index + 1 < self.count).into())
    }

    /// A count in one bucket, as a rate.
    pub fn per_second(self, index: usize, count: f64) -> f64 {
        count / self.range(index).length().max(Nanos(1)).as_seconds()
    }

    /// A value for each bucket, as the points of a series of intervals.
    pub fn points(self, value: impl Fn(usize) -> f64) -> Vec<(f64, f64)> {
        let starts = (0..self.count).map(|index| (self.range(index).start.0 as f64, value(index)));
        starts.chain([(self.range.end.0 as f64, value(self.count - 1))]).collect()
    }

    /// A running count of `times`, which lie within the range. Each point is exact: a bucket's last time, with the
    /// count by then.
    pub fn running_count(self, times: &[Nanos]) -> Vec<(f64, f64)> {
        self.running_total(times.iter().map(|&time| (time, 1.0)))
    }

    /// A running total of amounts, each at a time within the range.
    pub fn running_total(self, amounts: impl Iterator<Item = (Nanos, f64)>) -> Vec<(f64, f64)> {
        let [points] = self.running_totals(amounts.map(|(time, amount)| (time, [amount])));
        points
    }

    /// Several running totals in one pass.
    pub fn running_totals<const N: usize>(
        self,
        amounts: impl Iterator<Item = (Nanos, [f64; N])>,
    ) -> [Vec<(f64, f64)>; N] {
        let mut buckets = vec![(None, [0.0; N]); self.count];
        let mut cursor = Cursor::new(self);
        amounts.for_each(|(time, amounts)| {
            let (last, sums) = &mut buckets[cursor.index(time)];
            (*last, *sums) = (Some(time).max(*last), std::array::from_fn(|at| sums[at] + amounts[at]));
        });
        std::array::from_fn(|at| self.steps(buckets.iter().filter_map(|&(last, sums)| Some((last?, sums[at])))))
    }

    /// A running total, from the last time and the sum of each bucket that has any.
    pub fn steps(self, sums: impl Iterator<Item = (Nanos, f64)>) -> Vec<(f64, f64)> {
        let mut points = vec![(self.range.start.0 as f64, 0.0)];
        let mut total = 0.0;
        for (last, sum) in sums {
            total += sum;
            points.push((last.0 as f64, total));
        }
        points.push((self.range.end.0 as f64, total));
        points
    }

    /// Samples in time order, less those that are neither the lowest, the highest nor the last of their bucket.
    pub fn peaks(self, samples: &[(Nanos, f64)]) -> Vec<(f64, f64)> {
        let mut points = Vec::new();
        for bucket in samples.chunk_by(|a, b| self.index(a.0) == self.index(b.0)) {
            let by_value = |&a: &usize, &b: &usize| bucket[a].1.total_cmp(&bucket[b].1);
            let all = || 0..bucket.len();
            let mut kept: Vec<_> = [all().min_by(by_value), all().max_by(by_value), all().next_back()].into();
            kept.order_by(Ord::cmp);
            kept.dedup();
            points.extend(kept.into_iter().flatten().map(|index| (bucket[index].0.0 as f64, bucket[index].1)));
        }
        points
    }
}

/// Finds the buckets of times that come nearly in order, seldom dividing.
#[derive(Clone, Copy)]
pub struct Cursor {
    buckets: Buckets,
    pub(super) index: usize,
    /// The range of the bucket at `index`.
    pub range: TimeRange,
}

impl Cursor {
    pub fn new(buckets: Buckets) -> Cursor {
        Cursor { buckets, index: 0, range: buckets.range(0) }
    }

    #[inline(always)]
    pub fn index(&mut self, time: Nanos) -> usize {
        if time < self.range.start || time >= self.range.end {
            self.move_to(time);
        }
        self.index
    }

    #[inline(never)]
    fn move_to(&mut self, time: Nanos) {
        self.index = self.buckets.index(time);
        self.range = self.buckets.range(self.index);
    }
}

/// The lowest and the highest sample of each bucket, from samples in any order.
#[derive(Clone)]
pub struct Extremes {
    cursor: Cursor,
    kept: Vec<Option<[(Nanos, f64); 2]>>,
}

impl Extremes {
    pub fn new(buckets: Buckets) -> Extremes {
        Extremes { cursor: Cursor::new(buckets), kept: vec![None; buckets.count] }
    }

    #[inline]
    pub fn add(&mut self, time: Nanos, value: f64) {
        let [low, high] = self.kept[self.cursor.index(time)].get_or_insert([(time, value); 2]);
        if value < low.1 {
            *low = (time, value);
        } else if value >= high.1 {
            *high = (time, value);
        }
    }

    pub fn points(&self) -> Vec<(f64, f64)> {
        let in_order = self.kept.iter().flatten().flat_map(|&[a, b]| if a.0 <= b.0 { [a, b] } else { [b, a] });
        in_order.dedup().map(|(time, value)| (time.0 as f64, value)).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_spike_survives_reduction() {
        let samples: Vec<_> =
            [5.0, 9.0, 4.0, -2.0, 3.0, 1.0].into_iter().zip(0..).map(|(y, x)| (Nanos(x), y)).collect();
        let buckets = Buckets::new(TimeRange { start: Nanos(0), end: Nanos(5) }, 1);
        assert_eq!(buckets.peaks(&samples), [(1.0, 9.0), (3.0, -2.0), (5.0, 1.0)]);
    }

    #[test]
    fn the_last_bucket_may_be_shorter() {
        let buckets = Buckets::new(TimeRange { start: Nanos(10), end: Nanos(20) }, 3);
        assert_eq!([10, 13, 14, 18, 20].map(|time| buckets.index(Nanos(time))), [0, 0, 1, 2, 2]);
        assert_eq!(buckets.points(|index| index as f64), [(10.0, 0.0), (14.0, 1.0), (18.0, 2.0), (20.0, 2.0)]);
        assert_eq!(buckets.per_second(2, 3.0).round(), 1.5e9);
        assert_eq!(buckets.running_count(&[Nanos(12), Nanos(11)]), [(10.0, 0.0), (12.0, 2.0), (20.0, 2.0)]);
    }

    #[test]
    fn extremes_are_the_first_lowest_and_the_last_highest_in_the_order_of_time() {
        let mut extremes = Extremes::new(Buckets::new(TimeRange { start: Nanos(0), end: Nanos(30) }, 3));
        for (time, value) in [(5, 4.0), (7, 1.0), (8, 1.0), (2, 4.0), (3, 2.0), (15, 6.0), (21, 0.0), (22, 9.0)] {
            extremes.add(Nanos(time), value);
        }
        assert_eq!(extremes.points(), [(2.0, 4.0), (7.0, 1.0), (15.0, 6.0), (21.0, 0.0), (22.0, 9.0)]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn every_step_of_a_running_count_is_true(most in 1..40usize, times in prop::collection::vec(0..=500i64, 0..90)) {
            let times: Vec<_> = times.into_iter().map(Nanos).collect();
            let points = Buckets::new(TimeRange { start: Nanos(0), end: Nanos(500) }, most).running_count(&times);
            let filled = times.iter().map(|time| time.0.min(499) / 500_usize.div_ceil(most) as i64).unique().count();
            prop_assert_eq!(points.len(), filled + 2);
            for &(x, count) in &points[1..] {
                prop_assert_eq!(count as usize, times.iter().filter(|time| time.0 as f64 <= x).count());
            }
        }
    }
}
