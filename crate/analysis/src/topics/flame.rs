//! Where did the time go, by call path?

use std::cmp::Reverse;
use std::sync::Arc;

use itertools::Itertools;
use tracedrop_report::{
    Axis, Bar, Block, Chart, Choice, Column, Control, Link, Table, Unit, cells, counted, shortened,
};

use crate::blocks::flame_graph::{FlameGraph, Merged};
use crate::blocks::{grouping_controls, samples};
use crate::derived::samples::{Activity, Selection};
use crate::derived::{CallTree, Node, ROOT};
use crate::producers::Role;
use crate::stats::Scale;
use crate::topic::{SectionSpec, Topic};
use crate::wording::{capitalized, percent};
use crate::{Analyzer, Context};

pub const TOPIC: Topic = Topic::new(&[SECTION], &[]);

const SECTION: SectionSpec =
    SectionSpec { is_on_request: true, ..SectionSpec::new("flame", "Flame graph", applies, blocks) };

const CHART: &str = "flame.graph";
/// The direction, then the frames on the way to the bar that fills the width, joined by slashes.
const FOCUS: &str = "flame.focus";
const MAX_PATHS: usize = 50;
const MAX_CALLERS: usize = 40;

/// A call tree of spans or of samples, with what its frames and weights mean.
struct Source<'a> {
    tree: Arc<CallTree>,
    /// Each frame's name, and whether its bar is grey.
    frames: Vec<(&'a str, bool)>,
    scale: Scale,
    /// What the weights are.
    noun: String,
    is_of_spans: bool,
}

fn applies(analyzer: &Analyzer) -> bool {
    analyzer.has_thread_spans() || !analyzer.trace().samples.is_empty()
}

fn blocks(context: Context<'_>) -> Vec<Block> {
    let options = vec![Choice::new("down", "Top-down"), Choice::new("up", "Bottom-up")];
    let direction = Control::one("flame.direction", "Direction", options, context.query);
    let has_samples = !context.trace.samples.is_empty();
    let has_spans = context.analyzer.has_thread_spans() && !(has_samples && context.analyzer.has_only_gc_pauses());
    let sources = [("spans", "Spans", has_spans), ("samples", "Samples", has_samples)];
    let sources = sources.into_iter().filter(|it| it.2).map(|(id, title, _)| Choice::new(id, title)).collect_vec();
    let made_of = Control::one("flame.source", "Made of", sources, context.query);
    let (source, controls) = if made_of.value() == "spans" { of_spans(context) } else { of_samples(context) };
    let find = Control::text("flame.find", "Find", "A part of a name", context.query);
    let root = Control::text("flame.root", "Focus on", "A name", context.query);
    let chart = graph(context, &source, direction.value() == "up", find.value(), root.value());
    let paths = hottest(&source, root_frame(&source, root.value()));
    let mut blocks = vec![direction.into()];
    blocks.extend((has_spans && has_samples).then(|| made_of.into()));
    blocks.extend(controls);
    let is_empty = source.tree.nodes.iter().all(|node| node.self_weight == 0);
    let chart = if is_empty { Block::note("Nothing in this range passes the choices above.") } else { chart.into() };
    blocks.extend([find.into(), root.into(), chart, paths.into()]);
    blocks
}

fn of_spans(context: Context<'_>) -> (Source<'_>, Vec<Block>) {
    let frames = context.grouping().groups.iter().map(|group| (&*group.name, group.role == Role::Wait)).collect();
    let (tree, scale, noun) = (CallTree::of(context), Scale::whole(Unit::Ns), "time".to_owned());
    (Source { tree, frames, scale, noun, is_of_spans: true }, grouping_controls::controls(context))
}

fn of_samples(context: Context<'_>) -> (Source<'_>, Vec<Block>) {
    let (chosen, mut controls) = samples::chosen(context);
    let options = [("busy", "All but idle threads"), ("own", "Only the program's own code"), ("all", "Everything")];
    let shown =
        Control::one("flame.frames", "Show", options.map(|(id, title)| Choice::new(id, title)).into(), context.query);
    let kept = if shown.value() == "all" { chosen } else { chosen.only(&|it| it.activity != Activity::Idle) };
    let tree = Arc::new(sample_tree(&kept, shown.value() == "own"));
    let frames = (0..kept.tree.functions.len()).map(|it| (kept.name(it), !kept.tree.is_own(it))).collect();
    let (scale, noun) = (kept.measure.scale(), samples::noun(context, kept.measure));
    controls.push(shown.into());
    (Source { tree, frames, scale, noun, is_of_spans: false }, controls)
}

/// A hidden frame gives its self weight to the nearest caller that is shown.
fn sample_tree(samples: &Selection<'_>, hides_libraries: bool) -> CallTree {
    let (mut tree, mut moved) = (CallTree::default(), vec![ROOT; samples.tree.nodes.len()]);
    for (index, (node, sums)) in samples.tree.nodes.iter().zip(samples.by_node()).enumerate().skip(1) {
        let (parent, is_hidden) = (moved[node.parent as usize], hides_libraries && node.owner as usize != index);
        moved[index] =
            if is_hidden || sums.total == 0 { parent } else { tree.add_child(parent, node.function as usize) };
        tree.nodes[moved[index]].self_weight += sums.self_weight;
    }
    tree
}

/// The frame of exactly this name, or else the heaviest frame whose name holds the text.
fn root_frame(Source { tree, frames, .. }: &Source<'_>, text: &str) -> Option<usize> {
    let part = Some(text.to_lowercase()).filter(|part| !part.is_empty())?;
    let (totals, name) = (tree.totals(), |node: usize| frames[tree.nodes[node].frame].0);
    let named = (1..totals.len()).filter(|&it| name(it).to_lowercase().contains(&part));
    named.max_by_key(|&it| (name(it) == text, totals[it])).map(|it| tree.nodes[it].frame)
}

fn graph(context: Context<'_>, source: &Source<'_>, is_bottom_up: bool, find: &str, root: &str) -> Chart {
    let Source { tree, frames, scale, noun, is_of_spans } = source;
    let (totals, find) = (tree.totals(), find.to_lowercase());
    let is_found = frames.iter().map(|it| !find.is_empty() && it.0.to_lowercase().contains(&find)).collect_vec();
    let root_frame = root_frame(source, root);
    let with_share =
        |weight| format!("{} ({})", scale.format(weight), percent(weight as f64 / totals[ROOT].max(1) as f64));
    let paint = |bar: &Merged| {
        let Some(frame) = bar.frame else {
            return Bar::new(
                0.0,
                0.0,
                None,
                if *is_of_spans { "All threads" } else { "All samples" },
                scale.format(bar.weight),
            );
        };
        let origins = || bar.nodes.iter().map(|part| &tree.nodes[part.origin]);
        let own = scale.format(origins().map(|it| it.self_weight).sum());
        let own = if is_bottom_up { String::new() } else { format!(", {own} self") };
        let spans = if *is_of_spans {
            format!(", {}", counted(origins().map(|it| it.count).sum(), "span"))
        } else {
            String::new()
        };
        let (name, is_grey) = frames[frame];
        let has_color = if find.is_empty() { !is_grey } else { is_found[frame] };
        Bar::new(
            0.0,
            0.0,
            has_color.then(|| context.color_of(name)),
            shortened(name, 200),
            format!("{}{own}{spans}", with_share(bar.weight)),
        )
    };
    let link = Link::to_section(SECTION.id);
    let graph = FlameGraph { tree, is_bottom_up, root_frame, link, focus: FOCUS, pixels: context.pixels() };
    let (mut lanes, width) = graph.lanes(context.query.choice(FOCUS), &paint);
    // An axis of weights without a unit shows shares.
    let (unit, factor) =
        if scale.unit == Unit::Number { (Unit::Share, 1.0 / totals[ROOT].max(1) as f64) } else { (scale.unit, 1.0) };
    for bar in lanes.iter_mut().flat_map(|lane| &mut lane.bars) {
        (bar.start, bar.end) = (bar.start * factor, bar.end * factor);
    }
    let mut description =
        format!("The {} of each bar lie beneath it.", if is_bottom_up { "callers" } else { "callees" });
    description += &match find.is_empty() {
        true => if *is_of_spans { " Waits are grey." } else { " Library code is grey." }.to_owned(),
        false if !is_found.contains(&true) => " No name holds the text to find.".to_owned(),
        false => format!(" The stacks that hold a match have {}.", with_share(weight_under(tree, &is_found))),
    };
    if root_frame.is_none() && !root.is_empty() {
        description += " No name holds the text to focus on.";
    }
    let axis = Axis { unit, min: 0.0, max: width as f64 * factor, is_trace_time: false };
    let title = format!("{} by call path", capitalized(noun));
    let hint = "Click a bar to widen it and to see deeper. Click the top bar to go back.".to_owned();
    Chart { lanes, hint, ..Chart::new(CHART, &title, axis, Unit::Number).described(description) }
}

/// For each node, whether its path holds a marked frame.
fn nodes_under(tree: &CallTree, is_marked: &dyn Fn(usize) -> bool) -> Vec<bool> {
    let mut is_inside = vec![false; tree.nodes.len()];
    for (index, node) in tree.nodes.iter().enumerate().skip(1) {
        is_inside[index] = is_marked(node.frame) || is_inside[node.parent];
    }
    is_inside
}

fn weight_under(tree: &CallTree, is_marked: &[bool]) -> i128 {
    let nodes = tree.nodes.iter().zip(nodes_under(tree, &|frame| is_marked[frame]));
    nodes.filter(|it| it.1).map(|(node, _)| node.self_weight).sum()
}

fn hottest(Source { tree, frames, scale, noun, is_of_spans }: &Source<'_>, root: Option<usize>) -> Table {
    let name = |node: &Node| frames[node.frame].0;
    let is_shown = root.map(|root| nodes_under(tree, &|frame| frame == root));
    let shown = (1..tree.nodes.len()).filter(|&node| is_shown.as_ref().is_none_or(|it| it[node]));
    let hottest = shown.k_smallest_by_key(MAX_PATHS, |&node| (Reverse(tree.nodes[node].self_weight), node));
    let rows = hottest.map(|index| {
        let callers = tree.path(index).skip(1).take(MAX_CALLERS).map(|it| shortened(name(it), 60)).join(" ← ");
        let node = &tree.nodes[index];
        cells![name(node), scale.cell(node.self_weight), node.count, callers]
    });
    let columns = vec![
        Column::text("name", "Name"),
        Column::new("self", "Self", scale.unit),
        Column::count("count", "Count"),
        Column::text("callers", "Called from"),
    ];
    let table = Table::new("flame.paths", &format!("Paths with most self {noun}"), columns).with_rows(rows);
    table.without(if *is_of_spans { &[] } else { &["count"] }).ranked_by("self")
}
