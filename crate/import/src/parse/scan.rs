//! Reads the fields of a line of text, from left to right.

use wide::u8x16;

use super::decimal;

/// Stands for no number, since WebAssembly returns an `Option` through memory. No text gives this value.
const NONE: i64 = i64::MIN;

struct Number<'a> {
    text: &'a [u8],
    /// How many digits stand before the point, and how many after it.
    whole: usize,
    decimals: usize,
    /// All digits as one integer, which wraps if there are over 19.
    value: u64,
}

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
        if self.has(" ") && starts(self.0, " ") {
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

    /// The 64 bits of a register: in decimal with or without a sign, or in hexadecimal after `0x`.
    #[inline]
    pub fn c_integer(&mut self) -> Option<i64> {
        if !self.has("0x") {
            let start = self.0;
            return self.integer().or_else(|| wide_register(&start[..start.len() - self.0.len()]));
        }
        let digits = self.take_class([(b'0', b'9'), (b'a', b'f'), (b'A', b'F')], true);
        let value = digits.iter().fold(0, |value, &digit| value << 4 | i64::from((digit & 0xf) + (digit >> 6) * 9));
        (1..=16).contains(&digits.len()).then_some(value)
    }

    /// Digits, perhaps after a minus sign.
    #[inline(always)]
    pub fn integer<T: TryFrom<i64>>(&mut self) -> Option<T> {
        T::try_from(Some(self.integer_or_none()).filter(|&value| value != NONE)?).ok()
    }

    /// One copy serves the hundreds of places that read a number, which keeps the page small.
    #[inline(never)]
    fn integer_or_none(&mut self) -> i64 {
        let is_negative = self.has("-");
        let (length, value) = add_digits(self.0, 0, 0);
        let digits = self.0.split_off(..length).unwrap_or_default();
        let value = if (1..=18).contains(&length) { value as i64 } else { long_number_or_none(digits, 0) };
        // Negating leaves `NONE` as it is.
        if is_negative { value.wrapping_neg() } else { value }
    }

    /// Digits, perhaps with more after a point or a comma.
    pub fn number(&mut self) -> &'a [u8] {
        self.leading_number().text
    }

    #[inline(always)]
    fn leading_number(&mut self) -> Number<'a> {
        let (whole, value) = add_digits(self.0, 0, 0);
        let (length, value) = match self.0.get(whole..) {
            Some([b'.' | b',', b'0'..=b'9', ..]) if whole > 0 => add_digits(self.0, whole + 1, value),
            _ => (whole, value),
        };
        let text = self.0.split_off(..length).unwrap_or_default();
        Number { text, whole, decimals: length.saturating_sub(whole + 1), value }
    }

    #[inline]
    pub fn digits(&mut self) -> &'a [u8] {
        self.take_while(|byte| byte.is_ascii_digit())
    }

    /// Up to 18 digits, as their value.
    #[inline(always)]
    pub fn short_digits(&mut self) -> Option<i64> {
        let (length, value) = add_digits(self.0, 0, 0);
        self.0 = self.0.get(length..)?;
        (1..=18).contains(&length).then_some(value as i64)
    }

    /// A [number](Scan::number) times ten to the `scale`.
    #[inline(always)]
    pub fn scaled(&mut self, scale: u32) -> Option<i64> {
        Some(self.scaled_or_none(scale)).filter(|&value| value != NONE)
    }

    #[inline(never)]
    fn scaled_or_none(&mut self, scale: u32) -> i64 {
        self.scaled_in_line(scale).unwrap_or(NONE)
    }

    /// Does as [`Scan::scaled`] does without a call, for the numbers that stand on every line of a log.
    #[inline(always)]
    pub fn scaled_in_line(&mut self, scale: u32) -> Option<i64> {
        let Number { text, whole, decimals, value } = self.leading_number();
        // Any 19 digits fit into 64 bits.
        let power = decimal::POWERS_OF_TEN.get((scale as usize).wrapping_sub(decimals));
        match power.filter(|_| whole > 0 && whole + scale as usize <= 19) {
            Some(&power) => i64::try_from(value * power as u64).ok(),
            None => Some(long_number_or_none(text, scale)).filter(|&value| value != NONE),
        }
    }

    /// The float nearest to a [number](Scan::number), perhaps after a minus sign.
    #[inline]
    pub fn float(&mut self) -> Option<f64> {
        let sign = if self.has("-") { -1.0 } else { 1.0 };
        let Number { text, decimals, value, .. } = self.leading_number();
        let size = match text.len() {
            // Both sides of this division are exact, so its result is the nearest.
            1..=15 => value as i64 as f64 / decimal::POWERS_OF_TEN[decimals] as f64,
            _ => str::from_utf8(text).ok()?.replace(',', ".").parse().ok()?,
        };
        Some(sign * size)
    }
}

/// Tests 16 bytes at once, since a loop over the few bytes of a field mispredicts its end.
#[inline(always)]
fn class_length<const N: usize>(text: &[u8], ranges: [(u8, u8); N], is_inside: bool) -> usize {
    let Some(last) = text.len().checked_sub(16) else {
        let is_taken = |byte: &&u8| ranges.iter().any(|(low, high)| (low..=high).contains(byte)) == is_inside;
        return text.iter().take_while(is_taken).count();
    };
    let mut at = 0;
    loop {
        let within = |&(low, high): &(u8, u8)| {
            let above = sixteen(text, at) - u8x16::splat(low);
            above.min(u8x16::splat(high - low)).simd_eq(above)
        };
        let inside = ranges.iter().fold(u8x16::ZERO, |any, range| any | within(range)).to_bitmask();
        let ends = if is_inside { !inside & 0xffff } else { inside };
        if ends != 0 {
            return at + ends.trailing_zeros() as usize;
        }
        if at == last {
            return text.len();
        }
        // The last 16 bytes overlap those before.
        at = last.min(at + 16);
    }
}

/// A number that [`Scan::integer`] cannot hold. `rt_sigreturn` gives whatever a register held when the signal came.
#[cold]
fn wide_register(digits: &[u8]) -> Option<i64> {
    let value: i128 = str::from_utf8(digits).ok()?.parse().ok()?;
    (i128::from(i64::MIN)..=u64::MAX.into()).contains(&value).then_some(value as i64)
}

#[inline(always)]
fn sixteen(text: &[u8], at: usize) -> u8x16 {
    text[at..].first_chunk().map_or(u8x16::ZERO, |&bytes| u8x16::from(bytes))
}

/// Appends the digits from `at` on to `value`, and gives where they end. A log's numbers have few digits, and one loop
/// is quicker for those than finding their end first.
#[inline(always)]
fn add_digits(text: &[u8], mut at: usize, mut value: u64) -> (usize, u64) {
    while let Some(digit @ ..=9) = text.get(at).map(|byte| byte.wrapping_sub(b'0')) {
        (at, value) = (at + 1, value.wrapping_mul(10).wrapping_add(digit.into()));
    }
    (at, value)
}

#[inline(never)]
fn long_number_or_none(text: &[u8], scale: u32) -> i64 {
    decimal::scaled(text, scale).unwrap_or(NONE)
}

/// A [number](Scan::number) that is all of `text`, times ten to the `scale`.
#[inline(always)]
pub fn whole_number(text: &[u8], scale: u32) -> Option<i64> {
    let mut scan = Scan(text);
    scan.scaled(scale).filter(|_| scan.0.is_empty())
}

/// Splits off the bytes at the end for which `takes` holds.
#[inline(always)]
pub fn split_end(text: &[u8], takes: impl Fn(&u8) -> bool) -> (&[u8], &[u8]) {
    text.split_at(text.iter().rposition(|byte| !takes(byte)).map_or(0, |at| at + 1))
}

/// Splits after the last space.
#[inline]
pub fn last_word(text: &[u8]) -> (&[u8], &[u8]) {
    let mut end = text.len();
    while end >= 16 {
        let spaces = sixteen(text, end - 16).simd_eq(u8x16::splat(b' ')).to_bitmask();
        if spaces != 0 {
            return text.split_at(end - (spaces as u16).leading_zeros() as usize);
        }
        end -= 16;
    }
    text.split_at(split_end(&text[..end], |&byte| byte != b' ').0.len())
}

/// WebAssembly's `memcmp` is a call, so this compares words.
#[inline(always)]
pub fn starts(text: &[u8], literal: &str) -> bool {
    let (wanted, Some(found)) = (literal.as_bytes(), text.get(..literal.len())) else { return false };
    let word = |bytes: &[u8; 8]| u64::from_ne_bytes(*bytes);
    let half = |bytes: &[u8; 4]| u32::from_ne_bytes(*bytes);
    match wanted.len() {
        ..4 => wanted.iter().zip(found).all(|(wanted, found)| wanted == found),
        4..8 => {
            wanted.first_chunk().map(half) == found.first_chunk().map(half)
                && wanted.last_chunk().map(half) == found.last_chunk().map(half)
        }
        _ => {
            wanted.as_chunks().0.iter().zip(found.as_chunks().0).all(|(wanted, found)| word(wanted) == word(found))
                && wanted.last_chunk().map(word) == found.last_chunk().map(word)
        }
    }
}

/// Where `literal`, which is not empty, first occurs. Lines are too short to repay the set-up of `memmem`.
#[inline(always)]
pub fn find(text: &[u8], literal: &str) -> Option<usize> {
    Some(find_or_end(text, literal)).filter(|&at| at < text.len())
}

/// Tests the literal's first and last byte at 16 places at once.
#[inline(never)]
fn find_or_end(text: &[u8], literal: &str) -> usize {
    let (to_last, wanted) = (literal.len() - 1, literal.as_bytes());
    let (places, first, last) = (text.len().saturating_sub(to_last), wanted[0], wanted[to_last]);
    if places < 16 {
        return (0..places).find(|&at| text[at] == first && starts(&text[at..], literal)).unwrap_or(text.len());
    }
    let mut at = 0;
    loop {
        let has = |byte, from| sixteen(text, from).simd_eq(u8x16::splat(byte));
        let mut candidates = (has(first, at) & has(last, at + to_last)).to_bitmask();
        while candidates != 0 {
            let place = at + candidates.trailing_zeros() as usize;
            if starts(&text[place..], literal) {
                return place;
            }
            candidates &= candidates - 1;
        }
        if at + 16 == places {
            return text.len();
        }
        at = (at + 16).min(places - 16);
    }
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
        fn numbers_agree_with_the_reader_of_whole_fields(text in "[0-9]{0,21}([.,][0-9]{1,11})?", scale in 0..10u32) {
            let (line, is_number) = (format!("{text} ms"), text.starts_with(|it: char| it.is_ascii_digit()));
            let mut scan = Scan(line.as_bytes());
            prop_assert_eq!(scan.scaled(scale), decimal::scaled(text.as_bytes(), scale).filter(|_| is_number));
            prop_assert_eq!(scan.0 == b" ms", is_number || text.is_empty());
            let whole = text.split(['.', ',']).next().unwrap();
            prop_assert_eq!(Scan(format!("-{line}").as_bytes()).integer(), whole.parse::<i64>().ok().map(|it| -it));
        }

        #[test]
        fn the_last_word_follows_the_last_space(text in "[ a]{0,20}b{0,40}") {
            let (before, word) = text.as_bytes().split_at(text.rfind(' ').map_or(0, |at| at + 1));
            prop_assert_eq!(last_word(text.as_bytes()), (before, word));
        }

        #[test]
        fn a_class_is_what_a_loop_takes(text in "[0-9]{0,40}[/:a é]{0,20}[0-9]{0,20}", is_inside: bool) {
            let (mut quick, mut slow) = (Scan(text.as_bytes()), Scan(text.as_bytes()));
            let expected = slow.take_while(|byte| matches!(byte, b'0'..=b'9' | b' ') == is_inside);
            prop_assert_eq!(quick.take_class([(b'0', b'9'), (b' ', b' ')], is_inside), expected);
            prop_assert_eq!(quick.0, slow.0);
        }

        #[test]
        fn finding_agrees_with_the_standard_library(text in "[ab]{0,60}", literal in "[ab]{1,5}", at: prop::sample::Index, length in 1..30usize) {
            let part = &text[at.index(text.len() + 1)..];
            for part in [&part[..length.min(part.len())]].into_iter().filter(|part| !part.is_empty()) {
                prop_assert_eq!(find(text.as_bytes(), part), text.find(part));
            }
            prop_assert_eq!(find(text.as_bytes(), &literal), text.find(&literal));
        }
    }
}
