//! How long posted work waited, by the name of the span that took it up.

use rustc_hash::FxHashMap;
use tracedrop_report::grouped;
use tracedrop_trace::{LabelId, LinkKind, Nanos, Ordered, SpanLink};

use super::Context;
use crate::producers::GO;
use crate::stats::Quantiles;
use crate::wording::{quoted, time};

pub struct Queue {
    pub target: LabelId,
    pub count: usize,
    pub total: i128,
    pub quantiles: Quantiles,
}

/// The flows that arrive within the range.
pub fn flows(context: Context<'_>) -> impl Iterator<Item = &SpanLink> {
    context.trace.links.iter().filter(move |link| link.kind == LinkKind::Flow && context.range.contains(link.arrives))
}

/// The flows whose wait is time in a queue. In `go build` each dependency has a flow, and an action is queued only once
/// its last dependency is done.
pub fn queued(context: Context<'_>) -> impl Iterator<Item = &SpanLink> {
    let mut last_inputs = FxHashMap::<_, &SpanLink>::default();
    if context.producers().iter().all(|producer| producer.title == GO.title) {
        for link in flows(context) {
            let last = last_inputs.entry(link.to).or_insert(link);
            *last = if link.leaves > last.leaves { link } else { last };
        }
    }
    flows(context).filter(move |&link| last_inputs.get(&link.to).is_none_or(|&last| std::ptr::eq(last, link)))
}

/// The longest total wait first.
pub fn queues(context: Context<'_>) -> Vec<Queue> {
    let (trace, mut waits) = (context.trace, FxHashMap::<_, (LabelId, Vec<Nanos>)>::default());
    for link in queued(context) {
        let Some((label, _)) = link.to.label_and_start(trace) else { continue };
        waits.entry(trace.labels[label].name).or_insert((label, Vec::new())).1.push(link.wait());
    }
    let queues = waits.into_values().filter_map(|(target, mut waits)| {
        let total = waits.iter().map(|wait| i128::from(wait.0)).sum();
        Some(Queue { target, count: waits.len(), total, quantiles: Quantiles::of(&mut waits)? })
    });
    queues.ordered_by_key(|queue| (-queue.total, trace.name_of(queue.target))).collect()
}

impl Queue {
    pub fn sentences(&self, context: Context<'_>) -> String {
        format!(
            "Half of the {} tasks that were posted to {} started within {}, and the longest waited {}. A task may have \
             been posted with a delay, which the trace does not show.",
            grouped(self.count as i64),
            quoted(context.trace.name_of(self.target)),
            time(self.quantiles.median),
            time(self.quantiles.max),
        )
    }
}
