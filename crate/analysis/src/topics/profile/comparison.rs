//! What changed between two profiles?

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tracedrop_report::{Axis, Bar, Block, Chart, Column, Finding, Link, Mark, Series, Table, Unit, cells, shortened};
use tracedrop_trace::{MeasureKind, MeasureUnit, Ordered, SampledRuntime};

use super::hot_spot::heaviest;
use super::rules::stuck_threads::MIN_STUCK_THREADS;
use super::sentences::whole_percent;

use crate::Context;
use crate::blocks::flame_graph::{FlameGraph, Merged};
use crate::blocks::samples::{event_of, measure_control, noun, sampling_period};
use crate::blocks::{COMPARISON, TopicComparison};
use crate::derived::samples::{Activity, MeasureSpec, Selection};
use crate::derived::{CallTree, ROOT};
use crate::grouping::loose_key;
use crate::stats::ratio;
use crate::wording::{capitalized, quoted, time};

const TABLE: &str = "compare.functions";
const FOCUS: &str = "compare.focus";
/// A bar has colour if its weight changed by this share of its larger side.
const MIN_CHANGE: f64 = 0.2;
/// A function is blamed if it changed by this share of the larger profile.
const MIN_BLAMED_SHARE: f64 = 0.02;
/// Go's heap profiles do not count their samples. This is the default of `runtime.MemProfileRate`.
const GO_BYTES_PER_SAMPLE: i128 = 512 << 10;
const COLORS: [(&str, Option<usize>); 3] = [("Grew", Some(3)), ("Shrank", Some(0)), ("About the same", None)];

/// Two profiles, with their functions paired.
struct Pair<'a> {
    sides: [Selection<'a>; 2],
    /// For each side, the row of each function.
    rows: [Vec<usize>; 2],
    /// Each row's name in the later profile that has it.
    names: Vec<&'a str>,
}

pub fn compare([before, after]: [Context<'_>; 2]) -> Option<TopicComparison> {
    let (control, measure) = measure_control(after);
    let event = |side: Context<'_>, it: &MeasureSpec| event_of(&side.trace.names[it.name]);
    let is_same = |it: &MeasureSpec| event(before, it) == event(after, &measure) && it.unit == measure.unit;
    let Some(earlier) = MeasureSpec::all(before).into_iter().find(is_same) else {
        let text = format!("The baseline has no measure {}, so no functions are compared.", quoted(control.value()));
        let finding =
            Finding::new("The profiles measure different things.", text.clone(), Link::to_section(COMPARISON));
        return Some(TopicComparison {
            findings: vec![Finding { rule: "data.other_measure".to_owned(), ..finding.warning() }],
            blocks: vec![control.into(), Block::warning(text)],
            findings_lead: false,
        });
    };
    let mut sides = [Selection::new(before, earlier), Selection::new(after, measure)];
    let scaling = scale_to_one_period(&mut sides).unwrap_or_default();
    let all = Pair::new(sides);
    let table = all.table();
    let active = Pair { sides: all.sides.each_ref().map(|side| side.only(&|it| it.activity != Activity::Idle)), ..all };
    let mut finding = active.finding();
    finding.text += &scaling;
    Some(TopicComparison {
        findings: vec![finding],
        blocks: vec![control.into(), table.into(), active.flame_graph().into()],
        findings_lead: false,
    })
}

/// Counts of samples that were taken at different rates are scaled to the higher rate. Gives a sentence on that.
fn scale_to_one_period(sides: &mut [Selection<'_>; 2]) -> Option<String> {
    let period = |side: &Selection<'_>| sampling_period(side.context, side.measure);
    let periods = [period(&sides[0])?, period(&sides[1])?];
    let coarser = (periods[0] != periods[1]).then_some(usize::from(periods[1] > periods[0]))?;
    let [long, short] = [periods[coarser], periods[1 - coarser]].map(|it| i128::from(it.0));
    sides[coarser].stacks.iter_mut().for_each(|it| it.weight = (it.weight * long + short / 2) / short);
    Some(format!(
        " The profiles were sampled every {} and every {}, so the counts are scaled to the higher rate.",
        time(periods[0]),
        time(periods[1])
    ))
}

impl<'a> Pair<'a> {
    fn new(sides: [Selection<'a>; 2]) -> Pair<'a> {
        let (mut names, mut by_key) = (Vec::new(), FxHashMap::<(String, usize), usize>::default());
        let rows = sides.each_ref().map(|side| {
            let keyed = (0..side.tree.functions.len())
                .map(|it| (loose_key(side.name(it)), it))
                .ordered_by(Ord::cmp)
                .collect_vec();
            let mut rows = vec![0; keyed.len()];
            for (place, ((key, _), function)) in
                keyed.chunk_by(|a, b| a.0.0 == b.0.0).flat_map(|same| same.iter().enumerate())
            {
                rows[*function] = *by_key.entry((key.clone(), place)).or_insert(names.len());
                names.resize(names.len().max(rows[*function] + 1), "");
                names[rows[*function]] = side.name(*function);
            }
            rows
        });
        Pair { sides, rows, names }
    }

    /// For each row, a figure of its function on both sides.
    fn by_row(&self, figures: &dyn Fn(usize, &Selection<'a>) -> Vec<i128>) -> Vec<[i128; 2]> {
        let mut pairs = vec![[0; 2]; self.names.len()];
        for (side, samples) in self.sides.iter().enumerate() {
            figures(side, samples)
                .into_iter()
                .zip(&self.rows[side])
                .for_each(|(figure, &row)| pairs[row][side] += figure);
        }
        pairs
    }

    fn totals(&self) -> Vec<[i128; 2]> {
        self.by_row(&|_, side| side.by_function().iter().map(|it| it.total).collect())
    }

    fn table(&self) -> Table {
        let (own, totals) =
            (self.by_row(&|_, side| side.by_function().iter().map(|it| it.self_weight).collect()), self.totals());
        let (charged, after) = (self.by_row(&|_, side| side.charged()), &self.sides[1]);
        let column = |id: &str, title: &str| Column::new(id, title, after.measure.scale().unit);
        let columns = vec![
            Column::text("function", "Function"),
            column("self_change", "Self change").signed(),
            column("total_change", "Total change").signed(),
            column("self_before", "Self before"),
            column("self_after", "Self after"),
            column("total_before", "Total before"),
            column("total_after", "Total after"),
        ];
        let change = |[before, after]: [i128; 2]| after - before;
        let rows = (0..own.len()).filter(|&row| totals[row] != [0, 0]);
        let rows = rows
            .ordered_by_key(|&row| (Reverse(change(own[row]).abs().max(change(charged[row]).abs())), self.names[row]))
            .map(|row| {
                let figures =
                    [change(own[row]), change(totals[row]), own[row][0], own[row][1], totals[row][0], totals[row][1]];
                cells![self.names[row]].into_iter().chain(figures.map(|it| after.cell(it))).collect()
            });
        let description = "The functions that changed most, in themselves or in the libraries that they call, come first. \
                           Functions are matched by name and file, so moved lines do not matter.";
        Table { rows_in_view: 10, ..Table::new(TABLE, "Functions", columns).described(description).with_rows(rows) }
    }

    fn finding(&self) -> Finding {
        let (after, [earlier, later]) = (&self.sides[1], self.sides.each_ref().map(Selection::weight));
        let noun = capitalized(&noun(after.context, after.measure));
        let noun = if noun == "Time" { "Busy time".to_owned() } else { noun };
        let scope =
            if after.measure.kind == MeasureKind::Blocked { ", without threads that wait for work," } else { "" };
        let overall = format!("{noun}{scope} went from {} to {}", after.format(earlier), after.format(later));
        let finding = |title: String, text| Finding {
            rule: "compare.function".to_owned(),
            ..Finding::new(title, text, Link::to(COMPARISON, TABLE))
        };
        let charged = self.by_row(&|_, side| side.charged());
        // A smaller total, as from a shorter recording, must not hide the function that changed most.
        let largest = charged.iter().map(|[before, after]| after - before).max_by_key(|it| (it.abs(), *it < 0));
        let (sign, verb) = if later < earlier && largest < Some(0) { (-1, "fell") } else { (1, "rose") };
        let change = |[before, after]: [i128; 2]| sign * (after - before);
        let blamed = heaviest(charged.iter().copied().map(change).enumerate());
        let blamed = blamed.filter(|&(row, weight)| {
            ratio(weight, earlier.max(later)) >= MIN_BLAMED_SHARE && !self.is_noise(charged[row])
        });
        let Some((row, weight)) = blamed else {
            return finding(
                "No function changed by more than noise.".to_owned(),
                format!("{overall}. No function stands out as the cause."),
            );
        };
        let callees = self.by_row(&|side, samples| {
            self.rows[side].iter().position(|&it| it == row).map_or(Vec::new(), |function| samples.callees(function))
        });
        let callee = heaviest(callees.iter().copied().map(change).enumerate().filter(|it| it.0 != row))
            .filter(|it| 2 * it.1 >= weight);
        let callee = callee.map_or(String::new(), |(callee, weight)| {
            let is_new = if callees[callee][0] == 0 { ", which it did not call before" } else { "" };
            format!(" Of the change, {} is in {}{is_new}.", after.format(weight), quoted(self.names[callee]))
        });
        let (name, totals) = (quoted(self.names[row]), self.totals()[row]);
        let (what, figures) = match ratio((change(totals) - weight).abs(), weight) < MIN_CHANGE {
            true => ("its total", totals),
            false => ("with the libraries that it calls, it", charged[row]),
        };
        let [from, to] = figures.map(|it| after.format(it));
        let mut text = format!("{overall}. {name} changed most: {what} went from {from} to {to}.{callee}");
        let lengths = self.sides.each_ref().map(Selection::duration);
        if let [Some(first), Some(second)] = lengths
            && ratio((second - first).0.abs().into(), first.max(second).0.into()) >= MIN_CHANGE
        {
            let [before, after] = [0, 1].map(|side| whole_percent(ratio(figures[side], [earlier, later][side])));
            text += &format!(
                " Its share went from {before} to {after}. The recordings last {} and {}, so check that they cover the same work.",
                time(first),
                time(second)
            );
        }
        let unit =
            if after.measure.unit == MeasureUnit::Count { format!(" {}", noun.to_lowercase()) } else { String::new() };
        let finding =
            finding(format!("{name} {verb} by {}{unit}.", after.format(weight)), text).with("name", self.names[row]);
        let finding = finding.with("change", after.cell(sign * weight));
        // The number of threads follows the load.
        if sign > 0 && (after.measure.kind != MeasureKind::Threads || weight >= MIN_STUCK_THREADS) {
            finding.warning().advising("Look at what changed in this function, and at how often it is called.")
        } else {
            finding
        }
    }

    /// Counts a and b that differ by less than 2 × √(a + b) may differ by chance.
    fn is_noise(&self, weights: [i128; 2]) -> bool {
        let count = |side: usize| {
            let (samples, weight) = (&self.sides[side], weights[side]);
            let is_go = samples.tree.functions.first().is_some_and(|it| it.runtime == SampledRuntime::Go);
            let of_go =
                (is_go && samples.measure.unit == MeasureUnit::Bytes).then(|| ratio(weight, GO_BYTES_PER_SAMPLE));
            samples.count().map(|count| ratio(weight, samples.weight()) * count as f64).or(of_go)
        };
        count(0).zip(count(1)).is_some_and(|(a, b)| (a - b).abs() < 2.0 * (a + b).sqrt())
    }

    fn flame_graph(&self) -> Chart {
        let (mut tree, mut weights) = (CallTree::default(), vec![[0; 2]]);
        for (side, samples) in self.sides.iter().enumerate() {
            let mut moved = vec![ROOT; samples.tree.nodes.len()];
            for (index, (node, sums)) in samples.tree.nodes.iter().zip(samples.by_node()).enumerate().skip(1) {
                if sums.total != 0 {
                    moved[index] = tree.add_child(moved[node.parent as usize], self.rows[side][node.function as usize]);
                    weights.resize(tree.nodes.len(), [0; 2]);
                    weights[moved[index]][side] += sums.self_weight;
                }
            }
        }
        // A path is as wide as its larger side, so that what vanished stays in view.
        (1..weights.len()).for_each(|node| tree.nodes[node].self_weight = weights[node][0].max(weights[node][1]));
        for node in (1..weights.len()).rev() {
            let (own, parent) = (weights[node], &mut weights[tree.nodes[node].parent]);
            *parent = [parent[0] + own[0], parent[1] + own[1]];
        }
        let after = &self.sides[1];
        let paint = |bar: &Merged| {
            let [from, to] = weights[bar.nodes[0].node];
            let has_changed = ratio((to - from).abs(), from.max(to)) >= MIN_CHANGE && !self.is_noise([from, to]);
            let color = COLORS[if has_changed { usize::from(to < from) } else { 2 }].1;
            let name = bar.frame.map_or("All samples", |row| self.names[row]);
            Bar::new(
                0.0,
                0.0,
                color,
                shortened(name, 200),
                format!("{} before, {} after", after.format(from), after.format(to)),
            )
        };
        let link = Link::to(COMPARISON, "compare.flame");
        let graph = FlameGraph {
            tree: &tree,
            is_bottom_up: false,
            root_frame: None,
            link,
            focus: FOCUS,
            pixels: after.context.pixels(),
        };
        let (mut lanes, width) = graph.lanes(after.context.query.choice(FOCUS), &paint);
        for bar in lanes.iter_mut().flat_map(|lane| &mut lane.bars) {
            (bar.start, bar.end) = (bar.start / width as f64, bar.end / width as f64);
        }
        let axis = Axis { unit: Unit::Share, min: 0.0, max: 1.0, is_trace_time: false };
        let chart = Chart {
            lanes,
            hint: "Click a bar to widen it.".to_owned(),
            ..Chart::new("compare.flame", "Change by call path", axis, Unit::Number)
        };
        let keys = COLORS.map(|(name, color)| Series::new(name, Mark::Key, color, Vec::new()));
        chart
            .described("Each stack is as wide as it is in the profile where it weighs more. Idle threads are left out.")
            .with_series(keys)
    }
}
