//! The running count of the chosen states' stops: the chart that time-counts was written for.

use rustc_hash::FxHashMap;
use tracedrop_report::{Block, Choice, Control, counted, grouped};
use tracedrop_trace::{MpiLog, NameId, Nanos, Ordered};

use crate::Context;
use crate::blocks::chart_and_table;
use crate::derived::Curve;

const STATES: &str = "mpi.states";
/// A longer series of all states is seldom wanted, and would hold up the first screen.
const MAX_UNASKED_LINES: usize = 100_000;

pub fn blocks(context: Context<'_>, log: &MpiLog, rank: Option<i32>) -> Vec<Block> {
    let (names, origin) = (&context.trace.names, context.trace.sources[log.source.index()].origin);
    let chosen = context.query.chosen(STATES).unwrap_or_default();
    let (mut counts, mut ends) = (FxHashMap::<NameId, i64>::default(), Vec::new());
    let wanted: Vec<_> = chosen.iter().filter_map(|name| names.find(name)).collect();
    log.stops.iter().filter(|stop| rank.is_none_or(|rank| stop.rank == rank)).for_each(|stop| {
        let time = Nanos::from_seconds(stop.seconds).unwrap_or_default() - origin;
        if context.range.contains(time) {
            *counts.entry(stop.state).or_default() += 1;
            ends.extend((chosen.is_empty() || wanted.contains(&stop.state)).then_some(time));
        }
    });
    let count = |state: &NameId| counts.get(state).copied().unwrap_or(0);
    let option = |state: &NameId| Choice { hint: grouped(count(state)), ..Choice::new(&names[*state], &names[*state]) };
    let options = log.states.iter().ordered_by_key(|state| -count(state)).map(option);
    let control = Control::several(STATES, "States", options, chosen, context.query);

    let name = if chosen.is_empty() { "All states".to_owned() } else { chosen.join(" + ") };
    let (chart, table) =
        chart_and_table(context, ["mpi.cumulative", "mpi.milestones"], vec![name], vec![Curve::of(context, ends)]);
    let chart =
        chart.described("The curve counts the ends of the chosen states. Where the curve is flat, nothing completes.");
    vec![control.into(), chart.into(), table.into()]
}

pub fn time_counts(context: Context<'_>, log: &MpiLog, rank: Option<i32>) -> Option<Block> {
    let mut states = context.query.chosen(STATES).unwrap_or_default().to_vec();
    if states.is_empty() {
        if rank.is_none() && log.stops.len() > MAX_UNASKED_LINES {
            let lines = counted(log.stops.len() as u64, "line");
            return Some(Block::note(format!(
                "The whole series has {lines}. Choose states or a rank to copy or save it."
            )));
        }
        states = log.states.iter().map(|&state| context.trace.names[state].to_owned()).collect();
    }
    let output = context.analyzer.host.as_ref()?.time_counts(context.trace, log, rank, &states);
    let title = "As time-counts prints the whole log: seconds and count";
    Some(Block::output("mpi.time_counts", title, "time-counts.txt", &output))
}
