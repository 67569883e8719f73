//! Order statistics, by selection rather than a full sort.

use tracedrop_trace::{Nanos, Order};

/// A distribution of durations. The quartiles are Tukey's hinges, and p99 is by nearest rank.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub struct Quantiles {
    pub min: Nanos,
    pub q1: Nanos,
    pub median: Nanos,
    pub q3: Nanos,
    pub p99: Nanos,
    pub max: Nanos,
}

/// The times by which half, nine tenths and all of some things were done, by nearest rank.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Milestones {
    pub half: Nanos,
    pub nine_tenths: Nanos,
    pub all: Nanos,
}

impl Quantiles {
    /// Values are regular if their first quartile is at least this share of their third quartile.
    pub const MIN_REGULAR_SHARE: f64 = 0.9;

    /// Whether the values are nearly all alike, as those that a timer sets are.
    pub fn are_regular(&self) -> bool {
        self.q1.0 as f64 >= Quantiles::MIN_REGULAR_SHARE * self.q3.0 as f64
    }

    /// `None` for no values. Leaves the slowest hundredth, rounded up, at the end of `values`.
    pub fn of(values: &mut [Nanos]) -> Option<Quantiles> {
        let (count, last) = (values.len(), values.len().checked_sub(1)?);
        let half = count.div_ceil(2);
        let [q1, median, q3] = [middle(0, half), middle(0, count), middle(count - half, half)];
        let (p99, slowest) = (nearest_rank(count, 99), count - count.div_ceil(100));
        select(values, [0, q1[0], q1[1], median[0], median[1], q3[0], q3[1], p99, slowest, last]);

        let mean = |[low, high]: [usize; 2]| Nanos(values[low].0.midpoint(values[high].0));
        let (min, p99, max) = (values[0], values[p99], values[last]);
        Some(Quantiles { min, q1: mean(q1), median: mean(median), q3: mean(q3), p99, max })
    }

    /// Minimum, quartiles and maximum.
    pub fn five_numbers(self) -> [Nanos; 5] {
        [self.min, self.q1, self.median, self.q3, self.max]
    }
}

impl Milestones {
    /// `None` for no times.
    pub fn of(times: &mut [Nanos]) -> Option<Milestones> {
        times.first()?;
        let ranks = Milestones::ranks(times.len());
        select(times, ranks);
        let [half, nine_tenths, all] = ranks.map(|rank| times[rank]);
        Some(Milestones { half, nine_tenths, all })
    }

    /// The ranks of the milestones among `count` sorted times. `count` is at least 1.
    pub fn ranks(count: usize) -> [usize; 3] {
        [50, 90, 100].map(|percent| nearest_rank(count, percent))
    }
}

/// The middle value, or the mean of the two middle values. `None` for no values.
pub fn median<T: Copy + Ord + Into<i64>>(values: &mut [T]) -> Option<i64> {
    values.first()?;
    let ranks = middle(0, values.len());
    select(values, ranks);
    Some(values[ranks[0]].into().midpoint(values[ranks[1]].into()))
}

/// The median of a few floats. It is 0 for no values.
pub fn median_of_floats(values: &[f64]) -> f64 {
    let mut values = values.to_vec();
    values.order_by(f64::total_cmp);
    if values.is_empty() { 0.0 } else { middle(0, values.len()).map(|rank| values[rank] / 2.0).into_iter().sum() }
}

/// Estimates a standard deviation from the median of the distances from the centre, which outliers do not move.
pub fn robust_deviation(distances: impl Iterator<Item = f64>) -> f64 {
    // For a normal distribution, the standard deviation is this many times the median distance.
    1.4826 * median_of_floats(&distances.map(f64::abs).collect::<Vec<_>>())
}

/// The ranks whose mean is the median of `count` values from rank `first` on.
pub(super) fn middle(first: usize, count: usize) -> [usize; 2] {
    [first + (count - 1) / 2, first + count / 2]
}

/// The index, in sorted order, of the first value that has `percent` of all at or below it.
pub fn nearest_rank(count: usize, percent: u64) -> usize {
    (count as u64 * percent).div_ceil(100) as usize - 1
}

/// Puts at each of `ranks` the value that sorting would put there.
fn select<T: Ord, const N: usize>(values: &mut [T], mut ranks: [usize; N]) {
    ranks.sort_unstable();
    select_between(values, 0, &ranks);
}

/// `values` starts at rank `first`. Halving the ranks makes all of them cost about two selections.
fn select_between<T: Ord>(values: &mut [T], first: usize, ranks: &[usize]) {
    let Some(&rank) = ranks.get(ranks.len() / 2) else { return };
    let (below, _, above) = values.select_nth_unstable(rank - first);
    select_between(below, first, &ranks[..ranks.partition_point(|&other| other < rank)]);
    select_between(above, rank + 1, &ranks[ranks.partition_point(|&other| other <= rank)..]);
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn nanos(values: &[i64]) -> Vec<Nanos> {
        values.iter().copied().map(Nanos).collect()
    }

    #[test]
    fn quartiles_are_tukeys_hinges() {
        let cases: [(&[i64], [i64; 3]); 6] = [
            (&[7], [7, 7, 7]),
            (&[100, 0], [0, 50, 100]),
            (&[0, 200, 100], [50, 100, 150]),
            (&[0, 0, 201], [0, 0, 100]),
            (&[300, 0, 100, 200], [50, 150, 250]),
            (&[0, 100, 400, 200, 300], [100, 200, 300]),
        ];
        for (values, expected) in cases {
            let found = Quantiles::of(&mut nanos(values)).unwrap();
            assert_eq!([found.q1.0, found.median.0, found.q3.0], expected, "{values:?}");
        }
        assert_eq!(Quantiles::of(&mut nanos(&[5, 1, 4, 2, 3])).unwrap().five_numbers()[..], nanos(&[1, 2, 3, 4, 5]));
        assert_eq!((Quantiles::of(&mut []), Milestones::of(&mut [])), (None, None));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn selection_agrees_with_sorting(values in prop::collection::vec(prop_oneof![0..5i64, 0..i64::MAX], 1..450)) {
            let (mut sorted, count) = (values.clone(), values.len());
            sorted.sort();
            let median = |part: &[i64]| {
                Nanos(((i128::from(part[(part.len() - 1) / 2]) + i128::from(part[part.len() / 2])) / 2) as i64)
            };
            let reaching = |percent| Nanos(sorted[(0..count).find(|rank| (rank + 1) * 100 >= percent * count).unwrap()]);
            let (q1, q3) = (median(&sorted[..count.div_ceil(2)]), median(&sorted[count / 2..]));
            let (min, max) = (Nanos(sorted[0]), reaching(100));

            let mut selected = nanos(&values);
            let expected = Quantiles { min, q1, median: median(&sorted), q3, p99: reaching(99), max };
            prop_assert_eq!(super::median(&mut values.clone()), Some(expected.median.0));
            prop_assert_eq!(Quantiles::of(&mut selected), Some(expected));
            let slowest = count - count.div_ceil(100);
            selected[slowest..].sort();
            prop_assert_eq!(&selected[slowest..], nanos(&sorted[slowest..]));
            let expected = Milestones { half: reaching(50), nine_tenths: reaching(90), all: max };
            prop_assert_eq!(Milestones::of(&mut nanos(&values)), Some(expected));
        }
    }
}
