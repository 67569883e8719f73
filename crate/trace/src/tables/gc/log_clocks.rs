//! The times that a GC log prints, by which a user finds a collection in the log.

use crate::Nanos;

/// A log prints whole milliseconds on both of its clocks, so their difference varies by this much.
const ROUNDING: u64 = 2_000_000;

/// How the times of a run relate to its log's uptime and wall clock.
#[derive(Debug, Default)]
pub struct LogClocks {
    /// The time in the run at which the process started, if the log prints its uptime.
    pub process_start: Option<Nanos>,
    /// Readings of the wall clock in time order. One is added only where that clock was set, or drifted.
    readings: Vec<(Nanos, WallTime)>,
}

/// A time on the wall clock, as a log prints it.
#[derive(Clone, Copy, Debug)]
pub struct WallTime {
    /// The time since the Unix epoch.
    pub since_epoch: Nanos,
    /// How many minutes the log's zone is ahead of UTC. `None` if the log prints local time without a zone.
    pub zone_minutes: Option<i16>,
}

impl WallTime {
    /// Whether the log prints the year. Dates without one are held as dates of 1972, which has a leap day.
    pub fn has_year(self) -> bool {
        const START_OF_1980: Nanos = Nanos(315_532_800_000_000_000);
        self.since_epoch >= START_OF_1980
    }
}

impl LogClocks {
    /// Notes that the wall clock showed `since_epoch` at `time` in the run.
    pub fn note_wall_time(&mut self, time: Nanos, since_epoch: Nanos, zone_minutes: Option<i16>) {
        let is_known = self.readings.last().is_some_and(|&(last, reading)| {
            let expected = reading.since_epoch.0.saturating_add((time - last).0);
            time < last || (expected.abs_diff(since_epoch.0) <= ROUNDING && reading.zone_minutes == zone_minutes)
        });
        if !is_known {
            self.readings.push((time, WallTime { since_epoch, zone_minutes }));
        }
    }

    /// How long the process had run at `time`.
    pub fn uptime(&self, time: Nanos) -> Option<Nanos> {
        self.process_start.map(|start| time - start)
    }

    /// What the wall clock showed at `time`.
    pub fn wall_time(&self, time: Nanos) -> Option<WallTime> {
        let later = self.readings.partition_point(|&(at, _)| at <= time);
        let &(at, reading) = self.readings.get(later.saturating_sub(1))?;
        Some(WallTime { since_epoch: Nanos(reading.since_epoch.0.checked_add((time - at).0)?), ..reading })
    }

    /// The time since the epoch at `time`, if the log prints whole dates.
    pub(crate) fn date(&self, time: Nanos) -> Option<Nanos> {
        self.wall_time(time).filter(|wall| wall.has_year()).and_then(|wall| Nanos::checked(wall.since_epoch.0))
    }

    pub(crate) fn append(&mut self, next: LogClocks) {
        self.process_start = self.process_start.or(next.process_start);
        for (time, reading) in next.readings {
            self.note_wall_time(time, reading.since_epoch, reading.zone_minutes);
        }
    }

    /// Keeps the readings up to `time`, and gives the clocks for the time after it.
    pub(crate) fn split_off(&mut self, time: Nanos) -> LogClocks {
        let kept = self.readings.partition_point(|&(at, _)| at <= time).max(1);
        let readings = self.readings.iter().skip(kept - 1).copied().collect();
        self.readings.truncate(kept);
        LogClocks { process_start: self.process_start, readings }
    }

    pub(crate) fn shift(&mut self, by: Nanos) {
        for time in self.process_start.iter_mut().chain(self.readings.iter_mut().map(|(time, _)| time)) {
            *time = Nanos(time.0.saturating_add(by.0));
        }
    }
}
