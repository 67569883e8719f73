//! A list that grows in blocks. A doubling `Vec` needs both copies at once, and wasm never gives memory back.

use std::ops::{Index, IndexMut, Range};

use super::batch::Batch;

/// Few enough that glibc uses a freed block again, where it would give a larger one back to the system.
const BLOCK_ROWS: usize = 1 << 11;

/// Rows in blocks. Invariant: every block but the last is full.
#[derive(Clone, Debug)]
pub struct Column<T> {
    full: Vec<Vec<T>>,
    last: Vec<T>,
}

impl<T> Default for Column<T> {
    fn default() -> Self {
        Column { full: Vec::new(), last: Vec::new() }
    }
}

impl<T> Column<T> {
    /// Appends a row.
    #[inline(always)]
    pub fn push(&mut self, row: T) {
        if self.is_at_block_end() {
            self.start_block();
        }
        self.last.push(row);
    }

    #[inline]
    pub(crate) fn is_at_block_end(&self) -> bool {
        self.last.len() == BLOCK_ROWS
    }

    pub(crate) fn last_block(&self) -> &[T] {
        &self.last
    }

    pub(crate) fn last_block_mut(&mut self) -> &mut [T] {
        &mut self.last
    }

    /// The first block grows by doubling, so that 100,000 short columns stay small. Later ones come whole.
    #[cold]
    fn start_block(&mut self) {
        self.full.push(std::mem::replace(&mut self.last, Vec::with_capacity(BLOCK_ROWS)));
    }

    /// The number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        self.full.len() * BLOCK_ROWS + self.last.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.last.is_empty()
    }

    /// Every row, in order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &T> + Clone {
        self.full.iter().chain([&self.last]).flat_map(|block| Batch(block.iter()))
    }

    /// Every row, in order, to change.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.full.iter_mut().chain([&mut self.last]).flat_map(|block| Batch(block.iter_mut()))
    }

    /// The rows in `rows`, as the slices that they lie in, each with the index of its first row.
    pub fn slices(&self, rows: Range<usize>) -> impl Iterator<Item = (usize, &[T])> {
        (rows.start / BLOCK_ROWS..rows.end.div_ceil(BLOCK_ROWS)).map(move |number| {
            let base = number * BLOCK_ROWS;
            let (first, end) = (rows.start.max(base), rows.end.min(base + BLOCK_ROWS));
            (first, &self.block(number)[first - base..end - base])
        })
    }

    /// The rows in `rows`, to change.
    pub(crate) fn range_mut(&mut self, rows: Range<usize>) -> impl Iterator<Item = &mut T> {
        let first_block = rows.start / BLOCK_ROWS;
        let blocks = self.full.iter_mut().skip(first_block).chain([&mut self.last]);
        blocks.zip((first_block * BLOCK_ROWS..rows.end).step_by(BLOCK_ROWS)).flat_map(move |(block, base)| {
            Batch(block[rows.start.saturating_sub(base)..BLOCK_ROWS.min(rows.end - base)].iter_mut())
        })
    }

    #[inline]
    fn block(&self, number: usize) -> &[T] {
        self.full.get(number).unwrap_or(&self.last)
    }

    /// Keeps only the rows that `keep` accepts, in order.
    pub(crate) fn retain_mut(&mut self, mut keep: impl FnMut(&mut T) -> bool) {
        let rows = std::mem::take(self).into_rows();
        self.extend(rows.filter_map(|mut row| keep(&mut row).then_some(row)));
    }

    /// Frees the blocks that lie wholly before the row `end`. Their rows must not be read again.
    pub(crate) fn free_before(&mut self, end: usize) {
        let unfreed = self.full[..end / BLOCK_ROWS].iter_mut().rev().take_while(|block| !block.is_empty());
        unfreed.for_each(|block| *block = Vec::new());
    }

    /// Gives up the blocks, so that each can be freed as soon as it has been read.
    pub fn into_blocks(self) -> impl Iterator<Item = Vec<T>> {
        self.full.into_iter().chain([self.last]).filter(|block| !block.is_empty())
    }

    /// Gives up the rows, freeing each block once it has been read.
    pub fn into_rows(self) -> impl Iterator<Item = T> {
        self.into_blocks().flat_map(|block| Batch(block.into_iter()))
    }
}

impl<T> Index<usize> for Column<T> {
    type Output = T;

    #[inline]
    fn index(&self, row: usize) -> &T {
        match self.full.get(row / BLOCK_ROWS) {
            Some(block) => &block[row % BLOCK_ROWS],
            None => &self.last[row - self.full.len() * BLOCK_ROWS],
        }
    }
}

impl<T> IndexMut<usize> for Column<T> {
    #[inline]
    fn index_mut(&mut self, row: usize) -> &mut T {
        let in_full_blocks = self.full.len() * BLOCK_ROWS;
        match self.full.get_mut(row / BLOCK_ROWS) {
            Some(block) => &mut block[row % BLOCK_ROWS],
            None => &mut self.last[row - in_full_blocks],
        }
    }
}

impl<T> Extend<T> for Column<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, rows: I) {
        rows.into_iter().for_each(|row| self.push(row));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_like_a_vec_across_block_edges() {
        for len in [0, 1, BLOCK_ROWS, BLOCK_ROWS + 1, 3 * BLOCK_ROWS - 1] {
            let mut column = Column::default();
            column.extend(0..len);
            assert_eq!((column.len(), column.is_empty()), (len, len == 0));
            assert!((0..len).all(|row| column[row] == row));
            for rows in [0..len, len / 2..len, len / 3..len / 2, len..len] {
                assert!(
                    column.slices(rows.clone()).all(|(first, slice)| slice.first().is_none_or(|&row| row == first))
                );
                assert!(column.range_mut(rows.clone()).map(|row| *row).eq(rows.clone()));
                assert!(column.slices(rows.clone()).flat_map(|(_, slice)| slice).copied().eq(rows));
            }
            assert!(column.into_rows().eq(0..len));
        }
    }
}
