//! Finds where a series of positive values moves to another level and stays there.

use std::ops::Range;

use super::{RankTest, median_of_floats, robust_deviation};

/// A level holds for at least this many values, so that an outlier is no shift.
const MIN_LEVEL_LENGTH: usize = 3;
/// A shift is at least this share of the earlier level.
pub const MIN_SHIFT: f64 = 0.05;
const MIN_LATE_RISE: f64 = 0.2;
/// The chance of a false shift in one stretch, which its possible positions share.
const FALSE_SHIFT_CHANCE: f64 = 0.005;
/// Levels that are too short for the rank test must lie this many standard deviations apart, and must not overlap.
const MIN_DEVIATIONS: f64 = 7.0;
/// A shift is tested on at most this many values per side, which bounds the cost of a long series.
const MAX_TESTED: usize = 30;

pub struct Shift {
    /// The position of the first value at the new level.
    pub position: usize,
    /// The medians before and after, each up to the next shift.
    pub levels: [f64; 2],
}

pub fn level_shifts(values: &[f64]) -> Vec<Shift> {
    let noise = noise(values);
    let (mut bounds, mut open) = (vec![0, values.len()], Vec::from_iter(Some(0..values.len())));
    while let Some(stretch) = open.pop() {
        if let Some(position) = find(values, stretch.clone(), noise, 2) {
            bounds.insert(bounds.partition_point(|&known| known < position), position);
            open.extend([stretch.start..position, position..stretch.end]);
        }
    }
    let levels = |it: &[usize]| [&values[it[0]..it[1]], &values[it[1]..it[2]]].map(median_of_floats);
    while let Some(index) = bounds.windows(3).position(|it| !is_large(levels(it))) {
        bounds.remove(index + 1);
    }
    bounds.windows(3).map(|it| Shift { position: it[1], levels: levels(it) }).collect()
}

/// A rise in the last values, which are too few to be a level yet.
pub fn late_rise(values: &[f64]) -> Option<Shift> {
    let rise = |position: usize| {
        let (earlier, late) = (&values[position.checked_sub(MIN_LEVEL_LENGTH)?..position], &values[position..]);
        // A return to the usual level after a few quick runs is no rise.
        let levels = [median_of_floats(earlier).max(median_of_floats(&values[..position])), median_of_floats(late)];
        let bar = levels[0] + (MIN_DEVIATIONS * noise(values)).max(MIN_LATE_RISE * levels[0]);
        late.iter().all(|&value| value > bar).then_some(Shift { position, levels })
    };
    (values.len().saturating_sub(MIN_LEVEL_LENGTH - 1)..values.len()).find_map(rise)
}

/// Steps between neighbours show the noise, because few of them are shifts.
fn noise(values: &[f64]) -> f64 {
    robust_deviation(values.windows(2).map(|pair| pair[1] - pair[0])) / 2f64.sqrt()
}

fn is_large([before, after]: [f64; 2]) -> bool {
    before != after && (after - before).abs() >= MIN_SHIFT * before
}

/// A level that rises and falls again hides in a whole stretch, so overlapping parts are searched too.
fn find(values: &[f64], stretch: Range<usize>, noise: f64, depth: u32) -> Option<usize> {
    let (start, third) = (stretch.start, stretch.len() / 3);
    let parts = [start..stretch.end - third, start + third..stretch.end];
    let in_parts = || parts.into_iter().find_map(|part| find(values, part, noise, depth.checked_sub(1)?));
    best_split(&values[stretch], noise).map(|split| start + split).or_else(in_parts)
}

pub fn distance_from_median(level: &[f64]) -> f64 {
    let median = median_of_floats(level);
    level.iter().map(|value| (value - median).abs()).sum()
}

fn best_split(values: &[f64], noise: f64) -> Option<usize> {
    let splits = MIN_LEVEL_LENGTH..(values.len() + 1).saturating_sub(MIN_LEVEL_LENGTH);
    let cost = |split| distance_from_median(&values[..split]) + distance_from_median(&values[split..]);
    let costs = splits.clone().map(|split| (cost(split), split));
    let (least, split) = costs.min_by(|a, b| a.0.total_cmp(&b.0))?;
    // A step that lies too near an end to count would otherwise be placed at the nearest position that does.
    let nearer_end = [(splits.start, splits.start - 1), (splits.end - 1, splits.end)];
    nearer_end.iter().all(|&(edge, beyond)| split != edge || 2.0 * cost(beyond) >= least).then_some(())?;
    let sides =
        [&values[split.saturating_sub(MAX_TESTED)..split], &values[split..values.len().min(split + MAX_TESTED)]];
    let (test, levels) = (RankTest::new(sides.map(<[f64]>::len)), sides.map(median_of_floats));
    let is_plain = test.p(sides) <= test.smallest_p() && (levels[1] - levels[0]).abs() >= MIN_DEVIATIONS * noise;
    (is_large(levels) && (is_plain || test.p(sides) <= FALSE_SHIFT_CHANCE / splits.len() as f64)).then_some(split)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn positions(values: &[f64]) -> Vec<usize> {
        level_shifts(values).iter().map(|shift| shift.position).collect()
    }

    #[test]
    fn outliers_and_small_steps_are_no_shifts() {
        assert_eq!(positions(&[100.0, 101.0, 99.0, 180.0, 100.0, 102.0, 99.0, 170.0, 175.0, 100.0]), [0; 0]);
        assert_eq!(positions(&[100.0, 100.0, 100.0, 103.0, 103.0, 103.0]), [0; 0]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_rise_and_a_fall_are_found_where_they_are(
            noise in prop::collection::vec(-1.0..1.0f64, 30),
            (first, length) in (5..12usize, 7..12usize),
        ) {
            let level = |position| if (first..first + length).contains(&position) { 130.0 } else { 100.0 };
            let values: Vec<_> = noise.iter().enumerate().map(|(position, noise)| level(position) + noise).collect();
            prop_assert_eq!(positions(&values), [first, first + length]);
            prop_assert_eq!(positions(&values[..first]), [0; 0]);
        }
    }
}
