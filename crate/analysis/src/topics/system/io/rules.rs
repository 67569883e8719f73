//! Who writes most, reads most and calls most.

use std::cmp::Reverse;

use tracedrop_report::{Finding, Link, Tone, Unit, counted};
use tracedrop_trace::FileKind;

use super::charts::{SERIES, series_key};
use super::{ANALYSIS, tables};
use crate::Context;
use crate::derived::io_totals::{Flow, IoTotals, READ, ThreadIo, WRITE};
use crate::wording::{percent, quoted, thread_label};

/// A tracer that moves less than this share of the bytes needs no mention.
const NOTABLE_TRACER_SHARE: f64 = 0.05;

pub fn findings(context: Context<'_>) -> Vec<Finding> {
    let totals = IoTotals::of(context);
    let (tracers, others): (Vec<_>, Vec<_>) = totals.threads.iter().partition(|thread| thread.is_tracer);
    let threads = if others.is_empty() { &tracers } else { &others };
    let top = |side: usize, verb: &str, noun: &str, weight| {
        let (thread, share) = leader(threads, |thread| thread.flows[side].bytes)?;
        let Flow { bytes, calls } = thread.flows[side];
        let amount = format!(
            "{} ({} of bytes {noun}) in {}",
            Unit::Bytes.format(bytes as f64),
            percent(share),
            counted(calls, "call")
        );
        Some(finding(context, &totals, thread, format!("{verb} most: {amount}"), side, |flow| flow.bytes, weight))
    };
    let most_calls = leader(threads, |thread| thread.calls).map(|(thread, share)| {
        let side = if thread.flows[READ].calls > thread.flows[WRITE].calls { READ } else { WRITE };
        let amount = format!(
            "{} ({} of all), mostly {}",
            counted(thread.calls, "call"),
            percent(share),
            ["reads", "writes"][side]
        );
        finding(context, &totals, thread, format!("calls most: {amount}"), side, |flow| flow.calls, 0.992)
    });
    let tracer = tracer(context, &totals, &tracers).filter(|_| !others.is_empty());
    [top(WRITE, "writes", "written", 0.994), top(READ, "reads", "read", 0.993), most_calls, tracer]
        .into_iter()
        .flatten()
        .collect()
}

/// The thread with most of something, and its share.
fn leader<'a>(threads: &[&'a ThreadIo], amount: impl Fn(&ThreadIo) -> u64) -> Option<(&'a ThreadIo, f64)> {
    let leader = threads
        .iter()
        .copied()
        .max_by_key(|thread| (amount(thread), Reverse(thread.id)))
        .filter(|it| amount(it) > 0)?;
    Some((leader, amount(leader) as f64 / threads.iter().map(|thread| amount(thread) as f64).sum::<f64>()))
}

fn finding(
    context: Context<'_>,
    totals: &IoTotals,
    thread: &ThreadIo,
    claim: String,
    side: usize,
    amount: fn(Flow) -> u64,
    weight: f64,
) -> Finding {
    let mut text = format!("{} {claim}", thread_label(context.trace, context.trace.track(thread.id)));
    if let Some(size) = thread.usual_sizes[side] {
        text += &format!(", usually of {}", Unit::Bytes.format(size.into()));
    }
    let files = totals.file_rows(context.trace, Some(thread.id));
    if let Some(file) = files.iter().max_by_key(|file| amount(file.flows[side])) {
        let share = percent(amount(file.flows[side]) as f64 / amount(thread.flows[side]) as f64);
        let name = if file.kind == FileKind::Unknown { file.name.clone() } else { quoted(&file.name) };
        text += &format!("; {share} {} {name}", ["from", "to"][side]);
    }
    let link = match context.trace.io.iter().any(|log| log.has_times) {
        true => Link::to(ANALYSIS.id, "io.throughput").choosing(SERIES, series_key(context, thread.id, side)),
        false => Link::to(ANALYSIS.id, tables::BY_THREAD),
    };
    Finding { text: text + ".", weight, tone: Tone::Plain, link }
}

fn tracer(context: Context<'_>, totals: &IoTotals, tracers: &[&ThreadIo]) -> Option<Finding> {
    let all: u64 = totals.threads.iter().map(ThreadIo::bytes).sum();
    let share = tracers.iter().map(|thread| thread.bytes()).sum::<u64>() as f64 / all as f64;
    let name = quoted(&context.trace.names[context.trace.track(tracers.first()?.id).name?]);
    let text = format!(
        "The tracer itself ({name}) moves {} of all bytes. The other findings and their shares leave it out.",
        percent(share)
    );
    let link = Link::to(ANALYSIS.id, tables::BY_THREAD).filtered("tracer");
    (share >= NOTABLE_TRACER_SHARE).then_some(Finding { text, weight: 0.991, tone: Tone::Plain, link })
}
