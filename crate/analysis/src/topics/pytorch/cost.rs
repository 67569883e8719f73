//! The part of the steps that a rule blames, and when that part is large enough to matter.

use tracedrop_report::{Finding, counted};
use tracedrop_trace::Nanos;

use super::blocks::BREAKDOWN;
use super::link;
use crate::Context;
use crate::derived::training::{Phase, Run};
use crate::wording::{percent, time};

/// In less time, shares are chance.
pub const MIN_TIME: Nanos = Nanos(20_000_000);
/// While the GPU is this busy, it hides what the CPU does.
const MAX_GPU_SHARE: f64 = 0.8;
/// A mean misleads if steps with at least twice that mean have this share of the time.
const MIN_RARE_SHARE: f64 = 0.8;

pub fn condition(subject: &str, share: f64) -> String {
    format!(
        "{subject} {} of the steps and {} in all. If there is a GPU, it computes for less than {} of the steps.",
        percent(share),
        time(MIN_TIME),
        percent(MAX_GPU_SHARE)
    )
}

/// Takes a time per step. If few steps have most of the sum, this gives their number and their mean.
pub fn rare_steps(times: &[Nanos]) -> Option<(usize, Nanos)> {
    let total: i64 = times.iter().map(|time| time.0).sum();
    let mean = total.checked_div(times.len() as i64).filter(|&mean| mean > 0)?;
    let long = times.iter().filter(|time| time.0 / 2 >= mean);
    let (count, sum) = (long.clone().count(), long.map(|time| time.0).sum::<i64>());
    (sum as f64 >= MIN_RARE_SHARE * total as f64).then(|| (count, Nanos(sum / count as i64)))
}

/// The time of the usual steps that a rule blames.
pub struct Cost<'a> {
    run: &'a Run,
    time: Nanos,
    share: f64,
    phase: Option<Phase>,
}

impl<'a> Cost<'a> {
    pub fn of_phase(run: &'a Run, phase: Phase, least_share: f64) -> Option<Cost<'a>> {
        Some(Cost { phase: Some(phase), ..Cost::new(run, run.usual.time(phase), least_share)? })
    }

    pub fn new(run: &'a Run, time: Nanos, least_share: f64) -> Option<Cost<'a>> {
        let share = time.0 as f64 / run.usual.length().0.max(1) as f64;
        let holds_gpu_up = run.gpu_share.is_none_or(|share| share < MAX_GPU_SHARE);
        (share >= least_share && time >= MIN_TIME && holds_gpu_up).then_some(Cost { run, time, share, phase: None })
    }

    /// Such as "139 ms of a mean step of 184 ms (76%)".
    pub fn words(&self) -> String {
        let (own, whole) = (time(self.run.mean(self.time)), time(self.run.mean(self.run.usual.length())));
        let step = if self.run.steps.len() > 1 { "a mean step of " } else { "" };
        format!("{own} of {step}{whole} ({})", percent(self.share))
    }

    /// If few steps have most of the time, as with a checkpoint or an evaluation: their number and their mean.
    pub fn rare_steps(&self) -> Option<(usize, Nanos)> {
        let phase = self.phase?;
        rare_steps(&self.run.usual_steps().map(|step| step.time(phase)).collect::<Vec<_>>())
    }

    pub fn warning(&self, context: Context<'_>, title: &str, text: String) -> Finding {
        let gpu = self
            .run
            .gpu_share
            .map(|share| format!(" During the steps, the GPU computes for {} of the time.", percent(share)));
        let rare = self.rare_steps().map(|(count, mean)| {
            let steps = counted(self.run.usual_count() as u64, "step");
            format!(" The cost is uneven: only {count} of the {steps} have most of it, at {} each.", time(mean))
        });
        let finding =
            Finding::new(title, text + &rare.unwrap_or_default() + &gpu.unwrap_or_default(), link(BREAKDOWN)).warning();
        finding
            .costing(context.share(self.time.0))
            .with("share", self.share)
            .with("per_step", self.run.mean(self.time).0)
    }
}
