//! Does the GPU wait for other ranks, for the network or for its host?

use itertools::Itertools;
use tracedrop_report::{Finding, Link, counted};

use super::{SECTION, SUMMARY, device_name, operator_name};
use crate::Context;
use crate::derived::gpu::Gpus;
use crate::rule::{Rule, Severity};
use crate::wording::{percent, quoted, sum};

/// The others wait for a rank for this share of their time.
const MIN_WAITED_SHARE: f64 = 0.15;
/// Communication that no compute hides takes this share of a GPU's time.
const MIN_EXPOSED_SHARE: f64 = 0.2;
/// A GPU that is idle for this share of its time mostly waits.
const MIN_IDLE_SHARE: f64 = 0.5;

const START_WITH_OPERATORS: &str = "Start with the operators that have the most GPU time.";
const SEE_PATH: &str = "The critical path shows what the CPU does while the GPU waits.";

pub const RULES: &[Rule] = &[
    Rule::new("gpu.late_rank", Severity::ByCost, late_rank)
        .fires_when(|| {
            format!(
                "In the collectives of several ranks, the median rank waits longer than one rank does, by {} of its time. \
                 The ranks need no common clock and no marked steps.",
                percent(MIN_WAITED_SHARE)
            )
        })
        .advising(&["Compare this rank's trace with another rank's, to see what it does before each collective."])
        .replacing(&["gpu.communication", "gpu.time"]),
    Rule::new("gpu.communication", Severity::ByCost, communication)
        .fires_when(|| {
            format!(
                "Communication that no compute hides takes {} of the time from a GPU's first activity to its last. Its \
                 cost is its share of the GPU's busy time.",
                percent(MIN_EXPOSED_SHARE)
            )
        })
        .advising(&["Overlap communication with compute, as with DDP's buckets or prefetching in FSDP, or communicate less often. Open the traces of all ranks together, to see whether this rank only waits for a late one."])
        .replacing(&["gpu.time"]),
    Rule::new("gpu.time", Severity::ByCost, time)
        .fires_when(|| {
            format!(
                "The trace has GPU work. The finding names the operator with the most GPU time, and does not warn. If the \
                 GPU is idle for {} of its time, the finding says why.",
                percent(MIN_IDLE_SHARE)
            )
        })
        .advising(&[START_WITH_OPERATORS, SEE_PATH]),
];

fn link() -> Link {
    Link::to(SECTION.id, SUMMARY)
}

fn late_rank(context: Context<'_>) -> Option<Finding> {
    let gpus = Gpus::of(context);
    let waits = gpus.waits_for_others()?;
    let late = waits.iter().position_min()?;
    let others = waits.iter().enumerate().filter(|it| it.0 != late).map(|it| tracedrop_trace::Nanos(*it.1));
    let excess = crate::stats::Quantiles::of(&mut others.collect_vec())?.median.0 - waits[late];
    let (name, share) =
        (device_name(context, &gpus, &gpus.devices[late]), excess as f64 / gpus.devices[late].span as f64);
    let text = format!(
        "{name} comes last to the collectives. The {} wait {} longer in them than it does, which is {} of the time.",
        counted(waits.len() as u64 - 1, "other rank"),
        sum(excess.into()),
        percent(share)
    );
    let finding = Finding::new(format!("{name} holds the job up."), text, link()).warning().costing(share);
    (share >= MIN_WAITED_SHARE).then(|| finding.with("rank", name).with("waited", excess))
}

fn communication(context: Context<'_>) -> Option<Finding> {
    let gpus = Gpus::of(context);
    // The rank with the least of it waits least for the others.
    let device = gpus.devices.iter().min_by_key(|device| device.exposed())?;
    let share = |time: i64| time as f64 / device.span.max(1) as f64;
    let text = format!(
        "On {}, communication takes {} of {}, and {} of it is hidden behind compute, which takes {}. The GPU is idle for {} of the time.",
        device_name(context, &gpus, device),
        sum(device.communication.into()),
        sum(device.span.into()),
        percent(device.overlap as f64 / device.communication.max(1) as f64),
        sum(device.compute.into()),
        percent(share(device.idle()))
    );
    let finding = Finding::new("Compute does not hide the communication.", text, link()).warning();
    let finding =
        finding.costing(device.exposed() as f64 / device.busy.max(1) as f64).with("exposed", device.exposed());
    (share(device.exposed()) >= MIN_EXPOSED_SHARE).then_some(finding)
}

fn time(context: Context<'_>) -> Option<Finding> {
    let gpus = Gpus::of(context);
    let (device, &(operator, time, _)) = (gpus.devices.iter().max_by_key(|it| it.busy)?, gpus.by_operator[1].first()?);
    let (idle_share, gaps) = (device.idle() as f64 / device.span.max(1) as f64, device.main_stream()?.gaps);
    let mut text = format!(
        "{} works for {} of the {} from its first activity to its last ({}).",
        device_name(context, &gpus, device),
        sum(device.busy.into()),
        sum(device.span.into()),
        percent(1.0 - idle_share)
    );
    let is_idle = idle_share >= MIN_IDLE_SHARE;
    text += match () {
        () if !is_idle => "",
        () if gaps.host_late >= gaps.between_kernels.max(gaps.other) => {
            " It mostly waits for the CPU to launch the next kernel."
        }
        () if gaps.between_kernels >= gaps.other => " It mostly waits in the short gaps between many small kernels.",
        () => " Its main stream mostly waits for other streams.",
    };
    if operator.is_some() {
        let over = if let count @ 2.. = gpus.devices.len() { format!(" over all {count} GPUs") } else { String::new() };
        text += &format!(
            " {} launches the most GPU time, with {}{over}.",
            quoted(operator_name(context, operator)),
            sum(time)
        );
    }
    let finding = Finding::new(if is_idle { "The GPU mostly waits." } else { "The GPU is mostly busy." }, text, link());
    let finding = finding
        .advising(if is_idle { SEE_PATH } else { START_WITH_OPERATORS })
        .costing(idle_share.max(1.0 - idle_share));
    Some(finding.with("busy", device.busy).with("idle", device.idle()).with("operator_time", time))
}
