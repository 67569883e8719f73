//! Files that were recorded on one machine, such as the parts of an unmerged ETL.

use rustc_hash::FxHashMap;

use crate::{Clock, JoinLog, Nanos, Order, Trace, TrackKind, system_id};

/// Each file reads the wall clock on its own, while the counter that they share is exact.
const WALL_CLOCK_ERROR: i64 = 1_000_000_000;

#[inline(never)]
pub fn join(trace: &mut Trace) {
    let mut boots = std::collections::BTreeSet::<Nanos>::new();
    for source in &mut trace.sources {
        if let Clock::Machine(boot) = &mut source.clock {
            let mut near = boots.range(Nanos(boot.0 - WALL_CLOCK_ERROR)..=Nanos(boot.0 + WALL_CLOCK_ERROR));
            *boot = near.next().copied().unwrap_or(*boot);
            boots.insert(*boot);
        }
    }
    if boots.is_empty() {
        return;
    }
    // A part without the runtime's events says that it has no collections, which the other parts may have.
    if trace.gc.iter().any(|run| run.joins.is_some() && run.pid.is_some()) {
        trace.gc.retain(|run| run.joins.is_none() || run.pid.is_some());
    }
    let processes = trace.tracks.iter().filter(|track| track.key.kind == TrackKind::Process);
    let names: FxHashMap<_, _> = processes
        .filter_map(|it| Some(((trace.sources[it.source.index()].clock, &trace.names[it.key.pid]), it.name?)))
        .collect();
    let mut reuses = FxHashMap::<_, Vec<_>>::default();
    for (source, (key, value)) in trace.sources.iter().flat_map(|it| it.facts.iter().map(move |fact| (it, fact))) {
        if let (Some(id), Ok(start)) = (key.strip_prefix(JoinLog::PROCESS_START_FACT), value.parse()) {
            reuses.entry((source.clock, system_id(id))).or_default().push((Nanos(start), id));
        }
    }
    reuses.values_mut().for_each(|starts| starts.order_by(Ord::cmp));
    for run in trace.gc.iter_mut().filter(|run| run.joins.is_some() && run.name.is_empty()) {
        let (clock, pid) = (trace.sources[run.source.index()].clock, run.pid.unwrap_or(-1).to_string());
        let starts = reuses.get(&(clock, pid.as_str())).map_or(&[][..], Vec::as_slice);
        let first_pause = run.events.iter().next().map(|event| event.start);
        let earlier = &starts[..starts.partition_point(|&(start, _)| Some(start) <= first_pause)];
        let id = earlier.last().map_or(pid.as_str(), |&(_, id)| id);
        run.name = names.get(&(clock, id)).map_or("", |&name| &trace.names[name]).to_owned();
    }
}
