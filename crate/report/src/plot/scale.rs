//! An axis's range, with ticks at values that are round in its unit.

use crate::Unit;

#[derive(Clone, Copy, Debug)]
pub struct Scale {
    unit: Unit,
    pub min: f64,
    pub max: f64,
    step: f64,
}

impl Scale {
    /// From `min` to `max`, with at most about `ticks` ticks. plotters misplaces or hangs on a range that is empty or
    /// not finite, so such a range is widened or cut.
    pub fn exact(unit: Unit, min: f64, max: f64, ticks: f64) -> Scale {
        let bounded = |value: f64| if value.is_nan() { 0.0 } else { value.clamp(-1e300, 1e300) };
        let (min, max) = (bounded(min), bounded(max));
        let max = if max > min { max } else { min + (min.abs() * 1e-9).max(1.0) };
        let rough = ((max - min) / ticks.clamp(1.0, 50.0)).max(unit.finest_step());
        let (_, size, _) = unit.axis_multiple(min.abs().max(max.abs()), rough);
        let power = 10f64.powf((rough / size).log10().floor());
        let factor = [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power * size >= rough * 0.999).unwrap_or(10.0);
        Scale { unit, min, max, step: factor * power * size }
    }

    /// A scale that covers `min` to `max` and ends on ticks.
    pub fn rounded(unit: Unit, min: f64, max: f64, ticks: f64) -> Scale {
        let Scale { min, max, step, .. } = Scale::exact(unit, min, max, ticks);
        Scale { unit, min: (min / step).floor() * step, max: (max / step - 1e-9).ceil().max(1.0) * step, step }
    }

    pub fn ticks(self) -> impl Iterator<Item = f64> {
        let first = (self.min / self.step - 1e-9).ceil();
        (0..64)
            .map(move |index| (first + f64::from(index)) * self.step)
            .take_while(move |&tick| tick <= self.max + self.step * 1e-9)
    }

    pub fn label(self, value: f64) -> String {
        self.unit.format_to_step(value, self.largest(), self.step)
    }

    /// A label with enough digits to tell neighbouring pixels apart.
    pub fn fine_label(self, value: f64) -> String {
        self.unit.format_to_step(value, self.largest(), (self.max - self.min) / 500.0)
    }

    /// How far along the axis a value lies, from 0 to 1.
    pub fn fraction(self, value: f64) -> f64 {
        (value - self.min) / (self.max - self.min)
    }

    pub fn value_at(self, fraction: f64) -> f64 {
        self.min + fraction * (self.max - self.min)
    }

    fn largest(self) -> f64 {
        self.min.abs().max(self.max.abs())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn labels(scale: Scale) -> Vec<String> {
        scale.ticks().map(|tick| scale.label(tick)).collect()
    }

    #[test]
    fn ticks_are_round_in_their_unit() {
        assert_eq!(labels(Scale::exact(Unit::Ns, 0.0, 1.3e9, 3.0)), ["0", "0.5 s", "1.0 s"]);
        assert_eq!(labels(Scale::exact(Unit::Ns, 0.0, 1.5e12, 3.0)), ["0", "10 min", "20 min"]);
        assert_eq!(labels(Scale::rounded(Unit::Bytes, 0.0, 5e6, 3.0)), ["0", "2 MiB", "4 MiB", "6 MiB"]);
        assert_eq!(labels(Scale::rounded(Unit::Count, 0.0, 2.0, 5.0)), ["0", "1", "2"]);
        assert_eq!(labels(Scale::rounded(Unit::Share, 0.0, 1.0, 2.0)), ["0", "50%", "100%"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_bounds_give_a_range_that_plotters_can_use(min in prop::num::f64::ANY, max in prop::num::f64::ANY) {
            let scale = Scale::exact(Unit::Ns, min, max, 8.0);
            prop_assert!(scale.min < scale.max && (scale.max - scale.min).is_finite());
        }

        #[test]
        fn time_labels_differ(min in 0i64..1 << 50, length in 1i64..1 << 50, shift in 0..50) {
            let mut labels = labels(Scale::exact(Unit::Ns, min as f64, (min + (length >> shift)) as f64, 8.0));
            let count = labels.len();
            labels.dedup();
            prop_assert_eq!(labels.len(), count);
        }
    }
}
