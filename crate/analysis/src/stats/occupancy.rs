//! Stretches of time, summed into buckets.

use tracedrop_trace::TimeRange;

use super::buckets::{Buckets, Cursor};

/// How many stretches of time run at once, on average in each bucket. Adding one takes constant time.
pub struct Occupancy {
    buckets: Buckets,
    cursor: Cursor,
    /// Weighted nanoseconds from stretches that start or end in the bucket.
    partial: Vec<f64>,
    /// How many more stretches cover this bucket whole than the one before, and how much more weight.
    whole_changes: Vec<(i64, f64)>,
}

impl Occupancy {
    pub fn new(buckets: Buckets) -> Occupancy {
        Occupancy {
            buckets,
            cursor: Cursor::new(buckets),
            partial: vec![0.0; buckets.count],
            whole_changes: vec![(0, 0.0); buckets.count],
        }
    }

    #[inline(always)]
    pub fn add(&mut self, stretch: TimeRange) {
        if self.cursor.range.start <= stretch.start && stretch.end <= self.cursor.range.end {
            self.partial[self.cursor.index] += stretch.length().0 as f64;
        } else {
            self.add_elsewhere(stretch, 1.0);
        }
    }

    /// Adds the summed lengths of stretches that lie in one bucket.
    pub fn add_to(&mut self, bucket: usize, time: f64) {
        self.partial[bucket] += time;
    }

    /// Spreads an amount evenly over a stretch, so that the means are amounts a nanosecond.
    #[inline(always)]
    pub fn spread(&mut self, stretch: TimeRange, amount: f64) {
        if self.cursor.range.start <= stretch.start && stretch.end < self.cursor.range.end {
            self.partial[self.cursor.index] += amount;
        } else if stretch.start < stretch.end {
            self.add_elsewhere(stretch, amount / stretch.length().0 as f64);
        } else if self.buckets.range.contains(stretch.start) {
            self.partial[self.buckets.index(stretch.start)] += amount;
        }
    }

    #[inline(never)]
    fn add_elsewhere(&mut self, stretch: TimeRange, weight: f64) {
        let Some(TimeRange { start, end }) = self.buckets.range.clip(stretch) else { return };
        let first = self.cursor.index(start);
        let first_end = self.buckets.range(first).end;
        self.partial[first] += (end.min(first_end) - start).0 as f64 * weight;
        if end > first_end {
            let last = self.buckets.index(end);
            self.partial[last] += (end - self.buckets.range(last).start).0 as f64 * weight;
            for (index, sign) in [(first + 1, 1), (last, -1)].into_iter().filter(|_| first + 1 < last) {
                let (count, sum) = &mut self.whole_changes[index];
                (*count, *sum) = (*count + sign, *sum + sign as f64 * weight);
            }
        }
    }

    pub fn means(&self) -> Vec<f64> {
        let (mut count, mut whole) = (0, 0.0f64);
        let mean = |index: usize| {
            count += self.whole_changes[index].0;
            // Weights that were added and taken away again leave a rounding error.
            whole = if count == 0 { 0.0 } else { (whole + self.whole_changes[index].1).max(0.0) };
            whole + self.partial[index] / self.buckets.range(index).length().0.max(1) as f64
        };
        (0..self.buckets.count).map(mean).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use tracedrop_trace::Nanos;

    use super::*;

    fn range() -> impl Strategy<Value = TimeRange> {
        (0..300i64, 1..300i64).prop_map(|(start, length)| TimeRange { start: Nanos(start), end: Nanos(start + length) })
    }

    #[test]
    fn an_amount_is_spread_over_its_stretch_or_stands_at_its_moment() {
        let range = |start, end| TimeRange { start: Nanos(start), end: Nanos(end) };
        let mut occupancy = Occupancy::new(Buckets::new(range(0, 40), 4));
        for (start, end, amount) in [(1, 3, 8.0), (5, 35, 60.0), (22, 22, 5.0), (50, 50, 7.0)] {
            occupancy.spread(range(start, end), amount);
        }
        assert_eq!(occupancy.means(), [1.8, 2.0, 2.5, 1.0]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn occupancy_agrees_with_counting_each_nanosecond(
            whole in range(), most in 1..40usize, stretches in prop::collection::vec(range(), 0..20),
        ) {
            let buckets = Buckets::new(whole, most);
            let mut occupancy = Occupancy::new(buckets);
            stretches.iter().for_each(|&stretch| occupancy.add(stretch));
            prop_assert!(buckets.count <= most && buckets.range(buckets.count - 1).end == whole.end);
            for (index, mean) in occupancy.means().into_iter().enumerate() {
                let TimeRange { start, end } = buckets.range(index);
                let running = |time| stretches.iter().filter(|stretch| (stretch.start.0..stretch.end.0).contains(&time)).count();
                let expected = (start.0..end.0).map(running).sum::<usize>() as f64 / (end - start).0 as f64;
                prop_assert!((mean - expected).abs() < 1e-9);
            }
        }
    }
}
