//! Which processes ran, who started them, and how long did they live?

use tracedrop_report::{Column, Finding, Link, Table, Unit, cells, grouped};
use tracedrop_trace::{IoLog, NameId, Nanos, Order, ThreadLife, Trace};

use super::storms::call_share;
use super::{SECTION, program};
use crate::Context;
use crate::derived::{CallTotals, WallClock};
use crate::producers::is_build_tool;
use crate::wording::{id_cell, percent, quoted, sum, thread_name, time};

const TREE: &str = "calls.processes";
pub const MIN_PROCESSES: usize = 50;
pub const MAX_LIFETIME: Nanos = Nanos(100_000_000);
/// In a log without times, a process is short if it makes no more calls than this.
pub const MAX_CALLS: u64 = 300;
pub const MIN_SHARE: f64 = 0.3;

fn is_process(life: &ThreadLife) -> bool {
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

pub fn storm(context: Context<'_>) -> Option<Finding> {
    let (trace, clock) = (context.trace, WallClock::of(context));
    let log = trace
        .io
        .get(clock.log)
        .filter(|_| !clock.main.is_some_and(|main| is_build_tool(program(trace, main.command))))?;
    let is_short = |life: &&ThreadLife| match log.has_times {
        true => life.range.length() <= MAX_LIFETIME && context.range.contains(life.range.start),
        false => life.calls <= MAX_CALLS,
    };
    let mut short: Vec<_> =
        log.lives.iter().filter(|life| is_process(life) && life.parent.is_some()).filter(is_short).collect();
    if short.len() < MIN_PROCESSES {
        return None;
    }
    short.order_by_key(|life| life.range.start);
    let (covered, _) = short.iter().fold((0, Nanos::ZERO), |(covered, end), life| {
        let new_end = life.range.end.min(context.range.end).max(end);
        (covered + i128::from((new_end - life.range.start.max(end)).0), new_end)
    });
    let share = if log.has_times {
        context.share(covered)
    } else {
        call_share(context, short.iter().map(|life| life.calls).sum())
    };
    let mut text = format!("The trace has {} short child processes.", grouped(short.len() as i64));
    if log.has_times {
        let lifetimes: i64 = short.iter().map(|life| life.range.length().0).sum();
        let mean = time(Nanos(lifetimes / short.len() as i64));
        text += &format!(
            " They live for an average of {mean}, and together cover {}, {} of the wall clock.",
            sum(covered),
            percent(share)
        );
    }
    short.order_by_key(|life| program(trace, life.command));
    // A fork that runs no new program has the first process's command line, which says little.
    let is_new =
        |life: &ThreadLife| life.calls > 0 && life.command != clock.main.map_or(NameId::default(), |main| main.command);
    let programs = short.chunk_by(|a, b| program(trace, a.command) == program(trace, b.command));
    let commonest = programs.filter(|alike| is_new(alike[0])).max_by_key(|alike| alike.len());
    let name = commonest.map(|alike| program(trace, alike[0].command));
    if let Some((alike, name)) = commonest.zip(name) {
        let example = quoted(&trace.names[alike[0].command]);
        text += &format!(
            " The commonest program is {name}, which {} of them run, as in {example}.",
            grouped(alike.len() as i64)
        );
    }
    let finding = Finding::new("Starting many short processes takes the time.", text, Link::to(SECTION.id, TREE));
    (share >= MIN_SHARE).then(|| finding.warning().costing(share).with("count", short.len()).with("program", name))
}
