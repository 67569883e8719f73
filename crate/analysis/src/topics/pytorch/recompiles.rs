//! Does `torch.compile` compile again and again?

use tracedrop_report::{Finding, counted};
use tracedrop_trace::Nanos;

use super::blocks::STEPS;
use super::rules::GPU_IDLE;
use super::{link, of_slowest};
use crate::Context;
use crate::derived::training::{Run, Step};
use crate::rule::{Rule, Severity};
use crate::stats::time_covered;
use crate::wording::{percent, time};

/// The outermost spans of a compilation, in several versions of PyTorch.
const NAMES: [&str; 4] = [
    "dynamo",
    "entire_frame_compile",
    "_compile.compile_inner (dynamo_timed)",
    "_compile.<locals>.compile_inner (dynamo_timed)",
];
/// A model compiles once more when it first meets another shape, and then takes any shape.
const MIN_STEPS: usize = 2;
const MIN_SHARE: f64 = 0.2;

pub const RULE: Rule = Rule::new("pytorch.recompiles", Severity::ByCost, |context| of_slowest(context, recompiles))
    .fires_when(|| {
        format!(
            "torch.compile compiles in at least {MIN_STEPS} steps after the first, and for {} of the time of those later steps.",
            percent(MIN_SHARE)
        )
    })
    .advising(&["Run with TORCH_LOGS=recompiles to see why. If shapes change, pad the inputs or pass dynamic=True. If a Python number changes, make it a tensor."])
    .replacing(&["pytorch.slow_step", "pytorch.outside", "pytorch.tiny_operators", "spans.most_time", GPU_IDLE]);

fn recompiles(context: Context<'_>, run: &Run) -> Option<Finding> {
    let (trace, later) = (context.trace, &run.steps[1..]);
    let names: Vec<_> = NAMES.iter().filter_map(|name| trace.names.find(name)).collect();
    names.first()?;
    let compiling = |step: &Step| {
        let spans = trace.spans.around(trace.track(run.thread), step.range);
        let spans = spans.filter(|(_, span)| names.contains(&trace.labels[span.label].name));
        time_covered(spans.filter_map(|(_, span)| step.range.clip(span.range())))
    };
    let times: Vec<_> = later.iter().map(compiling).filter(|&it| it > Nanos::ZERO).collect();
    let total = Nanos(times.iter().map(|it| it.0).sum());
    let share = total.0 as f64 / later.iter().map(|step| step.length().0 as f64).sum::<f64>();
    (times.len() >= MIN_STEPS && share >= MIN_SHARE).then_some(())?;
    let text = format!(
        "torch.compile compiles in {} of the {} after the first step. That takes {}, which is {} of the time of those steps.",
        times.len(),
        counted(later.len() as u64, "step"),
        time(total),
        percent(share)
    );
    let finding = Finding::new("The model is compiled again and again.", text, link(STEPS)).warning();
    Some(finding.costing(share).with("count", times.len()).with("total", total.0))
}
