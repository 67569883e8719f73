//! Who did the I/O?

pub mod charts;
mod rules;
pub mod tables;

use itertools::Itertools;
use tracedrop_report::{Block, Choice, Control, Query, Report, Unit};
use tracedrop_trace::{ARCHITECTURES, IoLog, Trace};

use crate::blocks::{Matching, Ranked, Ranking, losses};
use crate::derived::{CallTotals, IoTotals, ThreadIo, io_totals};
use crate::grouping::normalized;
use crate::stats::Scale;
use crate::topic::{SectionSpec, Topic};
use crate::wording::{thread_label, thread_name};
use crate::{Analyzer, Context};

pub const TOPIC: Topic = Topic { rankings, saved_rankings, ..Topic::new(&[SECTION], rules::RULES) };

pub const SECTION: SectionSpec =
    SectionSpec { overview: charts::overview, ..SectionSpec::new("io", "I/O", applies, blocks) };

const ARCHITECTURE: &str = "io.architecture";

pub fn applies(analyzer: &Analyzer) -> bool {
    analyzer.trace().io.iter().any(|log| log.has_calls || log.is_summary || log.unattributed_events > 0)
}

/// The architecture that the user wants numbered calls to be named by. The files must be read with it.
pub fn chosen_architecture(query: &Query) -> Option<&'static str> {
    ARCHITECTURES.into_iter().find(|&name| Some(name) == query.choice(ARCHITECTURE))
}

fn thread_title(trace: &Trace, thread: &ThreadIo) -> String {
    thread_label(trace, trace.track(thread.id)) + if thread.is_tracer { " · tracer" } else { "" }
}

pub fn advice(trace: &Trace) -> String {
    trace.io.iter().map(|log| log.to_record).unique().join(" or ")
}

/// Whether the trace is a kernel's, and has no system calls.
pub fn lacks_calls(context: Context<'_>) -> bool {
    !context.trace.io.is_empty() && !applies(context.analyzer)
}

/// What stands in for the section in a kernel trace that has no system calls.
pub fn absence(context: Context<'_>) -> Vec<Block> {
    if !lacks_calls(context) {
        return Vec::new();
    }
    let text =
        format!("This trace has no system calls, so it cannot show I/O. To record them: {}", advice(context.trace));
    vec![Block::note(text), tables::by_thread(context.trace, &IoTotals::default()).into()]
}

fn blocks(context: Context<'_>) -> Vec<Block> {
    let (trace, totals) = (context.trace, IoTotals::of(context));
    let mut blocks = losses::beside_numbers(trace);
    blocks.extend(architecture(trace));
    blocks.extend(shortcoming(trace, &totals).map(Block::warning));
    if trace.io.iter().any(|log| log.has_calls || log.unattributed_events > 0) {
        let mut summary = tables::summary(context, &totals);
        let is_unknown = !trace.io.iter().any(|log| log.has_calls);
        summary
            .columns
            .iter_mut()
            .filter(|it| is_unknown && it.id != "unattributed_events")
            .for_each(|it| it.hidden = true);
        blocks.push(summary.into());
    }
    if !totals.threads.is_empty() {
        blocks.push(Block::note(
            "These are bytes through system calls, to files, pipes, sockets and the page cache alike, not disk traffic. \
             mmap, io_uring and aio do not show.",
        ));
        if trace.io.iter().any(|log| log.has_times) {
            blocks.extend(charts::blocks(context, &totals));
        }
    }
    blocks.push(tables::by_thread(trace, &totals).into());
    blocks.extend(tables::by_file(context, &totals));
    let calls = CallTotals::of(context);
    let (by_calls, by_process) = (tables::by_calls(trace, &totals), tables::by_process(trace, &totals));
    let (failures, syncs) = (tables::failures(trace, &calls), tables::syncs(trace, &calls));
    blocks.extend([by_calls, by_process, failures, syncs, tables::slowest(trace, &totals)].map(Block::from));
    if trace.io.iter().any(|log| !log.calls.is_empty() && log.files.is_empty()) {
        blocks.push(Block::note(
            "This tracer records no paths, so there is no table of files. strace -y and LTTng record them.",
        ));
    }
    blocks
}

fn architecture(trace: &Trace) -> Vec<Block> {
    let Some(assumed) = trace.io.iter().find_map(|log| log.architecture) else { return Vec::new() };
    let options = ARCHITECTURES.map(|name| Choice::new(name, name)).into();
    let control = Control::one(ARCHITECTURE, "Architecture", options, &Query::default());
    let text = format!(
        "Calls are recorded by number, and the trace does not say on which architecture. They are read as those of {assumed}."
    );
    vec![Block::note(text), Control { chosen: vec![assumed.to_owned()], ..control }.into()]
}

fn shortcoming(trace: &Trace, totals: &IoTotals) -> Option<String> {
    let any = |test: fn(&IoLog) -> bool| trace.io.iter().any(test);
    let text = match () {
        () if any(|log| log.is_summary) => "This is only strace's summary (-c), which counts calls and not bytes.",
        () if any(|log| !log.has_calls && log.unattributed_events > 0) => {
            "The calls cannot be told apart by thread, because the trace has neither sched_switch nor a tid context."
        }
        () if !any(|log| !log.calls.is_empty()) => "The trace has system calls, but no finished read or write.",
        () if totals.threads.is_empty() => return Some("No read or write falls in this range.".to_owned()),
        () if any(|log| log.has_calls && !log.has_times) => {
            "The calls have no times, so there are totals but no rates."
        }
        () if any(|log| log.has_calls && !log.has_durations) => {
            "Most calls have no duration, so their bytes are drawn at their start."
        }
        () => return None,
    };
    Some(format!("{text} To record more, run “{}”.", advice(trace)))
}

/// Ids differ from run to run, so threads go by their names and files by their folded paths.
fn rankings(context: Context<'_>) -> Vec<Ranking> {
    let (trace, totals) = (context.trace, IoTotals::of(context));
    let row = |name, [read, write]: [io_totals::Flow; 2]| {
        Ranked::new(name, read.calls + write.calls, (read.bytes + write.bytes).into())
    };
    let threads = totals.threads.iter().filter(|thread| !thread.is_tracer).map(|thread| {
        let main_side = usize::from(thread.flows[1].bytes > thread.flows[0].bytes);
        Ranked {
            median: thread.median_sizes[main_side],
            ..row(thread_name(trace, trace.track(thread.id)), thread.flows)
        }
    });
    let files = totals.file_rows(trace, None).into_iter().map(|file| row(normalized(&file.name), file.flows));
    byte_rankings(threads.collect(), files.collect())
}

fn saved_rankings(report: &Report) -> Vec<Ranking> {
    let rows = |table| {
        let calls = |column| Ranked::of_saved(report, table, ["name", "bytes", column], Scale::whole(Unit::Bytes));
        let both = calls("reads")?.into_iter().zip(calls("writes")?);
        Some(both.map(|(reads, writes)| Ranked { count: reads.count + writes.count, ..reads }).collect::<Vec<_>>())
    };
    let files = ["io.files", "io.pipes", "io.sockets", "io.other_descriptors"].into_iter().filter_map(rows).flatten();
    let files = files.map(|row| Ranked { name: normalized(&row.name), ..row });
    rows(tables::BY_THREAD).map_or(Vec::new(), |threads| byte_rankings(threads, files.collect()))
}

fn byte_rankings(threads: Vec<Ranked>, files: Vec<Ranked>) -> Vec<Ranking> {
    let ranking = |id, title, noun, matching, rows| Ranking {
        amount: ("bytes", "Bytes", Scale::whole(Unit::Bytes)),
        matching,
        ..Ranking::of_times(id, title, noun, rows)
    };
    vec![
        ranking(tables::BY_THREAD, "I/O by thread", "Thread", Matching::Thread, threads),
        ranking("io.files", "I/O by file", "File", Matching::Path, files),
    ]
}
