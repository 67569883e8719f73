//! Records each process as a run of the GC model.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tracedrop_trace::{
    Collection, Fragment, Gauge, GcActivity, GcEvent, GcLabel, GcMode, GcPhase, GcRun, GcRuntime, GcThread, Heap,
    JoinLog, Names, Nanos, ProblemKind, TimeRange,
};

use super::collections::{Gc, History};
use super::events::{HeapSize, Process, Processes};
use super::{join_stages, reused_pids};

const RUNTIME: GcRuntime = GcRuntime {
    title: ".NET",
    cpu_meaning: "",
    cpu_error: Nanos::ZERO,
    phases_come_first: false,
    capacity_follows_use: false,
    splits_requests: false,
    to_record_pauses: "`dotnet-trace collect --providers Microsoft-Windows-DotNETRuntime:0x1:5` records them.",
    to_record_phases: "Only server GC has them, and only at level 5 (Verbose).",
    to_record_times: "",
};

const REASONS: &str = "small allocation,induced,low memory,empty,large allocation,out of small-object space,\
    out of large-object space,induced but not forced,internal,induced by low memory,induced compacting,host low on memory,\
    provisional mode,host low on memory and blocking";

const INCOMPLETE: ProblemKind =
    ProblemKind::repaired("incomplete_collections", "Collections lack their end, and are in no table or total.");
const UNSUSPENDED: ProblemKind = ProblemKind::repaired(
    "incomplete_collections",
    "Collections lack the start of their suspension, and are in no table or total.",
);
const NO_PID: ProblemKind = ProblemKind::lost(
    "mixed_processes",
    "mixed processes",
    "Collections are from several processes, but the events have no process id, so pauses may be missing or \
     wrong. Record again after `lttng add-context -u -t vpid -t vtid`.",
);
const MISSING_JOINS: ProblemKind = ProblemKind::repaired(
    "missing_joins",
    "Collections lack some of their join events. Their pauses count, but they are in no table of joins.",
);

pub fn record_all(processes: Processes, fragment: &mut Fragment) {
    for (key, process) in processes {
        let mut users = reused_pids::split(process).into_iter().peekable();
        if key.pid.is_none() && users.len() > 1 {
            fragment.problems.record(&NO_PID, None);
        }
        while let Some((since, process)) = users.next() {
            let until = users.peek().and_then(|&(since, _)| since);
            let within =
                |all: TimeRange| TimeRange { start: since.unwrap_or(all.start), end: until.unwrap_or(all.end) };
            record(key.pid, fragment.source.extent.map(within), process, fragment);
        }
    }
    if fragment.gc.is_empty() && fragment.samples.is_empty() {
        let joins = Some(JoinLog::default());
        fragment.gc.push(GcRun { range: fragment.source.extent, joins, ..GcRun::new(fragment.source_id, &RUNTIME) });
    }
}

fn record(pid: Option<u64>, range: Option<TimeRange>, process: Process, fragment: &mut Fragment) {
    let history = History::of(process.events);
    for number in &history.unsuspended {
        fragment.problems.describe(&UNSUSPENDED, None, format!("One is GC {number}."));
    }
    if history.gcs.is_empty() {
        return;
    }
    let mut threads = history.gcs.iter().map(|_| Vec::new()).collect_vec();
    let join_events = process.joins.values().map(|joins| joins.len() as u64).sum();
    process.joins.into_iter().for_each(|(tid, joins)| join_stages::add_thread(tid, joins, &history, &mut threads));
    let is_server = join_events > 0 || history.adapts_heap_count || history.gcs.iter().any(|gc| gc.heaps > Some(1));
    let mut log = JoinLog { is_server, join_events, ..JoinLog::default() };
    let (name, pid) = (process.name, pid.map(|pid| pid as i64));
    let (mut run, mut labels) =
        (GcRun { pid, name, range, ..GcRun::new(fragment.source_id, &RUNTIME) }, FxHashMap::default());
    let mut later_pauses = Vec::new();
    for (mut gc, mut threads) in history.gcs.into_iter().zip(threads) {
        let (Some(end), false) = (gc.end, gc.pauses.is_empty()) else {
            fragment.problems.describe(&INCOMPLETE, None, format!("One is GC {}.", gc.number));
            log.incomplete.push(gc.number);
            continue;
        };
        let has_all_joins = join_stages::line_up(&mut threads, gc.heaps);
        if !has_all_joins && log.join_events > 0 {
            fragment.problems.describe(&MISSING_JOINS, None, format!("One is GC {}.", gc.number));
        }
        let collection = Collection {
            number: gc.number,
            label: *labels
                .entry((gc.generation, gc.reason, gc.is_background))
                .or_insert_with(|| label(&gc, &mut fragment.names)),
            range: TimeRange { start: gc.start, end },
            pause_start: gc.pause_start,
            pause: Nanos(gc.pauses.iter().fold(0, |sum, (pause, _)| pause.length().0.saturating_add(sum))),
            heaps: gc.heaps,
            marks: std::mem::take(&mut gc.marks),
            threads,
            has_all_joins,
        };
        add_events(&gc, &collection, &mut later_pauses, &mut run, &mut fragment.names);
        log.collections.push(collection);
    }
    later_pauses.into_iter().for_each(|it| push(&mut run, it));
    fragment.gc.push(GcRun { joins: Some(log), ..run });
}

fn label(gc: &Gc, names: &mut Names) -> GcLabel {
    let kind = names.intern(&format!("gen{}{}", gc.generation, if gc.is_background { " background" } else { "" }));
    let cause = REASONS.split(',').nth(gc.reason.into()).map_or(format!("reason {}", gc.reason), str::to_owned);
    let mode = Some(if gc.generation < 2 { GcMode::Young } else { GcMode::Full });
    GcLabel { name: kind, kind, cause: names.intern(&cause), mode }
}

/// An event with the sizes after it, and the time that stopping the threads took.
type Measured = (GcEvent, Option<HeapSize>, Option<Nanos>);

fn push(run: &mut GcRun, (event, sizes, stopping): Measured) {
    let position = run.events.len();
    run.events
        .push(GcEvent { heap: Heap { after: sizes.map_or(-1, |it| it.total).into(), ..Heap::default() }, ..event });
    run.add_reading(position, Gauge::Old, sizes.map(|it| it.old));
    run.add_reading(position, Gauge::Large, sizes.map(|it| it.large));
    run.add_reading(position, Gauge::TimeToSafepoint, stopping.map(|time| time.0));
}

/// A background collection ends after those that ran meanwhile, so what comes later waits in `later` for its turn.
#[inline(never)]
fn add_events(gc: &Gc, collection: &Collection, later: &mut Vec<Measured>, run: &mut GcRun, names: &mut Names) {
    let Collection { number, label, .. } = *collection;
    let event = |activity, range: TimeRange| GcEvent::new(activity, number, label, range.start, range.length());
    let (first, stopping) = gc.pauses[0];
    later.drain(..later.partition_point(|it| it.0.range().end <= first.start)).for_each(|it| push(run, it));
    let index = Some(run.events.len() as u32);
    push(run, (event(GcActivity::Pause, first), gc.heap_size.filter(|_| !gc.is_background), stopping));
    if gc.is_background {
        later.drain(..).for_each(|it| push(run, it));
        later.extend(gc.pauses[1..].iter().map(|&(pause, stopping)| (event(GcActivity::Pause, pause), None, stopping)));
        later.push((event(GcActivity::Cycle, collection.range), gc.heap_size, None));
    }
    let has_phases = collection.has_all_joins && !(gc.is_background && gc.shares_its_suspension);
    let phases = if has_phases { collection.phases() } else { Vec::new() };
    let suspension =
        if phases.first().is_some_and(|(name, _)| *name == "init") { "init\u{1f}suspension" } else { "suspension" };
    let spans =
        phases.into_iter().map(|(name, stages)| (name, GcThread::span(collection.threads_of(false), stages).length()));
    for (path, elapsed) in spans.chain(stopping.map(|time| (suspension, time))) {
        let (path, elapsed_ms) = (names.intern(path), elapsed.0 as f64 / 1e6);
        run.phases.push(GcPhase { event: index, number, path, mode: label.mode, elapsed_ms, cpu_ms: f64::NAN });
    }
}
