//! Each rank's time by state.

use std::collections::BTreeMap;
use std::sync::Arc;

use tracedrop_report::{Axis, Bar, Chart, Column, Lane, Link, Mark, Series, Table, Unit, cells};
use tracedrop_trace::{MpiLog, Ordered, SourceId};

use super::{RANK, SECTION};
use crate::Context;
use crate::derived::{MpiJobs, Rank};
use crate::producers::Role;

pub const TABLE: &str = "mpi.ranks";

const MAX_LANES: usize = 12;
const PARTS: [(&str, Option<usize>); 3] = [("Busy", Some(0)), ("Outside states", Some(2)), ("Waiting", None)];
/// The states in which an ADLB worker asks for its next task.
const TASK_WAITS: [&str; 2] = ["ADLB_wkr_get", "ADLB_Get"];

pub struct Ranks<'a> {
    pub context: Context<'a>,
    pub source: SourceId,
    /// The ranks in the order of their numbers.
    pub all: Arc<[Rank]>,
}

impl<'a> Ranks<'a> {
    pub fn new(context: Context<'a>, log: &MpiLog) -> Ranks<'a> {
        Ranks { context, source: log.source, all: MpiJobs::of(context).ranks(log.source) }
    }

    pub fn state_name(&self, index: usize) -> &'a str {
        &self.context.subjects().groups[index].name
    }

    /// The straggler's row is marked.
    pub fn table(&self, straggler: Option<i32>) -> Table {
        let columns = vec![
            Column::new("rank", "Rank", Unit::Id).linked(
                Link::to(SECTION.id, super::states::LONGEST_STATES),
                RANK,
                &["rank"],
            ),
            Column::count("count", "States"),
            Column::time("active", "Not waiting").help("Busy time and time outside states, per thread."),
            Column::time("busy", "Busy").help("Time whose innermost state is work, summed over the rank's threads."),
            Column::time("waiting", "Waiting").help("Time in states such as ADLB_wkr_get or MPI_Barrier."),
            Column::time("outside", "Outside").help("Time between states, such as computing that is not logged."),
            Column::time("end", "Last stop").help("When its last state ends."),
        ];
        let row = |rank: &Rank| {
            let count: u64 = rank.states.values().map(|&(count, _)| count).sum();
            cells![
                i64::from(rank.number),
                count,
                rank.active().0,
                rank.busy,
                rank.waiting,
                rank.outside,
                (count > 0).then_some(rank.last_end.0)
            ]
        };
        let table = Table::new(TABLE, "Ranks", columns).with_rows(self.all.iter().map(row)).ranked_by("active");
        let row = straggler.and_then(|rank| table.rows.iter().position(|row| row[0] == i64::from(rank).into()));
        Table { marked: row.map(|row| (row, 2)).into_iter().collect(), ..table }
    }

    /// The ranks that do the job's work. An ADLB server is left out, because it polls for as long as the job runs.
    pub fn workers(&self) -> Vec<&Rank> {
        let is_pool = self.is_task_pool();
        self.all.iter().filter(|rank| !rank.states.is_empty() && (!is_pool || self.fetches_tasks(rank))).collect()
    }

    pub fn is_task_pool(&self) -> bool {
        self.all.iter().any(|rank| self.fetches_tasks(rank))
    }

    fn fetches_tasks(&self, rank: &Rank) -> bool {
        rank.states.keys().any(|&state| TASK_WAITS.contains(&self.state_name(state)))
    }

    /// The state of a role in which some ranks spend most time together.
    pub fn main_state(&self, ranks: &[&Rank], role: Role) -> Option<&'a str> {
        let mut totals = BTreeMap::<usize, i128>::new();
        for (&state, &(_, total)) in ranks.iter().flat_map(|rank| &rank.states) {
            *totals.entry(state).or_default() += total;
        }
        totals.retain(|&state, _| self.context.subjects().groups[state].role == role);
        totals.into_iter().max_by_key(|&(_, total)| total).map(|(state, _)| self.state_name(state))
    }

    /// The time of the ranks that wait least, after that of the rank `first`.
    pub fn chart(&self, first: Option<i32>) -> Option<Chart> {
        let ranks = self.all.iter().filter(|rank| !rank.states.is_empty());
        let ranks = ranks.ordered_by_key(|rank| (Some(rank.number) != first, -rank.active().0));
        let lane = |rank: &Rank| {
            let mut end = 0.0;
            let bar = |(time, (name, color)): (i128, (&str, Option<usize>))| {
                let (start, length) = (end, rank.per_thread(time));
                end += length.0 as f64;
                Bar::new(start, end, color, name, crate::wording::time(length))
            };
            let parts = [rank.busy, rank.outside, rank.waiting].into_iter().zip(PARTS).filter(|part| part.0 > 0);
            Lane { name: format!("Rank {}", rank.number), bars: parts.map(bar).collect(), ticks: Vec::new() }
        };
        let lanes: Vec<_> = ranks.take(MAX_LANES).map(lane).collect();
        let max = lanes.iter().flat_map(|lane| &lane.bars).map(|bar| bar.end).reduce(f64::max)?;
        let axis = Axis { unit: Unit::Ns, min: 0.0, max, is_trace_time: false };
        let chart = Chart { lanes, ..Chart::new("", "Each rank's time", axis, Unit::Number) };
        let keys = PARTS.map(|(name, color)| Series::new(name, Mark::Key, color, Vec::new()));
        let description = format!("The ranks that wait least come first. At most {MAX_LANES} ranks are shown.");
        Some(chart.described(description).with_series(keys))
    }

    pub fn key_figures(&self) -> Table {
        let (workers, sum) = (self.workers(), |time: fn(&Rank) -> i128| self.all.iter().map(time).sum::<i128>());
        let figures = vec![
            (Column::count("ranks", "Ranks"), self.all.len().into()),
            (Column::time("duration", "Wall time"), self.context.range.length().0.into()),
            (Column::time("busy", "Work in states, all ranks"), sum(|rank| rank.busy).into()),
            (Column::time("outside", "Work outside states"), sum(|rank| rank.outside).into()),
            (Column::new("waiting", "Workers' time in waits", Unit::Share), waiting_share(&workers).into()),
        ];
        Table::figures("", "", figures)
    }
}

/// The share of some ranks' time that they spend in waits.
pub fn waiting_share(ranks: &[&Rank]) -> f64 {
    let (waiting, other) =
        ranks.iter().fold((0, 0), |sum, rank| (sum.0 + rank.waiting, sum.1 + rank.busy + rank.outside));
    waiting as f64 / (waiting + other).max(1) as f64
}
