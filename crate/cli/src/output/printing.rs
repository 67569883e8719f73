//! Prints a report, or one table of it.

use tracedrop_report::{Block, Report, Section, render};

use crate::failure::{Failure, warn_of_losses};
use crate::options::format::{Format, Output};

const COMPARISON_ROWS: usize = 10;

#[derive(clap::Args)]
pub struct Printing {
    #[command(flatten)]
    pub output: Output,
    /// Print only this table, with all its rows. Without it, CSV prints the main table
    #[arg(long, value_name = "ID")]
    table: Option<String>,
    /// The most rows of a table in text, Markdown and HTML [default: 20, 10 in a comparison, 1000 in HTML, all with --table]
    #[arg(long, value_name = "COUNT")]
    rows: Option<usize>,
}

/// These sections explain a verdict, and their tables may be empty or depend on it. CSV prints one only if it must.
const EXPLAINING: [&str; 8] = [Section::SUMMARY, "browser", "calls", "gpu", "node", "path", "pytorch", "tsc"];

impl Printing {
    /// `is_grouped` says that the user has grouped or filtered the spans, which makes the span table the main table.
    pub fn print(&self, mut report: Report, is_grouped: bool) -> Result<(), Failure> {
        if let Some(id) = &self.table {
            keep_only_table(&mut report, id)?;
        }
        let (style, destination) = (self.output.style(), &self.output.destination);
        let rows = |usual| self.rows.unwrap_or(if self.table.is_some() { usize::MAX } else { usual });
        let (main, usual_rows) = match (&report.baseline, is_grouped) {
            (None, _) => (
                report.table("requests.by_group").or(report.table("spans.work")).filter(|_| is_grouped),
                render::USUAL_ROWS,
            ),
            (Some(_), true) => (report.table("compare.work"), COMPARISON_ROWS),
            (Some(_), false) => (report.tables().find(|table| table.id != "compare.totals"), COMPARISON_ROWS),
        };
        let is_beside_spans = report.sections.iter().any(|section| section.id == "spans");
        let explains = |id: &str| EXPLAINING.contains(&id) || (id == "profile" && is_beside_spans);
        let (explaining, others): (Vec<_>, Vec<_>) = report.sections.iter().partition(|section| explains(&section.id));
        let table =
            main.or_else(|| others.into_iter().chain(explaining.into_iter().rev()).find_map(Section::main_table));
        match (self.output.format(), table) {
            (Format::Json, _) => return destination.write(|out| render::json(&report, out)),
            (Format::Html, _) => {
                return destination.write(|out| render::html(&report, rows(render::USUAL_HTML_ROWS), out));
            }
            (Format::Csv, Some(table)) => destination.write(|out| render::csv(table, out))?,
            (Format::Csv, None) => return Err(Failure::Usage("That section has no table to print as CSV.".to_owned())),
            (_, Some(table)) if self.table.is_some() => {
                destination.write(|out| style.table(table, rows(usual_rows), out))?
            }
            _ => return destination.write(|out| style.report(&report, rows(usual_rows), out)),
        }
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
