//! The forms in which a table leaves the page.

use std::io;

use tracedrop_report::Table;
use tracedrop_report::render::{self, Markdown, Style};
use tracedrop_report::view::RowOrder;

/// A form of a table.
#[derive(Clone, Copy, Debug)]
pub enum Export {
    /// Rounded, for a ticket, with at most this many rows.
    Markdown(usize),
    /// Raw, for a spreadsheet's clipboard.
    Cells,
    /// Raw, for a file.
    Csv,
}

impl Export {
    pub(crate) fn write(self, table: &Table, order: &RowOrder) -> io::Result<Vec<u8>> {
        let mut text = Vec::new();
        match self {
            Export::Markdown(rows) => Markdown.rows(&order.apply(table, rows), rows, &mut text)?,
            Export::Cells => render::cells(&order.apply(table, usize::MAX), &mut text)?,
            Export::Csv => render::csv(&order.apply(table, usize::MAX), &mut text)?,
        }
        Ok(text)
    }
}
