//! Where did the time go, by call path?

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tracedrop_report::{
    Axis, Bar, Block, Chart, Choice, Column, Control, Lane, Link, Table, Unit, cells, counted, shortened,
};
use tracedrop_trace::{SpanId, TrackKind};

use super::threads;
use crate::Context;
use crate::grouping::options;
use crate::producers::Role;
use crate::topics::Analysis;
use crate::wording::{color_of, percent, sum};

pub const ANALYSIS: Analysis =
    Analysis { is_on_request: true, ..Analysis::new("flame", "Flame graph", threads::applies, blocks) };

const CHART: &str = "flame.graph";
/// The direction, then the groups on the way to the bar that fills the width, joined by slashes.
const FOCUS: &str = "flame.focus";
const MAX_ROWS: usize = 40;
const MAX_PATHS: usize = 50;
const ROOT: usize = 0;

/// Call paths. A parent comes before its children.
struct Tree {
    nodes: Vec<Node>,
    by_parent_and_group: FxHashMap<(usize, usize), usize>,
}

#[derive(Clone, Copy, Default)]
struct Node {
    parent: usize,
    group: usize,
    count: u64,
    own: i128,
}

impl Tree {
    fn new() -> Tree {
        Tree { nodes: vec![Node::default()], by_parent_and_group: FxHashMap::default() }
    }

    #[inline]
    fn child(&mut self, parent: usize, group: usize) -> usize {
        *self.by_parent_and_group.entry((parent, group)).or_insert_with(|| {
            self.nodes.push(Node { parent, group, ..Node::default() });
            self.nodes.len() - 1
        })
    }

    /// A span that is left out takes its self time with it, and its children move up.
    fn top_down(context: Context<'_>) -> Tree {
        let mut tree = Tree::new();
        for (_, thread) in context.trace.tracks_of(TrackKind::Thread) {
            let (groups, mut open) = (context.grouping().on(thread), Vec::<(SpanId, usize, bool)>::new());
            context.trace.spans.around(thread, context.range).for_each(|(id, span)| {
                let Some(inside) = context.range.clip(span.range()).map(|inside| i128::from(inside.length().0)) else {
                    return;
                };
                let overlaps = span.nesting() == tracedrop_trace::Nesting::Overlapping;
                while !overlaps && open.pop_if(|outer| Some(outer.0) != span.parent()).is_some() {}
                let (_, mut node, parent_is_shown) = open.last().copied().filter(|_| !overlaps).unwrap_or_default();
                tree.nodes[node].own -= if parent_is_shown { inside } else { 0 };
                let is_shown = groups.role(id, span).is_shown();
                if is_shown {
                    node = tree.child(node, groups.index(id, span));
                    tree.nodes[node].own += inside;
                    tree.nodes[node].count += 1;
                }
                open.extend((!overlaps).then_some((id, node, is_shown)));
            });
        }
        tree
    }

    /// From a node outwards.
    fn path(&self, node: usize) -> impl Iterator<Item = &Node> {
        std::iter::successors(Some(node), |&node| Some(self.nodes[node].parent))
            .take_while(|&node| node != ROOT)
            .map(|node| &self.nodes[node])
    }

    fn bottom_up(&self) -> Tree {
        let mut tree = Tree::new();
        for (index, leaf) in self.nodes.iter().enumerate().skip(1) {
            let mut node = ROOT;
            for step in self.path(index).take(MAX_ROWS) {
                node = tree.child(node, step.group);
                tree.nodes[node].count += leaf.count;
            }
            tree.nodes[node].own += leaf.own;
        }
        tree
    }

    fn totals(&self) -> Vec<i128> {
        let mut totals = self.nodes.iter().map(|node| node.own).collect_vec();
        (1..totals.len()).rev().for_each(|node| totals[self.nodes[node].parent] += totals[node]);
        totals
    }
}

fn blocks(context: Context<'_>) -> Vec<Block> {
    let options = vec![Choice::new("down", "Top-down"), Choice::new("up", "Bottom-up")];
    let direction = Control::one("flame.direction", "Direction", options, context.query);
    let top_down = context.per_range(Tree::top_down);
    let bottom_up = (direction.value() == "up").then(|| top_down.bottom_up());
    let chart = graph(context, bottom_up.as_ref().unwrap_or(&top_down), direction.value());
    let mut blocks = options::controls(context);
    blocks.insert(0, direction.into());
    blocks.extend([chart.into(), hottest(context, &top_down).into()]);
    blocks
}

fn graph(context: Context<'_>, tree: &Tree, direction: &str) -> Chart {
    let (groups, totals) = (&context.grouping().groups, tree.totals());
    let steps = context
        .query
        .choice(FOCUS)
        .and_then(|focus| focus.strip_prefix(direction))
        .unwrap_or_default()
        .split('/')
        .skip(1);
    let step = |node: &mut usize, group: &str| {
        *node = *tree.by_parent_and_group.get(&(*node, group.parse().ok()?))?;
        Some(*node)
    };
    let way = [ROOT].into_iter().chain(steps.scan(ROOT, step)).collect_vec();
    let (focus, mut lanes) = (way[way.len() - 1], Vec::new());
    let width = totals[focus].max(1) as f64;
    let bar = |index: usize, start: f64| {
        let (Node { group, count, own, .. }, total) = (tree.nodes[index], totals[index]);
        let path = tree.path(index).map(|node| format!("/{}", node.group)).collect_vec().into_iter().rev().join("");
        let link = Some(
            Link { section: ANALYSIS.id.to_owned(), ..Link::default() }.choosing(FOCUS, format!("{direction}{path}")),
        );
        let end = (start + total as f64).min(width);
        if index == ROOT {
            return Bar { link, ..Bar::new(start, end, None, "All threads", sum(total)) };
        }
        let own = if direction == "up" { String::new() } else { format!(", {} self", sum(own)) };
        let detail = format!(
            "{} ({}){own}, {}",
            sum(total),
            percent(total as f64 / totals[ROOT] as f64),
            counted(count, "span")
        );
        let color = (groups[group].role != Role::Wait).then(|| color_of(&groups[group].name));
        Bar { link, ..Bar::new(start, end, color, shortened(&groups[group].name, 200), detail) }
    };
    let is_visible = |&node: &usize| totals[node] as f64 >= 1.5 * width / context.pixels() as f64;
    let widest_first = (1..totals.len()).filter(is_visible).sorted_by_key(|&node| Reverse(totals[node]));
    let children = widest_first.into_group_map_by(|&node| tree.nodes[node].parent);
    let above = way[..way.len() - 1].iter().enumerate().filter(|&(depth, _)| depth == 0 || depth + 6 >= way.len());
    lanes.extend(above.map(|(_, &node)| Lane { bars: vec![bar(node, 0.0)], ..Lane::default() }));
    let mut row = vec![(focus, 0.0)];
    while !row.is_empty() && lanes.len() < MAX_ROWS {
        lanes.push(Lane { bars: row.iter().map(|&(node, start)| bar(node, start)).collect(), ..Lane::default() });
        let totals = &totals;
        let below = |&(node, start): &(usize, f64)| {
            children
                .get(&node)
                .into_iter()
                .flatten()
                .scan(start, |next, &child| Some((child, std::mem::replace(next, *next + totals[child] as f64))))
        };
        row = row.iter().flat_map(below).collect();
    }
    let meaning = if direction == "up" {
        "Self time, with the callers beneath"
    } else {
        "Time by call path, with the callees beneath"
    };
    let axis = Axis { unit: Unit::Ns, min: 0.0, max: width, is_trace_time: false };
    let chart = Chart::new(CHART, "Time by call path", axis, Unit::Number);
    Chart {
        lanes,
        hint: "Click a bar to widen it, and the top one to go back.".to_owned(),
        ..chart.described(format!("{meaning}, over all threads. Waits are grey."))
    }
}

fn hottest(context: Context<'_>, tree: &Tree) -> Table {
    let name = |node: &Node| &*context.grouping().groups[node.group].name;
    let hottest = (1..tree.nodes.len()).k_smallest_by_key(MAX_PATHS, |&node| (Reverse(tree.nodes[node].own), node));
    let rows = hottest.map(|index| {
        let (node, callers) =
            (&tree.nodes[index], tree.path(index).skip(1).take(MAX_ROWS).map(|it| shortened(name(it), 60)).join(" ← "));
        cells![name(node), node.own, node.count, callers]
    });
    let columns = vec![
        Column::text("name", "Name"),
        Column::time("self", "Self"),
        Column::count("count", "Count"),
        Column::text("callers", "Called from"),
    ];
    Table::new("flame.paths", "Paths with most self time", columns).with_rows(rows).ranked_by("self")
}
