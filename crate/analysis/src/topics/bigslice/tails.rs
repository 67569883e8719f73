//! How each operation's tasks completed, and whether the last few held it up.

use tracedrop_report::{Chart, Column, Finding, Link, Mark, Series, Table, Unit, cells};
use tracedrop_trace::{Nanos, Ordered, TimeRange};

use super::operations::left_out;
use super::{CHOSEN_INVOCATION, OperationView, SECTION, key, table_by_operation};
use crate::Context;
use crate::blocks::milestone_columns;
use crate::derived::bigslice_job::Outcome;
use crate::stats::{Buckets, Milestones};
use crate::wording::{percent, quoted, time};

const CURVES: &str = "bigslice.completion";
const MAX_CURVES: usize = 30;

/// A long tail needs this many tasks, and a last tenth that takes these shares of the operation and of the range.
const MIN_TASKS: usize = 10;
const MIN_SHARE_OF_OPERATION: f64 = 0.3;
const MIN_SHARE_OF_RANGE: f64 = 0.02;

struct Tail {
    tasks: usize,
    done: Milestones,
    length: Nanos,
    /// The tail's share of the time from the operation's start to its last success.
    share: f64,
}

fn successes(view: &OperationView<'_>) -> Vec<Nanos> {
    let succeeded = view.attempts.iter().filter(|attempt| attempt.outcome == Outcome::Succeeded);
    succeeded.map(|attempt| attempt.range.end).collect()
}

fn tail(view: &OperationView<'_>) -> Option<Tail> {
    let mut ends = successes(view);
    let done = Milestones::of(&mut ends)?;
    let length = done.all - done.nine_tenths;
    Some(Tail {
        tasks: ends.len(),
        done,
        length,
        share: length.0 as f64 / (done.all - view.figures.range.start).0.max(1) as f64,
    })
}

pub fn curves(context: Context<'_>, views: &[OperationView<'_>]) -> Chart {
    let curve = |(color, view): (usize, &OperationView<'_>)| {
        let range = context.range.clip(view.figures.range)?;
        let all = view.operation.attempts.iter().filter(|attempt| attempt.outcome == Outcome::Succeeded);
        let earlier = all.clone().filter(|attempt| attempt.range.end < range.start).count() as f64;
        let ends: Vec<_> = all.clone().map(|attempt| attempt.range.end).filter(|&end| range.contains(end)).collect();
        // A failed job never finishes some shards, and its curve must not reach the top.
        let whole = (all.count() as f64).max(view.operation.shards as f64).max(1.0);
        let pixels = context.pixels() as f64 * range.length().0 as f64 / context.range.length().0.max(1) as f64;
        let counts = Buckets::new(range, pixels as usize).running_count(&ends);
        let points = counts.into_iter().map(|(time, count)| (time, (earlier + count) / whole)).collect();
        Some(Series::new(&view.label, Mark::Steps, color, points))
    };
    let description =
        "The share of each operation's tasks that have succeeded. A curve that bends over is a long tail.";
    Chart::new(CURVES, "Completion", context.time_axis(), Unit::Share)
        .described(format!("{description}{}", left_out(views, MAX_CURVES)))
        .with_series(views.iter().take(MAX_CURVES).enumerate().filter_map(curve))
}

pub fn table(views: &[OperationView<'_>]) -> Table {
    let columns = milestone_columns().into_iter().chain([
        Column::time("tail", "Last tenth").help("From 90% of the successful attempts done to all of them."),
        Column::new("tail_share", "Of its time", Unit::Share).help("The last tenth's share of the operation's time."),
    ]);
    let rows = views.iter().filter_map(|view| {
        let Tail { done, length, share, .. } = tail(view)?;
        Some((view, cells![done.half.0, done.nine_tenths.0, done.all.0, length.0, share]))
    });
    table_by_operation("bigslice.tails", "Tails", columns, rows)
}

pub fn long_tails(context: Context<'_>) -> Vec<Finding> {
    let finding = |view: &OperationView<'_>| {
        let tail = tail(view).filter(|tail| tail.tasks >= MIN_TASKS && tail.share >= MIN_SHARE_OF_OPERATION)?;
        let inside = context.range.clip(TimeRange { start: tail.done.nine_tenths, end: tail.done.all })?;
        let cost = inside.length().0 as f64 / context.range.length().0 as f64;
        let text = format!(
            "{} has a long tail: it is 90% done at {} and ends at {}. The last tenth takes {}, {} of its time.",
            quoted(&view.label),
            time(tail.done.nine_tenths),
            time(tail.done.all),
            time(tail.length),
            percent(tail.share),
        );
        let link = Link::to(SECTION.id, CURVES).choosing(CHOSEN_INVOCATION, key(context, view.invocation));
        let finding =
            Finding::new("", text, link).warning().costing(cost).with("name", &*view.label).with("tail", tail.length.0);
        (cost >= MIN_SHARE_OF_RANGE).then(|| finding.with("share", tail.share))
    };
    super::all_views(context)
        .iter()
        .filter_map(finding)
        .ordered_by(|a, b| b.weight.total_cmp(&a.weight))
        .take(3)
        .collect()
}
