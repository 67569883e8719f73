//! Does the time go to loading modules? Each library is then charged to the script that imports it, which says little.

use rustc_hash::FxHashMap;
use tracedrop_report::{Finding, Link};
use tracedrop_trace::{MeasureUnit, Nanos};

use super::super::sentences::{self, whole, whole_percent};
use super::super::{FUNCTIONS, SECTION};
use super::idleness::{little_work, longest_thread};
use super::{MIN_OTHER_SAMPLES, MIN_SAMPLES, MIN_SHARE, MOST, is_default, sampled_time, waits};
use crate::Context;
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
            "Python's imports or Node's require have {} of the busy samples. This is a warning if they take {} of the run and \
             last {}. In a profile without times, they must have {MIN_OTHER_SAMPLES} samples instead.",
            percent(MOST),
            percent(MOST),
            time(MIN_WARNING_TIME)
        )
    })
    .advising(&[
        "If the start matters, import large packages only in the functions that need them. Otherwise record for longer, or only after the start.",
    ])
    .overruling(&["profile.hot_spot"]);

/// Whether a library function that the program calls loads a module. pyinstrument shows only the module itself.
fn starts_import(symbol: Symbol<'_>) -> bool {
    let (name, file) = (symbol.bare_name(), symbol.source_file());
    matches!(name, "_find_and_load" | "<module>") || (name == "require" && file.starts_with("node:"))
}

/// `Some` for each node within an import by the program's own code. It holds the first dependency on the way there.
fn in_imports(busy: &Selection<'_>) -> Vec<Option<Option<usize>>> {
    let tree = busy.tree;
    let mut inside = vec![None; tree.nodes.len()];
    for (index, node) in tree.nodes.iter().enumerate().skip(1) {
        let function = node.function as usize;
        if node.owner != 0 && node.owner as usize != index {
            let starts = || starts_import(tree.symbol(busy.context.trace, function)).then_some(None);
            let dependency = (tree.functions[function].origin == Origin::Dependency).then_some(function);
            inside[index] = inside[node.parent as usize].or_else(starts).map(|first| first.or(dependency));
        }
    }
    inside
}

fn imports(context: Context<'_>) -> Option<Finding> {
    let all = sampled_time(context).filter(|it| is_default(it) && context.analyzer.has_only_gc_pauses())?;
    let busy = all.busy();
    let inside = in_imports(&busy);
    let loading = busy.only(&|it| inside[it.node as usize].is_some());
    let (share, count) = (ratio(loading.weight(), busy.weight()), loading.count());
    (share >= MOST && count.is_none_or(|it| it >= MIN_SAMPLES) && little_work(context, Some(&busy)).is_none())
        .then_some(())?;
    let mut by_package = FxHashMap::<&str, i128>::default();
    for picked in &loading.stacks {
        if let Some(Some(function)) = inside[picked.node as usize] {
            *by_package.entry(package(busy.tree.symbol(context.trace, function))).or_default() += picked.weight;
        }
    }
    let largest = by_package.into_iter().max_by_key(|&(name, weight)| (weight, name));
    let largest = largest.filter(|it| ratio(it.1, loading.weight()) >= MIN_SHARE).map(|(name, weight)| {
        format!(
            " The package {} takes {}, with all that it imports.",
            quoted(name),
            whole_percent(ratio(weight, busy.weight()))
        )
    });
    let text = format!(
        "Imports take {} of {}.{}{}{}",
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
