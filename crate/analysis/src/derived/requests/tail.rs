//! What the slowest requests of a group have that its typical requests lack.

use std::ops::{AddAssign, Range};

use tracedrop_trace::{Ordered, Trace};

use super::attributes::{Attribute, Shapes};
use super::{Group, Side};

/// Fewer requests have no tail to speak of.
pub const MIN_REQUESTS: usize = 20;
const MIN_SLOW_WITH_IT: usize = 3;
/// An attribute's share among the slow requests must exceed its share among the typical ones by this much.
const MIN_DIFFERENCE: f64 = 0.8;
/// A key with more values holds ids or addresses.
const MAX_VALUES: usize = 10;

/// An attribute that tells the slow requests from the typical ones.
pub struct Separator {
    pub attribute: Attribute,
    /// The requests that have it.
    pub requests: Counts,
}

#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub slow: usize,
    pub typical: usize,
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Counts) {
        (self.slow, self.typical) = (self.slow + other.slow, self.typical + other.typical);
    }
}

impl Group {
    /// The ranks of the slowest twentieth and of the middle half. Both are empty in a small group.
    pub fn slow_and_typical(&self) -> [Range<usize>; 2] {
        match self.requests.len() {
            ..MIN_REQUESTS => [0..0, 0..0],
            count => [count - count.div_ceil(20)..count, count / 4..count - count / 4],
        }
    }

    pub(super) fn side_in_tail(&self, rank: usize) -> Option<Side> {
        let [slow, typical] = self.slow_and_typical().map(|ranks| ranks.contains(&rank));
        slow.then_some(Side::Slow).or(typical.then_some(Side::Usual))
    }
}

/// The clearest first.
pub fn separators(trace: &Trace, group: &Group, shapes: &Shapes<'_>) -> Vec<Separator> {
    let [slow, typical] = group.slow_and_typical();
    let keys =
        shapes.sums(|rank| Counts { slow: slow.contains(&rank).into(), typical: typical.contains(&rank).into() });
    let keys = keys.into_iter().filter(|(_, sums)| sums.by_value.len() <= MAX_VALUES && sums.all.typical > 0);
    let all = keys.flat_map(|(key, sums)| {
        sums.by_value
            .into_iter()
            .map(move |(value, requests)| Separator { attribute: Attribute { key, value }, requests })
    });
    let difference = |it: &Separator| {
        it.requests.slow as f64 / slow.len() as f64 - it.requests.typical as f64 / typical.len() as f64
    };
    let names = |it: &Separator| it.attribute.texts(trace);
    all.filter(|it| it.requests.slow >= MIN_SLOW_WITH_IT && difference(it) >= MIN_DIFFERENCE)
        .ordered_by(|a, b| difference(b).total_cmp(&difference(a)).then(names(a).cmp(&names(b))))
        .collect()
}
