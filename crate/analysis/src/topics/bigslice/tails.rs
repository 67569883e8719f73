//! How each operation's tasks completed, and whether the last few held it up.

use tracedrop_report::{Cell, Chart, Column, Mark, Series, Table, Unit, cells};
use tracedrop_trace::Nanos;

use super::machines::machine_name;
use super::operations::left_out;
use super::{OperationView, table_by_operation};
use crate::Context;
use crate::blocks::{links, milestone_columns};
use crate::derived::NAMES;
use crate::derived::bigslice_job::{Attempt, Outcome};
use crate::stats::{Buckets, Milestones};

const CURVES: &str = "bigslice.completion";
const MAX_CURVES: usize = 30;

pub const TABLE: &str = "bigslice.tails";

pub struct Tail<'a> {
    pub tasks: usize,
    pub done: Milestones,
    pub length: Nanos,
    /// The tail's share of the time from the operation's start to its last success.
    pub share: f64,
    /// The success that ends last.
    pub last: &'a Attempt,
}

pub fn tail<'a>(view: &'a OperationView<'_>) -> Option<Tail<'a>> {
    let succeeded = view.attempts.iter().filter(|attempt| attempt.outcome == Outcome::Succeeded);
    let mut ends: Vec<_> = succeeded.clone().map(|attempt| attempt.range.end).collect();
    let (done, last) = (Milestones::of(&mut ends)?, succeeded.max_by_key(|attempt| attempt.range.end)?);
    let length = done.all - done.nine_tenths;
    let share = length.0 as f64 / (done.all - view.figures.range.start).0.max(1) as f64;
    Some(Tail { tasks: ends.len(), done, length, share, last })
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

pub fn table(context: Context<'_>, views: &[OperationView<'_>]) -> Table {
    let to_task = links::to_detail(&NAMES, "").choosing(links::GROUP, "");
    let columns = milestone_columns().into_iter().chain([
        Column::time("tail", "Last tenth").help("From 90% of the successful attempts done to all of them."),
        Column::new("tail_share", "Of its time", Unit::Share).help("The last tenth's share of the operation's time."),
        Column::count("unfinished", "Unfinished shards")
            .help("Shards that never succeeded. An operation with such a shard has no milestones."),
        Column::new("last_shard", "Last shard", Unit::Id).help("The shard whose success came last.").linked(
            to_task,
            links::SPAN,
            &["span"],
        ),
        Column::time("last_duration", "Its duration"),
        Column::text("last_machine", "Its machine"),
        Column::new("span", "Span", Unit::Id).hidden(),
    ]);
    let rows = views.iter().filter_map(|view| {
        let (Tail { done, length, share, last, .. }, unfinished) = (tail(view)?, view.unfinished_shards());
        let mut row = cells![done.half.0, done.nine_tenths.0, done.all.0, length.0, share];
        if unfinished > 0 {
            row.fill(Cell::Null);
        }
        let unfinished = Some(unfinished).filter(|&count| count > 0);
        let mut spans = context.trace.spans.around(context.trace.track(last.lane), last.range).map(|(id, _)| id);
        let span = spans.find(|&id| context.trace.spans.file_offset(id) == last.file_offset).map(|id| id.index());
        row.extend(cells![unfinished, last.shard, last.range.length().0, machine_name(context, last), span]);
        Some((view, row))
    });
    table_by_operation(TABLE, "Tails", columns, rows).hiding_unrecorded(&["unfinished"])
}
