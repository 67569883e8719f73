//! How busy was each thread?

pub mod rules;

use itertools::Itertools;
use tracedrop_report::{Block, Column, Table, Unit, cells};
use tracedrop_trace::{Nanos, Span, SpanId, TimeRange, Track, TrackId, TrackKind};

use super::timeline;
use crate::derived::call_sites::active_times;
use crate::derived::{BusyTime, TimeIndex};
use crate::producers::Role;
use crate::stats::Buckets;
use crate::topic::SectionSpec;
use crate::wording::{id_cell, process_name, thread_key, thread_name};
use crate::{Analyzer, Context};

pub const SECTION: SectionSpec = SectionSpec::new("threads", "Threads", Analyzer::has_thread_spans, blocks);

pub const TABLE: &str = "threads.busy";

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
        Column::time("active", "Active")
            .help("Time in work, asleep or blocked on input or output. Waits for other threads do not count."),
        Column::time("elapsed", "In spans")
            .help("The outermost spans that record CPU time and lie wholly inside the range."),
        Column::time("cpu", "On a CPU").help("The CPU time of those spans."),
        Column::text("key", "Key").hidden(),
    ];
    let (busy, time_index) = (BusyTime::of(context), TimeIndex::of(context));
    let active = active_times(context);
    let has_gpu_work = context.grouping().groups.iter().any(|group| group.role == Role::Gpu);
    let row = |(id, thread): (TrackId, &Track)| {
        let (groups, count) = (context.grouping().on(thread), spans_in_range(context, time_index, id));
        let is_stream = has_gpu_work
            && trace.spans.around(thread, context.range).any(|(id, span)| groups.role(id, span) == Role::Gpu);
        let busy = busy.threads.binary_search_by_key(&id, |it| it.id).map_or(Nanos::ZERO, |at| busy.threads[at].time);
        let active = active.as_ref().map(|times| times.get(&id).copied().unwrap_or(0));
        let [pid, tid] = [thread.key.pid, thread.key.tid].map(|id| id_cell(&trace.names[id]));
        let (elapsed, cpu) = cpu_use(context, thread).unzip();
        let (name, process, key) = (thread_name(trace, thread), process_name(trace, thread), thread_key(trace, thread));
        (count > 0).then(|| {
            (
                is_stream,
                cells![name, process, pid, tid, count, busy.0, context.share(busy.0), active, elapsed, cpu, key],
            )
        })
    };
    let mut rows = trace.tracks_of(TrackKind::Thread).filter_map(row).into_group_map();
    let mut table = |id, title, is_stream| {
        let table = Table::new(id, title, columns.clone()).with_rows(rows.remove(&is_stream).unwrap_or_default());
        Block::from(table.without_unrecorded(&["active", "elapsed", "cpu"]).ranked_by("busy"))
    };
    let tables =
        [table(TABLE, "Threads by busy time", false), table("threads.streams", "GPU streams by busy time", true)];
    tables.into()
}

fn spans_in_range(context: Context<'_>, time_index: &TimeIndex, id: TrackId) -> usize {
    let (thread, range) = (context.trace.track(id), context.range);
    let groups = context.grouping().on(thread);
    let counts = |&(id, span): &(SpanId, &Span)| groups.role(id, span).is_shown() && range.clip(span.range()).is_some();
    let around = |range| context.trace.spans.around(thread, range).filter(counts);
    let Some(thread_index) = time_index.on(context, id, Buckets::new(range, 1)) else { return around(range).count() };
    let ending_at_start = around(TimeRange::at(range.start)).filter(|(_, span)| span.end() == range.start);
    let ending_later = around(TimeRange::at(range.end)).filter(|(_, span)| span.end() >= range.end);
    ending_at_start.count() + thread_index.ends_inside() + ending_later.count()
}

/// The elapsed time and the CPU time of a thread's outermost busy spans that record both. A span that the range cuts
/// does not say when it ran, so the spans inside it stand in.
fn cpu_use(context: Context<'_>, thread: &Track) -> Option<(i128, i128)> {
    let (spans, groups, mut sums, mut until) = (&context.trace.spans, context.grouping().on(thread), None, Nanos::ZERO);
    spans.has_cpu_times().then_some(())?;
    spans.around(thread, context.range).for_each(|(id, span)| {
        let is_inside = context.range.clip(span.range()) == Some(span.range());
        let counts = span.start >= until && groups.role(id, span).is_busy() && is_inside;
        if let Some(time) = spans.cpu_time(id).filter(|_| counts) {
            let (elapsed, cpu) = sums.get_or_insert((0, 0));
            (*elapsed, *cpu, until) = (*elapsed + i128::from(span.duration.0), *cpu + i128::from(time.0), span.end());
        }
    });
    sums
}
