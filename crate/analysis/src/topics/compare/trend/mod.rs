//! Where, in a series of runs, did a level shift, and does a total drift?

mod findings;

use std::cmp::Reverse;

use itertools::Itertools;
use tracedrop_report::{
    Axis, Block, Cell, Chart, Column, Finding, Guide, Mark, Query, Section, Series, Table, Unit, cells,
};
use tracedrop_trace::{Order, Ordered};

use super::evidence::signed_percent;
use super::matching::Matched;
use super::{RunSummary, is_filtered, totals};
use crate::derived::IDLE;
use crate::stats::{Scale, drift, level_shifts};
use crate::wording::quoted;

/// The section's id.
pub const TREND: &str = "trend";
const CHANGES: &str = "trend.changes";
const TOTALS: &str = "trend.totals";
const ROWS: &str = "trend.rows";
/// Only a row with this share of its table is searched for shifts, and its shift must be this share of the table too.
const MIN_SHARE: f64 = 0.02;
const MAX_CHARTED_ROWS: usize = 6;

/// A total or a row, in each run.
struct Line {
    name: String,
    /// The title of the row's table. A total has none.
    table: Option<&'static str>,
    scale: Scale,
    values: Vec<f64>,
    typical: Option<Vec<f64>>,
    /// The smallest shift that matters.
    least_shift: f64,
}

struct Shift<'a> {
    line: &'a Line,
    position: usize,
    levels: [f64; 2],
    is_typical: bool,
}

/// The findings and the section about runs in their order.
pub fn trend(runs: &[RunSummary], query: &Query) -> (Vec<Finding>, Section) {
    let all = runs.iter().collect_vec();
    let tables = Matched::all(&all);
    let total = |it: totals::RunTotal| {
        let values = it.runs.iter().map(|&time| time as f64).collect();
        Line {
            name: it.title.to_owned(),
            table: None,
            scale: Scale::TIME,
            values,
            typical: it.typical,
            least_shift: 0.0,
        }
    };
    let mut totals = totals::of_runs(&all, &tables, is_filtered(query)).into_iter().map(total).collect_vec();
    let rows = tables.iter().filter(|it| it.ranking.id != IDLE.id).flat_map(|it| large_rows(it, runs.len()));
    let mut rows = rows.unique_by(|line| (line.name.clone(), line.scale.unit as u8)).collect_vec();
    let longest = |title| Some(totals.iter().find(|it| it.name == title)?.values.iter().copied().fold(0.0, f64::max));
    if let Some((wall, work)) = longest(totals::WALL_TIME).zip(longest(totals::WORK_TIME))
        && work < totals::negligible_beside(wall)
        && !is_filtered(query)
    {
        let times = totals.iter_mut().chain(&mut rows).filter(|line| line.scale == Scale::TIME);
        times.for_each(|line| line.least_shift = line.least_shift.max(work));
    }
    let mut shifts = totals.iter().chain(&rows).flat_map(Line::shifts).collect_vec();
    shifts.order_by_key(|it| (it.position, it.line.table.is_some(), Reverse(it.size().abs() as i128)));

    let mut blocks = super::controls(&all);
    blocks.push(changes_table(&shifts, runs).into());
    blocks.extend(chart(TOTALS, "Totals by run", totals.iter().collect(), &shifts).map(Block::from));
    let of_first_table = rows.iter().filter(|line| line.table == rows[0].table);
    let charted = of_first_table.ordered_by_key(|line| !shifts.iter().any(|it| std::ptr::eq(it.line, *line)));
    let title = format!("The largest rows by run: {}", rows.first().and_then(|line| line.table).unwrap_or_default());
    blocks.extend(chart(ROWS, &title, charted.take(MAX_CHARTED_ROWS).collect(), &shifts).map(Block::from));
    blocks.push(runs_table(&totals, runs).into());
    (findings::all(&totals, &rows, &shifts, runs), Section { id: TREND.to_owned(), title: "Trend".to_owned(), blocks })
}

fn large_rows(table: &Matched, count: usize) -> Vec<Line> {
    let (scale, whole) = (table.ranking.amount.2, table.rows.iter().map(|row| row.sum()).sum::<i128>() as f64);
    let large = table.rows.iter().filter(|row| whole > 0.0 && row.sum() as f64 >= MIN_SHARE * whole / 2.0);
    let line = |row: &super::matching::Row| Line {
        name: row.name.clone(),
        table: Some(table.ranking.title),
        scale,
        values: row.per_run(count, |it| it.amount as f64),
        typical: row.typical(count, scale.unit),
        least_shift: MIN_SHARE * whole / count as f64,
    };
    large.ordered_by_key(|row| Reverse(row.sum())).map(line).collect()
}

impl Line {
    fn subject(&self) -> String {
        if self.table.is_some() { quoted(&self.name) } else { self.name.clone() }
    }

    /// Typical durations are searched only if the values themselves show no shift. Beside a drift, a shift is a step
    /// away from the drift's line.
    fn shifts(&self) -> Vec<Shift<'_>> {
        let of = |values: &[f64], is_typical| {
            let slope = drift(values).map_or(0.0, |[first, last]| (last - first) / (values.len() - 1) as f64);
            let flat = values.iter().enumerate().map(|(at, value)| value - slope * at as f64).collect_vec();
            let found = level_shifts(&flat).into_iter();
            let found = found.map(|it| Shift {
                line: self,
                position: it.position,
                levels: it.levels.map(|level| level + slope * it.position as f64),
                is_typical,
            });
            found.filter(|shift| shift.size().abs() >= self.least_shift).collect_vec()
        };
        match (of(&self.values, false), &self.typical) {
            (shifts, Some(typical)) if shifts.is_empty() => of(typical, true),
            (shifts, _) => shifts,
        }
    }
}

impl Shift<'_> {
    fn size(&self) -> f64 {
        self.levels[1] - self.levels[0]
    }

    fn growth(&self) -> f64 {
        self.size() / self.levels[0]
    }

    fn sentence(&self) -> String {
        let [from, to] = self.levels.map(|level| self.line.scale.format(level.round() as i128));
        let growth =
            if self.growth().is_finite() { format!(" ({})", signed_percent(self.growth())) } else { String::new() };
        let basis = if self.is_typical { ", if each span is taken to last as long as its run's median" } else { "" };
        format!("{} went from {from} to {to}{growth}{basis}.", self.line.subject())
    }
}

fn changes_table(shifts: &[Shift<'_>], runs: &[RunSummary]) -> Table {
    // The rows of a profile or of I/O need not be times.
    let unit = shifts.iter().map(|it| it.line.scale.unit).all_equal_value().unwrap_or(Unit::Number);
    let columns = vec![
        Column::text("name", "Total or row"),
        Column::count("run", "Run").help("The first run at the new level, counted from 1."),
        Column::text("run_name", "Name of the run"),
        Column::new("before", "Before", unit),
        Column::new("after", "After", unit),
        Column::new("growth", "Growth", Unit::Share).signed(),
        Column::text("table", "Table"),
        Column::text("basis", "Judged by"),
    ];
    let row = |it: &Shift<'_>| {
        let [before, after] = it.levels.map(|level| it.line.scale.cell(level.round() as i128));
        let (table, basis) = (it.line.table.unwrap_or("Totals"), if it.is_typical { "medians" } else { "totals" });
        cells![
            &*it.line.name,
            it.position + 1,
            &*runs[it.position].source.name,
            before,
            after,
            it.growth(),
            table,
            basis
        ]
    };
    let table =
        Table::new(CHANGES, "Shifts", columns).described("A level is the median of its runs, up to the next shift.");
    super::changes::hiding_unused_basis(table.with_rows(shifts.iter().map(row)))
}

fn runs_table(totals: &[Line], runs: &[RunSummary]) -> Table {
    let mut columns = vec![Column::text("name", "Name"), Column::count("run", "Run")];
    columns.extend(totals.iter().map(|it| Column::time(&it.name.to_lowercase().replace(' ', "_"), &it.name)));
    let row = |(position, run): (usize, &RunSummary)| {
        let times = totals.iter().map(|total| Cell::from(total.values[position] as i128));
        cells![&*run.source.name, position + 1].into_iter().chain(times).collect()
    };
    Table::new("trend.runs", "Runs", columns).with_rows(runs.iter().enumerate().map(row))
}

fn chart(id: &str, title: &str, lines: Vec<&Line>, shifts: &[Shift<'_>]) -> Option<Chart> {
    let (first, is_charted) = (lines.first()?, |it: &&Shift<'_>| lines.iter().any(|line| std::ptr::eq(*line, it.line)));
    let axis = Axis { unit: Unit::Count, min: 0.5, max: first.values.len() as f64 + 0.5, is_trace_time: false };
    let positions = shifts.iter().filter(is_charted).map(|shift| shift.position).dedup();
    let guides =
        positions.map(|position| Guide { label: format!("run {}", position + 1), x: position as f64 + 0.5 }).collect();
    let series = lines.iter().enumerate().map(|(color, line)| {
        let points = line.values.iter().zip(1..).map(|(&value, run)| (f64::from(run), line.scale.value(value)));
        Series::new(&*line.name, Mark::Line, color, points.collect())
    });
    Some(Chart { guides, ..Chart::new(id, title, axis, first.scale.unit).with_series(series) })
}
