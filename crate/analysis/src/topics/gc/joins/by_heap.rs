//! One collection, heap by heap. The worst is open at first.

use std::cmp::Reverse;

use itertools::Itertools;
use tracedrop_report::{Block, Cell, Choice, Column, Control, Table, Unit, cells};
use tracedrop_trace::Collection;

use super::picture::picture;
use super::{GC, OVERLAP, rankings, title, with_process};
use crate::derived::gc_joins::{Joins, State, Step, Wanted};
use crate::topic::SectionSpec;
use crate::wording::{percent, time};

pub const SECTION: SectionSpec =
    SectionSpec::new("heaps", "One GC by heap", applies, |context| with_process(context, blocks));

const LISTED_COLLECTIONS: usize = 200;
const COLUMNS: [&str; 7] = ["Total", "Working", "Single-threaded", "Restarting", "Waiting in join", "Stolen", "Idle"];

fn applies(analyzer: &crate::Analyzer) -> bool {
    analyzer.trace().gc.iter().flat_map(|run| &run.joins).any(|log| log.join_events > 0)
}

fn blocks(joins: &Joins<'_>) -> Vec<Block> {
    let query = joins.context.query;
    let asked =
        joins.log.collections.iter().find(|gc| query.choice(GC).is_some_and(|number| number.parse() == Ok(gc.number)));
    let Some(gc) = asked.or_else(|| joins.worst()) else {
        return vec![Block::note("No collection falls in this range.")];
    };
    let listed =
        joins.collections().k_smallest_by_key(LISTED_COLLECTIONS, |gc| (Reverse(gc.pause), gc.number)).chain([gc]);
    let option = |gc: &Collection| {
        Choice::new(gc.number.to_string(), format!("{}: {}", time(gc.pause), title(joins.context, gc)))
    };
    let mut blocks =
        vec![Control::one(GC, "Collection", listed.unique_by(|gc| gc.number).map(option).collect(), query).into()];
    if !gc.has_all_joins {
        blocks.push(Block::warning(format!(
            "Join events are missing from GC {}, so its heaps cannot be compared.",
            gc.number
        )));
        return blocks;
    }
    let kinds =
        [("phases", "Phases"), ("stages", "Stages"), ("both", "Both")].map(|(value, label)| Choice::new(value, label));
    let kind = Control::one("joins.kind", "Show", kinds.into(), query);
    let (least, heaps) = (
        Control::number("joins.least_percent", "Stages of at least, %", "0", query),
        Control::number("joins.max_heaps", "Heaps", "all", query),
    );
    let (theft_rows, theft_count) = rankings::row_count(joins, "joins.stolen_rows", "Worst stolen time");
    let wanted = Wanted {
        stages: kind.value() != "phases",
        phases: kind.value() != "stages",
        least_percent: least.value().parse().unwrap_or(0.0),
        max_heaps: heaps.value().parse().ok().filter(|&count| count > 0).unwrap_or(usize::MAX),
    };
    blocks.extend([kind, least, heaps, theft_rows].map(Block::from));
    blocks.extend(
        [false, true].into_iter().filter_map(|kind| picture(joins, gc, kind, wanted.max_heaps)).map(Block::from),
    );
    blocks.push(Block::note(format!(
        "{OVERLAP} A phase's share is of the pause, and a stage's share is of the whole collection. “!” flags a state other \
         than working that takes over 25% of its heap's time, and a total that takes over 25% of its collection or phase."
    )));
    let chapters = joins.break_down(gc, wanted);
    let steps = chapters.iter().flat_map(|chapter| chapter.steps.iter().map(move |step| (chapter, step)));
    for (number, (chapter, step)) in (1..).zip(steps) {
        let (kind, lead) = match &chapter.phase {
            Some(phase) => ("stage", format!("In {}: ", phase.title)),
            None if chapter.is_background => ("background", "Background: ".to_owned()),
            None => ("phase", "Phase ".to_owned()),
        };
        blocks.push(step_table(&format!("joins.{kind}{number}"), &lead, step, joins.has_switches()).into());
    }
    let preemptions = joins.preemptions([gc].into_iter());
    blocks.extend(rankings::stolen(
        joins,
        "joins.stolen_in_gc",
        &preemptions[..theft_count.min(preemptions.len())],
        preemptions.is_empty(),
    ));
    blocks.push(threads(gc).into());
    let text = joins.context.analyzer.host.as_ref().map(|host| host.joins_of_one_gc(joins, gc, wanted, theft_count));
    blocks.extend(text.map(|text| {
        Block::output("joins.single_gc", "As analyze-joins-single-gc prints it", "joins-of-one-gc.txt", &text)
    }));
    blocks
}

/// A row a heap, which stays readable with many heaps.
fn step_table(id: &str, lead: &str, step: &Step, has_switches: bool) -> Table {
    let recorded = if has_switches { COLUMNS.len() } else { State::Stolen as usize + 1 };
    let ids = ["total"].into_iter().chain(State::ALL.map(State::name));
    let names = [Column::new("heap", "Heap", Unit::Id), Column::time("start", "Start").hidden()];
    let columns = names.into_iter().chain(ids.zip(COLUMNS).map(|(id, title)| Column::time(id, title))).collect();
    let ranges =
        (0..recorded).map(|at| (COLUMNS[at].to_lowercase(), step.extremes(at))).filter(|(_, (_, most))| most.0 > 0);
    let ranges = ranges.map(|(name, (least, most))| format!("{name} {} to {}", time(least), time(most))).join("; ");
    let title = format!("{lead}{}, {} ({})", step.title, time(step.span.length()), percent(step.share));
    let suspended = if step.is_suspended { "suspended" } else { "not suspended" };
    let mut table =
        Table::new(id, &title, columns).described(format!("The runtime is {suspended}. Over the heaps: {ranges}."));
    for (row, heap) in step.heaps.iter().enumerate() {
        let times = heap.times.iter().enumerate().map(|(at, time)| Cell::from((at < recorded).then_some(time.0)));
        table.rows.push(cells![u32::from(heap.heap), heap.start.0].into_iter().chain(times).collect());
        table.marked.extend(heap.marked.iter().positions(|&is_marked| is_marked).map(|at| (row, at + 2)));
    }
    table
}

fn threads(gc: &Collection) -> Table {
    let columns = [("heap", "Heap"), ("foreground_tid", "Foreground tid"), ("background_tid", "Background tid")];
    let background = |heap| gc.threads_of(true).iter().find(|it| it.heap == heap).map(|it| it.tid);
    Table::new("joins.threads", "Threads", columns.map(|(id, title)| Column::new(id, title, Unit::Id)).into())
        .with_rows(gc.threads_of(false).iter().map(|it| cells![u32::from(it.heap), it.tid, background(it.heap)]))
        .hiding_unrecorded(&["background_tid"])
}
