//! A list whose rows take a few bytes each. Fresh memory costs a browser more time than packing does.

use std::marker::PhantomData;

use super::batch::Batch;
use super::packed_block::PackedBlock;

/// Few enough that the rows of a block are alike, and that a wide block stays in the processor's cache.
const BLOCK_ROWS: usize = 512;

/// A row that can be taken apart into `N` integers. Neighbouring rows should have similar integers.
pub trait Packable<const N: usize>: Copy {
    /// The row's integers.
    fn to_fields(self) -> [i64; N];

    /// The row whose integers `field` gives by their positions.
    fn from_fields(field: impl Fn(usize) -> i64) -> Self;
}

impl<const N: usize> Packable<N> for [i64; N] {
    #[inline(always)]
    fn to_fields(self) -> [i64; N] {
        self
    }

    #[inline(always)]
    fn from_fields(field: impl Fn(usize) -> i64) -> Self {
        std::array::from_fn(field)
    }
}

/// Rows in packed blocks. Invariant: every block but the last is full.
#[derive(Clone, Debug)]
pub struct PackedColumn<T, const N: usize> {
    full: Vec<PackedBlock>,
    last: PackedBlock,
    /// How many rows `last` takes before it must be prepared again. A new column has allocated nothing.
    room: usize,
    row: PhantomData<T>,
}

impl<T, const N: usize> Default for PackedColumn<T, N> {
    fn default() -> Self {
        PackedColumn { full: Vec::new(), last: PackedBlock::default(), room: 0, row: PhantomData }
    }
}

impl<T: Packable<N>, const N: usize> PackedColumn<T, N> {
    /// Appends a row.
    #[inline]
    pub fn push(&mut self, row: T) {
        if self.room == 0 {
            self.room = make_room(&mut self.full, &mut self.last, N);
        }
        self.room -= 1;
        self.last.push(row.to_fields());
    }

    /// The number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        self.full.len() * BLOCK_ROWS + self.last.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.last.len() == 0
    }

    /// The row at a position, which must exist.
    #[inline(always)]
    pub fn get(&self, row: usize) -> T {
        assert!(row < self.len(), "the row exists");
        T::from_fields(self.full.get(row / BLOCK_ROWS).unwrap_or(&self.last).row(row % BLOCK_ROWS))
    }

    /// Changes a row. A block stays wide once an old row of it has changed, so this is meant for the latest rows.
    #[inline]
    pub fn update(&mut self, row: usize, change: impl FnOnce(&mut T)) {
        let mut value = self.get(row);
        change(&mut value);
        self.full.get_mut(row / BLOCK_ROWS).unwrap_or(&mut self.last).set(row % BLOCK_ROWS, value.to_fields());
    }

    /// Every row, in order. Prefer `for_each` on this to a `for` loop: it reads only the fields that are used.
    #[inline]
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = T> + Clone {
        let blocks = self.full.iter().chain([&self.last]);
        blocks.flat_map(|block| Batch((0..block.len()).map(move |row| T::from_fields(block.row(row)))))
    }

    /// Gives up the rows, freeing each block once it has been read.
    pub fn into_rows(self) -> impl Iterator<Item = T> {
        let blocks = self.full.into_iter().chain([self.last]);
        blocks.flat_map(|block| Batch((0..block.len()).map(move |row| T::from_fields(block.row(row)))))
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
        self.full.iter_mut().chain([&mut self.last]).for_each(|block| block.add_to_field(field, amount));
    }

    /// Packs the latest rows too, for a column that is not likely to grow.
    pub fn shrink_to_fit(&mut self) {
        self.full.last_mut().into_iter().chain([&mut self.last]).for_each(|block| drop(block.pack()));
        self.room = 0;
    }
}

/// Gives how many rows `last` then takes. The block before it stays wide, since readers amend their latest rows.
#[cold]
fn make_room(full: &mut Vec<PackedBlock>, last: &mut PackedBlock, fields: usize) -> usize {
    match last.len() {
        0 => *last = PackedBlock::wide(fields, PackedBlock::default()),
        BLOCK_ROWS => {
            let spare = full.last_mut().map(PackedBlock::pack).unwrap_or_default();
            full.push(std::mem::replace(last, PackedBlock::wide(fields, spare)));
        }
        _ => last.widen(),
    }
    BLOCK_ROWS - last.len()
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
    fn a_field_takes_only_the_bytes_in_which_its_values_differ() {
        let mut column = PackedColumn::default();
        // Whole mebibytes below 256 take one byte, a constant takes none, and 512 steps of 1,000 take two.
        column.extend((0..4 * BLOCK_ROWS as i64).map(|n| [(n % 256) << 20, -7, 1_700_000_000_000 + 1000 * n]));
        assert_eq!(column.full[0].bytes(), 3 * BLOCK_ROWS + 8);
    }
}
