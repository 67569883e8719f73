//! Whether some of many positive values stand apart from the others: as a set, or as stretches of a series.

use std::ops::{AddAssign, Range, Sub};

/// The chance that a series without any order shows a stretch of high values.
const FALSE_STRETCH_CHANCE: f64 = 0.01;
/// A stretch is expected to hold at least this share of high values.
const HIGH_SHARE_IN_STRETCH: f64 = 0.85;

/// The logarithms of some values, by which one very large value does not outweigh many.
#[derive(Clone, Copy, Default)]
pub struct LogSum {
    pub count: usize,
    sum: f64,
}

impl LogSum {
    pub fn of(value: i64) -> LogSum {
        LogSum { count: 1, sum: libm::log(value.max(1) as f64) }
    }

    /// How much of the squared spread lies between the two sets. It is 0 unless this set is the higher one.
    pub fn spread_above(self, others: LogSum) -> f64 {
        let (own, other) = (self.count as f64, others.count as f64);
        own * other / (own + other).max(1.0) * (self.sum / own - others.sum / other).max(0.0).powi(2)
    }
}

impl AddAssign for LogSum {
    fn add_assign(&mut self, other: LogSum) {
        (self.count, self.sum) = (self.count + other.count, self.sum + other.sum);
    }
}

impl Sub for LogSum {
    type Output = LogSum;

    fn sub(self, part: LogSum) -> LogSum {
        LogSum { count: self.count - part.count, sum: self.sum - part.sum }
    }
}

/// The position at which sorted values part best into low ones and high ones, by Otsu's method.
pub fn first_high(sorted: &[LogSum]) -> usize {
    let (mut low, mut all, mut best) = (LogSum::default(), LogSum::default(), (0.0, sorted.len()));
    sorted.iter().for_each(|&value| all += value);
    for (position, pair) in sorted.windows(2).enumerate() {
        low += pair[0];
        let spread = (all - low).spread_above(low);
        if pair[0].sum < pair[1].sum && spread > best.0 {
            best = (spread, position + 1);
        }
    }
    best.1
}

/// How far a set stands above the others, by the Mann-Whitney test for large samples.
pub struct Dominance {
    /// The share of all pairs in which the set's value is the higher one.
    pub share: f64,
    /// The chance that a random set has at least this share.
    pub chance: f64,
}

impl Dominance {
    /// Takes, from the lowest value to the highest, whether each value is in the set.
    pub fn of(members: impl Iterator<Item = bool>) -> Dominance {
        let (own, others, won) = members.fold((0.0, 0.0, 0.0), |(own, others, won), is_member| {
            if is_member { (own + 1.0, others, won + others) } else { (own, others + 1.0, won) }
        });
        let (pairs, all): (f64, f64) = (own * others, own + others);
        let deviations = (won - pairs / 2.0) / (pairs * (all + 1.0) / 12.0).sqrt();
        Dominance { share: won / pairs, chance: libm::erfc(deviations / 2f64.sqrt()) / 2.0 }
    }
}

/// The stretches in which high values cluster, by Page's cumulative sum of likelihood ratios. Any position could start
/// a stretch, so a stretch needs more evidence in a longer series, unless it starts with the series.
pub fn high_stretches(is_high: &[bool]) -> Vec<Range<usize>> {
    let usual = is_high.iter().filter(|&&it| it).count() as f64 / is_high.len() as f64;
    let inside = HIGH_SHARE_IN_STRETCH.max(usual.midpoint(1.0));
    let [gain, loss] = [inside / usual, (1.0 - inside) / (1.0 - usual)].map(libm::log);
    let needed = [1.0, is_high.len() as f64].map(|starts| libm::log(2.0 * starts / FALSE_STRETCH_CHANCE));
    let (mut stretches, mut stretch, mut sum, mut peak) = (Vec::new(), 0..0, 0.0, 0.0);
    for (position, &is) in is_high.iter().enumerate() {
        sum += if is { gain } else { loss };
        if sum > peak {
            (peak, stretch.end) = (sum, position + 1);
        }
        if sum <= 0.0 || peak - sum >= needed[1] || position + 1 == is_high.len() {
            stretches.extend((peak >= needed[usize::from(stretch.start > 0)]).then_some(stretch));
            (stretch, sum, peak) = (position + 1..position + 1, 0.0, 0.0);
        }
    }
    stretches
}

/// The position from which on a series holds `true` more often, if chance does not explain the rise.
pub fn step_up(series: &[bool]) -> Option<usize> {
    let (count, all) = (series.len() as f64, series.iter().filter(|&&it| it).count() as f64);
    let (mut before, mut best) = (0.0, (0.0, 0));
    for (position, &is) in (1..series.len()).zip(series) {
        before += f64::from(u8::from(is));
        let (early, late) = (position as f64, count - position as f64);
        let spread = early * late * ((all - before) / late - before / early).max(0.0).powi(2);
        best = if spread > best.0 { (spread, position) } else { best };
    }
    (Dominance::of(series.iter().copied()).chance <= FALSE_STRETCH_CHANCE).then_some(best.1)
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use proptest::prelude::*;
    use proptest::strategy::ValueTree;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// SciPy's `mannwhitneyu(range(7, 47) + 0.5, range(40), alternative="greater", use_continuity=False)` gives these.
    #[test]
    fn dominance_agrees_with_scipy() {
        let values = (0..40).flat_map(|it| [(2 * it, false), (2 * it + 15, true)]);
        let Dominance { share, chance } = Dominance::of(values.sorted().map(|it| it.1));
        assert_eq!(share, 1072.0 / 1600.0);
        assert!((chance - 0.0044311).abs() < 1e-6);
    }

    #[test]
    fn values_part_at_their_widest_ratio_and_equal_values_do_not_part() {
        assert_eq!(first_high(&[10, 11, 12, 13, 50, 55].map(LogSum::of)), 4);
        assert_eq!(first_high(&[7; 9].map(LogSum::of)), 9);
    }

    #[test]
    fn random_series_seldom_have_a_stretch() {
        let mut runner = proptest::test_runner::TestRunner::deterministic();
        let series = (0.03..0.7f64).prop_flat_map(|share| prop::collection::vec(prop::bool::weighted(share), 20..400));
        let alarms = (0..2000).filter(|_| !high_stretches(&series.new_tree(&mut runner).unwrap().current()).is_empty());
        assert!(alarms.count() as f64 <= 2000.0 * FALSE_STRETCH_CHANCE);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_step_is_found_where_it_is_and_an_even_series_has_none(step in 10..90usize, period in 2..9usize) {
            prop_assert_eq!(step_up(&(0..100).map(|it| it >= step).collect_vec()), Some(step));
            prop_assert_eq!(step_up(&(0..100).map(|it| it % period == 1).collect_vec()), None);
        }

        #[test]
        fn two_stretches_are_found_where_they_are(first in 0..50usize, gap in 20..60usize, length in 15..30usize) {
            let stretches = [first..first + length, first + length + gap..first + 2 * length + gap];
            let series = (0..200).map(|position| stretches.iter().any(|it| it.contains(&position))).collect_vec();
            prop_assert_eq!(high_stretches(&series), stretches);
        }
    }
}
