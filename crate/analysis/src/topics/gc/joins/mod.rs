//! Which heap kept the others waiting, and who took the CPU?

pub mod by_heap;
mod picture;
mod rankings;
pub mod rules;

use itertools::Itertools;
use tracedrop_report::{Block, Choice, Column, Control, Link, Unit};
use tracedrop_trace::Collection;

use super::{RUN, run_name};
use crate::blocks::losses;
use crate::derived::gc_joins::{Joins, ranked_processes};
use crate::topic::SectionSpec;
use crate::{Analyzer, Context};

pub const SECTION: SectionSpec = SectionSpec::new("joins", "Worst joins", applies, blocks);

/// The control that chooses a collection by its number.
pub const GC: &str = "joins.gc";

/// Why the shares of a collection's steps do not add up.
pub const OVERLAP: &str = "Phases overlap across heaps, so their shares can add up to more than 100%. Each phase runs from \
    the first heap's start to the last heap's end.";

fn applies(analyzer: &Analyzer) -> bool {
    analyzer.trace().gc.iter().any(|run| run.joins.is_some())
}

/// The chosen process, and the control that chooses it if there are several.
fn chosen(context: Context<'_>) -> Option<(Joins<'_>, Option<Control>)> {
    let options = ranked_processes(&context.trace.gc)
        .into_iter()
        .map(|run| Choice::new((run + 1).to_string(), run_name(context.trace, run)));
    let control = Control::one(RUN, "Process", options.collect(), context.query);
    let joins = Joins::new(context, control.value().parse::<usize>().ok()? - 1)?;
    Some((joins, (control.options.len() > 1).then_some(control)))
}

/// The blocks that both sections start with, then those of `body` unless there is nothing to analyse.
fn with_process(context: Context<'_>, body: fn(&Joins<'_>) -> Vec<Block>) -> Vec<Block> {
    let Some((joins, control)) = chosen(context) else { return Vec::new() };
    let mut blocks = Vec::new();
    if let Some(control) = control {
        let (count, name) = (control.options.len(), control.chosen_labels().join(""));
        let note = format!(
            "This section shows only one of {count} processes ({name}). Choose another in the page, or pass --set gc.run=NUMBER."
        );
        blocks.extend([control.into(), Block::note(note)]);
    }
    blocks.extend(losses::beside_numbers(context.trace));
    match joins.obstacle() {
        Some(text) => blocks.push(Block::warning(text)),
        None => blocks.extend(body(&joins)),
    }
    blocks
}

fn blocks(context: Context<'_>) -> Vec<Block> {
    let mut blocks = with_process(context, rankings::blocks);
    if !blocks.iter().any(|block| matches!(block, Block::Table(_))) {
        blocks.extend(rankings::empty_tables());
    }
    blocks
}

/// A column of collection numbers, each of which opens its collection.
pub fn gc_column(id: &str) -> Column {
    Column::new(id, "GC", Unit::Id).linked(Link::to(by_heap::SECTION.id, GC), GC, &[id])
}

/// Such as `GC 3, gen2 (large allocation)`.
fn title(context: Context<'_>, gc: &Collection) -> String {
    format!("GC {}, {} ({})", gc.number, &context.trace.names[gc.label.kind], &context.trace.names[gc.label.cause])
}
