//! The format's times, which are decimal microseconds.

use std::ops::Range;

use tracedrop_trace::Nanos;
use wide::bytemuck::cast;
use wide::{i16x8, i32x8, u8x16, u16x8};

use crate::parse::decimal::scaled;

/// This many digits and the decimals fill a vector.
const WHOLE_DIGITS: usize = 13;
const DECIMALS: usize = 3;

/// Any 16 of these bytes are a mask of the lanes from some lane on, or of those before it.
static MASKS: [[u8; 16]; 3] = [[0; 16], [u8::MAX; 16], [0; 16]];

#[inline(always)]
pub fn of(text: &[u8]) -> Option<Nanos> {
    Nanos::checked(scaled(text, DECIMALS as u32)?)
}

/// Reads a number inside `bytes`. Reading past the number's ends saves the branches on its length.
#[inline(always)]
pub fn within<const N: usize>(bytes: &[u8; N], number: Range<usize>) -> Option<Nanos> {
    #[inline(never)]
    fn longer<const N: usize>(bytes: &[u8; N], number: Range<usize>) -> Option<Nanos> {
        from_epoch(bytes, number.clone()).or_else(|| of(bytes.get(number)?))
    }
    aligned_on_point(bytes, number.clone()).or_else(|| longer(bytes, number))
}

#[inline(always)]
fn are_below_ten(lanes: u8x16) -> bool {
    lanes.saturating_add(u8x16::splat(0x80 - 10)).to_bitmask() == 0
}

/// A time from the epoch has three more digits than a vector holds.
#[inline(always)]
fn from_epoch<const N: usize>(bytes: &[u8; N], Range { start, end }: Range<usize>) -> Option<Nanos> {
    let (whole, fraction) = bytes.get(start..end)?.split_first_chunk::<16>()?;
    let digits = u8x16::from_array(*whole) ^ u8x16::splat(b'0');
    (are_below_ten(digits) && matches!(fraction, [] | [b'.', ..])).then_some(())?;
    let high = whole[..3].iter().fold(0, |high, digit| 10 * high + u64::from(digit - b'0'));
    let low = aligned_on_point(bytes, start + 3..end)?;
    Nanos::checked((high * 10u64.pow(16) + low.0 as u64).try_into().ok()?)
}

#[inline(always)]
fn aligned_on_point<const N: usize>(bytes: &[u8; N], Range { start, end }: Range<usize>) -> Option<Nanos> {
    let load = |bytes: &[u8], at: usize| Some(u8x16::from_array(*bytes.get(at..)?.first_chunk()?));
    let length = end.wrapping_sub(start);
    let whole = (load(bytes, start)?.simd_eq(u8x16::splat(b'.')).to_bitmask().trailing_zeros() as usize).min(length);
    let decimals = length - whole - usize::from(length > whole);
    ((1..=WHOLE_DIGITS).contains(&whole) && decimals <= DECIMALS).then_some(())?;

    let (first, masks) = ((start + whole).wrapping_sub(WHOLE_DIGITS), MASKS.as_flattened());
    let used = load(masks, 16 - WHOLE_DIGITS + whole)? & load(masks, 32 - WHOLE_DIGITS - decimals)?;
    let (before, after, is_after) = (load(bytes, first)?, load(bytes, first + 1)?, load(masks, 16 - WHOLE_DIGITS)?);
    let digits = (before ^ (before ^ after) & is_after ^ u8x16::splat(b'0')) & used;
    are_below_ten(digits).then_some(())?;

    // Neighbours are joined in pairs, four times over.
    let twos: i16x8 = cast((cast::<_, u16x8>(digits) * u16x8::splat(10 << 8 | 1)) >> 8);
    let fours = twos.dot(cast([[100i16, 1]; 4]));
    let eights = i16x8::from_i32x8_saturate(cast::<_, i32x8>([fours; 2])).dot(cast([[10_000i16, 1]; 4]));
    let [high, low, ..] = eights.to_array().map(|eight| i64::from(eight as u32));
    Some(Nanos(high * 100_000_000 + low))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn among(before: &str, text: &str, after: &str) -> ([u8; 64], Range<usize>) {
        let bytes = format!("{before}{text}{after:9<64}").into_bytes();
        (*bytes.first_chunk().unwrap(), before.len()..before.len() + text.len())
    }

    #[test]
    fn the_quick_way_takes_up_to_thirteen_digits_and_three_decimals() {
        let quick = |text| {
            let (bytes, number) = among("9999999999999", text, ".");
            aligned_on_point(&bytes, number).map(|time| time.0)
        };
        let taken = ["7", "0.04", "12.", "1234567890123.456"].map(quick);
        assert_eq!(taken, [7000, 40, 12_000, 1_234_567_890_123_456].map(Some));
        assert_eq!(["", "-1", "1.2345", "1.2.3", "12345678901234"].map(quick), [None; 5]);
    }

    #[test]
    fn a_time_from_the_epoch_keeps_its_nanoseconds() {
        let quick = |text| {
            let (bytes, number) = among("9", text, ".");
            from_epoch(&bytes, number).map(|time| time.0)
        };
        let taken = ["1712195496123008", "1712195496123008.057"].map(quick);
        assert_eq!(taken, [1_712_195_496_123_008_000, 1_712_195_496_123_008_057].map(Some));
        assert_eq!(["1712195496123.08", "17121954961230085", "9999999999999999"].map(quick), [None; 3]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 5000, ..ProptestConfig::default() })]

        #[test]
        fn the_bytes_around_a_number_do_not_matter(
            before in "[0-9.:]{0,30}", text in "(-?[0-9]{0,17}|[0-9]{16})[.,/:e]?[0-9.]{0,5}", after in "[0-9.,]{0,5}",
        ) {
            let (bytes, number) = among(&before, &text, &after);
            prop_assert_eq!(within(&bytes, number), of(text.as_bytes()));
        }
    }
}
