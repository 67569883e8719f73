//! Joins the files of rotated GC logs, lays restarts end to end, and gives each pause a span.

mod concatenated_logs;
mod part;
mod pause_spans;
mod recorded_runs;
mod repeated_runs;
mod rotated_logs;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::schema::TableEntry;
use crate::{FileOffset, GcActivity, GcRun, Nanos, Ordered, ProblemKind, SourceId, Trace};
pub use pause_spans::add_pause_spans;

const MISSING_FILE: ProblemKind =
    ProblemKind::lost("missing_file", "missing files", "A rotated trace lacks files, so their events are missing.");
const INTERLEAVED_RUNS: ProblemKind = ProblemKind::distorted(
    "interleaved_runs",
    "interleaved processes",
    "Several processes seem to write to one log, and nothing tells their lines apart, so shares and rates are \
     wrong. Give each process a log of its own.",
);
const REVERSED: ProblemKind = ProblemKind::distorted(
    "reversed_log",
    "lines in reverse order",
    "The newest line of the log seems to come first, so runs, shares and rates are wrong. Reverse the lines, as with tac.",
);
const FILTERED: ProblemKind = ProblemKind::lost(
    "filtered_log",
    "collections that a filter left out",
    "The log lacks most of its collections, as after grep, so the time paused and the allocation rate are too low.",
);
const MIN_NUMBERS: u64 = 20;
const MAX_NUMBERS_PER_EVENT: u64 = 3;
/// Fewer restarts can rise in step by chance.
const MIN_ALTERNATING_RESTARTS: usize = 4;

#[inline(never)]
pub fn join(trace: &mut Trace) {
    repeated_runs::remove(trace);
    trace.gc = concatenated_logs::join(std::mem::take(&mut trace.gc));
    report_false_restarts(trace);
    let restarted = restarted_runs(&trace.gc);
    let links = rotated_logs::links(&trace.gc, &restarted, &trace.sources);

    let (mut restarts, mut is_root) = (vec![Vec::new(); links.len()], vec![true; links.len()]);
    for index in 0..links.len() {
        if let Some(earlier) = restarted[index] {
            restarts[earlier].push(index);
            is_root[index] = false;
        }
        if let Some(link) = &links[index] {
            is_root[link.next] = false;
        }
    }

    // A series is a run with all that continues it, and then its restarts.
    let mut parts = std::mem::take(&mut trace.gc).into_iter().map(Some).collect_vec();
    let mut all_series = Vec::new();
    for root in (0..parts.len()).filter(|&index| is_root[index]) {
        let (mut series, mut waiting) = (Vec::new(), vec![root]);
        while let Some(mut index) = waiting.pop() {
            let Some(mut run) = parts[index].take() else { continue };
            waiting.extend(&restarts[index]);
            while let Some((link, next)) = links[index].and_then(|link| Some((link, parts[link.next].take()?))) {
                if link.has_gap {
                    note_gap(trace, &mut run, &next);
                }
                run.append(next);
                index = link.next;
                waiting.extend(&restarts[index]);
            }
            series.push(run);
        }
        all_series.push(series);
    }
    // Runs that were recorded together with samples must stay where those samples are.
    for series in if trace.samples.is_empty() { in_order_of_dates(all_series) } else { all_series } {
        lay_end_to_end(trace, series);
    }
    recorded_runs::join(trace);
    report_filtered_logs(trace);
    // A file of several processes may have joined a group after other files joined it.
    for index in 0..trace.sources.len() {
        trace.sources[index].group = group_of(trace, trace.sources[index].group);
    }
}

/// For each run that is a restart within its file, the run before it.
fn restarted_runs(runs: &[GcRun]) -> Vec<Option<usize>> {
    let mut last_of_process = FxHashMap::default();
    let earlier = |(index, run): (usize, &GcRun)| {
        let of_process = run.pid.and_then(|pid| last_of_process.insert((run.source, pid, run.name.clone()), index));
        let previous = index.checked_sub(1).filter(|&previous| runs[previous].source == run.source);
        of_process.or(previous).filter(|_| run.follows)
    };
    runs.iter().enumerate().map(earlier).collect()
}

/// A real restart starts near zero again. Where each one starts later than the one before, two processes take turns.
/// Where each one ends before the one before starts, the log runs backwards.
fn report_false_restarts(trace: &mut Trace) {
    for runs in trace.gc.chunk_by(|a, b| a.source == b.source) {
        let ranges = runs.iter().filter(|run| run.follows).filter_map(|run| run.range).collect_vec();
        let falling = ranges.windows(2).filter(|pair| pair[1].end < pair[0].start).count();
        let has_starts = runs.iter().filter(|run| run.boundary.is_some_and(|it| it.has_start)).count() > 1;
        if !has_starts && falling >= MIN_ALTERNATING_RESTARTS && falling * 10 >= (ranges.len() - 1) * 9 {
            trace.problems.record(&REVERSED, FileOffset::new(runs[0].source, 0));
        }
        let rising =
            ranges.windows(2).filter(|pair| pair[0].start < pair[1].start && pair[1].start < pair[0].end).count();
        if rising >= MIN_ALTERNATING_RESTARTS && rising * 10 >= (ranges.len() - 1) * 9 {
            trace.problems.record(&INTERLEAVED_RUNS, FileOffset::new(runs[0].source, 0));
        }
    }
}

/// HotSpot's numbers also skip in a whole log, since a concurrent cycle takes a number and may log no pause.
fn report_filtered_logs(trace: &mut Trace) {
    // A loss that is already known, such as dropped lines, may explain the missing numbers.
    if trace.problems.has_losses() {
        return;
    }
    // The parts of a log that are in no order may be joined across other parts.
    let alone = trace.gc.chunk_by(|a, b| a.source == b.source).filter_map(|runs| runs.iter().exactly_one().ok());
    for run in alone.filter(|run| run.runtime.title == "HotSpot") {
        let Some((first, last)) = run.boundary.and_then(|it| it.numbers) else { continue };
        let (count, events) = (u64::from(last.saturating_sub(first)) + 1, run.events.len() as u64);
        if count >= MIN_NUMBERS && MAX_NUMBERS_PER_EVENT * events < count && run.pauses().next().is_some() {
            let detail = format!("From GC {first} to GC {last}, it has at most {events} of them.");
            trace.problems.describe(&FILTERED, None, detail);
        }
    }
}

fn note_gap(trace: &mut Trace, run: &mut GcRun, next: &GcRun) {
    run.note_gap_before(next);
    let [before, after] = [run.source_of(usize::MAX), next.source].map(|source| &trace.sources[source.index()].name);
    trace.problems.describe(&MISSING_FILE, None, format!("The gap is between {before} and {after}."));
}

/// Logs whose dates show that they never ran at the same time, such as those of several days, become one series.
fn in_order_of_dates(all_series: Vec<Vec<GcRun>>) -> Vec<Vec<GcRun>> {
    let dates = |series: &Vec<GcRun>| {
        let (first, last) = (series.first()?, series.last()?);
        Some((first.clocks.date(first.range?.start)?, last.clocks.date(last.range?.end)?))
    };
    let sorted_dates: Option<Vec<_>> = all_series.iter().map(dates).ordered_by(Ord::cmp).collect();
    if !sorted_dates.is_some_and(|dates| dates.windows(2).all(|pair| pair[0].1 < pair[1].0)) || all_series.len() < 2 {
        return all_series;
    }
    vec![all_series.into_iter().ordered_by_key(dates).flatten().collect()]
}

fn group_of(trace: &Trace, mut source: SourceId) -> SourceId {
    while trace.sources[source.index()].group != source {
        source = trace.sources[source.index()].group;
    }
    source
}

fn lay_end_to_end(trace: &mut Trace, series: Vec<GcRun>) {
    let (group, mut end) = (group_of(trace, series[0].source), None);
    for (position, mut run) in series.into_iter().enumerate() {
        for source in run.later_files.iter().map(|&(_, source)| source).chain([run.source]) {
            let old = group_of(trace, source);
            trace.sources[old.index()].group = group;
        }
        run.follows = position > 0;
        if let Some((end, range)) = end.zip(run.range) {
            let by: Nanos = end - range.start;
            if range.end.0.checked_add(by.0).and_then(Nanos::checked).is_some() {
                run.shift_times(by);
            }
        }
        end = end.max(run.range.map(|range| range.end));
        if run.runtime.phases_come_first {
            give_phases_to_pauses(&mut run);
        }
        trace.gc.push(run);
    }
}

/// Moves each phase from the event that was logged after it to the pause of its collection.
fn give_phases_to_pauses(run: &mut GcRun) {
    let (events, mut next) = (&run.events, 0);
    run.phases.update_all(|phase| {
        next = next.max(phase.event.unwrap_or(0) as usize);
        next = (next..events.len()).find(|&it| events.get(it).activity == GcActivity::Pause).unwrap_or(events.len());
        let owner = (next < events.len()).then(|| events.get(next)).filter(|pause| pause.number == phase.number);
        (phase.event, phase.mode) = owner.map_or((None, None), |pause| (Some(next as u32), pause.label.mode));
    });
}
