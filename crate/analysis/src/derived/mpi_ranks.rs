//! The time of each rank of an MPI job, by state.

use std::collections::BTreeMap;
use std::sync::Arc;

use tracedrop_trace::{MpiLog, Nanos, SourceId, TimeRange, TrackId, TrackKind};

use super::for_each_stretch;
use crate::Context;
use crate::producers::Role;

#[derive(Default)]
pub struct Rank {
    pub number: i32,
    pub threads: Vec<TrackId>,
    /// The count and the time in the range of each state that it has, by the index of the state's group.
    pub states: BTreeMap<usize, (u64, i128)>,
    pub busy: i128,
    pub waiting: i128,
    /// From each thread's first state to its last, less the time in any state.
    pub outside: i128,
    pub last_end: Nanos,
}

/// The ranks of each job, in the order of their numbers.
pub struct MpiJobs(BTreeMap<SourceId, Arc<[Rank]>>);

impl MpiJobs {
    pub fn of(context: Context<'_>) -> Arc<MpiJobs> {
        let of_log = |log: &MpiLog| (log.source, add_up(context, log.source));
        context.cached(|cache| &cache.mpi_jobs, || MpiJobs(context.trace.mpi.iter().map(of_log).collect()))
    }

    pub fn ranks(&self, source: SourceId) -> Arc<[Rank]> {
        Arc::clone(&self.0[&source])
    }

    pub fn all_ranks(&self) -> impl Iterator<Item = &Rank> {
        self.0.values().flat_map(|ranks| ranks.iter())
    }

    /// Whether most of the ranks' work lies between their states, as it does if only the calls of MPI are logged.
    pub fn work_is_unlogged(&self) -> bool {
        self.all_ranks().map(|rank| rank.outside - rank.busy).sum::<i128>() > 0
    }
}

impl Rank {
    pub fn per_thread(&self, time: i128) -> Nanos {
        Nanos((time / self.threads.len() as i128) as i64)
    }

    /// The time per thread in which the rank does not wait.
    pub fn active(&self) -> Nanos {
        self.per_thread(self.busy + self.outside)
    }
}

fn add_up(context: Context<'_>, source: SourceId) -> Arc<[Rank]> {
    let mut ranks = BTreeMap::<i32, Rank>::new();
    let mut states = vec![(0, 0); context.subjects().groups.len()];
    for (id, thread) in context.trace.tracks_of(TrackKind::Thread).filter(|(_, it)| it.source == source) {
        let number = context.trace.names[thread.key.pid].parse().unwrap_or_default();
        let rank = ranks.entry(number).or_insert_with(|| Rank { number, ..Rank::default() });
        let (groups, mut extent, mut seen) = (context.subjects().on(thread), None::<TimeRange>, Vec::new());
        context.trace.spans.on(thread).for_each(|(id, span)| {
            extent = Some(extent.map_or(span.range(), |known| known.union(span.range())));
            let Some(inside) = context.range.clip(span.range()) else { return };
            let (count, total) = &mut states[groups.index(id, span)];
            seen.extend((*count == 0).then_some(groups.index(id, span)));
            (*count, *total) = (*count + 1, *total + i128::from(inside.length().0));
        });
        for index in seen {
            let ((count, total), known) = (std::mem::take(&mut states[index]), rank.states.entry(index).or_default());
            *known = (known.0 + count, known.1 + total);
        }
        let time_in = |role| {
            let mut time = 0;
            let has_role = |group: usize| context.subjects().groups[group].role == role;
            for_each_stretch(context, context.subjects(), thread, has_role, |stretch| {
                time += i128::from(stretch.length().0)
            });
            time
        };
        let (busy, waiting) = (time_in(Role::Work), time_in(Role::Wait));
        let extent = extent.and_then(|extent| context.range.clip(extent)).unwrap_or_default();
        (rank.busy, rank.waiting, rank.last_end) =
            (rank.busy + busy, rank.waiting + waiting, rank.last_end.max(extent.end));
        rank.outside += (i128::from(extent.length().0) - busy - waiting).max(0);
        rank.threads.push(id);
    }
    ranks.into_values().collect()
}
