//! Every collection, of every process.

use itertools::Itertools;
use tracedrop_report::{Block, Cell, Column, Table, Unit, cells, grouped};
use tracedrop_trace::{GcActivity, GcEvent, Heap};

use super::scope::{Located, Scope};
use super::{log_times, one_pause};
use crate::Context;
use crate::topic::SectionSpec;
use crate::wording::NameCells;

pub const SECTION: SectionSpec = SectionSpec::new("collections", "Collections", super::applies, blocks);

/// The memory of a row, with its share of a saved report, whose text grows by doubling.
const BYTES_PER_ROW: usize = 1000;
/// This many rows fit in the room that a load leaves.
const SURE_ROWS: usize = 20_000;

fn blocks(context: Context<'_>) -> Vec<Block> {
    let (scope, mut names) = (Scope::of_every_run(context), NameCells::new(context.trace));
    let (mut paused, mut unpaused, mut has_several_pauses) = (Vec::new(), Vec::new(), false);
    let events: usize = scope.runs.iter().map(|&run| scope.run(run).events.len()).sum();
    // An event can have a row in two tables.
    let granted = (context.analyzer.available_memory)(events.saturating_mul(2 * BYTES_PER_ROW));
    let (max_rows, mut is_cut) = (SURE_ROWS.max(granted / BYTES_PER_ROW), false);
    for &run in &scope.runs {
        let of_collections = |it: &Located<'_>| !matches!(it.event.activity, GcActivity::Stall | GcActivity::Safepoint);
        let events = scope.events_of(run).filter(of_collections).map(|it| (it.event.number, it.index as u32));
        for (_, parts) in &events.sorted_unstable().chunk_by(|&(number, _)| number) {
            is_cut |= paused.len() + unpaused.len() == max_rows;
            if is_cut {
                break;
            }
            let parts: Vec<_> = parts
                .filter_map(|(_, at)| scope.locate(run, at as usize, &scope.run(run).events[at as usize]))
                .collect();
            let pauses = parts.iter().filter(|part| part.event.activity == GcActivity::Pause).count();
            has_several_pauses |= pauses > 1;
            let rows = if pauses > 0 { &mut paused } else { &mut unpaused };
            rows.extend(collection(&scope, &parts, &mut names));
        }
    }
    let pause = |it: Located<'_>| row(&scope, it, names.cell(it.event.label.name), &[it], it.event.heap, &mut names);
    let mut pauses = scope.pauses().take_while(|_| has_several_pauses);
    let every_pause = pauses.by_ref().take(max_rows - paused.len() - unpaused.len()).map(pause).collect();
    let warning = (is_cut || pauses.next().is_some()).then(|| {
        Block::warning(format!(
            "These tables are partial: they end after {} rows, since the tab has no memory for more. Choose a range, \
             or use the tracedrop command. The other sections count every pause.",
            grouped(max_rows as i64)
        ))
    });
    let is_empty = paused.is_empty() && unpaused.is_empty();
    let tables = [
        table(&scope, "gc.collections", "Collections", paused)
            .described("Click a number to open its longest pause.")
            .into(),
        table(&scope, "gc.pauses", "Each pause", every_pause).without(&["pauses", "cause"]).into(),
        table(&scope, "gc.unpaused", "Collections with no pause in the log", unpaused)
            .without(&["pause", "pauses", "cpu"])
            .into(),
    ];
    let note = is_empty.then(|| Block::note("No collection lies in this range."));
    warning.into_iter().chain(note).chain(tables).collect()
}

fn collection(scope: &Scope<'_>, parts: &[Located<'_>], names: &mut NameCells<'_>) -> Option<Vec<Cell>> {
    let of = |activity| parts.iter().copied().filter(move |part| part.event.activity == activity);
    let pauses: Vec<_> = of(GcActivity::Pause).collect();
    let (head, kind) = match (of(GcActivity::Cycle).next(), &pauses[..]) {
        (Some(only), _) | (None, &[only]) => (only, names.cell(only.event.label.kind)),
        (None, pauses) => (*pauses.first()?, "Concurrent cycle".into()),
    };
    let sized = || parts.iter().map(|part| part.event.heap).filter(|heap| heap.after.get().is_some());
    let heap = Heap { before: sized().next().unwrap_or_default().before, ..sized().next_back().unwrap_or_default() };
    Some(row(scope, head, kind, &pauses, heap, names))
}

fn row(
    scope: &Scope<'_>,
    head: Located<'_>,
    kind: Cell,
    pauses: &[Located<'_>],
    heap: Heap,
    names: &mut NameCells<'_>,
) -> Vec<Cell> {
    let GcEvent { number, label, .. } = *head.event;
    let first = pauses.iter().map(|pause| pause.event).min_by_key(|pause| pause.start).unwrap_or(head.event);
    let (start, [uptime, wall_clock]) =
        (head.inside.map(|_| first.start.0), log_times::cells(scope.run(head.run), first));
    let paused: i128 = pauses.iter().map(|pause| i128::from(pause.time_inside().0)).sum();
    let cpu: Option<i128> = pauses.iter().map(|pause| pause.event.cpu.get().map(i128::from)).sum();
    let (pid, cause, sizes) =
        (scope.run(head.run).pid, names.cell(label.cause), [heap.before, heap.after, heap.capacity]);
    let [before, after, capacity] = sizes.map(|size| size.get());
    cells![
        head.run + 1,
        pid,
        number,
        kind,
        cause,
        start,
        paused,
        pauses.len(),
        cpu,
        before,
        after,
        capacity,
        uptime,
        wall_clock
    ]
}

fn table(scope: &Scope<'_>, id: &str, title: &str, rows: Vec<Vec<Cell>>) -> Table {
    let ((link, control), is_one_run) = (one_pause::link(), scope.runs.len() == 1);
    let (run, number) = (Column::new("run", "Run", Unit::Id), Column::new("number", "GC", Unit::Id));
    let keys: &[&str] = if id == "gc.pauses" { &["run", "number", "start"] } else { &["run", "number"] };
    let columns = vec![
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
    ];
    let optional = ["pid", "start", "cpu", "heap_before", "heap_after", "heap_capacity"];
    let table = Table::new(id, title, [columns, log_times::columns().into()].concat()).with_rows(rows);
    table.hiding_unrecorded(&optional).hiding_unrecorded(&log_times::COLUMN_IDS)
}
