//! `--format`.

use std::io::{self, IsTerminal, Write};

use tracedrop_report::render::{self, Markdown, Style, Text};
use tracedrop_report::{Block, Report};

use crate::failure::Failure;

#[derive(clap::Args)]
pub struct Output {
    /// How to print
    #[arg(long, value_enum, default_value_t = Format::Text)]
    pub format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Markdown,
    Json,
    Csv,
}

impl Output {
    pub fn style(&self) -> Box<dyn Style> {
        let has_color = io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        if self.format == Format::Markdown { Box::new(Markdown) } else { Box::new(Text { has_color }) }
    }

    /// Writes every table whole, under its own title and with nothing around it.
    pub fn write_document(&self, report: &Report, out: &mut dyn Write) -> Result<(), Failure> {
        let style = self.style();
        match self.format {
            Format::Json => return Ok(render::json(report, out)?),
            Format::Csv => {
                return Ok(report
                    .tables()
                    .try_for_each(|table| render::csv(table, out).and_then(|()| writeln!(out)))?);
            }
            Format::Text | Format::Markdown => {}
        }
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
}
