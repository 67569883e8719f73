//! Each rank's time by state, and whether one of them straggles.

use std::collections::BTreeMap;

use tracedrop_report::{Column, Finding, Link, Table, Unit, cells};
use tracedrop_trace::{MpiLog, Nanos, Order, TimeRange, Track, TrackKind};

use super::{RANK, SECTION};
use crate::Context;
use crate::derived::for_each_stretch;
use crate::producers::Role;
use crate::stats::Lag;
use crate::wording::{quoted, time};

const TABLE: &str = "mpi.ranks";

pub struct Ranks<'a> {
    pub context: Context<'a>,
    /// The ranks in the order of their numbers.
    pub all: Vec<Rank<'a>>,
}

#[derive(Default)]
pub struct Rank<'a> {
    pub number: i32,
    pub threads: Vec<&'a Track>,
    /// The count and the time in the range of each state that it has, by the index of the state's group.
    pub states: BTreeMap<usize, (u64, i128)>,
    busy: i128,
    waiting: i128,
    /// From each thread's first state to its last, less the time in any state.
    outside: i128,
    last_end: Nanos,
}

impl<'a> Ranks<'a> {
    pub fn new(context: Context<'a>, log: &MpiLog) -> Ranks<'a> {
        let mut ranks = BTreeMap::<i32, Rank<'a>>::new();
        let mut states = vec![(0, 0); context.subjects().groups.len()];
        for (_, thread) in context.trace.tracks_of(TrackKind::Thread).filter(|(_, it)| it.source == log.source) {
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
                let ((count, total), known) =
                    (std::mem::take(&mut states[index]), rank.states.entry(index).or_default());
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
            rank.threads.push(thread);
        }
        Ranks { context, all: ranks.into_values().collect() }
    }

    pub fn state_name(&self, index: usize) -> &'a str {
        &self.context.subjects().groups[index].name
    }

    pub fn table(&self) -> Table {
        let columns = vec![
            Column::new("rank", "Rank", Unit::Id).linked(
                Link::to(SECTION.id, super::states::LONGEST_STATES),
                RANK,
                &["rank"],
            ),
            Column::count("count", "States"),
            Column::time("busy", "Busy").help("Time whose innermost state is work, summed over the rank's threads."),
            Column::time("waiting", "Waiting").help("Time in states such as ADLB_wkr_get or MPI_Barrier."),
            Column::time("outside", "Outside").help("Time between states, such as computing that is not logged."),
            Column::time("end", "Last stop").help("When its last state ends."),
        ];
        let row = |rank: &Rank<'_>| {
            let count: u64 = rank.states.values().map(|&(count, _)| count).sum();
            cells![
                i64::from(rank.number),
                count,
                rank.busy,
                rank.waiting,
                rank.outside,
                (count > 0).then_some(rank.last_end.0)
            ]
        };
        Table::new(TABLE, "Ranks by busy time", columns).with_rows(self.all.iter().map(row)).ranked_by("busy")
    }

    /// The work state that a rank spends most time in. Ranks that have it too are its peers, which a server's are not.
    fn main_work(&self, rank: &Rank<'_>) -> Option<usize> {
        let is_own_work = |index: usize| {
            self.context.subjects().groups[index].role == Role::Work
                && !["MPI_", "MPE_"].iter().any(|it| self.state_name(index).starts_with(it))
        };
        rank.states
            .iter()
            .filter(|&(&index, _)| is_own_work(index))
            .max_by_key(|(_, (_, total))| total)
            .map(|(&index, _)| index)
    }

    pub fn finding(&self) -> Option<Finding> {
        // Where only MPI's calls are logged, the work is what lies between them.
        let logs_work = self.all.iter().any(|rank| self.main_work(rank).is_some());
        let load = |rank: &Rank<'_>| {
            Nanos(((rank.busy + if logs_work { 0 } else { rank.outside }) / rank.threads.len() as i128) as i64)
        };
        let ranks = || self.all.iter().filter(|rank| !rank.states.is_empty());
        let mut peers = BTreeMap::<Option<usize>, Vec<Nanos>>::new();
        for rank in ranks() {
            let kinds = rank.states.keys().map(|&index| Some(index)).chain([None]);
            kinds.for_each(|kind| peers.entry(kind).or_default().push(load(rank)));
        }
        peers.values_mut().for_each(|loads| loads.order_by(Ord::cmp));
        let compared = ranks().filter_map(|rank| {
            // Leaving out the busiest rank gives the median of the others for every rank above that median.
            let (_, others) = peers[&self.main_work(rank)].split_last()?;
            Some((rank, load(rank), Lag::of(load(rank), others, None, self.context.range.length())?))
        });
        let (rank, own, lag) = compared.min_by_key(|(_, own, lag)| lag.median - *own)?;
        let (number, [own_text, usual_text]) = (rank.number, [own, lag.median].map(time));
        let doing = match self.main_work(rank) {
            Some(state) => format!("is busy for {own_text}, most of all in {}", quoted(self.state_name(state))),
            None => format!("spends {own_text} outside waits"),
        };
        Some(if lag.is_straggler {
            let link = Link::to(SECTION.id, super::states::LONGEST_STATES).choosing(RANK, number.to_string());
            let text =
                format!("Rank {number} is a straggler: it {doing}, against a median of {usual_text} for its peers.");
            Finding::new("", text, link)
                .warning()
                .with("rank", i64::from(number))
                .with("busy", own.0)
                .with("median", lag.median.0)
        } else {
            let excess = time(Nanos::ZERO.max(own - lag.median));
            let text = format!("No rank holds the job up: none is busy for more than {excess} longer than its peers.");
            Finding::new("", text, Link::to(SECTION.id, TABLE))
        })
    }
}
