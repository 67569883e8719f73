//! Gives each GC run a track with one span per pause, so that pauses appear wherever spans do.

use crate::assemble::merge::PendingRows;
use crate::storage::span_rows::{SpanRow, SpanRows};
use crate::{FileOffset, Label, NameId, Nanos, TimeRange, Trace, Track, TrackKey, TrackKind};

pub fn add_pause_spans(trace: &mut Trace, pending: &mut Vec<PendingRows>) {
    let (category, name) = (trace.names.intern("gc"), trace.names.intern("GC pauses"));
    for (index, run) in trace.gc.iter().enumerate().filter(|(_, run)| run.range.is_some()) {
        let (mut rows, mut previous) = (SpanRows::default(), None::<TimeRange>);
        run.pauses().for_each(|(position, pause)| {
            let mut range = pause.range();
            // Log times are rounded, so a pause can seem to start before the last one has ended.
            if let Some(TimeRange { end, .. }) = previous
                && range.start < end
                && end + pause.duration <= Nanos::LIMIT
            {
                range = TimeRange { start: end, end: end + pause.duration };
            }
            previous = Some(range);
            let label = trace.labels.intern(Label { name: pause.label.kind, category });
            let file_offset = FileOffset::new(run.source_of(position), 0);
            rows.push(SpanRow { start: range.start, end: range.end, file_offset, label, cpu_row: 0 });
        });
        let pid = run.pid.map_or(NameId::default(), |pid| trace.names.intern(&pid.to_string()));
        trace.tracks.push(Track {
            is_nested: true,
            is_gc_pauses: true,
            source: trace.sources[run.source.index()].group,
            key: TrackKey { kind: TrackKind::Thread, pid, tid: trace.names.intern(&format!("gc{}", index + 1)) },
            name: Some(name),
            process_name: Some(trace.names.intern(if run.joins.is_some() && !run.name.is_empty() {
                &run.name
            } else {
                run.runtime.title
            })),
            sort_index: (0, 0),
            spans: 0..0,
        });
        pending.push(PendingRows { spans: rows.into_sorted_blocks().collect(), ..PendingRows::default() });
    }
}
