//! What must be known about the runs before their verdict is read.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use tracedrop_report::{Finding, counted};

use super::findings::finding;
use super::totals::middle;
use super::{RunSummary, Sides};
use crate::derived::{ASYNC, NAMES};
use crate::grouping::normalized;
use crate::wording::{percent, sum, time};

/// Runs look unrelated if they share less than this of their names, with numbers folded.
const MIN_SHARED: f64 = 0.25;
/// Stalls matter if they change by this share of a run.
const MIN_STALL_CHANGE: f64 = 0.02;

pub fn all(sides: Sides<'_>) -> Vec<Finding> {
    let mut cautions = Vec::from_iter(unrelated([&sides.0[0][0], &sides.0[1][0]]));
    for (side, runs) in sides.0.into_iter().enumerate() {
        let problem = |run: &RunSummary, is_it: fn(&&tracedrop_report::ProblemSummary) -> bool| {
            run.source.problems.iter().find(is_it).map(|problem| problem.count)
        };
        let lossy = runs.iter().filter(|run| problem(run, |it| it.severity == "lost").is_some()).collect_vec();
        if let Some(run) = lossy.first() {
            let fault = if problem(run, |it| it.kind == "crashed").is_some() {
                "crashed, so its numbers are too low"
            } else if run.health.distortions.is_empty() {
                "has lost data, so its numbers are too low"
            } else {
                "has a fault that makes its numbers wrong"
            };
            let title = if lossy.len() == 1 {
                "One run is incomplete.".to_owned()
            } else {
                format!("{} runs are incomplete.", lossy.len())
            };
            cautions.push(finding("data.lost", title, format!("{} {fault}.", sides.title(side, run))).warning());
        }
        let failure = |run: &RunSummary| run.health.failure(&sides.0[1 - side][0].health);
        if let Some((run, failure)) =
            runs.iter().find_map(|run| Some((run, failure(run)?))).filter(|_| lossy.is_empty())
        {
            let text = format!("{} may have done less work, since {failure}.", sides.title(side, run));
            cautions.push(finding("data.failed_run", "One run failed.", text).warning());
        }
        if let Some(run) = runs.iter().find(|run| run.lacks_pauses) {
            let text = format!(
                "{} has collections, but no line for their pauses. So pause time is not compared.",
                sides.title(side, run)
            );
            cautions.push(finding("data.no_pauses", "One log does not record pauses.", text).warning());
        }
        if let Some((run, count)) = runs.iter().find_map(|run| Some((run, problem(run, |it| it.kind == "stray_time")?)))
        {
            let (title, strays) = (sides.title(side, run), counted(count, "timestamp"));
            let text = format!("{title} has {strays} far from all the others, which its wall time leaves out.");
            cautions.push(
                finding("data.stray_times", "One run has stray timestamps.", text).warning().with("count", count),
            );
        }
    }
    cautions.extend(stalls(sides));
    cautions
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

/// A concurrent collector trades pauses for stalls.
fn stalls(sides: Sides<'_>) -> Option<Finding> {
    let medians = |time: fn(&RunSummary) -> i128| sides.0.map(|runs| middle(&runs.iter().map(time).collect_vec()));
    let ([before, after], lengths) = (medians(|run| run.stalled), medians(|run| run.source.duration_ns.into()));
    ((after - before).abs() as f64 > MIN_STALL_CHANGE * lengths[0].max(lengths[1]) as f64).then_some(())?;
    let text = format!(
        "The time that threads wait for free memory went from {} to {}. Pause time leaves out these waits.",
        sum(before),
        sum(after)
    );
    let title = if after > before { "Threads stall for longer." } else { "Threads stall for less time." };
    Some(finding("compare.stalls", title, text).warning_if(after > before).with("before", before).with("after", after))
}
