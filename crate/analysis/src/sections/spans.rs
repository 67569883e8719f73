//! Where did the time go?

use itertools::Itertools;
use tracedrop_report::{Block, Column, Finding, Link, Table, Tone, Unit, cells, counted, grouped};
use tracedrop_trace::{GcRun, Moment, TrackKind};

use super::Analysis;
use crate::Context;
use crate::grouping::Group;
use crate::producers::Role;
use crate::stats::GroupStats;
use crate::wording::{percent, quoted, time};

pub const ANALYSIS: Analysis = Analysis { findings, ..Analysis::new("spans", "Spans", |_| true, blocks) };

const BY_NAME: &str = "spans.by_name";

/// A long tail needs this many spans, whose slowest hundredth takes half of their time and this share of all work.
const TAIL_LEAST_SPANS: usize = 20;
const TAIL_LEAST_WEIGHT: f64 = 0.05;

fn blocks(context: Context<'_>) -> Vec<Block> {
    let named = |stats, role| {
        let groups = context.names().groups.iter().zip(stats);
        groups.filter(move |&(group, stats): &(&Group, &GroupStats)| group.role == role && stats.count > 0)
    };
    let by_name = table(BY_NAME, "Spans by name", named(context.name_stats(), Role::Work)).ranked_by("self");
    let summaries = table("spans.summaries", "Summary spans", named(context.name_stats(), Role::Summary))
        .described("The producer adds these to sum up other spans, so they are in no ranking, chart or finding.");
    let has_async = context.trace.tracks_of(TrackKind::Async).any(|(_, track)| !track.spans.is_empty());
    let async_stats = if has_async { context.stats(context.names(), TrackKind::Async) } else { Vec::new() };
    let off_threads = table("spans.async", "Async spans", named(&async_stats, Role::Work))
        .described("These are on no thread, so they have no self time.")
        .without(&["self"]);
    let unfinished = moments(context, "spans.unfinished", "Unfinished spans", context.trace.unfinished.iter())
        .described("These began and never ended, so they have no duration.");
    let instants = moments(context, "spans.instants", "Instants", context.trace.instants.iter())
        .described("Marks, and spans of no length.");

    let mut blocks = Vec::new();
    if by_name.rows.is_empty() {
        let place = if context.range == context.trace.range() { "trace" } else { "range" };
        blocks.push(Block::note(format!("This {place} has no finished spans on threads.")));
    }
    let others = [summaries.ranked_by("total"), off_threads.ranked_by("total"), unfinished, instants];
    blocks.extend([by_name].into_iter().chain(others).map(Block::from));
    blocks
}

fn table<'a>(id: &str, title: &str, groups: impl Iterator<Item = (&'a Group, &'a GroupStats)>) -> Table {
    let columns = vec![
        Column::text("name", "Name"),
        Column::count("count", "Count").help("Finished spans that overlap the range."),
        Column::time("total", "Total").help("The sum of their time in the range. A name inside itself counts twice."),
        Column::time("self", "Self").help("Total, less the time of their direct children."),
        Column::time("cpu", "CPU").help("Time on a CPU, children included, over the whole spans that record it."),
        Column::time("min", "Min").help("The shortest whole span."),
        Column::time("q1", "Q1").help("The median of the shorter half (Tukey's hinge)."),
        Column::time("median", "Median").help("The middle duration."),
        Column::time("q3", "Q3").help("The median of the longer half (Tukey's hinge)."),
        Column::time("p99", "p99").help("99% of the spans last no longer than this (nearest rank)."),
        Column::time("max", "Max").help("The longest whole span."),
    ];
    let rows = groups.map(|(group, stats)| {
        let (GroupStats { count, total, self_time, cpu, .. }, q) = (*stats, stats.quantiles);
        cells![&*group.name, count, total, self_time, cpu, q.min.0, q.q1.0, q.median.0, q.q3.0, q.p99.0, q.max.0]
    });
    Table::new(id, title, columns).with_rows(rows).without_unrecorded(&["cpu"])
}

pub fn moments<'a>(context: Context<'_>, id: &str, title: &str, moments: impl Iterator<Item = &'a Moment>) -> Table {
    let inside = moments.filter(|moment| context.range.contains(moment.time));
    let counts = inside.counts_by(|moment| context.trace.labels[moment.label].name);
    Table::new(id, title, vec![Column::text("name", "Name"), Column::count("count", "Count")])
        .with_rows(counts.into_iter().map(|(name, count)| cells![&context.trace.names[name], count]))
        .ranked_by("count")
}

fn findings(context: Context<'_>) -> Vec<Finding> {
    // The spans of a GC log are its pauses, which have findings of their own.
    if context.trace.spans.len()
        == context.trace.gc.iter().filter(|run| run.range.is_some()).flat_map(GcRun::pauses).count()
    {
        return Vec::new();
    }
    let groups = context.subjects().groups.iter().zip(context.subject_stats());
    let work = groups.clone().filter(|(group, stats)| group.role == Role::Work && stats.self_time > 0);
    let all_work: f64 = work.clone().map(|(_, stats)| stats.self_time as f64).sum();
    let share = |stats: &GroupStats| stats.self_time as f64 / all_work;
    let link = |group: &Group| Link::to(ANALYSIS.id, BY_NAME).filtered(&*group.name);

    let costliest = work.clone().max_by_key(|(group, stats)| (stats.self_time, std::cmp::Reverse(&group.name)));
    let idle = groups.filter(|(group, _)| matches!(group.role, Role::Wait | Role::Wrapper));
    let most_idle = idle.map(|(_, stats)| stats.self_time).max().unwrap_or(0);
    let costliest = costliest.map(|(group, stats)| Finding {
        text: format!(
            "{}{} takes the most time: {} of self time in {}, {} of all work.",
            if most_idle > stats.self_time { "Waits and wrappers aside, " } else { "" },
            quoted(&group.name),
            Unit::Ns.format(stats.self_time as f64),
            counted(stats.count as u64, "span"),
            percent(share(stats)),
        ),
        weight: share(stats),
        tone: Tone::Plain,
        link: link(group),
    });

    let tails = work.filter(|(_, stats)| stats.count >= TAIL_LEAST_SPANS && stats.slowest_share >= 0.5);
    let tails = tails.map(|(group, stats)| (group, stats, share(stats) * stats.slowest_share));
    let tail = tails.max_by(|a, b| a.2.total_cmp(&b.2)).filter(|&(.., weight)| weight >= TAIL_LEAST_WEIGHT);
    let tail = tail.map(|(group, stats, weight)| Finding {
        text: format!(
            "{} has a long tail: {} of its time goes to {} of its {}. The longest lasts {}, the median {}.",
            quoted(&group.name),
            percent(stats.slowest_share),
            grouped(stats.count.div_ceil(100) as i64),
            counted(stats.count as u64, "span"),
            time(stats.quantiles.max),
            time(stats.quantiles.median),
        ),
        weight,
        tone: Tone::Plain,
        link: link(group),
    });
    costliest.into_iter().chain(tail).collect()
}
