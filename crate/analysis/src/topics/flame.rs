//! Where did the time go, by call path?

use std::cmp::Reverse;

use itertools::Itertools;
use tracedrop_report::{
    Axis, Bar, Block, Chart, Choice, Column, Control, Lane, Link, Table, Unit, cells, counted, shortened,
};
use tracedrop_trace::Ordered;

use crate::blocks::grouping_controls;
use crate::derived::{CallTree, Node, ROOT, Source};
use crate::topic::{SectionSpec, Topic};
use crate::wording::{color_of, percent};
use crate::{Analyzer, Context};

pub const TOPIC: Topic = Topic::new(&[SECTION], &[]);

const SECTION: SectionSpec =
    SectionSpec { is_on_request: true, ..SectionSpec::new("flame", "Flame graph", applies, blocks) };

const CHART: &str = "flame.graph";
/// The direction, then the frames on the way to the bar that fills the width, joined by slashes.
const FOCUS: &str = "flame.focus";
const MAX_ROWS: usize = 40;
const MAX_PATHS: usize = 50;

fn applies(analyzer: &Analyzer) -> bool {
    analyzer.has_thread_spans() || !analyzer.trace().samples.is_empty()
}

fn blocks(context: Context<'_>) -> Vec<Block> {
    let options = vec![Choice::new("down", "Top-down"), Choice::new("up", "Bottom-up")];
    let direction = Control::one("flame.direction", "Direction", options, context.query);
    let has_samples = !context.trace.samples.is_empty();
    let sources = [("spans", "Spans", context.analyzer.has_thread_spans()), ("samples", "Samples", has_samples)];
    let sources = sources.into_iter().filter(|it| it.2).map(|(id, title, _)| Choice::new(id, title)).collect_vec();
    let (has_both, source) = (sources.len() > 1, Control::one("flame.source", "Made of", sources, context.query));
    let top_down = CallTree::of(context, if source.value() == "spans" { Source::Spans } else { Source::Samples });
    let bottom_up = (direction.value() == "up").then(|| top_down.bottom_up(MAX_ROWS));
    let chart = graph(context, bottom_up.as_ref().unwrap_or(&top_down), direction.value());
    let mut blocks = vec![direction.into()];
    blocks.extend(has_both.then(|| source.into()));
    if top_down.source == Source::Spans {
        blocks.extend(grouping_controls::controls(context));
    }
    blocks.extend([chart.into(), hottest(context, &top_down).into()]);
    blocks
}

fn graph(context: Context<'_>, tree: &CallTree, direction: &str) -> Chart {
    let (totals, amount) = (tree.totals(), |weight| tree.scale().format(weight));
    let is_of_spans = tree.source == Source::Spans;
    let steps = context
        .query
        .choice(FOCUS)
        .and_then(|focus| focus.strip_prefix(direction))
        .unwrap_or_default()
        .split('/')
        .skip(1);
    let step = |node: &mut usize, frame: &str| {
        *node = tree.child(*node, frame.parse().ok()?)?;
        Some(*node)
    };
    let way = [ROOT].into_iter().chain(steps.scan(ROOT, step)).collect_vec();
    let (focus, mut lanes) = (way[way.len() - 1], Vec::new());
    let width = totals[focus].max(1) as f64;
    let bar = |index: usize, start: f64| {
        let (Node { count, self_weight, .. }, total) = (tree.nodes[index], totals[index]);
        let path = tree.path(index).map(|node| format!("/{}", node.frame)).collect_vec().into_iter().rev().join("");
        let link = Some(
            Link { section: SECTION.id.to_owned(), ..Link::default() }.choosing(FOCUS, format!("{direction}{path}")),
        );
        let end = (start + total as f64).min(width);
        if index == ROOT {
            return Bar {
                link,
                ..Bar::new(start, end, None, if is_of_spans { "All threads" } else { "All samples" }, amount(total))
            };
        }
        let own = if direction == "up" { String::new() } else { format!(", {} self", amount(self_weight)) };
        let spans = if is_of_spans { format!(", {}", counted(count, "span")) } else { String::new() };
        let detail = format!("{} ({}){own}{spans}", amount(total), percent(total as f64 / totals[ROOT] as f64));
        let (name, is_wait) = tree.frame(context, &tree.nodes[index]);
        Bar { link, ..Bar::new(start, end, (!is_wait).then(|| color_of(name)), shortened(name, 200), detail) }
    };
    let is_visible = |&node: &usize| totals[node] as f64 >= 1.5 * width / context.pixels() as f64;
    let widest_first = (1..totals.len()).filter(is_visible).ordered_by_key(|&node| Reverse(totals[node]));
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
    let (measure, title) = (measure(tree), if is_of_spans { "Time by call path" } else { "Weight by call path" });
    let meaning = if direction == "up" {
        format!("Self {measure}, with the callers beneath")
    } else {
        format!("{title}, with the callees beneath")
    };
    // The weights of samples have no unit, so their axis shows shares.
    let (unit, scale) = if is_of_spans { (Unit::Ns, 1.0) } else { (Unit::Share, 1.0 / totals[ROOT].max(1) as f64) };
    for bar in lanes.iter_mut().flat_map(|lane| &mut lane.bars) {
        (bar.start, bar.end) = (bar.start * scale, bar.end * scale);
    }
    let axis = Axis { unit, min: 0.0, max: width * scale, is_trace_time: false };
    let chart = Chart::new(CHART, title, axis, Unit::Number);
    Chart {
        lanes,
        hint: "Click a bar to widen it, and the top one to go back.".to_owned(),
        ..chart.described(format!("{meaning}, over all threads.{}", if is_of_spans { " Waits are grey." } else { "" }))
    }
}

fn measure(tree: &CallTree) -> &'static str {
    if tree.source == Source::Spans { "time" } else { "weight" }
}

fn hottest(context: Context<'_>, tree: &CallTree) -> Table {
    let name = |node: &Node| tree.frame(context, node).0;
    let hottest =
        (1..tree.nodes.len()).k_smallest_by_key(MAX_PATHS, |&node| (Reverse(tree.nodes[node].self_weight), node));
    let rows = hottest.map(|index| {
        let (node, callers) =
            (&tree.nodes[index], tree.path(index).skip(1).take(MAX_ROWS).map(|it| shortened(name(it), 60)).join(" ← "));
        cells![name(node), tree.scale().cell(node.self_weight), node.count, callers]
    });
    let columns = vec![
        Column::text("name", "Name"),
        Column::new("self", "Self", tree.scale().unit),
        Column::count("count", "Count"),
        Column::text("callers", "Called from"),
    ];
    let table = Table::new("flame.paths", &format!("Paths with most self {}", measure(tree)), columns).with_rows(rows);
    table.without(if tree.source == Source::Spans { &[] } else { &["count"] }).ranked_by("self")
}
