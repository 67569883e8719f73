//! A stable sort that all types share.
//!
//! The standard library compiles its sort anew for each type and key, and each copy adds about 2 KB to the page. So only
//! a list that may hold millions of unordered rows uses the standard sort directly.

use std::cmp::Ordering;

/// Stable sorting of a slice, with little code per use.
pub trait Order<T> {
    /// Sorts as [`slice::sort_by`] does.
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    /// Sorts as [`slice::sort_by_key`] does.
    fn order_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        self.order_by(|a, b| key(a).cmp(&key(b)));
    }
}

impl<T> Order<T> for [T] {
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        let positions = sorted_positions(self.len(), &|a, b| compare(&self[a], &self[b]));
        permute(positions, &mut |a, b| self.swap(a, b));
    }
}

/// Stable sorting of an iterator's items, with little code per use.
pub trait Ordered: Iterator + Sized {
    /// The items in the order of `compare`.
    fn ordered_by(self, compare: impl Fn(&Self::Item, &Self::Item) -> Ordering) -> std::vec::IntoIter<Self::Item> {
        let mut items: Vec<_> = self.collect();
        items.order_by(compare);
        items.into_iter()
    }

    /// The items in the order of their keys.
    fn ordered_by_key<K: Ord>(self, key: impl Fn(&Self::Item) -> K) -> std::vec::IntoIter<Self::Item> {
        self.ordered_by(|a, b| key(a).cmp(&key(b)))
    }
}

impl<I: Iterator> Ordered for I {}

/// For each place, the position of the item that belongs there. The list is empty if no item has to move.
#[inline(never)]
fn sorted_positions(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    if (1..count).all(|next| compare(next - 1, next).is_le()) {
        return Vec::new();
    }
    let mut positions: Vec<_> = (0..count).collect();
    positions.sort_by(|&a, &b| compare(a, b));
    positions
}

/// Follows each cycle of the permutation once.
#[inline(never)]
fn permute(mut positions: Vec<usize>, swap: &mut dyn FnMut(usize, usize)) {
    for first in 0..positions.len() {
        let mut place = first;
        loop {
            let from = std::mem::replace(&mut positions[place], place);
            if from == first {
                break;
            }
            swap(place, from);
            place = from;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::Order;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn agrees_with_the_standard_stable_sort(mut rows in proptest::collection::vec((0..9u8, any::<u8>()), 0..60)) {
            let mut expected = rows.clone();
            expected.sort_by_key(|row| row.0);
            rows.order_by_key(|row| row.0);
            prop_assert_eq!(rows, expected);
        }
    }
}
