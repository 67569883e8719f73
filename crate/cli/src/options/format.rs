//! `--format`, and where the output goes.

use std::path::PathBuf;

use tracedrop_report::Report;
use tracedrop_report::render::{self, Markdown, Style, Text};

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
            Format::Text | Format::Markdown => self.style().bare_tables(&report.sections, out),
        })
    }
}
