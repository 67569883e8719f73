//! Sets aside the rows whose times lie far from all others, since one would stretch the trace to decades.

pub mod usual_times;

use rustc_hash::{FxHashMap, FxHashSet};

use super::row_times;
use crate::{
    BeginOrEnd, BeginOrEndKind, Column, FileOffset, Fragment, GcRun, NameId, Nanos, Problem, ProblemKind, Problems,
    Severity, TimeRange,
};
use usual_times::{without_distant, without_unset};

const STRAY_TIME: ProblemKind = ProblemKind {
    id: "stray_time",
    severity: Severity::Repaired,
    text: "Timestamps far from all the others were set aside, so they do not stretch the trace. No total of time is \
           affected.",
};

const STRAY_SPAN: ProblemKind = ProblemKind {
    id: "stray_span",
    severity: Severity::Lost,
    text: "Spans or other records with a time far from all the others were set aside, and are in no total.",
};

/// Judges rows, and counts those that it refuses.
struct StrayFilter {
    usual: TimeRange,
    problems: Problems,
}

pub fn set_aside(fragment: &mut Fragment) {
    let mut has_changed_a_run = false;
    for run in &mut fragment.gc {
        has_changed_a_run |= repair_run(run, &mut fragment.problems).is_some();
    }
    if has_changed_a_run && fragment.source.extent.is_some() {
        fragment.source.extent = fragment.gc.iter().filter_map(|run| run.range).reduce(TimeRange::union);
    }
    let Some(extent) = row_times::extent(fragment) else { return };
    let ends = fragment.source.extent.iter().flat_map(|extent| [extent.start, extent.end]).map(TimeRange::at);
    let records = row_times::ranges(fragment).chain(ends);
    let usual = without_distant(extent, records.clone()).or_else(|| without_unset(fragment, extent, records));
    if let Some(usual) = usual {
        remove_strays(fragment, StrayFilter { usual, problems: Problems::default() });
    }
}

#[cold]
fn remove_strays(fragment: &mut Fragment, mut filter: StrayFilter) {
    for track in &mut fragment.tracks {
        track.spans.retain(|row| {
            let kind =
                if row.start == row.end && fragment.empty_spans_are_instants { &STRAY_TIME } else { &STRAY_SPAN };
            filter.keeps(row.range(), kind, Some(row.file_offset))
        });
        filter.remove_stray_edges(&mut track.edges);
    }
    fragment
        .instants
        .retain(|instant| filter.keeps(TimeRange::at(instant.time), &STRAY_TIME, Some(instant.file_offset)));
    for counter in &mut fragment.counters {
        counter.samples.retain(|&(time, _)| filter.keeps(TimeRange::at(time), &STRAY_TIME, None));
    }
    fragment.counters.retain(|counter| !counter.samples.is_empty());
    fragment.switches.retain(|switch| filter.keeps(TimeRange::at(switch.time), &STRAY_SPAN, None));
    if let Some(log) = &mut fragment.mpi {
        log.messages.retain(|message| filter.keeps(TimeRange::at(message.time), &STRAY_SPAN, None));
    }
    // A call is also a span, and was counted as one.
    let usual = filter.usual;
    if let Some(log) = fragment.io.as_mut().filter(|log| log.has_times) {
        log.calls.retain(|call| usual.union(call.range) == usual);
    }
    // Listed events stay in their counts. They are the records from which the rows above were made.
    let mut listed = StrayFilter { usual, problems: Problems::default() };
    for events in fragment.events.iter_mut().flatten() {
        let count = events.times.len();
        events.times.retain(|&time| listed.keeps(TimeRange::at(time), &STRAY_TIME, None));
        events.untimed += (count - events.times.len()) as u64;
    }
    if let Some(extent) = &mut fragment.source.extent {
        if listed.problems.ranked().is_empty() {
            listed.keeps(*extent, &STRAY_TIME, None);
        }
        *extent = usual;
    }
    fragment.problems.merge(if filter.problems.ranked().is_empty() { listed.problems } else { filter.problems });
}

/// A GC event keeps its duration, which does not come from the clock, and is put after the event before it.
fn repair_run(run: &mut GcRun, problems: &mut Problems) -> Option<()> {
    let range = run.range?;
    let records = run.events.iter().map(|event| event.range()).chain([range.start, range.end].map(TimeRange::at));
    let mut filter = StrayFilter { usual: without_distant(range, records)?, problems: Problems::default() };
    let (mut previous_end, mut covered) = (filter.usual.start, filter.usual);
    for event in run.events.iter_mut() {
        if !filter.keeps(TimeRange::at(event.start), &STRAY_TIME, None) {
            event.start = previous_end.min(Nanos::LIMIT - event.duration);
        }
        (previous_end, covered) = (event.range().end, covered.union(event.range()));
    }
    if let Some(log) = &mut run.joins {
        log.collections.retain(|collection| filter.keeps(collection.range, &STRAY_SPAN, None));
    }
    if filter.problems.ranked().is_empty() {
        filter.keeps(range, &STRAY_TIME, None);
    }
    run.range = Some(covered);
    if let Some(boundary) = &mut run.boundary {
        boundary.lines = boundary.lines.and_then(|lines| covered.clip(lines));
    }
    problems.merge(filter.problems);
    Some(())
}

impl StrayFilter {
    fn keeps(&mut self, range: TimeRange, kind: &ProblemKind, file_offset: Option<FileOffset>) -> bool {
        let Some(stray) = [range.start, range.end].into_iter().find(|&time| !self.usual.contains(time)) else {
            return true;
        };
        let [stray, start, end] = [stray, self.usual.start, self.usual.end].map(Nanos::as_seconds);
        let detail = format!("Example: a time of {stray:.3} s, where the others are from {start:.3} s to {end:.3} s.");
        self.problems.add(Problem { kind: *kind, count: 1, first: file_offset, detail });
        false
    }

    /// A stray edge takes its partner with it, since the partner would otherwise pair with another span's edge.
    fn remove_stray_edges(&mut self, edges: &mut Column<BeginOrEnd>) {
        let (mut open, mut strays) = (FxHashMap::<NameId, Vec<BeginOrEnd>>::default(), FxHashSet::default());
        let mut judge = |begin: BeginOrEnd, end: BeginOrEnd| {
            let range = TimeRange::at(begin.time).union(TimeRange::at(end.time));
            if !self.keeps(range, &STRAY_SPAN, Some(begin.file_offset)) {
                strays.extend([begin.file_offset, end.file_offset]);
            }
        };
        for &edge in edges.iter() {
            let begins = open.entry(edge.lane).or_default();
            if edge.kind == BeginOrEndKind::Begin {
                begins.push(edge);
            } else {
                judge(begins.pop().unwrap_or(edge), edge);
            }
        }
        open.into_values().flatten().for_each(|begin| judge(begin, begin));
        edges.retain(|edge| !strays.contains(&{ edge.file_offset }));
    }
}
