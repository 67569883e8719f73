//! Count, total, self time and quantiles for each group of spans.

use tracedrop_trace::{Nanos, SpanId, TimeRange, Trace, Track};

use super::self_time;
use crate::grouping::Grouping;
use crate::stats::Quantiles;

/// Sums are 128 bits wide, because a hundred threads that run for three years pass 64.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct GroupStats {
    /// The spans that overlap the range.
    pub count: usize,
    /// The spans' time inside the range.
    pub total: i128,
    /// The part of `total` that no child covers.
    pub self_time: i128,
    /// The CPU time of the whole spans that record it.
    pub cpu: Option<i128>,
    /// The first of the longest spans.
    pub slowest: SpanId,
    /// The quantiles of whole spans. Only `max` is known before [`SpanSelection::add_distributions`].
    pub quantiles: Quantiles,
    /// The share of the whole spans' time that the slowest hundredth of them takes.
    pub slowest_share: f64,
}

/// What each span adds to. It is small, so that those of thousands of groups stay in the processor's cache.
#[derive(Clone, Copy, Default)]
struct Tally {
    count: u32,
    slowest: SpanId,
    longest: Nanos,
    total: u128,
    in_children: u128,
}

/// The spans of some tracks that overlap a range, by group.
pub struct SpanSelection<'a, T> {
    pub trace: &'a Trace,
    pub grouping: &'a Grouping,
    pub tracks: T,
    pub range: TimeRange,
}

impl<'a, T: Iterator<Item = &'a Track> + Clone> SpanSelection<'a, T> {
    /// The sums of each group.
    pub fn sums(&self) -> Vec<GroupStats> {
        let (trace, range) = (self.trace, self.range);
        let mut tallies = vec![Tally::default(); self.grouping.groups.len()];
        let mut cpu = vec![None; tallies.len()];
        for track in self.tracks.clone() {
            let groups = self.grouping.on(track);
            self_time::add_up(
                trace.spans.around(track, range),
                range,
                &mut tallies[..],
                move |tallies, parent, child, time| {
                    if let Some(holder) = groups.holder(trace, parent, child) {
                        tallies[holder].in_children += u128::from(time.0 as u64);
                    }
                },
                move |tallies, (id, span), time| {
                    let tally = &mut tallies[groups.index(id, span)];
                    if span.duration > tally.longest || tally.count == 0 {
                        (tally.longest, tally.slowest) = (span.duration, id);
                    }
                    tally.count += 1;
                    tally.total += u128::from(time.0 as u64);
                },
            );
            for id in self.grouping.repeats(track) {
                let span = trace.spans.get(id);
                let length = range.clip(span.range()).map_or(0, |inside| inside.length().0 as u128);
                let tally = &mut tallies[groups.index(id, span)];
                // Both fall by the same amount, so self time stays as it is.
                (tally.total, tally.in_children) = (tally.total - length, tally.in_children - length);
            }
            if trace.spans.has_cpu_times() {
                trace.spans.around(track, range).for_each(|(id, span)| {
                    if let (Some(time), Some(_)) = (trace.spans.cpu_time(id), range.clip(span.range())) {
                        *cpu[groups.index(id, span)].get_or_insert(0) += i128::from(time.0);
                    }
                });
            }
        }
        let stats = |(Tally { count, slowest, longest, total, in_children }, cpu)| GroupStats {
            count: count as usize,
            total: total as i128,
            self_time: total as i128 - in_children as i128,
            cpu,
            slowest,
            quantiles: Quantiles { max: longest, ..Quantiles::default() },
            slowest_share: 0.0,
        };
        tallies.into_iter().zip(cpu).map(stats).collect()
    }

    /// Completes sums. Groups whose count was set to 0 are passed over.
    pub fn add_distributions(&self, mut stats: Vec<GroupStats>) -> Vec<GroupStats> {
        let order: Vec<_> = (0..stats.len()).filter(|&group| stats[group].count > 0).collect();
        let mut rest = &mut self.durations(&stats, &order)[..];
        for group in stats.iter_mut().filter(|group| group.count > 0) {
            group.describe(rest.split_off_mut(..group.count).unwrap_or_default());
        }
        stats
    }

    /// The durations of the spans of some groups, one group after another.
    pub(super) fn durations(&self, stats: &[GroupStats], groups: &[usize]) -> Vec<Nanos> {
        let (mut next, mut count) = (vec![None; stats.len()], 0);
        for &group in groups {
            (next[group], count) = (Some(count), count + stats[group].count);
        }
        let mut durations = vec![Nanos::ZERO; count];
        for track in self.tracks.clone().filter(|_| count > 0) {
            let (groups, range, next, durations) =
                (self.grouping.on(track), self.range, &mut next[..], &mut durations[..]);
            self.trace.spans.around(track, range).for_each(move |(id, span)| {
                if let (Some(next), Some(_)) = (&mut next[groups.index(id, span)], range.clip(span.range())) {
                    durations[*next] = span.duration;
                    *next += 1;
                }
            });
        }
        durations
    }
}

impl GroupStats {
    /// Takes the durations of all its spans, in any order.
    #[inline(never)]
    pub(super) fn describe(&mut self, durations: &mut [Nanos]) {
        self.quantiles = Quantiles::of(durations).unwrap_or_default();
        let sum = |part: &[Nanos]| part.iter().map(|time| time.0 as f64).sum::<f64>();
        self.slowest_share = sum(&durations[self.count - self.count.div_ceil(100)..]) / sum(durations).max(1.0);
    }
}

#[cfg(test)]
mod tests {
    use tracedrop_report::Query;
    use tracedrop_trace::{Fragment, SourceId, assemble};

    use super::*;
    use crate::Analyzer;

    #[test]
    fn sums_take_the_part_in_the_range_and_distributions_take_whole_spans() {
        let mut fragment = Fragment::new(SourceId::new(0), "test");
        let thread = fragment.thread_by_text("1", "1");
        let spans = [("a", 0, 100), ("b", 0, 4), ("b", 5, 20), ("b", 30, 20), ("b", 60, 10), ("c", 80, 0)];
        for ((name, start, length), at) in spans.into_iter().zip(0..) {
            let label = fragment.label(name, "");
            fragment.span(
                thread,
                label,
                Nanos(start),
                Nanos(length),
                Some(Nanos(length / 2)),
                fragment.file_offset(at),
            );
        }
        let (mut analyzer, query) = (Analyzer::new(assemble(vec![fragment])), Query::default());
        let context = analyzer.context(&query);
        let (trace, grouping, range) =
            (context.trace, context.grouping(), TimeRange { start: Nanos(10), end: Nanos(90) });
        let selection = SpanSelection { trace, grouping, tracks: trace.tracks.iter(), range };

        let stats = selection.add_distributions(selection.sums());
        let of = |name: &str| {
            let it = stats[grouping.groups.iter().position(|group| &*group.name == name).unwrap()];
            (it.count, it.total, it.self_time, it.cpu, it.slowest.index(), it.quantiles.min.0, it.slowest_share)
        };
        assert_eq!(of("a"), (1, 80, 35, Some(50), 0, 100, 1.0));
        assert_eq!(of("b"), (3, 45, 45, Some(25), 2, 10, 0.4));
        assert_eq!(of("c"), (1, 0, 0, Some(0), 5, 0, 0.0));
    }
}
