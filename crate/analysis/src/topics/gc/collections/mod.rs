//! Every collection, of every process. A log may have millions, so their rows are made on demand.

mod rows;

use std::sync::Arc;

use itertools::Itertools;
use tracedrop_report::{Block, Column, Table, Unit};
use tracedrop_trace::GcActivity;

use super::scope::{Located, Scope};
use super::{log_times, one_pause};
use crate::Context;
use crate::topic::SectionSpec;
use rows::{COLUMN_COUNT, Rows};

pub const SECTION: SectionSpec = SectionSpec::new("collections", "Collections", super::applies, blocks);

/// These columns are hidden if no row has a value in them.
const OPTIONAL: [&str; 6] = ["pid", "start", "cpu", "heap_before", "heap_after", "heap_capacity"];

fn blocks(context: Context<'_>) -> Vec<Block> {
    let scope = Scope::of_every_run(context);
    let [mut paused, mut unpaused] = [(); 2].map(|()| Rows::of_collections(context));
    let (mut every_pause, mut has_several_pauses) = (Rows::of_pauses(context), false);
    for &run in &scope.runs {
        for_each_collection(&scope, run, &mut |parts| {
            let pauses = parts.iter().filter(|part| part.event.activity == GcActivity::Pause).count();
            has_several_pauses |= pauses > 1;
            if pauses > 0 { &mut paused } else { &mut unpaused }.add(parts);
        });
    }
    if has_several_pauses {
        scope.pauses().for_each(|pause| every_pause.add(&[pause]));
    }
    let tables = [
        table(&scope, "gc.collections", "Collections", paused, &[])
            .described("Click a number to open its longest pause."),
        table(&scope, "gc.pauses", "Each pause", every_pause, &["pauses", "cause"]),
        table(&scope, "gc.unpaused", "Collections with no pause in the log", unpaused, &["pause", "pauses", "cpu"]),
    ];
    let is_empty = tables.iter().all(|table| table.row_count() == 0);
    let note = is_empty.then(|| Block::note("No collection lies in this range."));
    note.into_iter().chain(tables.map(Block::from)).collect()
}

/// Visits the events of each collection, in the order of the collections' numbers.
fn for_each_collection(scope: &Scope<'_>, run: usize, visit: &mut dyn FnMut(&[Located])) {
    let events =
        scope.events_of(run).filter(|it| !matches!(it.event.activity, GcActivity::Stall | GcActivity::Safepoint));
    let mut parts = Vec::<Located>::new();
    let mut add = |part: Located| {
        if parts.last().is_some_and(|last| last.event.number != part.event.number) {
            visit(&parts);
            parts.clear();
        }
        parts.push(part);
    };
    let order = events.clone().map(|it| (it.event.number, it.index as u32));
    if order.clone().is_sorted() {
        events.for_each(add);
    } else {
        order.sorted_unstable().filter_map(|(_, index)| scope.event_at((run, index as usize))).for_each(&mut add);
    }
    if !parts.is_empty() {
        visit(&parts);
    }
}

fn table(scope: &Scope<'_>, id: &str, title: &str, mut rows: Rows, left_out: &[&str]) -> Table {
    let mut columns = columns(scope, id);
    for (position, column) in columns.iter_mut().enumerate() {
        let is_optional = OPTIONAL.iter().chain(&log_times::COLUMN_IDS).contains(&column.id.as_str());
        column.hidden |= is_optional && !rows.is_recorded(position);
    }
    let kept = columns.into_iter().enumerate().filter(|(_, column)| !left_out.contains(&column.id.as_str()));
    let columns;
    (rows.columns, columns) = kept.unzip();
    Table { row_source: Some(Arc::new(rows)), ..Table::new(id, title, columns) }
}

/// In the order in which [`Rows`] numbers them.
fn columns(scope: &Scope<'_>, id: &str) -> [Column; COLUMN_COUNT] {
    let ((link, control), is_one_run) = (one_pause::link(), scope.runs.len() == 1);
    let (run, number) = (Column::new("run", "Run", Unit::Id), Column::new("number", "GC", Unit::Id));
    let keys: &[&str] = if id == "gc.pauses" { &["run", "number", "start"] } else { &["run", "number"] };
    let [uptime, wall_clock] = log_times::columns();
    [
        if is_one_run { run.hidden() } else { run },
        Column::new("pid", "pid", Unit::Id),
        if id == "gc.unpaused" { number } else { number.linked(link, control, keys) },
        Column::text("kind", "Kind"),
        Column::text("cause", "Cause"),
        Column::time("start", "Start").help("The start of the collection's first pause, since the start of the trace."),
        Column::time("pause", "Paused").help("The sum of its pauses."),
        Column::count("pauses", "Pauses"),
        scope.cpu_column("cpu", "CPU"),
        Column::new("heap_before", "Heap before", Unit::Bytes),
        Column::new("heap_after", "After", Unit::Bytes),
        Column::new("heap_capacity", "Capacity", Unit::Bytes),
        uptime,
        wall_clock,
    ]
}
