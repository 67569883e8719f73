//! Who moves the most bytes, and where to?

use std::cmp::Reverse;

use tracedrop_report::{Finding, Link, Unit, counted};
use tracedrop_trace::FileKind;

use super::charts::{SERIES, series_key};
use super::{SECTION, tables};
use crate::Context;
use crate::derived::{FileRow, Flow, IoTotals, READ, ThreadIo, WRITE};
use crate::rule::{Rule, Severity};
use crate::wording::{percent, quoted, thread_label};

/// A tracer that moves less than this share of the bytes needs no mention.
const NOTABLE_TRACER_SHARE: f64 = 0.05;
/// A program reads about this much merely to start.
const MIN_READ_BYTES: u64 = 1 << 20;
/// So many reads and writes without any exit show that exits were not recorded.
const MIN_UNFINISHED: u64 = 100;

pub const RULES: &[Rule] = &[
    Rule::new("data.no_calls", Severity::MissingData, no_calls).fires_when(|| {
        format!(
            "The file is only strace's summary, or its system calls cannot be told apart by thread. The rule also fires if \
             {MIN_UNFINISHED} reads and writes begin, and none ends."
        )
    }).replacing(&["calls.healthy"]),
    Rule::new("io.top_writer", Severity::ByCost, |context| most_bytes(context, WRITE))
        .fires_when(|| condition("writes at least as many bytes as any thread reads")),
    Rule::new("io.top_reader", Severity::ByCost, |context| most_bytes(context, READ)).fires_when(|| {
        condition(&format!(
            "reads at least {}, and more than any thread writes",
            Unit::Bytes.format(MIN_READ_BYTES as f64)
        ))
    }),
];

fn no_calls(context: Context<'_>) -> Option<Finding> {
    let has_calls = context
        .trace
        .io
        .iter()
        .any(|log| log.has_calls && (!log.calls.is_empty() || log.unfinished_calls < MIN_UNFINISHED));
    let text = super::shortcoming(context.trace, &IoTotals::of(context)).filter(|_| !has_calls)?;
    Some(Finding::new("The system calls cannot be judged.", text, Link::to_section(SECTION.id)).warning())
}

fn condition(claim: &str) -> String {
    format!(
        "A thread {claim}. The finding names the thread's main file and main peer, and does not warn. A tracer's own threads are left out."
    )
}

fn most_bytes(context: Context<'_>, side: usize) -> Option<Finding> {
    let totals = IoTotals::of(context);
    // The tracer's threads count only if there are no others.
    let has_only_tracers = totals.threads.iter().all(|thread| thread.is_tracer);
    let threads = totals.threads.iter().filter(|thread| thread.is_tracer == has_only_tracers);
    let leader = |side: usize| threads.clone().max_by_key(|thread| (thread.flows[side].bytes, Reverse(thread.id)));
    let (thread, rival) = (leader(side)?, leader(1 - side)?.flows[1 - side].bytes);
    let Flow { bytes, calls } = thread.flows[side];
    if bytes < [MIN_READ_BYTES, 1][side] || (bytes, side) < (rival, 1 - side) {
        return None;
    }
    let share = bytes as f64 / threads.clone().map(|thread| thread.flows[side].bytes as f64).sum::<f64>();
    let (label, (verb, participle)) =
        (thread_label(context.trace, context.trace.track(thread.id)), [("reads", "read"), ("writes", "written")][side]);
    let (size, calls) = (Unit::Bytes.format(bytes as f64), counted(calls, "call"));
    let mut text = format!("{label} {verb} {size} in {calls}, which is {} of all bytes {participle}.", percent(share));
    let files = totals.file_rows(context.trace, Some(thread.id));
    let top = |wanted: fn(&&FileRow) -> bool| {
        files.iter().filter(wanted).filter(|it| it.flows[side].bytes > 0).max_by_key(|it| it.flows[side].bytes)
    };
    let (top_file, top_peer) = (top(|_| true), top(|file| file.kind == FileKind::Socket && file.name.contains('.')));
    let places = [top_file, top_peer.filter(|_| top_file.is_some_and(|file| file.kind != FileKind::Socket))];
    for (file, lead) in places.into_iter().flatten().zip(["Of that,", "Over the network,"]) {
        let name = if file.kind == FileKind::Unknown { file.name.clone() } else { quoted(&file.name) };
        let size = Unit::Bytes.format(file.flows[side].bytes as f64);
        text += &format!(" {lead} {size} {} {name}.", ["comes from", "goes to"][side]);
    }
    let counted_bytes = threads.map(ThreadIo::bytes).sum::<u64>() as f64;
    let tracer_share = 1.0 - counted_bytes / totals.threads.iter().map(ThreadIo::bytes).sum::<u64>() as f64;
    if tracer_share >= NOTABLE_TRACER_SHARE {
        text += &format!(" The tracer's own threads move {} of all bytes, and are left out.", percent(tracer_share));
    }
    let link = match context.trace.io.iter().any(|log| log.has_times) {
        true => Link::to(SECTION.id, "io.throughput").choosing(SERIES, series_key(context, thread.id, side)),
        false => Link::to(SECTION.id, tables::BY_THREAD),
    };
    let finding = Finding::new(format!("{label} {verb} the most."), text, link).costing(bytes as f64 / counted_bytes);
    let finding =
        finding.with("thread", label).with("bytes", bytes).with("share", share).with("tracer_share", tracer_share);
    Some(finding.with("median_size", thread.median_sizes[side]).with("file", top_file.map(|file| &*file.name)))
}
