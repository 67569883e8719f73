//! Decimal text to scaled integers, without a float between.

/// `text` times ten to the `scale`, rounded half away from zero. Takes a sign, a point or a comma, and an exponent.
#[inline]
pub fn scaled(text: &[u8], scale: u32) -> Option<i64> {
    plain(text, scale).or_else(|| general(text, scale))
}

/// Digits with perhaps a point, too few to overflow and none to round: nearly every number in a trace.
#[inline]
fn plain(text: &[u8], scale: u32) -> Option<i64> {
    if text.is_empty() || text.len() > 18 {
        return None;
    }
    let (whole, rest) = digits(0, text);
    let (value, decimals) = match rest {
        [] => (whole, 0),
        [b'.' | b',', fraction @ ..] if rest.len() < text.len() => match digits(whole, fraction) {
            (value, []) => (value, fraction.len()),
            _ => return None,
        },
        _ => return None,
    };
    let missing = (scale as usize).checked_sub(decimals)?;
    let power = *POWERS_OF_TEN.get(missing)?;
    // In WebAssembly a checked product is a slow call, and short numbers need none.
    if text.len() + missing <= 18 { Some(value * power) } else { value.checked_mul(power) }
}

pub const POWERS_OF_TEN: [i64; 19] = {
    let (mut powers, mut index) = ([1; 19], 1);
    while index < powers.len() {
        powers[index] = powers[index - 1] * 10;
        index += 1;
    }
    powers
};

/// Appends the leading digits of `text` to `value`, and gives what follows them.
#[inline(always)]
fn digits(mut value: i64, mut text: &[u8]) -> (i64, &[u8]) {
    while let [digit @ b'0'..=b'9', rest @ ..] = text {
        (value, text) = (value * 10 + i64::from(digit - b'0'), rest);
    }
    (value, text)
}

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
