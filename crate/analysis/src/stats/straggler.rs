//! Whether one worker, such as a thread or a rank, holds its peers up.

use tracedrop_trace::Nanos;

use super::quantiles::middle;

/// A straggler is busy at least this many times as long as the median of its peers.
const MIN_RATIO: f64 = 1.5;
/// A straggler delays its peers by at least this share of the range.
const MIN_SHARE: f64 = 0.2;
/// A peer is as late as the straggler if it trails by at most this share of the straggler's lead.
const MAX_GAP: f64 = 0.2;

/// Whether a peer is busy about as long as the straggler, so that a faster straggler would gain little.
pub fn is_as_late(peer: Nanos, straggler: Nanos, median: Nanos) -> bool {
    (straggler - peer).0 as f64 <= MAX_GAP * (straggler - median).0 as f64
}

/// A worker beside its peers.
pub struct Lag {
    /// The median of the peers' busy times.
    pub median: Nanos,
    /// The share of the range by which the worker is busy for longer than that.
    pub share: f64,
    pub is_straggler: bool,
}

impl Lag {
    /// `None` without peers. `peers` is sorted. Where peers do not record their waits, the worker delays them by at
    /// most `max_delay`, the time for which it goes on after them.
    pub fn of(busy: Nanos, peers: &[Nanos], max_delay: Option<Nanos>, range: Nanos) -> Option<Lag> {
        peers.first()?;
        let [low, high] = middle(0, peers.len());
        let median = Nanos(peers[low].0.midpoint(peers[high].0));
        let share = (busy - median).min(max_delay.unwrap_or(busy)).0 as f64 / range.0.max(1) as f64;
        Some(Lag { median, share, is_straggler: share >= MIN_SHARE && busy.0 as f64 >= MIN_RATIO * median.0 as f64 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_straggler_needs_both_the_ratio_and_the_delay() {
        let lag = |busy, max_delay: Option<i64>, range| {
            Lag::of(Nanos(busy), &[10, 30, 50, 70].map(Nanos), max_delay.map(Nanos), Nanos(range)).unwrap()
        };
        assert_eq!((lag(60, None, 100).median, lag(60, None, 100).share), (Nanos(40), 0.2));
        let verdicts = [lag(60, None, 100), lag(59, None, 60), lag(60, None, 101), lag(90, Some(19), 100)];
        assert_eq!(verdicts.map(|lag| lag.is_straggler), [true, false, false, false]);
    }
}
