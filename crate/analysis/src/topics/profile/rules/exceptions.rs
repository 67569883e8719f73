//! Does a JVM spend its time on exceptions? Its samples miss most of that time, but the JVM counts them.

use tracedrop_report::{Finding, Link, counted, grouped};
use tracedrop_trace::JVM_EXCEPTIONS;

use super::super::hot_spot::hot_spots;
use super::coverage::MAX_SAMPLED_THREADS;
use super::jvm_load::JvmLoad;
use super::sampled_time;
use crate::Context;
use crate::blocks::samples::sampling_period;
use crate::rule::{Rule, Severity};
use crate::wording::{percent, quoted, time};

/// An exception takes at least about this long, and a deep stack makes it take ten times as long.
const SECONDS_EACH: f64 = 2e-6;
const MIN_SHARE: f64 = 0.1;
/// The compiler and the collector are not sampled either.
const MIN_UNSAMPLED: f64 = 0.25;

pub const RULE: Rule = Rule::new("profile.exceptions", Severity::ByCost, exceptions)
    .fires_when(|| format!("A JVM creates at least {} exceptions per second, for each CPU that it keeps busy. Its samples miss at least {} of its CPU time.", grouped((MIN_SHARE / SECONDS_EACH).round() as i64), percent(MIN_UNSAMPLED)))
    .advising(&["Test for the expected case before it throws. If the exception is your own and is routine, create it without a stack trace."])
    .replacing(&["data.unsampled_cpu"]);

fn exceptions(context: Context<'_>) -> Option<Finding> {
    let trace = context.trace;
    let counters = trace.counters.iter().filter(|it| &trace.names[it.series] == JVM_EXCEPTIONS);
    let growths = counters.filter_map(|counter| {
        let mut inside = counter.samples.iter().filter(|it| context.range.contains(it.0));
        let (first, last) = (inside.next()?, inside.next_back()?);
        Some(((last.1 - first.1) as u64, last.0 - first.0))
    });
    let (count, length) = growths.max()?;
    let (rate, cores) = (count as f64 / length.as_seconds(), JvmLoad::of(context).map_or(1.0, |it| it.cores));
    let share =
        Some(rate * SECONDS_EACH / cores.max(1.0)).filter(|share| (MIN_SHARE..f64::INFINITY).contains(share))?;
    // Exceptions without a stack are cheap, and then the samples stand for the CPU time.
    let samples = sampled_time(context);
    let sampled = samples.as_ref().and_then(|all| {
        let period = sampling_period(context, all.measure)?;
        Some(context.share(all.weight() * i128::from(period.0)))
    });
    (sampled.is_none_or(|sampled| sampled < (1.0 - MIN_UNSAMPLED) * cores.min(MAX_SAMPLED_THREADS))).then_some(())?;
    let mut text = format!(
        "The JVM counts {} in {}, which is {} per second. Each exception usually records its stack, and the samples miss \
         most of that work.",
        counted(count, "exception"),
        time(length),
        grouped(rate as i64)
    );
    let source = samples.and_then(|all| {
        let is_creating = |function| ["Exception.", "Throwable"].iter().any(|word| all.name(function).contains(word));
        let creating = all.only(&|it| all.tree.function_at(it.node).is_some_and(is_creating));
        Some(all.name(hot_spots(&creating, 1).pop()?.function))
    });
    if let Some(name) = source {
        text += &format!(" Most samples that create one come from {}.", quoted(name));
    }
    let finding =
        Finding::new("The program throws exceptions at a high rate.", text, Link::to("counters", "counters.by_series"));
    Some(finding.warning().costing(share.min(1.0)).with("count", count).with("rate", rate).with("name", source))
}
