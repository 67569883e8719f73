//! Do the ranks take turns in coming late to the waits that they all have?

use std::sync::Arc;

use itertools::Itertools;
use tracedrop_report::{Chart, Finding, Link, Unit};
use tracedrop_trace::{LabelId, Nanos, Ordered, TimeRange};

use super::SECTION;
use super::ranks::{Ranks, TABLE, waiting_share};
use crate::Context;
use crate::blocks::ranked_bars;
use crate::derived::MpiRounds;
use crate::producers::Role;
use crate::stats::Tally;
use crate::wording::{percent, quoted, time};

/// If the ranks wait for less than this share of their time, no delay among them can matter.
const MIN_WAITING_SHARE: f64 = 0.1;

fn rounds(ranks: &Ranks<'_>) -> Option<Arc<MpiRounds>> {
    (!ranks.is_task_pool() && waiting_share(&ranks.workers()) >= MIN_WAITING_SHARE).then_some(())?;
    MpiRounds::of(ranks.context, ranks.source)
}

/// The state that the late ranks are in for at least half of the time in which the others wait.
fn late_work<'a>(context: Context<'a>, rounds: &MpiRounds) -> Option<&'a str> {
    let mut states = Tally::default();
    for &(rank, wait) in &rounds.sample {
        let thread = context.trace.track(rounds.ranks[rank].1);
        let (groups, middle) = (context.subjects().on(thread), wait.start + Nanos(wait.length().0 / 2));
        let open = context.trace.spans.around(thread, TimeRange::at(middle));
        let innermost = open.filter(|(_, span)| span.range().contains(middle)).last();
        let state = innermost.map(|(id, span)| &context.subjects().groups[groups.index(id, span)]);
        states.add(state.filter(|it| it.role == Role::Work).map_or("", |it| &it.name), wait.length().0);
    }
    states.top().filter(|&(name, share)| share >= 0.5 && !name.is_empty()).map(|(name, _)| name)
}

pub fn finding(ranks: &Ranks<'_>) -> Option<Finding> {
    let rounds = rounds(ranks)?;
    let share = rounds.turns.costly_share(ranks.context.range.length())?;
    let (delay, (worst, part)) = (rounds.turns.delay(), rounds.turns.worst()?);
    let work =
        late_work(ranks.context, &rounds).map(|state| format!(" The late rank is then mostly in {}.", quoted(state)));
    let text = format!(
        "At calls such as {}, the rank that comes last keeps the others waiting for {} in all. That is {} of the wall time. No rank is \
         always last: Rank {} causes the most, with {} of that wait.{}",
        quoted(ranks.context.trace.name_of(LabelId::new(rounds.delays.iter().position_max()?))),
        time(delay),
        percent(share),
        rounds.ranks[worst].0,
        percent(part),
        work.unwrap_or_default()
    );
    let finding = Finding::new("The ranks take turns in being late.", text, Link::to(SECTION.id, TABLE));
    Some(finding.warning().costing(share).with("delay", delay.0))
}

pub fn chart(ranks: &Ranks<'_>) -> Option<Chart> {
    let rounds = rounds(ranks)?;
    let delays = rounds.ranks.iter().zip(&rounds.turns.delays).ordered_by_key(|&(_, delay)| -delay.0);
    let rows = delays.map(|(rank, delay)| (format!("Rank {}", rank.0), delay.0 as f64)).collect_vec();
    ranked_bars("How long the others wait for each rank", Unit::Ns, &rows, rows.len())
}
