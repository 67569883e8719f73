//! Did a build do the baseline's work? Neither ninja nor Bazel records that a build failed, or that it was incremental.

use rustc_hash::FxHashSet;
use tracedrop_report::{Report, counted, grouped};
use tracedrop_trace::Ordered;

use super::saved::sum;
use crate::Context;
use crate::blocks::Ranked;
use crate::derived::NAMES;
use crate::derived::bazel_build::Build;
use crate::producers::{ACTION, BAZEL};
use crate::wording::quoted;

/// A build with less than this share of the baseline's steps has done other work.
const MIN_STEP_SHARE: f64 = 0.75;

/// The steps or the actions of a build.
#[derive(Clone)]
pub struct Built {
    count: usize,
    names: FxHashSet<String>,
    /// The step that ends the build.
    last: String,
}

/// How a build falls short of the baseline.
pub struct Shortfall {
    /// A predicate, such as "has 3 steps against 9".
    pub text: String,
    /// Whether the build only left work out. A build that has other steps instead may have been rearranged.
    pub is_partial: bool,
    pub has_far_fewer: bool,
}

impl Built {
    pub fn of(context: Context<'_>) -> Option<Built> {
        let trace = context.trace;
        if let Some(build) = trace.builds.last() {
            let names = build.steps.iter().map(|step| trace.name_of(step.label).to_owned()).collect();
            let last = trace.name_of(build.steps.iter().max_by_key(|step| step.range.end)?.label).to_owned();
            // cargo lists a unit that was up to date as a step of no length.
            let count = build.steps.iter().filter(|step| step.range.start < step.range.end).count();
            return Some(Built { count, names, last });
        }
        let build = context.analyzer.has(&BAZEL).then(|| Build::of(context))?;
        let actions = trace.spans.rows(0..trace.spans.len()).filter(|it| trace.category_of(it.1.label) == ACTION);
        // A slim profile merges short actions, but never those of the critical path.
        let names = actions.map(|it| trace.name_of(it.1.label)).chain(build.path.iter().map(|it| it.name(trace)));
        let last = build.path.last()?.name(trace).to_owned();
        Some(Built { count: build.actions, names: names.map(str::to_owned).collect(), last })
    }

    pub fn of_saved(report: &Report) -> Option<Built> {
        let starts = |table| Ranked::of_saved_column(report, table, "start");
        let path = starts("build.chain").or_else(|| starts("bazel.critical_path"))?;
        let last = path.iter().ordered_by_key(|step| step.amount).last()?.name.clone();
        let lengths = Ranked::of_saved_column(report, "build.steps", "duration");
        let count = lengths.map(|steps| steps.iter().filter(|step| step.amount > 0).count() as i128);
        let count = count.or_else(|| sum(report, "bazel.mnemonics", "count"))?;
        let steps = starts("build.steps").or_else(|| Ranked::of_saved_column(report, NAMES.id, "total"))?;
        Some(Built { count: count as usize, names: steps.into_iter().chain(path).map(|it| it.name).collect(), last })
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// A step of the baseline that this build lacks: the last step, or any step if this build has no new step instead.
    pub fn lacking<'a>(&'a self, baseline: &'a Built) -> Option<&'a String> {
        let any = || baseline.names.difference(&self.names).min().filter(|_| self.names.is_subset(&baseline.names));
        Some(&baseline.last).filter(|&last| !self.names.contains(last)).or_else(any)
    }

    pub fn shortfall(&self, baseline: &Built) -> Option<Shortfall> {
        let counts = format!("has {} against {}", counted(self.count as u64, "step"), grouped(baseline.count as i64));
        let has_far_fewer = (self.count as f64) < MIN_STEP_SHARE * baseline.count as f64;
        let has_renamed_last = self.count >= baseline.count && !self.names.is_subset(&baseline.names);
        if !has_renamed_last && !self.names.contains(&baseline.last) {
            let text = format!("{counts}, and never builds {}, which ends the other build", quoted(&baseline.last));
            return Some(Shortfall { text, is_partial: true, has_far_fewer });
        }
        let is_partial = self.names.is_subset(&baseline.names);
        has_far_fewer.then_some(Shortfall { text: counts, is_partial, has_far_fewer })
    }
}
