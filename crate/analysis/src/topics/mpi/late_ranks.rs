//! Do the ranks take turns in coming late to their collectives?

use itertools::Itertools;
use tracedrop_report::{Chart, Finding, Link, Unit, counted};
use tracedrop_trace::{Nanos, Ordered, Span, TimeRange};

use super::SECTION;
use super::ranks::{Ranks, TABLE};
use crate::blocks::ranked_bars;
use crate::derived::Rank;
use crate::producers::Role;
use crate::stats::{Round, Tally, Turns};
use crate::wording::{percent, quoted, time};

/// The starts of the names of the calls that no rank can leave before all ranks have come.
const MEETINGS: [&str; 5] = ["MPI_Barrier", "MPI_Allreduce", "MPI_Allgather", "MPI_Alltoall", "MPI_Reduce_scatter"];
/// The work of the late rank is looked up in so many rounds at most.
const MAX_EXAMINED: usize = 500;

struct Meetings<'a> {
    workers: Vec<&'a Rank>,
    turns: Turns,
    calls: Tally<'a>,
    /// For some rounds: the late worker, and the time in which the others wait for it.
    waits: Vec<(usize, TimeRange)>,
}

impl<'a> Meetings<'a> {
    /// All ranks make the same collective calls in the same order, so each rank's nth call belongs to the nth round.
    fn of(ranks: &'a Ranks<'a>) -> Option<Meetings<'a>> {
        let (context, trace, workers) = (ranks.context, ranks.context.trace, ranks.workers());
        let is_meeting = |name: &str| MEETINGS.iter().any(|start| name.starts_with(start));
        let meetings_of = |rank: &Rank| {
            let states = rank.states.iter().filter(|(state, _)| is_meeting(ranks.state_name(**state)));
            states.map(|(_, (count, _))| *count as usize).sum::<usize>()
        };
        let stride =
            (workers.iter().map(|rank| meetings_of(rank)).min().filter(|&count| count > 0)? / MAX_EXAMINED) | 1;
        let labels = trace.labels.all().iter().map(|label| is_meeting(&trace.names[label.name])).collect_vec();
        let calls_of = |rank: &&Rank| {
            let spans = trace.spans.on(trace.track(rank.threads[0])).map(|(_, span)| span);
            spans.filter(|span| labels[span.label.index()])
        };
        let mut calls = workers.iter().map(calls_of).collect_vec();
        let (turns, mut names) = (Turns::new(workers.len()), vec![Nanos::ZERO; labels.len()]);
        let mut all = Meetings { workers, turns, calls: Tally::default(), waits: Vec::new() };
        while let Some(calls) = calls.iter_mut().map(Iterator::next).collect::<Option<Vec<_>>>() {
            if let Some(delay) = all.add(&calls, context.range, stride) {
                names[calls[0].label.index()] += delay;
            }
        }
        for (label, delay) in trace.labels.all().iter().zip(names) {
            all.calls.add(&trace.names[label.name], delay.0);
        }
        Some(all)
    }

    /// The rank that comes last has the shortest call, which holds even if the ranks' clocks differ a little.
    fn add(&mut self, calls: &[&Span], range: TimeRange, stride: usize) -> Option<Nanos> {
        let lateness = calls.iter().map(|call| Nanos::ZERO - call.duration).collect_vec();
        let round = Round::of(&lateness).filter(|_| calls.iter().map(|call| call.label).all_equal())?;
        let (delay, arrival) = (round.lead(|rank| lateness[rank]), calls[round.late].start);
        // Calls that do not end together are those of different communicators.
        let end_together = round.lead(|rank| calls[rank].end()).0.abs() <= delay.0 / 2;
        let wait = range.clip(TimeRange { start: arrival - delay, end: arrival }).filter(|_| end_together)?;
        if self.turns.rounds.is_multiple_of(stride) {
            self.waits.push((round.late, wait));
        }
        self.turns.add(round, &lateness, wait.length());
        Some(wait.length())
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

pub fn finding(ranks: &Ranks<'_>) -> Option<Finding> {
    let meetings = Meetings::of(ranks)?;
    let share = meetings.turns.costly_share(ranks.context.range.length())?;
    let (delay, (worst, part)) = (meetings.turns.delay(), meetings.turns.worst()?);
    let work = meetings.late_work(ranks).map(|state| format!(" The late rank is then mostly in {}.", quoted(state)));
    let text = format!(
        "In {}, mostly at {}, a typical rank waits {} in all for the rank that comes last. That is {} of the wall time. No rank is \
         always last: Rank {} causes the most, with {} of that wait.{}",
        counted(meetings.turns.rounds as u64, "round"),
        quoted(meetings.calls.top()?.0),
        time(delay),
        percent(share),
        meetings.workers[worst].number,
        percent(part),
        work.unwrap_or_default()
    );
    let finding = Finding::new("The ranks take turns in being late.", text, Link::to(SECTION.id, TABLE));
    Some(finding.warning().costing(share).with("delay", delay.0).with("rounds", meetings.turns.rounds))
}

pub fn chart(ranks: &Ranks<'_>) -> Option<Chart> {
    let Meetings { workers, turns, .. } = Meetings::of(ranks)?;
    let delays = workers.iter().zip(turns.delays).ordered_by_key(|&(_, delay)| -delay.0);
    let rows = delays.map(|(rank, delay)| (format!("Rank {}", rank.number), delay.0 as f64)).collect_vec();
    ranked_bars("How long the others wait for each rank", Unit::Ns, &rows, rows.len())
}
