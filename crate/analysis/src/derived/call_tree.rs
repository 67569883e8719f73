//! Weight by call path, from spans or from sampled stacks.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use tracedrop_report::Unit;
use tracedrop_trace::{NameId, Nesting, SpanId, Trace, TrackKind};

use super::{Context, self_time};
use crate::producers::Role;
use crate::stats::Scale;

pub const ROOT: usize = 0;

/// A node per call path. A parent comes before its children.
pub struct CallTree {
    pub nodes: Vec<Node>,
    pub source: Source,
    by_parent_and_frame: FxHashMap<(usize, usize), usize>,
}

/// What a tree is made of.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Spans,
    Samples,
}

#[derive(Clone, Copy, Default)]
pub struct Node {
    pub parent: usize,
    /// The position of the spans' group, or the id of the sampled function's name.
    pub frame: usize,
    /// The number of spans. Samples do not count calls.
    pub count: u64,
    pub self_weight: i128,
}

impl CallTree {
    pub fn of(context: Context<'_>, source: Source) -> Arc<CallTree> {
        match source {
            Source::Spans => context.cached(|cache| &cache.call_tree, || CallTree::of_spans(context)),
            Source::Samples => {
                let cache = &context.analyzer.per_trace.sample_tree;
                cache.get_or_init(|| Arc::new(CallTree::of_samples(context.trace))).clone()
            }
        }
    }

    fn new(source: Source) -> CallTree {
        CallTree { nodes: vec![Node::default()], source, by_parent_and_frame: FxHashMap::default() }
    }

    /// Adds up the stacks of all profiles.
    fn of_samples(trace: &Trace) -> CallTree {
        let mut tree = CallTree::new(Source::Samples);
        for table in &trace.samples {
            let mut nodes: Vec<usize> = Vec::with_capacity(table.frames.len());
            for frame in &table.frames {
                let function = table.functions[frame.function as usize].name.index();
                nodes.push(tree.add_child(frame.parent.map_or(ROOT, |it| nodes[it as usize]), function));
            }
            for stack in &table.measures[table.default_measure].stacks {
                tree.nodes[nodes[stack.frame as usize]].self_weight += stack.weight;
            }
        }
        tree
    }

    /// A span that is left out takes its self time with it, and its children move up.
    fn of_spans(context: Context<'_>) -> CallTree {
        /// The tree, and each open span with its node and whether the span is shown.
        type Walk = (CallTree, Vec<(SpanId, usize, bool)>);
        let mut walk: Walk = (CallTree::new(Source::Spans), Vec::new());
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
    fn add_child(&mut self, parent: usize, frame: usize) -> usize {
        *self.by_parent_and_frame.entry((parent, frame)).or_insert_with(|| {
            self.nodes.push(Node { parent, frame, ..Node::default() });
            self.nodes.len() - 1
        })
    }

    pub fn child(&self, parent: usize, frame: usize) -> Option<usize> {
        self.by_parent_and_frame.get(&(parent, frame)).copied()
    }

    /// The name of a node's frame, and whether the frame is a wait.
    pub fn frame<'a>(&self, context: Context<'a>, node: &Node) -> (&'a str, bool) {
        if self.source == Source::Samples {
            return (&context.trace.names[NameId::new(node.frame)], false);
        }
        let group = &context.grouping().groups[node.frame];
        (&group.name, group.role == Role::Wait)
    }

    /// What the weights measure.
    pub fn scale(&self) -> Scale {
        if self.source == Source::Spans { Scale::whole(Unit::Ns) } else { Scale::fractional(Unit::Number) }
    }

    /// A node, its parent, and so on outwards.
    pub fn path(&self, node: usize) -> impl Iterator<Item = &Node> {
        let indices = std::iter::successors(Some(node), |&node| Some(self.nodes[node].parent));
        indices.take_while(|&node| node != ROOT).map(|node| &self.nodes[node])
    }

    /// The tree with each path reversed, and cut after `max_depth` frames.
    pub fn bottom_up(&self, max_depth: usize) -> CallTree {
        let mut tree = CallTree::new(self.source);
        for (index, leaf) in self.nodes.iter().enumerate().skip(1) {
            let mut node = ROOT;
            for step in self.path(index).take(max_depth) {
                node = tree.add_child(node, step.frame);
                tree.nodes[node].count += leaf.count;
            }
            tree.nodes[node].self_weight += leaf.self_weight;
        }
        tree
    }

    /// The weight of each node together with all nodes below it.
    pub fn totals(&self) -> Vec<i128> {
        let mut totals: Vec<_> = self.nodes.iter().map(|node| node.self_weight).collect();
        (1..totals.len()).rev().for_each(|node| totals[self.nodes[node].parent] += totals[node]);
        totals
    }
}
