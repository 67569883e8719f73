//! Is one step far slower than the others?

use tracedrop_report::{Finding, counted};
use tracedrop_trace::{Nanos, Ordered};

use super::blocks::STEPS;
use super::places::{Stretches, place_sentence};
use super::rules::GPU_IDLE;
use super::{PHASES, link, of_longest, own_time};
use crate::Context;
use crate::blocks::{GROUP, to_detail};
use crate::derived::NAMES;
use crate::derived::training::{MIN_OUTLIER_FACTOR, MIN_WARM_UP_FACTOR, Phase, Run};
use crate::producers::pytorch::Meaning;
use crate::rule::{Rule, Severity};
use crate::wording::{percent, quoted, time};

/// One step is a problem if it exceeds the mean of the others by this time and by this share of the range.
const MIN_EXCESS: Nanos = Nanos(500_000_000);
const MIN_EXCESS_SHARE: f64 = 0.4;
/// A first call is warm-up if it is this many times as long as any later call of its operator.
const MIN_FIRST_CALL_FACTOR: i64 = 10;
const MIN_SLOW_FACTOR: i64 = 3;

pub const WARM_UP: Rule = Rule::new("pytorch.warm_up", Severity::ByCost, |context| of_longest(context, outlier_time, warm_up))
    .fires_when(|| {
        format!(
            "The first step is {MIN_WARM_UP_FACTOR} times as long as the median step. In a trace without steps, the \
             first calls of operators are {MIN_FIRST_CALL_FACTOR} times as long as their later calls. {}",
            excess_condition()
        )
    })
    .advising(&["This cost is paid once. To measure the steady state, skip the first steps with torch.profiler.schedule(wait=1, warmup=2, active=…)."])
    .replacing(&[GPU_IDLE]);

pub const SLOW_STEP: Rule = Rule::new("pytorch.slow_step", Severity::ByCost, |context| {
    of_longest(context, outlier_time, slow_step)
})
.fires_when(|| {
    format!(
        "A later step is {MIN_OUTLIER_FACTOR} times as long as the median step, and twice as long as any other. {}",
        excess_condition()
    )
})
.advising(&["Look at what only this step does, such as saving a checkpoint, evaluating or compiling again."]);

/// A stall on one rank lengthens that step on all ranks, but the others only wait.
fn outlier_time(run: &Run) -> Nanos {
    run.outlier.map_or(own_time(run), |index| run.steps[index].own_time())
}

fn excess_condition() -> String {
    format!("The excess is at least {} and {} of the range.", time(MIN_EXCESS), percent(MIN_EXCESS_SHARE))
}

fn is_costly(context: Context<'_>, excess: Nanos) -> bool {
    excess >= MIN_EXCESS && context.share(excess.0) >= MIN_EXCESS_SHARE
}

fn warm_up(context: Context<'_>, run: &Run) -> Option<Finding> {
    let title = "One-off warm-up takes much of the recording.";
    match run.outlier {
        Some(0) => outlier(context, run, 0, title, "The first step is warm-up: it"),
        _ if run.steps.len() == 1 => first_calls(context, run, title),
        _ => None,
    }
}

fn slow_step(context: Context<'_>, run: &Run) -> Option<Finding> {
    let index = run.outlier.filter(|&index| index > 0)?;
    outlier(context, run, index, "One step is far slower than the others.", &format!("Step {}", index + 1))
}

fn outlier(context: Context<'_>, run: &Run, index: usize, title: &str, subject: &str) -> Option<Finding> {
    let (step, mean) = (&run.steps[index], run.mean(run.usual.length()));
    let excess = Some(step.length() - mean).filter(|&excess| is_costly(context, excess))?;
    let phase = Phase::ALL.into_iter().max_by_key(|&phase| step.time(phase) - run.mean(run.usual.time(phase)))?;
    let stretches = Stretches::of(run, &mut [step].into_iter(), phase);
    let mut place = place_sentence(context, run, &stretches);
    if let Some((span, _)) = stretches.main_span(context).filter(|&(_, share)| place.is_empty() && share >= 0.5) {
        place = format!(" Most of that time is in {}.", quoted(span));
    }
    let text = format!(
        "{subject} takes {}, against a mean of {} for {}. The phase “{}” grows most, to {}.{place}",
        time(step.length()),
        time(mean),
        counted(run.usual_count() as u64, "other step"),
        PHASES[phase as usize],
        time(step.time(phase))
    );
    let finding = Finding::new(title, text, link(STEPS)).warning().costing(context.share(excess.0));
    Some(finding.with("step", index + 1).with("duration", step.length().0).with("mean", mean.0))
}

/// A sentence on several steps that are far slower than the median step, which the mean step then does not show.
pub fn slow_steps_sentence(run: &Run) -> Option<String> {
    let lengths: Vec<_> = run.usual_steps().map(|step| step.length()).ordered_by(Ord::cmp).collect();
    let median = lengths[lengths.len() / 2];
    let slow = &lengths[lengths.partition_point(|it| it.0 < MIN_SLOW_FACTOR * median.0)..];
    let share = slow.iter().map(|it| it.0 as f64).sum::<f64>() / run.usual.length().0.max(1) as f64;
    (slow.len() > 1 && share >= MIN_EXCESS_SHARE).then(|| {
        format!(
            " The median step takes only {}, while {} take {} or more. Those make up {} of the time, as they may if batches differ in size.",
            time(median),
            counted(slow.len() as u64, "step"),
            time(slow[0]),
            percent(share)
        )
    })
}

fn first_calls(context: Context<'_>, run: &Run, title: &str) -> Option<Finding> {
    let trace = context.trace;
    // For each label: its first call, and the longest of its later calls.
    let mut calls = vec![(None, None); run.meanings.len()];
    for segment in run.segments.iter().filter(|segment| segment.meaning == Meaning::Operator) {
        let span = trace.spans.get(segment.span?);
        let length = context.range.clip(span.range())?.length();
        match &mut calls[span.label.index()] {
            (first @ None, _) => *first = Some((length, segment.span?)),
            (_, later) => *later = Some(length).max(*later),
        }
    }
    let slow = calls.iter().filter_map(|&(first, later)| first.zip(later));
    let slow = slow.filter(|((first, _), later)| first.0 / MIN_FIRST_CALL_FACTOR >= later.0);
    let total = slow.clone().fold(Nanos::ZERO, |sum, ((first, _), _)| sum + first);
    let ((first, call), later) = slow.max_by_key(|((first, _), _)| *first).filter(|_| is_costly(context, total))?;
    let (label, inside) =
        (trace.spans.get(call).label, trace.spans.around(trace.track_of(call), trace.spans.get(call).range()));
    let inner = inside
        .filter(|&(id, span)| id > call && span.start < trace.spans.get(call).end() && span.duration.0 > first.0 / 2)
        .last();
    let inner = inner.map(|(_, span)| format!(" That first call is mostly in {}.", quoted(trace.name_of(span.label))));
    let text = format!(
        "The first calls of operators are warm-up, and take {} of {}. The first {} takes {}, and no later call takes over {}.{}",
        time(total),
        time(context.range.length()),
        quoted(trace.name_of(label)),
        time(first),
        time(later),
        inner.unwrap_or_default()
    );
    let link = to_detail(&NAMES, "").choosing(GROUP, trace.name_of(label));
    let finding = Finding::new(title, text, link).warning().costing(context.share(total.0));
    Some(finding.with("name", trace.name_of(label)).with("duration", total.0))
}
