//! One ranking on both sides, row by row.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use tracedrop_report::{Column, Table, Unit, cells};
use tracedrop_trace::Ordered;

use super::{Ranked, Ranking};
use crate::wording::quoted;

/// A count or a median has changed if by this share.
const NOTABLE_SHARE: f64 = 0.2;

pub struct Changes {
    /// The ranking, without its rows.
    pub ranking: Ranking,
    /// The largest change comes first.
    pub rows: Vec<Change>,
}

#[derive(Default)]
pub struct Change {
    pub name: String,
    sides: [Ranked; 2],
}

impl Change {
    pub fn amount(&self) -> i128 {
        self.sides[1].amount - self.sides[0].amount
    }

    pub fn larger_side(&self) -> i128 {
        self.sides[0].amount.max(self.sides[1].amount)
    }

    /// Tells "more often" from "slower".
    fn cause(&self, unit: Unit) -> String {
        let [before, after] = &self.sides;
        let word = |[before, after]: [f64; 2], [less, more]: [&'static str; 2]| {
            ((after - before).abs() > NOTABLE_SHARE * before.min(after)).then_some(if after > before {
                more
            } else {
                less
            })
        };
        let often = word([before.count as f64, after.count as f64], ["less often", "more often"]);
        let words = if unit == Unit::Ns { ["faster", "slower"] } else { ["smaller", "larger"] };
        let each = word([before, after].map(|side| side.amount as f64 / side.count as f64), words);
        match (before.count, after.count) {
            (0, _) => "new".to_owned(),
            (_, 0) => "vanished".to_owned(),
            _ => [often, each].into_iter().flatten().join(", "),
        }
    }
}

impl Changes {
    pub fn new(before: Ranking, mut ranking: Ranking) -> Changes {
        let mut by_name = BTreeMap::<String, [Ranked; 2]>::new();
        for (side, rows) in [before.rows, std::mem::take(&mut ranking.rows)].into_iter().enumerate() {
            for row in rows {
                let known = &mut by_name.entry(row.name).or_default()[side];
                // Two rows of one name have no median in common.
                let median = row.median.filter(|_| known.count == 0);
                *known = Ranked {
                    name: String::new(),
                    count: known.count + row.count,
                    amount: known.amount + row.amount,
                    median,
                };
            }
        }
        let rows = by_name.into_iter().map(|(name, sides)| Change { name, sides });
        Changes { ranking, rows: rows.ordered_by_key(|change| Reverse(change.amount().abs())).collect() }
    }

    pub fn id(&self) -> String {
        let id = self.ranking.id;
        format!("compare.{}", id.strip_prefix("spans.").map_or_else(|| id.replace('.', "_"), str::to_owned))
    }

    pub fn table(&self) -> Table {
        let (id, title, scale) = self.ranking.amount;
        let unit = scale.unit;
        let pair = |id: &str, titles: [&str; 2], unit| {
            [0, 1].map(|side| Column::new(&format!("{id}_{}", ["before", "after"][side]), titles[side], unit))
        };
        let cause = Column::text("cause", "How").help("Whether the count, or the mean of each, changed by over 20%.");
        let change = Column::new(&format!("{id}_change"), "Change", unit).signed();
        let columns = [self.ranking.name.clone(), change, cause].into_iter().chain(pair(id, ["Before", "After"], unit));
        let columns = columns.chain(pair("count", ["Count before", "Count after"], Unit::Count)).chain(pair(
            "median",
            ["Median before", "Median after"],
            unit,
        ));
        let rows = self.rows.iter().map(|change| {
            let [a, b] = &change.sides;
            cells![
                &*change.name,
                scale.cell(change.amount()),
                change.cause(unit),
                scale.cell(a.amount),
                scale.cell(b.amount),
                a.count,
                b.count,
                a.median,
                b.median
            ]
        });
        let mut table = Table::new(&self.id(), self.ranking.title, columns.collect())
            .described(format!(
                "{title}{}, with the largest change first.",
                if unit == Unit::Ns { " time" } else { "" }
            ))
            .with_rows(rows);
        table.columns.iter_mut().for_each(|column| column.absent = Some("–".to_owned()));
        let table = if self.ranking.has_counts { table } else { table.without(&["count_before", "count_after"]) };
        Table { rows_in_view: 8, ..table.without_unrecorded(&["median_before", "median_after"]) }
    }

    fn quoted_name(&self, change: &Change) -> String {
        quoted(if self.ranking.name.is_path {
            change.name.rsplit('/').next().unwrap_or_default()
        } else {
            &change.name
        })
    }

    pub fn title(&self, change: &Change) -> String {
        let (verb, scale) = (if change.amount() < 0 { "fell" } else { "rose" }, self.ranking.amount.2);
        format!("{} {verb} by {}.", self.quoted_name(change), scale.format(change.amount().abs()))
    }

    pub fn sentence(&self, change: &Change) -> String {
        let ([before, after], scale, name) = (&change.sides, self.ranking.amount.2, self.quoted_name(change));
        let [from, to] = [before, after].map(|side| scale.format(side.amount));
        let what = match change.cause(scale.unit).as_str() {
            "new" => format!("is new, at {to}"),
            "vanished" => format!("has vanished, from {from}"),
            "" => format!("went from {from} to {to}"),
            cause => format!("went from {from} to {to} ({cause})"),
        };
        format!("{}: {name} {what}.", self.ranking.title)
    }
}
