//! Who writes most, reads most and calls most.

use std::cmp::Reverse;

use tracedrop_report::{Finding, Link, Unit, counted};
use tracedrop_trace::FileKind;

use super::charts::{SERIES, series_key};
use super::{SECTION, tables};
use crate::Context;
use crate::derived::{Flow, IoTotals, READ, ThreadIo, WRITE};
use crate::rule::{Rule, Severity};
use crate::wording::{percent, quoted, thread_label};

/// A tracer that moves less than this share of the bytes needs no mention.
const NOTABLE_TRACER_SHARE: f64 = 0.05;

pub const RULES: &[Rule] = &[
    Rule::new("io.top_writer", Severity::ByCost, |context| most_bytes(context, WRITE)),
    Rule::new("io.top_reader", Severity::ByCost, |context| most_bytes(context, READ)),
    Rule::new("io.top_caller", Severity::ByCost, most_calls),
    Rule::new("io.tracer", Severity::ByCost, tracer),
];

fn most_bytes(context: Context<'_>, side: usize) -> Option<Finding> {
    let totals = IoTotals::of(context);
    let (thread, share) = leader(&totals, |thread| thread.flows[side].bytes)?;
    let (Flow { bytes, calls }, (verb, noun)) = (thread.flows[side], [("reads", "read"), ("writes", "written")][side]);
    let (size, calls) = (Unit::Bytes.format(bytes as f64), counted(calls, "call"));
    let claim = format!("{verb} most: {size} ({} of bytes {noun}) in {calls}", percent(share));
    Some(finding(context, thread, claim, side, |flow| flow.bytes).with("bytes", bytes).with("share", share))
}

fn most_calls(context: Context<'_>) -> Option<Finding> {
    let totals = IoTotals::of(context);
    let (thread, share) = leader(&totals, |thread| thread.calls)?;
    let side = if thread.flows[READ].calls > thread.flows[WRITE].calls { READ } else { WRITE };
    let (calls, kind) = (counted(thread.calls, "call"), ["reads", "writes"][side]);
    let claim = format!("calls most: {calls} ({} of all), mostly {kind}", percent(share));
    Some(finding(context, thread, claim, side, |flow| flow.calls).with("calls", thread.calls).with("share", share))
}

/// The thread with the largest amount, and its share. The tracer's threads count only if there are no others.
fn leader(totals: &IoTotals, amount: impl Fn(&ThreadIo) -> u64) -> Option<(&ThreadIo, f64)> {
    let has_only_tracers = totals.threads.iter().all(|thread| thread.is_tracer);
    let threads = totals.threads.iter().filter(|thread| thread.is_tracer == has_only_tracers);
    let leader =
        threads.clone().max_by_key(|thread| (amount(thread), Reverse(thread.id))).filter(|it| amount(it) > 0)?;
    Some((leader, amount(leader) as f64 / threads.map(|thread| amount(thread) as f64).sum::<f64>()))
}

fn finding(context: Context<'_>, thread: &ThreadIo, claim: String, side: usize, amount: fn(Flow) -> u64) -> Finding {
    let label = thread_label(context.trace, context.trace.track(thread.id));
    let mut text = format!("{label} {claim}");
    if let Some(size) = thread.median_sizes[side] {
        text += &format!(", with a median size of {}", Unit::Bytes.format(size as f64));
    }
    let files = IoTotals::of(context).file_rows(context.trace, Some(thread.id));
    let top_file = files.iter().max_by_key(|file| amount(file.flows[side]));
    if let Some(file) = top_file {
        let share = percent(amount(file.flows[side]) as f64 / amount(thread.flows[side]) as f64);
        let name = if file.kind == FileKind::Unknown { file.name.clone() } else { quoted(&file.name) };
        text += &format!("; {share} {} {name}", ["from", "to"][side]);
    }
    let link = match context.trace.io.iter().any(|log| log.has_times) {
        true => Link::to(SECTION.id, "io.throughput").choosing(SERIES, series_key(context, thread.id, side)),
        false => Link::to(SECTION.id, tables::BY_THREAD),
    };
    let finding =
        Finding::new("", text + ".", link).with("thread", label).with("median_size", thread.median_sizes[side]);
    finding.with("file", top_file.map(|file| &*file.name))
}

fn tracer(context: Context<'_>) -> Option<Finding> {
    let totals = IoTotals::of(context);
    let tracers: Vec<_> = totals.threads.iter().filter(|thread| thread.is_tracer).collect();
    let all: u64 = totals.threads.iter().map(ThreadIo::bytes).sum();
    let share = tracers.iter().map(|thread| thread.bytes()).sum::<u64>() as f64 / all as f64;
    let name = quoted(&context.trace.names[context.trace.track(tracers.first()?.id).name?]);
    let text = format!(
        "The tracer itself ({name}) moves {} of all bytes. The other findings and their shares leave it out.",
        percent(share)
    );
    let link = Link::to(SECTION.id, tables::BY_THREAD).filtered("tracer");
    (share >= NOTABLE_TRACER_SHARE && tracers.len() < totals.threads.len())
        .then(|| Finding::new("", text, link).with("share", share))
}
