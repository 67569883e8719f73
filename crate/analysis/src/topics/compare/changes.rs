//! One ranking on both sides, row by row.

use std::cmp::Reverse;

use itertools::Itertools;
use tracedrop_report::{Cell, Column, Link, Table, Unit, cells, counted};
use tracedrop_trace::Order;

use super::evidence::{Evidence, Judgement, Measured, SAME_WITHIN, Verdict, signed_percent, split};
use super::matching::{Matched, Row};
use super::totals::{is_stream, middle};
use super::{SECTION, Sides, distribution};
use crate::blocks::{LATENCIES, Ranked, Ranking, path};
use crate::derived::requests::MIN_REQUESTS;
use crate::stats::{RankTest, median};
use crate::wording::quoted;

/// A count or a mean has changed if by this share.
const NOTABLE_SHARE: f64 = 0.2;
/// A row's change matters if it is this share of its table.
const MIN_SHARE_OF_TABLE: f64 = 0.02;
/// The chance that noise alone gets any row of a comparison called slower or faster.
const LEVEL: f64 = 0.05;
/// A row that changed by less than this share is never called slower or faster.
const MIN_GROWTH: f64 = 0.03;
/// A busy machine stalls a few spans, so there a change in a row's tail alone needs a p-value this many times smaller.
const TAIL_CAUTION: f64 = 10.0;

pub struct Changes {
    /// The ranking, without its rows.
    pub ranking: Ranking,
    /// Regressions come first, then improvements, and then the rest.
    pub rows: Vec<Change>,
    /// The sum of each row's larger side.
    pub whole: f64,
    omitted: usize,
}

pub struct Change {
    pub row: Row,
    /// The median of each figure on each side.
    pub sides: [Ranked; 2],
    evidence: Option<Evidence>,
    /// One run per side gives none.
    pub judgement: Option<Judgement>,
}

impl Change {
    fn new(row: Row, sides: Sides<'_>, unit: Unit, test: Option<&RankTest>) -> Change {
        let count = sides.0[0].len();
        let side = |side: usize| {
            let own = row.runs.iter().filter(|it| usize::from(it.0 >= count) == side).map(|it| &it.1).collect_vec();
            let of = |figure: fn(&Ranked) -> i128| {
                middle(&own.iter().map(|it| figure(it)).pad_using(sides.0[side].len(), |_| 0).collect_vec())
            };
            Ranked {
                median: median(&mut own.iter().filter_map(|it| it.median).collect_vec()),
                with_callees: row.runs[0].1.with_callees.map(|_| of(|it| it.with_callees.unwrap_or(0))),
                ..Ranked::new("", of(|it| it.count.into()) as u64, of(|it| it.amount))
            }
        };
        let mut change = Change { sides: [side(0), side(1)], row, evidence: None, judgement: None };
        change.evidence = test.map(|test| change.measured(sides, unit).evidence(test));
        change.judgement = change.evidence.map(|evidence| evidence.judge(0.0, MIN_GROWTH));
        change
    }

    pub fn measured(&self, sides: Sides<'_>, unit: Unit) -> Measured {
        let (count, all) = (sides.0[0].len(), sides.runs().len());
        let typical = self.row.typical(all, unit).map(|typical| split(typical, count));
        Measured { totals: split(self.row.per_run(all, |it| it.amount as f64), count), typical }
    }

    fn has_other_count(&self) -> bool {
        let [before, after] = self.sides.each_ref().map(|side| side.count as f64);
        (after - before).abs() > MIN_GROWTH * before.min(after)
    }

    /// Whether the number of spans and their median duration are about the same on both sides.
    fn is_only_in_tail(&self) -> bool {
        let ([before, after], is_near) = (&self.sides, |a: f64, b: f64| (a - b).abs() <= 2.0 * SAME_WITHIN * a);
        let medians = before.median.zip(after.median).filter(|_| before.count > 1);
        medians.is_some_and(|(a, b)| is_near(a as f64, b as f64)) && is_near(before.count as f64, after.count as f64)
    }

    pub fn amount(&self) -> i128 {
        self.sides[1].amount - self.sides[0].amount
    }

    /// The change that the verdict rests on.
    pub fn shown_amount(&self) -> i128 {
        self.judgement.filter(|it| it.is_typical).map_or(self.amount(), |it| it.estimate.change.round() as i128)
    }

    pub fn larger_side(&self) -> f64 {
        self.sides[0].amount.max(self.sides[1].amount) as f64
    }
}

/// Gives each row of repeated runs its verdict.
///
/// The rows share one chance of a false verdict, in proportion to their sizes (Holm's method, weighted). Rows whose
/// part would be too small for any outcome to reach it get none, which leaves more for the others (Tarone's method).
fn judge(tables: &mut [Changes], test: &RankTest, is_noisy: bool) {
    let mut open = Vec::new();
    for changes in tables {
        let whole: i128 = changes.rows.iter().map(|change| change.row.sum()).sum();
        open.extend(changes.rows.iter_mut().filter(|_| whole > 0).map(|it| (it.row.sum() as f64 / whole as f64, it)));
    }
    open.order_by(|a, b| b.0.total_cmp(&a.0));
    loop {
        let sums = open.iter().scan(0.0, |sum, (weight, _)| {
            *sum += weight;
            (LEVEL * weight / *sum >= test.smallest_p()).then_some(*sum)
        });
        let (count, sum) = sums.fold((0, 0.0), |(count, _), sum| (count + 1, sum));
        for (weight, change) in &mut open[..count] {
            let level = LEVEL * *weight / sum / if is_noisy && change.is_only_in_tail() { TAIL_CAUTION } else { 1.0 };
            change.judgement = change.evidence.map(|evidence| evidence.judge(level, MIN_GROWTH));
        }
        let before = open.len();
        open.retain(|(_, change)| change.judgement.is_some_and(|it| !it.verdict.is_change()));
        if open.len() == before {
            return;
        }
    }
}

impl Changes {
    /// `is_noisy` says that the runs' totals cannot tell the sides apart.
    pub fn all(tables: Vec<Matched>, sides: Sides<'_>, test: Option<&RankTest>, is_noisy: bool) -> Vec<Changes> {
        let changes = |Matched { ranking, rows, omitted }: Matched| {
            let rows = rows.into_iter().map(|row| Change::new(row, sides, ranking.amount.2.unit, test)).collect_vec();
            // The length of a stream would dwarf every latency.
            let is_stream =
                |it: &Change| ranking.id == LATENCIES && it.sides.iter().any(|it| is_stream(&sides.0[0][0], it));
            let has_others = !rows.iter().all(is_stream);
            let whole = rows.iter().filter(|it| !(has_others && is_stream(it))).map(Change::larger_side).sum();
            Changes { whole, ranking, rows, omitted }
        };
        let mut all = tables.into_iter().map(changes).collect_vec();
        if let Some(test) = test {
            judge(&mut all, test, is_noisy);
        }
        for change in all.iter_mut().filter(|it| it.ranking.id == LATENCIES).flat_map(|it| &mut it.rows) {
            // Any endpoint may be what its users wait for, however small its share of the table is.
            let is_measured = change.sides.iter().all(|side| side.count >= MIN_REQUESTS as u64);
            let plain = change.evidence.filter(|_| is_measured).and_then(|it| it.beyond(NOTABLE_SHARE));
            change.judgement = plain.or(change.judgement);
        }
        for changes in &mut all {
            let mut rows = std::mem::take(&mut changes.rows);
            rows.order_by_key(|it| {
                (changes.direction(it).unwrap_or(Verdict::Unclear), Reverse(it.shown_amount().abs()))
            });
            changes.rows = rows;
        }
        all
    }

    /// Whether the row got slower or faster. With one run per side, whether it rose or fell by enough to matter.
    fn direction(&self, change: &Change) -> Option<Verdict> {
        match change.judgement {
            Some(judgement) => Some(judgement.verdict).filter(|verdict| verdict.is_change()),
            None => self.matters(change).then_some(if change.amount() > 0 { Verdict::Slower } else { Verdict::Faster }),
        }
    }

    pub fn matters(&self, change: &Change) -> bool {
        change.shown_amount() != 0 && change.shown_amount().abs() as f64 >= MIN_SHARE_OF_TABLE * self.whole
    }

    /// Whether the row's change in a direction has a verdict, or else is large.
    pub fn is_notably(&self, direction: Verdict, change: &Change) -> bool {
        let least = change.sides[0].amount.min(change.sides[1].amount);
        self.direction(change) == Some(direction)
            && (change.judgement.is_some() || change.amount().abs() as f64 > NOTABLE_SHARE * least as f64)
    }

    /// The largest change in a direction that is worth a finding.
    pub fn top(&self, direction: Verdict) -> Option<&Change> {
        self.rows.iter().find(|it| self.is_notably(direction, it) && self.matters(it))
    }

    pub fn id(&self) -> String {
        table_id(&self.ranking)
    }

    /// Tells "more often" from "slower".
    fn cause(&self, change: &Change) -> String {
        let ([before, after], is_repeated) = (&change.sides, change.judgement.is_some());
        let word = |[before, after]: [f64; 2], least: f64, [less, more]: [&'static str; 2]| {
            ((after - before).abs() > least * before.min(after)).then_some(if after > before { more } else { less })
        };
        let least = if is_repeated { MIN_GROWTH } else { NOTABLE_SHARE };
        let counts = [before, after].map(|side| if self.ranking.has_counts { side.count as f64 } else { 1.0 });
        let words = match self.ranking.amount.2.unit {
            // More time on a path may come from more spans, each of which is faster.
            Unit::Ns if self.ranking.id == path::BY_NAME => ["less time", "more time"],
            Unit::Ns => ["faster", "slower"],
            _ => ["smaller", "larger"],
        };
        let each = match change.judgement.filter(|it| it.is_typical) {
            Some(_) => [before, after].map(|side| side.median.unwrap_or(0) as f64),
            None => [before.amount as f64 / counts[0], after.amount as f64 / counts[1]],
        };
        let each = word(each, least, words).filter(|_| self.direction(change).is_some());
        match (before.count, after.count) {
            (0, 0) => String::new(),
            (0, _) => "new".to_owned(),
            (_, 0) => "vanished".to_owned(),
            _ if is_repeated && self.direction(change).is_none() => String::new(),
            _ => [word(counts, least, ["less often", "more often"]), each].into_iter().flatten().join(", "),
        }
    }

    pub fn table(&self, is_repeated: bool) -> Table {
        let (id, title, scale) = self.ranking.amount;
        let pair = |id: &str, titles: [&str; 2], unit| {
            [0, 1].map(|side| Column::new(&format!("{id}_{}", ["before", "after"][side]), titles[side], unit))
        };
        let link = Link::to(SECTION, distribution::CHART).choosing(distribution::TABLE, self.id());
        let mut columns = vec![
            self.ranking.name.clone().linked(link, distribution::ROW, &[&self.ranking.name.id]),
            Column::new(&format!("{id}_change"), "Change", scale.unit).signed(),
            Column::text("cause", "How").help("Whether the number of spans changed, or the duration of each."),
        ];
        columns.extend(verdict_columns().into_iter().filter(|_| is_repeated));
        columns.extend(pair(id, ["Before", "After"], scale.unit));
        columns.extend(pair("count", ["Count before", "Count after"], Unit::Count));
        columns.extend(pair("median", ["Median before", "Median after"], scale.unit));
        let has_callees = self.rows.iter().any(|change| change.sides[0].with_callees.is_some());
        columns.extend(has_callees.then(|| Column::new("total_change", "Total change", scale.unit).signed()));
        let row = |change: &Change| {
            let [a, b] = &change.sides;
            let mut cells = cells![&*change.row.name, scale.cell(change.amount()), self.cause(change)];
            cells.extend(change.judgement.into_iter().flat_map(verdict_cells));
            cells.extend(cells![scale.cell(a.amount), scale.cell(b.amount), a.count, b.count, a.median, b.median]);
            cells.extend(has_callees.then(|| scale.cell(b.with_callees.unwrap_or(0) - a.with_callees.unwrap_or(0))));
            cells
        };
        let noun = if scale.unit == Unit::Ns && ["Self", "Total"].contains(&title) { " time" } else { "" };
        let mut description =
            format!("{title}{noun}{}. ", if is_repeated { ", as the median of each side's runs" } else { "" });
        description += "Regressions come first, and then improvements.";
        if self.omitted > 0 {
            description += &format!(" The smallest {} are left out.", counted(self.omitted as u64, "row"));
        }
        let mut table = Table::new(&self.id(), self.ranking.title, columns).described(description);
        table.rows.extend(self.rows.iter().map(row));
        table.columns.iter_mut().for_each(|column| column.absent = Some("–".to_owned()));
        let table = if self.ranking.has_counts { table } else { table.without(&["count_before", "count_after"]) };
        Table { rows_in_view: 8, ..hiding_unused_basis(table.without_unrecorded(&["median_before", "median_after"])) }
    }

    pub fn quoted_name(&self, change: &Change) -> String {
        let name = &change.row.name;
        quoted(if self.ranking.name.is_path { name.rsplit('/').next().unwrap_or_default() } else { name })
    }

    pub fn title(&self, change: &Change) -> String {
        let (amount, scale) = (change.shown_amount(), self.ranking.amount.2);
        let verb = if amount < 0 { "fell" } else { "rose" };
        format!("{} {verb} by {}.", self.quoted_name(change), scale.format(amount.abs()))
    }

    pub fn sentence(&self, change: &Change) -> String {
        let ([before, after], scale, name) = (&change.sides, self.ranking.amount.2, self.quoted_name(change));
        let [from, to] = [before, after].map(|side| scale.format(side.amount));
        let [usual_from, usual_to] = [before, after].map(|side| scale.format(side.median.unwrap_or(0).into()));
        let what = match self.cause(change).as_str() {
            "new" => format!("{name} is new, at {to}"),
            "vanished" => format!("{name} has vanished, from {from}"),
            _ if change.judgement.is_some_and(|it| it.is_typical) && !change.has_other_count() => {
                format!(
                    "the median duration of {name} went from {usual_from} to {usual_to}, though its total is too noisy to show that"
                )
            }
            "" => format!("{name} went from {from} to {to}"),
            cause => format!("{name} went from {from} to {to} ({cause})"),
        };
        let found = change.judgement.and_then(|it| Some((it.estimate.growth(), it.estimate.bounds_in_words()?)));
        let is_estimate = change.judgement.is_some_and(|it| it.is_typical) && change.has_other_count();
        let lead =
            if is_estimate { "If each is taken to last as long as its run's median, the change is" } else { "That is" };
        let bounds = found.map(|(growth, bounds)| {
            format!(" {lead} {}, and with 95% confidence it lies {bounds}.", signed_percent(growth))
        });
        format!("{}: {what}.{}", self.ranking.title, bounds.unwrap_or_default())
    }
}

/// The id of the table that compares a ranking.
pub fn table_id(ranking: &Ranking) -> String {
    format!("compare.{}", ranking.id.strip_prefix("spans.").map_or_else(|| ranking.id.replace('.', "_"), str::to_owned))
}

pub fn verdict_columns() -> [Column; 4] {
    let bound = |id, title| {
        let column = Column::new(id, title, Unit::Share).signed().help("An end of the 95% interval of the growth.");
        Column { absent: Some("–".to_owned()), ..column }
    };
    let basis = "“medians” marks a verdict and an interval that rest on each run's median span, because the totals are too noisy.";
    [
        Column::text("verdict", "Verdict").help("“same” means that the true change lies within 5%."),
        bound("low", "At least"),
        bound("high", "At most"),
        Column::text("basis", "Judged by").help(basis),
    ]
}

pub fn verdict_cells(Judgement { verdict, estimate, is_typical }: Judgement) -> Vec<Cell> {
    let [low, high] = [0, 1].map(|end| estimate.bounds().map(|bounds| bounds[end]));
    cells![verdict.name(), low, high, if is_typical { "medians" } else { "totals" }]
}

/// Hides the column that says what a verdict rests on, if all rest on totals.
pub fn hiding_unused_basis(mut table: Table) -> Table {
    if let Some(basis) = table.column_index("basis") {
        table.columns[basis].hidden = table.rows.iter().all(|row| row[basis] == "totals".into());
    }
    table
}
