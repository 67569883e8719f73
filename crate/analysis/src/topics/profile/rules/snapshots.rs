//! Are several profiles added up that may each hold what the one before holds?

use itertools::Itertools;
use tracedrop_report::{Finding, Link};

use super::super::{OWN_FUNCTIONS, SECTION};
use crate::Context;
use crate::rule::{Rule, Severity};
use crate::wording::quoted;

pub const RULE: Rule = Rule::new("data.added_snapshots", Severity::MissingData, added)
    .fires_when(|| {
        "Several profiles have no times and no duration, and share a measure of memory, threads or waits. Such a profile is a \
         snapshot, and does not name its process. A snapshot that a later one is known to hold is left out, and does not count here."
            .to_owned()
    })
    .advising(&["For one process, open only the last snapshot, or compare two snapshots."]);

fn added(context: Context<'_>) -> Option<Finding> {
    let tables = context.trace.samples.iter();
    let snapshots = tables.flat_map(|table| table.measures.iter().filter(|it| table.is_snapshot(it)));
    let (name, count) =
        snapshots.counts_by(|measure| measure.name).into_iter().max_by_key(|&(name, count)| (count, name))?;
    let text = format!(
        "Each profile with the measure {} is a snapshot, or counts from the start of its process. If they are of one \
         process, their totals are too high. Their shares are an average.",
        quoted(&context.trace.names[name])
    );
    let title = format!("The {count} snapshots are added up.");
    (count > 1).then(|| Finding::new(title, text, Link::to(SECTION.id, OWN_FUNCTIONS)).warning().with("count", count))
}
