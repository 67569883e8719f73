//! How busy was each thread?

use tracedrop_report::{Block, Column, Table, Unit, cells};
use tracedrop_trace::{Nanos, Track, TrackKind};

use super::Analysis;
use crate::busy::for_each_busy_stretch;
use crate::producers::Role;
use crate::wording::{id_cell, process_name, thread_name};
use crate::{Analyzer, Context};

pub const ANALYSIS: Analysis = Analysis::new("threads", "Threads", applies, blocks);

fn applies(analyzer: &Analyzer) -> bool {
    analyzer.trace().tracks_of(TrackKind::Thread).any(|(_, thread)| !thread.spans.is_empty())
}

fn blocks(context: Context<'_>) -> Vec<Block> {
    let trace = context.trace;
    let columns = vec![
        Column::text("name", "Thread"),
        Column::text("process", "Process"),
        Column::new("pid", "pid", Unit::Id),
        Column::new("tid", "tid", Unit::Id),
        Column::count("count", "Spans").help("Finished spans that overlap the range."),
        Column::time("busy", "Busy")
            .help("Time in work spans. No moment counts twice; waits and wrappers do not count."),
        Column::new("busy_share", "Of the range", Unit::Share).help("Busy time as a share of the range."),
    ];
    let row = |thread: &Track| {
        let groups = context.subjects().on(thread);
        let spans = trace.spans.on(thread).filter(|(_, span)| groups.role(span) != Role::Summary);
        let count = spans.filter(|(_, span)| context.range.clip(span.range()).is_some()).count();
        let mut busy = Nanos::ZERO;
        for_each_busy_stretch(context, thread, |stretch| busy += stretch.length());
        let [pid, tid] = [thread.key.pid, thread.key.tid].map(|id| id_cell(&trace.names[id]));
        let share = busy.0 as f64 / context.range.length().0 as f64;
        (count > 0)
            .then(|| cells![thread_name(trace, thread), process_name(trace, thread), pid, tid, count, busy.0, share])
    };
    let rows = trace.tracks_of(TrackKind::Thread).filter_map(|(_, thread)| row(thread));
    vec![Table::new("threads.busy", "Threads by busy time", columns).with_rows(rows).ranked_by("busy").into()]
}
