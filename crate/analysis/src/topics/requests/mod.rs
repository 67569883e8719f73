//! Why was this request slow?

mod comparison;
mod grouped;
mod rules;
mod tables;
mod waterfall;

use tracedrop_report::{Block, Chart, Column, Mark, Series, Table, Unit, grouped};
use tracedrop_trace::Nanos;

use crate::Context;
use crate::blocks::{grouping_controls, losses, path};
use crate::derived::requests::{self, Group};
use crate::stats::{Buckets, median};
use crate::topic::{SectionSpec, Topic};

pub const TOPIC: Topic = Topic {
    rankings: comparison::rankings,
    saved_rankings: comparison::saved_rankings,
    chart,
    key_figures,
    comparison: comparison::compare,
    ..Topic::new(&[SECTION, waterfall::SECTION], rules::RULES)
};

const SECTION: SectionSpec = SectionSpec {
    overview,
    ..SectionSpec::new("requests", "Requests", |analyzer| !analyzer.trace().requests.all.is_empty(), blocks)
};

/// More requests share the points of a chart, and each point is their median.
const MAX_LATENCY_POINTS: usize = 200;

/// What `make` gives for the group that the user has chosen, or else for the one with the most total time.
fn of_chosen<T>(context: Context<'_>, make: impl FnOnce(&Group) -> Option<T>) -> Option<T> {
    let groups = requests::groups(context);
    make(&groups[requests::chosen(context, &groups)?])
}

fn blocks(context: Context<'_>) -> Vec<Block> {
    let groups = requests::groups(context);
    let Some(group) = requests::chosen(context, &groups).map(|position| &groups[position]) else {
        return vec![Block::note("No request starts in this range.")];
    };
    let mut blocks = losses::beside_numbers(context.trace);
    blocks.push(tables::endpoints(&groups).into());
    blocks.extend((groups.len() > 1).then(|| requests::control(context, &groups).into()));
    blocks.extend(grouping_controls::controls(context));
    blocks.extend(grouped::table(context, group).map(Block::from));
    blocks.extend(tables::of_group(context, group).into_iter().map(Block::from));
    blocks.push(tables::errors(context).into());
    blocks
}

fn chart(context: Context<'_>) -> Option<Chart> {
    of_chosen(context, |group| path_chart(context, group))
}

fn path_chart(context: Context<'_>, group: &Group) -> Option<Chart> {
    match group.requests[..] {
        [only] => Some(waterfall::chart(context, only)),
        _ => path::bars(
            "The critical path of a mean request",
            &group.study(context).path_by_name(context.trace),
            group.requests.len(),
        ),
    }
}

fn latency_chart(context: Context<'_>, group: &Group) -> Option<Chart> {
    let starts = group.starts(context.trace);
    let size = starts.len().div_ceil(MAX_LATENCY_POINTS);
    let points = starts.chunks(size).filter_map(|requests| {
        let mut lengths: Vec<_> = requests.iter().map(|&(_, rank)| group.lengths[rank].0).collect();
        Some((requests[0].0.0 as f64, median(&mut lengths)? as f64))
    });
    let series = Series::new(&group.name, Mark::Line, 0, points.collect());
    let chart =
        Chart::new("", "The latency of requests, by their start", context.time_axis(), Unit::Ns).with_series([series]);
    Some(match size {
        1 => chart,
        _ => chart.described(format!("Each point is the median of {} requests in a row.", grouped(size as i64))),
    })
}

fn key_figures(context: Context<'_>) -> Option<Table> {
    of_chosen(context, |group| Some(figures_of(group)))
}

fn figures_of(group: &Group) -> Table {
    let figures = vec![
        (Column::text("name", "Endpoint"), (&*group.name).into()),
        (Column::count("count", "Requests"), group.requests.len().into()),
        (Column::time("median", "Median"), group.quantiles.median.0.into()),
        (Column::time("max", "Slowest"), group.quantiles.max.0.into()),
        (Column::count("failed", "Failed"), group.failed.into()),
    ];
    Table::figures("", "", figures)
}

fn overview(context: Context<'_>) -> Option<Chart> {
    let (trace, buckets) = (context.trace, Buckets::new(context.range, context.intervals(6)));
    let mut longest = vec![Nanos::ZERO; buckets.count];
    // A request counts for as long as it runs, so that a stall does not look like idle time.
    for root in trace.requests.all.iter().map(|it| trace.spans.get(it.root())) {
        let Some(inside) = context.range.clip(root.range()) else { continue };
        let covered = &mut longest[buckets.index(inside.start)..=buckets.index(inside.end)];
        covered.iter_mut().for_each(|known| *known = root.duration.max(*known));
    }
    let series = Series::new("Slowest request", Mark::Area, 0, buckets.points(|index| longest[index].0 as f64));
    (trace.requests.all.len() > 1)
        .then(|| Chart::new("overview", "Slowest request", context.time_axis(), Unit::Ns).with_series([series]))
}
