//! The running count of the chosen states' stops: the chart that time-counts was written for.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tracedrop_report::{Block, Choice, Control, grouped};
use tracedrop_trace::{MpiLog, NameId, Nanos};

use crate::Context;
use crate::blocks::completion_chart::chart_and_table;
use crate::derived::completion_curve::Curve;

const STATES: &str = "mpi.states";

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
    let options = log.states.iter().sorted_by_key(|state| -count(state)).map(option);
    let control = Control::several(STATES, "States", options, chosen, context.query);

    let name = if chosen.is_empty() { "All states".to_owned() } else { chosen.join(" + ") };
    let (chart, table) =
        chart_and_table(context, ["mpi.cumulative", "mpi.milestones"], vec![name], vec![Curve::of(context, ends)]);
    let chart =
        chart.described("Stops of the chosen states, as one running count. Where it is flat, nothing completes.");
    vec![control.into(), chart.into(), table.into()]
}
