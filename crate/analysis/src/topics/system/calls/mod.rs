//! What do the system calls wait for, which of them fail, and which are made too often?

/// Who moves the most bytes, and how the time of quick calls is spread, do not matter beside a problem.
macro_rules! replaced {
    ($($id:literal),*) => { &["io.top_writer", "io.top_reader", "spans.most_time", "spans.uneven", $($id),*] };
}

mod delayed_acks;
mod failures;
mod healthy;
mod locks;
mod process_storm;
mod processes;
mod reconnects;
mod rereads;
mod rules;
mod slow_clients;
mod storms;
mod tables;
mod unseen_waits;
mod waits;

use tracedrop_report::{Block, Chart, Column, Table, Unit, shortened};
use tracedrop_trace::{IoLog, NameId, Trace};

use super::io;
use crate::blocks::{losses, ranked_bars};
use crate::derived::{CallTotals, Cause, IoTotals, READ, WRITE, WallClock};
use crate::topic::{SectionSpec, Topic};
use crate::wording::quoted;
use crate::{Analyzer, Context};

pub const TOPIC: Topic = Topic { chart, key_figures, ..Topic::new(&[SECTION], rules::RULES) };

const SECTION: SectionSpec = SectionSpec::new("calls", "System calls", applies, blocks);

fn applies(analyzer: &Analyzer) -> bool {
    analyzer.trace().io.iter().any(|log| log.has_calls)
}

fn blocks(context: Context<'_>) -> Vec<Block> {
    let (totals, clock) = (CallTotals::of(context), WallClock::of(context));
    let tables = [
        tables::wall_clock(context, &clock),
        tables::slowest(context, &totals),
        tables::waits(context, &totals),
        failures::by_error(context, &totals),
        failures::by_path(context, &totals),
        tables::empty_polls(context, &totals),
        tables::repeats(context, &totals),
        processes::tree(context, &totals),
    ];
    let mut blocks = losses::beside_numbers(context.trace);
    if context.trace.io.iter().any(|log| log.has_calls && !(log.has_times && log.has_durations)) {
        let advice = io::advice(context.trace);
        blocks.push(Block::note(format!(
            "The calls lack times or durations, so waits are estimated or missing. To record more: {advice}"
        )));
    }
    if healthy::is_filtered(context, &clock) {
        blocks.push(Block::note("strace has left out some kinds of calls, so their waits count as running here."));
    }
    blocks.extend(key_figures(context).into_iter().chain(tables).map(Block::from));
    blocks
}

fn chart(context: Context<'_>) -> Option<Chart> {
    let (trace, clock) = (context.trace, WallClock::of(context));
    let bars = clock.parts.iter().take(8).filter(|part| clock.share(part.time) >= 0.01).map(|part| {
        let subject = if part.cause == Cause::Child { part.command } else { part.target() };
        let subject = &trace.names[if subject == NameId::default() { part.call() } else { subject }];
        let colon = if subject.is_empty() { "" } else { ": " };
        let mut alike = clock.parts.iter().take(8).filter(|it| (it.cause, it.target()) == (part.cause, part.target()));
        let twin = alike.find(|it| it.call() != part.call() && part.target() != NameId::default());
        let call = twin.map(|_| format!(" ({})", &trace.names[part.call()])).unwrap_or_default();
        (format!("{}{colon}{}{call}", part.cause.name(), shortened(subject, 40)), part.time as f64)
    });
    ranked_bars("What holds the wall clock", Unit::Ns, &bars.collect::<Vec<_>>(), 1)
        .or_else(|| io::charts::overview(context))
}

fn key_figures(context: Context<'_>) -> Option<Table> {
    let (totals, io, clock) = (CallTotals::of(context), IoTotals::of(context), WallClock::of(context));
    let bytes = |side: usize| io.threads.iter().map(|thread| thread.flows[side].bytes).sum::<u64>();
    let is_timed = clock.main.is_some() && context.trace.io[clock.log].has_times;
    let waiting = is_timed.then(|| clock.share(clock.time_of(|cause| !cause.is_work())));
    let title = if healthy::is_filtered(context, &clock) { "Waiting, at least" } else { "Waiting" };
    let figures = vec![
        (Column::count("calls", "System calls"), totals.calls.into()),
        (Column::count("failed", "Failed"), totals.failed.into()),
        (
            Column::new("waiting", title, Unit::Share).help("The share of the wall clock that waits hold."),
            waiting.into(),
        ),
        (Column::new("read", "Read", Unit::Bytes), bytes(READ).into()),
        (Column::new("written", "Written", Unit::Bytes), bytes(WRITE).into()),
        (Column::count("syncs", "Syncs"), totals.syncs().map(|sum| sum.count).sum::<u64>().into()),
    ];
    Some(Table::figures("calls.summary", "System calls", figures).hiding_unrecorded(&["waiting"]))
}

/// The logs that show how long a program waits on TCP connections.
fn timed_tcp_logs(trace: &Trace) -> impl Iterator<Item = &IoLog> {
    trace.io.iter().filter(|log| log.has_tcp && log.has_times && log.has_durations)
}

/// A path, a peer or a descriptor after a preposition such as "on", or nothing if the trace does not record it.
fn place(trace: &Trace, preposition: &str, target: NameId) -> String {
    match &trace.names[target] {
        "" => String::new(),
        name if name.starts_with("fd ") => format!(" {preposition} {name}"),
        name if name.starts_with('/') => format!(" {preposition} “{}”", shortened(name, 90)),
        name => format!(" {preposition} {}", quoted(name)),
    }
}

/// The program's name in a command line or in a path.
fn program(trace: &Trace, command: NameId) -> &str {
    trace.names[command].split(' ').next().and_then(|path| path.rsplit('/').next()).unwrap_or_default()
}
