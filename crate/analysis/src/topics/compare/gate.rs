//! Does a run stay within a limit on growth? A broken run is usually shorter, so it must never pass.

use itertools::Itertools;
use tracedrop_report::counted;
use tracedrop_trace::{GcRun, Nanos, Problem, Severity, Trace, TrackKind, Unit};

use super::{PAUSE_TIME, SIDES, Total, WALL_TIME, crash};

use crate::blocks::losses::{partial_summary, problem_summary};
use crate::stats::Quantiles;

/// A loss of more than this share of a run's records is never small.
const MAX_LOST_SHARE: f64 = 0.05;

/// What a limit on growth makes of two runs.
pub struct Verdict {
    /// Whether the run passes.
    pub outcome: Outcome,
    /// Sentences on flaws that do not change the outcome.
    pub warnings: Vec<String>,
}

/// Whether a run passes.
pub enum Outcome {
    /// No total grew by more than the limit.
    Passed,
    /// Sentences on the totals that grew by more than the limit.
    Grown(String),
    /// Sentences on why the runs cannot be judged.
    Undecided(String),
}

/// Judges the second trace against the first. The limit is in percent.
pub fn judge(traces: [&Trace; 2], totals: &[Total], limit: f64) -> Verdict {
    let (mut faults, mut warnings, mut small_losses) = (Vec::new(), Vec::new(), Vec::new());
    // For each side, how many nanoseconds its small losses may have taken from a total.
    let mut margins = [0.0; 2];
    for (side, title) in SIDES.into_iter().enumerate() {
        let (trace, other) = (traces[side], traces[1 - side]);
        if let Some(lack) = lack(trace, totals, side) {
            faults.push(format!("{title} has nothing to measure: {lack}."));
        } else if let Some(sign) = crash::sign(trace, other) {
            faults.push(format!("{title} seems to be cut short: {sign}."));
        } else if let Some(doubt) = crash::doubt(trace, other) {
            warnings.push(format!("{title} {doubt}."));
        }
        let losses = trace.problems.ranked().into_iter().filter(|problem| problem.kind.spoils_numbers());
        let (counted_losses, others): (Vec<_>, Vec<_>) = losses.partition(|problem| counts_records(problem));
        if let Some(partial) = partial_summary(trace) {
            faults.push(format!("{title} has lost data. {}", partial.message));
        }
        for problem in others {
            let fault = if problem.kind.severity == Severity::Lost { "has lost data" } else { "cannot be measured" };
            faults.push(format!("{title} {fault}. {}", problem_summary(trace, problem).message));
        }

        let Some(example) = counted_losses.first().map(|problem| problem_summary(trace, problem)) else { continue };
        let lost = counted_losses.iter().fold(0u64, |sum, problem| sum.saturating_add(problem.count));
        let records: u64 = trace.sources.iter().map(|source| source.events).sum();
        let sentence = format!("{title} has lost {}. {}", counted(lost, "record"), example.message);
        if lost as f64 > MAX_LOST_SHARE * records as f64 {
            faults.push(sentence);
        } else {
            margins[side] = lost as f64 * long_duration(trace).0 as f64;
            small_losses.push(sentence);
        }
    }
    if totals.is_empty() && faults.is_empty() {
        faults.push("The runs have no measure in common.".to_owned());
    }
    let grown = |margins: [f64; 2]| {
        let has_grown = |total: &&Total| {
            let [before, after] = total.sides;
            ((after - before) as f64 + margins[1] - margins[0]) * 100.0 > (before as f64 + margins[0]) * limit
        };
        totals.iter().filter(has_grown).map(Total::sentence).join(" ")
    };
    let (at_best, at_worst) = (grown([margins[0], 0.0]), grown([0.0, margins[1]]));
    if faults.is_empty() && at_best.is_empty() != at_worst.is_empty() {
        faults.append(&mut small_losses);
        faults.push("That is enough to change the verdict.".to_owned());
    }
    if !faults.is_empty() {
        return Verdict { outcome: Outcome::Undecided(faults.join(" ")), warnings: small_losses };
    }
    warnings.extend(small_losses.into_iter().map(|loss| loss + " That is too little to change the verdict."));
    Verdict { outcome: if at_best.is_empty() { Outcome::Passed } else { Outcome::Grown(grown([0.0; 2])) }, warnings }
}

/// Why a side cannot be measured.
fn lack(trace: &Trace, totals: &[Total], side: usize) -> Option<String> {
    let has_no_pauses = !trace.gc.is_empty() && trace.gc.iter().flat_map(GcRun::pauses).next().is_none();
    let has_other_spans = !trace.spans.is_empty();
    let zero = totals.iter().filter(|total| total.sides[side] == 0).min_by_key(|total| total.title == WALL_TIME);
    match zero {
        _ if has_no_pauses && !has_other_spans => Some("it has no GC pause".to_owned()),
        _ if !has_other_spans && !trace.unfinished.is_empty() => Some("none of its spans has ended".to_owned()),
        Some(total) if total.title == PAUSE_TIME => Some("it has no GC pause".to_owned()),
        Some(total) => Some(format!("it has no {}", total.title.to_lowercase())),
        None => None,
    }
}

/// A loss that is counted in any other unit is of unknown size.
fn counts_records(problem: &Problem) -> bool {
    matches!(problem.kind.unit, Unit::Record | Unit::Event | Unit::Line | Unit::Collection)
}

/// What a lost record is taken to have lasted: the 99th percentile of the GC pauses, or else of the spans.
fn long_duration(trace: &Trace) -> Nanos {
    let mut durations = trace.gc.iter().flat_map(GcRun::pauses).map(|(_, pause)| pause.duration).collect_vec();
    for kind in [TrackKind::Thread, TrackKind::Async] {
        if durations.is_empty() {
            durations.extend(trace.tracks_of(kind).flat_map(|(_, it)| trace.spans.on(it)).map(|(_, it)| it.duration));
        }
    }
    Quantiles::of(&mut durations).map_or(Nanos::ZERO, |quantiles| quantiles.p99)
}
