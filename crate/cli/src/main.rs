//! The `tracedrop` command.

mod analyze_joins;
mod choices;
mod compare;
mod failure;
mod gc_phases;
mod load;
mod output;
mod printing;
mod process;
mod report;
mod slicetrace;
mod time_counts;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use clap::Parser;

use failure::Failure;

/// Turns a trace into a report: where the time went, and why.
#[derive(Parser)]
#[command(name = "tracedrop", version, after_help = EXIT_STATUSES)]
enum Command {
    Report(report::Arguments),
    Compare(compare::Arguments),
    Slicetrace(slicetrace::Arguments),
    GcPhases(gc_phases::Arguments),
    TimeCounts(time_counts::Arguments),
    AnalyzeJoinsAllGcs(analyze_joins::AllGcs),
    AnalyzeJoinsSingleGc(analyze_joins::SingleGc),
}

const EXIT_STATUSES: &str = "Exit status: 0 a report was made, 1 the input could not be used, 2 wrong usage, 3 a --fail-above limit was passed.";

fn main() -> ExitCode {
    let command = Command::parse();
    let mut out = BufWriter::new(io::stdout().lock());
    let outcome = match command {
        Command::Report(arguments) => report::run(arguments, &mut out),
        Command::Compare(arguments) => compare::run(arguments, &mut out),
        Command::Slicetrace(arguments) => slicetrace::run(arguments, &mut out),
        Command::AnalyzeJoinsAllGcs(arguments) => analyze_joins::all_gcs(arguments, &mut out),
        Command::AnalyzeJoinsSingleGc(arguments) => analyze_joins::single_gc(arguments, &mut out),
        Command::GcPhases(arguments) => gc_phases::run(arguments),
        Command::TimeCounts(arguments) => time_counts::run(arguments, &mut out),
    };
    outcome.and_then(|()| Ok(out.flush()?)).map_or_else(Failure::tell, |()| ExitCode::SUCCESS)
}
