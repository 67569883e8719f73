//! Do a JVM's samples stand for most of its CPU time? Java Flight Recorder samples only Java code.

use tracedrop_report::{Finding, Link, Tone, counted};
use tracedrop_trace::{MeasureKind, MeasureUnit};

use super::super::hot_spot::hot_spots;
use super::super::{OWN_FUNCTIONS, SECTION};
use super::file_calls::file_calls;
use super::jvm_load::JvmLoad;
use super::{of_kind, paused_share};
use crate::Context;
use crate::blocks::samples::sampling_period;
use crate::derived::samples::Selection;
use crate::rule::{Rule, Severity};
use crate::wording::{percent, quoted, sum, time};

/// The compiler and the collector often take half of the CPU time of a short run.
const MIN_COVERAGE: f64 = 1.0 / 3.0;
/// With fewer busy cores than this, the JVM's own threads may explain the rest.
const MIN_CORES: f64 = 0.5;
/// The recorder samples at most this many threads per period.
pub const MAX_SAMPLED_THREADS: f64 = 5.0;

pub const RULE: Rule = Rule::new("data.unsampled_cpu", Severity::MissingData, unsampled)
    .fires_when(|| {
        format!(
            "Apart from its GC pauses, a JVM keeps at least {MIN_CORES} cores busy. Its execution samples stand for under {} of that CPU time. At most \
             {MAX_SAMPLED_THREADS} cores count, since Java Flight Recorder samples no more threads at once.",
            percent(MIN_COVERAGE)
        )
    })
    .advising(&["Record with async-profiler, which also samples native code and the JVM itself."]);

fn unsampled(context: Context<'_>) -> Option<Finding> {
    let load @ JvmLoad { context, cpus, cores } = JvmLoad::of(context)?;
    let length = context.range.length().0 as f64;
    let samples = of_kind(context, &[MeasureKind::Cpu]).filter(|it| it.measure.unit == MeasureUnit::Count)?;
    let period = sampling_period(context, samples.measure)?;
    // The findings on GC explain the pauses, in which the collector may use every CPU.
    let unexplained = cores - cpus * paused_share(context);
    let sampled = samples.weight() * i128::from(period.0);
    if unexplained < MIN_CORES || sampled as f64 >= MIN_COVERAGE * unexplained.min(MAX_SAMPLED_THREADS) * length {
        return None;
    }
    if file_calls(context).is_some_and(|it| it.tone == Tone::Warning) {
        return None;
    }
    let mut text = format!(
        "In the {} for which the JVM reports its load, the recorder took {}. That stands for about {}, but the JVM used about {} of CPU time. The \
         recorder takes no such sample in native code, or while the JVM itself throws an exception, compiles or collects. So \
         the real hot spot may be missing.",
        time(context.range.length()),
        counted(samples.weight() as u64, "execution sample"),
        sum(sampled),
        sum(load.cpu_time())
    );
    if let Some(native) = Selection::named(context, "native")
        && let Some(spot) = hot_spots(&native, 1).pop().filter(|it| it.charged > samples.weight())
    {
        let (name, count) = (quoted(native.name(spot.function)), counted(spot.charged as u64, "other sample"));
        text += &format!(" {name} has {count} in native code, where it may work or wait.");
    }
    let finding = Finding::new("The samples miss most of the CPU time.", text, Link::to(SECTION.id, OWN_FUNCTIONS));
    Some(finding.warning().with("sampled", sampled).with("cores", cores))
}
