//! When a collection happened by the log's own clocks, so that it can be found in the log.

use time::{OffsetDateTime, UtcOffset};
use tracedrop_report::{Cell, Column, seconds};
use tracedrop_trace::{GcEvent, GcRun, WallTime};

pub const COLUMN_IDS: [&str; 2] = ["uptime", "wall_clock"];

pub fn columns() -> [Column; 2] {
    [
        Column::time(COLUMN_IDS[0], "Uptime")
            .in_seconds()
            .help("How long the process had run at the start, as the log counts."),
        Column::text(COLUMN_IDS[1], "Wall clock").help("The date and time at the start, in the log's time zone."),
    ]
}

/// The start of an event. Both cells are empty in a run without times.
pub fn cells(run: &GcRun, event: &GcEvent) -> [Cell; 2] {
    [run.clocks.uptime(event.start).map(|uptime| uptime.0).into(), wall_clock(run, event).into()]
}

/// Such as `at uptime 11.203 s`, if the log has a clock.
pub fn phrase(run: &GcRun, event: &GcEvent) -> Option<String> {
    let uptime = run.clocks.uptime(event.start).map(|uptime| format!("at uptime {}", seconds(uptime.0)));
    uptime.or_else(|| Some(format!("at {}", wall_clock(run, event)?)))
}

/// The nanoseconds since the epoch at an event's start, and what the clock showed at its end.
pub fn wall_start(run: &GcRun, event: &GcEvent) -> Option<(i128, WallTime)> {
    // The clock may have been set since the line before, and an event is logged when it ends.
    let wall = run.clocks.wall_time(event.range().end)?;
    Some((i128::from(wall.since_epoch.0) - i128::from(event.duration.0), wall))
}

/// As HotSpot prints it, or as Ark does if the log has no year.
pub fn wall_clock(run: &GcRun, event: &GcEvent) -> Option<String> {
    let (start, wall) = wall_start(run, event)?;
    let zone = UtcOffset::from_whole_seconds(i32::from(wall.zone_minutes.unwrap_or(0)) * 60).ok()?;
    let date = OffsetDateTime::from_unix_timestamp_nanos(start).ok()?.checked_to_offset(zone)?;
    let (month, day, (hour, minute, second, millisecond)) = (date.month(), date.day(), date.to_hms_milli());
    let time_of_day = format!("{hour:02}:{minute:02}:{second:02}.{millisecond:03}");
    if !wall.has_year() {
        return Some(format!("{:.3} {day:02} {time_of_day}", month.to_string()));
    }
    let zone =
        wall.zone_minutes.map(|minutes| format!("{:+05}", minutes / 60 * 100 + minutes % 60)).unwrap_or_default();
    Some(format!("{}-{:02}-{day:02}T{time_of_day}{zone}", date.year(), u8::from(month)))
}
