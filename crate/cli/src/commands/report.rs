//! `tracedrop report`.

use std::path::PathBuf;

use tracedrop_engine::{Engine, Opened};
use tracedrop_report::{Query, Range, Report, Unit, parse_time};

use crate::failure::Failure;
use crate::input::load::read;
use crate::options::choices::Choices;
use crate::options::process::Process;
use crate::output::printing::Printing;

const EXAMPLES: &str = "\
Examples:
  tracedrop report build.json.gz
  tracedrop report gc.log --output gc.html
  gzip -dc build.json.gz | tracedrop report - --format json
  tracedrop report traces/ --section spans --format markdown
  tracedrop report run.json --from 1.5s --to 2s --table threads.busy --format csv
  tracedrop report run.json --group-by thread --leave-out '/^wait/' --table spans.work
  tracedrop report run.json --section cumulative --set cumulative.names=Link";

/// Prints the findings and tables of a trace
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Trace files or folders, read as one trace; a report that was saved as JSON; or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    printing: Printing,
    #[command(flatten)]
    choices: Choices,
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
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    if arguments.to.is_some_and(|to| to <= arguments.from.unwrap_or(0)) {
        return Err(Failure::Usage("--to must be later than --from, or than 0 without it.".to_owned()));
    }
    arguments.printing.output.check(&arguments.paths)?;
    let query = arguments.choices.query();
    let report = match read(&arguments.paths, &query, Opened::new)? {
        // The engine is leaked, because the system frees its memory faster at the exit.
        Opened::Trace(engine) => report_of_trace(&arguments, Box::leak(engine), query)?,
        Opened::Saved(report) => filter_saved_report(&arguments, *report, &query)?,
    };
    arguments.printing.print(report, arguments.choices.is_grouped_or_filtered())
}

fn report_of_trace(arguments: &Arguments, engine: &mut Engine, mut query: Query) -> Result<Report, Failure> {
    query.range = range(arguments, engine.source().duration_ns)?;
    if let Some(process) = &arguments.process {
        query.choices.insert("gc.run".to_owned(), vec![(process.find(engine.trace())? + 1).to_string()]);
    }
    let sections = asked_sections(arguments, &engine.section_ids())?.unwrap_or_else(|| engine.usual_section_ids());
    let report = engine.report_on_demand(&query, &sections);
    // Finding the controls of the other sections takes as long as a whole report.
    let others = if arguments.choices.are_shown_in(&report) { Vec::new() } else { engine.shared_controls(&query) };
    arguments.choices.check(&report, &others, &[engine.keys_if_argument_is_absent(&query)])?;
    Ok(report)
}

fn filter_saved_report(arguments: &Arguments, mut report: Report, query: &Query) -> Result<Report, Failure> {
    if arguments.from.or(arguments.to).is_some() || arguments.process.is_some() || !query.choices.is_empty() {
        let text =
            "A saved report holds no trace, so no range, process, grouping or control can be chosen; give the trace.";
        return Err(Failure::Usage(text.to_owned()));
    }
    let known: Vec<_> = report.sections.iter().map(|section| &*section.id).collect();
    if let Some(asked) = asked_sections(arguments, &known)? {
        report.sections.retain(|section| asked.contains(&&*section.id));
    }
    Ok(report)
}

fn range(arguments: &Arguments, duration: i64) -> Result<Option<Range>, Failure> {
    if arguments.from.is_some_and(|from| from > duration) {
        if duration == 0 {
            return Err(Failure::Usage("--from cannot be used, because the trace's records have no times.".to_owned()));
        }
        let length = Unit::Ns.format(duration as f64);
        return Err(Failure::Usage(format!("--from is past the end of the trace, which lasts {length}.")));
    }
    let range = Range { from_ns: arguments.from.unwrap_or(0), to_ns: arguments.to.unwrap_or(duration).min(duration) };
    Ok(arguments.from.or(arguments.to).map(|_| range))
}

fn asked_sections<'a>(arguments: &'a Arguments, known: &[&str]) -> Result<Option<Vec<&'a str>>, Failure> {
    let asked: Vec<_> = arguments.section.iter().map(String::as_str).collect();
    match asked.iter().find(|id| !known.contains(id)) {
        Some(id) => Err(Failure::no_such("section", id, known.iter().copied())),
        None => Ok(Some(asked).filter(|asked| !asked.is_empty())),
    }
}
