//! Prints a report, or one table of it.

use std::io::Write;

use tracedrop_report::{Block, Report, Section, render};

use crate::failure::{Failure, warn_of_losses};
use crate::output::{Format, Output};

#[derive(clap::Args)]
pub struct Printing {
    #[command(flatten)]
    output: Output,
    /// Print only this table, with all its rows. Without it, CSV prints the main table
    #[arg(long, value_name = "ID")]
    table: Option<String>,
    /// The most rows of a table in text and Markdown [default: 20 in a report, 10 in a comparison, all with --table]
    #[arg(long, value_name = "COUNT")]
    rows: Option<usize>,
}

impl Printing {
    /// `main` is the table for CSV, where the report has it. Otherwise that is the first section's main table.
    pub fn print(&self, mut report: Report, main: &str, usual_rows: usize, out: &mut dyn Write) -> Result<(), Failure> {
        if let Some(id) = &self.table {
            keep_only_table(&mut report, id)?;
        }
        let style = self.output.style();
        let table = report.table(main).or_else(|| report.sections.iter().find_map(Section::main_table));
        match (self.output.format, table) {
            (Format::Json, _) => return Ok(render::json(&report, out)?),
            (Format::Csv, Some(table)) => render::csv(table, out)?,
            (Format::Csv, None) => return Err(Failure::Usage("That section has no table to print as CSV.".to_owned())),
            (_, Some(table)) if self.table.is_some() => style.table(table, self.rows.unwrap_or(usize::MAX), out)?,
            _ => return Ok(style.report(&report, self.rows.unwrap_or(usual_rows), out)?),
        }
        out.flush()?;
        report.baseline.iter().chain([&report.source]).for_each(warn_of_losses);
        Ok(())
    }
}

fn keep_only_table(report: &mut Report, id: &str) -> Result<(), Failure> {
    if report.table(id).is_none() {
        return Err(Failure::no_such("table", id, report.tables().map(|table| table.id.as_str())));
    }
    report.sections.retain_mut(|section| {
        section.blocks.retain(|block| matches!(block, Block::Table(table) if table.id == id));
        !section.blocks.is_empty()
    });
    Ok(())
}
