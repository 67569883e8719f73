//! The worst joins and thefts of all collections.

use std::cmp::Reverse;

use itertools::Itertools;
use tracedrop_report::{Block, Column, Control, Table, Unit, cells, grouped};
use tracedrop_trace::{GcThread, Nanos, Ordered};

use super::gc_column;
use crate::derived::gc_joins::{HeapStage, Joins, NO_SWITCHES, Preemption, latecomer};
use crate::wording::id_cell;

const WORST: &str = "joins.worst";
const STOLEN: &str = "joins.stolen";
const ROWS_AT_FIRST: usize = 10;

/// A control for a number of rows, and that number.
pub fn row_count(joins: &Joins<'_>, id: &str, title: &str) -> (Control, usize) {
    let control = Control::number(id, title, &ROWS_AT_FIRST.to_string(), joins.context.query);
    let count = control.value().parse().unwrap_or(ROWS_AT_FIRST);
    (control, count)
}

pub fn blocks(joins: &Joins<'_>) -> Vec<Block> {
    let (join_rows, join_count) = row_count(joins, "joins.worst_rows", "Worst joins");
    let (theft_rows, theft_count) = row_count(joins, "joins.stolen_rows", "Worst stolen time");
    let mut blocks = vec![join_rows.into(), theft_rows.into()];
    blocks.extend(super::rules::slow_heap(joins).map(|finding| Block::note(finding.text)));
    let partial = joins.log.collections.iter().filter(|gc| !gc.has_all_joins).map(|gc| gc.number);
    let partial = partial.chain(joins.log.incomplete.iter().copied()).ordered_by(Ord::cmp).collect_vec();
    if !partial.is_empty() {
        let more = if partial.len() > 20 {
            format!(" and {} more", grouped(partial.len() as i64 - 20))
        } else {
            String::new()
        };
        blocks.push(Block::warning(format!(
            "Events are missing from GC {}{more}. These are in no ranking.",
            partial.iter().take(20).join(", ")
        )));
    }
    let preemptions = joins.preemptions(joins.collections());
    blocks.extend([
        by_stage(joins, join_count).into(),
        worst(&joins.worst_joins(join_count)).into(),
        by_thief(joins, &preemptions).into(),
    ]);
    blocks.extend(stolen(joins, STOLEN, &preemptions[..theft_count.min(preemptions.len())], preemptions.is_empty()));
    let text = joins.context.analyzer.host.as_ref().map(|host| host.joins_of_all_gcs(joins, theft_count, join_count));
    blocks.extend(text.map(|text| {
        Block::output("joins.all_gcs", "As analyze-joins-all-gcs prints it", "joins-of-all-gcs.txt", &text)
    }));
    blocks
}

/// Scripts find these whatever the trace lacks.
pub fn empty_tables() -> [Block; 2] {
    [worst(&[]).into(), theft_table(STOLEN).into()]
}

fn id(id: &str, title: &str) -> Column {
    Column::new(id, title, Unit::Id)
}

fn worst(joins: &[HeapStage<'_>]) -> Table {
    let columns = vec![
        gc_column("gc"),
        id("heap", "Heap"),
        Column::text("stage", "Stage"),
        Column::time("start", "Start"),
        Column::time("end", "End"),
        Column::time("duration", "Duration"),
    ];
    let row = |&HeapStage { gc, thread, stage }: &HeapStage<'_>| {
        cells![gc.number, u32::from(thread.heap), stage.name(), stage.start.0, stage.end.0, stage.range().length().0]
    };
    Table::new(WORST, "Worst joins, one row per heap", columns)
        .described(
            "The stages of foreground collections are ranked by their whole length, which includes their work. A stage is named after the join that ends it.",
        )
        .with_rows(joins.iter().map(row))
}

fn by_stage(joins: &Joins<'_>, count: usize) -> Table {
    let all = joins.collections().flat_map(|gc| (0..gc.threads[0].stages.len()).map(move |index| (gc, index)));
    let spans = all.map(|(gc, index)| (GcThread::span(gc.threads_of(false), index..index + 1), gc, index));
    let rows = spans.k_smallest_by_key(count.min(1 << 24), |(span, ..)| (Reverse(span.length()), span.start)).map(
        |(span, gc, index)| {
            let (heap, delay) =
                latecomer(gc.threads_of(false), index).map(|(heap, delay)| (u32::from(heap), delay.0)).unzip();
            cells![
                gc.number,
                gc.threads[0].stages[index].name(),
                span.start.0,
                span.length().0,
                gc.threads_of(false).len(),
                heap,
                delay
            ]
        },
    );
    let columns = vec![
        gc_column("gc"),
        Column::text("stage", "Stage"),
        Column::time("start", "Start"),
        Column::time("duration", "Span").help("From the first heap's start to the last heap's end."),
        Column::count("heaps", "Heaps"),
        id("last_heap", "Last heap")
            .help("The last heap at this one join. Another heap may cause more waiting over the whole collection."),
        Column::time("delay", "Late by").help("How long all other heaps waited for the last heap."),
    ];
    Table::new("joins.by_stage", "Worst stages", columns)
        .with_rows(rows)
        .hiding_unrecorded(&["last_heap", "delay"])
        .ranked_by("duration")
}

/// Each process's id and name, how often it took a CPU, and for how long; the worst first.
pub fn preemptors<'a>(joins: &Joins<'a>, preemptions: &[Preemption<'_>]) -> Vec<([&'a str; 2], usize, Nanos)> {
    let lengths = preemptions
        .iter()
        .map(|preemption| (joins.preempted_by(preemption), preemption.range.length()))
        .map(|([pid, name, _], length)| ([pid, name], length));
    let sums = lengths
        .into_grouping_map()
        .fold((0, 0i64), |(count, sum), _, length| (count + 1, sum.saturating_add(length.0)));
    sums.into_iter()
        .map(|(ids, (count, sum))| (ids, count, Nanos(sum)))
        .ordered_by_key(|&(ids, _, sum)| (Reverse(sum), ids))
        .collect()
}

fn by_thief(joins: &Joins<'_>, preemptions: &[Preemption<'_>]) -> Table {
    let columns = vec![
        Column::text("name", "Process"),
        id("pid", "pid"),
        Column::count("count", "Times"),
        Column::time("total", "Stolen"),
    ];
    let rows = preemptors(joins, preemptions)
        .into_iter()
        .map(|([pid, name], count, total)| cells![id_cell(name), id_cell(pid), count, total.0]);
    Table::new("joins.by_thief", "Stolen time by process", columns).with_rows(rows).ranked_by("total")
}

fn theft_table(table: &str) -> Table {
    let columns = vec![
        gc_column("gc"),
        id("heap", "Heap"),
        Column::time("start", "Start"),
        Column::time("duration", "Duration")
            .help("Until the GC thread ran again. All of it is put down to the first thread that ran instead."),
        id("old_tid", "GC tid"),
        id("new_tid", "New tid"),
        id("old_priority", "Priority"),
        id("new_priority", "New priority"),
        id("new_pid", "New pid"),
        Column::text("new_process", "New process"),
        Column::text("state", "Was"),
        Column::text("stage", "Stage"),
        id("processor", "CPU"),
    ];
    Table::new(table, "Worst stolen time", columns)
}

pub fn stolen(joins: &Joins<'_>, table: &str, preemptions: &[Preemption<'_>], found_none: bool) -> Vec<Block> {
    let row = |preemption: &Preemption<'_>| {
        let (Preemption { at, range, switch, interrupted }, [pid, name, tid]) =
            (preemption, joins.preempted_by(preemption).map(id_cell));
        let (old, new, heap) =
            (i64::from(switch.old_priority), i64::from(switch.new_priority), u32::from(at.thread.heap));
        cells![
            at.gc.number,
            heap,
            range.start.0,
            range.length().0,
            at.thread.tid,
            tid,
            old,
            new,
            pid,
            name,
            interrupted.name(),
            at.stage.name(),
            u32::from(switch.cpu)
        ]
    };
    let note = match joins.has_switches() {
        false => Some(Block::warning(NO_SWITCHES)),
        true => {
            found_none.then(|| Block::note("No stolen time was found: no other thread took a working GC thread's CPU."))
        }
    };
    note.into_iter().chain([theft_table(table).with_rows(preemptions.iter().map(row)).into()]).collect()
}
