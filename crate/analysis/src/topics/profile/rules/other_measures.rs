//! Which function leads in a measure other than time?

use tracedrop_report::{Finding, Link};
use tracedrop_trace::{MeasureKind, MeasureUnit};

use super::super::hot_spot::{heaviest, hot_spots};
use super::super::sentences;
use super::super::sentences::{whole, whole_percent};
use super::super::{FUNCTIONS, SECTION};
use super::{
    COST_OF_OTHER_MEASURE, MIN_OTHER_SAMPLES, MIN_OTHER_SHARE, MIN_SHARE, MIN_WARNING_SHARE, MOST,
    is_beside_collections, is_default, of_kind, on_function, share_and_callees,
};
use crate::Context;
use crate::blocks::samples::noun;
use crate::derived::samples::{MeasureSpec, Selection};
use crate::producers::sampled::Origin;
use crate::stats::ratio;
use crate::wording::quoted;

/// Any function has most of a handful of samples.
const MIN_WARNING_SAMPLES: u64 = 5;

/// Go takes one sample per 512 KiB, so less memory rests on a handful of samples too.
const MIN_WARNING_MEBIBYTES: i128 = 4;

pub fn small_memory() -> String {
    format!(
        " If the profile does not count its samples, a function with under {MIN_WARNING_MEBIBYTES} MiB is no warning. Such a \
         function is named only for the default measure. An anonymous function or a function of the runtime is no warning with under {MIN_OTHER_SAMPLES} samples."
    )
}

/// The function that has most of a measure other than time.
pub fn leader(context: Context<'_>, kind: MeasureKind, verb: &str) -> Option<Finding> {
    let mut samples = of_kind(context, &[kind])?;
    // The stacks of the kernel's events only say where those events come from, and the events have rules of their own.
    let has_kernel_events = !context.trace.switches.is_empty() || context.trace.io.iter().any(|log| log.has_calls);
    (kind != MeasureKind::Events || !has_kernel_events || !context.trace.names[samples.measure.name].contains(':'))
        .then_some(())?;
    let left_out = samples.drop_first_jvm_allocations();
    let (spots, weight) = (hot_spots(&samples, 3), samples.weight());
    let (spot, others) = spots.split_first()?;
    let (name, (share, with_callees)) = (quoted(samples.name(spot.function)), share_and_callees(spot, weight));
    let class = sentences::main_label(&samples, spot.function, "class");
    let text = [
        format!(
            "{name}{} {verb} {} of {}.",
            sentences::caller(&samples, spot),
            whole_percent(share),
            whole(&samples, "")
        ),
        with_callees,
        sentences::inlining(&samples, spot),
        class.map_or_else(|| sentences::inside(&samples, spot, weight), |class| format!(" Most of that is {class}.")),
        sentences::runners_up(&samples, others),
        if ratio(left_out, weight) < 0.01 {
            String::new()
        } else {
            format!(" Each thread's first sample is left out, which is {} in all.", samples.format(left_out))
        },
        sentences::trust(&samples, share),
        if context.trace.problems.count("earlier_snapshot") > 0 {
            " Only the last snapshot of each process counts here. To see what grew, compare the snapshots.".to_owned()
        } else {
            String::new()
        },
    ];
    let how_much = if share >= MOST { "most" } else { "the largest part" };
    let title = format!("{name} {verb} {how_much} of the {}.", noun(context, samples.measure));
    let finding = on_function(&samples, spot, title, text.concat()).with("share", share);
    // A JVM's recorder makes a few allocation samples itself.
    let is_enough = samples.count().is_none_or(|count| count >= MIN_OTHER_SAMPLES);
    let is_small = samples.count().is_none()
        && samples.measure.unit == MeasureUnit::Bytes
        && spot.charged < MIN_WARNING_MEBIBYTES << 20;
    if is_default(&samples) && (is_enough || left_out == 0) && !is_beside_collections(context) {
        let is_sure = !is_small && samples.count().is_none_or(|count| count >= MIN_WARNING_SAMPLES);
        // The runtime and a script's modules hold some memory, and have the most if the program holds hardly any.
        let symbol = samples.tree.symbol(context.trace, spot.function);
        let is_runtime = samples.tree.functions[spot.function].origin == Origin::Standard || symbol.is_anonymous();
        let is_large = ratio(spot.charged, weight) >= MIN_WARNING_SHARE
            && !(is_runtime && samples.count().is_some_and(|count| count < MIN_OTHER_SAMPLES));
        return Some(finding.costing(share.max(MIN_SHARE)).warning_if(is_large && is_sure));
    }
    (share >= MIN_OTHER_SHARE && is_enough && !is_small).then(|| finding.costing(COST_OF_OTHER_MEASURE))
}

pub fn unjudged(context: Context<'_>) -> Option<Finding> {
    context.trace.spans.is_empty().then_some(())?;
    let all = Selection::new(context, *MeasureSpec::all(context).first()?);
    if all.stacks.is_empty() && !context.is_whole() {
        let text = "The profile has no sample in this range, so the program probably waits.".to_owned();
        return Some(Finding::new("Nothing was sampled in this range.", text, Link::to_section(SECTION.id)));
    }
    let (function, weight) = heaviest(all.by_function().into_iter().map(|it| it.self_weight).enumerate())?;
    let text = format!(
        "No rule finds a cause in this profile. {} has the most, with {} of {}.",
        quoted(all.name(function)),
        whole_percent(ratio(weight, all.weight())),
        whole(&all, "")
    );
    Some(Finding::new("Nothing in the program's own code stands out.", text, Link::to(SECTION.id, FUNCTIONS)))
}
