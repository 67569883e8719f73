//! The forms in which a table or a report leaves the page.

use std::io::{self, Write};

use tracedrop_report::render::{self, Markdown, Style};
use tracedrop_report::{Report, RowOrder, Table};

/// A form of a table.
#[derive(Clone, Copy, Debug)]
pub enum TableForm {
    /// Rounded, for a ticket, with at most this many rows.
    Markdown(usize),
    /// Raw, for a spreadsheet's clipboard.
    Cells,
    /// Raw, for a file.
    Csv,
}

/// A form of a whole report.
#[derive(Clone, Copy, Debug)]
pub enum ReportForm {
    /// A page with the charts.
    Html,
    /// Text to paste into a ticket.
    Markdown,
    /// All rows, which tracedrop can open again.
    Json,
}

impl TableForm {
    pub(super) fn write(self, table: &Table, order: &RowOrder, out: &mut dyn Write) -> io::Result<()> {
        match self {
            TableForm::Markdown(rows) => Markdown.rows(&order.apply(table, rows), rows, out),
            TableForm::Cells => render::cells(&order.apply(table, usize::MAX), out),
            TableForm::Csv => render::csv(&order.apply(table, usize::MAX), out),
        }
    }
}

impl ReportForm {
    /// In UTF-8.
    pub fn write(self, report: &Report) -> io::Result<Vec<u8>> {
        let mut text = Vec::new();
        match self {
            ReportForm::Html => render::html(report, render::USUAL_HTML_ROWS, &mut text)?,
            ReportForm::Markdown => Markdown.report(report, render::USUAL_ROWS, &mut text)?,
            ReportForm::Json => render::json(report, &mut text)?,
        }
        Ok(text)
    }
}
