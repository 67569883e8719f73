//! A report as text, Markdown, HTML, CSV or JSON. In each of them, text from a trace stays text.

mod csv;
mod html;
mod markdown;
mod text;

use std::borrow::Cow;
use std::io::{self, Write};

pub use csv::{cells, csv};
pub use html::html;
pub use markdown::Markdown;
pub use text::Text;

use crate::{Block, Finding, Layout, Report, Section, Table, grouped};

/// How many rows of a table a report has in text and Markdown, unless the user says.
pub const USUAL_ROWS: usize = 20;
/// How many rows of a table a report has in HTML, where a table scrolls.
pub const USUAL_HTML_ROWS: usize = 1000;

/// Writes the whole report as one line of JSON.
pub fn json(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer(&mut *out, report)?;
    writeln!(out)
}

/// A way to write a report for people. Charts and controls are left to the page.
pub trait Style {
    /// A heading. Level 1 is the report's, 2 a section's and 3 a table's.
    fn heading(&self, level: usize, text: &str, out: &mut dyn Write) -> io::Result<()>;

    /// Makes text safe to write.
    fn escape<'a>(&self, text: &'a str) -> Cow<'a, str>;

    /// The header and the first `max_rows` rows.
    fn rows(&self, table: &Table, max_rows: usize, out: &mut dyn Write) -> io::Result<()>;

    /// Makes text safe to write, and stresses it where the style can.
    fn strong(&self, text: &str) -> String;

    /// Writes each finding as its title, its evidence and its next step.
    fn findings(&self, findings: &[Finding], out: &mut dyn Write) -> io::Result<()> {
        for finding in findings {
            let title = Some(finding.headline()).filter(|title| !title.is_empty());
            let lines = title.map(|title| self.strong(&title)).into_iter().chain([self.escape(&finding.text).into()]);
            let advice = finding.advice.iter().map(|advice| format!("What to do: {}", self.escape(advice)));
            writeln!(out, "- {}\n", lines.chain(advice).collect::<Vec<_>>().join("\n  "))?;
        }
        Ok(())
    }

    /// Writes a report, with at most `max_rows` rows of each table.
    fn report(&self, report: &Report, max_rows: usize, out: &mut dyn Write) -> io::Result<()> {
        self.heading(1, &report.title(), out)?;
        report.subtitles().iter().try_for_each(|line| writeln!(out, "{}\n", self.escape(line)))?;
        if !report.findings.is_empty() {
            self.heading(2, "Summary", out)?;
            self.findings(&report.findings, out)?;
        }
        for section in &report.sections {
            if section.id != Section::SUMMARY || report.findings.is_empty() {
                self.heading(2, &section.title, out)?;
            }
            for block in &section.blocks {
                match block {
                    Block::Table(table) if table.row_count() > 0 => {
                        self.heading(3, &format!("{} ({})", table.title, table.id), out)?;
                        if !table.description.is_empty() {
                            writeln!(out, "{}\n", self.escape(&table.description))?;
                        }
                        self.table(table, max_rows, out)?;
                        writeln!(out)?;
                    }
                    Block::Note(note) if note.link.is_none() => writeln!(out, "{}\n", self.escape(&note.text))?,
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// Writes at most `max_rows` rows of a table, and says how many more there are.
    fn table(&self, table: &Table, max_rows: usize, out: &mut dyn Write) -> io::Result<()> {
        if table.layout == Layout::Figures && table.row_count() > 0 {
            return table.shown_columns().try_for_each(|(index, column)| {
                writeln!(out, "- {}: {}", self.escape(&column.title), self.escape(&table.format(0, index)))
            });
        }
        self.rows(table, max_rows, out)?;
        match table.row_count().saturating_sub(max_rows) {
            0 => Ok(()),
            more => writeln!(out, "\n… and {} more{}.", grouped(more as i64), self.where_rows_are(table)),
        }
    }

    /// The clause that says where to find the rows that were left out.
    fn where_rows_are(&self, _: &Table) -> String {
        ", which the report as JSON has".to_owned()
    }

    /// Writes only the titles, tables and notes of some sections, as a replaced tool does.
    fn bare_tables(&self, sections: &[Section], out: &mut dyn Write) -> io::Result<()> {
        let heading = |level, title: &str, out: &mut dyn Write| {
            if title.is_empty() { Ok(()) } else { self.heading(level, title, out) }
        };
        for section in sections {
            heading(2, &section.title, out)?;
            for block in &section.blocks {
                match block {
                    Block::Table(table) => {
                        heading(3, &table.title, out).and_then(|()| self.rows(table, usize::MAX, out))?
                    }
                    Block::Note(note) => writeln!(out, "{}", self.escape(&note.text))?,
                    _ => {}
                }
                writeln!(out)?;
            }
        }
        Ok(())
    }
}

/// Shortens very long text, because a report repeats a name many times. JSON and CSV keep the text whole.
pub(crate) fn bounded(text: &str) -> Cow<'_, str> {
    const MAX_CHARACTERS: usize = 4000;
    if text.len() > MAX_CHARACTERS { crate::shortened(text, MAX_CHARACTERS).into() } else { text.into() }
}

/// Spells out control characters, so that text cannot move a terminal's cursor, change its colours or reorder a line.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_control = |c: char| {
        c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    if !text.contains(is_control) {
        return Cow::Borrowed(text);
    }
    text.chars().map(|c| if is_control(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}
