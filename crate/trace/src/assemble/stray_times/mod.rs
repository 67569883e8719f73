//! Sets aside the rows whose times lie far from all others, since one would stretch the trace to decades.

mod usual_times;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::schema::StrayFilter;
use crate::tables::edges::Edges;
use crate::{BeginOrEnd, BeginOrEndKind, Fragment, GcRun, NameId, Nanos, Problems, TimeRange};
use usual_times::{without_distant, without_unset};

#[inline(never)]
pub fn set_aside(fragment: &mut Fragment) {
    let mut has_changed_a_run = false;
    for run in &mut fragment.gc {
        has_changed_a_run |= repair_run(run, &mut fragment.problems).is_some();
    }
    if has_changed_a_run && fragment.source.extent.is_some() {
        fragment.source.extent = fragment.gc.iter().filter_map(|run| run.range).reduce(TimeRange::union);
    }
    let Some(extent) = fragment.extent() else { return };
    let usual = {
        let ends = || fragment.source.extent.iter().flat_map(|extent| [extent.start, extent.end]).map(TimeRange::at);
        let records = || -> Box<dyn Iterator<Item = TimeRange>> { Box::new(fragment.times().chain(ends())) };
        without_distant(extent, &records).or_else(|| without_unset(fragment, extent, &records))
    };
    if let Some(usual) = usual {
        remove_strays(fragment, usual);
    }
}

#[cold]
fn remove_strays(fragment: &mut Fragment, usual: TimeRange) {
    let mut filter = StrayFilter::new(usual);
    for track in &mut fragment.tracks {
        track.spans.retain(|row| {
            if row.start == row.end && fragment.empty_spans_are_instants {
                filter.keeps_time(row.start, Some(row.file_offset))
            } else {
                filter.keeps_record(row.range(), Some(row.file_offset))
            }
        });
        remove_stray_edges(&mut track.edges, &mut filter);
    }
    fragment.retain_usual_times(&mut filter);
    fragment.problems.merge(filter.into_problems(fragment.source.extent));
    fragment.source.extent = fragment.source.extent.map(|_| usual);
}

/// A GC event keeps its duration, which does not come from the clock, and is put after the event before it.
fn repair_run(run: &mut GcRun, problems: &mut Problems) -> Option<()> {
    let range = run.range?;
    let ends = [range.start, range.end].map(TimeRange::at);
    let mut filter = StrayFilter::new(without_distant(range, &|| {
        Box::new(run.events.iter().map(|event| event.range()).chain(ends))
    })?);
    let (mut previous_end, mut covered) = (filter.usual.start, filter.usual);
    run.events.update_all(|event| {
        if !filter.keeps_time(event.start, None) {
            event.start = previous_end.min(Nanos::LIMIT - event.duration);
        }
        (previous_end, covered) = (event.range().end, covered.union(event.range()));
    });
    if let Some(log) = &mut run.joins {
        log.collections.retain(|collection| filter.keeps_record(collection.range, None));
    }
    run.range = Some(covered);
    if let Some(boundary) = &mut run.boundary {
        boundary.lines = boundary.lines.and_then(|lines| covered.clip(lines));
    }
    problems.merge(filter.into_problems(Some(range)));
    Some(())
}

/// A stray edge takes its partner with it, since the partner would otherwise pair with another span's edge.
fn remove_stray_edges(edges: &mut Edges, filter: &mut StrayFilter) {
    let (mut open, mut strays) = (FxHashMap::<NameId, Vec<BeginOrEnd>>::default(), FxHashSet::default());
    let mut judge = |begin: BeginOrEnd, end: BeginOrEnd| {
        let range = TimeRange::at(begin.time).union(TimeRange::at(end.time));
        if !filter.keeps_record(range, Some(begin.file_offset)) {
            strays.extend([begin.file_offset, end.file_offset]);
        }
    };
    for edge in edges.iter() {
        let begins = open.entry(edge.lane).or_default();
        if edge.kind == BeginOrEndKind::Begin {
            begins.push(edge);
        } else {
            judge(begins.pop().unwrap_or(edge), edge);
        }
    }
    open.into_values().flatten().for_each(|begin| judge(begin, begin));
    let all = std::mem::take(edges);
    edges.append(all, &mut |edge| Some(edge).filter(|edge| !strays.contains(&edge.file_offset)));
}
