//! Where did the time go?

pub mod rules;
pub mod timers;
pub mod unjudged;

use itertools::Itertools;
use tracedrop_report::{Block, Table, Unit};

use crate::Context;
use crate::blocks::{counts_by_name, grouping_controls};
use crate::derived::{ASYNC, ASYNC_GROUPS, GPU, IDLE, NAMES, SUMMARIES, WORK};
use crate::topic::SectionSpec;

pub const SECTION: SectionSpec = SectionSpec::new("spans", "Spans", |analyzer| !analyzer.is_profile(), blocks);

fn blocks(context: Context<'_>) -> Vec<Block> {
    let mut blocks = if context.trace.spans.is_empty() { Vec::new() } else { grouping_controls::controls(context) };
    let by_name = NAMES.table(context);
    if by_name.rows.is_empty() {
        let whole = if context.is_whole() { "trace" } else { "range" };
        blocks.push(Block::note(format!("This {whole} has no finished spans on threads.")));
    }
    if !context.is_whole() && !by_name.rows.is_empty() {
        blocks.push(Block::note("Total and Self count the time inside the range; other times are of whole spans."));
    }
    let by_name = if WORK.applies(context) {
        let [work, gpu, idle] = [&WORK, &GPU, &IDLE].map(|spec| spec.table(context));
        if !by_name.rows.is_empty() && [&work, &gpu, &idle].iter().all(|table| table.rows.is_empty()) {
            blocks.push(Block::note("No span passes Keep and Leave out."));
        }
        let advice =
            context.producers().iter().map(|producer| producer.advice).filter(|it| !it.is_empty()).unique().join(" ");
        let work = if gpu.rows.is_empty() { work } else { Table { title: "CPU work".to_owned(), ..work } };
        let idle = idle.described("Their self time is waiting, or time that no other span explains.");
        blocks.extend([work.described(advice), gpu, idle].map(Block::from));
        by_name.described("Every span on a thread under its exact name, whatever is chosen above.")
    } else {
        by_name
    };
    let summaries = SUMMARIES
        .table(context)
        .described("The producer adds these spans to sum up other spans, so they are in no ranking, chart or finding.");
    let mut off_threads =
        ASYNC.table(context).described("These spans are on no thread, so they have no self time.").without(&["self"]);
    let filter = &context.analyzer.options.filter;
    off_threads
        .rows
        .retain(|row| filter.is_empty() || filter.lets_pass(Default::default(), &row[0].format(Unit::Text)));
    let unfinished = counts_by_name(context, "spans.unfinished", "Unfinished spans", context.trace.unfinished.iter())
        .described("These spans began and never ended, so they have no duration.");
    let instants = counts_by_name(context, "spans.instants", "Instants", context.trace.instants.iter())
        .described("These are instant events, and spans of no length.");
    if !matches!(context.analyzer.options.key(), "kind" | "name") {
        let groups = ASYNC_GROUPS.table(context).described("Async spans may overlap, so a total can exceed the range.");
        blocks.push(groups.without(&["self"]).into());
    }
    blocks.push(by_name.into());
    blocks.extend(super::by_caller::table(context).map(Block::from));
    blocks.extend([summaries, off_threads, unfinished, instants].map(Block::from));
    blocks
}
