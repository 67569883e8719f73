//! One function's callers, callees and hot lines.

use rustc_hash::FxHashMap;
use tracedrop_report::{Block, Column, Control, Link, Table, Unit, cells, shortened};
use tracedrop_trace::{MeasureKind, Ordered};

use super::hot_spot::heaviest;
use crate::blocks::samples::{FUNCTION, FUNCTION_FIGURES, function_column, share};
use crate::derived::samples::{Activity, Selection};

const MAX_LINES: usize = 200;

/// The control to choose a function, and the tables of that function. A part of a name chooses the heaviest match.
pub fn blocks(all: &Selection<'_>) -> Vec<Block> {
    let control = Control::text(FUNCTION, "Function", "Its callers and callees", all.context.query);
    let (wanted, mut blocks) = (control.value().to_owned(), vec![control.into()]);
    if wanted.is_empty() {
        return blocks;
    }
    let matching = || {
        let (part, totals) = (wanted.to_lowercase(), all.by_function().into_iter().map(|it| it.total).enumerate());
        heaviest(totals.filter(|it| all.name(it.0).to_lowercase().contains(&part))).map(|it| it.0)
    };
    match all.tree.find(all.context.trace, &wanted).or_else(matching) {
        Some(function) => blocks.extend(of_function(all, function)),
        None => blocks.push(Block::note(format!("No function's name holds “{}”.", shortened(&wanted, 400)))),
    }
    blocks
}

fn of_function(all: &Selection<'_>, function: usize) -> Vec<Block> {
    let name = all.name(function);
    let (sums, unit, busy) = (all.by_function()[function], all.measure.scale().unit, all.busy());
    let busy_total = busy.by_function()[function].total;
    // The share of the busy threads says nothing about a function that mostly waits.
    let is_mostly_busy = busy_total >= all.only(&|it| it.activity == Activity::Waiting).by_function()[function].total;
    let figures = vec![
        (Column::new("total", "Total", unit), all.cell(sums.total)),
        (Column::new("total_share", "Share of all", Unit::Share), share(sums.total, all.weight()).into()),
        (
            Column::new("busy_share", "Share of busy threads", Unit::Share),
            share(busy_total, busy.weight()).filter(|_| busy.weight() != all.weight() && is_mostly_busy).into(),
        ),
        (
            Column::new("charged", "With libraries", unit),
            all.tree.is_own(function).then(|| all.cell(all.charged()[function])).into(),
        ),
        (Column::new("self", "Self", unit), all.cell(sums.self_weight)),
    ];
    let figures =
        Table::figures(FUNCTION_FIGURES, "One function", figures).without_unrecorded(&["busy_share", "charged"]);
    let neighbours = |id: &str, title: &str, weights: Vec<i128>| {
        let columns = vec![
            function_column("Function"),
            Column::new("total", "Weight", unit).help("The weight of the stacks that hold this call."),
            Column::new("share", "Of its total", Unit::Share),
        ];
        let rows = weights.into_iter().enumerate().filter(|it| it.1 != 0);
        let rows = rows.map(|(other, weight)| cells![all.name(other), all.cell(weight), share(weight, sums.total)]);
        Block::from(Table { rows_in_view: 6, ..Table::new(id, title, columns).with_rows(rows).ranked_by("total") })
    };
    let to_flame = Link::to_section("flame");
    vec![
        figures.described(format!("One function: “{}”", shortened(name, 400))).into(),
        Block::action(
            "Show it in the flame graph",
            to_flame.choosing("flame.source", "samples").choosing("flame.root", name),
        ),
        neighbours("profile.callers", "Callers", all.callers(function)),
        neighbours("profile.callees", "Callees", all.callees(function)),
        lines(all, Some(function)).into(),
    ]
}

/// The self weight of each line of one function or of all, the largest first.
pub fn line_weights(samples: &Selection<'_>, only: Option<usize>) -> Vec<((usize, u32), i128)> {
    let (trace, mut weights) = (samples.context.trace, FxHashMap::<(usize, u32), i128>::default());
    for picked in samples.stacks.iter().filter(|it| it.line > 0 && it.activity != Activity::Idle) {
        *weights.entry((samples.tree.nodes[picked.node as usize].function as usize, picked.line)).or_default() +=
            picked.weight;
    }
    // V8 counts lines apart from its samples, so a function's self weight is shared out among its lines.
    let is_sampled_time = matches!(samples.measure.kind, MeasureKind::Wall | MeasureKind::Cpu);
    if weights.is_empty() && is_sampled_time && samples.context.is_whole() {
        let (sums, mut hits) = (samples.by_function(), vec![0; samples.tree.functions.len()]);
        for (table, line) in trace.samples.iter().flat_map(|table| table.line_hits.iter().map(move |it| (table, it))) {
            let Some(function) = samples.tree.find(trace, &trace.names[table.functions[line.function as usize].name])
            else {
                continue;
            };
            hits[function] += i128::from(line.hits);
            *weights.entry((function, line.line)).or_default() += i128::from(line.hits);
        }
        for (&(function, _), weight) in &mut weights {
            *weight = (sums[function].self_weight as f64 * *weight as f64 / hits[function].max(1) as f64) as i128;
        }
    }
    let lines =
        weights.into_iter().filter(|&((function, _), weight)| weight > 0 && only.is_none_or(|it| it == function));
    lines.ordered_by_key(|&(line, weight)| (-weight, line)).collect()
}

pub fn lines(samples: &Selection<'_>, only: Option<usize>) -> Table {
    let whole = samples.weight();
    let columns = vec![
        function_column("Function"),
        Column::new("line", "Line", Unit::Id),
        Column::new("self", "Self", samples.measure.scale().unit),
        Column::new("self_share", "Self share", Unit::Share),
    ];
    let rows = line_weights(samples, only).into_iter().take(MAX_LINES).map(|((function, line), weight)| {
        cells![samples.name(function), i64::from(line), samples.cell(weight), share(weight, whole)]
    });
    let (id, title) =
        if only.is_some() { ("profile.chosen_lines", "Its hot lines") } else { ("profile.lines", "Hot lines") };
    let description = format!("The lines that were running, at most {MAX_LINES}.");
    Table { rows_in_view: 6, ..Table::new(id, title, columns).described(description).with_rows(rows) }
}
