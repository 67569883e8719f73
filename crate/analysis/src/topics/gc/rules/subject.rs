//! The one run that a rule looks at, and the words that all rules share.

use std::sync::Arc;

use tracedrop_report::{Chart, Finding, Link, Unit, counted};
use tracedrop_trace::{Gauge, GcRun};

use crate::Context;
use crate::derived::GcTotals;
use crate::derived::gc_profile::GcProfile;
use crate::derived::gc_profile::growth::creeping_growth;
use crate::topics::gc::scope::{RUN, Scope, run_description};
use crate::topics::gc::{SECTION, charts};
use crate::wording::percent;

/// A fault that is worth a warning costs at least this, since pauses are not its only harm.
pub const LEAST_COST: f64 = 0.05;

/// V8's steps between pauses are mentioned if they take this share of the time of the pauses.
const MIN_SHARE_OF_STEPS: f64 = 0.1;

pub struct Subject<'a> {
    pub scope: Scope<'a>,
    pub totals: Arc<GcTotals>,
}

/// The advice for the JVM, Go, Node, .NET, and any other runtime.
pub type AdviceByRuntime = [&'static str; 5];

/// The gravest finding of `check` among the runs. If the trace has several runs, the finding names its run.
pub fn gravest(context: Context<'_>, check: fn(&Subject<'_>) -> Option<Finding>) -> Option<Finding> {
    let findings = Scope::of_findings(context).runs.into_iter().filter_map(|run| {
        let scope = Scope::of_run(context, run);
        Some((run, check(&Subject { totals: scope.totals(), scope })?))
    });
    let (run, mut finding) = findings.reduce(|most, next| if next.1.weight > most.1.weight { next } else { most })?;
    if let Some(which) = Scope::of_run(context, run).which_run() {
        finding.text = format!("This is about {which} ({}). {}", run_description(context.trace, run), finding.text);
        finding.link = finding.link.choosing(RUN, (run + 1).to_string());
    }
    Some(finding.with("run", run + 1))
}

/// The position of the run that [`gravest`] has named.
pub fn run_of(finding: &Finding) -> Option<usize> {
    Some(finding.figures.get("run")?.number()? as usize - 1)
}

fn scope_of<'a>(context: Context<'a>, finding: &Finding) -> Option<Scope<'a>> {
    Some(Scope::of_run(context, run_of(finding)?))
}

pub fn heap_chart(context: Context<'_>, finding: &Finding) -> Option<Chart> {
    charts::heap(&scope_of(context, finding)?)
}

pub fn pause_chart(context: Context<'_>, finding: &Finding) -> Option<Chart> {
    charts::pauses(&scope_of(context, finding)?)
}

pub fn bytes(size: f64) -> String {
    Unit::Bytes.format(size)
}

pub fn duration(nanoseconds: f64) -> String {
    Unit::Ns.format(nanoseconds)
}

pub fn warning(title: &str, text: String, block: &str, cost: f64) -> Finding {
    Finding::new(title, text, Link::to(SECTION.id, block)).warning().costing(cost.max(LEAST_COST))
}

pub fn whole(context: Context<'_>) -> &'static str {
    if context.is_whole() { "recording" } else { "range" }
}

/// Such as `GC stops the program for 12.0% of the recording: 1.20 s in 40 pauses.`
pub fn pause_sentence(scope: &Scope<'_>, totals: &GcTotals) -> String {
    let share = totals.share.map(|share| format!("{} of the {}: ", percent(share), whole(scope.context)));
    let (total, count) = (duration(totals.paused as f64), counted(totals.count as u64, "pause"));
    let steps = (scope.runs.len() == 1).then(|| scope.profile(totals).gauge(Gauge::IncrementalMarking).sum);
    let steps = steps.filter(|&steps| steps > 0.0 && steps >= MIN_SHARE_OF_STEPS * totals.paused as f64);
    let steps = steps.map(|it| format!(" Incremental marking takes another {} on the program's thread.", duration(it)));
    format!("GC stops the program for {}{total} in {count}.{}", share.unwrap_or_default(), steps.unwrap_or_default())
}

impl Subject<'_> {
    pub fn run(&self) -> &GcRun {
        self.scope.run(self.scope.runs[0])
    }

    pub fn profile(&self) -> &GcProfile {
        self.scope.profile(&self.totals)
    }

    /// Nanoseconds as a share of the run. It is 0 for a run without times.
    pub fn share(&self, time: f64) -> f64 {
        let length = self.scope.length();
        if length > 0.0 { time / length } else { 0.0 }
    }

    pub fn paused(&self) -> f64 {
        self.totals.paused as f64
    }

    /// The sentence on all pauses, after a space. It is empty if the log has no pauses.
    pub fn pauses(&self) -> String {
        if self.totals.count == 0 { String::new() } else { format!(" {}", pause_sentence(&self.scope, &self.totals)) }
    }

    /// The sentence on the allocation rate, after a space. It is empty if the rate is not known.
    pub fn allocation(&self) -> String {
        let rate = self.scope.allocation_rate().filter(|&rate| rate > 0.0);
        let least = if self.scope.allocates_unseen() { "at least " } else { "" };
        rate.map(|rate| format!(" The program allocates {least}{}/s.", bytes(rate))).unwrap_or_default()
    }

    /// A sentence on a live heap that still grows while it is short of room, after a space.
    pub fn creeping_growth(&self) -> Option<String> {
        let growth = creeping_growth(&self.profile().floors)?;
        Some(format!(
            " The live heap grew from {} to {}, and was still growing at the end. That may be a leak, which more memory would only delay.",
            bytes(growth.from.bytes),
            bytes(growth.to.bytes)
        ))
    }

    /// The position of the run's runtime in an [`AdviceByRuntime`].
    pub fn runtime(&self) -> usize {
        match self.run().runtime.title {
            "HotSpot" | "JDK 8" | "OpenJ9" => 0,
            "Go" => 1,
            "Node" => 2,
            ".NET" => 3,
            _ => 4,
        }
    }
}
