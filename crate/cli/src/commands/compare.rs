//! `tracedrop compare`.

use std::io::ErrorKind;
use std::mem::discriminant;
use std::path::PathBuf;

use tracedrop_engine::compare::{Outcome, Ruling};
use tracedrop_engine::runs::{Reading, Side, compare_sides, distinct_names};
use tracedrop_report::Query;

use crate::failure::{Failure, warn};
use crate::input::load::{check_standard_input, read_side};
use crate::options::choices::Choices;
use crate::output::printing::Printing;

const EXAMPLES: &str = "\
Examples:
  tracedrop compare before.json after.json
  tracedrop compare before/ after/ --format markdown --fail-above 25%
  tracedrop compare base-runs/ new-runs/ --runs
  tracedrop compare before.json after.json --output changes.html";

/// Prints what changed between two runs, or between two folders of repeated runs
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The baseline: a trace, a report that was saved as JSON, a folder of either, or - for standard input
    before: PathBuf,
    /// What to compare with the baseline
    after: PathBuf,
    /// Read each entry of a folder as a run [default: decided from the content]
    #[arg(long, conflicts_with = "one_run")]
    runs: bool,
    /// Read the entries of a folder as the parts of one run
    #[arg(long)]
    one_run: bool,
    #[command(flatten)]
    printing: Printing,
    #[command(flatten)]
    choices: Choices,
    /// Exit with 3 if a total, such as wall time, grew by more than this (such as 10%) and by more than noise.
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
    let reading = arguments.runs.then_some(Reading::Runs).or(arguments.one_run.then_some(Reading::OneRun));
    let mut before = read_side(&paths[0], reading, &query)?;
    if before.is_repeated() {
        before.free_trace(&query);
    }
    let mut sides = [before, read_side(&paths[1], reading, &query)?];
    if sides[0].name == sides[1].name {
        sides.iter_mut().zip(distinct_names(&paths)).for_each(|(side, name)| side.name = name);
    }
    let (report, gate) = compare_sides(sides.each_mut(), &query);
    arguments.choices.check(&report, &[], &sides.each_ref().map(|side| side.keys_if_argument_is_absent(&query)))?;
    match arguments.printing.print(report, arguments.choices.is_grouped_or_filtered()) {
        // A pipeline still needs the verdict if its reader has had enough.
        Err(Failure::Output(error)) if error.kind() == ErrorKind::BrokenPipe => {}
        other => other?,
    }
    let Some(limit) = arguments.fail_above else { return Ok(()) };
    let Ruling { outcome, warnings } = gate.judge(limit);
    warnings.iter().for_each(|warning| warn(warning));
    if !matches!(outcome, Outcome::Undecided(_)) {
        check_other_reading(sides, &paths, &query, limit, &outcome)?;
    }
    match outcome {
        Outcome::Passed => Ok(()),
        Outcome::Grown(totals) => Err(Failure::Regression(format!("Past the limit of {limit}%. {totals}"))),
        Outcome::Undecided(reasons) => Err(Failure::Input(format!("The limit cannot be checked. {reasons}"))),
    }
}

/// Refuses an outcome that rests on a guess about how to read a folder.
fn check_other_reading(
    mut sides: [Side; 2],
    paths: &[PathBuf; 2],
    query: &Query,
    limit: f64,
    outcome: &Outcome,
) -> Result<(), Failure> {
    let Some((name, doubt)) = sides.iter().find_map(|side| Some((side.name.clone(), side.doubt?))) else {
        return Ok(());
    };
    for (side, path) in sides.iter_mut().zip(paths).filter(|(side, _)| side.doubt.is_some()) {
        *side = read_side(path, Some(if side.is_repeated() { Reading::OneRun } else { Reading::Runs }), query)?;
    }
    if discriminant(&compare_sides(sides.each_mut(), query).1.judge(limit).outcome) == discriminant(outcome) {
        return Ok(());
    }
    Err(Failure::Input(format!(
        "The limit cannot be checked. The answer depends on how to read “{name}”: {doubt}. Give --runs if its entries are \
         repeated runs, or --one-run if they are the parts of one run."
    )))
}
