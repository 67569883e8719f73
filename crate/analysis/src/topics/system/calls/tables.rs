//! The tables of waits, of the slowest calls and of repeated calls.

use tracedrop_report::{Cell, Column, Table, Unit, cells};
use tracedrop_trace::{CallEnding, CallKind, NameId, NotableCall, TimeRange, Trace, TrackId};

use super::storms::is_empty_poll;
use crate::Context;
use crate::blocks::{GROUP, SPAN, to_detail};
use crate::derived::{CallSum, CallTotals, NAMES, WallClock, groups};
use crate::wording::{thread_label, time};

pub const WALL_CLOCK: &str = "calls.wall_clock";
pub const WAITS: &str = "calls.waits";
pub const EMPTY_POLLS: &str = "calls.empty_polls";
pub const REPEATS: &str = "calls.repeats";

/// An empty name means that the call has none, unless the tracer records no names at all.
pub fn name_cell(trace: &Trace, name: NameId) -> Cell {
    Some(&trace.names[name]).filter(|name| !name.is_empty() || trace.io.iter().any(|log| !log.files.is_empty())).into()
}

fn label(trace: &Trace, thread: TrackId) -> String {
    thread_label(trace, trace.track(thread))
}

fn call_column() -> Column {
    Column::text("call", "Call")
}

fn target_column() -> Column {
    Column::text("target", "Path, peer or descriptor")
}

/// Empty for the trace of a whole machine, which has no one program to follow.
pub fn wall_clock(context: Context<'_>, clock: &WallClock) -> Table {
    let trace = context.trace;
    let columns = vec![
        Column::text("cause", "Cause"),
        Column::time("time", "Time"),
        Column::new("share", "Share", Unit::Share),
        call_column(),
        Column::count("count", "Waits"),
        target_column(),
        Column::text("command", "Command line"),
    ];
    let rows = clock.parts.iter().map(|part| {
        let [call, target, command] = [part.call(), part.target(), part.command].map(|name| name_cell(trace, name));
        cells![part.cause.name(), part.time, clock.share(part.time), call, part.count, target, command]
    });
    let table = Table::new(WALL_CLOCK, "What holds the wall clock", columns).described(
        "Each moment counts once, for the first thread or for the thread or child that it waits for. Running is the \
         time outside the recorded waits.",
    );
    table.with_rows(rows).hiding_unrecorded(&["target", "command"]).ranked_by("time")
}

pub fn slowest(context: Context<'_>, totals: &CallTotals) -> Table {
    let trace = context.trace;
    let has_spans = trace.io.iter().any(|log| log.has_times);
    let link = || to_detail(&NAMES, "").choosing(GROUP, "");
    let columns = vec![
        if has_spans { call_column().linked(link(), SPAN, &["span"]) } else { call_column() },
        Column::time("duration", "Duration"),
        Column::time("start", "Start"),
        Column::text("thread", "Thread"),
        target_column(),
        Column::text("outcome", "Outcome"),
        Column::new("span", "Span", Unit::Id).hidden(),
    ];
    let rows = totals.slowest.iter().map(|&(duration, log, row)| {
        let (log, call) = (&trace.io[log], trace.io[log].notable[row]);
        let (case, start) = (&log.cases[call.case as usize], call.range.start);
        let sum = CallSum::new(trace, log, case);
        let mut spans = trace.spans.around(trace.track(case.thread), TimeRange::at(start));
        let span = spans.find(|(_, span)| span.start == start && span.label == case.label).map(|(id, _)| id.index());
        let outcome = match (case.ending, &trace.names[case.error]) {
            (CallEnding::Unfinished, _) => "never returned",
            (CallEnding::NotReady, "") if case.kind == CallKind::Poll => "timed out",
            (_, error) => error,
        };
        let (start, thread) = (log.has_times.then_some(start.0), label(trace, case.thread));
        cells![&trace.names[sum.call], duration.0, start, thread, name_cell(trace, sum.target), outcome, span]
    });
    let help = if has_spans { "Click a call to open it, with its line if the trace is a text log." } else { "" };
    let table = Table::new("calls.slowest", "Slowest calls", columns).described(help).with_rows(rows);
    table.hiding_unrecorded(&["start", "target"]).ranked_by("duration")
}

pub fn waits(context: Context<'_>, totals: &CallTotals) -> Table {
    let trace = context.trace;
    let columns = vec![
        call_column(),
        target_column(),
        Column::count("count", "Calls"),
        Column::time("total", "Total"),
        Column::time("max", "Max"),
    ];
    let sums = totals.sums.iter().filter(|sum| sum.longest >= NotableCall::MIN_DURATION);
    let waits = groups(sums, |sum| (sum.call, sum.target, TrackId::default()));
    let rows = waits
        .iter()
        .map(|it| cells![&trace.names[it.top.call], name_cell(trace, it.top.target), it.count, it.time, it.longest.0]);
    let help = format!(
        "Idle threads count too, so the total can exceed the wall clock. Most successful calls under {} are left out.",
        time(NotableCall::MIN_DURATION)
    );
    let table = Table::new(WAITS, "Waits of all threads", columns).described(help).with_rows(rows);
    table.hiding_unrecorded(&["target"]).ranked_by("total")
}

pub fn empty_polls(context: Context<'_>, totals: &CallTotals) -> Table {
    let trace = context.trace;
    let columns =
        vec![call_column(), target_column(), Column::text("thread", "Thread"), Column::count("count", "Calls")];
    let polls = groups(totals.sums.iter().filter(|sum| is_empty_poll(sum)), |sum| (sum.call, sum.target, sum.thread));
    let rows = polls.iter().map(|it| {
        cells![&trace.names[it.top.call], name_cell(trace, it.top.target), label(trace, it.top.thread), it.count]
    });
    let table = Table::new(EMPTY_POLLS, "Calls that find nothing to do and return at once", columns).with_rows(rows);
    table.hiding_unrecorded(&["target"]).ranked_by("count")
}

pub fn repeats(context: Context<'_>, totals: &CallTotals) -> Table {
    let trace = context.trace;
    let columns = vec![
        Column::text("path", "Path"),
        Column::text("thread", "Thread"),
        Column::count("count", "Lookups"),
        Column::count("opens", "Opens"),
        Column::count("stats", "Stats")
            .help("Calls such as stat and access, which ask about a path without opening it."),
    ];
    let rows = totals
        .repeats
        .iter()
        .map(|it| cells![&trace.names[it.path], label(trace, it.thread), it.opens + it.stats, it.opens, it.stats]);
    Table::new(REPEATS, "Paths that one thread looks up many times", columns).with_rows(rows).ranked_by("count")
}
