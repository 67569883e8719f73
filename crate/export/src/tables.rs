//! The exported tables. Their names and columns are a public interface.

use parquet::errors::Result;
use tracedrop_analysis::{Analyzer, problem_summaries};
use tracedrop_trace::{Clock, GcActivity, GcPhase, GcRun, InstantEvent, Nanos, SourceId, Trace, Track, TrackKind};

use crate::writer::{Value, Writer};

pub struct Table {
    pub name: &'static str,
    /// As [`Writer::new`] takes them.
    pub columns: [&'static str; 2],
    pub rows: fn(&Analyzer, &mut Writer<'_>) -> Result<()>,
}

const FILE: &str = "source";
const TRACK: &str = "source pid process tid thread";
const RUN: &str = "source run:int pid:int";

pub const TABLES: &[Table] = &[
    Table { name: "sources", columns: [FILE, "format events:int origin_ns:int unix_origin_ns:int"], rows: sources },
    Table {
        name: "spans",
        columns: [
            TRACK,
            "id:int parent_id:int name category start_ns:int duration_ns:int self_ns:int cpu_ns:int is_async:bool is_summary:bool",
        ],
        rows: spans,
    },
    Table {
        name: "unfinished",
        columns: [TRACK, "name category time_ns:int"],
        rows: |it, out| instants(it.trace(), it.trace().unfinished.iter(), out),
    },
    Table {
        name: "instants",
        columns: [TRACK, "name category time_ns:int"],
        rows: |it, out| instants(it.trace(), it.trace().instants.iter(), out),
    },
    Table { name: "counters", columns: [TRACK, "name series time_ns:int value:float"], rows: counters },
    Table { name: "events", columns: [FILE, "name time_ns:int"], rows: events },
    Table { name: "messages", columns: [FILE, "sender:int receiver:int time_ns:int bytes:int"], rows: messages },
    Table {
        name: "io",
        columns: [TRACK, "call direction file file_kind error start_ns:int duration_ns:int bytes:int"],
        rows: io,
    },
    Table {
        name: "switches",
        columns: [TRACK, "priority:int cpu:int time_ns:int old_tid old_thread old_priority:int is_preemption:bool"],
        rows: switches,
    },
    Table {
        name: "gc_events",
        columns: [
            RUN,
            "number:int activity name kind cause mode start_ns:int duration_ns:int cpu_ns:int heap_before:int heap_after:int heap_capacity:int",
        ],
        rows: gc_events,
    },
    Table {
        name: "gc_phases",
        columns: [RUN, "number:int name path mode duration_ns:int cpu_ns:int"],
        rows: gc_phases,
    },
    Table {
        name: "gc_joins",
        columns: [
            RUN,
            "number:int heap:int tid:int stage is_background:bool is_leader:bool start_ns:int arrival_ns:int end_ns:int",
        ],
        rows: gc_joins,
    },
    Table { name: "problems", columns: [FILE, "kind severity count:int message"], rows: problems },
];

macro_rules! values {
    ($($value:expr),* $(,)?) => { [$(Value::from($value)),*] };
}

fn file(trace: &Trace, source: SourceId) -> [Value<'_>; 1] {
    values![&*trace.sources[source.index()].name]
}

fn track<'a>(trace: &'a Trace, track: &Track, source: SourceId) -> [Value<'a>; 5] {
    let [process, thread] = [track.process_name, track.name.filter(|_| track.key.kind == TrackKind::Thread)];
    let [pid, process, tid, thread] =
        [Some(track.key.pid), process, Some(track.key.tid), thread].map(|name| name.map(|name| &trace.names[name]));
    values![file(trace, source)[0], pid, process, tid, thread]
}

fn runs(trace: &Trace) -> impl Iterator<Item = ([Value<'_>; 3], &GcRun)> {
    trace.gc.iter().enumerate().map(|(index, run)| (values![file(trace, run.source)[0], index + 1, run.pid], run))
}

fn sources(analyzer: &Analyzer, out: &mut Writer<'_>) -> Result<()> {
    analyzer.trace().sources.iter().try_for_each(|source| {
        let unix_origin = match source.clock {
            Clock::Own => None,
            Clock::Wall(base) | Clock::Machine(base) => base.0.checked_add(source.origin.0),
        };
        out.row(&values![&*source.name], &values![source.format, source.events, source.origin, unix_origin])
    })
}

fn spans(analyzer: &Analyzer, out: &mut Writer<'_>) -> Result<()> {
    let trace = analyzer.trace();
    for on in &trace.tracks {
        let mut self_times: Vec<Nanos> = trace.spans.on(on).map(|(_, span)| span.duration).collect();
        for (parent, span) in trace.spans.on(on).filter_map(|(_, span)| Some((span.parent()?, span))) {
            self_times[parent.index() - on.spans.start] -= span.duration;
        }
        let is_async = on.key.kind == TrackKind::Async;
        for ((id, span), self_time) in trace.spans.on(on).zip(self_times) {
            // An empty name is still a name to group by.
            let (name, parent) = (Value::Text(trace.name_of(span.label)), span.parent().map(|parent| parent.index()));
            let (category, self_time, cpu) =
                (trace.category_of(span.label), (!is_async).then_some(self_time), trace.spans.cpu_time(id));
            let rest = values![
                id.index(),
                parent,
                name,
                category,
                span.start,
                span.duration,
                self_time,
                cpu,
                is_async,
                analyzer.is_summary(on, id)
            ];
            out.row(&track(trace, on, trace.spans.file_offset(id).source()), &rest)?;
        }
    }
    Ok(())
}

fn instants<'a>(
    trace: &Trace,
    mut instants: impl Iterator<Item = &'a InstantEvent>,
    out: &mut Writer<'_>,
) -> Result<()> {
    instants.try_for_each(|it| {
        let rest = values![trace.name_of(it.label), trace.category_of(it.label), it.time];
        out.row(&track(trace, trace.track(it.track), it.file_offset.source()), &rest)
    })
}

fn counters(analyzer: &Analyzer, out: &mut Writer<'_>) -> Result<()> {
    let trace = analyzer.trace();
    trace.counters.iter().try_for_each(|counter| {
        let (on, name, series) = (trace.track(counter.track), &trace.names[counter.name], &trace.names[counter.series]);
        let first = track(trace, on, on.source);
        counter.samples.iter().try_for_each(|&(time, value)| out.row(&first, &values![name, series, time, value]))
    })
}

fn events(analyzer: &Analyzer, out: &mut Writer<'_>) -> Result<()> {
    let trace = analyzer.trace();
    trace.events.iter().try_for_each(|events| {
        let mut times = events.times.iter().copied().map(Some).chain((0..events.untimed).map(|_| None));
        times.try_for_each(|time| out.row(&file(trace, events.source), &values![&trace.names[events.name], time]))
    })
}

fn messages(analyzer: &Analyzer, out: &mut Writer<'_>) -> Result<()> {
    analyzer.trace().mpi.iter().try_for_each(|log| {
        let first = file(analyzer.trace(), log.source);
        log.messages.iter().try_for_each(|it| out.row(&first, &values![it.sender, it.receiver, it.time, it.bytes]))
    })
}

/// A call that both reads and writes has a row for each.
fn io(analyzer: &Analyzer, out: &mut Writer<'_>) -> Result<()> {
    let trace = analyzer.trace();
    for (log, call) in trace.io.iter().flat_map(|log| log.calls.iter().map(move |call| (log, call))) {
        let route = log.routes[call.route as usize];
        let ends = [("read", route.read), ("write", route.written)].into_iter().filter(|(_, file)| file.is_some());
        let (start, duration) =
            (log.has_times.then_some(call.range.start), log.has_durations.then(|| call.range.length()));
        for (direction, file) in ends.chain(route.read.or(route.written).is_none().then_some(("sync", None))) {
            let file = file.and_then(|file| log.files.get(file.index()));
            let (path, kind) = file.map(|file| (&trace.names[file.name], file.kind.name())).unzip();
            let rest = values![
                trace.name_of(route.label),
                direction,
                path,
                kind,
                &trace.names[route.error],
                start,
                duration,
                call.bytes
            ];
            out.row(&track(trace, trace.track(route.thread), log.source), &rest)?;
        }
    }
    Ok(())
}

fn switches(analyzer: &Analyzer, out: &mut Writer<'_>) -> Result<()> {
    let trace = analyzer.trace();
    trace.switches.iter().try_for_each(|it| {
        let [new, [.., tid, thread]] = [it.new, it.old].map(|id| track(trace, trace.track(id), trace.track(id).source));
        out.row(&new, &values![it.new_priority, it.cpu, it.time, tid, thread, it.old_priority, it.is_preemption])
    })
}

fn gc_events(analyzer: &Analyzer, out: &mut Writer<'_>) -> Result<()> {
    for (first, run) in runs(analyzer.trace()) {
        for event in run.events.iter() {
            let (activity, number) = match event.activity {
                GcActivity::Pause => ("pause", Some(event.number)),
                GcActivity::Cycle => ("cycle", Some(event.number)),
                GcActivity::Concurrent => ("concurrent", Some(event.number)),
                GcActivity::Stall => ("stall", None),
                GcActivity::Safepoint => ("safepoint", None),
            };
            let (label, heap, start) = (event.label, event.heap, run.range.map(|_| event.start));
            let [name, kind, cause] = [label.name, label.kind, label.cause].map(|name| &analyzer.trace().names[name]);
            let [cpu, before, after, capacity] = [event.cpu, heap.before, heap.after, heap.capacity].map(|it| it.get());
            let mode = label.mode.map(|mode| mode.name());
            out.row(
                &first,
                &values![
                    number,
                    activity,
                    name,
                    kind,
                    cause,
                    mode,
                    start,
                    event.duration,
                    cpu,
                    before,
                    after,
                    capacity
                ],
            )?;
        }
    }
    Ok(())
}

fn gc_phases(analyzer: &Analyzer, out: &mut Writer<'_>) -> Result<()> {
    runs(analyzer.trace()).try_for_each(|(first, run)| {
        run.phases.iter().try_for_each(|it| {
            let (path, mode) = (&analyzer.trace().names[it.path], it.mode.map(|mode| mode.name()));
            let spelled = path.replace(GcPhase::SEPARATOR, " > ");
            out.row(&first, &values![it.number, GcPhase::name_in(path), &*spelled, mode, it.elapsed(), it.cpu()])
        })
    })
}

fn gc_joins(analyzer: &Analyzer, out: &mut Writer<'_>) -> Result<()> {
    for (first, run) in runs(analyzer.trace()) {
        for gc in run.joins.iter().flat_map(|log| &log.collections) {
            for (thread, it) in gc.threads.iter().flat_map(|thread| thread.stages.iter().map(move |it| (thread, it))) {
                let (name, heap, tid) = (it.name(), thread.heap, thread.tid);
                out.row(
                    &first,
                    &values![
                        gc.number,
                        heap,
                        tid,
                        &*name,
                        thread.is_background,
                        it.is_leader,
                        it.start,
                        it.arrival,
                        it.end
                    ],
                )?;
            }
        }
    }
    Ok(())
}

fn problems(analyzer: &Analyzer, out: &mut Writer<'_>) -> Result<()> {
    problem_summaries(analyzer.trace()).iter().try_for_each(|it| {
        let source = it.file.as_deref().unwrap_or(&analyzer.trace().sources[0].name);
        out.row(&values![source], &values![&*it.kind, &*it.severity, it.count, &*it.message])
    })
}
