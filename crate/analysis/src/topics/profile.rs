//! Which functions do the sampled stacks hold most?

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tracedrop_report::{Block, Chart, Column, Finding, Link, Table, Unit, cells};
use tracedrop_trace::Ordered;

use crate::Context;
use crate::blocks::{Ranked, Ranking, losses, ranked_bars};
use crate::derived::{CallTree, ROOT, Source};
use crate::rule::{Rule, Severity};
use crate::topic::{SectionSpec, Topic};
use crate::wording::{percent, quoted};

pub const TOPIC: Topic = Topic { rankings, chart, ..Topic::new(&[SECTION], &[MOST_SELF]) };

const MOST_SELF: Rule = Rule::new("profile.most_self", Severity::ByCost, most_self)
    .fires_when(|| "A profile has any weight. The finding names the function in which most stacks end.".to_owned());

const SECTION: SectionSpec =
    SectionSpec::new("profile", "Profile", |analyzer| !analyzer.trace().samples.is_empty(), blocks);

const FUNCTIONS: &str = "profile.functions";

#[derive(Default)]
struct Function<'a> {
    name: &'a str,
    self_weight: i128,
    /// The weight of the stacks that hold the function. A recursive stack counts once.
    total: i128,
}

/// The functions, with the most self weight first, and the weight of all stacks.
fn functions<'a>(context: Context<'a>, tree: &CallTree) -> (Vec<Function<'a>>, i128) {
    let (totals, children) = (tree.totals(), (1..tree.nodes.len()).into_group_map_by(|&node| tree.nodes[node].parent));
    // Each function, with how often it is on the path that is being walked.
    let mut functions = FxHashMap::<usize, (Function<'_>, u32)>::default();
    let enter = |node| children.get(&node).into_iter().flatten().map(|&child| (child, true));
    let mut steps = enter(ROOT).collect_vec();
    while let Some((index, is_entering)) = steps.pop() {
        let node = &tree.nodes[index];
        let (function, depth) = functions.entry(node.frame).or_default();
        if !is_entering {
            *depth -= 1;
            continue;
        }
        function.name = tree.frame(context, node).0;
        function.self_weight += node.self_weight;
        function.total += if *depth == 0 { totals[index] } else { 0 };
        *depth += 1;
        steps.push((index, false));
        steps.extend(enter(index));
    }
    let functions = functions.into_values().map(|(function, _)| function);
    (functions.ordered_by_key(|it| (Reverse((it.self_weight, it.total)), it.name)).collect(), totals[ROOT])
}

fn blocks(context: Context<'_>) -> Vec<Block> {
    let tree = CallTree::of(context, Source::Samples);
    let ((functions, whole), scale) = (functions(context, &tree), tree.scale());
    let columns = vec![
        Column::text("name", "Function"),
        Column::new("self", "Self", scale.unit).help("The weight of the stacks that end in the function."),
        Column::new("self_share", "Self share", Unit::Share),
        Column::new("total", "Total", scale.unit).help("The weight of the stacks that hold the function."),
        Column::new("total_share", "Total share", Unit::Share),
    ];
    let share = |weight: i128| (whole > 0).then(|| weight as f64 / whole as f64);
    let rows = functions.iter().map(|it| {
        cells![it.name, scale.cell(it.self_weight), share(it.self_weight), scale.cell(it.total), share(it.total)]
    });
    let table = Table::new(FUNCTIONS, "Functions", columns).with_rows(rows).ranked_by("self").described(format!(
        "All stacks together weigh {}. The file gives no unit: a weight may count samples, nanoseconds or bytes.",
        scale.format(whole)
    ));
    losses::beside_numbers(context.trace).into_iter().chain([table.into()]).collect()
}

fn most_self(context: Context<'_>) -> Option<Finding> {
    let tree = CallTree::of(context, Source::Samples);
    let (functions, whole) = functions(context, &tree);
    let top = functions.first().filter(|_| whole > 0)?;
    let share = top.self_weight as f64 / whole as f64;
    let (name, total) = (quoted(top.name), percent(top.total as f64 / whole as f64));
    let text = format!(
        "{name} itself has {} of the profile's weight. With the functions that it calls, it has {total}.",
        percent(share)
    );
    let finding = Finding::new(format!("{name} is the hottest function."), text, Link::to(SECTION.id, FUNCTIONS));
    let finding = finding.costing(share).with("name", top.name);
    Some(finding.with("self", tree.scale().cell(top.self_weight)).with("share", share))
}

fn chart(context: Context<'_>) -> Option<Chart> {
    let (functions, whole) = functions(context, &CallTree::of(context, Source::Samples));
    let rows = functions.iter().map(|it| (it.name.to_owned(), it.self_weight as f64 / whole.max(1) as f64));
    ranked_bars("Functions by self weight", Unit::Share, &rows.collect_vec(), 1)
}

fn rankings(context: Context<'_>) -> Vec<Ranking> {
    let tree = CallTree::of(context, Source::Samples);
    let row = |it: Function<'_>| Ranked { name: it.name.to_owned(), count: 1, amount: it.self_weight, median: None };
    let rows = functions(context, &tree).0.into_iter().map(row).collect();
    vec![Ranking {
        amount: ("self", "Self weight", tree.scale()),
        has_counts: false,
        ..Ranking::of_times(FUNCTIONS, "Functions", "Function", rows)
    }]
}
