//! Threads, processes, files, failures, syncs and the slowest calls.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use tracedrop_report::{Block, Cell, Choice, Column, Control, Link, Table, Unit, cells, counted};
use tracedrop_trace::{FileId, FileKind, IoLog, Ordered, Trace, TrackId};

use crate::Context;
use crate::derived::{Flow, IoTotals, READ, ThreadIo, WRITE, add};
use crate::wording::{id_cell, process_name, thread_label};

pub const BY_THREAD: &str = "io.by_thread";
const EXPAND: &str = "io.expand";
const EXPAND_ALL: &str = "all";

fn bytes(id: &str, title: &str) -> Column {
    Column::new(id, title, Unit::Bytes)
}

fn flow_columns() -> Vec<Column> {
    let total = bytes("bytes", "Both").help("Read and written together. A copy, such as sendfile, counts as both.");
    let calls = |id, title| Column::count(id, title).help("Finished calls, failed and empty ones too.");
    vec![total, bytes("read", "Read"), bytes("written", "Written"), calls("reads", "Reads"), calls("writes", "Writes")]
}

fn flow_cells([read, write]: [Flow; 2]) -> Vec<Cell> {
    cells![read.bytes + write.bytes, read.bytes, write.bytes, read.calls, write.calls]
}

fn label(trace: &Trace, thread: TrackId) -> String {
    thread_label(trace, trace.track(thread))
}

pub fn summary(trace: &Trace, totals: &IoTotals) -> Table {
    let sum = |of: fn(&ThreadIo) -> u64| Cell::from(totals.threads.iter().map(of).sum::<u64>());
    let logged = |of: fn(&IoLog) -> u64| trace.io.iter().map(of).sum::<u64>();
    let left_out = |id, title, help, count: u64| {
        (Column { hidden: count == 0, ..Column::count(id, title).help(help) }, count.into())
    };
    let figures = vec![
        (bytes("read", "Read"), sum(|it| it.flows[READ].bytes)),
        (bytes("written", "Written"), sum(|it| it.flows[WRITE].bytes)),
        (Column::count("calls", "Calls").help("Finished reads, writes and copies."), sum(|it| it.calls)),
        (Column::count("failed", "Failed"), sum(|it| it.failed)),
        (Column::count("syncs", "Syncs"), totals.syncs.values().map(|&(count, ..)| count).sum::<u64>().into()),
        left_out(
            "unfinished_calls",
            "Unfinished",
            "Calls of the whole trace that never returned. They have no bytes.",
            logged(|it| it.unfinished_calls),
        ),
        left_out(
            "unmatched_exits",
            "Begun unseen",
            "Calls of the whole trace whose entry is missing. Their bytes are left out.",
            logged(|it| it.unmatched_exits),
        ),
        left_out(
            "unattributed_events",
            "Of no thread",
            "Entries and exits before their CPU's first switch. Their bytes are left out.",
            logged(|it| it.unattributed_events),
        ),
    ];
    Table::figures("io.summary", "I/O", figures)
}

pub fn by_thread(trace: &Trace, totals: &IoTotals) -> Table {
    let usual = |id, title| bytes(id, title).help("The median of the calls that moved bytes.");
    let ids = vec![
        Column::text("name", "Thread"),
        Column::new("tid", "tid", Unit::Id),
        Column::new("pid", "pid", Unit::Id).hidden(),
    ];
    let more = vec![
        usual("median_read", "Usual read"),
        usual("median_write", "Usual write"),
        Column::count("failed", "Failed"),
        Column::count("syncs", "Syncs").hidden(),
        Column::count("calls", "Calls").hidden(),
        Column::text("role", "Role").help("A tracer's own threads are left out of findings and of the first charts."),
    ];
    let has_tracer = totals.threads.iter().any(|thread| thread.is_tracer);
    let row = |thread: &ThreadIo| {
        let track = trace.track(thread.id);
        let ids = cells![
            track.name.map(|name| &trace.names[name]),
            id_cell(&trace.names[track.key.tid]),
            id_cell(&trace.names[track.key.pid])
        ];
        let [read, write] = thread.median_sizes.map(|size| size.unwrap_or(0));
        let role = has_tracer.then_some(if thread.is_tracer { "tracer" } else { "" });
        [ids, flow_cells(thread.flows), cells![read, write, thread.failed, thread.syncs, thread.calls, role]].concat()
    };
    let table = Table::new(BY_THREAD, "Threads by bytes", [ids, flow_columns(), more].concat());
    table.with_rows(totals.threads.iter().map(row)).hiding_unrecorded(&["role"]).ranked_by("bytes")
}

pub fn by_calls(trace: &Trace, totals: &IoTotals) -> Table {
    let all: u64 = totals.threads.iter().map(|thread| thread.calls).sum();
    let columns = vec![
        Column::text("name", "Thread"),
        Column::count("calls", "Calls"),
        Column::new("share", "Share", Unit::Share),
        Column::count("failed", "Failed"),
        Column::count("syncs", "Syncs"),
        bytes("bytes", "Bytes"),
    ];
    let row = |it: &ThreadIo| {
        cells![super::thread_title(trace, it), it.calls, it.calls as f64 / all as f64, it.failed, it.syncs, it.bytes()]
    };
    Table::new("io.by_calls", "Threads by calls", columns).with_rows(totals.threads.iter().map(row)).ranked_by("calls")
}

/// Empty where no thread's process is known.
pub fn by_process(trace: &Trace, totals: &IoTotals) -> Table {
    let mut processes = BTreeMap::<_, (TrackId, usize, [Flow; 2])>::new();
    for thread in &totals.threads {
        let track = trace.track(thread.id);
        let (_, threads, flows) =
            processes.entry((track.source, &trace.names[track.key.pid])).or_insert((thread.id, 0, Default::default()));
        *threads += 1;
        add(flows, &thread.flows);
    }
    let is_known = processes.keys().any(|(_, pid)| !pid.is_empty());
    let rows = processes.into_iter().filter(|_| is_known).map(|((_, pid), (thread, threads, flows))| {
        [cells![process_name(trace, trace.track(thread)), id_cell(pid), threads], flow_cells(flows)].concat()
    });
    let ids =
        vec![Column::text("name", "Process"), Column::new("pid", "pid", Unit::Id), Column::count("threads", "Threads")];
    Table::new("io.by_process", "Processes", [ids, flow_columns()].concat()).with_rows(rows).ranked_by("bytes")
}

/// The tables of files, below the control that expands their merged rows.
pub fn by_file(context: Context<'_>, totals: &IoTotals) -> Vec<Block> {
    let (trace, chosen) = (context.trace, context.query.chosen(EXPAND).unwrap_or_default());
    let mut rows = totals.file_rows(trace, None);
    let merged = rows.iter().filter(|row| row.count > 1);
    let merged = merged.ordered_by_key(|row| Reverse(row.flows[READ].bytes + row.flows[WRITE].bytes));
    let mut blocks = Vec::new();
    if merged.len() > 0 || !chosen.is_empty() {
        let options =
            merged.map(|row| Choice { hint: counted(row.count as u64, "name"), ..Choice::new(&row.family, &row.name) });
        let options = [Choice::new(EXPAND_ALL, "All merged rows")].into_iter().chain(options);
        let control = Control::several(EXPAND, "Expand", options, chosen, context.query);
        blocks.push(Control { placeholder: "None".to_owned(), ..control }.into());
    }
    if !chosen.is_empty() {
        rows =
            totals.expanded_file_rows(trace, None, &|family| chosen.iter().any(|it| it == family || it == EXPAND_ALL));
    }
    let table = |id, title, kinds: &[FileKind]| {
        let rows = rows.iter().filter(|row| kinds.contains(&row.kind));
        let rows = rows.map(|it| {
            [cells![&*it.name, it.count], flow_cells(it.flows), cells![label(trace, it.top_thread), &*it.family]]
                .concat()
        });
        let count = Column::count("count", "Names")
            .help("Numbered names share a row, with N for their numbers. Click the count to list each name.")
            .linked(Link::to(super::SECTION.id, id), EXPAND, &["family"]);
        let more = vec![Column::text("thread", "Mostly by"), Column::text("family", "Family").hidden()];
        let columns = [vec![Column::text("name", "Name"), count], flow_columns(), more];
        Block::from(Table::new(id, title, columns.concat()).with_rows(rows).ranked_by("bytes"))
    };
    blocks.extend([
        table("io.files", "Files", &[FileKind::File]),
        table("io.pipes", "Pipes", &[FileKind::Pipe]),
        table("io.sockets", "Sockets", &[FileKind::Socket]),
        table("io.other_descriptors", "Other descriptors", &[FileKind::Other, FileKind::Unknown]),
    ]);
    blocks
}

pub fn failures(trace: &Trace, totals: &IoTotals) -> Table {
    let columns = vec![
        Column::text("error", "Error"),
        Column::text("call", "Call"),
        Column::text("thread", "Thread"),
        Column::count("count", "Count"),
    ];
    let rows = totals.failures.iter().ordered_by(Ord::cmp);
    let rows = rows.map(|(&(thread, call, error), &count)| {
        cells![&trace.names[error], trace.name_of(call), label(trace, thread), count]
    });
    Table::new("io.failures", "Failed calls", columns).with_rows(rows).ranked_by("count")
}

pub fn syncs(trace: &Trace, totals: &IoTotals) -> Table {
    let (names, count) =
        ([Column::text("thread", "Thread"), Column::text("call", "Call")], Column::count("count", "Count"));
    let columns =
        names.into_iter().chain([count, Column::time("total", "Total"), Column::time("max", "Max")]).collect();
    let is_timed = trace.io.iter().all(|log| log.has_times && log.has_durations);
    let rows = totals.syncs.iter().ordered_by(Ord::cmp).map(|(&(thread, call), &(count, total, longest))| {
        cells![
            label(trace, thread),
            trace.name_of(call),
            count,
            is_timed.then_some(total),
            is_timed.then_some(longest.0)
        ]
    });
    Table::new("io.syncs", "Syncs", columns).with_rows(rows).ranked_by(if is_timed { "total" } else { "count" })
}

pub fn slowest(trace: &Trace, totals: &IoTotals) -> Table {
    let columns = vec![
        Column::text("call", "Call"),
        Column::text("thread", "Thread"),
        Column::text("file", "File"),
        Column::time("start", "Start"),
        Column::time("duration", "Duration"),
        bytes("bytes", "Bytes"),
        Column::text("error", "Error"),
    ];
    let rows = totals.slowest.iter().map(|&(duration, log, row)| {
        let (log, call) = (&trace.io[log], trace.io[log].calls[row]);
        let route = log.routes[call.route as usize];
        let name = |file: FileId| log.files.get(file.index()).map(|file| &trace.names[file.name]);
        let file = Some([route.read, route.written].into_iter().flatten().filter_map(name).join(" → "))
            .filter(|it| !it.is_empty());
        cells![
            trace.name_of(route.label),
            label(trace, route.thread),
            file,
            call.range.start.0,
            duration.0,
            call.bytes,
            &trace.names[route.error]
        ]
    });
    Table::new("io.slowest", "Slowest calls", columns)
        .with_rows(rows)
        .hiding_unrecorded(&["file"])
        .ranked_by("duration")
}
