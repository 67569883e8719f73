//! Do a JVM's samples stand for most of its CPU time? Java Flight Recorder samples only Java code.

use itertools::Itertools;
use tracedrop_report::{Finding, Link, counted, parse_time};
use tracedrop_trace::{GcRun, JVM_LOAD, MeasureKind, MeasureUnit, TimeRange};

use super::super::hot_spot::hot_spots;
use super::super::{OWN_FUNCTIONS, SECTION};
use super::of_kind;
use crate::Context;
use crate::derived::samples::{MeasureSpec, Selection};
use crate::rule::{Rule, Severity};
use crate::wording::{percent, quoted, sum, time};

/// The compiler and the collector often take half of the CPU time of a short run.
const MIN_COVERAGE: f64 = 1.0 / 3.0;
/// With fewer busy cores than this, the JVM's own threads may explain the rest.
const MIN_CORES: f64 = 0.5;
/// The recorder samples at most this many threads per period.
const MAX_SAMPLED_THREADS: f64 = 5.0;
const MIN_LOADS: usize = 2;
/// Fewer samples name no hot spot that anyone would trust.
const MIN_SAMPLES: i128 = 30;

pub const RULE: Rule = Rule::new("data.unsampled_cpu", Severity::MissingData, unsampled)
    .fires_when(|| {
        format!(
            "Apart from its GC pauses, a JVM keeps at least {MIN_CORES} cores busy. It has at least {MIN_SAMPLES} execution samples, which stand for under {} of that CPU time. At most \
             {MAX_SAMPLED_THREADS} cores count, since Java Flight Recorder samples no more threads at once.",
            percent(MIN_COVERAGE)
        )
    })
    .advising(&["Record with async-profiler, which also samples native code and the JVM itself."]);

fn unsampled(context: Context<'_>) -> Option<Finding> {
    let trace = context.trace;
    let [table] = &trace.samples[..] else { return None };
    let facts = &trace.sources[table.source.index()].facts;
    let fact = |key: &str| Some(&facts.iter().find(|it| it.0 == key)?.1);
    let period = parse_time(fact("period.cpu")?).ok()?;
    let counter = trace.counters.iter().find(|it| &trace.names[it.series] == JVM_LOAD)?;
    // Each load is that of the time since the load before, so the recording's start and its end have none.
    let covered = TimeRange { start: counter.samples.first()?.0, end: counter.samples.last()?.0 };
    let context = Context { range: context.range.clip(covered)?, ..context };
    let samples = of_kind(context, &[MeasureKind::Cpu]).filter(|it| it.measure.unit == MeasureUnit::Count)?;
    let stretches = counter.samples.iter().tuple_windows().filter_map(|(before, load)| {
        Some(context.range.clip(TimeRange { start: before.0, end: load.0 })?.length().0 as f64 * load.1 / 100.0)
    });
    let (loads, used, length) = (stretches.clone().count(), stretches.sum::<f64>(), context.range.length().0 as f64);
    let cpus = fact("cpus")?.parse::<f64>().ok()?;
    let cores = used / length * cpus;
    // The findings on GC explain the pauses, in which the collector may use every CPU.
    let pauses = trace.gc.iter().flat_map(GcRun::pauses).filter_map(|(_, pause)| context.range.clip(pause.range()));
    let unexplained = cores - cpus * context.share(pauses.map(|it| i128::from(it.length().0)).sum::<i128>()).min(1.0);
    let sampled = samples.weight() * i128::from(period);
    if samples.weight() < MIN_SAMPLES
        || loads < MIN_LOADS
        || unexplained < MIN_CORES
        || sampled as f64 >= MIN_COVERAGE * unexplained.min(MAX_SAMPLED_THREADS) * length
    {
        return None;
    }
    let mut text = format!(
        "In the {} for which the JVM reports its load, {} stand for about {}, but the JVM used about {} of CPU time. The \
         recorder takes no such sample in native code, or while the JVM itself throws an exception, compiles or collects. So \
         the real hot spot may be missing.",
        time(context.range.length()),
        counted(samples.weight() as u64, "execution sample"),
        sum(sampled),
        sum((cores * length) as i128)
    );
    let native = MeasureSpec::all(context).into_iter().find(|it| &trace.names[it.name] == "native");
    if let Some(native) = native.map(|it| Selection::new(context, it))
        && let Some(spot) = hot_spots(&native, 1).pop().filter(|it| it.charged > samples.weight())
    {
        let (name, count) = (quoted(native.name(spot.function)), counted(spot.charged as u64, "other sample"));
        text += &format!(" {name} has {count} in native code, where it may work or wait.");
    }
    let finding = Finding::new("The samples miss most of the CPU time.", text, Link::to(SECTION.id, OWN_FUNCTIONS));
    Some(finding.warning().with("sampled", sampled).with("cores", cores))
}
