//! Do the ranks take turns in coming late to the waits that they all have?

use itertools::Itertools;
use tracedrop_report::{Chart, Finding, Link, Unit};
use tracedrop_trace::{LabelId, Nanos, Ordered, Span, TimeRange, for_each_in_batches};

use super::SECTION;
use super::ranks::{Ranks, TABLE, waiting_share};
use crate::Context;
use crate::blocks::ranked_bars;
use crate::derived::Rank;
use crate::producers::Role;
use crate::stats::{Round, Tally, Turns};
use crate::wording::{percent, quoted, time};

/// If the ranks wait for less than this share of their time, no delay among them can matter.
const MIN_WAITING_SHARE: f64 = 0.1;
/// The work of the late rank is looked up in about so many rounds at most.
const MAX_EXAMINED: usize = 500;

struct Meetings<'a> {
    workers: Vec<&'a Rank>,
    turns: Turns,
    /// By label: the delay of the rounds that end with that wait.
    delays: Vec<Nanos>,
    /// For some rounds: the late worker, and the time in which the others wait for it.
    waits: Vec<(usize, TimeRange)>,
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

impl<'a> Meetings<'a> {
    /// The waits that all ranks make equally often are taken to be the same calls in the same order.
    fn of(ranks: &'a Ranks<'a>) -> Option<Meetings<'a>> {
        let (context, workers) = (ranks.context, ranks.workers());
        (!ranks.is_task_pool() && waiting_share(&workers) >= MIN_WAITING_SHARE).then_some(())?;
        let counts = common_counts(context, &workers)?;
        let count = Some(counts.iter().sum::<usize>()).filter(|&count| count > 0)?;
        let mut waits = workers.iter().map(|rank| waits_of(context, rank)).collect_vec();
        // A rank is the later the less it has waited in the round, which holds even if the ranks' clocks differ a little.
        let (mut lateness, mut calls) = (vec![Nanos::ZERO; workers.len()], Vec::new());
        let (turns, delays) = (Turns::new(workers.len()), vec![Nanos::ZERO; counts.len()]);
        let (mut all, mut rounds) = (Meetings { workers, turns, delays, waits: Vec::new() }, 0usize);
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
                all.waits.extend(rounds.is_multiple_of((count / MAX_EXAMINED) | 1).then_some((round.late, wait)));
                rounds += 1;
            }
            lateness.fill(Nanos::ZERO);
        });
        Some(all)
    }

    /// The state that the late ranks are in for at least half of the time in which the others wait.
    fn late_work(&self, ranks: &Ranks<'a>) -> Option<&'a str> {
        let (context, mut states) = (ranks.context, Tally::default());
        for &(rank, wait) in &self.waits {
            let thread = context.trace.track(self.workers[rank].threads[0]);
            let (groups, middle) = (context.subjects().on(thread), wait.start + Nanos(wait.length().0 / 2));
            let open = context.trace.spans.around(thread, TimeRange::at(middle));
            let innermost = open.filter(|(_, span)| span.range().contains(middle)).last();
            let state = innermost.map(|(id, span)| &context.subjects().groups[groups.index(id, span)]);
            states.add(state.filter(|it| it.role == Role::Work).map_or("", |it| &it.name), wait.length().0);
        }
        states.top().filter(|&(name, share)| share >= 0.5 && !name.is_empty()).map(|(name, _)| name)
    }
}

/// The round that these calls end, with its delay. Calls that do not end together, as those of MPI_Reduce do not, end none.
fn round_of(calls: &[&Span], lateness: &[Nanos]) -> Option<(Round, Nanos)> {
    let round = Round::of(lateness).filter(|_| calls.iter().map(|call| call.label).all_equal())?;
    let delay = round.lead(|rank| lateness[rank]);
    (round.lead(|rank| calls[rank].end()).0.abs() <= delay.0 / 2).then_some((round, delay))
}

pub fn finding(ranks: &Ranks<'_>) -> Option<Finding> {
    let meetings = Meetings::of(ranks)?;
    let share = meetings.turns.costly_share(ranks.context.range.length())?;
    let (delay, (worst, part)) = (meetings.turns.delay(), meetings.turns.worst()?);
    let work = meetings.late_work(ranks).map(|state| format!(" The late rank is then mostly in {}.", quoted(state)));
    let text = format!(
        "At calls such as {}, the rank that comes last keeps the others waiting for {} in all. That is {} of the wall time. No rank is \
         always last: Rank {} causes the most, with {} of that wait.{}",
        quoted(ranks.context.trace.name_of(LabelId::new(meetings.delays.iter().position_max()?))),
        time(delay),
        percent(share),
        meetings.workers[worst].number,
        percent(part),
        work.unwrap_or_default()
    );
    let finding = Finding::new("The ranks take turns in being late.", text, Link::to(SECTION.id, TABLE));
    Some(finding.warning().costing(share).with("delay", delay.0))
}

pub fn chart(ranks: &Ranks<'_>) -> Option<Chart> {
    let Meetings { workers, turns, .. } = Meetings::of(ranks)?;
    let delays = workers.iter().zip(turns.delays).ordered_by_key(|&(_, delay)| -delay.0);
    let rows = delays.map(|(rank, delay)| (format!("Rank {}", rank.number), delay.0 as f64)).collect_vec();
    ranked_bars("How long the others wait for each rank", Unit::Ns, &rows, rows.len())
}
