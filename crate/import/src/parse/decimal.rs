//! Decimal text to scaled integers, without a float between.

/// `text` times ten to the `scale`, rounded half away from zero. Takes a sign, a point or a comma, and an exponent.
#[inline(always)]
pub fn scaled(text: &[u8], scale: u32) -> Option<i64> {
    plain(text, scale).or_else(|| general(text, scale))
}

/// Digits with perhaps a point among the last eight, and none to round: nearly every number in a trace. They are read
/// eight at a time, since a loop over so few mispredicts its end.
#[inline(always)]
fn plain(text: &[u8], scale: u32) -> Option<i64> {
    let (head, tail) = text.split_at(text.len().saturating_sub(8));
    let mut word = right_aligned(tail)?;
    // Of digits and points, only points lack this bit.
    let points = !word & 0x1010_1010_1010_1010;
    let (mut decimals, mut tail_digits) = (0, 8);
    if points != 0 {
        let shift = points.trailing_zeros() - 4;
        (text.len() > 1 && matches!((word >> shift) as u8, b'.' | b',')).then_some(())?;
        let before = (1 << shift) - 1;
        word = (word & before) << 8 | word & !before << 8 | u64::from(b'0');
        (decimals, tail_digits) = (7 - shift / 8, 7);
    }
    let mut value = eight_digits(word)?;
    if !head.is_empty() {
        let (upper, lower) = head.split_at(head.len().saturating_sub(8));
        let upper = if upper.is_empty() { 0 } else { eight_digits(right_aligned(upper)?).filter(|&it| it < 900)? };
        value += (upper * POWERS_OF_TEN[8] + eight_digits(right_aligned(lower)?)?) * POWERS_OF_TEN[tail_digits];
    }
    let missing = scale.checked_sub(decimals)? as usize;
    let power = *POWERS_OF_TEN.get(missing)?;
    // In WebAssembly a checked product is a slow call, and short numbers need none.
    if missing == 0 || text.len() + missing <= 18 { Some(value * power) } else { value.checked_mul(power) }
}

const ZEROS: u64 = 0x3030_3030_3030_3030;

/// One to eight bytes, after as many zeros as make eight.
#[inline(always)]
fn right_aligned(text: &[u8]) -> Option<u64> {
    let spare = 8 * 8u32.checked_sub(text.len() as u32)?;
    let word = match text.first_chunk().zip(text.last_chunk()) {
        Some((first, last)) => {
            u64::from(u32::from_le_bytes(*first)) << spare | u64::from(u32::from_le_bytes(*last)) << 32
        }
        None => {
            let (first, middle, last) = (*text.first()?, text[text.len() / 2], *text.last()?);
            u64::from(first) << spare
                | u64::from(middle) << (spare + 8 * (text.len() as u32 / 2))
                | u64::from(last) << 56
        }
    };
    Some(word | ZEROS & ((1 << spare) - 1))
}

/// The first is in the lowest byte. Neighbours are joined in pairs, three times over.
#[inline(always)]
fn eight_digits(word: u64) -> Option<i64> {
    let digits = word ^ ZEROS;
    ((digits | digits.wrapping_add(0x7676_7676_7676_7676)) & 0x8080_8080_8080_8080 == 0).then_some(())?;
    let twos = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos * 100 + (twos >> 16)) & 0x0000_ffff_0000_ffff;
    Some((fours.wrapping_mul(10_000).wrapping_add(fours >> 32) & 0xffff_ffff) as i64)
}

pub const POWERS_OF_TEN: [i64; 19] = {
    let (mut powers, mut index) = ([1; 19], 1);
    while index < powers.len() {
        powers[index] = powers[index - 1] * 10;
        index += 1;
    }
    powers
};

#[inline(never)]
fn general(text: &[u8], scale: u32) -> Option<i64> {
    let (negative, text) = split_sign(text.trim_ascii());
    let (mantissa, exponent) = split_at_any(text, b"eE");
    let (whole, fraction) = split_at_any(mantissa, b".,");
    let digits = whole.iter().chain(fraction.unwrap_or_default());
    if digits.clone().next().is_none() || !digits.clone().all(u8::is_ascii_digit) {
        return None;
    }
    let exponent = exponent.map_or(Some(0), parse_exponent)?;
    let Ok(kept) = usize::try_from(whole.len() as i64 + exponent + i64::from(scale)) else { return Some(0) };

    let mut digits = digits.map(|digit| i64::from(digit - b'0'));
    let mut value = 0i64;
    for _ in 0..kept {
        match digits.next() {
            None if value == 0 => break,
            digit => value = value.checked_mul(10)?.checked_add(digit.unwrap_or(0))?,
        }
    }
    let value = value.checked_add(i64::from(digits.next().is_some_and(|digit| digit >= 5)))?;
    Some(if negative { -value } else { value })
}

fn parse_exponent(text: &[u8]) -> Option<i64> {
    let (negative, digits) = split_sign(text);
    let add =
        |value: i64, digit: &u8| digit.is_ascii_digit().then(|| (value * 10 + i64::from(digit - b'0')).min(1 << 30));
    let value = digits.iter().try_fold(0, add).filter(|_| !digits.is_empty())?;
    Some(if negative { -value } else { value })
}

fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, text),
    }
}

fn split_at_any<'a>(text: &'a [u8], separators: &[u8]) -> (&'a [u8], Option<&'a [u8]>) {
    match text.iter().position(|byte| separators.contains(byte)) {
        Some(at) => (&text[..at], Some(&text[at + 1..])),
        None => (text, None),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::scaled;

    #[test]
    fn worked_examples() {
        for (text, expected) in [
            ("0", Some(0)),
            ("12", Some(12_000)),
            ("2.15", Some(2_150)),
            ("7.0005", Some(7_001)),
            ("7.00049999", Some(7_000)),
            ("-7.0005", Some(-7_001)),
            ("1.5e3", Some(1_500_000)),
            ("25E-4", Some(3)),
            ("5e-4", Some(1)),
            ("4e-4", Some(0)),
            ("9e-9", Some(0)),
            ("0e999999999999", Some(0)),
            ("12,5", Some(12_500)),
            (".5", Some(500)),
            ("1712195498123456.789", Some(1_712_195_498_123_456_789)),
            ("9223372036854775.807", Some(i64::MAX)),
            ("9223372036854775.808", None),
            ("999999999999999999", None),
            ("1e999999999999", None),
        ] {
            assert_eq!(scaled(text.as_bytes(), 3), expected, "{text}");
        }
        for text in ["", "-", ".", "e5", "1e", "1.2.3", "NaN", "null", "0x10", "1 2"] {
            assert_eq!(scaled(text.as_bytes(), 3), None, "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_quick_way_agrees_with_the_general_one(text in "[0-9]{0,21}[.,/:e ]?[0-9]{0,9}", scale in 0u32..10) {
            let quick = super::plain(text.as_bytes(), scale);
            prop_assert!(quick.is_none() || quick == super::general(text.as_bytes(), scale));
        }

        #[test]
        fn agrees_with_integer_arithmetic(digits: i64, shift in 0u32..64, decimals in 0u32..12, as_exponent: bool) {
            let digits = i128::from(digits >> shift);
            let (sign, size, unit) = (if digits < 0 { "-" } else { "" }, digits.abs(), 10i128.pow(decimals));
            let text = match (as_exponent, decimals as usize) {
                (true, _) | (_, 0) => format!("{digits}e-{decimals}"),
                (false, width) => format!("{sign}{}.{:0width$}", size / unit, size % unit),
            };
            let rounded = (size * 2000 + unit) / (2 * unit);
            let expected = i64::try_from(rounded).ok().map(|value| value * digits.signum() as i64);
            prop_assert_eq!(scaled(text.as_bytes(), 3), expected);
        }
    }
}
