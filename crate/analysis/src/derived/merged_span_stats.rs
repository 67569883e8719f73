//! Statistics for groups that are unions of finer ones, without a second pass over the spans.

use std::cmp::Reverse;

use itertools::Itertools;
use tracedrop_trace::{Ordered, Track};

use super::{GroupStats, SpanSelection};
use crate::grouping::Grouping;

pub struct GroupMerge {
    /// For each fine group, the coarse one that holds it.
    targets: Vec<usize>,
    coarse_count: usize,
}

impl GroupMerge {
    /// `None` unless the labels show that no fine group is split.
    pub fn new(fine: &Grouping, coarse: &Grouping) -> Option<GroupMerge> {
        let mut targets = vec![None; fine.groups.len()];
        for (part, whole) in fine.of_labels()?.zip(coarse.of_labels()?) {
            (*targets[part].get_or_insert(whole) == whole).then_some(())?;
        }
        Some(GroupMerge { targets: targets.into_iter().collect::<Option<_>>()?, coarse_count: coarse.groups.len() })
    }

    pub fn sums(&self, fine: &[GroupStats]) -> Vec<GroupStats> {
        let mut coarse = vec![GroupStats::default(); self.coarse_count];
        for (part, &target) in fine.iter().zip(&self.targets) {
            let (whole, rank) =
                (&mut coarse[target], |it: &GroupStats| (it.count > 0, it.quantiles.max, Reverse(it.slowest)));
            if rank(part) > rank(whole) {
                (whole.quantiles.max, whole.slowest) = (part.quantiles.max, part.slowest);
            }
            whole.count += part.count;
            whole.total += part.total;
            whole.self_time += part.self_time;
            whole.cpu = whole.cpu.into_iter().chain(part.cpu).sum1();
        }
        coarse
    }

    /// Completes the sums of the fine groups, and gives them with the statistics of the coarse ones.
    pub fn add_distributions<'a>(
        &self,
        selection: &SpanSelection<'a, impl Iterator<Item = &'a Track> + Clone>,
        mut fine: Vec<GroupStats>,
    ) -> [Vec<GroupStats>; 2] {
        let mut coarse = self.sums(&fine);
        let order = (0..fine.len())
            .filter(|&part| fine[part].count > 0)
            .ordered_by_key(|&part| self.targets[part])
            .collect_vec();
        let (mut durations, mut end) = (selection.durations(&fine, &order), 0);
        for parts in order.chunk_by(|&a, &b| self.targets[a] == self.targets[b]) {
            let (whole, start) = (&mut coarse[self.targets[parts[0]]], end);
            for &part in parts {
                let count = fine[part].count;
                fine[part].describe(&mut durations[end..][..count]);
                end += count;
            }
            match parts {
                &[only] => (whole.quantiles, whole.slowest_share) = (fine[only].quantiles, fine[only].slowest_share),
                _ => whole.describe(&mut durations[start..end]),
            }
        }
        [fine, coarse]
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use tracedrop_trace::{Fragment, Nanos, SourceId, TimeRange, assemble};

    use super::*;
    use crate::grouping::filter::Filter;
    use crate::producers::{Role, recognise};

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn merging_agrees_with_a_pass_over_the_spans(
            spans in prop::collection::vec(("[a-c][1-3]", "[12]", 0..90i64, 0..12i64, prop::option::of(0..9i64)), 1..60),
            (start, length) in (0..60i64, 0..99i64),
        ) {
            let mut fragment = Fragment::new(SourceId::new(0), "test");
            for ((name, tid, start, length, cpu), at) in spans.into_iter().zip(0..) {
                let (thread, label) = (fragment.thread_by_text("1", &tid), fragment.label(&name, ""));
                fragment.span(thread, label, Nanos(start), Nanos(length), cpu.map(Nanos), fragment.file_offset(at));
            }
            let (trace, all) = (&assemble(vec![fragment]), Filter::default());
            let by = |letters| Grouping::by_label(trace, &recognise(trace), &all, |_, name, _| (name[..letters].into(), Role::Work));
            let range = TimeRange { start: Nanos(start), end: Nanos(start + length) };
            let groupings = [by(2), by(1)];
            let selections = groupings.each_ref().map(|grouping| SpanSelection { trace, grouping, tracks: trace.tracks.iter(), range });

            let merged = GroupMerge::new(&groupings[0], &groupings[1]).unwrap().add_distributions(&selections[0], selections[0].sums());
            prop_assert_eq!(merged, selections.map(|selection| selection.add_distributions(selection.sums())));
            let splits = groupings[0].groups.len() > groupings[1].groups.len();
            prop_assert_eq!(GroupMerge::new(&groupings[1], &groupings[0]).is_none(), splits);
        }
    }
}
