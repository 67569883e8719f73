//! The documents of analyze_joins.py, with its titles, headers and order of rows.

use tracedrop_analysis::gc_joins::{Joins, NO_SWITCHES, OVERLAP_NOTE, Preemption, State, Step, Wanted};
use tracedrop_report::{Block, Cell, Column, Section, Table, Unit, cells};
use tracedrop_trace::{Collection, Nanos, TimeRange};

const PREEMPTION_HEADERS: &str = "gc number,start (ms),duration (ms),old TID,new TID,old priority,new priority,new PID,\
                             new process name,heap,prior state,stage,processor";

/// What `analyze-joins-all-gcs` prints.
pub fn joins_of_all_gcs(joins: &Joins<'_>, max_preemptions: usize, max_joins: usize) -> Vec<Section> {
    let worst = joins.worst_joins(max_joins);
    let rows = worst.iter().map(|it| {
        let range = it.stage.range();
        cells![span(range), ms(range.length()), it.stage.name(), it.gc.number, u32::from(it.thread.heap)]
    });
    let title = format!("Top {} worst (foreground) joins:", worst.len());
    let worst =
        table("worst_joins", &title, "time span (ms),duration (ms),stage,gc number,heap number").with_rows(rows);
    vec![
        preemptions(joins, joins.preemptions(joins.collections()), max_preemptions, &[]),
        section("joins", "", vec![worst.into()]),
    ]
}

/// What `analyze-joins-single-gc` prints. `gc` has all its joins.
pub fn joins_of_one_gc<'a>(
    joins: &Joins<'a>,
    gc: &'a Collection,
    wanted: Wanted,
    max_preemptions: usize,
) -> Vec<Section> {
    let background =
        |heap| gc.threads_of(true).iter().find(|it| it.heap == heap).map_or("".into(), |it| Cell::from(it.tid));
    let threads = table("threads", "", "heap number,foreground TID,background TID")
        .with_rows(gc.threads_of(false).iter().map(|it| cells![u32::from(it.heap), it.tid, background(it.heap)]));
    let mut sections = vec![section("threads", "", vec![Block::note(OVERLAP_NOTE), threads.into()])];
    for (number, chapter) in (1..).zip(joins.break_down(gc, wanted)) {
        let (title, separator) = match &chapter.phase {
            Some(phase) => (format!("Stages of {}", step_title(phase, "-- approx.")), "--"),
            None if chapter.is_background => ("Background stages".to_owned(), "--"),
            None => ("phases".to_owned(), "-- approx."),
        };
        let tables = (1..)
            .zip(&chapter.steps)
            .map(|(index, step)| step_table(&format!("step{number}.{index}"), step, separator, joins.has_switches()));
        sections.push(section(&format!("steps{number}"), &title, tables.map(Block::from).collect()));
    }
    sections.push(preemptions(joins, joins.preemptions([gc].into_iter()), max_preemptions, &["gc_number"]));
    sections
}

fn section(id: &str, title: &str, blocks: Vec<Block>) -> Section {
    Section { id: id.to_owned(), title: title.to_owned(), blocks }
}

fn table(id: &str, title: &str, headers: &str) -> Table {
    let column = |header: &str| {
        let unit = match header {
            "time span (ms)" | "stage" | "new process name" | "prior state" => Unit::Text,
            _ if header.ends_with("(ms)") => Unit::Ms,
            _ => Unit::Id,
        };
        Column::new(&header.trim_end_matches(" (ms)").replace(' ', "_").to_lowercase(), header, unit)
    };
    Table::new(id, title, headers.split(',').map(column).collect())
}

fn ms(time: Nanos) -> f64 {
    time.0 as f64 / 1e6
}

fn span(range: TimeRange) -> String {
    format!("{:.1} {:.1}", ms(range.start), ms(range.end))
}

fn step_title(step: &Step, separator: &str) -> String {
    let (length, percent) = (ms(step.span.length()), step.share * 100.0);
    format!("{} {separator} {length:.3}ms ({percent:.1}%) (span {})", step.title, span(step.span))
}

fn step_table(id: &str, step: &Step, separator: &str, has_switches: bool) -> Table {
    let title =
        format!("{} (EE {}suspended)", step_title(step, separator), if step.is_suspended { "" } else { "not " });
    let heaps = step.heaps.iter().map(|it| it.heap.to_string()).map(|heap| Column::new(&heap, &heap, Unit::Ms));
    let mut table = Table::new(id, &title, [Column::text("heap", "heap")].into_iter().chain(heaps).collect());
    for (at, name) in ["total"].into_iter().chain(State::ALL.map(State::name)).enumerate() {
        let ((min, max), is_recorded) = (step.extremes(at), has_switches || at <= State::Stolen as usize);
        let label = if is_recorded { format!("{name} ({:.1}-{:.1})", ms(min), ms(max)) } else { name.to_owned() };
        let times = step.heaps.iter().map(|heap| Cell::from(is_recorded.then(|| ms(heap.times[at]))));
        table.rows.push([label.into()].into_iter().chain(times).collect());
        table.marked.extend((1..).zip(&step.heaps).filter(|(_, heap)| heap.marked[at]).map(|(column, _)| (at, column)));
    }
    table
}

fn preemptions(joins: &Joins<'_>, mut preemptions: Vec<Preemption<'_>>, max: usize, left_out: &[&str]) -> Section {
    if preemptions.is_empty() {
        let text = if joins.has_switches() { "No stolen time instances found." } else { NO_SWITCHES };
        return section("stolen", "", vec![Block::note(text)]);
    }
    preemptions.truncate(max);
    let row = |preemption: &Preemption<'_>| {
        let (Preemption { at, range, switch, interrupted }, [pid, name, tid]) =
            (preemption, joins.preempted_by(preemption));
        let ([pid, tid], [old, new]) =
            ([pid, tid].map(|id| id.parse::<i64>().ok()), [switch.old_priority, switch.new_priority].map(i64::from));
        let (name, heap, cpu) =
            (Some(name).filter(|name| !name.is_empty()), u32::from(at.thread.heap), u32::from(switch.cpu));
        cells![
            at.gc.number,
            ms(range.start),
            ms(range.length()),
            at.thread.tid,
            tid,
            old,
            new,
            pid,
            name,
            heap,
            interrupted.name(),
            at.stage.name(),
            cpu
        ]
    };
    let table =
        table("worst_stolen", &format!("Top {} worst stolen time instances:", preemptions.len()), PREEMPTION_HEADERS);
    section("stolen", "", vec![table.with_rows(preemptions.iter().map(row)).without(left_out).into()])
}
