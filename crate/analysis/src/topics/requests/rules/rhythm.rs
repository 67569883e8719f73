//! Do the slow requests come at regular intervals, as they do if something expires or runs on a timer?

use itertools::Itertools;
use tracedrop_report::{Finding, grouped};
use tracedrop_trace::{Nanos, Trace};

use crate::derived::requests::Group;
use crate::stats::Quantiles;
use crate::wording::time;

/// Fewer intervals may be alike by chance.
const MIN_INTERVALS: usize = 5;

/// The finding, with a sentence on the interval of the slow requests if they have one. `is_slow` takes a rank.
pub fn added_to(mut finding: Finding, trace: &Trace, group: &Group, is_slow: &dyn Fn(usize) -> bool) -> Finding {
    // A burst is a stretch of slow requests that overlap, or that have no other request between them.
    let (mut bursts, mut end, mut was_slow, mut count) = (Vec::new(), None::<Nanos>, false, 0);
    for (start, rank) in group.starts(trace) {
        if is_slow(rank) {
            if !was_slow && end.is_none_or(|end| end < start) {
                bursts.push(start);
            }
            (end, count) = (end.max(Some(start + group.lengths[rank])), count + 1);
        }
        was_slow = is_slow(rank);
    }
    let mut intervals = bursts.iter().tuple_windows().map(|(&first, &next)| next - first).collect_vec();
    let is_regular = |it: &Quantiles| bursts.len() > MIN_INTERVALS && it.are_regular();
    let Some(Quantiles { median, .. }) = Quantiles::of(&mut intervals).filter(is_regular) else { return finding };
    finding.text += &match (count as f64 / bursts.len() as f64).round() as i64 {
        1 => format!(" One of them comes about every {}.", time(median)),
        size => format!(" They come about every {}, in bursts of about {}.", time(median), grouped(size)),
    };
    finding.with("interval", median.0)
}
