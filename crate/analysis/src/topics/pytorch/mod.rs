//! Where does a PyTorch step spend its time?

mod blocks;
mod cost;
mod late_ranks;
mod places;
mod recompiles;
mod rules;
mod uneven_rules;

use tracedrop_report::{Finding, Link};
use tracedrop_trace::Nanos;

use crate::Context;
use crate::derived::training::{Phase, Run};
use crate::producers::pytorch::PYTORCH;
use crate::topic::{SectionSpec, Topic};

pub const TOPIC: Topic = Topic {
    chart: |context| blocks::chart(slowest(&Run::all(context))?),
    key_figures: |context| Some(blocks::key_figures(slowest(&Run::all(context))?)),
    ..Topic::new(&[SECTION], rules::RULES)
};

const SECTION: SectionSpec = SectionSpec::new("pytorch", "Steps", |analyzer| analyzer.has(&PYTORCH), blocks::all);

/// The name of each [`Phase`].
const PHASES: [&str; Phase::ALL.len()] = [
    "Data loading",
    "Forward",
    "Backward",
    "Optimizer",
    "Synchronisation",
    "Communication",
    "Other operators",
    "Outside operators",
];

type Check = fn(Context<'_>, &Run) -> Option<Finding>;

/// The time per step in which a run does not wait for its GPU or for other ranks.
fn own_time(run: &Run) -> Nanos {
    run.mean(run.usual.own_time())
}

/// The run that the section and the rules are about. Of several ranks, that is the one that sets the pace.
fn slowest(runs: &[Run]) -> Option<&Run> {
    runs.iter().max_by_key(|run| own_time(run))
}

/// Such as "Rank 2", or else the file's name.
fn name(context: Context<'_>, run: &Run) -> String {
    context.trace.sources[run.source.index()].rank_or_name()
}

/// Runs a rule on the slowest run.
fn of_slowest(context: Context<'_>, check: Check) -> Option<Finding> {
    of_longest(context, own_time, check)
}

/// Runs a rule on the run with the longest `time`, and says which run that is if there are several.
fn of_longest(context: Context<'_>, time: fn(&Run) -> Nanos, check: Check) -> Option<Finding> {
    let runs = Run::all(context);
    let run = runs.iter().max_by_key(|run| time(run))?;
    let finding = check(context, run)?;
    Some(if runs.len() > 1 {
        Finding { text: format!("{}: {}", name(context, run), finding.text), ..finding }
    } else {
        finding
    })
}

fn link(table: &str) -> Link {
    Link::to(SECTION.id, table)
}
