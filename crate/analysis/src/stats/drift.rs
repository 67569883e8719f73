//! Finds a series of positive values that rises or falls little by little.

use itertools::Itertools;

use super::level_shifts::{MIN_SHIFT, distance_from_median};
use super::{level_shifts, median_of_floats};

/// Mann-Kendall's statistic must lie this many standard deviations from zero, as it does by chance in 1 series of 1,000.
const MIN_DEVIATIONS: f64 = 3.29;
/// Each step lets levels fit noise a little better than a line does.
const STEP_PENALTY: f64 = 0.1;

/// The ends of the line through the values, if they have a direction and that line fits them better than levels do.
pub fn drift(values: &[f64]) -> Option<[f64; 2]> {
    let count = values.len() as f64;
    let signs: i64 = values.iter().array_combinations().map(|[a, b]| b.total_cmp(a) as i64).sum();
    let deviation = (count * (count - 1.0) * (2.0 * count + 5.0) / 18.0).sqrt();
    (signs.abs() as f64 > MIN_DEVIATIONS * deviation).then_some(())?;
    let [first, last] = line_through(values);
    let on_line = |position: usize| first + (last - first) * position as f64 / (count - 1.0);
    let from_line: f64 = values.iter().enumerate().map(|(position, value)| (value - on_line(position)).abs()).sum();
    let from_levels = |steps: &[usize]| {
        let bounds = [0].into_iter().chain(steps.iter().copied()).chain([values.len()]).tuple_windows();
        let distance: f64 = bounds.map(|(start, end)| distance_from_median(&values[start..end])).sum();
        distance * (1.0 + STEP_PENALTY * steps.len() as f64)
    };
    let shifts = level_shifts(values).iter().map(|shift| shift.position).collect_vec();
    let best = (1..values.len()).map(|step| from_levels(&[step])).fold(from_levels(&shifts), f64::min);
    (from_line < best && first > 0.0 && (last - first).abs() >= MIN_SHIFT * first).then_some([first, last])
}

/// The ends of Theil's line, whose slope is the median of those between values half a series apart.
pub fn line_through(values: &[f64]) -> [f64; 2] {
    let half = values.len().div_ceil(2);
    let slope = median_of_floats(&values.iter().zip(&values[half..]).map(|(a, b)| (b - a) / half as f64).collect_vec());
    let first = median_of_floats(&values.iter().enumerate().map(|(at, value)| value - slope * at as f64).collect_vec());
    [first, first + slope * (values.len() - 1) as f64]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::drift;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_slope_is_a_drift_and_a_step_is_not(
            noise in prop::collection::vec(-1.0..1.0f64, 12..40),
            slope in prop::sample::select(vec![-2.0, 2.0, 5.0]),
            step in 3..9usize,
        ) {
            let series = |level: &dyn Fn(usize) -> f64| Vec::from_iter(noise.iter().enumerate().map(|(at, it)| level(at) + it));
            let [first, last] = drift(&series(&|at| 100.0 + slope * at as f64)).unwrap();
            prop_assert!((first - 100.0).abs() < 3.0 && (last - 100.0 - slope * (noise.len() - 1) as f64).abs() < 3.0);
            prop_assert_eq!(drift(&series(&|at| if at < step { 100.0 } else { 120.0 })), None);
            prop_assert_eq!(drift(&series(&|_| 100.0)), None);
        }
    }
}
