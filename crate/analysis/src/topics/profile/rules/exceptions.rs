//! Does a program spend its time on exceptions? Samples miss most of that time, but the JVM and .NET count them.

use tracedrop_report::{Finding, Link, counted, grouped};
use tracedrop_trace::{JVM_EXCEPTIONS, MeasureKind};

use super::super::hot_spot::hot_spots;
use super::super::sentences::{main_label, whole_percent};
use super::coverage::MAX_SAMPLED_THREADS;
use super::jvm_load::JvmLoad;
use super::{chart, figures, on_function, sampled_time};
use crate::Context;
use crate::blocks::samples::sampling_period;
use crate::derived::samples::Selection;
use crate::rule::{Rule, Severity};
use crate::stats::ratio;
use crate::wording::{percent, quoted, time};

/// An exception takes at least about this long, and a deep stack makes it take ten times as long.
const SECONDS_EACH: f64 = 2e-6;
/// The same in .NET, while it records each exception.
const DOTNET_SECONDS_EACH: f64 = 10e-6;
const MIN_SHARE: f64 = 0.1;
/// The compiler and the collector are not sampled either.
const MIN_UNSAMPLED: f64 = 0.25;

pub const RULE: Rule = Rule::new("profile.exceptions", Severity::ByCost, |context| in_jvm(context).or_else(|| in_dotnet(context)))
    .fires_when(|| format!("A JVM creates at least {} exceptions per second, for each CPU that it keeps busy. Its samples miss at least {} of its CPU time. In .NET, {} exceptions per second are enough.", per_second(SECONDS_EACH), percent(MIN_UNSAMPLED), per_second(DOTNET_SECONDS_EACH)))
    .advising(&ADVICE)
    .replacing(&["data.unsampled_cpu"])
    .showing(chart)
    .with_figures(figures);

const TITLE: &str = "The program throws exceptions at a high rate.";
const ADVICE: [&str; 2] = [
    "Test for the expected case before it throws. If the exception is your own and is routine, create it without a stack trace.",
    "Test for the expected case before it throws, such as with TryParse or TryGetValue.",
];

fn per_second(seconds_each: f64) -> String {
    grouped((MIN_SHARE / seconds_each).round() as i64)
}

fn in_dotnet(context: Context<'_>) -> Option<Finding> {
    let all = Selection::named(context, "exceptions").filter(|it| it.measure.kind == MeasureKind::Events)?;
    let (spot, length) = (hot_spots(&all, 1).pop()?, all.duration()?);
    let rate = all.weight() as f64 / length.as_seconds();
    let share = Some(rate * DOTNET_SECONDS_EACH).filter(|share| (MIN_SHARE..f64::INFINITY).contains(share))?;
    let text = format!(
        "The runtime records {} in {}, which is {} per second. {} of them come from {}.{}",
        counted(all.weight() as u64, "exception"),
        time(length),
        grouped(rate as i64),
        whole_percent(ratio(spot.charged, all.weight())),
        quoted(all.name(spot.function)),
        main_label(&all, spot.function, "class").map_or(String::new(), |class| format!(" Most of those are {class}."))
    );
    let finding = on_function(&all, &spot, TITLE.to_owned(), text).advising(ADVICE[1]).warning();
    // The function that throws is also a hot spot, which says less.
    let sampled = sampled_time(context).map_or(0.0, |it| ratio(it.charged()[spot.function], it.weight()));
    Some(finding.costing(share.min(1.0).max(sampled) + MIN_SHARE).with("count", all.weight()).with("rate", rate))
}

fn in_jvm(context: Context<'_>) -> Option<Finding> {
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
    let finding = Finding::new(TITLE, text, Link::to("counters", "counters.by_series"));
    Some(finding.warning().costing(share.min(1.0)).with("count", count).with("rate", rate).with("name", source))
}
