//! The exported tables that assembling and the analysis make. All other tables describe their own export.

use std::io;

use tracedrop_analysis::{Analyzer, problem_summaries};
use tracedrop_trace::{Clock, Export, RowWriter, SOURCE_COLUMNS, TRACK_COLUMNS, TrackKind, Value, columns, values};

pub const EXPORTS: &[Export<Analyzer>] = &[
    Export {
        name: "sources",
        columns: [SOURCE_COLUMNS, columns!(format: Text, events: Int, origin_ns: Int, unix_origin_ns: Int)],
        write_rows: write_sources,
    },
    Export {
        name: "spans",
        columns: [
            TRACK_COLUMNS,
            columns!(id: Int, parent_id: Int, name: Text, category: Text, start_ns: Int, duration_ns: Int,
                self_ns: Int, cpu_ns: Int, is_async: Bool, is_summary: Bool),
        ],
        write_rows: write_spans,
    },
    Export {
        name: "problems",
        columns: [SOURCE_COLUMNS, columns!(kind: Text, severity: Text, count: Int, message: Text)],
        write_rows: write_problems,
    },
];

fn write_sources(analyzer: &Analyzer, out: &mut dyn RowWriter) -> io::Result<()> {
    analyzer.trace().sources.iter().try_for_each(|source| {
        let unix_origin = match source.clock {
            Clock::Own | Clock::Uptime => None,
            Clock::Wall(base) | Clock::Machine(base) => base.0.checked_add(source.origin.0),
        };
        out.row(&values![&*source.name], &values![source.format, source.events, source.origin, unix_origin])
    })
}

fn write_spans(analyzer: &Analyzer, out: &mut dyn RowWriter) -> io::Result<()> {
    let trace = analyzer.trace();
    for track in &trace.tracks {
        let is_async = track.key.kind == TrackKind::Async;
        for ((id, span), self_time) in trace.spans.on(track).zip(analyzer.self_times(track)) {
            // An empty name is still a name to group by.
            let (name, category) = (Value::Text(trace.name_of(span.label)), trace.category_of(span.label));
            let (row, parent) = (id.index(), span.parent().map(|parent| parent.index()));
            let (start, duration, self_time) = (span.start, span.duration, (!is_async).then_some(self_time));
            let (cpu, is_summary) = (trace.spans.cpu_time(id), analyzer.is_summary(track, id));
            let own = values![row, parent, name, category, start, duration, self_time, cpu, is_async, is_summary];
            out.row(&trace.track_values(track, trace.spans.file_offset(id).source()), &own)?;
        }
    }
    Ok(())
}

fn write_problems(analyzer: &Analyzer, out: &mut dyn RowWriter) -> io::Result<()> {
    problem_summaries(analyzer.trace()).iter().try_for_each(|it| {
        let source = it.file.as_deref().unwrap_or(&analyzer.trace().sources[0].name);
        out.row(&values![source], &values![&*it.kind, &*it.severity, it.count, &*it.message])
    })
}
