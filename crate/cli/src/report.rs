//! `tracedrop report`.

use std::io::Write;
use std::path::PathBuf;

use tracedrop_engine::Engine;
use tracedrop_report::render;
use tracedrop_report::{Block, Query, Range, Report, Section, Unit, parse_time};

use crate::failure::{Failure, warn_of_losses};
use crate::load::load_for;
use crate::output::{Format, Output};
use crate::process::Process;

const ROWS_IN_A_REPORT: usize = 20;

const EXAMPLES: &str = "\
Examples:
  tracedrop report build.json.gz
  tracedrop report traces/ --section spans --format markdown
  tracedrop report run.json --from 1.5s --to 2s --table threads.busy --format csv
  tracedrop report run.json --section cumulative --set cumulative.names=Link";

/// Prints the findings and tables of a trace
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Trace files or folders, read as one trace
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
    /// Whose collections to describe [default: the process that paused most]
    #[arg(long, value_name = "name:X|id:N")]
    process: Option<Process>,
    /// Leave out what ends before this time from the trace's start, such as 1.5s or 250ms
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    from: Option<i64>,
    /// Leave out what starts after this time
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    to: Option<i64>,
    /// Print only this section; may be repeated
    #[arg(long, value_name = "ID")]
    section: Vec<String>,
    /// Print only this table, with all its rows. Without it, CSV prints the main table of the first section
    #[arg(long, value_name = "ID")]
    table: Option<String>,
    /// The most rows of a table in text and Markdown [default: 20, or all with --table]
    #[arg(long, value_name = "COUNT")]
    rows: Option<usize>,
    /// Set one of the page's controls; may be repeated
    #[arg(long, value_name = "CONTROL=VALUE", value_parser = parse_setting)]
    set: Vec<(String, String)>,
}

fn parse_setting(text: &str) -> Result<(String, String), &'static str> {
    let (control, value) = text.split_once('=').ok_or("expected a control's id, =, and a value")?;
    Ok((control.to_owned(), value.to_owned()))
}

pub fn run(arguments: Arguments, out: &mut dyn Write) -> Result<(), Failure> {
    if arguments.to.is_some_and(|to| to <= arguments.from.unwrap_or(0)) {
        return Err(Failure::Usage("--to must be later than --from, or than 0 without it.".to_owned()));
    }
    let mut query = choices(&arguments);
    let mut engine = load_for(&arguments.paths, &query)?;
    query.range = range(&arguments, engine.source().duration_ns)?;
    if let Some(process) = &arguments.process {
        query.choices.insert("gc.run".to_owned(), vec![(process.find(engine.trace())? + 1).to_string()]);
    }
    let mut report = engine.report_of(&query, &sections(&arguments, &engine)?);
    check_settings(&arguments.set, &report)?;
    if let Some(id) = &arguments.table {
        keep_only_table(&mut report, id)?;
    }

    let style = arguments.output.style();
    let table = report.sections.iter().find_map(Section::main_table);
    match (arguments.output.format, table) {
        (Format::Json, _) => return Ok(render::json(&report, out)?),
        (Format::Csv, Some(table)) => render::csv(table, out)?,
        (Format::Csv, None) => return Err(Failure::Usage("That section has no table to print as CSV.".to_owned())),
        (_, Some(table)) if arguments.table.is_some() => {
            style.table(table, arguments.rows.unwrap_or(usize::MAX), out)?
        }
        _ => return Ok(style.report(&report, arguments.rows.unwrap_or(ROWS_IN_A_REPORT), out)?),
    }
    out.flush()?;
    warn_of_losses(&report.source);
    Ok(())
}

fn range(arguments: &Arguments, duration: i64) -> Result<Option<Range>, Failure> {
    if arguments.from.is_some_and(|from| from > duration) {
        let length = Unit::Ns.format(duration as f64);
        return Err(Failure::Usage(format!("--from is past the end of the trace, which lasts {length}.")));
    }
    let range = Range { from_ns: arguments.from.unwrap_or(0), to_ns: arguments.to.unwrap_or(duration).min(duration) };
    Ok(arguments.from.or(arguments.to).map(|_| range))
}

fn choices(arguments: &Arguments) -> Query {
    let mut query = Query::default();
    for (control, value) in &arguments.set {
        query.choices.entry(control.clone()).or_default().push(value.clone());
    }
    query
}

fn sections<'a>(arguments: &'a Arguments, engine: &Engine) -> Result<Vec<&'a str>, Failure> {
    let (known, asked) = (engine.section_ids(), arguments.section.iter().map(String::as_str));
    match asked.clone().find(|id| !known.contains(id)) {
        Some(id) => Err(no_such("section", id, known.into_iter())),
        None if arguments.section.is_empty() => Ok(known),
        None => Ok(asked.collect()),
    }
}

fn check_settings(settings: &[(String, String)], report: &Report) -> Result<(), Failure> {
    let blocks = report.sections.iter().flat_map(|section| &section.blocks);
    let controls = blocks.filter_map(|block| if let Block::Control(control) = block { Some(control) } else { None });
    for (id, value) in settings {
        let Some(control) = controls.clone().find(|control| control.id == *id) else {
            return Err(no_such("control", id, controls.map(|control| control.id.as_str())));
        };
        if !control.chosen.contains(value) {
            return Err(no_such("choice", value, control.options.iter().map(|option| option.value.as_str())));
        }
    }
    Ok(())
}

fn keep_only_table(report: &mut Report, id: &str) -> Result<(), Failure> {
    if report.table(id).is_none() {
        return Err(no_such("table", id, report.tables().map(|table| table.id.as_str())));
    }
    report.sections.retain_mut(|section| {
        section.blocks.retain(|block| matches!(block, Block::Table(table) if table.id == id));
        !section.blocks.is_empty()
    });
    Ok(())
}

fn no_such<'a>(thing: &str, id: &str, known: impl Iterator<Item = &'a str>) -> Failure {
    let known = known.collect::<Vec<_>>().join(", ");
    Failure::Usage(format!(
        "This report has no {thing} “{id}”; it has {}.",
        if known.is_empty() { "none" } else { &known }
    ))
}
