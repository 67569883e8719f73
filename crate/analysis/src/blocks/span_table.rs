//! Shows a table of spans, with links to each row's detail.

use tracedrop_report::{Column, Link, Table, cells};

use super::links;
use crate::Context;
use crate::derived::{By, GroupStats, IDLE, SpanTableSpec};
use crate::grouping::Group;

impl SpanTableSpec {
    pub fn link(&self, group: &Group) -> Link {
        links::to_detail(self, "").choosing(links::GROUP, &*group.name)
    }

    pub fn table(&self, context: Context<'_>) -> Table {
        let (to_group, to_slowest) = (links::to_detail(self, ""), links::to_detail(self, links::SLOWEST));
        let is_picked = matches!(self.by, By::Picking(..));
        let own = if is_picked {
            "Total, less the time of this table's spans inside them."
        } else {
            "Total, less the time of their direct children."
        };
        let columns = vec![
            Column::text("name", self.noun(context)).linked(to_group, links::GROUP, &["name"]),
            Column::text("role", "Role"),
            Column::count("count", "Count").help("Finished spans that overlap the range."),
            Column::time("total", "Total").help(if is_picked {
                "The sum of their time in the range. A span inside another of the same row counts once."
            } else {
                "The sum of their time in the range. A span inside another span of the same name counts twice."
            }),
            Column::time("self", "Self").help(own),
            Column::time("cpu", "CPU").help("Time on a CPU, children included, over the whole spans that record it."),
            Column::time("min", "Min").help("The shortest whole span."),
            Column::time("q1", "Q1").help("The median of the shorter half (Tukey's hinge)."),
            Column::time("median", "Median").help("The middle duration."),
            Column::time("q3", "Q3").help("The median of the longer half (Tukey's hinge)."),
            Column::time("p99", "p99").help("99% of the spans last no longer than this (nearest rank)."),
            Column::time("max", "Max").help("The longest whole span.").linked(to_slowest, links::GROUP, &["name"]),
        ];
        let (rows, has_roles) = (self.rows(context), self.id == IDLE.id);
        let rows = rows.iter().map(|(_, group, stats)| {
            let (GroupStats { count, total, self_time, cpu, .. }, q) = (*stats, stats.quantiles);
            let role = has_roles.then(|| group.role.name());
            cells![
                &*group.name,
                role,
                count,
                total,
                self_time,
                cpu,
                q.min.0,
                q.q1.0,
                q.median.0,
                q.q3.0,
                q.p99.0,
                q.max.0
            ]
        });
        let mut table = Table::new(self.id, self.title, columns).with_rows(rows).without_unrecorded(&["role", "cpu"]);
        // Names that are long get the room of the figures that matter least.
        let minor = table.columns.iter_mut().filter(|column| matches!(&*column.id, "min" | "q1" | "q3"));
        minor.for_each(|column| column.hidden = !matches!(self.by, By::Name));
        table.ranked_by(self.measure)
    }
}
