//! How each state's time is spread over the ranks.

use std::cmp::Reverse;

use itertools::Itertools;
use tracedrop_report::{BoxRow, Chart, Column, Table, Unit, cells};
use tracedrop_trace::{MpiLog, Ordered, TrackKind};

use super::ranks::Ranks;
use crate::Context;
use crate::derived::SpanSelection;

pub const LONGEST_STATES: &str = "mpi.longest";

const MAX_BOXES: usize = 20;
const MAX_LONGEST_STATES: usize = 20;

pub fn table(ranks: &Ranks<'_>) -> Table {
    let columns = vec![
        Column::text("name", "State"),
        Column::text("role", "Role").help("Waits do not count as busy time."),
        Column::count("count", "Count"),
        Column::time("total", "Total"),
        Column::count("ranks", "Ranks").help("How many ranks enter the state."),
        Column::time("mean", "Mean per rank"),
        Column::time("max", "Max per rank"),
        Column::new("max_rank", "On rank", Unit::Id),
        Column::new("imbalance", "Imbalance", Unit::Number)
            .help("The longest time that a rank spends in the state, divided by the mean time of the ranks."),
    ];
    let each =
        ranks.all.iter().flat_map(|rank| rank.states.iter().map(|(&state, &times)| (state, (rank.number, times))));
    let rows = each.into_group_map().into_iter().ordered_by_key(|&(state, _)| state).filter_map(|(state, of_ranks)| {
        let (count, total) = of_ranks.iter().fold((0, 0), |sum, (_, own)| (sum.0 + own.0, sum.1 + own.1));
        let (&(rank, (_, max)), entered) =
            (of_ranks.iter().min_by_key(|(_, (_, total))| Reverse(total))?, of_ranks.len() as i128);
        let (name, role) = (ranks.state_name(state), ranks.context.subjects().groups[state].role.name());
        Some(cells![
            name,
            role,
            count,
            total,
            entered,
            total / entered,
            max,
            i64::from(rank),
            (max * entered) as f64 / total as f64
        ])
    });
    Table::new("mpi.by_state", "States", columns)
        .described("Imbalance is the longest time that a rank spends in a state, divided by the mean of the ranks that enter the state. An imbalance of 1 means that the ranks are even.")
        .with_rows(rows)
        .ranked_by("total")
}

pub fn by_rank(ranks: &Ranks<'_>) -> Table {
    let columns = vec![
        Column::text("name", "State"),
        Column::new("rank", "Rank", Unit::Id),
        Column::count("count", "Count"),
        Column::time("total", "Total"),
    ];
    let rows = ranks.all.iter().flat_map(|rank| {
        rank.states
            .iter()
            .map(|(&state, &(count, total))| cells![ranks.state_name(state), i64::from(rank.number), count, total])
    });
    Table::new("mpi.by_rank", "Ranks by time in each state", columns).with_rows(rows).ranked_by("total")
}

pub fn box_plots(ranks: &Ranks<'_>) -> Option<Chart> {
    let context = ranks.context;
    let stats = if context.trace.sources.len() == 1 {
        context.stats(context.subjects(), Some(TrackKind::Thread))
    } else {
        let tracks = ranks.all.iter().flat_map(|rank| rank.threads.iter().map(|&id| ranks.context.trace.track(id)));
        let spread = SpanSelection { trace: context.trace, grouping: context.subjects(), tracks, range: context.range };
        spread.add_distributions(spread.sums()).into()
    };
    let used = stats.iter().enumerate().filter(|(_, stats)| stats.count > 0);
    let largest = used.ordered_by_key(|&(state, stats)| (Reverse(stats.total), state)).take(MAX_BOXES);
    let boxes: Vec<_> = largest
        .enumerate()
        .map(|(color, (state, stats))| BoxRow {
            name: ranks.state_name(state).to_owned(),
            color,
            values: stats.quantiles.five_numbers().map(|time| time.0 as f64),
        })
        .collect();
    let description = "These are the states with the most time. A box holds the middle half; its whiskers reach the shortest and the longest.";
    (!boxes.is_empty()).then(|| Chart::of_durations("mpi.durations", "State durations", boxes).described(description))
}

pub fn longest(ranks: &Ranks<'_>, rank: Option<i32>) -> Table {
    let context = ranks.context;
    let chosen = ranks.all.iter().filter(|each| rank.is_none_or(|rank| each.number == rank));
    let threads = chosen.flat_map(|rank| rank.threads.iter().map(|&id| (rank.number, ranks.context.trace.track(id))));
    let spans =
        threads.flat_map(|(rank, thread)| context.trace.spans.on(thread).map(move |(id, span)| (rank, id, span)));
    let inside = spans.filter(|(.., span)| context.range.clip(span.range()).is_some());
    let rows = inside.k_smallest_by_key(MAX_LONGEST_STATES, |&(_, id, span)| (Reverse(span.duration), id));
    let columns = vec![
        Column::text("name", "State"),
        Column::new("rank", "Rank", Unit::Id),
        Column::time("start", "Start"),
        Column::time("duration", "Duration"),
    ];
    let title = rank.map_or("The longest states".to_owned(), |rank| format!("The longest states of rank {rank}"));
    Table::new(LONGEST_STATES, &title, columns)
        .with_rows(rows.map(|(rank, _, span)| {
            cells![context.trace.name_of(span.label), i64::from(rank), span.start.0, span.duration.0]
        }))
        .ranked_by("duration")
}

pub fn solo_events(context: Context<'_>, log: &MpiLog) -> Table {
    let trace = context.trace;
    let of_log = trace
        .instants
        .iter()
        .filter(|it| trace.track(it.track).source == log.source && trace.track(it.track).key.kind == TrackKind::Thread);
    crate::blocks::instants::counts_by_name(context, "mpi.solo_events", "Solo events", of_log)
}
