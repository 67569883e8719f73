//! A list whose rows take a few bytes each. Fresh memory costs a browser more time than packing does.

use std::borrow::Borrow;
use std::marker::PhantomData;
use std::ops::Range;

use super::batch::Batch;
use super::later_memory::LaterMemory;
use super::packed_block::{Fields, PackedBlock};

/// Few enough that the rows of a block are alike, and that a wide block stays in the processor's cache.
const BLOCK_ROWS: usize = 512;

/// A row that can be taken apart into `N` integers. Neighbouring rows should have similar integers.
pub trait Packable<const N: usize>: Copy {
    /// The row's integers.
    fn to_fields(self) -> [i64; N];

    /// The row with these integers.
    fn from_fields(fields: Fields<'_, N>) -> Self;

    /// The row's part of [`crate::memory_needed_later`].
    #[inline(always)]
    fn later_bytes(self) -> usize {
        0
    }
}

impl<const N: usize> Packable<N> for [i64; N] {
    #[inline(always)]
    fn to_fields(self) -> [i64; N] {
        self
    }

    #[inline(always)]
    fn from_fields(fields: Fields<'_, N>) -> Self {
        std::array::from_fn(|position| fields.get(position))
    }
}

/// Rows in packed blocks. Invariant: every block but the last is full.
#[derive(Debug)]
pub struct PackedColumn<T, const N: usize> {
    blocks: Vec<PackedBlock<N>>,
    rows: usize,
    /// The number of rows at which the last block must be given more room.
    capacity: usize,
    later_memory: LaterMemory,
    row: PhantomData<T>,
}

impl<T, const N: usize> Default for PackedColumn<T, N> {
    fn default() -> Self {
        PackedColumn {
            blocks: Vec::new(),
            rows: 0,
            capacity: 0,
            later_memory: LaterMemory::default(),
            row: PhantomData,
        }
    }
}

impl<T: Packable<N>, const N: usize> PackedColumn<T, N> {
    /// Appends a row.
    #[inline(always)]
    pub fn push(&mut self, row: T) {
        if self.rows == self.capacity {
            self.make_room();
        }
        self.blocks[self.rows / BLOCK_ROWS].push(row.to_fields());
        self.rows += 1;
        self.later_memory.unpublished += row.later_bytes();
    }

    /// The block before the last stays wide, since readers amend their latest rows.
    #[cold]
    fn make_room(&mut self) {
        self.later_memory.publish();
        let (last, used) = (self.rows / BLOCK_ROWS, self.rows % BLOCK_ROWS);
        if used == 0 {
            let spare = last.checked_sub(2).map_or(Vec::new(), |older| self.blocks[older].pack());
            self.blocks.reserve_exact(usize::from(last == 0));
            self.blocks.push(PackedBlock::wide(spare));
        }
        // The first block grows by doubling, so that 100,000 short columns stay small.
        let room = if last == 0 { (2 * used).clamp(4, BLOCK_ROWS) } else { BLOCK_ROWS };
        self.blocks[last].widen(room);
        self.capacity = last * BLOCK_ROWS + room;
    }

    /// The number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        self.rows
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    /// The row at a position, which must exist.
    #[inline(always)]
    pub fn get(&self, row: usize) -> T {
        assert!(row < self.rows, "the row exists");
        T::from_fields(self.blocks[row / BLOCK_ROWS].row(row % BLOCK_ROWS))
    }

    /// Does as [`slice::partition_point`] does.
    pub fn partition_point(&self, is_before: impl Fn(T) -> bool) -> usize {
        let blocks = self.blocks.partition_point(|block| is_before(T::from_fields(block.row(0))));
        let first = blocks.saturating_sub(1) * BLOCK_ROWS;
        (first..self.rows).find(|&row| !is_before(self.get(row))).unwrap_or(self.rows)
    }

    /// Changes a row. A block stays wide once an old row of it has changed, so this is meant for the latest rows.
    #[inline]
    pub fn update(&mut self, row: usize, change: impl FnOnce(&mut T)) {
        let mut value = self.get(row);
        change(&mut value);
        self.blocks[row / BLOCK_ROWS].set(row % BLOCK_ROWS, value.to_fields());
    }

    /// Every row, in order. Prefer `for_each` on this to a `for` loop: it reads only the fields that are used.
    #[inline]
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = T> + Clone {
        self.blocks.iter().flat_map(|block| Batch(BlockRows { rows: 0..block.len(), block, row: PhantomData }))
    }

    /// Gives up the rows, freeing each block once it has been read.
    pub fn into_rows(self) -> impl Iterator<Item = T> {
        self.blocks.into_iter().flat_map(|block| Batch(BlockRows { rows: 0..block.len(), block, row: PhantomData }))
    }

    /// Keeps only the rows that `keep` accepts, as it leaves them.
    pub(crate) fn retain_mut(&mut self, mut keep: impl FnMut(&mut T) -> bool) {
        let rows = std::mem::take(self).into_rows();
        self.extend(rows.filter_map(|mut row| keep(&mut row).then_some(row)));
    }

    /// Changes every row.
    pub fn update_all(&mut self, mut change: impl FnMut(&mut T)) {
        self.retain_mut(|row| (change(row), true).1);
    }

    /// Adds `amount` to the field at this position in every row, without visiting the rows of packed blocks.
    pub(crate) fn add_to_field(&mut self, field: usize, amount: i64) {
        self.blocks.iter_mut().for_each(|block| block.add_to_field(field, amount));
    }

    /// Packs the latest rows too, for a column that is not likely to grow.
    pub fn shrink_to_fit(&mut self) {
        self.blocks.iter_mut().rev().take(2).for_each(|block| drop(block.pack()));
        self.capacity = self.rows;
        self.later_memory.publish();
    }
}

/// The rows of one block. Its steps are always inlined, so that a loop leaves out the fields that it does not use.
#[derive(Clone)]
struct BlockRows<B, T, const N: usize> {
    block: B,
    rows: Range<usize>,
    row: PhantomData<T>,
}

impl<B: Borrow<PackedBlock<N>>, T: Packable<N>, const N: usize> Iterator for BlockRows<B, T, N> {
    type Item = T;

    #[inline(always)]
    fn next(&mut self) -> Option<T> {
        Some(T::from_fields(self.block.borrow().row(self.rows.next()?)))
    }
}

impl<B: Borrow<PackedBlock<N>>, T: Packable<N>, const N: usize> DoubleEndedIterator for BlockRows<B, T, N> {
    #[inline(always)]
    fn next_back(&mut self) -> Option<T> {
        Some(T::from_fields(self.block.borrow().row(self.rows.next_back()?)))
    }
}

impl<T: Packable<N>, const N: usize> Extend<T> for PackedColumn<T, N> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, rows: I) {
        rows.into_iter().for_each(|row| self.push(row));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[derive(Clone, Debug)]
    enum Change {
        /// A number of rows, whose first field varies in some bits around a value.
        Push(usize, i64, u32, u32),
        Set(prop::sample::Index, i64),
        Add(i64),
        Shrink,
    }

    fn change() -> impl Strategy<Value = Change> {
        let count = prop_oneof![0..700usize, Just(BLOCK_ROWS)];
        prop_oneof![
            (count, any::<i64>(), 0..64u32, 0..64u32).prop_map(|(count, base, a, b)| Change::Push(count, base, a, b)),
            (any::<prop::sample::Index>(), any::<i64>()).prop_map(|(row, value)| Change::Set(row, value)),
            (-1000..1000i64).prop_map(Change::Add),
            Just(Change::Shrink),
        ]
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn agrees_with_a_vec(changes in prop::collection::vec(change(), 0..12)) {
            let (mut column, mut expected) = (PackedColumn::<[i64; 3], 3>::default(), Vec::new());
            for change in changes {
                match change {
                    Change::Push(count, base, right, left) => {
                        let varying = |n: i64| n.wrapping_mul(0x1e37_79b9_7f4a_7c15) >> right << left;
                        let rows = (0..count as i64).map(|n| [base.wrapping_add(varying(n)), base, n]);
                        column.extend(rows.clone());
                        expected.extend(rows);
                    }
                    Change::Set(row, value) if !expected.is_empty() => {
                        let row = row.index(expected.len());
                        column.update(row, |fields| fields[1] = value);
                        expected[row][1] = value;
                    }
                    Change::Add(amount) => {
                        column.add_to_field(2, amount);
                        expected.iter_mut().for_each(|row| row[2] += amount);
                    }
                    _ => column.shrink_to_fit(),
                }
            }
            prop_assert_eq!((column.len(), column.is_empty()), (expected.len(), expected.is_empty()));
            prop_assert!((0..expected.len()).all(|row| column.get(row) == expected[row]));
            prop_assert!(column.iter().rev().eq(expected.iter().rev().copied()));
            prop_assert!(column.into_rows().eq(expected));
        }
    }

    #[test]
    fn finds_the_first_row_that_is_not_before_a_value() {
        let (mut column, rows) = (PackedColumn::default(), 2 * BLOCK_ROWS + 3);
        assert_eq!(column.partition_point(|_| true), 0);
        column.extend((0..rows as i64).map(|n| [n]));
        assert!((0..=rows).all(|row| column.partition_point(|[n]| n < row as i64) == row));
    }

    #[test]
    fn a_field_takes_only_the_bytes_in_which_its_values_differ() {
        let mut column = PackedColumn::default();
        // Whole mebibytes below 256 take one byte, a constant takes none, and 512 steps of 8 take two.
        column.extend((0..4 * BLOCK_ROWS as i64).map(|n| [(n % 256) << 20, -7, (1 << 60) + 8 * n]));
        assert_eq!(column.blocks[0].row_bytes(), 3);
    }
}
