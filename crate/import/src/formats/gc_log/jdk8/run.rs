//! Gives each record its run, its time and its number.

use tracedrop_trace::{Fragment, GcActivity, GcEvent, GcRun, Nanos, SourceId};

use super::RUNTIME;
use super::label::Role;
use super::stamp::Stamp;
use crate::formats::gc_log::{checked_time, mark_line};

/// Threads take the time before they write, so stamps can be this far out of order.
const JITTER: Nanos = Nanos(50_000_000);

/// The run that is being read.
pub struct Run {
    pub rows: GcRun,
    /// Whether its times are dates rather than uptimes. The first stamp decides.
    uses_dates: bool,
    /// The date less the uptime, at the first stamp that had both.
    boot_date: Option<Nanos>,
    /// The time that the log has reached. `None` until there is a stamp.
    pub now: Option<Nanos>,
    last_pause_start: Option<Nanos>,
    highest_number: u32,
    /// The number of the current concurrent cycle, and whether the cycle has had a pause.
    cycle: Option<(u32, bool)>,
}

impl Default for Run {
    fn default() -> Run {
        Run::new(SourceId::default())
    }
}

impl Run {
    pub fn new(source: SourceId) -> Run {
        let (uses_dates, boot_date, now, last_pause_start, highest_number, cycle) = Default::default();
        Run { rows: GcRun::new(source, &RUNTIME), uses_dates, boot_date, now, last_pause_start, highest_number, cycle }
    }

    /// Hands the run over, if it holds anything, and begins that of the next JVM.
    pub fn restart(&mut self, fragment: &mut Fragment) {
        let mut ended = std::mem::replace(self, Run::new(fragment.source_id)).rows;
        if !ended.events.is_empty() {
            ended.shrink_to_fit();
            fragment.gc.push(ended);
        }
        self.rows.follows = !fragment.gc.is_empty();
    }

    /// Whether only another JVM can have written this stamp.
    #[inline]
    pub fn is_ended_by(&self, stamp: Stamp, opens_pause: bool) -> bool {
        match (self.time_of(stamp), self.now) {
            (Some(time), _) if opens_pause && self.last_pause_start.is_some_and(|last| time + JITTER < last) => true,
            // A concurrent thread can be held up by a pause between taking the time and writing it.
            (Some(time), Some(now)) => time.0 < now.0 / 2 && time + JITTER < self.last_pause_start.unwrap_or(now),
            // One pause without a time is a line whose start was cut off.
            (_, None) => stamp.has_time() && self.rows.pauses().nth(1).is_some(),
            (None, Some(_)) => false,
        }
    }

    #[inline]
    fn time_of(&self, stamp: Stamp) -> Option<Nanos> {
        if self.uses_dates {
            return stamp.date();
        }
        stamp.uptime.or_else(|| checked_time((stamp.date()? - self.boot_date?).0))
    }

    /// Notes a record's stamp, and gives its time on the run's clock.
    #[inline]
    pub fn note(&mut self, stamp: Stamp, opens_pause: bool) -> Option<Nanos> {
        if let (None, Some(first)) = (self.now, stamp.uptime.or_else(|| stamp.date())) {
            self.uses_dates = stamp.uptime.is_none();
            self.rows.clocks.process_start = stamp.uptime.map(|_| Nanos::ZERO);
            // Java 6 stamps no safepoints, so some can come before the first stamp.
            for event in std::mem::take(&mut self.rows.events).into_rows() {
                self.rows.push_timed(GcEvent { start: Nanos::ZERO.max(first - event.duration), ..event });
            }
        }
        if let (None, Some(uptime)) = (self.boot_date, stamp.uptime)
            && let Some(date) = stamp.date()
        {
            self.boot_date = Some(date - uptime);
        }
        let time = self.time_of(stamp);
        mark_line(&mut self.rows, time, stamp.id);
        self.now = self.now.max(time);
        if opens_pause {
            self.last_pause_start = time.or(self.last_pause_start);
            if let Some((time, (date, zone))) = time.zip(stamp.date_and_zone) {
                self.rows.clocks.note_wall_time(time, date, Some(zone));
            }
        }
        time
    }

    /// The logged id, or else the number that the unified log would give.
    #[inline]
    pub fn number(&mut self, id: Option<u32>, role: Role, activity: GcActivity) -> u32 {
        let cycle = self.cycle.filter(|&(_, has_paused)| role == Role::Joins || (role == Role::Opens && !has_paused));
        let number = id.or(cycle.map(|(number, _)| number)).unwrap_or(self.highest_number.saturating_add(1));
        self.highest_number = self.highest_number.max(number);
        self.cycle = match role {
            Role::Alone => self.cycle,
            Role::Precedes => None,
            Role::Opens | Role::Joins => {
                Some((number, activity == GcActivity::Pause || cycle.is_some_and(|(_, has_paused)| has_paused)))
            }
        };
        number
    }

    /// The start of what ended at `end`, or else at the time that the log has reached.
    pub fn start_before(&self, end: Option<Nanos>, duration: Nanos) -> Nanos {
        Nanos::ZERO.max(end.or(self.now).unwrap_or_default() - duration)
    }

    /// Adds an event, or puts it in the place of another. Gives its position.
    #[inline]
    pub fn put(&mut self, event: GcEvent, replaced: Option<usize>) -> usize {
        if self.now.is_some() {
            self.rows.cover(event.range());
            self.now = self.now.max(checked_time(event.range().end.0));
        }
        match replaced {
            Some(index) => self.rows.events.update(index, |known| *known = event),
            None => self.rows.events.push(event),
        }
        replaced.unwrap_or(self.rows.events.len() - 1)
    }
}
