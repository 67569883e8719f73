//! The `tracedrop` command.

mod commands;
mod failure;
mod input;
mod options;
mod output;
mod replaced;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use clap_complete::Shell;

use commands::{compare, export, folded, report, trend};
use failure::Failure;
use replaced::{analyze_joins, gc_phases, slicetrace, time_counts};

/// Turns a trace into a report: where the time went, and why.
#[derive(Parser)]
#[command(name = "tracedrop", version, after_help = AFTER_HELP)]
enum Command {
    Report(report::Arguments),
    Compare(compare::Arguments),
    Trend(trend::Arguments),
    Export(export::Arguments),
    Folded(folded::Arguments),
    Slicetrace(slicetrace::Arguments),
    GcPhases(gc_phases::Arguments),
    TimeCounts(time_counts::Arguments),
    AnalyzeJoinsAllGcs(analyze_joins::AllGcs),
    AnalyzeJoinsSingleGc(analyze_joins::SingleGc),
    /// Prints the script that completes tracedrop's commands in a shell
    #[command(after_help = "Example:\n  tracedrop completions bash > tracedrop.bash")]
    Completions {
        shell: Shell,
    },
}

const AFTER_HELP: &str = "\
Examples:
  tracedrop report build.json
  tracedrop report gc.log --output gc.html
  tracedrop compare before.json after.json --format markdown

Exit status: 0 a report was made, 1 the input could not be used, 2 wrong usage, 3 a --fail-above limit was passed.";

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Report(arguments) => report::run(arguments),
        Command::Compare(arguments) => compare::run(arguments),
        Command::Trend(arguments) => trend::run(arguments),
        Command::Export(arguments) => export::run(arguments),
        Command::Folded(arguments) => folded::run(arguments),
        Command::Slicetrace(arguments) => slicetrace::run(arguments),
        Command::AnalyzeJoinsAllGcs(arguments) => analyze_joins::all_gcs(arguments),
        Command::AnalyzeJoinsSingleGc(arguments) => analyze_joins::single_gc(arguments),
        Command::GcPhases(arguments) => gc_phases::run(arguments),
        Command::TimeCounts(arguments) => time_counts::run(arguments),
        Command::Completions { shell } => print_completions(shell),
    };
    outcome.map_or_else(Failure::print, |()| ExitCode::SUCCESS)
}

fn print_completions(shell: Shell) -> Result<(), Failure> {
    // The generator panics if it cannot write, as to a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "tracedrop", &mut script);
    Ok(io::stdout().write_all(&script)?)
}
