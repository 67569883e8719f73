//! Which events were recorded, and when?

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use tracedrop_report::{Block, Chart, Column, Finding, Link, Mark, Series, Table, Unit, cells, counted, grouped};
use tracedrop_trace::{Events, NameId, Nanos, Ordered};

use super::io;
use crate::blocks::losses;
use crate::rule::{Rule, Severity};
use crate::stats::Buckets;
use crate::topic::{SectionSpec, Topic};
use crate::wording::{percent, quoted, time};
use crate::{Analyzer, Context};

pub const TOPIC: Topic = Topic { chart: overview, ..Topic::new(&[SECTION], &[COMMONEST]) };

const COMMONEST: Rule = Rule::new("events.commonest", Severity::ByCost, commonest).fires_when(|| {
    "A trace of Linux events has no system calls. The finding shows only if no other rule has anything to say."
        .to_owned()
});

pub const SECTION: SectionSpec = SectionSpec { overview, ..SectionSpec::new("events", "Events", applies, blocks) };

const BY_NAME: &str = "events.by_name";
const MAX_SERIES: usize = 8;

fn applies(analyzer: &Analyzer) -> bool {
    let trace = analyzer.trace();
    !trace.events.is_empty() || !trace.io.is_empty() || trace.gc.iter().any(|run| run.joins.is_some())
}

fn times(context: Context<'_>, events: &Events) -> impl Iterator<Item = Nanos> {
    events.times.iter().filter(move |&time| context.range.contains(time))
}

/// The commonest first.
pub fn counts(context: Context<'_>) -> Vec<(NameId, u64)> {
    let mut counts = FxHashMap::<NameId, u64>::default();
    for events in &context.trace.events {
        let timed = if context.is_whole() { events.times.len() } else { times(context, events).count() };
        *counts.entry(events.name).or_default() += timed as u64 + events.untimed;
    }
    let present = counts.into_iter().filter(|&(_, count)| count > 0);
    present.ordered_by_key(|&(name, count)| (Reverse(count), &context.trace.names[name])).collect()
}

fn blocks(context: Context<'_>) -> Vec<Block> {
    let (trace, counts) = (context.trace, counts(context));
    let total: u64 = counts.iter().map(|&(_, count)| count).sum();
    let mut blocks = losses::beside_numbers(trace);
    if trace.events.iter().any(|events| !events.times.is_empty()) {
        let all_times = trace.events.iter().flat_map(|events| times(context, events)).map(|time| (time, 1.0));
        let points = Buckets::new(context.range, context.pixels()).running_total(all_times);
        let cumulative = Chart::new("events.cumulative", "Events so far", context.time_axis(), Unit::Count);
        blocks.push(rates(context, &counts, total).into());
        blocks.push(cumulative.with_series([Series::new("All events", Mark::Steps, 0, points)]).into());
    } else {
        blocks.push(Block::note(if total == 0 {
            "This trace has no events."
        } else {
            "The events have no times, so there are no charts."
        }));
    }
    let columns = vec![
        Column::text("name", "Event"),
        Column::count("count", "Count"),
        Column::new("share", "Share", Unit::Share),
    ];
    let rows = counts.iter().map(|&(name, count)| cells![&trace.names[name], count, count as f64 / total as f64]);
    blocks.push(Table::new(BY_NAME, "Events by name", columns).with_rows(rows).ranked_by("count").into());
    blocks.extend(io::absence(context));
    blocks
}

/// The first of `counts` each get a series, and all other names share one.
fn rates(context: Context<'_>, counts: &[(NameId, u64)], total: u64) -> Chart {
    let buckets = Buckets::new(context.range, ((total / 4).max(20) as usize).min(context.intervals(10)));
    let named = &counts[..counts.len().min(MAX_SERIES)];
    let mut sums = vec![vec![0u64; buckets.count]; named.len() + 1];
    for events in &context.trace.events {
        let sums = &mut sums[named.iter().position(|&(name, _)| name == events.name).unwrap_or(named.len())];
        times(context, events).for_each(|time| sums[buckets.index(time)] += 1);
    }
    let series = sums.iter().enumerate().filter(|(_, sums)| sums.iter().any(|&sum| sum > 0)).map(|(position, sums)| {
        let name = named.get(position).map(|&(name, _)| &context.trace.names[name]);
        let points = buckets.points(|index| buckets.per_second(index, sums[index] as f64));
        Series::new(name.unwrap_or("Others"), Mark::Area, name.map(|_| position), points)
    });
    Chart::new("events.rate", "Events per second", context.time_axis(), Unit::PerSecond)
        .described(format!("In each interval of {}, stacked.", time(buckets.range(0).length())))
        .with_series(series)
}

/// This finding stands in for those about I/O in a kernel trace that has no system calls.
fn commonest(context: Context<'_>) -> Option<Finding> {
    let counts = io::lacks_calls(context).then(|| counts(context))?;
    let (&(name, count), total) = (counts.first()?, counts.iter().map(|&(_, count)| count).sum());
    let (name, share) = (&context.trace.names[name], percent(count as f64 / total as f64));
    let text = format!(
        "The commonest event is {}: {} of {} ({share}).",
        quoted(name),
        grouped(count as i64),
        counted(total, "event")
    );
    let title = format!("{} is the commonest event.", quoted(name));
    Some(Finding::new(title, text, Link::to(SECTION.id, BY_NAME)).with("name", name).with("count", count))
}

fn overview(context: Context<'_>) -> Option<Chart> {
    let mut chart = Chart { id: "overview".to_owned(), ..rates(context, &[], u64::from(u32::MAX)) };
    let series = chart.series.first_mut()?;
    (series.name, series.color) = ("Events".to_owned(), Some(0));
    Some(chart)
}
