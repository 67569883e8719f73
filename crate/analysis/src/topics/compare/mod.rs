//! What changed between two runs?

mod changes;
mod crash;
mod gate;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use tracedrop_report::{Axis, Block, Chart, Column, Finding, Link, Mark, Section, Series, Table, Unit, cells, counted};
use tracedrop_trace::{Nanos, Severity, TrackKind};

use crate::Context;
use crate::blocks::{COMPARISON, TopicComparison, grouping_controls};
pub(crate) use crate::blocks::{Ranked, Ranking};
use crate::derived::build_steps::BuildSteps;
use crate::derived::completions::completions;
use crate::derived::{BusyTime, requests, time_paused};
use crate::grouping::normalized;
use crate::stats::Buckets;
use crate::wording::{percent, sum};
use changes::Changes;
pub use gate::{Outcome, Verdict, judge};

/// The section's id.
pub const SECTION: &str = COMPARISON;
const TOTALS: &str = "compare.totals";
const WALL_TIME: &str = "Wall time";
const PAUSE_TIME: &str = "Pause time";
const SIDES: [&str; 2] = ["The baseline", "The other run"];
/// Runs look unrelated if they share less than this of their names, with numbers folded.
const MIN_SHARED: f64 = 0.25;
/// A row is named in a finding if it changed by this share of its table's larger side.
const NOTABLE_SHARE: f64 = 0.02;
const MAX_NAMED: usize = 3;

/// Two runs, side by side.
pub struct Comparison {
    /// The findings, in the order in which to read them.
    pub findings: Vec<Finding>,
    /// The tables and the chart.
    pub section: Section,
    /// The figures that a limit on growth applies to.
    pub totals: Vec<Total>,
}

/// A time that sums up a whole run.
pub struct Total {
    /// Such as `Wall time`.
    pub title: &'static str,
    /// Nanoseconds before and after.
    pub sides: [i128; 2],
}

impl Total {
    /// As a share of the first side. It is infinite if that is 0.
    pub fn growth(&self) -> f64 {
        let [before, after] = self.sides;
        if before == after { 0.0 } else { (after - before) as f64 / before as f64 }
    }

    fn title_of_change(&self) -> String {
        match self.growth() {
            0.0 => format!("{} is unchanged.", self.title),
            f64::INFINITY => format!("{} rose from zero.", self.title),
            growth => {
                format!("{} {} by {}.", self.title, if growth < 0.0 { "fell" } else { "rose" }, percent(growth.abs()))
            }
        }
    }

    /// Both sides and the change, in words.
    pub fn sentence(&self) -> String {
        let ([before, after], growth) = (self.sides.map(sum), self.growth());
        let share = if growth.is_finite() {
            format!(" ({}{})", if growth < 0.0 { "−" } else { "+" }, percent(growth.abs()))
        } else {
            String::new()
        };
        if growth == 0.0 {
            format!("{} stayed at {after}.", self.title)
        } else {
            format!("{} went from {before} to {after}{share}.", self.title)
        }
    }
}

/// Compares the baseline with the other run. `rankings` has the rankings of each side's topics.
pub(crate) fn compare(sides: [Context<'_>; 2], rankings: [Vec<Ranking>; 2], own: TopicComparison) -> Comparison {
    let unrelated = unrelated(&rankings);
    let [before, after] = rankings;
    let mut before: FxHashMap<_, _> = before.into_iter().map(|ranking| (ranking.id, ranking)).collect();
    let changes =
        after.into_iter().filter_map(|after| Some(Changes::new(before.remove(after.id)?, after))).collect_vec();
    let (mut totals, is_profile) = (totals(sides), !own.blocks.is_empty() && sides[1].analyzer.has_only_gc_pauses());
    totals.extend(own.sampled_time.filter(|_| is_profile).map(|sides| Total { title: "Sampled time", sides }));
    // Where there are spans too, what the spans say comes first.
    let (leading, mut trailing) =
        if is_profile { (own, TopicComparison::default()) } else { (TopicComparison::default(), own) };

    let named = changes.iter().filter_map(|changes| {
        let whole = changes.rows.iter().map(changes::Change::larger_side).sum::<i128>() as f64;
        let top = changes
            .rows
            .first()
            .filter(|top| top.amount() != 0 && top.amount().abs() as f64 >= NOTABLE_SHARE * whole)?;
        // The sums of requests' spans follow the numbers of requests, and a build's steps have a table of their own.
        let has_own_tables = !sides[1].trace.requests.all.is_empty() || !sides[1].trace.builds.is_empty();
        let is_repeated = has_own_tables && changes.ranking.id == crate::derived::ASYNC.id;
        (changes.ranking.id != crate::derived::span_table::IDLE.id && !is_repeated).then_some((changes, top))
    });
    let named = named.unique_by(|(_, top)| top.name.clone()).take(MAX_NAMED);
    let mut findings = Vec::from_iter(
        unrelated.map(|text| finding("compare.unrelated", "These runs look unrelated.", text).warning()),
    );
    findings.extend(cautions(sides));
    findings.extend(leading.findings);
    if trailing.findings_lead {
        findings.append(&mut trailing.findings);
    }
    if let Some(last) = totals.last().filter(|_| !is_profile || totals.len() > 1) {
        let overall =
            finding("compare.totals", &totals[0].title_of_change(), totals.iter().map(Total::sentence).join(" "));
        findings.push(overall.with("before", last.sides[0]).with("after", last.sides[1]));
    }
    for (changes, top) in named {
        let change = finding("compare.change", &changes.title(top), changes.sentence(top));
        let change = Finding { link: Link::to(SECTION, &changes.id()), ..change };
        findings.push(
            change
                .with("table", changes.id())
                .with("name", &*top.name)
                .with("change", changes.ranking.amount.2.cell(top.amount())),
        );
    }
    findings.extend(trailing.findings);
    if sides.iter().any(|side| side.trace.is_placed_by_guess) {
        let text = "Wall time is not compared, because the files of a run share no clock or lie far apart in time.";
        findings.push(finding("compare.no_wall_time", "The runs have no wall time.", text.to_owned()));
    }
    findings.iter_mut().zip(1..).for_each(|(finding, rank)| finding.weight = 1.0 / f64::from(rank));

    let mut blocks =
        if sides[1].analyzer.has_only_gc_pauses() { Vec::new() } else { grouping_controls::controls(sides[1]) };
    blocks.extend(leading.blocks);
    // A profile may have no time to total.
    blocks.extend((!totals.is_empty() || sides[1].trace.samples.is_empty()).then(|| totals_table(&totals).into()));
    let mut tables = changes.iter().map(|changes| Block::from(changes.table()));
    blocks
        .extend(tables.next().into_iter().chain(curves(sides).filter(|_| !is_profile).map(Block::from)).chain(tables));
    blocks.extend(trailing.blocks);
    Comparison { findings, section: Section { id: SECTION.to_owned(), title: "Comparison".to_owned(), blocks }, totals }
}

fn finding(rule: &str, title: &str, text: String) -> Finding {
    Finding { rule: rule.to_owned(), ..Finding::new(title, text, Link::to(SECTION, TOTALS)) }
}

fn cautions(sides: [Context<'_>; 2]) -> Vec<Finding> {
    let mut cautions = Vec::new();
    for (side, title) in sides.iter().zip(SIDES) {
        if side.trace.problems.has_losses() {
            let is_distorted = side.trace.problems.ranked().iter().any(|it| it.kind.severity == Severity::Distorted);
            let fault = if is_distorted {
                "has a fault that makes its numbers wrong"
            } else {
                "has lost data, so its numbers are too low"
            };
            cautions.push(finding("data.lost", "One run is incomplete.", format!("{title} {fault}.")).warning());
        }
        if let count @ 1.. = side.trace.problems.count("stray_time") {
            let strays = counted(count, "timestamp");
            let text = format!("{title} has {strays} far from all the others, which its wall time leaves out.");
            cautions.push(
                finding("data.stray_times", "One run has stray timestamps.", text).warning().with("count", count),
            );
        }
    }
    cautions
}

/// The length of a recording of requests says nothing about them, so the baseline's main endpoint stands for the run.
fn latency(sides: [Context<'_>; 2]) -> Option<Total> {
    let groups = sides.map(requests::groups);
    let name = sides[0].trace.name_of(groups[0].first()?.label);
    let median = |side: usize| {
        let group = groups[side].iter().find(|group| sides[side].trace.name_of(group.label) == name);
        group.map_or(0, |group| group.quantiles.median.0.into())
    };
    Some(Total { title: "Median latency of the main endpoint", sides: [median(0), median(1)] })
}

fn totals(sides: [Context<'_>; 2]) -> Vec<Total> {
    if let Some(latency) = latency(sides) {
        return vec![latency];
    }
    let wall = Total { title: WALL_TIME, sides: sides.map(|side| side.trace.duration.0.into()) };
    let effort = if sides.iter().any(|side| !side.trace.gc.is_empty()) {
        Total { title: PAUSE_TIME, sides: sides.map(|side| side.trace.gc.iter().map(time_paused).sum()) }
    } else if let [Some(before), Some(after)] = sides.map(BuildSteps::chosen) {
        Total { title: "Work time", sides: [before.work, after.work] }
    } else {
        Total { title: "Work time", sides: sides.map(|side| BusyTime::of(side).total()) }
    };
    let has_wall_time = sides.iter().all(|side| !side.trace.is_placed_by_guess);
    let totals = if has_wall_time { vec![wall, effort] } else { vec![effort] };
    totals.into_iter().filter(|total| total.sides != [0, 0]).collect()
}

fn totals_table(totals: &[Total]) -> Table {
    let columns = vec![
        Column::text("name", "Figure").help("Work time is the busy time of all threads."),
        Column::time("before", "Before"),
        Column::time("after", "After"),
        Column::time("change", "Change").signed(),
        Column::new("growth", "Growth", Unit::Share).signed(),
    ];
    let rows =
        totals.iter().map(|it| cells![it.title, it.sides[0], it.sides[1], it.sides[1] - it.sides[0], it.growth()]);
    let caution =
        "One run per side cannot tell a change from noise. Repeat the runs before you trust a small difference.";
    Table::new(TOTALS, "Whole runs", columns).described(caution).with_rows(rows)
}

fn unrelated(rankings: &[Vec<Ranking>; 2]) -> Option<String> {
    let names = |side: &Vec<Ranking>| -> FxHashSet<String> {
        let exact = side
            .iter()
            .filter(|it| [crate::derived::span_table::NAMES.id, crate::derived::span_table::ASYNC.id].contains(&it.id));
        exact.flat_map(|ranking| &ranking.rows).map(|row| normalized(&row.name)).collect()
    };
    let [before, after] = rankings.each_ref().map(names);
    let (shared, most) = (before.intersection(&after).count(), before.len().max(after.len()));
    let share = shared as f64 / most as f64;
    (share < MIN_SHARED).then(|| {
        format!(
            "The runs look unrelated: they share only {} of their span names, even with the numbers in names ignored.",
            percent(share)
        )
    })
}

fn curves(sides: [Context<'_>; 2]) -> Option<Chart> {
    let longest = sides.iter().map(|side| side.trace.duration).max().filter(|&time| time > Nanos::ZERO)?;
    let curve = |(color, (side, name)): (usize, (Context<'_>, &str))| {
        Series::new(
            name,
            Mark::Steps,
            color,
            Buckets::new(side.range, side.pixels())
                .running_total(completions(side, TrackKind::Thread).map(|(.., time)| (time, 1.0))),
        )
    };
    let axis = Axis { unit: Unit::Ns, min: 0.0, max: longest.0 as f64, is_trace_time: false };
    let chart = Chart::new("compare.cumulative", "Completions so far", axis, Unit::Count);
    Some(chart.with_series(sides.into_iter().zip(["Before", "After"]).enumerate().map(curve)))
}
