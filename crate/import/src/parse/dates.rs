//! Dates and times of day in logs.

use time::{Date, Month};
use tracedrop_trace::Nanos;

use super::scan::Scan;

pub const SECOND: i64 = 1_000_000_000;
pub const DAY: i64 = 86_400 * SECOND;

/// No machine has been up for 30 years, so a later time counts from the epoch.
pub const MIN_DATE: Nanos = Nanos(30 * 365 * DAY);

const JULIAN_DAY_OF_EPOCH: i32 = 2_440_588;
pub const MONTHS: [&str; 12] = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/// `23:59:52.241`, as the time since midnight.
#[inline]
pub fn time_of_day(scan: &mut Scan<'_>) -> Option<i64> {
    let (hours, minutes): (u8, u8) = (field(scan)?, field(scan.expect(":")?)?);
    let seconds = scan.expect(":")?.scaled(9).filter(|&seconds| seconds < 62 * SECOND)?;
    Some((i64::from(hours) * 60 + i64::from(minutes)) * 60 * SECOND + seconds)
}

/// `2026-12-25T17:38:09.135` or `2026-12-25 17:38:09.135`, as the time since the epoch in its own zone.
pub fn local_time(scan: &mut Scan<'_>) -> Option<i64> {
    let days = days_since_epoch(field(scan)?, field(scan.expect("-")?)?, field(scan.expect("-")?)?)?;
    scan.has("T");
    in_nanoseconds(days)?.checked_add(time_of_day(scan.spaces())?)
}

/// `2026-12-25T17:38:09.135+0100`, as the time since the epoch and the minutes that its zone is ahead of UTC.
pub fn iso_time(scan: &mut Scan<'_>) -> Option<(Nanos, i16)> {
    let local = local_time(scan)?;
    let zone: i16 = if scan.has("Z") { 0 } else { (scan.has("+"), scan.integer()?).1 };
    let minutes = zone / 100 * 60 + zone % 100;
    Some((Nanos::checked(local.checked_sub(i64::from(minutes) * 60 * SECOND)?)?, minutes))
}

#[inline(always)]
fn field<T: TryFrom<i64>>(scan: &mut Scan<'_>) -> Option<T> {
    scan.short_digits()?.try_into().ok()
}

/// In WebAssembly a checked product is a slow call.
fn in_nanoseconds(days: i64) -> Option<i64> {
    (days.abs() <= i64::MAX / DAY).then(|| days * DAY)
}

pub fn days_since_epoch(year: i32, month: u8, day: u8) -> Option<i64> {
    let date = Date::from_calendar_date(year, Month::try_from(month).ok()?, day).ok()?;
    Some(i64::from(date.to_julian_day() - JULIAN_DAY_OF_EPOCH))
}

/// Reads times without a year, in the order of their log, as times since its first New Year.
#[derive(Clone, Copy, Default)]
pub struct YearlessClock {
    month: u8,
    /// The days of earlier years, and leap days that have passed.
    extra_days: i64,
    /// A year is known to be a leap year only from a line on 29 February.
    on_leap_day: bool,
    /// The time that was read last, as the time since the epoch on that date of 1972, which has every date.
    pub last_date: Nanos,
}

impl YearlessClock {
    /// `Mar 09 23:59:52.241`.
    pub fn read(&mut self, scan: &mut Scan<'_>) -> Option<Nanos> {
        let month = MONTHS.iter().position(|month| scan.has(month))? as u8 + 1;
        self.read_in(month, scan.spaces())
    }

    /// `09 23:59:52.241`.
    pub fn read_in(&mut self, month: u8, scan: &mut Scan<'_>) -> Option<Nanos> {
        let (day, time): (u8, _) = (scan.integer()?, time_of_day(scan.spaces())?);
        let is_leap_day = (month, day) == (2, 29);
        self.extra_days += i64::from(self.on_leap_day && month != 2) + if month + 6 < self.month { 365 } else { 0 };
        (self.month, self.on_leap_day) = (month, is_leap_day || (self.on_leap_day && month == 2));
        self.last_date = Nanos((days_since_epoch(1972, month, 1)? + i64::from(day) - 1) * DAY + time);
        let days = self.extra_days + days_since_epoch(1970, month, 1)? + i64::from(day) - 1;
        Nanos::checked(in_nanoseconds(days)?.checked_add(time)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn zones_are_applied() {
        // `date -u -d 2026-12-25T16:36:45 +%s` prints 1798216605.
        for text in ["2026-12-25T16:36:45.257+0000", "2026-12-25T22:06:45.257+0530", "2026-12-25T13:06:45,257-0330"] {
            assert_eq!(
                iso_time(&mut Scan(text.as_bytes())).map(|it| it.0),
                Some(Nanos(1_798_216_605_257_000_000)),
                "{text}"
            );
        }
    }

    #[test]
    fn days_pass_over_new_year_and_a_leap_day() {
        let mut clock = YearlessClock::default();
        let days = ["Dec 31", "Jan 01", "Feb 28", "Feb 29", "Mar 01", "Mar 02"]
            .map(|date| clock.read(&mut Scan(format!("{date} 00:00:00.000").as_bytes())).unwrap().0 / DAY);
        assert_eq!(days, [364, 365, 423, 424, 425, 426]);
    }
}
