//! Lays a call tree out as a flame graph. Only the bars in view are worked out, so the tree may have any depth.

use std::cmp::Reverse;

use tracedrop_report::{Bar, Lane, Link};
use tracedrop_trace::Order;

use crate::derived::{CallTree, ROOT};

const MAX_ROWS: usize = 100;
/// The rows that show the way to the bar that fills the width, beside the first row.
const MAX_ROWS_ABOVE: usize = 5;

pub struct FlameGraph<'a> {
    pub tree: &'a CallTree,
    pub is_bottom_up: bool,
    /// The frame whose callees or callers are shown, from wherever it is called.
    pub root_frame: Option<usize>,
    /// Where a click leads. The link's control `focus` gets the way to the bar.
    pub link: Link,
    pub focus: &'static str,
    pub pixels: usize,
}

/// The nodes that one bar stands for.
#[derive(Clone, Default)]
pub struct Merged {
    /// `None` for the bar of everything.
    pub frame: Option<usize>,
    pub weight: i128,
    pub nodes: Vec<Part>,
}

#[derive(Clone, Copy)]
pub struct Part {
    pub node: usize,
    /// The node whose weight is shown. In a bottom-up graph, that is a callee of `node`.
    pub origin: usize,
    weight: i128,
}

impl FlameGraph<'_> {
    /// The rows, and the weight that fills the width. `paint` gives a bar its colour and its words.
    pub fn lanes(&self, chosen_focus: Option<&str>, paint: &dyn Fn(&Merged) -> Bar) -> (Vec<Lane>, i128) {
        let (totals, children) = (self.tree.totals(), self.children());
        let below = |bar: &Merged| self.below(bar, &totals, &children);
        // A focus holds only for the graph that it was chosen in.
        let start = format!(
            "{}{}",
            if self.is_bottom_up { "up" } else { "down" },
            self.root_frame.map_or(String::new(), |it| format!(":{it}"))
        );
        let steps = chosen_focus.and_then(|it| it.strip_prefix(&start)?.strip_prefix('/')).unwrap_or_default();
        let (mut way, mut path) = (vec![(self.root(&totals), start.len())], start);
        for step in steps.split('/').map_while(|step| step.parse().ok()) {
            let Some(next) = below(&way[way.len() - 1].0).into_iter().find(|it| it.frame == Some(step)) else { break };
            path += &format!("/{step}");
            if way.len() > MAX_ROWS_ABOVE + 1 {
                way.remove(1);
            }
            way.push((next, path.len()));
        }
        let width = way[way.len() - 1].0.weight.max(1);
        let bar = |merged: &Merged, path: &str, start: i128| Bar {
            start: start as f64,
            end: (start + merged.weight).min(width) as f64,
            link: Some(self.link.clone().choosing(self.focus, path)),
            ..paint(merged)
        };
        let lane = |bars| Lane { bars, ..Lane::default() };
        let mut lanes: Vec<_> = way.iter().map(|(merged, end)| lane(vec![bar(merged, &path[..*end], 0)])).collect();
        let mut row = Vec::from_iter(way.pop().map(|(merged, _)| (merged, path, 0)));
        while lanes.len() < MAX_ROWS {
            let mut next = Vec::new();
            for (merged, path, mut start) in row {
                for inner in below(&merged)
                    .into_iter()
                    .take_while(|it| it.weight as f64 * self.pixels as f64 >= 1.5 * width as f64)
                {
                    let (weight, path) = (inner.weight, format!("{path}/{}", inner.frame.unwrap_or_default()));
                    next.push((inner, path, start));
                    start += weight;
                }
            }
            if next.is_empty() {
                break;
            }
            lanes.push(lane(next.iter().map(|(merged, path, start)| bar(merged, path, *start)).collect()));
            row = next;
        }
        (lanes, width)
    }

    /// Each node's first child and its next sibling, or the root where there is none.
    fn children(&self) -> Vec<(usize, usize)> {
        let mut links = vec![(ROOT, ROOT); self.tree.nodes.len()];
        for (index, node) in self.tree.nodes.iter().enumerate().skip(1) {
            links[index].1 = std::mem::replace(&mut links[node.parent].0, index);
        }
        links
    }

    fn root(&self, totals: &[i128]) -> Merged {
        let (mut is_inside, mut nodes) = (vec![false; totals.len()], Vec::new());
        for (index, node) in self.tree.nodes.iter().enumerate().skip(1) {
            let is_chosen = Some(node.frame) == self.root_frame;
            is_inside[index] = is_chosen || is_inside[node.parent];
            if is_chosen && !is_inside[node.parent] {
                nodes.push(Part { node: index, origin: index, weight: totals[index] });
            }
        }
        if self.root_frame.is_none() {
            nodes.push(Part { node: ROOT, origin: ROOT, weight: totals[ROOT] });
        }
        Merged { frame: self.root_frame, weight: nodes.iter().map(|it| it.weight).sum(), nodes }
    }

    /// The bars beneath a bar, the widest first.
    fn below(&self, bar: &Merged, totals: &[i128], children: &[(usize, usize)]) -> Vec<Merged> {
        let (nodes, mut parts) = (&self.tree.nodes, Vec::new());
        for &part in &bar.nodes {
            if !self.is_bottom_up {
                let siblings = std::iter::successors(Some(children[part.node].0), |&it| Some(children[it].1));
                parts.extend(siblings.take_while(|&it| it != ROOT).map(|node| Part {
                    node,
                    origin: node,
                    weight: totals[node],
                }));
            } else if part.node == ROOT {
                parts.extend((1..nodes.len()).map(|node| Part { node, origin: node, weight: nodes[node].self_weight }));
            } else if nodes[part.node].parent != ROOT {
                parts.push(Part { node: nodes[part.node].parent, ..part });
            }
        }
        parts.order_by_key(|part| nodes[part.node].frame);
        let merge = |parts: &[Part]| Merged {
            frame: Some(nodes[parts[0].node].frame),
            weight: parts.iter().map(|it| it.weight).sum(),
            nodes: parts.to_vec(),
        };
        let mut bars: Vec<_> = parts.chunk_by(|a, b| nodes[a.node].frame == nodes[b.node].frame).map(merge).collect();
        bars.order_by_key(|bar| Reverse(bar.weight));
        bars
    }
}
