//! The breakdown of the steps, as tables and as a chart.

use tracedrop_report::{Axis, Bar, Block, Cell, Chart, Column, Lane, Mark, Series, Table, Unit, cells};
use tracedrop_trace::{Nanos, Ordered};

use super::places::{Stretches, place};
use super::{PHASES, name, own_time, slowest};
use crate::Context;
use crate::derived::training::{MIN_GAP, Phase, Run, Step};
use crate::wording::time;

pub const BREAKDOWN: &str = "pytorch.phases";
pub const STEPS: &str = "pytorch.steps";
pub const RANKS: &str = "pytorch.ranks";
const MAX_LANES: usize = 12;
const PHASE_IDS: [&str; Phase::ALL.len()] =
    ["data", "forward", "backward", "optimizer", "sync", "communication", "other_operators", "outside"];

pub fn all(context: Context<'_>) -> Vec<Block> {
    let runs = Run::all(context);
    let Some(run) = slowest(&runs) else { return vec![Block::note("No operator runs in this range.")] };
    let mut blocks = Vec::new();
    if runs.len() > 1 {
        let own = name(context, run);
        blocks.push(Block::note(format!(
            "{own} waits least, so this section shows its steps. The last table compares all."
        )));
    }
    blocks.push(key_figures(run).into());
    blocks.extend(chart(run).map(Block::from));
    blocks.extend([breakdown(context, run), steps(run)].map(Block::from));
    if runs.len() > 1 {
        let rows = runs.iter().map(|run| row(name(context, run).into(), &run.usual, run.usual_count()));
        blocks.push(by_phase(RANKS, "Mean step of each rank", Column::text("rank", "Rank"), rows.collect()).into());
    }
    blocks
}

pub fn key_figures(run: &Run) -> Table {
    let count = run.usual_count();
    let figures = vec![
        (Column::count("steps", "Steps"), run.steps.len().into()),
        (
            Column::time("step", "Mean step").help("One step that is far longer than the others is left out."),
            run.mean(run.usual.length()).0.into(),
        ),
        (
            Column::count("operators", "Operators per step")
                .help("Outermost operators, without those of data loading and of the optimizer."),
            (run.usual.operators / count).into(),
        ),
        (
            Column::count("syncs", "Synchronisations per step").help("Calls that read a scalar or wait for the GPU."),
            (run.usual.syncs / count).into(),
        ),
        (
            Column::new("gpu", "GPU computes", Unit::Share)
                .help("The share of the steps in which the busiest stream computes."),
            run.gpu_share.into(),
        ),
        (
            Column::new("gpu_communication", "GPU communicates", Unit::Share),
            Some(run.gpu_communication_share).filter(|&share| share > 0.0).into(),
        ),
    ];
    Table::figures("pytorch.totals", "Totals", figures).without_unrecorded(&["gpu", "gpu_communication"])
}

fn breakdown(context: Context<'_>, run: &Run) -> Table {
    let columns = vec![
        Column::text("phase", "Phase"),
        Column::time("mean", "Per step"),
        Column::new("share", "Share", Unit::Share),
        Column::time("total", "Total"),
        Column { absent: Some(String::new()), ..Column::text("place", "Mostly in") }
            .help("The innermost label or Python function of your own that covers half of the phase."),
    ];
    let rows = Phase::ALL.into_iter().filter(|&phase| run.usual.time(phase) > Nanos::ZERO).map(|phase| {
        let (total, place) = (run.usual.time(phase), place(context, run, &Stretches::usual(run, phase)));
        cells![PHASES[phase as usize], run.mean(total).0, run.usual.share(phase), total.0, place.map(|it| it.scope)]
    });
    let mut description = format!(
        "The time of the thread that runs the loop. A gap under {} counts for the operator after it.",
        time(MIN_GAP)
    );
    if let Some(outlier) = run.outlier {
        description += &format!(" Step {} is far longer than the others, and is left out.", outlier + 1);
    }
    let table = Table::new(BREAKDOWN, "Breakdown of a step", columns).described(description).with_rows(rows);
    table.hiding_unrecorded(&["place"])
}

fn steps(run: &Run) -> Table {
    let rows = run.steps.iter().zip(1..).map(|(step, number): (_, usize)| row(number.into(), step, 1));
    by_phase(STEPS, "Each step", Column::count("step", "Step"), rows.collect())
}

/// A row for the mean of `count` steps.
fn row(first: Cell, sum: &Step, count: usize) -> Vec<Cell> {
    let times = [sum.length()].into_iter().chain(sum.times).map(|time| Cell::from(time.0 / count as i64));
    [first].into_iter().chain(times).collect()
}

fn by_phase(id: &str, title: &str, first: Column, rows: Vec<Vec<Cell>>) -> Table {
    let mut columns = vec![first, Column::time("duration", "Duration")];
    for (id, title) in PHASE_IDS.into_iter().zip(PHASES) {
        let hidden = rows.iter().all(|row| row[columns.len()] == Cell::Integer(0));
        columns.push(Column { hidden, ..Column::time(id, title) });
    }
    Table::new(id, title, columns).with_rows(rows)
}

/// The mean step and the first steps, each split by phase.
pub fn chart(run: &Run) -> Option<Chart> {
    let mut lanes = vec![lane("Mean step".to_owned(), &run.usual, run.usual_count())];
    let shown = run.steps.iter().enumerate().filter(|&(index, _)| index < MAX_LANES || Some(index) == run.outlier);
    lanes.extend(shown.map(|(index, step)| lane(format!("Step {}", index + 1), step, 1)));
    if run.steps.len() == 1 {
        lanes = vec![lane("The range".to_owned(), &run.usual, 1)];
    }
    of_lanes("Where each step spends its time", lanes)
}

pub fn chart_of_ranks(context: Context<'_>) -> Option<Chart> {
    let runs = Run::all(context);
    let slowest_first = runs.iter().ordered_by_key(|run| -own_time(run).0);
    let lanes = slowest_first.take(MAX_LANES).map(|run| lane(name(context, run), &run.usual, run.usual_count()));
    of_lanes("The mean step of each rank", lanes.collect())
}

pub fn chart_of_steps<'a>(title: &str, steps: impl Iterator<Item = (&'a str, &'a Step)>) -> Option<Chart> {
    of_lanes(title, steps.map(|(name, step)| lane(name.to_owned(), step, 1)).collect())
}

fn color(phase: Phase) -> Option<usize> {
    (phase != Phase::Outside).then_some(phase as usize)
}

fn lane(name: String, sum: &Step, count: usize) -> Lane {
    let (mut bars, mut end) = (Vec::new(), 0.0);
    for phase in Phase::ALL.into_iter().filter(|&phase| sum.time(phase) > Nanos::ZERO) {
        let (start, length, name) = (end, sum.time(phase).0 as f64 / count as f64, PHASES[phase as usize]);
        end += length;
        bars.push(Bar::new(start, end, color(phase), name, format!("{name}: {}", Unit::Ns.format(length))));
    }
    Lane { name, bars, ticks: Vec::new() }
}

fn of_lanes(title: &str, lanes: Vec<Lane>) -> Option<Chart> {
    let bars = || lanes.iter().flat_map(|lane| &lane.bars);
    let axis =
        Axis { unit: Unit::Ns, min: 0.0, max: bars().map(|bar| bar.end).reduce(f64::max)?, is_trace_time: false };
    let shown = Phase::ALL.into_iter().filter(|&phase| bars().any(|bar| bar.color == color(phase)));
    let series = shown.map(|phase| Series::new(PHASES[phase as usize], Mark::Key, color(phase), Vec::new())).collect();
    Some(Chart { lanes, series, ..Chart::new("pytorch.chart", title, axis, Unit::Number) })
}
