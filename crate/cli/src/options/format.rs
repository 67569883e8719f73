//! `--format`, and where the output goes.

use std::io::{self, Write};
use std::path::PathBuf;

use tracedrop_report::render::{self, Markdown, Style, Text};
use tracedrop_report::{Block, Report};

use crate::failure::Failure;
use crate::output::destination::Destination;

#[derive(clap::Args)]
pub struct Output {
    /// How to print [default: by the ending of --output, or else text]
    #[arg(long, value_enum)]
    format: Option<Format>,
    #[command(flatten)]
    pub destination: Destination,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Markdown,
    Json,
    Csv,
    Html,
}

impl Output {
    /// Refuses an output that is an input, or whose ending promises what it will not hold.
    pub fn check(&self, inputs: &[PathBuf]) -> Result<(), Failure> {
        match (self.format, self.destination.extension().as_deref()) {
            (None, Some(ending @ ("pdf" | "png" | "svg" | "xlsx" | "parquet" | "gz" | "zip"))) => Err(Failure::Usage(
                format!("A report cannot be written as .{ending}; end the name with .html, .md, .json, .csv or .txt."),
            )),
            _ => self.destination.check(inputs),
        }
    }

    pub fn format(&self) -> Format {
        self.format.unwrap_or_else(|| match self.destination.extension().as_deref() {
            Some("md") => Format::Markdown,
            Some("json") => Format::Json,
            Some("csv") => Format::Csv,
            Some("html" | "htm") => Format::Html,
            _ => Format::Text,
        })
    }

    pub fn style(&self) -> Box<dyn Style> {
        let has_color = self.destination.takes_color();
        if self.format() == Format::Markdown { Box::new(Markdown) } else { Box::new(Text { has_color }) }
    }

    /// Writes every table whole.
    pub fn write_document(&self, report: &Report) -> Result<(), Failure> {
        self.destination.write(|out| match self.format() {
            Format::Json => render::json(report, out),
            Format::Html => render::html(report, usize::MAX, out),
            Format::Csv => report.tables().try_for_each(|table| render::csv(table, out).and_then(|()| writeln!(out))),
            Format::Text | Format::Markdown => bare_tables(report, &*self.style(), out),
        })
    }
}

/// Writes only the titles, tables and notes of a report, as a replaced tool does.
fn bare_tables(report: &Report, style: &dyn Style, out: &mut dyn Write) -> io::Result<()> {
    let heading = |level, title: &str, out: &mut dyn Write| {
        if title.is_empty() { Ok(()) } else { style.heading(level, title, out) }
    };
    for section in &report.sections {
        heading(2, &section.title, out)?;
        for block in &section.blocks {
            match block {
                Block::Table(table) => {
                    heading(3, &table.title, out).and_then(|()| style.rows(table, usize::MAX, out))?
                }
                Block::Note(note) => writeln!(out, "{}", style.escape(&note.text))?,
                _ => {}
            }
            writeln!(out)?;
        }
    }
    Ok(())
}
