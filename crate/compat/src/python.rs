//! Python's arithmetic and printing of floats, where they differ from Rust's.

use std::collections::BTreeMap;

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::ToPrimitive;
use num_traits::float::FloatCore;

/// `statistics.mean`: the exact sum over the count, rounded once. The values must be finite and not empty.
pub fn mean(values: &[f64]) -> f64 {
    let mut sums = BTreeMap::<i16, i128>::new();
    for value in values {
        let (mantissa, exponent, sign) = value.integer_decode();
        *sums.entry(exponent).or_default() += i128::from(mantissa) * i128::from(sign);
    }
    let lowest = sums.keys().next().map_or(0, |&exponent| exponent.min(0));
    let sum = sums.into_iter().map(|(exponent, sum)| BigInt::from(sum) << (exponent - lowest)).sum();
    BigRational::new_raw(sum, BigInt::from(values.len()) << -lowest).to_f64().unwrap_or(f64::NAN)
}

/// `statistics.median` of at least one sorted value. The output must match the script to the last digit.
pub fn median(sorted: &[f64]) -> f64 {
    (sorted[(sorted.len() - 1) / 2] + sorted[sorted.len() / 2]) / 2.0
}

/// `repr`, which gives an exponent its sign and two digits.
pub fn repr(value: f64) -> String {
    let text = format!("{value:?}");
    match text.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((digits, exponent)) => format!("{digits}e{exponent:+03}"),
        None => text,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn agrees_with_python() {
        assert_eq!(repr(mean(&[0.1, 0.2, 0.3])), "0.2");
        assert_eq!(repr(mean(&[0.0, 1e16, 1.0, -1e16])), "0.25");
        assert_eq!(
            [9.5e-6, 0.0001, 2000.0, 1e16, 1.5e-100].map(repr),
            ["9.5e-06", "0.0001", "2000.0", "1e+16", "1.5e-100"]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_mean_of_whole_numbers_is_one_division(values in prop::collection::vec(0..1u64 << 44, 1..200)) {
            let floats: Vec<_> = values.iter().map(|&value| value as f64 / 1024.0).collect();
            prop_assert_eq!(mean(&floats), values.iter().sum::<u64>() as f64 / values.len() as f64 / 1024.0);
        }
    }
}
