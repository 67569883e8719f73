//! Does the time go to loading modules? Each library is then charged to the script that imports it, which says little.

use rustc_hash::FxHashMap;
use tracedrop_report::{Chart, Finding, Link, Unit};
use tracedrop_trace::{MeasureUnit, Nanos, Ordered, SampledRuntime};

use super::super::sentences::{self, whole, whole_percent};
use super::super::{FUNCTIONS, SECTION};
use super::idleness::{little_work, longest_thread};
use super::{MIN_OTHER_SAMPLES, MIN_SAMPLES, MIN_SHARE, MOST, is_default, sampled_time, waits};
use crate::Context;
use crate::blocks::ranked_bars;
use crate::derived::samples::Selection;
use crate::producers::sampled::{Origin, Symbol, package};
use crate::rule::{Rule, Severity};
use crate::stats::ratio;
use crate::wording::{percent, quoted, time};

/// Any program of some size imports for less than this.
const MIN_WARNING_TIME: Nanos = Nanos(500_000_000);

pub const RULE: Rule = Rule::new("profile.imports", Severity::ByCost, imports)
    .fires_when(|| {
        format!(
            "Python's imports or Node's loading of modules have {} of the busy samples. This is a warning if they take {} of the run and \
             last {}. In a profile without times, they must have {MIN_OTHER_SAMPLES} samples instead.",
            percent(MOST),
            percent(MOST),
            time(MIN_WARNING_TIME)
        )
    })
    .advising(&[
        "If the start matters, import large packages only in the functions that need them. Otherwise record for longer, or only after the start.",
    ])
    .overruling(&["profile.hot_spot", "profile.healthy"])
    .showing(chart);

/// What a function means for an import.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Loader,
    /// The top level of a Python module. pyinstrument shows only that, and not its loader.
    Module,
    /// A dependency in JavaScript. Node starts a tool, such as tsc, by loading it.
    Script,
    Other,
}

fn part(origin: Origin, symbol: Symbol<'_>) -> Part {
    match symbol.bare_name() {
        "_find_and_load" => Part::Loader,
        "<module>" => Part::Module,
        _ if symbol.file.starts_with("node:internal/modules/") => Part::Loader,
        _ if origin == Origin::Dependency && !symbol.source_file().ends_with(".py") => Part::Script,
        _ => Part::Other,
    }
}

/// `Some` for each node that loads a module. It holds the first dependency on the way there.
fn in_imports(busy: &Selection<'_>) -> Vec<Option<Option<u32>>> {
    let tree = busy.tree;
    let parts =
        (0..tree.functions.len()).map(|it| part(tree.functions[it].origin, tree.symbol(busy.context.trace, it)));
    let parts: Vec<_> = parts.collect();
    let (mut inside, mut is_under_own) = (vec![None; tree.nodes.len()], vec![false; tree.nodes.len()]);
    for (index, node) in tree.nodes.iter().enumerate().skip(1) {
        let (origin, part) = (tree.functions[node.function as usize].origin, parts[node.function as usize]);
        is_under_own[index] = is_under_own[node.parent as usize] || origin == Origin::Own;
        if origin != Origin::Own && (part != Part::Script || is_under_own[index]) {
            let starts = part == Part::Loader || (part == Part::Module && is_under_own[index]);
            let dependency = (origin == Origin::Dependency).then_some(node.function);
            inside[index] = inside[node.parent as usize].or(starts.then_some(None)).map(|first| first.or(dependency));
        }
    }
    inside
}

/// The weight of each package that is imported, the largest first.
fn by_package(busy: &Selection<'_>, inside: &[Option<Option<u32>>]) -> Vec<(String, i128)> {
    let mut weights = FxHashMap::<&str, i128>::default();
    for picked in &busy.stacks {
        if let Some(Some(function)) = inside[picked.node as usize] {
            *weights.entry(package(busy.tree.symbol(busy.context.trace, function as usize))).or_default() +=
                picked.weight;
        }
    }
    weights.into_iter().ordered_by_key(|&(name, weight)| (-weight, name)).map(|it| (it.0.to_owned(), it.1)).collect()
}

fn chart(context: Context<'_>, _: &Finding) -> Option<Chart> {
    let busy = sampled_time(context)?.busy();
    let shares = by_package(&busy, &in_imports(&busy)).into_iter().map(|it| (it.0, ratio(it.1, busy.weight())));
    let chart = ranked_bars("Imports by package", Unit::Share, &shares.collect::<Vec<_>>(), 1)?;
    Some(chart.described("Each package includes all that it is the first to import."))
}

fn imports(context: Context<'_>) -> Option<Finding> {
    let all = sampled_time(context).filter(|it| is_default(it) && context.analyzer.has_only_gc_pauses())?;
    let busy = all.busy();
    let inside = in_imports(&busy);
    let loading = busy.only(&|it| inside[it.node as usize].is_some());
    let (share, count) = (ratio(loading.weight(), busy.weight()), loading.count());
    (share >= MOST && count.is_none_or(|it| it >= MIN_SAMPLES) && little_work(context, Some(&busy)).is_none())
        .then_some(())?;
    let largest = by_package(&busy, &inside).into_iter().next();
    let largest = largest.filter(|it| ratio(it.1, loading.weight()) >= MIN_SHARE).map(|(name, weight)| {
        format!(
            " The package {} takes {}, with all that it imports.",
            quoted(&name),
            whole_percent(ratio(weight, busy.weight()))
        )
    });
    // The top level of a module that a tool loads cannot be told from the tool's work.
    let is_node = busy.tree.functions.first().is_some_and(|it| it.runtime == SampledRuntime::JavaScript);
    let least = if is_node { "at least " } else { "" };
    let text = format!(
        "Imports take {least}{} of {}.{}{}{}",
        whole_percent(share),
        whole(&busy, if busy.weight() < all.weight() { "busy " } else { "" }),
        largest.unwrap_or_default(),
        sentences::idle(&all),
        sentences::trust(&busy, share)
    );
    let is_long = match all.measure.unit {
        MeasureUnit::Nanoseconds => loading.weight() >= MIN_WARNING_TIME.0.into(),
        _ => count >= Some(MIN_OTHER_SAMPLES),
    };
    let of_run = ratio(loading.weight(), longest_thread(&all)).min(share);
    // Beside what the program waits for, so little work is not worth a finding.
    (of_run >= MIN_SHARE || waits::waiting(context).is_none()).then_some(())?;
    let finding = Finding::new("Most of the work is the loading of modules.", text, Link::to(SECTION.id, FUNCTIONS));
    Some(finding.with("share", share).costing(of_run).warning_if(is_long && of_run >= MOST))
}
