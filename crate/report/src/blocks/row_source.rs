//! Rows that are made when they are looked at, for a table with a row per event.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::{Block, Cell, Report, Table, grouped};

/// Makes the rows of a table.
pub trait RowSource: Send + Sync {
    /// The number of rows.
    fn row_count(&self) -> usize;

    /// Some neighbouring cells of a row.
    fn cells(&self, row: usize, columns: Range<usize>) -> Vec<Cell>;

    /// What a row is sorted by in a column. A number can stand for a text, which takes less memory.
    fn sort_key(&self, row: usize, column: usize) -> Cell {
        self.cells(row, column..column + 1).swap_remove(0)
    }
}

impl fmt::Debug for dyn RowSource {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} rows on demand", self.row_count())
    }
}

/// Some rows of another source, in any order.
pub(crate) struct Picked(pub Arc<dyn RowSource>, pub Vec<u32>);

impl RowSource for Picked {
    fn row_count(&self) -> usize {
        self.1.len()
    }

    fn cells(&self, row: usize, columns: Range<usize>) -> Vec<Cell> {
        self.0.cells(self.1[row] as usize, columns)
    }
}

impl Table {
    /// The number of rows, whether they are held or made on demand.
    pub fn row_count(&self) -> usize {
        self.row_source.as_ref().map_or(self.rows.len(), |source| source.row_count())
    }

    /// A row, whether it is held or made on demand.
    pub fn row(&self, row: usize) -> Cow<'_, [Cell]> {
        match &self.row_source {
            Some(source) => source.cells(row, 0..self.columns.len()).into(),
            None => self.rows[row][..].into(),
        }
    }

    pub(crate) fn sort_key(&self, row: usize, column: usize) -> Cell {
        self.row_source.as_ref().map_or_else(|| self.rows[row][column].clone(), |source| source.sort_key(row, column))
    }
}

impl Report {
    /// How many rows are still to be made.
    pub fn rows_on_demand(&self) -> usize {
        self.tables().filter_map(|table| table.row_source.as_ref()).map(|source| source.row_count()).sum()
    }

    /// Makes the rows that were left for later, up to `max_rows` in all. A section that lacks rows then says so.
    pub fn make_rows(&mut self, max_rows: usize) {
        let mut room = max_rows;
        for section in &mut self.sections {
            let mut is_cut = false;
            for block in &mut section.blocks {
                if let Block::Table(table) = block
                    && let Some(source) = table.row_source.take()
                {
                    let count = source.row_count().min(room);
                    table.rows = (0..count).map(|row| source.cells(row, 0..table.columns.len())).collect();
                    (room, is_cut) = (room - count, is_cut || count < source.row_count());
                }
            }
            let warning = || {
                Block::warning(format!(
                    "These tables are partial: they end after {} rows, since the tab has no memory for a larger \
                     report. Save each table as CSV, or use the tracedrop command. The other sections are whole.",
                    grouped(max_rows as i64)
                ))
            };
            section.blocks.splice(..0, is_cut.then(warning));
        }
    }
}
