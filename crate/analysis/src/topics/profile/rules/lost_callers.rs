//! Do the stacks of much of the time end inside a system library, so that no function of the program is charged?

use itertools::Itertools;
use tracedrop_report::{Finding, Link};

use super::super::hot_spot::hot_spots;
use super::super::sentences::{in_kernel, whole, whole_percent};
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
         includes {}.{} Their callers are missing if the libraries lack frame pointers, or if the profile has no \
         call stacks. So the real hot spot may be missing.",
        whole_percent(share),
        whole(&busy, ""),
        shares.join(", "),
        in_kernel(&lost, lost.weight()).unwrap_or_default()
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
    let symbol = |function| tree.symbol(context.trace, function);
    // A C library without frame pointers ends a whole stack at `start_thread`. A distribution's programs are stripped.
    let in_program = tree.nodes_under(&|it| {
        is_own(&tree.functions[it])
            || symbol(it).is_in_executable()
            || symbol(it).starts_thread()
            || symbol(it).name == "start_thread"
    });
    let in_library = tree.nodes_under(&|it| {
        symbol(it).is_in_system_library() && symbol(it).module.contains(".so") && !symbol(it).is_unnamed()
    });
    in_library.into_iter().zip(in_program).map(|(in_library, in_program)| in_library && !in_program).collect()
}
