//! Reads the fields of a line of text, from left to right.

use wide::u8x16;

use super::decimal;

/// What is left of a line. A step that fails may have used some of it.
#[derive(Clone, Copy)]
pub struct Scan<'a>(pub &'a [u8]);

impl<'a> Scan<'a> {
    /// Skips `literal` if it comes next.
    #[inline(always)]
    pub fn has(&mut self, literal: &str) -> bool {
        let found = starts(self.0, literal);
        if found {
            self.0 = &self.0[literal.len()..];
        }
        found
    }

    #[inline(always)]
    pub fn expect(&mut self, literal: &str) -> Option<&mut Self> {
        self.has(literal).then_some(self)
    }

    #[inline(always)]
    pub fn take_while(&mut self, keep: impl Fn(u8) -> bool) -> &'a [u8] {
        let length = self.0.iter().position(|&byte| !keep(byte)).unwrap_or(self.0.len());
        let (taken, rest) = self.0.split_at(length);
        self.0 = rest;
        taken
    }

    /// Takes the bytes that lie in one of the ranges, or with `is_inside` false those that lie in none.
    #[inline(always)]
    pub fn take_class<const N: usize>(&mut self, ranges: [(u8, u8); N], is_inside: bool) -> &'a [u8] {
        let (taken, rest) = self.0.split_at(class_length(self.0, ranges, is_inside));
        self.0 = rest;
        taken
    }

    /// Takes all before the first of these bytes, or else the rest of the line.
    #[inline(always)]
    pub fn take_until<const N: usize>(&mut self, ends: [u8; N]) -> &'a [u8] {
        self.take_class(ends.map(|end| (end, end)), false)
    }

    #[inline]
    pub fn spaces(&mut self) -> &mut Self {
        if starts(self.0, " ") {
            self.take_class([(b' ', b' ')], true);
        }
        self
    }

    /// What comes before the next `end`, which is skipped too.
    #[inline]
    pub fn until(&mut self, end: u8) -> Option<&'a [u8]> {
        let mut ahead = *self;
        let taken = ahead.take_until([end]);
        self.0 = ahead.0.get(1..)?;
        Some(taken)
    }

    /// What comes before the next `literal`, which is skipped too.
    #[inline]
    pub fn until_text(&mut self, literal: &str) -> Option<&'a [u8]> {
        let (taken, rest) = self.0.split_at(find(self.0, literal)?);
        self.0 = &rest[literal.len()..];
        Some(taken)
    }

    /// Skips to the end of the next `literal`.
    #[inline]
    pub fn past(&mut self, literal: &str) -> Option<&mut Self> {
        self.until_text(literal).map(|_| self)
    }

    /// Skips to the end of the next `literal`, or else to the end of the line.
    pub fn skip_past(&mut self, literal: &str) -> &mut Self {
        if self.past(literal).is_none() {
            self.0 = &[];
        }
        self
    }

    /// An [integer](Scan::integer), or 64 bits in hexadecimal after `0x`.
    #[inline]
    pub fn c_integer(&mut self) -> Option<i64> {
        if !self.has("0x") {
            return self.integer();
        }
        let digits = self.take_while(|byte| byte.is_ascii_hexdigit());
        let value = digits.iter().fold(0, |value, &digit| value << 4 | i64::from((digit & 0xf) + (digit >> 6) * 9));
        (1..=16).contains(&digits.len()).then_some(value)
    }

    /// Digits, perhaps after a minus sign.
    #[inline(always)]
    pub fn integer<T: TryFrom<i64>>(&mut self) -> Option<T> {
        let is_negative = self.has("-");
        let digits = self.digits();
        let value = match digits.len() {
            1..=18 => digits.iter().fold(0, |value, digit| value * 10 + i64::from(digit - b'0')),
            _ => decimal::scaled(digits, 0)?,
        };
        T::try_from(if is_negative { -value } else { value }).ok()
    }

    /// Digits, perhaps with more after a point or a comma.
    #[inline(always)]
    pub fn number(&mut self) -> &'a [u8] {
        let all = self.0;
        let whole = self.digits();
        if let ([_, ..], [b'.' | b',', b'0'..=b'9', rest @ ..]) = (whole, self.0) {
            self.0 = rest;
            self.digits();
        }
        &all[..all.len() - self.0.len()]
    }

    #[inline(always)]
    pub fn digits(&mut self) -> &'a [u8] {
        self.0.split_off(..digit_count(self.0)).unwrap_or_default()
    }

    /// A [number](Scan::number) times ten to the `scale`.
    #[inline]
    pub fn scaled(&mut self, scale: u32) -> Option<i64> {
        decimal::scaled(self.number(), scale)
    }

    /// The float nearest to a [number](Scan::number), perhaps after a minus sign.
    #[inline]
    pub fn float(&mut self) -> Option<f64> {
        let sign = if self.has("-") { -1.0 } else { 1.0 };
        let number = self.number();
        let decimals = number.iter().rev().position(|byte| !byte.is_ascii_digit()).unwrap_or(0);
        let size = match number.len() {
            // Both sides of this division are exact, so its result is the nearest.
            ..=15 => decimal::scaled(number, decimals as u32)? as f64 / decimal::POWERS_OF_TEN[decimals] as f64,
            _ => str::from_utf8(number).ok()?.replace(',', ".").parse().ok()?,
        };
        Some(sign * size)
    }
}

/// Tests 16 bytes at once, since a loop over the few bytes of a field mispredicts its end.
#[inline(always)]
fn class_length<const N: usize>(text: &[u8], ranges: [(u8, u8); N], is_inside: bool) -> usize {
    let mut at = 0;
    while let Some(&bytes) = text[at..].first_chunk::<16>() {
        let within = |&(low, high): &(u8, u8)| {
            let above = u8x16::from(bytes) - u8x16::splat(low);
            above.min(u8x16::splat(high - low)).simd_eq(above)
        };
        let inside = ranges.iter().fold(u8x16::ZERO, |any, range| any | within(range)).to_bitmask();
        let length = if is_inside { inside.trailing_ones() } else { inside.trailing_zeros() };
        if length < 16 {
            return at + length as usize;
        }
        at += 16;
    }
    let is_taken = |byte: &&u8| ranges.iter().any(|(low, high)| (low..=high).contains(byte)) == is_inside;
    at + text[at..].iter().take_while(is_taken).count()
}

/// One copy serves the hundreds of places that read a number, which keeps the page small.
#[inline(never)]
fn digit_count(text: &[u8]) -> usize {
    class_length(text, [(b'0', b'9')], true)
}

/// Splits off the bytes at the end for which `takes` holds.
#[inline(always)]
pub fn split_end(text: &[u8], takes: impl Fn(&u8) -> bool) -> (&[u8], &[u8]) {
    text.split_at(text.iter().rposition(|byte| !takes(byte)).map_or(0, |at| at + 1))
}

/// Splits after the last space.
#[inline]
pub fn last_word(text: &[u8]) -> (&[u8], &[u8]) {
    split_end(text, |&byte| byte != b' ')
}

/// WebAssembly's `memcmp` is a call, while most comparisons fail at their first byte.
#[inline(always)]
pub fn starts(text: &[u8], literal: &str) -> bool {
    text.len() >= literal.len() && literal.bytes().zip(text).all(|(wanted, &found)| wanted == found)
}

/// Where `literal`, which is not empty, first occurs. Lines are too short to repay the set-up of `memmem`.
#[inline]
pub fn find(text: &[u8], literal: &str) -> Option<usize> {
    let lead = literal.bytes().position(|byte| byte != b' ').unwrap_or(0);
    memchr::memchr_iter(literal.as_bytes()[lead], text.get(lead..)?).find(|&at| starts(&text[at..], literal))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn floats_agree_with_the_standard_library(text in r"-?[0-9]{1,12}(\.[0-9]{1,9})?") {
            let expected = text.parse::<f64>().unwrap().to_bits();
            prop_assert_eq!(Scan(text.as_bytes()).float().map(f64::to_bits), Some(expected));
            prop_assert_eq!(Scan(text.replace('.', ",").as_bytes()).float().map(f64::to_bits), Some(expected));
        }

        #[test]
        fn a_class_is_what_a_loop_takes(text in "[0-9]{0,40}[/:a é]{0,20}[0-9]{0,20}", is_inside: bool) {
            let (mut quick, mut slow) = (Scan(text.as_bytes()), Scan(text.as_bytes()));
            let expected = slow.take_while(|byte| matches!(byte, b'0'..=b'9' | b' ') == is_inside);
            prop_assert_eq!(quick.take_class([(b'0', b'9'), (b' ', b' ')], is_inside), expected);
            prop_assert_eq!(quick.0, slow.0);
        }

        #[test]
        fn finding_agrees_with_the_standard_library(text in "[ ab]{0,20}", literal in "[ ab]{1,3}") {
            prop_assert_eq!(find(text.as_bytes(), &literal), text.find(&literal));
        }
    }
}
