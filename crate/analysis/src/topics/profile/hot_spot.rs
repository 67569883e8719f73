//! Finds the function of the program's own code that a profile points to.

use std::cmp::Reverse;

use tracedrop_trace::Ordered;

use crate::derived::ROOT;
use crate::derived::samples::{SampleNode, Selection};
use crate::producers::sampled::{Origin, State};

/// A caller or a callee is named if it has this share of the function's total.
const MIN_NEIGHBOUR_SHARE: f64 = 0.25;
/// A function and its caller are one hot spot if together they are this share of the caller's total,
const MIN_PAIR_SHARE: f64 = 0.9;
/// and the caller's own work is this share of that total. If the function has the most, half of that work must be in the
/// caller itself, because a handler that merely sends an answer has no part in the function's work.
const MIN_CALLER_SHARE: f64 = 0.2;

#[derive(Clone, Copy)]
pub struct HotSpot {
    pub function: usize,
    /// Its self weight with that of the library functions that it calls, and that of a helper that only it calls.
    pub charged: i128,
    pub total: i128,
    pub caller: Option<usize>,
    pub callee: Option<(usize, i128)>,
}

/// The index and the value of the largest weight above 0.
pub fn heaviest(weights: impl Iterator<Item = (usize, i128)>) -> Option<(usize, i128)> {
    weights.filter(|it| it.1 > 0).min_by_key(|it| Reverse(it.1))
}

/// The functions with the largest charged weights, the largest first.
pub fn hot_spots(samples: &Selection<'_>, count: usize) -> Vec<HotSpot> {
    let (mut charged, sums) = (samples.charged(), samples.by_function());
    // A library's own threads run without any caller in the program, and may still be the hot spot.
    for picked in samples.stacks.iter().filter(|it| samples.owner(it).is_none()) {
        // Time in the kernel goes to the function that has entered the kernel.
        let mut position = picked.node as usize;
        while position != ROOT && samples.tree.nodes[position].state == State::Kernel {
            position = samples.tree.nodes[position].parent as usize;
        }
        let node = samples.tree.nodes[position];
        if position != ROOT
            && node.state == State::Running
            && samples.tree.functions[node.function as usize].origin < Origin::Unnamed
        {
            charged[node.function as usize] += picked.weight;
        }
    }
    let mut spots: Vec<HotSpot> = Vec::new();
    for function in
        (0..charged.len()).filter(|&it| charged[it] > 0).ordered_by_key(|&it| Reverse(charged[it])).take(count + 1)
    {
        let pair = caller(samples, function, sums[function].total).filter(|&caller| {
            let share = |weight: i128| weight as f64 / sums[caller].total as f64;
            let is_only_caller =
                samples.callers(function)[caller] as f64 >= MIN_PAIR_SHARE * sums[function].total as f64;
            share(charged[caller]) >= MIN_CALLER_SHARE
                && (share(sums[caller].self_weight) >= MIN_CALLER_SHARE / 2.0 || share(charged[function]) < 0.5)
                && share(charged[caller] + charged[function]) >= MIN_PAIR_SHARE
                && is_only_caller
                && is_helper(samples, caller, sums[caller].total)
        });
        let (function, charged) =
            pair.map_or((function, charged[function]), |it| (it, charged[it] + charged[function]));
        if spots.iter().all(|known| known.function != function) {
            let total = sums[function].total;
            let (caller, callee) = (caller(samples, function, total), callee(samples, function, total));
            spots.push(HotSpot { function, charged, total, caller, callee });
        }
    }
    spots.into_iter().ordered_by_key(|spot| Reverse(spot.charged)).take(count).collect()
}

/// An entry point, such as `main`, never stands in for the function that it calls.
fn is_helper(samples: &Selection<'_>, function: usize, total: i128) -> bool {
    let symbol = samples.tree.symbol(samples.context.trace, function);
    !symbol.bare_name().to_ascii_lowercase().ends_with("main")
        && (total as f64) < MIN_PAIR_SHARE * samples.weight() as f64
}

/// The nearest named function of the program from which most calls come.
fn caller(samples: &Selection<'_>, function: usize, total: i128) -> Option<usize> {
    let tree = samples.tree;
    let key = |node: &SampleNode| {
        let above = |owner: &u32| Some(tree.nodes[tree.nodes[*owner as usize].parent as usize].owner);
        let first = (node.function as usize == function).then(|| tree.nodes[node.parent as usize].owner)?;
        let mut callers = std::iter::successors(Some(first), above).take(8).map_while(|owner| tree.function_at(owner));
        callers.find(|&it| !tree.symbol(samples.context.trace, it).is_anonymous()).filter(|&it| it != function)
    };
    let weights = samples.by_key(tree.functions.len(), &key);
    let (caller, weight) = heaviest(weights.iter().map(|it| it.total).enumerate())?;
    (weight as f64 >= 2.0 * MIN_NEIGHBOUR_SHARE * total as f64).then_some(caller)
}

fn callee(samples: &Selection<'_>, function: usize, total: i128) -> Option<(usize, i128)> {
    let callees = samples.callees(function).into_iter().enumerate();
    let named =
        callees.filter(|&(callee, _)| callee != function && samples.tree.functions[callee].origin != Origin::MadeUp);
    heaviest(named).filter(|callee| callee.1 as f64 >= MIN_NEIGHBOUR_SHARE * total as f64)
}

/// The deepest function of the program that is on a share of the stacks along one path, with its weight there.
pub fn deepest_holding(samples: &Selection<'_>, share: f64) -> Option<(usize, i128)> {
    let (tree, sums) = (samples.tree, samples.by_node());
    let (mut deepest, least) = (ROOT, share * sums[ROOT].total as f64);
    for (index, node) in tree.nodes.iter().enumerate().skip(1) {
        if node.parent as usize == deepest && sums[index].total as f64 >= least {
            deepest = index;
        }
    }
    let owner = tree.nodes[deepest].owner;
    Some((tree.function_at(owner)?, sums[owner as usize].total))
}
