//! Which part of a step takes longer than it should?

use tracedrop_report::{Finding, counted};
use tracedrop_trace::{Nanos, Ordered, TimeRange, TrackKind};

use super::blocks::BREAKDOWN;
use super::cost::{Cost, MIN_TIME, condition};
use super::places::{self, Stretches, innermost, place_sentence};
use super::{PHASES, late_ranks, link, of_slowest, recompiles, uneven_rules};
use crate::Context;
use crate::derived::training::{MIN_GAP, Phase, Run, Segment};
use crate::producers::pytorch::Meaning;
use crate::rule::{Rule, Severity};
use crate::stats::ratio;
use crate::wording::{percent, quoted, time};

/// The shares of a step from which a phase is a problem.
const MIN_SHARE: f64 = 0.3;
const MIN_OPTIMIZER_SHARE: f64 = 0.4;
const MIN_OTHER_SHARE: f64 = 0.4;
const MIN_SYNC_SHARE: f64 = 0.2;
/// An all-clear says so if the steps cover less of the range.
const MIN_STEP_SHARE: f64 = 0.5;
const MIN_NAMED_SHARE: f64 = 0.05;
const MIN_TINY_SHARE: f64 = 0.4;
/// A GPU that is busy for a smaller share of the steps is held up by the CPU.
const MIN_GPU_SHARE: f64 = 0.5;
/// A few reads per step, such as that of the loss, are usual.
const MIN_SYNCS: usize = 10;
const MIN_TINY_OPERATORS: usize = 300;
/// A longer operator does real arithmetic, however many tiny operators stand beside it.
const MAX_TINY: Nanos = Nanos(75_000);

const COMMUNICATION_ADVICE: &[&str] = &[
    "Open the traces of all ranks together to see whether one is late. If none is, communicate less often: use larger batches, or no_sync() with gradient accumulation.",
    "Communicate less often: use larger batches, or no_sync() with gradient accumulation. A faster network or compressed gradients make each exchange shorter.",
];

const LOADER_ADVICE: &[&str] = &[
    "Give the DataLoader worker processes (num_workers above 0), so that it prepares batches while the model runs.",
    "The workers do not keep up. Raise num_workers, set persistent_workers, or make each sample cheaper, for example by preprocessing it once.",
    "Prepare the next batch while the model runs, for example with a DataLoader that has worker processes.",
    "If these steps begin an epoch, set persistent_workers=True, so that the workers do not start anew each time. If they come every num_workers steps, the workers do not keep up, so raise num_workers.",
];

pub const GPU_IDLE: &str = "pytorch.gpu_idle";

pub const RULES: &[Rule] = &[
    late_ranks::STRAGGLER,
    late_ranks::TURNS,
    Rule::new("pytorch.data_loading", Severity::ByCost, |context| of_slowest(context, data_loading))
        .fires_when(|| condition("Data loading takes", MIN_SHARE))
        .advising(LOADER_ADVICE)
        .replacing(&[GPU_IDLE]),
    Rule::new("pytorch.optimizer", Severity::ByCost, |context| of_slowest(context, optimizer))
        .fires_when(|| condition("The optimizer takes", MIN_OPTIMIZER_SHARE))
        .advising(&["Pass fused=True or foreach=True to the optimizer. Its cost does not grow with the batch, so larger batches or gradient accumulation also help."])
        .replacing(&[GPU_IDLE]),
    Rule::new("pytorch.sync", Severity::ByCost, |context| of_slowest(context, sync))
        .fires_when(|| condition(&format!("At least {MIN_SYNCS} calls per step read a scalar or wait for the GPU. They take"), MIN_SYNC_SHARE))
        .advising(&["Keep values in tensors, and read them once per step or less often. .item(), .cpu(), float() and a tensor in an if all synchronise."])
        .replacing(&["pytorch.tiny_operators", "pytorch.other_operators", GPU_IDLE]),
    Rule::new("pytorch.tiny_operators", Severity::ByCost, |context| of_slowest(context, tiny_operators))
        .fires_when(|| {
            let most = time(MAX_TINY);
            condition(&format!("A step runs at least {MIN_TINY_OPERATORS} outermost operators of under {most}. They take"), MIN_TINY_SHARE)
        })
        .advising(&["If Python loops over samples or elements, use operators on whole batches instead. Otherwise use larger batches, or fuse the operators with torch.compile."])
        .replacing(&["pytorch.other_operators", GPU_IDLE]),
    Rule::new("pytorch.outside", Severity::ByCost, |context| of_slowest(context, outside))
        .fires_when(|| condition(&format!("Gaps of {} or more between operators take", time(MIN_GAP)), MIN_SHARE))
        .advising(&["Move this work out of the loop, or do it less often. If no function is named, profile again with with_stack=True."])
        .replacing(&[GPU_IDLE]),
    Rule::new("pytorch.communication", Severity::ByCost, |context| of_slowest(context, communication))
        .fires_when(|| condition("The loop's waits for collectives, or the GPU's communication kernels, take", MIN_SHARE))
        .advising(COMMUNICATION_ADVICE),
    Rule::new("pytorch.other_operators", Severity::ByCost, |context| of_slowest(context, other_operators))
        .fires_when(|| condition("Operators that follow the backward pass and are no part of an optimizer take", MIN_OTHER_SHARE))
        .advising(&["Check whether each step needs this work. Metrics, logging and evaluation can run once in many steps."])
        .replacing(&[GPU_IDLE]),
    Rule::new(GPU_IDLE, Severity::ByCost, |context| of_slowest(context, gpu_idle))
        .fires_when(|| {
            let (share, least) = (percent(MIN_GPU_SHARE), time(MIN_TIME));
            format!("The GPU computes or communicates for less than {share} of the steps, and is idle for {least}.")
        })
        .advising(&["Give the GPU more work per call: use larger batches, torch.compile or CUDA graphs."]),
    recompiles::RULE,
    uneven_rules::WARM_UP,
    uneven_rules::SLOW_STEP,
    Rule::new("pytorch.healthy", Severity::AllClear, |context| of_slowest(context, healthy))
        .fires_when(|| "Operators run in the range, and no other rule warns.".to_owned()),
];

fn data_loading(context: Context<'_>, run: &Run) -> Option<Finding> {
    let (cost, stretches) = (Cost::of_phase(run, Phase::Data, MIN_SHARE)?, Stretches::usual(run, Phase::Data));
    let (span, _) = stretches.main_span(context)?;
    let (how, advice) = if span.contains("SingleProcess") {
        (" The DataLoader has no workers, so the model waits while each batch is made.", 0)
    } else if span.contains("MultiProcessing") {
        (" The loop waits for the DataLoader's workers.", 1)
    } else {
        ("", 2)
    };
    let mut place = if advice == 1 { String::new() } else { place_sentence(context, run, &stretches) };
    if let Some(label) = innermost(context, run, &stretches).map(|span| context.trace.spans.get(span).label)
        && place.is_empty()
        && run.meanings[label.index()] == Meaning::Operator
    {
        place = format!(" Most of that time is in {}.", quoted(context.trace.name_of(label)));
    }
    let text = format!("Data loading takes {}.{how}{place}", cost.words());
    let advice = if advice == 1 && cost.rare_steps().is_some() { 3 } else { advice };
    Some(cost.warning(context, "The model waits for its data.", text).advising(LOADER_ADVICE[advice]))
}

fn optimizer(context: Context<'_>, run: &Run) -> Option<Finding> {
    let cost = Cost::of_phase(run, Phase::Optimizer, MIN_OPTIMIZER_SHARE)?;
    let (span, _) = Stretches::usual(run, Phase::Optimizer).main_span(context)?;
    let text = format!(
        "The optimizer takes {}, mostly in {}. The forward and backward passes take {} together.",
        cost.words(),
        quoted(span),
        percent(run.usual.share(Phase::Forward) + run.usual.share(Phase::Backward))
    );
    Some(cost.warning(context, "The optimizer takes much of each step.", text))
}

fn sync(context: Context<'_>, run: &Run) -> Option<Finding> {
    let (cost, count) = (Cost::of_phase(run, Phase::Sync, MIN_SYNC_SHARE)?, run.usual.syncs / run.usual_count());
    (count >= MIN_SYNCS).then_some(())?;
    let has = |meaning| run.segments.iter().filter(|segment| segment.meaning == meaning).count();
    let (title, calls) = if has(Meaning::Scalar) >= has(Meaning::GpuWait) {
        (
            "Calls of .item() hold each step up.",
            "read one value from a tensor, as .item() does (“aten::item”). That time includes the operators and the Python code between these calls",
        )
    } else {
        ("The CPU keeps stopping to wait for the GPU.", "wait for the GPU")
    };
    let text = format!(
        "Synchronisation takes {}: {} per step {calls}.{}",
        cost.words(),
        counted(count as u64, "call"),
        place_sentence(context, run, &Stretches::usual(run, Phase::Sync))
    );
    Some(cost.warning(context, title, text).with("count", count))
}

fn usual_segments(run: &Run) -> impl Iterator<Item = &Segment> {
    run.usual_steps().flat_map(|step| &run.segments[step.segments.clone()])
}

fn tiny_operators(context: Context<'_>, run: &Run) -> Option<Finding> {
    let phases = [Phase::Forward, Phase::Backward, Phase::OtherOperators];
    let large = usual_segments(run).filter(|it| phases.contains(&it.phase) && it.span.is_some());
    let large = large.map(|it| it.range.length()).filter(|&length| length >= MAX_TINY);
    let all = (phases.iter().fold(Nanos::ZERO, |sum, &phase| sum + run.usual.time(phase)), run.usual.operators);
    let (total, operators) = large.fold(all, |(total, count), length| (total - length, count.saturating_sub(1)));
    let (cost, count) = (Cost::new(run, total, MIN_TINY_SHARE)?, operators / run.usual_count());
    let mean = Nanos(total.0 / operators.max(1) as i64);
    (count >= MIN_TINY_OPERATORS).then_some(())?;
    let phase = [Phase::OtherOperators, Phase::Forward].into_iter().max_by_key(|&phase| run.usual.time(phase))?;
    let is_tiny = |it: &Segment| it.phase == phase && it.range.length() < MAX_TINY;
    let stretches = Stretches::picked(run, &mut run.usual_steps(), &is_tiny);
    let main = stretches
        .main_span(context)
        .map(|(name, _)| format!(" Outside the backward pass, {} takes the most time among them.", quoted(name)));
    let scope = places::place(context, run, &stretches).map(|it| format!(" The calls come from {}.", quoted(it.scope)));
    let text = format!(
        "{} per step take {}. At a mean of {} each, the overhead of calling them outweighs their arithmetic.{}{}",
        counted(count as u64, "tiny operator"),
        cost.words(),
        time(mean),
        main.unwrap_or_default(),
        scope.unwrap_or_default()
    );
    Some(cost.warning(context, "Each step runs many tiny operators.", text).with("count", count).with("mean", mean.0))
}

fn outside(context: Context<'_>, run: &Run) -> Option<Finding> {
    let (cost, stretches) = (Cost::of_phase(run, Phase::Outside, MIN_SHARE)?, Stretches::usual(run, Phase::Outside));
    let mut place = place_sentence(context, run, &stretches);
    if place.is_empty()
        && let Some(before) = stretches.predecessor(context, run)
    {
        place = format!(" Most of that time comes right after {}.", quoted(before));
    }
    let text =
        format!("No operator runs for {}, so that time goes to Python code, I/O or waiting.{place}", cost.words());
    Some(cost.warning(context, "Much of each step is spent outside PyTorch's operators.", text))
}

fn communication(context: Context<'_>, run: &Run) -> Option<Finding> {
    let on_gpu = Nanos((run.gpu_communication_share * run.usual.length().0 as f64) as i64);
    let cost = Cost::new(run, run.usual.time(Phase::Communication).max(on_gpu), MIN_SHARE)?;
    let text =
        format!("Communication with other ranks takes {}. That includes any wait for a late rank.", cost.words());
    let advice = COMMUNICATION_ADVICE[usize::from(Run::all(context).len() > 1)];
    Some(cost.warning(context, "Communication takes much of each step.", text).advising(advice))
}

fn other_operators(context: Context<'_>, run: &Run) -> Option<Finding> {
    let cost = Cost::of_phase(run, Phase::OtherOperators, MIN_OTHER_SHARE)?;
    let stretches = Stretches::usual(run, Phase::OtherOperators);
    let text = format!(
        "Operators after the backward pass take {}. Of these, {} takes the most.{}",
        cost.words(),
        quoted(stretches.main_span(context)?.0),
        place_sentence(context, run, &stretches)
    );
    Some(cost.warning(context, "Work after the backward pass takes much of each step.", text))
}

fn gpu_idle(context: Context<'_>, run: &Run) -> Option<Finding> {
    let busy = run.gpu_share.map(|share| share + run.gpu_communication_share).filter(|&busy| busy < MIN_GPU_SHARE)?;
    let cost = Cost::new(run, Nanos(((1.0 - busy) * run.usual.length().0 as f64) as i64), 0.0)?;
    let text = format!("The GPU is idle for {}. The CPU's time goes to: {}.", cost.words(), main_phases(run));
    Some(cost.warning(context, "The GPU mostly waits for the CPU.", text).with("busy", busy))
}

/// Such as "backward 60%, forward 30%".
fn main_phases(run: &Run) -> String {
    let phases = Phase::ALL.into_iter().ordered_by_key(|&phase| -run.usual.time(phase).0);
    let main = phases.filter(|&phase| run.usual.share(phase) >= MIN_NAMED_SHARE);
    let words = |phase: Phase| format!("{} {}", PHASES[phase as usize].to_lowercase(), percent(run.usual.share(phase)));
    main.map(words).collect::<Vec<_>>().join(", ")
}

fn healthy(context: Context<'_>, run: &Run) -> Option<Finding> {
    let (usual, mean) = (&run.usual, run.mean(run.usual.length()));
    let subject = match run.steps.len() {
        1 if context.is_whole() => "The trace shows no separate steps. It takes",
        1 => "The only step here takes",
        _ => "A mean step takes",
    };
    let mut text = format!("{subject} {}: {}.", time(mean), main_phases(run));
    if let Some(share) = run.gpu_share {
        text += &format!(" During the steps, the GPU computes for {} of the time.", percent(share));
    }
    if let Some(index) = run.outlier {
        text += &format!(" Step {} takes {}, and is left out.", index + 1, time(run.steps[index].length()));
    }
    let in_steps = run.steps.iter().fold(Nanos::ZERO, |sum, step| sum + step.length());
    // The mark at the end of the file is written only once the profiler has processed its events.
    let ends = context.trace.tracks_of(TrackKind::Thread).filter_map(|(_, it)| context.trace.spans.on(it).next());
    let profiled = ends.filter(|(_, it)| context.trace.name_of(it.label).starts_with("PyTorch Profiler ("));
    let recorded = profiled.filter_map(|(_, it)| context.range.clip(it.range())).reduce(TimeRange::union);
    let recorded = recorded.unwrap_or(context.range).length();
    let covered = ratio(in_steps.0.into(), recorded.0.into());
    if run.steps.len() > 1 && covered < MIN_STEP_SHARE {
        let rest = time(recorded - in_steps);
        text +=
            &format!(" The steps cover only {} of the range, and the other {rest} are not judged.", percent(covered));
    }
    let uneven = uneven_rules::slow_steps_sentence(run);
    text += uneven.as_deref().unwrap_or_default();
    let title = if usual.length() < MIN_TIME + MIN_TIME {
        "The recording is too short to show a bottleneck."
    } else {
        text += " There is no sign of a stall on input, on the optimizer or on synchronisation.";
        match run.outlier.is_some_and(|index| 2 * run.steps[index].length().0 >= usual.length().0) {
            true => "One step is far slower than the others, which show no bottleneck.",
            false if uneven.is_some() => "Some steps are far slower than the others.",
            false => "The steps show no bottleneck.",
        }
    };
    Some(Finding::new(title, text, link(BREAKDOWN)).with("steps", run.steps.len()).with("step", mean.0))
}
