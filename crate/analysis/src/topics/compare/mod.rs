//! What changed between runs, and is the change more than noise?

mod built;
mod cautions;
mod changes;
mod distribution;
mod evidence;
mod findings;
mod gate;
mod health;
mod log_length;
mod matching;
mod run;
mod saved;
mod totals;
mod trend;

use itertools::Itertools;
use tracedrop_report::{Axis, Block, Chart, Finding, Mark, Query, Section, Series, Tone, Unit};
use tracedrop_trace::{Nanos, TrackKind};

use crate::Context;
use crate::blocks::{COMPARISON, FAILURES, LATENCIES, TopicComparison};
use crate::derived::completions::completions;
use crate::grouping::{KEEP, LEAVE_OUT};
use crate::stats::{Buckets, RankTest};
use crate::wording::quoted;
use changes::Changes;
use evidence::Verdict;
pub use gate::{Gate, Outcome, Ruling};
use matching::Matched;
pub use run::RunSummary;
use totals::{Total, WALL_TIME};
pub use trend::{TREND, trend};

/// The section's id.
pub const SECTION: &str = COMPARISON;

/// Two sides, compared.
pub struct Comparison {
    /// The findings, in the order in which to read them.
    pub findings: Vec<Finding>,
    /// The tables and the charts.
    pub section: Section,
    /// What a limit on growth is checked against.
    pub gate: Gate,
}

/// The runs before and the runs after. Each side has at least one.
#[derive(Clone, Copy)]
struct Sides<'a>([&'a [RunSummary]; 2]);

impl<'a> Sides<'a> {
    fn runs(self) -> Vec<&'a RunSummary> {
        self.0.into_iter().flatten().collect()
    }

    fn are_repeated(self) -> bool {
        self.0.iter().any(|runs| runs.len() > 1)
    }

    /// What a sentence calls a run of a side.
    fn title(self, side: usize, run: &RunSummary) -> String {
        match self.0[side] {
            [_] => ["The baseline", "The other run"][side].to_owned(),
            _ => format!("The run {}", quoted(&run.source.name)),
        }
    }
}

/// Compares the runs of a baseline with other runs.
pub fn compare(sides: [&[RunSummary]; 2], query: &Query) -> Comparison {
    compare_with_traces(sides, query, None, None)
}

/// Two single runs whose traces are at hand also get their curves, and what a topic compares by itself.
pub(crate) fn compare_with_traces(
    sides: [&[RunSummary]; 2],
    query: &Query,
    traces: Option<[Context<'_>; 2]>,
    own: Option<TopicComparison>,
) -> Comparison {
    let (sides, is_filtered) = (Sides(sides), is_filtered(query));
    let (runs, is_repeated) = (sides.runs(), sides.are_repeated());
    let test = is_repeated.then(|| RankTest::new(sides.0.map(<[_]>::len)));
    let mut matched = Matched::all(&runs);
    let failures = cautions::more_failures(sides, &matched);
    matched.retain(|it| own.is_none() || !it.ranking.has_own_comparison);
    if runs.iter().any(|run| run.lacks_pauses) {
        matched.clear();
    }
    let totals = totals::of_runs(&runs, &matched, is_filtered);
    let mut totals = totals.into_iter().map(|total| Total::new(total, sides, test.as_ref())).collect_vec();
    totals::mark_negligible(&mut totals, is_filtered);
    let is_noisy = totals.first().and_then(Total::judgement).is_some_and(|it| it.verdict == Verdict::Unclear);
    let tables = Changes::all(matched, sides, test.as_ref(), is_noisy);
    let is_profile = own.is_some() && traces.is_some_and(|it| it[1].analyzer.has_only_gc_pauses());
    let own = own.unwrap_or_default();
    // Where there are spans too, what the spans say comes first.
    let (own_first, own_last) =
        if is_profile || own.findings_lead { (own.findings, Vec::new()) } else { (Vec::new(), own.findings) };

    let everything = findings::everything(&tables);
    let mut named = if everything.is_some() { Vec::new() } else { findings::named_changes(&tables, &totals) };
    named.retain(|(changes, _)| failures.is_none() || changes.ranking.id != FAILURES);
    // With a filter, the verdict and the gate are about the spans that pass it.
    let skipped = usize::from(is_filtered && totals.first().is_some_and(|total| total.title == WALL_TIME));
    let outliers = totals.first().map_or(Vec::new(), findings::outliers);
    let mut findings = cautions::all(sides);
    findings.extend(cautions::other_periods(&runs).filter(|_| traces.is_none()));
    findings.extend(failures.clone().filter(|_| traces.is_none()));
    let has_own_verdict = own_first.iter().any(|it| !it.rule.starts_with("data."));
    findings.extend(own_first);
    let verdict_at = findings.len();
    findings.extend(everything);
    findings.extend(named.iter().map(findings::of_change));
    let verdict = match &totals[skipped..] {
        totals if is_repeated => findings::of_repeated_runs(totals, sides, &tables, &named),
        [_] if is_profile && has_own_verdict => None,
        totals => findings::of_single_runs(totals),
    };
    // A row that surely changed says more than totals that cannot tell.
    let is_unclear = verdict.as_ref().is_some_and(|it| it.figures.contains_key("runs_needed"));
    // So does an endpoint that got slower while the main endpoint did not.
    let is_main_slower = totals.iter().any(|total| total.growth() >= findings::MIN_SINGLE_GROWTH);
    let is_endpoint_slower = named.first().is_some_and(|(it, top)| it.ranking.id == LATENCIES && top.amount() > 0);
    let is_warning = verdict.as_ref().is_some_and(|it| it.tone == Tone::Warning);
    let row_leads = (is_unclear && !named.is_empty()) || (is_endpoint_slower && !is_main_slower && !is_warning);
    let verdict_at = verdict_at + usize::from(row_leads);
    findings.splice(verdict_at..verdict_at, verdict);
    findings.extend(own_last);
    if findings.iter().all(|it| it.rule.starts_with("data.")) {
        let text = "The runs have no total time to compare, and no row changed by more than noise.".to_owned();
        findings.push(findings::finding("compare.no_change", "No change stands out.", text));
    }
    findings.extend(totals.first().and_then(|total| findings::of_outliers(total, sides, &outliers)));
    if let Some(why) = runs.iter().filter(|run| run.source.duration_ns > 0).find_map(|run| run.wall.err()) {
        let text = format!("Wall time is not compared, because {why}.");
        findings.push(findings::finding("compare.no_wall_time", "The runs have no wall time.", text));
    }
    findings.iter_mut().zip(1..).for_each(|(finding, rank)| finding.weight = 1.0 / f64::from(rank));

    let (mut blocks, own_last) = if is_profile { (own.blocks, Vec::new()) } else { (controls(&runs), own.blocks) };
    // A profile may have no time to total.
    let has_totals = !totals.is_empty() || !runs.iter().any(|run| run.source.is_profile);
    blocks.extend(has_totals.then(|| totals::table(&totals, sides, is_filtered).into()));
    let mut chart = match traces {
        Some(traces) => curves(traces).filter(|_| !is_profile),
        None => totals.get(skipped).filter(|_| is_repeated).map(distribution::of_total),
    };
    for changes in tables.iter().filter(|changes| !is_repeated || !changes.rows.is_empty()) {
        blocks.push(changes.table(is_repeated).into());
        blocks.extend(distribution::of_open_row(changes, sides, query));
        blocks.extend(chart.take().map(Block::from));
    }
    blocks.extend(chart.map(Block::from).into_iter().chain(own_last));
    blocks.extend(is_repeated.then(|| distribution::table(&totals, sides, &outliers).into()));

    let blame = named.iter().find(|(_, top)| top.judgement.is_some_and(|it| it.verdict == Verdict::Slower));
    let blame = blame.map(|(changes, top)| changes.sentence(top));
    totals.drain(..skipped);
    totals.retain(|total| !total.is_negligible);
    let mut gate = Gate::new(sides, totals, is_filtered, test, blame, &tables);
    gate.failures = failures.map(|it| it.text);
    Comparison { findings, section: Section { id: SECTION.to_owned(), title: "Comparison".to_owned(), blocks }, gate }
}

fn is_filtered(query: &Query) -> bool {
    [KEEP, LEAVE_OUT].iter().any(|control| query.choice(control).is_some_and(|text| !text.is_empty()))
}

/// Nothing can be chosen if a run is a saved report.
fn controls(runs: &[&RunSummary]) -> Vec<Block> {
    let all: Option<Vec<_>> = runs.iter().map(|run| run.controls.as_ref()).collect();
    all.and_then(|all| all.last().copied().cloned()).unwrap_or_default()
}

fn curves(sides: [Context<'_>; 2]) -> Option<Chart> {
    let has_spans = |side: &Context<'_>| side.trace.tracks_of(TrackKind::Thread).any(|(_, it)| !it.spans.is_empty());
    sides.iter().any(has_spans).then_some(())?;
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
