//! Weight by call path, which a flame graph shows.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use tracedrop_trace::{Nesting, SpanId, TrackKind};

use super::{Context, self_time};

pub const ROOT: usize = 0;

/// A node per call path. A parent comes before its children.
pub struct CallTree {
    pub nodes: Vec<Node>,
    by_parent_and_frame: FxHashMap<(usize, usize), usize>,
}

#[derive(Clone, Copy, Default)]
pub struct Node {
    pub parent: usize,
    /// The position of the spans' group, or that of the sampled function.
    pub frame: usize,
    /// The number of spans. Samples do not count calls.
    pub count: u64,
    pub self_weight: i128,
}

impl Default for CallTree {
    fn default() -> CallTree {
        CallTree { nodes: vec![Node::default()], by_parent_and_frame: FxHashMap::default() }
    }
}

impl CallTree {
    /// The tree of the spans in the range.
    pub fn of(context: Context<'_>) -> Arc<CallTree> {
        context.cached(|cache| &cache.call_tree, || CallTree::of_spans(context))
    }

    /// A span that is left out takes its self time with it, and its children move up.
    fn of_spans(context: Context<'_>) -> CallTree {
        /// The tree, and each open span with its node and whether the span is shown.
        type Walk = (CallTree, Vec<(SpanId, usize, bool)>);
        let mut walk: Walk = (CallTree::default(), Vec::new());
        for (_, thread) in context.trace.tracks_of(TrackKind::Thread) {
            let groups = context.grouping().on(thread);
            self_time::add_up(
                context.trace.spans.around(thread, context.range),
                context.range,
                &mut walk,
                |(tree, open), parent, _, time| {
                    while open.pop_if(|outer| outer.0 != parent).is_some() {}
                    if let Some(&(_, node, true)) = open.last() {
                        tree.nodes[node].self_weight -= i128::from(time.0);
                    }
                },
                |(tree, open), (id, span), time| {
                    if span.nesting() == Nesting::Outermost {
                        open.clear();
                    }
                    let mut node = span.parent().and(open.last()).map_or(ROOT, |outer| outer.1);
                    let is_shown = groups.role(id, span).is_shown();
                    if is_shown {
                        node = tree.add_child(node, groups.index(id, span));
                        tree.nodes[node].self_weight += i128::from(time.0);
                        tree.nodes[node].count += 1;
                    }
                    if span.nesting() != Nesting::Overlapping {
                        open.push((id, node, is_shown));
                    }
                },
            );
        }
        walk.0
    }

    #[inline]
    pub fn add_child(&mut self, parent: usize, frame: usize) -> usize {
        *self.by_parent_and_frame.entry((parent, frame)).or_insert_with(|| {
            self.nodes.push(Node { parent, frame, ..Node::default() });
            self.nodes.len() - 1
        })
    }

    /// A node, its parent, and so on outwards.
    pub fn path(&self, node: usize) -> impl Iterator<Item = &Node> {
        let indices = std::iter::successors(Some(node), |&node| Some(self.nodes[node].parent));
        indices.take_while(|&node| node != ROOT).map(|node| &self.nodes[node])
    }

    /// The weight of each node together with all nodes below it.
    pub fn totals(&self) -> Vec<i128> {
        let mut totals: Vec<_> = self.nodes.iter().map(|node| node.self_weight).collect();
        (1..totals.len()).rev().for_each(|node| totals[self.nodes[node].parent] += totals[node]);
        totals
    }
}
