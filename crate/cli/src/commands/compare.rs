//! `tracedrop compare`.

use std::io::ErrorKind;
use std::path::PathBuf;

use tracedrop_engine::Engine;
use tracedrop_engine::compare::{Outcome, Verdict, judge};

use crate::failure::{Failure, warn};
use crate::input::load::{check_standard_input, read};
use crate::options::choices::Choices;
use crate::output::printing::Printing;

const EXAMPLES: &str = "\
Examples:
  tracedrop compare before.json after.json
  tracedrop compare before/ after/ --format markdown --fail-above 25%
  tracedrop compare before.json after.json --output changes.html";

/// Prints what changed between two runs
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The baseline: a trace file, a folder, or - for standard input
    before: PathBuf,
    /// The run to compare with it
    after: PathBuf,
    #[command(flatten)]
    printing: Printing,
    #[command(flatten)]
    choices: Choices,
    /// Exit with 3 if wall time or work time (pause time, for a GC log) grew by more than this, such as 10%.
    /// Exit with 1 if a run is cut short, has lost data that could matter, or has nothing to measure
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    fail_above: Option<f64>,
}

fn parse_percent(text: &str) -> Result<f64, &'static str> {
    let number = text.strip_suffix('%').and_then(|number| number.trim().parse::<f64>().ok());
    number.filter(|number| number.is_finite() && *number >= 0.0).ok_or("expected a number and %, such as 10%")
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let (query, paths) = (arguments.choices.query(), [arguments.before, arguments.after]);
    check_standard_input(&paths)?;
    arguments.printing.output.check(&paths)?;
    let (mut before, mut after) = (read(&paths[..1], &query, Engine::new)?, read(&paths[1..], &query, Engine::new)?);
    let (report, totals) = after.compared_with(&mut before, &query);
    arguments.choices.check(&[&before, &after], &report)?;
    match arguments.printing.print(report, arguments.choices.is_grouped_or_filtered()) {
        // A pipeline still needs the verdict if its reader has had enough.
        Err(Failure::Output(error)) if error.kind() == ErrorKind::BrokenPipe => {}
        other => other?,
    }
    let Some(limit) = arguments.fail_above else { return Ok(()) };
    let Verdict { outcome, warnings } = judge([before.trace(), after.trace()], &totals, limit);
    warnings.iter().for_each(|warning| warn(warning));
    match outcome {
        Outcome::Passed => Ok(()),
        Outcome::Grown(totals) => Err(Failure::Regression(format!("Past the limit of {limit}%. {totals}"))),
        Outcome::Undecided(reasons) => Err(Failure::Input(format!("The limit cannot be checked. {reasons}"))),
    }
}
