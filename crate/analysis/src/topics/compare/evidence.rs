//! Tells a change from noise, for one figure that was measured in several runs per side.

use crate::stats::{RankTest, median_of_floats, robust_deviation};
use crate::wording::percent;

/// A figure is the same if its interval lies within this share of the baseline.
pub const SAME_WITHIN: f64 = 0.05;
/// The rank test can show nothing with fewer runs per side than this.
pub const MIN_RUNS: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Slower,
    Faster,
    Unclear,
    Same,
}

/// A figure in each run of each side.
#[derive(Clone)]
pub struct Measured {
    pub totals: [Vec<f64>; 2],
    /// The figure as it would be if every span took its run's median duration.
    pub typical: Option<[Vec<f64>; 2]>,
}

#[derive(Clone, Copy)]
pub struct Estimate {
    /// The difference between the sides' medians.
    pub change: f64,
    /// What the change is a share of.
    base: f64,
    pub p: f64,
    interval: Option<[f64; 2]>,
}

#[derive(Clone, Copy)]
pub struct Evidence {
    pub total: Estimate,
    pub typical: Option<Estimate>,
    smallest_p: f64,
}

#[derive(Clone, Copy)]
pub struct Judgement {
    pub verdict: Verdict,
    /// The estimate that the verdict rests on.
    pub estimate: Estimate,
    /// Whether only the typical durations show the change.
    pub is_typical: bool,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        ["slower", "faster", "unclear", "same"][self as usize]
    }

    pub fn is_change(self) -> bool {
        self <= Verdict::Faster
    }
}

/// The values of all runs, as those of the first `count` runs and those of the others.
pub fn split(mut values: Vec<f64>, count: usize) -> [Vec<f64>; 2] {
    let after = values.split_off(count);
    [values, after]
}

impl Measured {
    pub fn evidence(&self, test: &RankTest) -> Evidence {
        let estimate = |[before, after]: &[Vec<f64>; 2], least_base: f64| Estimate {
            change: median_of_floats(after) - median_of_floats(before),
            base: median_of_floats(before).max(least_base),
            p: test.p([before, after]),
            interval: test.interval([before, after]),
        };
        // Medians leave out long tails, so their change is a share of at least the baseline's best run.
        let best = self.totals[0].iter().copied().fold(f64::INFINITY, f64::min);
        let typical = self.typical.as_ref().map(|typical| estimate(typical, best));
        Evidence { total: estimate(&self.totals, 0.0), typical, smallest_p: test.smallest_p() }
    }

    /// About how many runs per side would show the change that is seen, or a change by the share `least`, in 4 cases of 5.
    pub fn runs_needed_for(&self, least: f64) -> u64 {
        let medians = self.totals.each_ref().map(|side| median_of_floats(side));
        let distances =
            self.totals.iter().zip(medians).flat_map(|(side, median)| side.iter().map(move |it| it - median));
        let effect = (medians[1] - medians[0]).abs().max(least.max(0.01) * medians[0]);
        // This is 2 × (2.33 + 0.84)² / 0.955: the normal quantiles of the level and the power, and the test's efficiency.
        let needed = 21.0 * (robust_deviation(distances) / effect).powi(2);
        let step = if needed < 20.0 { 1.0 } else { 10f64.powf(needed.log10().floor()) / 2.0 };
        let present = self.totals[0].len().min(self.totals[1].len());
        let fewest = if present < MIN_RUNS { MIN_RUNS } else { present + present.div_ceil(2) };
        (((needed / step).ceil() * step) as u64).max(fewest as u64)
    }
}

impl Estimate {
    /// It is infinite for what is new.
    pub fn growth(&self) -> f64 {
        self.share(self.change)
    }

    /// The 95% interval of the growth.
    pub fn bounds(&self) -> Option<[f64; 2]> {
        self.interval
            .map(|[low, high]| [low.min(self.change), high.max(self.change)].map(|it| self.share(it).max(-1.0)))
    }

    /// Such as "between +8.1% and +12.0%".
    pub fn bounds_in_words(&self) -> Option<String> {
        let [low, high] = self.bounds().filter(|bounds| bounds.iter().all(|it| it.is_finite()))?;
        Some(format!("between {} and {}", signed_percent(low), signed_percent(high)))
    }

    pub fn is_same(&self) -> bool {
        self.bounds().is_some_and(|[low, high]| -SAME_WITHIN <= low && high <= SAME_WITHIN)
    }

    fn share(&self, change: f64) -> f64 {
        if change == 0.0 { 0.0 } else { change / self.base }
    }
}

impl Evidence {
    /// `level` is the chance of a false verdict. A change of less than the share `least` never counts.
    pub fn judge(&self, level: f64, least: f64) -> Judgement {
        match self.change(level, least) {
            Some(found) if !(found.is_typical && self.total.is_same()) => found,
            _ => {
                let verdict = if self.total.is_same() { Verdict::Same } else { Verdict::Unclear };
                Judgement { verdict, estimate: self.total, is_typical: false }
            }
        }
    }

    fn change(&self, level: f64, least: f64) -> Option<Judgement> {
        // The two estimates share the level, as far as the number of runs allows.
        let share = if self.typical.is_some() { level / 2.0 } else { level };
        let bar = if self.smallest_p <= level { share.max(self.smallest_p) } else { 0.0 };
        let shows = |it: &Estimate| it.p <= bar && it.change != 0.0 && it.growth().abs() >= least;
        // The totals may be too noisy to show what the typical durations show, but they must not rule it out.
        let allows = |it: &Estimate| {
            self.total.bounds().is_some_and(|[low, high]| if it.change > 0.0 { high > least } else { low < -least })
        };
        let estimate = Some(self.total).filter(shows).or(self.typical.filter(shows).filter(allows))?;
        let verdict = if estimate.change > 0.0 { Verdict::Slower } else { Verdict::Faster };
        Some(Judgement { verdict, estimate, is_typical: !shows(&self.total) })
    }

    /// As [`Evidence::judge`], but a total has also changed if its whole interval lies outside [`SAME_WITHIN`].
    pub fn judge_total(&self, level: f64) -> Judgement {
        let found = self.judge(level, 0.0);
        self.beyond(SAME_WITHIN).filter(|_| !found.verdict.is_change() && self.smallest_p <= level).unwrap_or(found)
    }

    /// A change of the total whose whole interval lies further than `share` from zero.
    pub fn beyond(&self, share: f64) -> Option<Judgement> {
        let [low, _] = self.total.bounds().filter(|&[low, high]| low > share || high < -share)?;
        let verdict = if low > 0.0 { Verdict::Slower } else { Verdict::Faster };
        Some(Judgement { verdict, estimate: self.total, is_typical: false })
    }

    /// The estimate that shows a growth past `limit`. Runs that are too few for `level` must not overlap at all.
    pub fn past(&self, limit: f64, level: f64) -> Option<Judgement> {
        let found = self.change(level.max(self.smallest_p), limit).or(self.beyond(limit.max(SAME_WITHIN)));
        found.filter(|found| found.estimate.growth() > limit)
    }
}

pub fn signed_percent(share: f64) -> String {
    format!("{}{}", if share < 0.0 { "−" } else { "+" }, percent(share.abs()))
}
