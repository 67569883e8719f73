//! CSV with raw values, safe to open in a spreadsheet.

use std::io::{self, Write};

use super::printable;
use crate::{Cell, Column, Table, Unit};

/// Writes a table with its column ids as the header. The ids of times and sizes gain their unit.
pub fn csv(table: &Table, out: &mut dyn Write) -> io::Result<()> {
    separated(table, ",", out)
}

/// Writes a table with tabs between its fields, as a spreadsheet takes it from the clipboard.
pub fn cells(table: &Table, out: &mut dyn Write) -> io::Result<()> {
    separated(table, "\t", out)
}

fn separated(table: &Table, separator: &str, out: &mut dyn Write) -> io::Result<()> {
    let mut line = |fields: Vec<String>| writeln!(out, "{}", fields.join(separator));
    line(table.columns.iter().map(header).collect())?;
    (0..table.row_count()).try_for_each(|row| line(table.row(row).iter().map(field).collect()))
}

fn header(column: &Column) -> String {
    let unit = match column.unit {
        Unit::Ns => "_ns",
        Unit::Bytes if !column.id.ends_with("bytes") => "_bytes",
        Unit::PerSecond => "_per_s",
        Unit::BytesPerSecond => "_bytes_per_s",
        _ => "",
    };
    quoted(&format!("{}{unit}", column.id))
}

fn field(cell: &Cell) -> String {
    match cell {
        Cell::Null => String::new(),
        Cell::Integer(value) => value.to_string(),
        Cell::Float(value) => value.to_string(),
        Cell::Text(text) => quoted(text),
    }
}

/// A leading apostrophe keeps a spreadsheet from running the text as a formula.
fn quoted(text: &str) -> String {
    let is_formula = text.starts_with(['=', '+', '-', '@', '\t', '\r', '\n', '＝', '＋', '－', '＠']);
    // CSV can hold tabs and line ends. Other control characters would act on a terminal that shows the output.
    let kept_apart = |piece| {
        let body = str::strip_suffix(piece, ['\t', '\r', '\n']).unwrap_or(piece);
        printable(body).replace('"', "\"\"") + &piece[body.len()..]
    };
    let body: String = text.split_inclusive(['\t', '\r', '\n']).map(kept_apart).collect();
    format!("\"{}{body}\"", if is_formula { "'" } else { "" })
}
