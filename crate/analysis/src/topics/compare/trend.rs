//! Where, in a series of runs, did a level shift, and does a total drift?

use std::cmp::Reverse;

use itertools::Itertools;
use tracedrop_report::{
    Axis, Block, Cell, Chart, Column, Finding, Guide, Link, Mark, Query, Section, Series, Table, Tone, Unit, cells,
};
use tracedrop_trace::{Order, Ordered};

use super::evidence::signed_percent;
use super::matching::Matched;
use super::{RunSummary, is_filtered, totals};
use crate::derived::IDLE;
use crate::stats::{Scale, drift, late_rise, level_shifts, line_through};
use crate::wording::{percent, quoted};

/// The section's id.
pub const TREND: &str = "trend";
const CHANGES: &str = "trend.changes";
const TOTALS: &str = "trend.totals";
const ROWS: &str = "trend.rows";
/// Only a row with this share of its table is searched for shifts, and its shift must be this share of the table too.
const MIN_SHARE: f64 = 0.02;
/// A row is named if it has this share of a total's drift.
const MIN_DRIFT_SHARE: f64 = 0.25;
const MAX_CHARTED_ROWS: usize = 6;
const MAX_FINDINGS: usize = 4;
/// A level holds for three runs, so fewer runs than this show no shift.
const MIN_RUNS: usize = 6;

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
    let totals = totals::of_runs(&all, &tables, is_filtered(query)).into_iter().map(total).collect_vec();
    let rows = tables.iter().filter(|it| it.ranking.id != IDLE.id).flat_map(|it| large_rows(it, runs.len()));
    let rows = rows.unique_by(|line| (line.name.clone(), line.scale.unit as u8)).collect_vec();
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
    let drift = totals.iter().find_map(|total| of_drift(total, &rows));
    let drift = drift.or_else(|| rows.iter().find_map(|row| of_drift(row, &[])));
    let late = totals.iter().find_map(|total| of_late_rise(total, runs)).filter(|_| runs.len() >= MIN_RUNS);
    (findings([late, drift], &shifts, runs), Section { id: TREND.to_owned(), title: "Trend".to_owned(), blocks })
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

    /// Typical durations are searched only if the values themselves show no shift. A drift has no run to blame.
    fn shifts(&self) -> Vec<Shift<'_>> {
        let of = |values: &[f64], is_typical| {
            let found = if drift(values).is_some() { Vec::new() } else { level_shifts(values) }.into_iter();
            let found = found.map(|it| Shift { line: self, position: it.position, levels: it.levels, is_typical });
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

fn finding(rule: &str, title: String, text: String) -> Finding {
    Finding { rule: rule.to_owned(), ..Finding::new(title, text, Link::to(TREND, CHANGES)) }
}

/// The drift of a total or of a row. That of a total names the row that moved most in its direction.
fn of_drift(line: &Line, rows: &[Line]) -> Option<Finding> {
    let ends @ [first, last] = drift(&line.values)?;
    ((last - first).abs() >= line.least_shift).then_some(())?;
    let sentence = |line: &Line, ends: [f64; 2]| {
        let [from, to] = ends.map(|it| line.scale.format(it.max(0.0).round() as i128));
        format!("{} went from {from} to {to}.", line.subject())
    };
    let moved = rows.iter().filter(|row| row.scale == line.scale).map(|row| (row, line_through(&row.values)));
    let moved = moved.map(|(row, ends)| ((ends[1] - ends[0]) / (last - first), row, ends));
    let most = moved.filter(|it| it.0 >= MIN_DRIFT_SHARE).max_by(|a, b| a.0.total_cmp(&b.0));
    let (verb, count) = (if last > first { "rose" } else { "fell" }, line.values.len());
    let title = format!("{} {verb} by {} over {count} runs.", line.subject(), percent((last / first - 1.0).abs()));
    let text = format!(
        "The change came little by little, and not at one run. {}{} These figures lie on a straight line through the runs.",
        sentence(line, ends),
        most.map_or(String::new(), |(_, row, ends)| format!(" {}", sentence(row, ends)))
    );
    let found = finding("trend.drift", title, text).warning_if(last > first);
    let found = found.advising(
        "Look for something that changes with every run, such as the amount of data or the state of the machine.",
    );
    let link = Link::to(TREND, if line.table.is_some() { ROWS } else { TOTALS });
    Some(Finding { link, ..found }.with("growth", last / first - 1.0).with("name", &*most.map_or(line, |it| it.1).name))
}

fn of_late_rise(line: &Line, runs: &[RunSummary]) -> Option<Finding> {
    let rise = late_rise(&line.values)?;
    let rise = Shift { line, position: rise.position, levels: rise.levels, is_typical: false };
    let (number, name) = (rise.position + 1, quoted(&runs[rise.position].source.name));
    let title = format!("{} rose at run {number}, near the end of the series.", line.name);
    let text = format!(
        "At {name}, {} A level must hold for three runs, so this may still be an outlier.",
        rise.sentence().replacen(&line.name, &line.name.to_lowercase(), 1)
    );
    let found = finding("trend.late_rise", title, text)
        .warning()
        .advising("Record the same version again to see whether the rise holds.");
    Some(Finding { link: Link::to(TREND, TOTALS), ..found }.with("run", number))
}

/// The first build that is only a part of the build before it.
fn of_partial_build(runs: &[RunSummary]) -> Option<Finding> {
    let shortfall =
        |pair: &[RunSummary]| pair[1].built.as_ref()?.shortfall(pair[0].built.as_ref()?).filter(|it| it.is_partial);
    let (name, shortfall) = runs.windows(2).find_map(|pair| Some((quoted(&pair[1].source.name), shortfall(pair)?)))?;
    let text = format!(
        "Beside the run before it, {name} {}. A build that fails or is incremental also looks faster.",
        shortfall.text
    );
    Some(finding("compare.fewer_steps", "The runs do not all build the same.".to_owned(), text).warning())
}

fn findings(others: [Option<Finding>; 2], shifts: &[Shift<'_>], runs: &[RunSummary]) -> Vec<Finding> {
    let of_run = |same_run: &[Shift<'_>]| {
        let (first, row) = (&same_run[0], same_run.iter().find(|it| it.line.table.is_some()));
        let (number, verb) = (first.position + 1, if first.size() > 0.0 { "rose" } else { "fell" });
        let by =
            if first.growth().is_finite() { format!(" by {}", percent(first.growth().abs())) } else { String::new() };
        let most =
            row.filter(|_| first.line.table.is_none()).map(|row| format!(", and {} shifted most", row.line.subject()));
        let title = format!("{} {verb}{by} at run {number}{}.", first.line.subject(), most.unwrap_or_default());
        let sentences = same_run.iter().filter(|it| it.line.table.is_none()).chain(row).map(Shift::sentence).join(" ");
        let [earlier, later] = [first.position - 1, first.position].map(|run| quoted(&runs[run].source.name));
        let text = format!("The first run at the new level is {later}. {sentences}");
        let found = finding("trend.shift", title, text)
            .advising(&format!("Look at what changed between {earlier} and {later}."));
        found.warning_if(first.size() > 0.0).with("run", number).with("name", &*row.unwrap_or(first).line.name)
    };
    let by_run = shifts.chunk_by(|a, b| a.position == b.position);
    let ranked = by_run.ordered_by_key(|it| {
        (it[0].size() < 0.0, it[0].line.table.is_some(), Reverse((1e6 * it[0].growth().abs()) as u64))
    });
    let all = others.into_iter().flatten().chain(ranked.map(of_run)).ordered_by_key(|it| it.tone != Tone::Warning);
    let mut findings = all.take(MAX_FINDINGS).collect_vec();
    if runs.len() < MIN_RUNS {
        let text = format!(
            "A level must hold for three runs on each side of a shift, so a trend needs at least {MIN_RUNS} runs."
        );
        findings.push(finding("trend.too_few", "These runs are too few to show a shift.".to_owned(), text));
    } else if findings.is_empty() {
        let text = format!(
            "In {} runs, no total and no large row drifts, or moves to another level by more than its noise and by at least 5%. A small shift in \
             the last two runs would not show yet.",
            runs.len()
        );
        findings.push(finding("trend.steady", "No level shifts.".to_owned(), text));
    }
    findings.splice(..0, of_partial_build(runs));
    let lossy = runs.iter().find(|run| run.source.problems.iter().any(|problem| problem.severity == "lost"));
    let lost = lossy.map(|run| format!("{} has lost data, so its numbers are too low.", quoted(&run.source.name)));
    findings.splice(..0, lost.map(|text| finding("data.lost", "A run is incomplete.".to_owned(), text).warning()));
    findings.iter_mut().zip(1..).for_each(|(finding, rank)| finding.weight = 1.0 / f64::from(rank));
    findings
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
