//! Plain text in aligned columns, for a terminal.

use std::borrow::Cow;
use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::{Style, printable};
use crate::{Table, Unit, shortened};

/// Text in any column but the last is cut to this, so that one long name does not push all numbers off the screen.
const MAX_TEXT_WIDTH: usize = 72;

/// Plain text in aligned columns.
#[derive(Default)]
pub struct Text {
    /// Whether marked cells are also red, and the titles of findings are bold.
    pub has_color: bool,
}

impl Style for Text {
    fn heading(&self, level: usize, text: &str, out: &mut dyn Write) -> io::Result<()> {
        let text = printable(text);
        match level {
            2 => writeln!(out, "{text}\n{}", "=".repeat(text.width())),
            _ => writeln!(out, "{text}"),
        }
    }

    fn where_rows_are(&self, table: &Table) -> String {
        format!("; `--table {}` prints all", self.escape(&table.id))
    }

    fn escape<'a>(&self, text: &'a str) -> Cow<'a, str> {
        printable(text)
    }

    fn strong(&self, text: &str) -> String {
        if self.has_color { format!("\x1b[1m{}\x1b[0m", printable(text)) } else { printable(text).into_owned() }
    }

    fn rows(&self, table: &Table, max_rows: usize, out: &mut dyn Write) -> io::Result<()> {
        let last = table.shown_columns().count() - 1;
        let format = |row: usize| {
            let max_width = |position| if position == last { usize::MAX } else { MAX_TEXT_WIDTH };
            let cells = table.format_row(row).map(|text| text.replace('\u{a0}', " "));
            cells.enumerate().map(|(position, text)| shortened(&printable(&text), max_width(position))).collect()
        };
        let header = table.shown_columns().map(|(_, column)| printable(&column.title).into_owned()).collect::<Vec<_>>();
        let body = (0..table.row_count()).take(max_rows).map(format);
        let lines: Vec<Vec<String>> = [header].into_iter().chain(body).collect();
        let widths: Vec<_> =
            (0..=last).map(|index| lines.iter().map(|line| line[index].width()).max().unwrap_or(0)).collect();
        for (number, line) in lines.iter().enumerate() {
            let mut text = String::new();
            for ((cell, (index, column)), width) in line.iter().zip(table.shown_columns()).zip(&widths) {
                let padding = " ".repeat(width.saturating_sub(cell.width()).min(2 * MAX_TEXT_WIDTH));
                let is_red = self.has_color && number > 0 && table.marked.contains(&(number - 1, index));
                let cell = &if is_red { format!("\x1b[31m{cell}\x1b[0m") } else { cell.clone() };
                text.extend(if column.unit == Unit::Text { ["  ", cell, &padding] } else { ["  ", &padding, cell] });
            }
            writeln!(out, "{}", text.trim_end())?;
        }
        Ok(())
    }
}
