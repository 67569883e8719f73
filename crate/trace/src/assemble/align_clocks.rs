//! Chooses the time that becomes zero for each file, and subtracts it.

use crate::{Clock, Nanos, Order, SourceId, TimeRange, Trace};

/// Files on the wall clock that lie further apart than this are taken for separate runs. On one time axis they would
/// be two slivers with nothing between them.
const MAX_GAP: Nanos = Nanos(600_000_000_000);

#[inline(never)]
pub fn move_to_origin(trace: &mut Trace) {
    let bounds = bounds_by_group(trace);
    let (origins, timelines) = origins(trace, &bounds);
    trace.is_placed_by_guess = timelines > 1;
    for source in &mut trace.sources {
        source.origin = origins[source.group.index()];
    }
    let ends = bounds.iter().zip(&origins).filter_map(|(bounds, &origin)| Some(bounds.as_ref()?.end - origin));
    trace.duration = ends.max().unwrap_or_default();

    trace.spans.shift(&trace.tracks, |track| origins[track.source.index()]);
    trace.subtract_origins_from_tables();
}

/// The time that each group of files covers, at the index of the group's first file.
#[inline(never)]
fn bounds_by_group(trace: &Trace) -> Vec<Option<TimeRange>> {
    let mut bounds = vec![None; trace.sources.len()];
    let mut cover = |source: SourceId, range: TimeRange| {
        let known: &mut Option<TimeRange> = &mut bounds[trace.sources[source.index()].group.index()];
        *known = Some(known.map_or(range, |known| known.union(range)));
    };
    let spans = trace.tracks.iter().filter_map(|track| Some((track.source, trace.spans.extent(track)?)));
    let files = trace.sources.iter().filter_map(|source| Some((source.group, source.extent?)));
    spans.chain(files).for_each(|(source, range)| cover(source, range));
    trace.visit_table_extents(cover);
    bounds
}

/// Each file starts at zero, unless its clock places it during or soon after another. Also gives how many
/// unrelated timelines start at zero.
fn origins(trace: &Trace, bounds: &[Option<TimeRange>]) -> (Vec<Nanos>, usize) {
    let mut origins: Vec<_> = bounds.iter().map(|bounds| bounds.map_or(Nanos::ZERO, |bounds| bounds.start)).collect();
    let placed = |(index, bounds): (usize, &Option<TimeRange>)| {
        let (is_uptime, base) = match trace.sources[index].clock {
            Clock::Own => return None,
            Clock::Uptime => (true, Nanos::ZERO),
            Clock::Wall(base) | Clock::Machine(base) => (false, base),
        };
        let on_clock = |time: Nanos| Nanos::checked((time + base).0).filter(|&time| time >= Nanos::ZERO);
        Some((is_uptime, on_clock(bounds.as_ref()?.start)?, on_clock(bounds.as_ref()?.end)?, index))
    };
    let mut files: Vec<_> = bounds.iter().enumerate().filter_map(placed).collect();
    files.order_by(Ord::cmp);

    let mut timelines = bounds.iter().flatten().count();
    for files in files.chunk_by(|a, b| a.0 == b.0) {
        let mut run: Option<TimeRange> = None;
        for &(is_uptime, start, end, index) in files {
            let file = TimeRange { start, end };
            let earlier = run.filter(|run| start - run.end <= if is_uptime { Nanos::ZERO } else { MAX_GAP });
            timelines -= usize::from(earlier.is_some());
            let joined = earlier.map_or(file, |run| run.union(file));
            origins[index] -= start - joined.start;
            run = Some(joined);
        }
    }
    (origins, timelines)
}
