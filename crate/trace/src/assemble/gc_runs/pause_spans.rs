//! Gives each GC run a track with one span per pause, so that pauses appear wherever spans do.

use crate::{FileOffset, Label, NameId, Nanos, TimeRange, Trace, Track, TrackKey, TrackKind};

/// Pauses follow each other, so their spans need no sorting and no nesting.
#[inline(never)]
pub fn add_pause_spans(trace: &mut Trace) {
    let (category, name) = (trace.names.intern("gc"), trace.names.intern("GC pauses"));
    for (index, run) in trace.gc.iter().enumerate().filter(|(_, run)| run.range.is_some()) {
        let (first, mut previous_end) = (trace.spans.len(), Nanos(i64::MIN));
        run.pauses().for_each(|(position, pause)| {
            // Log times are rounded, so a pause can seem to start before the last one has ended.
            let start = pause.start.max(previous_end);
            previous_end = (start + pause.duration).min(Nanos::LIMIT).max(start);
            let label = trace.labels.intern(Label { name: pause.label.kind, category });
            let file_offset = FileOffset::new(run.source_of(position), 0);
            trace.spans.push_packed(TimeRange { start, end: previous_end }, label, file_offset);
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
            spans: first..trace.spans.len(),
        });
    }
}
