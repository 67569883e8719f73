//! The runs behind a median: of one row, and of the totals.

use tracedrop_report::{Axis, Block, BoxRow, Cell, Chart, Column, Query, Table, Unit, cells};
use tracedrop_trace::Nanos;

use super::Sides;
use super::changes::{Change, Changes};
use super::totals::Total;
use crate::stats::Quantiles;

/// The controls that hold the table and the name of the open row.
pub const TABLE: &str = "compare.table";
pub const ROW: &str = "compare.row";
pub const CHART: &str = "compare.distribution";
pub const RUNS: &str = "compare.runs";
const SIDES: [&str; 2] = ["Before", "After"];

/// Both distributions of the open row, if that row is among these changes.
pub fn of_open_row(changes: &Changes, sides: Sides<'_>, query: &Query) -> Vec<Block> {
    let is_open = |it: &&Change| query.choice(ROW) == Some(&it.row.name);
    let Some(change) = changes.rows.iter().find(is_open).filter(|_| query.choice(TABLE) == Some(&changes.id())) else {
        return Vec::new();
    };
    let (name, (_, amount, scale), count) = (changes.quoted_name(change), changes.ranking.amount, sides.0[0].len());
    let of_side =
        |side: usize| change.row.runs.iter().filter(move |it| usize::from(it.0 >= count) == side).map(|it| &it.1);
    if !sides.are_repeated() {
        let has_spread = change.row.runs.iter().all(|it| it.1.spread.is_some());
        let values = |side: usize| match of_side(side).next()? {
            it if has_spread => it.spread.map(|spread| spread.map(|value| value as f64)),
            it => Some([scale.value(it.amount as f64); 5]),
        };
        let title = if has_spread { format!("The durations of {name}") } else { format!("{amount} of {name}") };
        return vec![boxes(CHART, &title, scale.unit, [0, 1].map(values)).into()];
    }
    let totals = change.measured(sides, scale.unit).totals.map(|side| five_numbers(side.into_iter()));
    let totals = totals.map(|side| side.map(|values| values.map(|it| scale.value(it))));
    let mut blocks = vec![boxes(CHART, &format!("{name} in each run"), scale.unit, totals).into()];
    let medians = [0, 1].map(|side| five_numbers(of_side(side).filter_map(|it| Some(it.median? as f64))));
    if medians.iter().any(Option::is_some) {
        blocks.push(boxes("compare.medians", &format!("The median of {name} in each run"), scale.unit, medians).into());
    }
    blocks
}

pub fn of_total(total: &Total) -> Chart {
    let sides = total.measured.totals.each_ref().map(|side| five_numbers(side.iter().copied()));
    boxes("compare.spread", &format!("{} in each run", total.title), Unit::Ns, sides)
}

/// The totals of each run. `outliers` holds positions among all runs.
pub fn table(totals: &[Total], sides: Sides<'_>, outliers: &[usize]) -> Table {
    let mut columns = vec![Column::text("name", "Run"), Column::text("side", "Side")];
    columns.extend(totals.iter().map(|it| Column::time(&it.title.to_lowercase().replace(' ', "_"), it.title)));
    let runs =
        (0..2).flat_map(|side| sides.0[side].iter().enumerate().map(move |(position, run)| (side, position, run)));
    let rows = runs.map(|(side, position, run)| {
        let times = totals.iter().map(|total| Cell::from(total.measured.totals[side][position] as i128));
        cells![&*run.source.name, SIDES[side].to_lowercase()].into_iter().chain(times).collect()
    });
    let table = Table::new(RUNS, "Runs", columns).with_rows(rows);
    let table = if outliers.is_empty() {
        table
    } else {
        table.described("“!” marks a run that lies far from the others of its side.")
    };
    Table { marked: outliers.iter().map(|&run| (run, 2)).collect(), rows_in_view: 8, ..table }
}

fn five_numbers(values: impl Iterator<Item = f64>) -> Option<[f64; 5]> {
    let mut values: Vec<_> = values.map(|value| Nanos(value as i64)).collect();
    Quantiles::of(&mut values).map(|quantiles| quantiles.five_numbers().map(|it| it.0 as f64))
}

fn boxes(id: &str, title: &str, unit: Unit, sides: [Option<[f64; 5]>; 2]) -> Chart {
    let row =
        |(color, values): (usize, Option<_>)| Some(BoxRow { name: SIDES[color].to_owned(), color, values: values? });
    let boxes: Vec<_> = sides.into_iter().enumerate().filter_map(row).collect();
    let (min, max) =
        boxes.iter().fold((f64::MAX, 0.0), |(min, max), it| (it.values[0].min(min), it.values[4].max(max)));
    let margin = (max - min).max(max / 10.0) / 5.0;
    let axis = Axis { unit, min: (min - margin).max(0.0), max: max + margin, is_trace_time: false };
    let chart = Chart { boxes, ..Chart::new(id, title, axis, Unit::Number) };
    chart.described("A box holds the middle half of the values, and its whiskers reach the least and the most.")
}
