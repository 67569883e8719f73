//! Searches that start from an earlier answer.

/// What [`slice::partition_point`] gives, for any `hint`. It is quick if the answer is near the hint, and it leaves the
/// answer there.
#[inline]
pub fn partition_near<T>(rows: &[T], hint: &mut usize, is_before: impl Fn(&T) -> bool) -> usize {
    let near = (*hint).min(rows.len());
    let (mut low, mut high, mut step) = (near, near, 1);
    while low > 0 && !is_before(&rows[low - 1]) {
        (high, low, step) = (low - 1, low.saturating_sub(step), 2 * step);
    }
    while high < rows.len() && is_before(&rows[high]) {
        (low, high, step) = (high + 1, (high + step).min(rows.len()), 2 * step);
    }
    *hint = low + rows[low..high].partition_point(is_before);
    *hint
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

        #[test]
        fn agrees_with_the_standard_search(
            mut rows in prop::collection::vec(0..20u8, 0..70),
            mut hint in 0..80usize,
            sought in 0..21u8,
        ) {
            rows.sort_unstable();
            let found = super::partition_near(&rows, &mut hint, |&row| row < sought);
            prop_assert_eq!(found, rows.partition_point(|&row| row < sought));
        }
    }
}
