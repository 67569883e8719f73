//! What the slowest requests of a group have that its typical requests lack.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use tracedrop_trace::{LabelId, NameId, Ordered, Trace};

use super::{Group, Share, length};

/// Fewer requests have no tail to speak of.
pub const MIN_REQUESTS: usize = 20;
const MIN_SLOW_WITH_IT: usize = 3;
/// An attribute's share among the slow requests must exceed its share among the typical ones by this much.
const MIN_DIFFERENCE: f64 = 0.8;
/// A key with more values holds ids or addresses.
const MAX_VALUES: usize = 10;

/// An attribute that tells the slow requests from the typical ones.
pub struct Separator {
    pub label: LabelId,
    pub key: NameId,
    pub value: NameId,
    /// How many slow and how many typical requests have it.
    pub requests: [usize; 2],
}

impl Group {
    /// The ranks of the slowest twentieth and of the middle half. Both are empty in a small group.
    pub fn slow_and_typical(&self) -> [Range<usize>; 2] {
        match self.requests.len() {
            ..MIN_REQUESTS => [0..0, 0..0],
            count => [count - count.div_ceil(20)..count, count / 4..count - count / 4],
        }
    }

    /// The mean length of the slow requests and of the typical ones.
    pub fn tail_means(&self, trace: &Trace) -> [i128; 2] {
        self.slow_and_typical().map(|ranks| {
            let lengths =
                self.requests[ranks.clone()].iter().map(|&it| i128::from(length(trace, &trace.requests.all[it]).0));
            lengths.sum::<i128>() / ranks.len().max(1) as i128
        })
    }

    /// A name's mean time on the path of a slow request and of a typical one.
    pub fn tail_times(&self, share: &Share) -> [i128; 2] {
        let sets = self.slow_and_typical();
        [0, 1].map(|set| share.time[set + 1] / sets[set].len().max(1) as i128)
    }
}

/// The clearest first.
pub fn separators(trace: &Trace, group: &Group) -> Vec<Separator> {
    let sets = group.slow_and_typical();
    if sets[0].len() < MIN_SLOW_WITH_IT {
        return Vec::new();
    }
    let spans_of = |position: usize| {
        let spans = trace.spans.rows(trace.requests.all[position].rows.clone());
        spans.map(|(id, span)| (span.label, trace.requests.member(id.index()).facts.attributes))
    };
    let attributes_of = |(label, set): (LabelId, u32)| {
        trace.requests.attributes[set as usize].iter().map(move |&(key, value)| (label, key, value))
    };
    // Many requests have the same sets of attributes, so those are looked into only once.
    let (mut shapes, mut shape) = (FxHashMap::<Vec<(LabelId, u32)>, [usize; 2]>::default(), Vec::new());
    for (rank, &position) in group.requests.iter().enumerate() {
        shape.clear();
        shape.extend(spans_of(position));
        shape.sort_unstable();
        shape.dedup();
        let counts = match shapes.get_mut(&shape) {
            Some(counts) => counts,
            None => shapes.entry(shape.clone()).or_default(),
        };
        (0..2).for_each(|set| counts[set] += usize::from(sets[set].contains(&rank)));
    }
    let mut keys = FxHashMap::<(LabelId, NameId), FxHashMap<Option<NameId>, [usize; 2]>>::default();
    for (shape, counts) in shapes {
        for (label, key, value) in shape.into_iter().flat_map(attributes_of).collect::<FxHashSet<_>>() {
            let known = keys.entry((label, key)).or_default().entry(value).or_default();
            *known = [known[0] + counts[0], known[1] + counts[1]];
        }
    }
    keys.retain(|_, values| {
        values.len() <= MAX_VALUES && !values.contains_key(&None) && values.values().any(|it| it[1] > 0)
    });
    let difference =
        |counts: [usize; 2]| counts[0] as f64 / sets[0].len() as f64 - counts[1] as f64 / sets[1].len() as f64;
    let all = keys.into_iter().flat_map(|((label, key), values)| {
        values.into_iter().filter_map(move |(value, requests)| Some(Separator { label, key, value: value?, requests }))
    });
    let names = |it: &Separator| (trace.name_of(it.label), &trace.names[it.key], &trace.names[it.value]);
    all.filter(|it| it.requests[0] >= MIN_SLOW_WITH_IT && difference(it.requests) >= MIN_DIFFERENCE)
        .ordered_by(|a, b| difference(b.requests).total_cmp(&difference(a.requests)).then(names(a).cmp(&names(b))))
        .collect()
}
