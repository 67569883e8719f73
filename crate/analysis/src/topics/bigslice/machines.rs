//! How fast each machine is, against the others on the same operations.

use itertools::Itertools;
use tracedrop_trace::{NameId, Nanos, Ordered, SourceId};

use super::OperationView;
use crate::derived::bigslice_job::{Attempt, Outcome};
use crate::wording::process_name;
use crate::{Context, Quantiles};

/// Fewer attempts say more about their shards than about their machine.
pub const MIN_ATTEMPTS: usize = 5;
/// Ratios are scaled by this, so that they can use the median of times.
const SCALE: f64 = 1e6;

pub struct Speed<'a> {
    /// One attempt on the machine.
    pub example: &'a Attempt,
    /// The successful attempts of operations that other machines ran too.
    pub attempts: usize,
    /// The median over those attempts of their duration ÷ the usual duration of their operation.
    pub slowness: f64,
    /// The time of those attempts, beyond their usual durations.
    pub excess: i128,
}

pub fn machine_of(context: Context<'_>, attempt: &Attempt) -> (SourceId, NameId) {
    let lane = context.trace.track(attempt.lane);
    (lane.source, lane.key.pid)
}

pub fn machine_name(context: Context<'_>, attempt: &Attempt) -> String {
    process_name(context.trace, context.trace.track(attempt.lane))
}

/// The slowest machine comes first.
pub fn speeds<'a>(context: Context<'_>, views: &'a [OperationView<'_>]) -> Vec<Speed<'a>> {
    let mut beside_usual = Vec::new();
    for view in views {
        let succeeded = view.attempts.iter().filter(|attempt| attempt.outcome == Outcome::Succeeded);
        let by_machine = succeeded.clone().into_group_map_by(|attempt| machine_of(context, attempt));
        let medians = by_machine.values().filter_map(|own| median(own.iter().map(|attempt| attempt.range.length())));
        let medians = medians.ordered_by_key(|&time| time).collect_vec();
        // Of two machines, the faster is the usual one.
        if let Some(&usual) = medians.get(medians.len().wrapping_sub(1) / 2).filter(|_| medians.len() > 1) {
            beside_usual.extend(succeeded.map(|attempt| (attempt, usual.max(Nanos(1)))));
        }
    }
    let by_machine = beside_usual.into_iter().into_group_map_by(|(attempt, _)| machine_of(context, attempt));
    let speeds = by_machine.into_iter().ordered_by_key(|&(machine, _)| machine).filter_map(|(_, own)| {
        let ratio =
            |&(it, usual): &(&Attempt, Nanos)| Nanos((SCALE * it.range.length().0 as f64 / usual.0 as f64) as i64);
        let slowness = median(own.iter().map(ratio))?.0 as f64 / SCALE;
        let excess = own.iter().map(|(attempt, usual)| i128::from((attempt.range.length() - *usual).0)).sum();
        (own.len() >= MIN_ATTEMPTS).then(|| Speed { example: own[0].0, attempts: own.len(), slowness, excess })
    });
    speeds.ordered_by(|a, b| b.slowness.total_cmp(&a.slowness)).collect()
}

fn median(times: impl Iterator<Item = Nanos>) -> Option<Nanos> {
    Some(Quantiles::of(&mut times.collect_vec())?.median)
}
