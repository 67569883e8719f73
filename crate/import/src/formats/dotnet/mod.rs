//! The .NET runtime's GC events, and two of the containers that they come in. The third is CTF.

mod collections;
pub mod etl;
mod etl_kernel;
pub mod events;
pub mod gc_run;
mod join_stages;
pub mod nettrace;
mod nettrace_blocks;
mod reused_pids;
mod xpress;

use tracedrop_trace::{Clock, Fragment, NameId, Nanos, ProblemKind, UNKNOWN_RECORD};

const DAMAGED: ProblemKind = ProblemKind::damaged("Blocks of events are damaged, and were skipped from the damage on.");

/// Counts an event that an analysis needs, but whose fields are not those of any known version.
#[cold]
pub fn unknown_layout(name: NameId, fragment: &mut Fragment) {
    let detail = format!("One is {}, which lacks fields that are needed.", &fragment.names[name]);
    fragment.problems.describe(&UNKNOWN_RECORD, None, detail);
}

/// Turns a machine's performance counter into nanoseconds, which files of one machine then agree on.
#[derive(Clone, Copy)]
struct Ticks {
    zero: u64,
    zero_time: i64,
    nanoseconds_each: f64,
    /// The same, if it is a small whole number, as on Linux and on today's Windows. Rounding a float is slow.
    whole_nanoseconds_each: Option<u8>,
}

impl Ticks {
    /// The trace starts at `zero`, which is `wall_time` after the epoch.
    fn start(zero: u64, frequency: u64, wall_time: Option<i64>, fragment: &mut Fragment) -> Option<Ticks> {
        let nanoseconds_each = 1e9 / frequency as f64;
        let whole_nanoseconds_each = Some(nanoseconds_each as u8).filter(|&whole| f64::from(whole) == nanoseconds_each);
        let zero_time = (zero as f64 * nanoseconds_each) as i64;
        let ticks = Ticks { zero, zero_time, nanoseconds_each, whole_nanoseconds_each };
        let start = ticks.time(zero).filter(|_| frequency > 0)?;
        fragment.cover(start);
        if let Some(wall_time) = wall_time.and_then(Nanos::checked).filter(|&time| time > Nanos::ZERO) {
            fragment.source.clock = Clock::Machine(wall_time - start);
        }
        Some(ticks)
    }

    #[inline]
    fn time(self, ticks: u64) -> Option<Nanos> {
        let ticks = ticks.wrapping_sub(self.zero) as i64;
        let since_zero = match self.whole_nanoseconds_each {
            // The product cannot overflow, and `checked_mul` is a slow call in WebAssembly.
            Some(each) if ticks.unsigned_abs() < 1 << 55 => ticks * i64::from(each),
            _ => (ticks as f64 * self.nanoseconds_each).round_ties_even() as i64,
        };
        Nanos::checked(self.zero_time.checked_add(since_zero)?).filter(|&time| time >= Nanos::ZERO)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_become_nanoseconds_at_any_frequency() {
        let time = |frequency, ticks| {
            Ticks::start(0, frequency, None, &mut Fragment::default())?.time(ticks).map(|time| time.0)
        };
        assert_eq!(time(1_000_000_000, (1 << 53) + 1), Some((1 << 53) + 1));
        assert_eq!(time(10_000_000, 123), Some(12_300));
        assert_eq!(time(1_000, 123), Some(123_000_000));
        assert_eq!(time(3_000_000, 2), Some(667));
        assert_eq!([time(10_000_000, 1 << 62), time(10_000_000, u64::MAX), time(0, 1)], [None; 3]);
    }
}
