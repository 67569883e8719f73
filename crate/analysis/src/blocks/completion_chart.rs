//! Running counts of completions, as a chart and a table of milestones.

use tracedrop_report::{Chart, Column, Guide, Mark, Series, Table, Unit, cells};
use tracedrop_trace::Nanos;

use crate::Context;
use crate::derived::Curve;
use crate::stats::Milestones;

/// `names` has a name for each curve.
pub fn chart_and_table(
    context: Context<'_>,
    [chart_id, table_id]: [&str; 2],
    names: Vec<String>,
    curves: Vec<Curve>,
) -> (Chart, Table) {
    let mut chart = Chart::new(chart_id, "Completions so far", context.time_axis(), Unit::Count)
        .described("Spans that have ended since the start of the range. Where the curve is flat, nothing completes.");
    let columns = [Column::text("name", "Curve"), Column::count("count", "Completions")];
    let mut table = Table::new(table_id, "Milestones", [&columns[..], &milestone_columns()].concat());

    let is_alone = curves.len() == 1;
    for (color, (name, curve)) in names.into_iter().zip(curves).enumerate() {
        chart.series.push(Series::new(&name, Mark::Steps, color, curve.points));
        let Some(Milestones { half, nine_tenths, all }) = curve.milestones else { continue };
        table.rows.push(cells![name, curve.count, half.0, nine_tenths.0, all.0]);
        if is_alone {
            let guide = |(label, time): (&str, Nanos)| Guide { label: label.to_owned(), x: time.0 as f64 };
            chart.guides = [("50%", half), ("90%", nine_tenths), ("100%", all)].map(guide).into();
        }
    }
    (chart, table)
}

/// The columns for [`Milestones`].
pub fn milestone_columns() -> [Column; 3] {
    [("t50", "50% done"), ("t90", "90% done"), ("t100", "All done")]
        .map(|(id, title)| Column::time(id, title).help("The time since the trace's start, by nearest rank."))
}
