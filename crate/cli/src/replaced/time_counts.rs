//! `tracedrop time-counts`.

use std::path::PathBuf;

use itertools::Itertools;
use tracedrop_compat::{stop_times, time_counts};

use crate::failure::{Failure, list_or_none, warn, warn_of_losses};
use crate::input::load::load;
use crate::output::destination::Destination;

const EVENTS: &str = "\
MPE_EVENTS lists the states to count, with spaces between them. Put a name that holds a space in quotes or braces,
or pass it with --event. The output is `0 0`, then a line for each stop: its time in seconds, and the count so far.

Examples:
  MPE_EVENTS=\"ADLB_wkr_put ADLB_wkr_get\" tracedrop time-counts adlb.clog2 -1
  tracedrop time-counts job.clog2 3 --event \"Read input\"";

/// Prints the running count of an MPE log's states as time-counts.tcl does
#[derive(clap::Args)]
#[command(after_help = EVENTS, override_usage = "MPE_EVENTS=\"A B\" tracedrop time-counts <LOG> <RANK>")]
pub struct Arguments {
    /// A CLOG2 file, or what clog2_print makes of it
    // The script exits with 1 where an argument is missing, so clap must not refuse that.
    log: Option<PathBuf>,
    /// A rank of the world communicator, or -1 for all
    #[arg(allow_negative_numbers = true)]
    rank: Option<i32>,
    /// Count this state too; may be repeated
    #[arg(long, value_name = "NAME")]
    event: Vec<String>,
    #[command(flatten)]
    destination: Destination,
}

pub fn run(Arguments { log, rank, event, destination }: Arguments) -> Result<(), Failure> {
    let missing = |text: &str| Failure::Input(format!("{text}; see `tracedrop time-counts --help`."));
    let paths = [log.ok_or_else(|| missing("Not given: the log"))?];
    destination.check(&paths)?;
    let rank = Some(rank.ok_or_else(|| missing("Not given: the MPI rank, or -1 for all"))?).filter(|&rank| rank != -1);
    let listed = std::env::var_os("MPE_EVENTS").map(|list| split_list(&list.to_string_lossy()));
    if listed.is_none() && event.is_empty() {
        return Err(missing("Not set: MPE_EVENTS, the states to count"));
    }
    let states = [listed.unwrap_or_default(), event].concat();

    let engine = load(&paths)?;
    let (trace, source) = (engine.trace(), engine.source());
    let [log] = &trace.mpi[..] else { return Err(Failure::Input(format!("{} is not one MPE log.", source.name))) };
    warn_of_losses(source);
    let known: Vec<_> = log.states.iter().map(|&state| &trace.names[state]).collect();
    let unknown =
        states.iter().filter(|name| !known.contains(&name.as_str())).map(|name| format!("“{name}”")).join(", ");
    if !unknown.is_empty() {
        let known = list_or_none(known.iter().sorted().map(|name| format!("“{name}”")));
        warn(&format!("The log has no state {unknown}; it has {known}."));
    }
    if let Some(rank) = rank.filter(|&rank| rank < 0 || (log.ranks > 0 && i64::from(rank) >= log.ranks)) {
        warn(&format!("The job has no rank {rank}; it has {}, counted from 0.", log.ranks));
    }
    destination.write(|out| time_counts(&stop_times(trace, log, rank, &states), out))
}

/// The script reads the variable as a Tcl list, in which quotes and braces group words.
fn split_list(mut list: &str) -> Vec<String> {
    let mut names = Vec::new();
    while let Some(first) = list.trim_start().chars().next() {
        list = list.trim_start();
        let close = [('"', '"'), ('\'', '\''), ('{', '}')].into_iter().find(|&(open, _)| open == first);
        let grouped = close.and_then(|(_, close)| list[1..].split_once(close));
        let (name, rest) = grouped.or_else(|| list.split_once(char::is_whitespace)).unwrap_or((list, ""));
        names.push(name.to_owned());
        list = rest;
    }
    names
}
