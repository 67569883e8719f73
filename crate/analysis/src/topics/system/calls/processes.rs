//! Which processes ran, who started them, and how long did they live?

use tracedrop_report::{Column, Table, Unit, cells};
use tracedrop_trace::{IoLog, NameId, ThreadLife, Trace};

use crate::Context;
use crate::derived::CallTotals;
use crate::wording::{id_cell, thread_name};

pub const TREE: &str = "calls.processes";

pub fn is_process(life: &ThreadLife) -> bool {
    life.process == life.thread
}

/// A child that the tracer did not follow may have run any command.
fn command(trace: &Trace, log: &IoLog, life: &ThreadLife) -> String {
    match life.command {
        _ if log.is_of_one_program && life.calls == 0 => "(not followed)".to_owned(),
        command if command == NameId::default() => thread_name(trace, trace.track(life.thread)),
        command => trace.names[command].to_owned(),
    }
}

pub fn tree(context: Context<'_>, totals: &CallTotals) -> Table {
    let (trace, mut rows) = (context.trace, Vec::new());
    // By track: its process, and for a process its threads, its calls and its children.
    let mut nodes = vec![(None, 0u64, 0u64, Vec::new()); trace.tracks.len()];
    for log in &trace.io {
        log.lives.iter().for_each(|life| nodes[life.thread.index()].0 = Some(life.process));
        let mut stack = Vec::new();
        for life in log.lives.iter().rev() {
            let process = &mut nodes[life.process.index()];
            (process.1, process.2) = (process.1 + 1, process.2 + totals.by_thread[life.thread.index()]);
            // A parent is seen before its child. A damaged log that says otherwise must not make a cycle.
            match life.parent.and_then(|parent| nodes[parent.index()].0).filter(|&parent| parent < life.thread) {
                _ if !is_process(life) => {}
                Some(parent) => nodes[parent.index()].3.push(life),
                None => stack.push((life, 0u32)),
            }
        }
        while let Some((life, depth)) = stack.pop() {
            let (_, threads, calls, children) = &nodes[life.thread.index()];
            stack.extend(children.iter().map(|&child| (child, depth + 1)));
            let is_in_range = !log.has_times || context.range.clip(life.range).is_some();
            if is_in_range && (*calls > 0 || depth > 0 || !children.is_empty()) {
                let pid = id_cell(&trace.names[trace.track(life.thread).key.tid]);
                let [start, lifetime] = [life.range.start, life.range.length()].map(|it| log.has_times.then_some(it.0));
                rows.push(cells![
                    command(trace, log, life),
                    depth,
                    pid,
                    start,
                    lifetime,
                    *threads,
                    *calls,
                    Some(&trace.names[life.status]).filter(|status| !status.is_empty())
                ]);
            }
        }
    }
    let columns = vec![
        Column::text("command", "Command line"),
        Column::depth(),
        Column::new("pid", "pid", Unit::Id),
        Column::time("start", "Start"),
        Column::time("lifetime", "Lifetime").help("The part of the trace in which the process exists."),
        Column::count("threads", "Threads"),
        Column::count("calls", "Calls"),
        Column::text("status", "End"),
    ];
    Table::new(TREE, "Process tree", columns).with_rows(rows).hiding_unrecorded(&["start", "lifetime", "status"])
}
