//! `tracedrop trend`.

use std::path::PathBuf;

use tracedrop_engine::runs::{Reading, Side, distinct_names, in_order_of_numbers, trend_of};

use crate::failure::Failure;
use crate::input::load::{check_standard_input, read_side};
use crate::options::choices::Choices;
use crate::output::printing::Printing;

const EXAMPLES: &str = "\
Examples:
  tracedrop trend base-runs/* new-runs/*
  tracedrop trend nightly/ --output trend.html";

/// Follows the totals and the largest rows over many runs, and names the run where a level shifts
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The runs, in their order: each is a trace, a folder, or a report that was saved as JSON.
    /// A folder alone stands for its entries, in the order of their names
    #[arg(required = true, value_name = "RUN")]
    runs: Vec<PathBuf>,
    #[command(flatten)]
    printing: Printing,
    #[command(flatten)]
    choices: Choices,
}

pub fn run(Arguments { runs: paths, printing, choices }: Arguments) -> Result<(), Failure> {
    check_standard_input(&paths)?;
    printing.output.check(&paths)?;
    let (query, mut all, paths) = (choices.query(), Side::default(), in_order_of_numbers(paths));
    if let names @ [first, .., last] = &distinct_names(&paths)[..] {
        all.name = format!("{first} to {last}");
        for (path, name) in paths.iter().zip(names) {
            let mut run = read_side(path, Some(Reading::OneRun), &query)?;
            run.name.clone_from(name);
            all.append(run, &query);
        }
    } else {
        all = read_side(&paths[0], Some(Reading::Runs), &query)?;
    }
    let report = trend_of(&mut all, &query);
    choices.check(&report, &[], &[all.keys_if_argument_is_absent(&query)])?;
    printing.print(report, false)
}
