//! Lets a saved report stand in for its run.

use tracedrop_report::{Cell, Query, Report, Unit};

use super::built::Built;
use super::health::Health;
use super::run::NO_SHARED_CLOCK;
use super::{RunSummary, log_length};
use crate::blocks::Ranking;
use crate::blocks::samples::event_of;
use crate::grouping::{KEEP, LEAVE_OUT};

impl RunSummary {
    /// The error continues a sentence that starts with the file's name.
    pub(crate) fn of_tables(
        report: &Report,
        rankings: Vec<Ranking>,
        query: &Query,
    ) -> Result<RunSummary, &'static str> {
        let is_alike = |control| report.choice(control) == query.choice(control).filter(|text| !text.is_empty());
        if report.baseline.is_some() || report.source.runs.is_some() {
            return Err("is a saved comparison or trend, and not the report of one run; give a run's own report");
        } else if report.range.is_some() {
            return Err("is a report of only a part of its run; save the report again without a range");
        } else if !is_alike(KEEP) || !is_alike(LEAVE_OUT) {
            return Err("is a report that was saved with other filters; save it with the same --keep and --leave-out");
        } else if report.choice("gc.run").is_some_and(|run| run != "all") {
            return Err("is a report of only one of its GC runs; save the report again with --set gc.run=all");
        } else if rankings.is_empty() {
            return Err("is a report without the tables that a comparison needs; save the whole report again");
        }
        let source = report.source.clone();
        let busy =
            sum(report, "threads.busy", "busy").map(|it| it + sum(report, "threads.streams", "busy").unwrap_or(0));
        let paused = sum(report, "gc.by_kind", "total");
        let active_share = 1.0 - figure(report, "idle").and_then(Cell::number).unwrap_or(0.0);
        let is_time = rankings.iter().any(|it| it.id == "functions" && it.amount.2 == crate::stats::Scale::TIME);
        let sampled = figure(report, "total").and_then(Cell::number).filter(|_| source.is_profile && is_time);
        Ok(RunSummary {
            // A report does not say whether several files shared a clock.
            wall: if source.files != 1 {
                Err(NO_SHARED_CLOCK)
            } else if busy <= paused && sampled.is_none() && !log_length::is_telling_in_saved(report) {
                Err(log_length::UNTELLING)
            } else {
                Ok(source.duration_ns.into())
            },
            work: sum(report, "build.totals", "work").or(busy),
            paused,
            stalled: [sum(report, "gc.stalls", "total"), sum(report, "gc.memory", "pacing")]
                .into_iter()
                .flatten()
                .sum(),
            steps: sum(report, "pytorch.totals", "steps").filter(|&count| count > 1).zip(sum(
                report,
                "pytorch.totals",
                "step",
            )),
            paint: sum(report, "browser.totals", "largest_paint"),
            lacks_pauses: false,
            period: None,
            sampled: sampled.map(|total| (total * active_share).round() as i128),
            event: figure(report, "measure").map(|name| event_of(&name.format(Unit::Text))),
            health: Health::of_saved(report, &rankings),
            built: Built::of_saved(report),
            rankings,
            controls: None,
            source,
        })
    }
}

pub(super) fn sum(report: &Report, table: &str, column: &str) -> Option<i128> {
    let table = report.table(table)?;
    let column = table.column_index(column)?;
    Some(table.rows.iter().filter_map(|row| crate::stats::Scale::TIME.amount(&row[column])).sum())
}

/// One of the Summary's figures of a profile.
fn figure<'a>(report: &'a Report, column: &str) -> Option<&'a Cell> {
    let table = report.table("summary.figures").filter(|table| table.column_index("measure").is_some())?;
    Some(&table.rows.first()?[table.column_index(column)?])
}
