//! How did each operation of a bigslice job go?

mod attempts;
mod machines;
mod operations;
mod rules;
mod tails;

use itertools::Itertools;
use tracedrop_report::{Block, Choice, Column, Control, Table, Unit, cells};
use tracedrop_trace::Ordered;

use crate::Context;
use crate::derived::bigslice_job::{Attempt, Figures, Invocation, Operation, Outcome};
use crate::topic::{SectionSpec, Topic};

pub const TOPIC: Topic = Topic {
    chart: |context| Some(tails::curves(context, &all_views(context))),
    key_figures,
    ..Topic::new(&[SECTION], rules::RULES)
};

pub const SECTION: SectionSpec =
    SectionSpec::new("bigslice", "bigslice", |analyzer| !analyzer.job().0.is_empty(), blocks);

const CHOSEN_INVOCATION: &str = "bigslice.invocation";

/// An operation, with those of its attempts that overlap the range.
struct OperationView<'a> {
    invocation: &'a Invocation,
    operation: &'a Operation,
    /// Such as `inv3_map`.
    label: String,
    attempts: Vec<Attempt>,
    figures: Figures,
}

impl OperationView<'_> {
    /// The shards that no attempt finished, in the whole job.
    fn unfinished_shards(&self) -> u64 {
        let succeeded = self.operation.attempts.iter().filter(|attempt| attempt.outcome == Outcome::Succeeded);
        let finished = succeeded.map(|attempt| attempt.shard).ordered_by_key(|&shard| shard).dedup().count();
        self.operation.shards.saturating_sub(finished as u64)
    }
}

fn key_figures(context: Context<'_>) -> Option<Table> {
    let views = all_views(context);
    let attempts = || views.iter().flat_map(|view| &view.attempts);
    let figures = vec![
        (Column::time("duration", "Wall time"), context.range.length().0.into()),
        (Column::count("operations", "Operations"), views.len().into()),
        (Column::count("attempts", "Attempts"), attempts().count().into()),
        (
            Column::count("failed", "Lost or failed"),
            attempts().filter(|it| it.outcome != Outcome::Succeeded).count().into(),
        ),
        (Column::time("total", "Task time"), views.iter().map(|view| view.figures.total).sum::<i128>().into()),
    ];
    Some(Table::figures("", "", figures))
}

fn blocks(context: Context<'_>) -> Vec<Block> {
    let all = &context.analyzer.job().0;
    let options = all.iter().map(|invocation| {
        let location = invocation.call.as_ref().and_then(|call| call.location.as_deref()).unwrap_or_default();
        Choice::new(key(context, invocation), format!("{} {location}", key(context, invocation)))
    });
    let options = [Choice::new("all", "All")].into_iter().chain(options).collect();
    let control = Control::one(CHOSEN_INVOCATION, "Invocation", options, context.query);
    let is_chosen = |invocation: &&Invocation| ["all", &key(context, invocation)].contains(&control.value());
    let chosen: Vec<_> = all.iter().filter(is_chosen).collect();
    let views = views(context, chosen.iter().copied());

    let mut blocks: Vec<Block> = (all.len() > 1).then(|| control.into()).into_iter().collect();
    blocks.extend([
        tails::curves(context, &views).into(),
        operations::box_plots(&views).into(),
        invocations(context, &chosen).into(),
        operations::slices(&views).into(),
        operations::io(context, &views).into(),
        operations::quartiles(&views).into(),
        tails::table(context, &views).into(),
        attempts::failures(context, &views).into(),
        attempts::machines(context, &views).into(),
    ]);
    let output = context.analyzer.host.as_ref().map(|host| host.slicetrace(context.analyzer));
    let title = "As slicetrace prints the whole job";
    blocks.extend(output.map(|output| Block::output("bigslice.slicetrace", title, "slicetrace.txt", &output)));
    blocks
}

fn all_views(context: Context<'_>) -> Vec<OperationView<'_>> {
    views(context, context.analyzer.job().0.iter())
}

fn views<'a>(context: Context<'_>, invocations: impl Iterator<Item = &'a Invocation>) -> Vec<OperationView<'a>> {
    let view = |invocation, operation: &'a Operation| {
        let inside = operation.attempts.iter().filter(|attempt| context.range.clip(attempt.range).is_some());
        let attempts: Vec<_> = inside.copied().collect();
        let label = format!("{}_{}", key(context, invocation), operation.name);
        Some(OperationView { invocation, operation, label, figures: Figures::of(&attempts)?, attempts })
    };
    invocations.flat_map(|each| each.operations.iter().filter_map(move |operation| view(each, operation))).collect()
}

/// Such as `inv3`, after the file's number if the trace has several.
fn key(context: Context<'_>, invocation: &Invocation) -> String {
    match context.trace.sources.len() {
        1 => format!("inv{}", invocation.index),
        _ => format!("{}:inv{}", invocation.source.index() + 1, invocation.index),
    }
}

fn invocations(context: Context<'_>, invocations: &[&Invocation]) -> Table {
    let columns = vec![
        invocation_column(),
        Column::text("file", "File"),
        Column::text("location", "Location").help("Where the program invoked the function."),
        Column::text("args", "Arguments").help("{1} stands for the result of invocation 1."),
    ];
    let rows = invocations.iter().map(|invocation| {
        let (sources, call) = (&context.trace.sources, invocation.call.as_ref());
        let file = (sources.len() > 1).then(|| &*sources[invocation.source.index()].name);
        let location = call.and_then(|call| call.location.as_deref());
        cells![invocation.index, file, location, call.and_then(|call| call.arguments.as_deref())]
    });
    Table::new("bigslice.invocations", "Invocations", columns).with_rows(rows).without_unrecorded(&["file"])
}

fn invocation_column() -> Column {
    Column::new("invocation", "Inv", Unit::Id).help("The invocation's number.")
}

/// A table whose rows each start with an invocation and an operation.
fn table_by_operation<'a>(
    id: &str,
    title: &str,
    columns: impl IntoIterator<Item = Column>,
    rows: impl Iterator<Item = (&'a OperationView<'a>, Vec<tracedrop_report::Cell>)>,
) -> Table {
    let op = Column::text("op", "Operation").help("Pipelined steps, joined by _.");
    let rows = rows.map(|(view, rest)| [cells![view.invocation.index, &*view.operation.name], rest].concat());
    Table::new(id, title, [invocation_column(), op].into_iter().chain(columns).collect()).with_rows(rows)
}
