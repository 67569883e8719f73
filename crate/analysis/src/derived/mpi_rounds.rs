//! The rounds of an MPI job, each of which ends with a wait that the ranks leave together.

use std::sync::{Arc, OnceLock};

use itertools::Itertools;
use tracedrop_trace::{Nanos, SourceId, Span, TimeRange, TrackId, for_each_in_batches};

use super::{MpiJobs, Rank};
use crate::Context;
use crate::producers::Role;
use crate::stats::{Round, Turns};

/// About so many rounds are kept as a sample.
const MAX_SAMPLE: usize = 500;

pub struct MpiRounds {
    /// The number and the first thread of each rank that has states, in the order of the workers of `turns`.
    pub ranks: Vec<(i32, TrackId)>,
    pub turns: Turns,
    /// By label: the delay of the rounds that end with that wait.
    pub delays: Vec<Nanos>,
    /// For some rounds: the late worker, and the time in which the others wait for it.
    pub sample: Vec<(usize, TimeRange)>,
}

/// A rank's waits in order, without those inside another wait.
fn waits_of<'a>(context: Context<'a>, rank: &Rank) -> impl Iterator<Item = &'a Span> + use<'a> {
    let (thread, subjects, mut end) = (context.trace.track(rank.threads[0]), context.subjects(), Nanos::ZERO);
    let groups = subjects.on(thread);
    let waits = context
        .trace
        .spans
        .on(thread)
        .filter(move |&(id, span)| subjects.groups[groups.index(id, span)].role == Role::Wait);
    waits.map(|(_, span)| span).filter(move |span| (span.start >= end).then(|| end = span.end()).is_some())
}

/// By label: how often every rank makes that wait, or 0 if the ranks differ.
fn common_counts(context: Context<'_>, workers: &[&Rank]) -> Option<Vec<usize>> {
    let counts = workers.iter().map(|rank| {
        let mut counts = vec![0; context.trace.labels.all().len()];
        waits_of(context, rank).for_each(|wait| counts[wait.label.index()] += 1);
        counts
    });
    counts.reduce(|a, b| a.into_iter().zip(b).map(|(a, b)| if a == b { a } else { 0 }).collect())
}

impl MpiRounds {
    pub fn of(context: Context<'_>, source: SourceId) -> Option<Arc<MpiRounds>> {
        let slots = || context.trace.mpi.iter().map(|log| (log.source, OnceLock::new())).collect();
        let slots = context.cached(|cache| &cache.mpi_rounds, slots);
        slots[&source]
            .get_or_init(|| MpiRounds::compute(context, &MpiJobs::of(context).ranks(source)).map(Arc::new))
            .clone()
    }

    /// The waits that all ranks make equally often are taken to be the same calls in the same order.
    fn compute(context: Context<'_>, ranks: &[Rank]) -> Option<MpiRounds> {
        let workers = ranks.iter().filter(|rank| !rank.states.is_empty()).collect_vec();
        let counts = common_counts(context, &workers)?;
        let count = Some(counts.iter().sum::<usize>()).filter(|&count| count > 0)?;
        let mut waits = workers.iter().map(|rank| waits_of(context, rank)).collect_vec();
        // A rank is the later the less it has waited in the round, which holds even if the ranks' clocks differ a little.
        let (mut lateness, mut calls) = (vec![Nanos::ZERO; workers.len()], Vec::new());
        let (turns, delays) = (Turns::new(workers.len()), vec![Nanos::ZERO; counts.len()]);
        let ranks = workers.iter().map(|rank| (rank.number, rank.threads[0])).collect();
        let (mut all, mut rounds) = (MpiRounds { ranks, turns, delays, sample: Vec::new() }, 0usize);
        for_each_in_batches(0..count, |_| {
            calls.clear();
            calls.extend(waits.iter_mut().zip(&mut lateness).filter_map(|(waits, lateness)| {
                waits.inspect(|wait| *lateness -= wait.duration).find(|wait| counts[wait.label.index()] > 0)
            }));
            let Some((round, delay)) = round_of(&calls, &lateness) else { return };
            let arrival = calls[round.late].start;
            if let Some(wait) = context.range.clip(TimeRange { start: arrival - delay, end: arrival }) {
                all.turns.add(round, &lateness, wait.length());
                all.delays[calls[round.late].label.index()] += wait.length();
                all.sample.extend(rounds.is_multiple_of((count / MAX_SAMPLE) | 1).then_some((round.late, wait)));
                rounds += 1;
            }
            lateness.fill(Nanos::ZERO);
        });
        Some(all)
    }
}

/// The round that these calls end, with its delay. A round goes on past calls that end apart, as those of MPI_Reduce do.
fn round_of(calls: &[&Span], lateness: &[Nanos]) -> Option<(Round, Nanos)> {
    let round = Round::of(lateness).filter(|_| calls.iter().map(|call| call.label).all_equal())?;
    let delay = round.lead(|rank| lateness[rank]);
    (round.lead(|rank| calls[rank].end()).0.abs() <= delay.0 / 2).then_some((round, delay))
}
