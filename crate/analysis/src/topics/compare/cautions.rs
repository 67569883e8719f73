//! What must be known about the runs before their verdict is read.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use tracedrop_report::{Finding, counted};
use tracedrop_trace::Ordered;

use super::built::Built;
use super::evidence::split;
use super::findings::finding;
use super::matching::{Matched, Row};
use super::totals::{MIN_STALL_SHARE, main_endpoint, middle};
use super::{RunSummary, Sides};
use crate::blocks::{FAILURES, LATENCIES};
use crate::derived::requests::MIN_REQUESTS;
use crate::derived::{ASYNC, NAMES};
use crate::grouping::normalized;
use crate::stats::median_of_floats;
use crate::wording::{percent, quoted, sum, time};

/// Runs look unrelated if they share less than this of their names, with numbers folded.
const MIN_SHARED: f64 = 0.25;
/// The share of an endpoint's requests that fail may rise by this much before its latency means something else.
const MIN_FAILURE_RISE: f64 = 0.1;
/// The rise must also be this many standard deviations, or a flaky endpoint would often show it by chance.
const MIN_FAILURE_DEVIATIONS: f64 = 3.0;

pub fn all(sides: Sides<'_>) -> Vec<Finding> {
    let of_side = |side| {
        let incomplete = lost_data(sides, side).or_else(|| failed_run(sides, side));
        [incomplete, no_pauses(sides, side), stray_times(sides, side)]
    };
    let first = unrelated([&sides.0[0][0], &sides.0[1][0]]);
    [first]
        .into_iter()
        .chain((0..2).flat_map(of_side))
        .chain([fewer_steps(sides), lost_endpoint(sides), stalls(sides)])
        .flatten()
        .collect()
}

fn count_of(run: &RunSummary, kind: &str) -> Option<u64> {
    run.source.problems.iter().find(|problem| problem.kind == kind).map(|problem| problem.count)
}

fn lost_data(sides: Sides<'_>, side: usize) -> Option<Finding> {
    let is_lossy = |run: &&RunSummary| run.source.problems.iter().any(|problem| problem.severity == "lost");
    let lossy = sides.0[side].iter().filter(is_lossy).collect_vec();
    let run = lossy.first()?;
    let fault = if count_of(run, "crashed").is_some() {
        "crashed, so its numbers are too low"
    } else if run.health.distortions.is_empty() {
        "has lost data, so its numbers are too low"
    } else {
        "has a fault that makes its numbers wrong"
    };
    let title = match lossy.len() {
        1 => "One run is incomplete.".to_owned(),
        count => format!("{count} runs are incomplete."),
    };
    Some(finding("data.lost", title, format!("{} {fault}.", sides.title(side, run))).warning())
}

fn failed_run(sides: Sides<'_>, side: usize) -> Option<Finding> {
    let other = &sides.0[1 - side][0].health;
    let (run, failure) = sides.0[side].iter().find_map(|run| Some((run, run.health.failure(other)?)))?;
    let text = format!("{} may have done less work, since {failure}.", sides.title(side, run));
    Some(finding("data.failed_run", "One run failed.", text).warning())
}

/// Each build of a side, with the median build of the other side.
fn builds(sides: Sides<'_>, side: usize) -> impl Iterator<Item = (&RunSummary, &Built, &Built)> {
    let others = sides.0[1 - side].iter().filter_map(|run| run.built.as_ref()).ordered_by_key(|it| it.count());
    let others = others.collect_vec();
    let other = others.get(others.len() / 2).copied();
    sides.0[side].iter().filter_map(move |run| Some((run, run.built.as_ref()?, other?)))
}

/// A sentence on the build that falls shortest of the other side, and whether that stops a limit from being checked.
pub fn short_build(sides: Sides<'_>) -> Option<(String, bool)> {
    let of_side = |side: usize| {
        let all = builds(sides, side).filter_map(|(run, own, other)| Some((run, own.count(), own.shortfall(other)?)));
        // A later build may well end with a new step, so only its number of steps speaks against a baseline.
        let all = all.filter(|(.., it)| side == 1 || it.has_far_fewer);
        let (run, _, shortfall) = all.min_by_key(|(_, count, it)| (!it.is_partial, *count))?;
        let title = sides.title(side, run);
        let text = format!("{title} {}. A build that fails or is incremental also looks faster.", shortfall.text);
        Some((text, side == 1 && shortfall.is_partial))
    };
    of_side(1).or_else(|| of_side(0))
}

/// A sentence on a step of the baseline that a later build lacks.
pub fn lost_step(sides: Sides<'_>) -> Option<String> {
    let (run, step) = builds(sides, 1).find_map(|(run, own, other)| Some((run, own.lacking(other)?)))?;
    Some(format!(
        "{} never builds {}. That step was removed or renamed, or it failed.",
        sides.title(1, run),
        quoted(step)
    ))
}

fn fewer_steps(sides: Sides<'_>) -> Option<Finding> {
    Some(finding("compare.fewer_steps", "The two sides do not build the same.", short_build(sides)?.0).warning())
}

pub fn lost_endpoint(sides: Sides<'_>) -> Option<Finding> {
    let main = main_endpoint(&sides.0[0][0])?;
    let lacks_it =
        |run: &&RunSummary| run.ranking(LATENCIES).is_some_and(|it| it.rows.iter().all(|row| row.name != main));
    let title = sides.title(1, sides.0[1].iter().find(lacks_it)?);
    let text = format!("{title} has no request of {}, which takes the most time in the baseline.", quoted(main));
    Some(finding("compare.lost_endpoint", "The main endpoint is gone or renamed.", text).warning())
}

/// The endpoint whose share of failed requests rose most, if that rise can move its median latency.
pub fn more_failures(sides: Sides<'_>, tables: &[Matched]) -> Option<Finding> {
    let failures = tables.iter().find(|it| it.ranking.id == FAILURES)?;
    let (count, scale) = (sides.runs().len(), failures.ranking.amount.2);
    let is_measured =
        |row: &&Row| row.runs.len() == count && row.runs.iter().all(|it| it.1.count >= MIN_REQUESTS as u64);
    let shares =
        |row: &Row| split(row.per_run(count, |it| it.amount as f64), sides.0[0].len()).map(|it| median_of_floats(&it));
    let rises = failures.rows.iter().filter(is_measured).map(|row| (row, shares(row).map(|it| scale.value(it))));
    let rises = rises.filter(|&(row, [before, after])| {
        let counts = split(row.per_run(count, |it| it.count as f64), sides.0[0].len()).map(|it| it.iter().sum::<f64>());
        let pooled = (before * counts[0] + after * counts[1]) / (counts[0] + counts[1]);
        let deviation = (pooled * (1.0 - pooled) * (1.0 / counts[0] + 1.0 / counts[1])).sqrt();
        after - before >= MIN_FAILURE_RISE.max(MIN_FAILURE_DEVIATIONS * deviation)
    });
    let (row, [before, after]) = rises.max_by(|(_, a), (_, b)| (a[1] - a[0]).total_cmp(&(b[1] - b[0])))?;
    let text = format!(
        "In {}, {} of the requests failed, against {} in the baseline. A request that fails is often fast, so the latencies cannot be compared.",
        quoted(&row.name),
        percent(after),
        percent(before)
    );
    Some(finding("compare.failures", "More requests fail.", text).warning().with("name", &*row.name))
}

fn no_pauses(sides: Sides<'_>, side: usize) -> Option<Finding> {
    let title = sides.title(side, sides.0[side].iter().find(|run| run.lacks_pauses)?);
    let text = format!("{title} has collections, but no line for their pauses. So pause time is not compared.");
    Some(finding("data.no_pauses", "One log does not record pauses.", text).warning())
}

fn stray_times(sides: Sides<'_>, side: usize) -> Option<Finding> {
    let (run, count) = sides.0[side].iter().find_map(|run| Some((run, count_of(run, "stray_time")?)))?;
    let (title, strays) = (sides.title(side, run), counted(count, "timestamp"));
    let text = format!("{title} has {strays} far from all the others, which its wall time leaves out.");
    Some(finding("data.stray_times", "One run has stray timestamps.", text).warning().with("count", count))
}

fn unrelated(runs: [&RunSummary; 2]) -> Option<Finding> {
    // The names in a GC log are those of the collector, which is often what the runs compare.
    (runs[0].source.format != runs[1].source.format || runs.iter().any(|run| run.paused.is_none())).then_some(())?;
    let [before, after] = runs.map(|run| -> FxHashSet<String> {
        let rankings = [NAMES.id, ASYNC.id].into_iter().filter_map(|id| run.ranking(id));
        rankings.flat_map(|ranking| &ranking.rows).map(|row| normalized(&row.name)).collect()
    });
    let share = before.intersection(&after).count() as f64 / before.len().max(after.len()) as f64;
    let text = format!(
        "The runs look unrelated: they share only {} of their span names, even with the numbers in names ignored.",
        percent(share)
    );
    (share < MIN_SHARED).then(|| finding("compare.unrelated", "These runs look unrelated.", text).warning())
}

pub fn other_periods(runs: &[&RunSummary]) -> Option<Finding> {
    let (shortest, longest) =
        runs.iter().filter_map(|run| run.period).minmax().into_option().filter(|it| it.0 != it.1)?;
    let text = format!(
        "Some runs were sampled every {} and others every {}, so their counts of samples cannot be compared.",
        time(shortest),
        time(longest)
    );
    Some(finding("data.other_periods", "The runs were sampled at different rates.", text).warning())
}

fn stalls(sides: Sides<'_>) -> Option<Finding> {
    let medians = |time: fn(&RunSummary) -> i128| sides.0.map(|runs| middle(&runs.iter().map(time).collect_vec()));
    let ([before, after], lengths) = (medians(|run| run.stalled), medians(|run| run.source.duration_ns.into()));
    ((after - before).abs() as f64 > MIN_STALL_SHARE * lengths[0].max(lengths[1]) as f64).then_some(())?;
    let text = format!(
        "The time that threads wait for free memory went from {} to {}. Pause time leaves out these waits.",
        sum(before),
        sum(after)
    );
    let title = if after > before { "Threads stall for longer." } else { "Threads stall for less time." };
    Some(finding("compare.stalls", title, text).warning_if(after > before).with("before", before).with("after", after))
}
