//! How busy was each thread?

mod findings;

use itertools::Itertools;
use tracedrop_report::{Block, Column, Table, Unit, cells};
use tracedrop_trace::{Nanos, Track, TrackId, TrackKind};

use super::{Analysis, timeline};
use crate::busy::Busy;
use crate::producers::Role;
use crate::wording::{id_cell, process_name, thread_key, thread_name};
use crate::{Analyzer, Context, lens};

pub const ANALYSIS: Analysis =
    Analysis { findings: findings::findings, ..Analysis::new("threads", "Threads", applies, blocks) };

const TABLE: &str = "threads.busy";

pub fn applies(analyzer: &Analyzer) -> bool {
    analyzer.trace().tracks_of(TrackKind::Thread).any(|(_, thread)| !thread.spans.is_empty())
}

fn blocks(context: Context<'_>) -> Vec<Block> {
    let trace = context.trace;
    let columns = vec![
        Column::text("name", "Thread").linked(timeline::link(), timeline::THREADS, &["key"]),
        Column::text("process", "Process"),
        Column::new("pid", "pid", Unit::Id),
        Column::new("tid", "tid", Unit::Id),
        Column::count("count", "Spans").help("Finished spans that overlap the range."),
        Column::time("busy", "Busy")
            .help("Time in work spans. No moment counts twice; waits and wrappers do not count."),
        Column::new("busy_share", "Of the range", Unit::Share).help("Busy time as a share of the range."),
        Column::time("elapsed", "In spans").help("The outermost whole spans that record CPU time."),
        Column::time("cpu", "On a CPU").help("The CPU time of those spans."),
        Column::text("key", "Key").hidden(),
    ];
    let busy = context.memo(Busy::of);
    let row = |(id, thread): (TrackId, &Track)| {
        let (groups, mut count, mut is_stream) = (context.grouping().on(thread), 0usize, false);
        trace.spans.around(thread, context.range).for_each(|(id, span)| {
            let role = groups.role(id, span);
            count += usize::from(role.is_shown() && context.range.clip(span.range()).is_some());
            is_stream |= role == Role::Gpu;
        });
        let busy = busy.threads.binary_search_by_key(&id, |it| it.id).map_or(Nanos::ZERO, |at| busy.threads[at].time);
        let [pid, tid] = [thread.key.pid, thread.key.tid].map(|id| id_cell(&trace.names[id]));
        let (elapsed, cpu) = cpu_use(context, thread).unzip();
        let (name, process, key) = (thread_name(trace, thread), process_name(trace, thread), thread_key(trace, thread));
        (count > 0).then(|| {
            (is_stream, cells![name, process, pid, tid, count, busy.0, context.share(busy.0), elapsed, cpu, key])
        })
    };
    let mut rows = trace.tracks_of(TrackKind::Thread).filter_map(row).into_group_map();
    let mut table = |id, title, is_stream| {
        let table = Table::new(id, title, columns.clone()).with_rows(rows.remove(&is_stream).unwrap_or_default());
        Block::from(table.without_unrecorded(&["elapsed", "cpu"]).ranked_by("busy"))
    };
    let tables =
        [table(TABLE, "Threads by busy time", false), table("threads.streams", "GPU streams by busy time", true)];
    lens::reminder(context).into_iter().chain(tables).collect()
}

/// The elapsed time and the CPU time of a thread's outermost busy spans that record both.
fn cpu_use(context: Context<'_>, thread: &Track) -> Option<(i128, i128)> {
    let (spans, groups, mut sums, mut until) = (&context.trace.spans, context.grouping().on(thread), None, Nanos::ZERO);
    spans.has_cpu_times().then_some(())?;
    spans.around(thread, context.range).for_each(|(id, span)| {
        let counts =
            span.start >= until && groups.role(id, span).is_busy() && context.range.clip(span.range()).is_some();
        if let Some(time) = spans.cpu_time(id).filter(|_| counts) {
            let (elapsed, cpu) = sums.get_or_insert((0, 0));
            (*elapsed, *cpu, until) = (*elapsed + i128::from(span.duration.0), *cpu + i128::from(time.0), span.end());
        }
    });
    sums
}
