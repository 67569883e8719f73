//! Are several profiles added up that may each hold what the one before holds?

use tracedrop_report::{Finding, Link};
use tracedrop_trace::{Measure, MeasureKind, SampleTable};

use super::super::{OWN_FUNCTIONS, SECTION};
use crate::Context;
use crate::rule::{Rule, Severity};

pub const RULE: Rule = Rule::new("data.added_snapshots", Severity::MissingData, added)
    .fires_when(|| {
        "Several profiles have no times and no duration, and measure memory, threads or waits. Such a profile is a snapshot, \
         and does not name its process."
            .to_owned()
    })
    .advising(&["For one process, open only the last snapshot, or compare two snapshots."]);

fn added(context: Context<'_>) -> Option<Finding> {
    use MeasureKind::*;
    let defaults = context.trace.samples.iter().map(|table| (table, &table.measures[table.default_measure]));
    let chosen = defaults.clone().next()?.1.name;
    let is_snapshot = |(table, measure): &(&SampleTable, &Measure)| {
        (measure.name == chosen && table.duration.is_none() && measure.timed.is_empty())
            && matches!(measure.kind, InUse | Allocated | Blocked | Threads)
    };
    let count = defaults.filter(is_snapshot).count();
    let text = "Each of these profiles is a snapshot, or counts from the start of its process. If they are of one process, \
                their totals are too high. Their shares are an average.";
    let title = format!("The {count} snapshots are added up.");
    (count > 1).then(|| {
        Finding::new(title, text.to_owned(), Link::to(SECTION.id, OWN_FUNCTIONS)).warning().with("count", count)
    })
}
