//! Chooses the time that becomes zero for each file, and subtracts it.

use crate::{Clock, Nanos, SourceId, TimeRange, Trace, Track, TrackId};

/// Files on the wall clock that lie further apart than this are taken for separate runs. On one time axis they would
/// be two slivers with nothing between them.
const MAX_GAP: Nanos = Nanos(600_000_000_000);

pub fn move_to_origin(trace: &mut Trace) {
    let bounds = bounds_by_source(trace);
    let (origins, timelines) = origins(trace, &bounds);
    trace.is_placed_by_guess = timelines > 1;
    for source in &mut trace.sources {
        source.origin = origins[source.group.index()];
    }
    let ends = bounds.iter().zip(&origins).filter_map(|(bounds, &origin)| Some(bounds.as_ref()?.end - origin));
    trace.duration = ends.max().unwrap_or_default();

    let origin_of = |track: &Track| origins[track.source.index()];
    trace.spans.shift(&trace.tracks, origin_of);
    for instant in trace.instants.iter_mut().chain(trace.unfinished.iter_mut()) {
        instant.time -= origin_of(&trace.tracks[instant.track.index()]);
    }
    for counter in &mut trace.counters {
        let origin = origin_of(&trace.tracks[counter.track.index()]);
        counter.samples.iter_mut().for_each(|(time, _)| *time -= origin);
    }
    for run in &mut trace.gc {
        run.shift(Nanos::ZERO - trace.sources[run.source.index()].origin);
    }
    for switch in trace.switches.iter_mut() {
        switch.time -= origin_of(&trace.tracks[switch.new.index()]);
    }
    for events in &mut trace.events {
        let origin = trace.sources[events.source.index()].origin;
        events.times.iter_mut().for_each(|time| *time -= origin);
    }
    for log in trace.io.iter_mut().filter(|log| log.has_times) {
        let origin = trace.sources[log.source.index()].origin;
        log.calls
            .iter_mut()
            .for_each(|it| it.range = TimeRange { start: it.range.start - origin, end: it.range.end - origin });
    }
    for log in &mut trace.mpi {
        log.messages.iter_mut().for_each(|message| message.time -= trace.sources[log.source.index()].origin);
    }
}

fn bounds_by_source(trace: &Trace) -> Vec<Option<TimeRange>> {
    let mut bounds = vec![None; trace.sources.len()];
    let mut cover = |source: SourceId, range: TimeRange| {
        let known: &mut Option<TimeRange> = &mut bounds[source.index()];
        *known = Some(known.map_or(range, |known| known.union(range)));
    };
    let source_of = |track: TrackId| trace.track(track).source;
    for track in &trace.tracks {
        if let Some(range) = trace.spans.extent(track) {
            cover(track.source, range);
        }
    }
    for instant in trace.instants.iter().chain(trace.unfinished.iter()) {
        cover(source_of(instant.track), TimeRange::at(instant.time));
    }
    for counter in &trace.counters {
        if let (Some(&(start, _)), Some(&(end, _))) = (counter.samples.first(), counter.samples.last()) {
            cover(source_of(counter.track), TimeRange { start, end });
        }
    }
    let runs = trace.gc.iter().map(|run| (&trace.sources[run.source.index()], run.range));
    for (source, range) in trace.sources.iter().map(|source| (source, source.extent)).chain(runs) {
        range.into_iter().for_each(|range| cover(source.group, range));
    }
    bounds
}

/// Each file starts at zero, unless the wall clock places it during or soon after another. Also gives how many
/// unrelated timelines start at zero.
fn origins(trace: &Trace, bounds: &[Option<TimeRange>]) -> (Vec<Nanos>, usize) {
    let mut origins: Vec<_> = bounds.iter().map(|bounds| bounds.map_or(Nanos::ZERO, |bounds| bounds.start)).collect();
    let on_wall_clock = |(index, bounds): (usize, &Option<TimeRange>)| {
        let (Clock::Wall(base) | Clock::Machine(base), Some(bounds)) = (trace.sources[index].clock, bounds) else {
            return None;
        };
        let since_epoch = |time: Nanos| Nanos::checked((time + base).0).filter(|&time| time >= Nanos::ZERO);
        Some((since_epoch(bounds.start)?, since_epoch(bounds.end)?, index))
    };
    let mut files: Vec<_> = bounds.iter().enumerate().filter_map(on_wall_clock).collect();
    files.sort_unstable();

    let mut timelines = bounds.iter().flatten().count();
    let mut run: Option<TimeRange> = None;
    for (start, end, index) in files {
        let file = TimeRange { start, end };
        let earlier = run.filter(|run| start - run.end <= MAX_GAP);
        timelines -= usize::from(earlier.is_some());
        let joined = earlier.map_or(file, |run| run.union(file));
        origins[index] -= start - joined.start;
        run = Some(joined);
    }
    (origins, timelines)
}
