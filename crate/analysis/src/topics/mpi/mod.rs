//! How did an MPI job progress, and which rank held it up?

mod delay;
mod late_ranks;
mod messages;
mod progress;
mod ranks;
mod rules;
mod states;

use tracedrop_report::{Block, Chart, Choice, Column, Control, Mark, Series, Table, Unit, cells};
use tracedrop_trace::MpiLog;

use crate::Context;
use crate::derived::{MpiJobs, for_each_stretch};
use crate::producers::Role;
use crate::stats::{Buckets, Occupancy};
use crate::topic::{SectionSpec, Topic};
use ranks::Ranks;

pub const TOPIC: Topic = Topic {
    chart: |context| ranks_of_chosen_log(context).chart(None),
    key_figures: |context| Some(ranks_of_chosen_log(context).key_figures()),
    ..Topic::new(&[SECTION], rules::RULES)
};

pub const SECTION: SectionSpec =
    SectionSpec { overview, ..SectionSpec::new("mpi", "MPI", |analyzer| !analyzer.trace().mpi.is_empty(), blocks) };

const LOG: &str = "mpi.log";
const RANK: &str = "mpi.rank";

/// The log that the query names, and the control to choose it where there are several.
fn chosen_log(context: Context<'_>) -> (&MpiLog, Option<Control>) {
    let logs = &context.trace.mpi;
    let option = |(index, log): (usize, &MpiLog)| {
        Choice::new((index + 1).to_string(), &context.trace.sources[log.source.index()].name)
    };
    let control = Control::one(LOG, "Log", logs.iter().enumerate().map(option).collect(), context.query);
    (&logs[control.value().parse().unwrap_or(1) - 1], (logs.len() > 1).then_some(control))
}

fn blocks(context: Context<'_>) -> Vec<Block> {
    let (log, log_control) = chosen_log(context);
    let ranks = Ranks::new(context, log);
    let options = ranks.all.iter().map(|rank| Choice::new(rank.number.to_string(), format!("Rank {}", rank.number)));
    let control =
        Control::one(RANK, "Rank", [Choice::new("all", "All")].into_iter().chain(options).collect(), context.query);
    let rank = control.value().parse().ok();

    let mut blocks: Vec<Block> = log_control.into_iter().chain([control]).map(Block::from).collect();
    if let count @ 2.. = context.trace.mpi.len() {
        let file = &context.trace.sources[log.source.index()].name;
        blocks.push(Block::note(format!("This section shows only one of {count} jobs ({file}). Choose another in the page, or pass --set mpi.log=NUMBER.")));
    }
    blocks.extend(progress::blocks(context, log, rank));
    if log.states.is_empty() {
        blocks.push(Block::warning(
            "This log defines no states. Open it together with the file of rank 0, or open the whole merged log of a job that has ended.",
        ));
    }
    let straggler = delay::longest(&ranks).filter(|delay| delay.is_straggler).map(|delay| delay.rank.number);
    blocks.extend([ranks.table(straggler), states::table(&ranks), states::by_rank(&ranks)].map(Block::from));
    blocks.extend(states::box_plots(&ranks).map(Block::from));
    let undefined = Table::new(
        "mpi.undefined",
        "Undefined event ids",
        vec![Column::new("id", "Id", Unit::Id), Column::count("count", "Count")],
    )
    .described("These counts are of the whole log. No definition names these events, so they belong to no state.")
    .with_rows(log.undefined.iter().map(|&(id, count)| cells![i64::from(id), count]));
    let tables =
        [states::longest(&ranks, rank), messages::table(context, log), states::solo_events(context, log), undefined];
    blocks.extend(tables.map(Block::from).into_iter().chain(progress::time_counts(context, log, rank)));
    blocks
}

fn ranks_of_chosen_log(context: Context<'_>) -> Ranks<'_> {
    Ranks::new(context, chosen_log(context).0)
}

/// The usual strip of busy threads would be empty for a log that has only the calls of MPI.
fn overview(context: Context<'_>) -> Option<Chart> {
    let jobs = MpiJobs::of(context);
    jobs.work_is_unlogged().then_some(())?;
    let (buckets, subjects) = (Buckets::new(context.range, context.intervals(2)), context.subjects());
    let mut waiting = Occupancy::new(buckets);
    for &thread in jobs.all_ranks().flat_map(|rank| &rank.threads) {
        let is_wait = |group: usize| subjects.groups[group].role == Role::Wait;
        for_each_stretch(context, subjects, context.trace.track(thread), is_wait, |stretch| waiting.add(stretch));
    }
    let (means, title) = (waiting.means(), "Waiting ranks");
    let series = Series::new(title, Mark::Area, 0, buckets.points(|index| means[index]));
    let chart = Chart::new("overview", title, context.time_axis(), Unit::Number).with_series([series]);
    (chart.peak() > 0.0).then_some(chart)
}
