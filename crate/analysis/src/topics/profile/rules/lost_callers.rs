//! Do the stacks of much of the time end inside a system library, so that no function of the program is charged?

use itertools::Itertools;
use tracedrop_report::{Finding, Link};

use super::super::hot_spot::hot_spots;
use super::super::sentences::{whole, whole_percent};
use super::super::{FUNCTIONS, SECTION};
use super::{MIN_OTHER_SAMPLES, sampled_time};
use crate::Context;
use crate::derived::samples::{SampleTree, SampledFunction};
use crate::producers::sampled::Origin;
use crate::rule::{Rule, Severity};
use crate::stats::ratio;
use crate::wording::{percent, quoted};

const MIN_SHARE: f64 = 0.3;
const MIN_NAMED_SHARE: f64 = 0.05;
const MAX_NAMED: usize = 3;

pub const RULE: Rule = Rule::new("profile.lost_callers", Severity::ByCost, lost_callers)
    .fires_when(|| {
        format!(
            "At least {} of the busy samples, and at least {MIN_OTHER_SAMPLES}, are in a system library and have a stack that reaches \
             neither the program's own code nor the start of its thread. They outweigh the program's hottest function.",
            percent(MIN_SHARE)
        )
    })
    .advising(&["Record again with perf record --call-graph dwarf, which needs no frame pointers."]);

fn lost_callers(context: Context<'_>) -> Option<Finding> {
    let busy = sampled_time(context)?.busy();
    let ends_in_library = ends_in_library(context);
    let lost = busy.only(&|it| ends_in_library[it.node as usize]);
    let share = ratio(lost.weight(), busy.weight());
    let is_sure = share >= MIN_SHARE && lost.count().is_none_or(|count| count >= MIN_OTHER_SAMPLES);
    if !is_sure
        || busy
            .charged()
            .into_iter()
            .enumerate()
            .any(|(it, own)| is_own(&busy.tree.functions[it]) && own >= lost.weight())
    {
        return None;
    }
    let spots = hot_spots(&lost, MAX_NAMED);
    let name = busy.name(spots.first()?.function);
    let named =
        spots.iter().enumerate().filter(|(rank, it)| *rank == 0 || ratio(it.charged, busy.weight()) >= MIN_NAMED_SHARE);
    let mut shares = named.map(|(_, it)| {
        format!("{} with {}", quoted(busy.name(it.function)), whole_percent(ratio(it.charged, busy.weight())))
    });
    let text = format!(
        "System libraries take {} of {} in stacks that end before they reach the program's own code. That \
         includes {}. Their callers are missing if the libraries lack frame pointers, or if the profile has no \
         call stacks. So the real hot spot may be missing.",
        whole_percent(share),
        whole(&busy, ""),
        shares.join(", ")
    );
    let finding = Finding::new(
        "The profile does not show who calls the hottest library code.",
        text,
        Link::to(SECTION.id, FUNCTIONS),
    );
    // The hottest of these functions is also a hot spot, which says less.
    Some(finding.warning().costing(share + super::MIN_SHARE).with("share", share).with("name", name))
}

/// A library stands in for the program if the program is on few stacks, which is when the most callers are lost.
fn is_own(function: &SampledFunction) -> bool {
    function.origin == Origin::Own
}

/// For each node, whether its stack has a system library, and neither the program's own code nor the start of a thread.
fn ends_in_library(context: Context<'_>) -> Vec<bool> {
    let tree = SampleTree::of(context);
    let reach_of = |(index, function)| match tree.symbol(context.trace, index) {
        // A C library without frame pointers ends a whole stack at `start_thread`.
        symbol if is_own(function) || symbol.starts_thread() || symbol.name == "start_thread" => Reach::Program,
        symbol if symbol.is_in_system_library() && symbol.module.contains(".so") && !symbol.is_unnamed() => {
            Reach::Library
        }
        _ => Reach::Neither,
    };
    let of_functions = tree.functions.iter().enumerate().map(reach_of).collect_vec();
    let mut of_nodes = vec![Reach::Neither; tree.nodes.len()];
    for (index, node) in tree.nodes.iter().enumerate().skip(1) {
        of_nodes[index] = of_nodes[node.parent as usize].max(of_functions[node.function as usize]);
    }
    of_nodes.into_iter().map(|reach| reach == Reach::Library).collect()
}

/// What a stack reaches. A later variant outweighs an earlier one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    Neither,
    Library,
    /// The program's own code, or the start of a thread.
    Program,
}
