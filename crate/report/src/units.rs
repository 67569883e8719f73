//! Units, and numbers as people read and type them.

use serde::{Deserialize, Serialize};

/// What a raw value is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    /// Text.
    Text,
    /// A number that names something, such as a thread.
    Id,
    /// A whole number of things.
    Count,
    /// Nanoseconds.
    Ns,
    /// Milliseconds, which a replaced tool prints without a unit.
    Ms,
    /// Bytes.
    Bytes,
    /// A fraction, where 1 is the whole.
    Share,
    /// A count per second.
    PerSecond,
    /// Bytes per second.
    BytesPerSecond,
    /// Any other number.
    #[default]
    Number,
}

/// A multiple of a unit: the size from which it is used, its own size, and its suffix.
pub(crate) type Multiple = (f64, f64, &'static str);

const KIB: f64 = 1024.0;
const MIB: f64 = KIB * KIB;
const GIB: f64 = KIB * MIB;
const TIB: f64 = KIB * GIB;

const TIMES: &[Multiple] = &[
    (0.0, 1.0, " ns"),
    (1e3, 1e3, " µs"),
    (1e6, 1e6, " ms"),
    (1e9, 1e9, " s"),
    (3e11, 6e10, " min"),
    (1.08e13, 3.6e12, " h"),
];
const SIZES: &[Multiple] =
    &[(0.0, 1.0, " B"), (KIB, KIB, " KiB"), (MIB, MIB, " MiB"), (GIB, GIB, " GiB"), (TIB, TIB, " TiB")];
const AMOUNTS: &[Multiple] = &[(0.0, 1.0, ""), (1e4, 1e3, "k"), (1e6, 1e6, "M"), (1e9, 1e9, "G"), (1e12, 1e12, "T")];

impl Unit {
    /// Formats a value to three significant digits, in a suitable multiple. Counts keep every digit.
    #[inline(never)]
    pub fn format(self, value: f64) -> String {
        if matches!(self, Unit::Count | Unit::Id) && value.abs() < 1e18 {
            return grouped(value.round() as i64);
        }
        if self == Unit::Ms {
            return format!("{value:.3}");
        }
        // The multiple is chosen after rounding, so that 999.7 ms is 1.00 s.
        let (_, size, suffix) = self.multiple(value * 1.0005);
        let scaled = value / size;
        let is_whole = scaled == 0.0 || (size == 1.0 && scaled.fract() == 0.0);
        let digits = match scaled.abs() * 1.0005 {
            _ if is_whole => 0,
            tiny if tiny < 0.01 && self == Unit::Share => return "<0.01%".to_owned(),
            _ if self == Unit::Share && (99.95..100.0).contains(&scaled) => return ">99.9%".to_owned(),
            share if share < 10.0 && self == Unit::Share => 1 + usize::from(share < 1.0),
            other => (2.0 - other.log10().floor()).max(0.0) as usize,
        };
        self.with_suffix(scaled, digits, suffix)
    }

    /// Formats a value of an axis or a range, in the multiple that suits `largest`. Values `step` apart read
    /// differently.
    pub fn format_to_step(self, value: f64, largest: f64, step: f64) -> String {
        let (_, size, suffix) = self.axis_multiple(largest, step);
        let digits = (-(step.max(self.finest_step()) / size * 1.0001).log10().floor()).clamp(0.0, 12.0) as usize;
        if value == 0.0 { "0".to_owned() } else { self.with_suffix(value / size, digits, suffix) }
    }

    fn with_suffix(self, scaled: f64, digits: usize, suffix: &str) -> String {
        let rate = if matches!(self, Unit::PerSecond | Unit::BytesPerSecond) { "/s" } else { "" };
        match digits {
            _ if scaled.abs() >= 1e9 || digits > 12 => format!("{scaled:.2e}{suffix}{rate}"),
            0 => format!("{}{suffix}{rate}", grouped(scaled.round() as i64)),
            _ => format!("{scaled:.digits$}{suffix}{rate}"),
        }
    }

    fn multiple(self, value: f64) -> Multiple {
        let multiples = match self {
            Unit::Ns => TIMES,
            Unit::Bytes | Unit::BytesPerSecond => SIZES,
            Unit::Share => &[(0.0, 0.01, "%")],
            Unit::Text | Unit::Id | Unit::Ms | Unit::Count | Unit::PerSecond | Unit::Number => AMOUNTS,
        };
        *multiples.iter().rfind(|(from, ..)| value.abs() >= *from).unwrap_or(&multiples[0])
    }

    /// Small steps of minutes or hours would be fractions that nobody thinks in, so those axes count seconds.
    pub(crate) fn axis_multiple(self, largest: f64, step: f64) -> Multiple {
        let (from, size, suffix) = self.multiple(largest);
        match self {
            Unit::Ns if size > 1e9 && step < size / 10.0 => self.axis_multiple(from * 0.99, step),
            _ => (from, size, suffix),
        }
    }

    pub(crate) fn finest_step(self) -> f64 {
        if matches!(self, Unit::Ns | Unit::Count | Unit::Id | Unit::Bytes) { 1.0 } else { 1e-12 }
    }
}

/// Formats a number with commas between thousands.
pub fn grouped(value: i64) -> String {
    let digits = value.unsigned_abs().to_string();
    let mut text = String::from(if value < 0 { "-" } else { "" });
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// Nanoseconds as seconds, cut to whole milliseconds, which is how logs print a time.
pub fn seconds(nanoseconds: i64) -> String {
    let milliseconds = nanoseconds.max(0) / 1_000_000;
    format!("{}.{:03} s", milliseconds / 1000, milliseconds % 1000)
}

/// A count with its noun, which takes an `s` unless the count is 1.
#[inline(never)]
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count as i64), if count == 1 { "" } else { "s" })
}

/// Cuts text to `max_length` characters. The middle is removed, because names often differ only at their ends.
pub fn shortened(text: &str, max_length: usize) -> String {
    let length = text.chars().count();
    if length <= max_length {
        return text.to_owned();
    }
    let tail = max_length / 3;
    text.chars()
        .take(max_length.saturating_sub(tail + 1))
        .chain(['…'])
        .chain(text.chars().skip(length - tail))
        .collect()
}

/// Cuts a path to its last `max_length` characters, at a slash if possible.
pub fn shortened_from_left(path: &str, max_length: usize) -> String {
    let Some((cut, _)) =
        path.char_indices().rev().nth(max_length - 2).filter(|&(cut, _)| path[..cut].chars().nth(1).is_some())
    else {
        return path.to_owned();
    };
    format!("…{}", &path[cut + path[cut..].find('/').unwrap_or(0)..])
}

/// Reads a time such as `1.5s`, `250ms` or `2min` as nanoseconds, exactly.
pub fn parse_time(text: &str) -> Result<i64, String> {
    let text = text.trim();
    let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let nanoseconds = || {
        let digits: i128 = format!("{whole}{fraction}").parse().ok()?;
        let size = match unit.trim_start() {
            "" if digits == 0 => 1,
            "ns" => 1,
            "us" | "µs" => 1_000,
            "ms" => 1_000_000,
            "s" => 1_000_000_000,
            "m" | "min" => 60_000_000_000,
            "h" => 3_600_000_000_000,
            _ => return None,
        };
        let divisor = 10i128.checked_pow(fraction.len() as u32)?;
        i64::try_from(digits.checked_mul(size)?.checked_add(divisor / 2)? / divisor).ok()
    };
    nanoseconds().ok_or_else(|| "expected a number and a unit (ns, us, ms, s, min or h), such as 1.5s".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_keep_three_digits() {
        for (unit, value, expected) in [
            (Unit::Ns, 0.0, "0 ns"),
            (Unit::Ns, 999.0, "999 ns"),
            (Unit::Ns, 1_234.0, "1.23 µs"),
            (Unit::Ns, 999_700_000.0, "1.00 s"),
            (Unit::Ns, 9_996_000.0, "10.0 ms"),
            (Unit::Ns, -2_500_000.0, "-2.50 ms"),
            (Unit::Ns, 120.3e9, "120 s"),
            (Unit::Ns, 306e9, "5.10 min"),
            (Unit::Ns, 18e12, "5.00 h"),
            (Unit::Bytes, 1536.0, "1.50 KiB"),
            (Unit::BytesPerSecond, 3.0 * MIB, "3.00 MiB/s"),
            (Unit::Share, 0.4123, "41.2%"),
            (Unit::Share, 0.0412, "4.1%"),
            (Unit::Share, 1.0, "100%"),
            (Unit::Share, 0.9997, ">99.9%"),
            (Unit::Share, 0.00001, "<0.01%"),
            (Unit::Count, 1_234_567.0, "1,234,567"),
            (Unit::PerSecond, 0.04567, "0.0457/s"),
            (Unit::PerSecond, 45_670.0, "45.7k/s"),
            (Unit::Number, 1e300, "1.00e288T"),
        ] {
            assert_eq!(unit.format(value), expected);
        }
    }

    #[test]
    fn a_narrow_range_late_in_a_long_trace_keeps_its_digits() {
        assert_eq!(Unit::Ns.format_to_step(7_200_002e6, 7_200_010e6, 2e6), "7200.002 s");
    }

    #[test]
    fn times_are_read_exactly() {
        for (text, expected) in [("1.5s", 1_500_000_000), ("0", 0), (".25 ms", 250_000), ("2min", 120_000_000_000)] {
            assert_eq!(parse_time(text), Ok(expected));
        }
        assert_eq!(parse_time("9007199254.740993001s"), Ok(9_007_199_254_740_993_001));
        for text in ["", "5", "s", "1,5s", "-1s", "1.2.3s", "9999999999h"] {
            assert!(parse_time(text).is_err(), "{text}");
        }
    }

    #[test]
    fn long_names_lose_their_middle() {
        assert_eq!(shortened("ärger-with-a-long-name.h", 12), "ärger-w…me.h");
        assert_eq!(
            ["/usr/include/c++/map", "c++/bits/map"].map(|path| shortened_from_left(path, 12)),
            ["…/c++/map", "c++/bits/map"]
        );
    }
}
