//! The three tables that GC runs are exported as.

use std::io;

use crate::schema::export::Columns;
use crate::{Export, GcActivity, GcEvent, GcPhase, GcRun, RowWriter, Stage, Trace, Value, columns, values};

const RUN_COLUMNS: Columns = columns!(source: Text, run: Int, pid: Int);
const EVENT_COLUMNS: Columns = columns!(
    number: Int, activity: Text, name: Text, kind: Text, cause: Text, mode: Text, start_ns: Int, duration_ns: Int,
    cpu_ns: Int, heap_before: Int, heap_after: Int, heap_capacity: Int
);
const PHASE_COLUMNS: Columns = columns!(number: Int, name: Text, path: Text, mode: Text, duration_ns: Int, cpu_ns: Int);
const JOIN_COLUMNS: Columns = columns!(
    number: Int, heap: Int, tid: Int, stage: Text, is_background: Bool, is_leader: Bool, start_ns: Int,
    arrival_ns: Int, end_ns: Int
);

pub const EXPORTS: &[Export] = &[
    Export { name: "gc_events", columns: [RUN_COLUMNS, EVENT_COLUMNS], write_rows: write_events },
    Export { name: "gc_phases", columns: [RUN_COLUMNS, PHASE_COLUMNS], write_rows: write_phases },
    Export { name: "gc_joins", columns: [RUN_COLUMNS, JOIN_COLUMNS], write_rows: write_joins },
];

/// Each run, after the values of its leading columns.
fn runs(trace: &Trace) -> impl Iterator<Item = ([Value<'_>; 3], &GcRun)> {
    trace.gc.iter().zip(1i64..).map(|(run, number)| (values![trace.source_values(run.source)[0], number, run.pid], run))
}

fn write_events(trace: &Trace, out: &mut dyn RowWriter) -> io::Result<()> {
    for (leading, run) in runs(trace) {
        for GcEvent { activity, number, label, start, duration, cpu, heap } in run.events.iter() {
            let (activity, number) = match activity {
                GcActivity::Pause => ("pause", Some(number)),
                GcActivity::Cycle => ("cycle", Some(number)),
                GcActivity::Concurrent => ("concurrent", Some(number)),
                GcActivity::Stall => ("stall", None),
                GcActivity::Safepoint => ("safepoint", None),
            };
            let (mode, start) = (label.mode.map(|mode| mode.name()), run.range.map(|_| start));
            let [name, kind, cause] = [label.name, label.kind, label.cause].map(|name| &trace.names[name]);
            let [cpu, before, after, capacity] = [cpu, heap.before, heap.after, heap.capacity].map(|it| it.get());
            let own = values![number, activity, name, kind, cause, mode, start, duration, cpu, before, after, capacity];
            out.row(&leading, &own)?;
        }
    }
    Ok(())
}

fn write_phases(trace: &Trace, out: &mut dyn RowWriter) -> io::Result<()> {
    runs(trace).try_for_each(|(leading, run)| {
        run.phases.iter().try_for_each(|it| {
            let (path, mode) = (&trace.names[it.path], it.mode.map(|mode| mode.name()));
            let spelled = path.replace(GcPhase::SEPARATOR, " > ");
            out.row(&leading, &values![it.number, GcPhase::name_in(path), &*spelled, mode, it.elapsed(), it.cpu()])
        })
    })
}

fn write_joins(trace: &Trace, out: &mut dyn RowWriter) -> io::Result<()> {
    for (leading, run) in runs(trace) {
        for gc in run.joins.iter().flat_map(|log| &log.collections) {
            for (thread, stage) in gc.threads.iter().flat_map(|it| it.stages.iter().map(move |stage| (it, stage))) {
                let (name, &Stage { is_leader, start, arrival, end, .. }) = (stage.name(), stage);
                let (heap, tid, is_background) = (thread.heap, thread.tid, thread.is_background);
                let own = values![gc.number, heap, tid, &*name, is_background, is_leader, start, arrival, end];
                out.row(&leading, &own)?;
            }
        }
    }
    Ok(())
}
