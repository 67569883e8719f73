//! Sorts rows that lie in blocks. A block is freed once it is used up, so no second copy of the rows is held.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::vec::IntoIter;

use super::batch::Batch;

pub fn sorted<T: Copy, K: Ord>(mut blocks: Vec<Vec<T>>, key: impl Fn(&T) -> K + Copy) -> impl Iterator<Item = T> {
    blocks.iter_mut().for_each(|block| sort_nearly_sorted(block, key));
    merged(blocks, key)
}

/// Takes sorted blocks, a run at a time, since they seldom overlap by more than a few rows.
pub fn merged<T: Copy, K: Ord>(blocks: Vec<Vec<T>>, key: impl Fn(&T) -> K) -> impl Iterator<Item = T> {
    let heads = blocks.iter().enumerate().filter_map(|(index, block)| Some(Reverse((key(block.first()?), index))));
    let (heads, blocks) = (heads.collect(), blocks.into_iter().map(Vec::into_iter).collect());
    Merge { blocks, heads, current: (0, IntoIter::default()), left_in_run: 0, key }
}

struct Merge<T, K, F> {
    blocks: Vec<IntoIter<T>>,
    /// The first key of each block that has rows left, but for the current one.
    heads: BinaryHeap<Reverse<(K, usize)>>,
    /// The block that is being read, with the index in `blocks` from which it was taken.
    current: (usize, IntoIter<T>),
    left_in_run: usize,
    key: F,
}

impl<T, K: Ord, F: Fn(&T) -> K> Merge<T, K, F> {
    #[inline(never)]
    fn start_run(&mut self) -> Option<()> {
        let (index, rows) = std::mem::take(&mut self.current);
        if let Some(first) = rows.as_slice().first() {
            self.heads.push(Reverse(((self.key)(first), index)));
            self.blocks[index] = rows;
        }
        let Reverse((_, index)) = self.heads.pop()?;
        self.current = (index, std::mem::take(&mut self.blocks[index]));
        let in_run = |row: &&T| self.heads.peek().is_none_or(|Reverse((next, _))| (self.key)(row) <= *next);
        let rows = self.current.1.as_slice();
        // Doubling keeps a short run cheap.
        let past = (0..usize::BITS).map(|power| 1 << power).find(|&at| !rows.get(at).as_ref().is_some_and(in_run))?;
        self.left_in_run = rows[..past.min(rows.len())].partition_point(|row| in_run(&row));
        Some(())
    }
}

impl<T: Copy, K: Ord, F: Fn(&T) -> K> Iterator for Merge<T, K, F> {
    type Item = T;

    #[inline(always)]
    fn next(&mut self) -> Option<T> {
        if self.left_in_run == 0 {
            self.start_run()?;
        }
        self.left_in_run -= 1;
        self.current.1.next()
    }

    fn fold<B, G: FnMut(B, T) -> B>(mut self, mut sum: B, mut step: G) -> B {
        while self.left_in_run > 0 || self.start_run().is_some() {
            let count = std::mem::take(&mut self.left_in_run);
            sum = Batch(self.current.1.as_slice()[..count].iter().copied()).fold(sum, &mut step);
            self.current.1.nth(count - 1);
        }
        sum
    }
}

/// Tracers write a span when it ends, so each row is out of place only by the few that it holds. Insertion is several
/// times faster for that, and gives way to a general sort where it is not.
#[inline(never)]
pub fn sort_nearly_sorted<T: Copy, K: Ord>(rows: &mut [T], key: impl Fn(&T) -> K) {
    let mut moves_left = rows.len() * 12;
    for next in 1..rows.len() {
        let (row, mut gap) = (rows[next], next);
        while gap > 0 && key(&row) < key(&rows[gap - 1]) {
            (rows[gap], gap) = (rows[gap - 1], gap - 1);
        }
        rows[gap] = row;
        match moves_left.checked_sub(next - gap) {
            Some(left) => moves_left = left,
            None => return rows.sort_unstable_by_key(key),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn agrees_with_one_sort_of_all_rows(blocks in vec((0..200u32, vec(0..100u32, 0..90)), 0..6), stepped in 0..300usize) {
            let shifted = |(base, rows): (u32, Vec<u32>)| rows.iter().map(|row| base + row).collect();
            let blocks: Vec<Vec<_>> = blocks.into_iter().map(shifted).collect();
            let mut expected = blocks.concat();
            expected.sort_unstable();
            let mut rows = super::sorted(blocks, |&row| row);
            let mut found: Vec<_> = std::iter::from_fn(|| rows.next()).take(stepped).collect();
            rows.for_each(|row| found.push(row));
            prop_assert_eq!(found, expected);
        }
    }
}
