//! The Mann-Whitney U test, and the interval for a shift that goes with it.
//!
//! The statistics crates give no interval, and list every order of the runs for an exact test, which takes hours for
//! 20 runs per side. So the distribution of U is computed here, once for all rows of a comparison.

/// With more pairs of values than this, U is as good as normal.
const MAX_EXACT_PAIRS: usize = 900;
/// The chance that the true shift lies below the interval, and the chance that it lies above.
const TAIL: f64 = 0.025;

/// The test for two samples of given sizes.
pub struct RankTest {
    /// For each count, the chance that U is at most that count if both samples have one distribution.
    at_most: Vec<f64>,
}

impl RankTest {
    pub fn new([first, second]: [usize; 2]) -> RankTest {
        let pairs = first * second;
        if pairs > MAX_EXACT_PAIRS {
            let deviation = (pairs as f64 * (first + second + 1) as f64 / 12.0).sqrt();
            let at_most = |u| libm::erfc((pairs as f64 / 2.0 - u as f64 - 0.5) / deviation / 2f64.sqrt()) / 2.0;
            return RankTest { at_most: (0..=pairs).map(at_most).collect() };
        }
        // The numbers of orders with each U are the coefficients of a Gaussian binomial.
        let mut orders = vec![0i128; pairs + 1];
        orders[0] = 1;
        for step in 1..=first.min(second) {
            let lag = first.max(second) + step;
            (lag..=pairs).rev().for_each(|u| orders[u] -= orders[u - lag]);
            (step..=pairs).for_each(|u| orders[u] += orders[u - step]);
        }
        (1..=pairs).for_each(|u| orders[u] += orders[u - 1]);
        RankTest { at_most: orders.iter().map(|&count| count as f64 / orders[pairs] as f64).collect() }
    }

    /// The p-value where every value of one sample lies above every value of the other.
    pub fn smallest_p(&self) -> f64 {
        (2.0 * self.at_most[0]).min(1.0)
    }

    /// The two-sided p-value. A tie counts half, which makes the test cautious.
    pub fn p(&self, [before, after]: [&[f64]; 2]) -> f64 {
        let halves = |a: &f64| before.iter().map(|b| usize::from(a >= b) + usize::from(a > b)).sum::<usize>();
        let twice_u: usize = after.iter().map(halves).sum();
        (2.0 * self.at_most[twice_u.min(2 * before.len() * after.len() - twice_u).div_ceil(2)]).min(1.0)
    }

    /// The 95% interval of Hodges and Lehmann for how far `after` lies above `before`. Too few values give none.
    pub fn interval(&self, [before, after]: [&[f64]; 2]) -> Option<[f64; 2]> {
        let left_out = self.at_most.partition_point(|&chance| chance <= TAIL).checked_sub(1)?;
        let mut shifts: Vec<_> = after.iter().flat_map(|a| before.iter().map(move |b| a - b)).collect();
        let ranks = [left_out, shifts.len() - 1 - left_out];
        Some(ranks.map(|rank| *shifts.select_nth_unstable_by(rank, f64::total_cmp).1))
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// The example of R's `wilcox.test`, from Hollander and Wolfe. R gives p = 0.2544 and the interval −0.15 to 0.76.
    #[test]
    fn a_textbook_example_agrees() {
        let after = [0.80, 0.83, 1.89, 1.04, 1.45, 1.38, 1.91, 1.64, 0.73, 1.46];
        let (before, test) = ([1.15, 0.88, 0.90, 0.74, 1.21], RankTest::new([5, 10]));
        assert!((test.p([&before, &after]) - 0.2544).abs() < 1e-4);
        assert_eq!(test.interval([&before, &after]).unwrap().map(|end| (100.0 * end).round()), [-15.0, 76.0]);
    }

    /// SciPy's `mannwhitneyu` gives this p-value by its asymptotic method.
    #[test]
    fn large_samples_agree_with_scipy() {
        let [before, after] = [0.0, 7.5].map(|shift| (0..40).map(|it| f64::from(it) + shift).collect_vec());
        assert!((RankTest::new([40, 40]).p([&before, &after]) - 0.0089880).abs() < 1e-6);
    }

    #[test]
    fn three_runs_per_side_give_no_interval_and_equal_runs_no_sign_of_a_change() {
        let test = RankTest::new([3, 3]);
        assert_eq!((test.smallest_p(), test.interval([&[1.0; 3], &[2.0; 3]])), (0.1, None));
        assert_eq!(test.p([&[1.0; 3], &[1.0; 3]]), 1.0);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..ProptestConfig::default() })]

        #[test]
        fn agrees_with_trying_every_split(values in Just((0..11).collect_vec()).prop_shuffle(), size in 1..11usize) {
            let distance = |ranks: &[i32]| (2 * ranks.iter().sum::<i32>() - 10 * size as i32).abs();
            let splits = (0..11).combinations(size).collect_vec();
            let as_extreme = splits.iter().filter(|split| distance(split) >= distance(&values[..size])).count();
            let floats = values.iter().copied().map(f64::from).collect_vec();
            let p = RankTest::new([size, 11 - size]).p([&floats[..size], &floats[size..]]);
            prop_assert!((p - as_extreme as f64 / splits.len() as f64).abs() < 1e-12);
        }
    }
}
