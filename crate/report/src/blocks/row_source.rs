//! Rows that are made when they are looked at, for a table with a row per event.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use serde::ser::{Serialize, SerializeStruct, Serializer};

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

/// Writes the rows one at a time, so that those made on demand are never all held.
impl Serialize for Table {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Table { id, title, description, layout, columns, sort, marked, rows: _, row_source: _, rows_in_view: _ } =
            self;
        let mut fields = serializer.serialize_struct("Table", 7 + usize::from(!marked.is_empty()))?;
        fields.serialize_field("id", id)?;
        fields.serialize_field("title", title)?;
        fields.serialize_field("description", description)?;
        fields.serialize_field("layout", layout)?;
        fields.serialize_field("columns", columns)?;
        fields.serialize_field("sort", sort)?;
        fields.serialize_field("rows", &AllRows(self))?;
        if !marked.is_empty() {
            fields.serialize_field("marked", marked)?;
        }
        fields.end()
    }
}

struct AllRows<'a>(&'a Table);

impl Serialize for AllRows<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq((0..self.0.row_count()).map(|row| self.0.row(row)))
    }
}

impl Report {
    /// How many rows are still to be made.
    pub fn rows_on_demand(&self) -> usize {
        self.tables().filter_map(|table| table.row_source.as_ref()).map(|source| source.row_count()).sum()
    }

    /// Makes the rows that were left for later.
    pub fn make_rows(&mut self) {
        for block in self.sections.iter_mut().flat_map(|section| &mut section.blocks) {
            if let Block::Table(table) = block
                && let Some(source) = table.row_source.take()
            {
                table.rows = (0..source.row_count()).map(|row| source.cells(row, 0..table.columns.len())).collect();
            }
        }
    }

    /// Keeps at most `max_rows` of the rows that are still to be made. A section that lacks rows then says so.
    pub fn limit_rows_on_demand(&mut self, max_rows: usize) {
        let mut room = max_rows;
        for section in &mut self.sections {
            let mut is_cut = false;
            for block in &mut section.blocks {
                if let Block::Table(table) = block
                    && let Some(source) = table.row_source.take()
                {
                    let count = source.row_count().min(room);
                    (room, is_cut) = (room - count, is_cut || count < source.row_count());
                    table.row_source = Some(Arc::new(Picked(source, (0..count as u32).collect())));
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
