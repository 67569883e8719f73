//! Joins the files of rotated GC logs, lays restarts end to end, and gives each pause a span.

use itertools::Itertools;

use super::merge::PendingRows;
use crate::span_rows::{SpanRow, SpanRows};
use crate::{
    GcActivity, GcRun, Label, NameId, Nanos, Place, ProblemKind, Seam, Severity, TimeRange, Trace, Track, TrackKey,
    TrackKind,
};

const ENCLOSED_PAUSE: ProblemKind = ProblemKind {
    id: "enclosed_pause",
    severity: Severity::Repaired,
    text: "Pauses were logged inside another, as CMS logs a full collection inside the young one that failed. \
           Pause totals count both, as logged; self time under Spans counts the shared time once.",
};

/// Log lines carry whole milliseconds, so pauses that follow each other can seem to overlap by this much.
const ROUNDING: Nanos = Nanos(2_000_000);

/// A file is tried against this many sets, which bounds the work for a folder of unrelated logs.
const MOST_OPEN_SETS: usize = 256;

pub fn join(trace: &mut Trace) {
    let by_file = std::mem::take(&mut trace.gc).into_iter().chunk_by(|run| run.source);
    let mut files: Vec<Vec<GcRun>> = by_file.into_iter().map(|(_, runs)| runs.collect()).collect();
    // A ring reuses its names, so they say nothing of the order. A file that holds a restart ends one run and starts
    // another, so a second pass joins what the first met too early.
    files.sort_by_key(|runs| runs[0].seam.map(|seam| (seam.lines.map(|lines| lines.start), seam.numbers)));
    let mut sets = chain(files);
    sets.reverse();
    let mut sets = chain(sets);
    sets.sort_by_key(|runs| runs[0].source);

    for runs in sets {
        let (group, mut end) = (trace.sources[runs[0].source.index()].group, None);
        let mut joined: Vec<GcRun> = Vec::new();
        for run in runs {
            trace.sources[run.source.index()].group = group;
            match joined.last_mut() {
                Some(last) if last.source != run.source && !run.follows && continues(last, &run) => append(last, run),
                _ => joined.push(run),
            }
        }
        for mut run in joined {
            if let (true, Some(end), Some(range)) = (run.follows, end, run.range) {
                let fits = |by: &Nanos| range.end.0.checked_add(by.0).and_then(Nanos::checked).is_some();
                run.shift(Some(Nanos::ZERO.max(end - range.start)).filter(fits).unwrap_or_default());
            }
            end = end.max(run.range.map(|range| range.end));
            if run.runtime.phases_come_first {
                give_phases_to_pauses(&mut run);
            }
            trace.gc.push(run);
        }
    }
}

fn chain(files: Vec<Vec<GcRun>>) -> Vec<Vec<GcRun>> {
    let mut sets: Vec<Vec<GcRun>> = Vec::new();
    for runs in files {
        let mut open = sets.iter_mut().rev().take(MOST_OPEN_SETS);
        match open.find(|set| set.last().is_some_and(|last| continues(last, &runs[0]))) {
            Some(set) => set.extend(runs),
            None => sets.push(runs),
        }
    }
    sets
}

/// Whether `next` takes up where `last` stops. After a missing file it does not, so the gap dilutes no share.
fn continues(last: &GcRun, next: &GcRun) -> bool {
    let (Some(before), Some(after)) = (last.seam, next.seam) else { return false };
    let same_process = last.runtime == next.runtime && last.pid.zip(next.pid).is_none_or(|(a, b)| a == b);
    let numbers = before.numbers.zip(after.numbers);
    let numbers_go_on = numbers.is_none_or(|((_, high), (first, next_high))| {
        first <= high.saturating_add(1) && high <= next_high.saturating_add(1)
    });
    let comes_after = match (before.lines, after.lines) {
        (Some(before), Some(after)) => before.end <= after.start + ROUNDING && before.start < after.start,
        (None, None) => numbers.is_some_and(|((low, high), (first, _))| low < first && high <= first.saturating_add(1)),
        _ => false,
    };
    next.name.is_empty() && same_process && numbers_go_on && comes_after
}

fn append(run: &mut GcRun, next: GcRun) {
    let (before, after) = (run.seam.unwrap_or_default(), next.seam.unwrap_or_default());
    run.seam = Some(Seam { lines: after.lines, numbers: after.numbers.or(before.numbers), ..before });
    let last_pause = (0..run.events.len()).rfind(|&index| run.events[index].activity == GcActivity::Pause);
    if let (Some((number, cpu)), Some(index)) = (after.leading_cpu, last_pause)
        && run.events[index].number == number
    {
        run.events[index].cpu = cpu.0.into();
    }
    next.range.into_iter().for_each(|range| run.cover(range));
    let earlier = run.events.len() as u32;
    run.events.extend(next.events.into_rows());
    for mut phase in next.phases.into_rows() {
        phase.event = phase.event.map(|event| event + earlier);
        run.phases.push(phase);
    }
}

/// Until now each phase pointed at whatever event came next.
fn give_phases_to_pauses(run: &mut GcRun) {
    let pauses = run.events.iter().zip(0..).filter(|(event, _)| event.activity == GcActivity::Pause);
    let mut pauses = pauses.peekable();
    for phase in run.phases.iter_mut() {
        while pauses.next_if(|&(_, index)| Some(index) < phase.event).is_some() {}
        let owner = pauses.peek().filter(|(pause, _)| pause.number == phase.number);
        (phase.event, phase.mode) = owner.map_or((None, None), |&(pause, index)| (Some(index), pause.label.mode));
    }
}

pub fn add_pause_spans(trace: &mut Trace, pending: &mut Vec<PendingRows>) {
    let (category, name) = (trace.names.intern("gc"), trace.names.intern("GC pauses"));
    for (index, run) in trace.gc.iter().enumerate().filter(|(_, run)| run.range.is_some()) {
        let (mut rows, mut previous) = (SpanRows::default(), None::<TimeRange>);
        for (_, pause) in run.pauses() {
            let mut range = pause.range();
            match previous.filter(|previous| range.start < previous.end) {
                Some(inner) if inner.length() > ROUNDING && range.start <= inner.start => {
                    trace.problems.describe(&ENCLOSED_PAUSE, None, format!("The first is in GC {}.", pause.number));
                }
                Some(TimeRange { end, .. }) if end + pause.duration <= Nanos::LIMIT => {
                    range = TimeRange { start: end, end: end + pause.duration };
                }
                _ => {}
            }
            previous = Some(range);
            let label = trace.labels.intern(Label { name: pause.label.kind, category });
            let place = Place::new(run.source, 0);
            rows.push(SpanRow { start: range.start, end: range.end, place, label, cpu_row: 0 });
        }
        let pid = run.pid.map_or(NameId::default(), |pid| trace.names.intern(&pid.to_string()));
        trace.tracks.push(Track {
            is_nested: true,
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
