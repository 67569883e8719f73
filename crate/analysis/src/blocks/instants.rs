//! A table that counts the instants of a range by name.

use itertools::Itertools;
use tracedrop_report::{Column, Table, cells};
use tracedrop_trace::InstantEvent;

use crate::Context;

pub fn counts_by_name<'a>(
    context: Context<'_>,
    id: &str,
    title: &str,
    instants: impl Iterator<Item = &'a InstantEvent>,
) -> Table {
    let inside = instants.filter(|instant| context.range.contains(instant.time));
    let counts = inside.counts_by(|instant| context.trace.labels[instant.label].name);
    Table::new(id, title, vec![Column::text("name", "Name"), Column::count("count", "Count")])
        .with_rows(counts.into_iter().map(|(name, count)| cells![&context.trace.names[name], count]))
        .ranked_by("count")
}
