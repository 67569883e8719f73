//! Threads, processes, files, failures, syncs and the slowest calls.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use tracedrop_report::{Block, Cell, Choice, Column, Control, Link, Table, Unit, cells, counted};
use tracedrop_trace::{FileId, FileKind, IoLog, NameId, Ordered, Trace, TrackId};

use crate::Context;
use crate::derived::{CallTotals, Flow, IoTotals, READ, ThreadIo, WRITE, add, groups};
use crate::wording::{id_cell, process_name, thread_label};

pub const BY_THREAD: &str = "io.by_thread";
pub const SYNCS: &str = "io.syncs";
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

pub fn summary(context: Context<'_>, totals: &IoTotals) -> Table {
    let trace = context.trace;
    let sum = |of: fn(&ThreadIo) -> u64| Cell::from(totals.threads.iter().map(of).sum::<u64>());
    let logged = |of: fn(&IoLog) -> u64| trace.io.iter().map(of).sum::<u64>();
    let left_out = |id, title, help, count: u64| {
        (Column { hidden: count == 0, ..Column::count(id, title).help(help) }, count.into())
    };
    let figures = vec![
        (bytes("read", "Read"), sum(|it| it.flows[READ].bytes)),
        (bytes("written", "Written"), sum(|it| it.flows[WRITE].bytes)),
        (Column::count("calls", "Reads and writes").help("Finished reads, writes and copies."), sum(|it| it.calls)),
        (
            Column::count("failed", "Failed calls").help("Calls of any kind that return an error."),
            CallTotals::of(context).failed.into(),
        ),
        (Column::count("syncs", "Syncs"), totals.syncs.into()),
        left_out(
            "unfinished_calls",
            "Unfinished",
            "Calls of the whole trace that never returned. They have no bytes.",
            logged(|it| it.unfinished_calls),
        ),
        left_out(
            "unmatched_exits",
            "Started before the trace",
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
        Column::count("failed", "Failed").help("Reads and writes that return an error."),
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
        Column::count("failed", "Failed").help("Reads and writes that return an error."),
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

/// The id of the table that lists files of this kind.
pub fn table_of(kind: FileKind) -> &'static str {
    match kind {
        FileKind::File => "io.files",
        FileKind::Pipe => "io.pipes",
        FileKind::Socket => "io.sockets",
        FileKind::Other | FileKind::Unknown => "io.other_descriptors",
    }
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
    let table = |title, kinds: &[FileKind]| {
        let id = table_of(kinds[0]);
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
        table("Files", &[FileKind::File]),
        table("Pipes", &[FileKind::Pipe]),
        table("Sockets", &[FileKind::Socket]),
        table("Other descriptors", &[FileKind::Other, FileKind::Unknown]),
    ]);
    blocks
}

pub fn failures(trace: &Trace, totals: &CallTotals) -> Table {
    let columns = vec![
        Column::text("error", "Error"),
        Column::text("call", "Call"),
        Column::text("thread", "Thread"),
        Column::count("count", "Count"),
    ];
    let failures = groups(totals.sums.iter().filter(|it| it.is_failure), |it| (it.error, it.call, it.thread));
    let rows = failures
        .iter()
        .map(|it| cells![&trace.names[it.top.error], &trace.names[it.top.call], label(trace, it.top.thread), it.count]);
    Table::new("io.failures", "Failed calls by thread", columns).with_rows(rows).ranked_by("count")
}

pub fn syncs(trace: &Trace, totals: &CallTotals) -> Table {
    let columns = vec![
        Column::text("thread", "Thread"),
        Column::text("call", "Call"),
        Column::text("file", "File"),
        Column::count("count", "Count"),
        Column::time("total", "Total"),
        Column::time("max", "Max"),
    ];
    let is_timed = trace.io.iter().all(|log| log.has_durations);
    let syncs = groups(totals.syncs(), |it| (it.target, it.call, it.thread));
    let rows = syncs.iter().map(|it| {
        cells![
            label(trace, it.top.thread),
            &trace.names[it.top.call],
            (it.top.target != NameId::default()).then(|| &trace.names[it.top.target]),
            it.count,
            is_timed.then_some(it.time),
            is_timed.then_some(it.longest.0)
        ]
    });
    let table =
        Table::new(SYNCS, "Syncs", columns).described("A write to a file with O_SYNC or O_DSYNC counts as a sync.");
    table.with_rows(rows).hiding_unrecorded(&["file"]).ranked_by(if is_timed { "total" } else { "count" })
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
        let (log, call) = (&trace.io[log], trace.io[log].calls.get(row));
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
    Table::new("io.slowest", "Slowest reads, writes and syncs", columns)
        .with_rows(rows)
        .hiding_unrecorded(&["file"])
        .ranked_by("duration")
}
