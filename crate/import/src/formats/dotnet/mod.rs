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
}

impl Ticks {
    /// The trace starts at `zero`, which is `wall_time` after the epoch.
    fn start(zero: u64, frequency: u64, wall_time: Option<i64>, fragment: &mut Fragment) -> Option<Ticks> {
        let nanoseconds_each = 1e9 / frequency as f64;
        let ticks = Ticks { zero, zero_time: (zero as f64 * nanoseconds_each) as i64, nanoseconds_each };
        let start = ticks.time(zero).filter(|_| frequency > 0)?;
        fragment.cover(start);
        if let Some(wall_time) = wall_time.and_then(Nanos::checked).filter(|&time| time > Nanos::ZERO) {
            fragment.source.clock = Clock::Machine(wall_time - start);
        }
        Some(ticks)
    }

    #[inline]
    fn time(self, ticks: u64) -> Option<Nanos> {
        let since_zero = (ticks.wrapping_sub(self.zero) as i64 as f64 * self.nanoseconds_each).round_ties_even();
        Nanos::checked(self.zero_time.checked_add(since_zero as i64)?).filter(|&time| time >= Nanos::ZERO)
    }
}
