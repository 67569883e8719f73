//! `tracedrop report`.

use std::io::Write;
use std::path::PathBuf;

use tracedrop_engine::Engine;
use tracedrop_report::{Range, Unit, parse_time};

use crate::choices::Choices;
use crate::failure::Failure;
use crate::load::load_for;
use crate::printing::Printing;
use crate::process::Process;

const ROWS_IN_A_REPORT: usize = 20;

const EXAMPLES: &str = "\
Examples:
  tracedrop report build.json.gz
  tracedrop report traces/ --section spans --format markdown
  tracedrop report run.json --from 1.5s --to 2s --table threads.busy --format csv
  tracedrop report run.json --group-by thread --leave-out '/^wait/' --table spans.work
  tracedrop report run.json --section cumulative --set cumulative.names=Link";

/// Prints the findings and tables of a trace
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Trace files or folders, read as one trace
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

pub fn run(arguments: Arguments, out: &mut dyn Write) -> Result<(), Failure> {
    if arguments.to.is_some_and(|to| to <= arguments.from.unwrap_or(0)) {
        return Err(Failure::Usage("--to must be later than --from, or than 0 without it.".to_owned()));
    }
    let mut query = arguments.choices.query();
    let mut engine = load_for(&arguments.paths, &query)?;
    query.range = range(&arguments, engine.source().duration_ns)?;
    if let Some(process) = &arguments.process {
        query.choices.insert("gc.run".to_owned(), vec![(process.find(engine.trace())? + 1).to_string()]);
    }
    let report = engine.report_of(&query, &sections(&arguments, &engine)?);
    arguments.choices.check(&[&engine], &report)?;
    arguments.printing.print(
        report,
        if arguments.choices.has_lens() { "spans.work" } else { "" },
        ROWS_IN_A_REPORT,
        out,
    )
}

fn range(arguments: &Arguments, duration: i64) -> Result<Option<Range>, Failure> {
    if arguments.from.is_some_and(|from| from > duration) {
        let length = Unit::Ns.format(duration as f64);
        return Err(Failure::Usage(format!("--from is past the end of the trace, which lasts {length}.")));
    }
    let range = Range { from_ns: arguments.from.unwrap_or(0), to_ns: arguments.to.unwrap_or(duration).min(duration) };
    Ok(arguments.from.or(arguments.to).map(|_| range))
}

fn sections<'a>(arguments: &'a Arguments, engine: &Engine) -> Result<Vec<&'a str>, Failure> {
    let (known, asked) = (engine.section_ids(), arguments.section.iter().map(String::as_str));
    match asked.clone().find(|id| !known.contains(id)) {
        Some(id) => Err(Failure::no_such("section", id, known.into_iter())),
        None if arguments.section.is_empty() => Ok(engine.usual_section_ids()),
        None => Ok(asked.collect()),
    }
}
