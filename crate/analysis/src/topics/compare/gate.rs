//! Do the runs stay within a limit on growth? A broken run is usually shorter, so it must never pass.

use itertools::Itertools;
use tracedrop_report::counted;
use tracedrop_trace::Ordered;

use super::changes::Changes;
use super::evidence::{MIN_RUNS, Measured, Verdict};
use super::totals::{self, LEVEL, PAUSE_TIME, Total, WALL_TIME, is_stream};
use super::{RunSummary, Sides, cautions};
use crate::blocks::{LATENCIES, Ranked};
use crate::derived::requests::MIN_REQUESTS;
use crate::stats::{RankTest, median_of_floats, ratio};
use crate::wording::percent;

/// A loss of more than this share of a run's records is never small.
const MAX_LOST_SHARE: f64 = 0.05;

/// What a limit on growth is checked against.
pub struct Gate {
    totals: Vec<Total>,
    test: Option<RankTest>,
    /// Sentences on why the runs cannot be judged.
    pub faults: Vec<String>,
    /// Sentences on requests that fail more often. They stop a pass, but do not excuse a growth.
    pub(super) failures: Option<String>,
    doubts: Vec<String>,
    small_losses: Vec<String>,
    /// For each run of each side, how many nanoseconds its small losses may have taken from a total.
    margins: [Vec<f64>; 2],
    /// The sentence on the row that grew most.
    blame: Option<String>,
    /// The growth of each endpoint that got slower and is no total, with a sentence on it.
    endpoints: Vec<(f64, String)>,
}

/// What a limit on growth makes of the runs.
pub struct Ruling {
    /// Whether the runs pass.
    pub outcome: Outcome,
    /// Sentences on flaws that do not change the outcome.
    pub warnings: Vec<String>,
}

/// Whether the runs pass.
pub enum Outcome {
    /// No total is shown to have grown by more than the limit.
    Passed,
    /// Sentences on the totals that grew by more than the limit.
    Grown(String),
    /// Sentences on why the runs cannot be judged.
    Undecided(String),
}

impl Gate {
    pub(super) fn new(
        sides: Sides<'_>,
        totals: Vec<Total>,
        is_filtered: bool,
        test: Option<RankTest>,
        blame: Option<String>,
        tables: &[Changes],
    ) -> Gate {
        let endpoints = slower_endpoints(tables, &totals, sides);
        let (faults, doubts, small_losses, margins) = Default::default();
        let mut gate = Gate { totals, test, faults, failures: None, doubts, small_losses, margins, blame, endpoints };
        for side in 0..2 {
            let others = sides.0[1 - side].iter().ordered_by_key(|run| run.health.span_count()).collect_vec();
            for (position, run) in sides.0[side].iter().enumerate() {
                let title = sides.title(side, run);
                gate.check_end(&title, run, others[others.len() / 2], (side, position));
                let margin = gate.check_losses(&title, run);
                gate.margins[side].push(margin);
            }
        }
        if let Some((text, is_partial)) = cautions::short_build(sides) {
            if is_partial { &mut gate.faults } else { &mut gate.doubts }.push(text);
        } else {
            gate.doubts.extend(cautions::lost_step(sides));
        }
        gate.faults.extend(cautions::lost_endpoint(sides).map(|it| it.text));
        if gate.totals.is_empty() && gate.faults.is_empty() {
            let fault = if is_filtered {
                "No span passes the filter, apart from any waits."
            } else if sides.runs().iter().all(|run| run.event.is_some())
                && sides.runs().iter().map(|run| &run.event).all_equal()
            {
                "Only times can be checked against a limit, and these profiles have no unit of time. Save a profile of time as pprof or as speedscope JSON, which have one."
            } else {
                "The runs have no measure in common."
            };
            gate.faults.push(fault.to_owned());
        }
        gate
    }

    fn check_end(&mut self, title: &str, run: &RunSummary, other: &RunSummary, (side, position): (usize, usize)) {
        let zeros = self.totals.iter().filter(|total| total.measured.totals[side][position] == 0.0);
        let lack = run.health.lack.map(str::to_owned).or(zeros.min_by_key(|it| it.title == WALL_TIME).map(|total| {
            format!(
                "it has no {}",
                if total.title == PAUSE_TIME { "GC pause".to_owned() } else { total.title.to_lowercase() }
            )
        }));
        if let Some(lack) = lack {
            self.faults.push(format!("{title} has nothing to measure: {lack}."));
        } else if let Some(sign) = run.health.sign_of_crash(&other.health) {
            self.faults.push(format!("{title} seems to be cut short: {sign}."));
        } else if let Some(doubt) = run.health.doubt(&other.health) {
            self.doubts.push(format!("{title} {doubt}."));
        }
    }

    /// Gives the run's margin.
    fn check_losses(&mut self, title: &str, run: &RunSummary) -> f64 {
        let losses = run.source.problems.iter().filter(|problem| problem.severity == "lost");
        let (counted_losses, others): (Vec<_>, Vec<_>) = losses.partition(|problem| problem.counts_lost_records);
        for problem in others {
            let fault =
                if run.health.distortions.contains(&&*problem.kind) { "cannot be measured" } else { "has lost data" };
            self.faults.push(format!("{title} {fault}. {}", problem.message));
        }
        let Some(example) = counted_losses.first() else { return 0.0 };
        let lost = counted_losses.iter().fold(0u64, |sum, problem| sum.saturating_add(problem.count));
        let sentence = format!("{title} has lost {}. {}", counted(lost, "record"), example.message);
        let is_small = lost as f64 <= MAX_LOST_SHARE * run.source.events as f64;
        if is_small { &mut self.small_losses } else { &mut self.faults }.push(sentence);
        if is_small { lost as f64 * run.health.lost_record.0 as f64 } else { 0.0 }
    }

    /// Judges the second side against the first. The limit is in percent.
    pub fn judge(&self, limit: f64) -> Ruling {
        let (mut faults, mut warnings) = (self.faults.clone(), self.small_losses.clone());
        let (at_best, at_worst) = (self.grown(limit, Some(0)), self.grown(limit, Some(1)));
        if faults.is_empty() && at_best.is_empty() != at_worst.is_empty() {
            faults.append(&mut warnings);
            faults.push("That is enough to change the verdict.".to_owned());
        }
        if !faults.is_empty() {
            return Ruling { outcome: Outcome::Undecided(faults.join(" ")), warnings };
        }
        warnings.iter_mut().for_each(|loss| *loss += " That is too little to change the verdict.");
        warnings.splice(..0, self.doubts.iter().cloned());
        let is_few = self.test.as_ref().is_some_and(|test| test.smallest_p() > LEVEL);
        if is_few {
            warnings.push(format!(
                "So few runs cannot rule out noise, so a total fails only if all of its later runs are slower than all of \
                 its earlier runs. Record at least {MIN_RUNS} runs per side."
            ));
        }
        if !at_best.is_empty() {
            let sentences = self.grown(limit, None).into_iter();
            let sentences = sentences.chain(self.blame.clone()).chain(totals::pause_share(&self.totals)).unique();
            return Ruling { outcome: Outcome::Grown(sentences.collect_vec().join(" ")), warnings };
        }
        if let Some(failures) = &self.failures {
            return Ruling { outcome: Outcome::Undecided(failures.clone()), warnings };
        }
        let may_be_past =
            |it: &&Total| it.evidence.and_then(|it| it.total.bounds()).is_some_and(|it| 100.0 * it[1] > limit);
        warnings.extend(self.totals.iter().find(may_be_past).map(|total| {
            format!(
                "{} These runs are too noisy to show whether it grew by more than {}. About {} runs per side would show it.",
                total.sentence(),
                percent(limit / 100.0),
                total.measured.runs_needed_for(limit / 100.0)
            )
        }));
        warnings.extend(
            self.blame.iter().map(|blame| format!("No total is shown to be past the limit, but a row grew. {blame}")),
        );
        Ruling { outcome: Outcome::Passed, warnings }
    }

    /// A sentence for each total that is past the limit, once the margins of one side are added.
    fn grown(&self, limit: f64, lossy_side: Option<usize>) -> Vec<String> {
        let with_margins = |sides: &[Vec<f64>; 2]| {
            let mut sides = sides.clone();
            if let Some(side) = lossy_side {
                sides[side].iter_mut().zip(&self.margins[side]).for_each(|(time, margin)| *time += margin);
            }
            sides
        };
        let sentence = |total: &Total| {
            let Measured { totals, typical } = &total.measured;
            let measured = Measured { totals: with_margins(totals), typical: typical.as_ref().map(with_margins) };
            let [before, after] = measured.totals.each_ref().map(|side| median_of_floats(side));
            match &self.test {
                Some(test) => measured.evidence(test).past(limit / 100.0, LEVEL).map(|found| total.sentence_on(found)),
                None => ((after - before) * 100.0 > before * limit).then(|| total.sentence()),
            }
        };
        let endpoints = self.endpoints.iter().filter(|(growth, _)| 100.0 * growth > limit).map(|it| it.1.clone());
        self.totals.iter().filter_map(sentence).chain(endpoints).collect()
    }
}

/// A service has many endpoints, and chance alone makes some of them slower. So only a change that stands out counts.
fn slower_endpoints(tables: &[Changes], totals: &[Total], sides: Sides<'_>) -> Vec<(f64, String)> {
    let Some(changes) = tables.iter().find(|it| it.ranking.id == LATENCIES) else { return Vec::new() };
    let is_measured = |side: &Ranked| side.count >= MIN_REQUESTS as u64 && !is_stream(&sides.0[0][0], side);
    let slower =
        changes.rows.iter().filter(|row| changes.is_notably(Verdict::Slower, row) && row.sides.iter().all(is_measured));
    let others =
        slower.filter(|row| totals.iter().all(|total| total.sides != row.sides.each_ref().map(|it| it.amount)));
    others.map(|row| (ratio(row.amount(), row.sides[0].amount), changes.sentence(row))).collect()
}
