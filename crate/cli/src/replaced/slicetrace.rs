//! `tracedrop slicetrace`.

use std::path::PathBuf;

use tracedrop_engine::Engine;
use tracedrop_report::Query;

use crate::failure::{Failure, warn, warn_of_problems};
use crate::input::load::read;
use crate::output::destination::Destination;

const COLUMNS: &str = "\
Each invocation gets four tables. Every attempt at a task is one sample, lost and failed ones too.
Times are HH:MM:SS, cut down to whole seconds; `tracedrop report` shows finer units.

summary
  location    the file and line that invoked the function
  args        its arguments, cut at 80 bytes
slice
  op          the operation: pipelined steps, joined by _
  shards      how many shards its slice has
  start       when its first task started, from the start of the job
  duration    from that start to the end of its last task
task:io
  total       the sum of its tasks' durations
  read        their time fetching and decoding input, from other machines too
  write       their time encoding output and writing it to disk
task:quartile
  min, max    the shortest and the longest task
  q2          the median duration
  q1, q3      the medians of the shorter and the longer half (Tukey's hinges)

Example:
  tracedrop slicetrace bigslice.json";

/// Prints a bigslice trace as slicetrace does
#[derive(clap::Args)]
#[command(after_help = COLUMNS)]
pub struct Arguments {
    /// A trace that a bigslice program wrote, plain or gzipped
    trace: PathBuf,
    #[command(flatten)]
    destination: Destination,
}

pub fn run(Arguments { trace, destination }: Arguments) -> Result<(), Failure> {
    let paths = [trace];
    destination.check(&paths)?;
    // slicetrace prints nothing for a trace without events.
    let engine = read(&paths, &Query::default(), |loader| match Engine::new(loader) {
        Err(error) if error.is_empty_trace() => Ok(None),
        outcome => outcome.map(Some),
    })?;
    let Some(engine) = engine else { return destination.write(|_| Ok(())) };
    let (source, report) = (engine.source(), tracedrop_compat::slicetrace(engine.analyzer()));
    // Nesting plays no part in this report.
    warn_of_problems(source.problems.iter().filter(|problem| problem.kind != "overlapping"));
    if report.is_empty() && source.events > 0 {
        warn(&format!("{} has no bigslice invocations; `tracedrop report` shows what it has.", source.name));
    }
    destination.write(|out| out.write_all(&report))
}
