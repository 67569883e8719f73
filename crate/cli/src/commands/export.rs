//! `tracedrop export`.

use std::path::PathBuf;

use crate::failure::{Failure, warn_of_losses};
use crate::input::load::load;
use crate::output::interruption;

const EXAMPLES: &str = "\
Examples:
  tracedrop export build.json --out tables
  tracedrop export traces/ --out fleet/host=builder-7";

/// Writes a trace's tables as Parquet files, for DuckDB, Spark and the like
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Trace files or folders, read as one trace; - is standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Where to write; it is made if it is missing, and nothing in it is overwritten
    #[arg(long, short, alias = "output", value_name = "FOLDER")]
    out: PathBuf,
}

pub fn run(Arguments { paths, out }: Arguments) -> Result<(), Failure> {
    let failure = |cause| Failure::Input(format!("Nothing was exported to {}: {cause}.", out.display()));
    tracedrop_export::check_room(&out).map_err(failure)?;
    let engine = load(&paths)?;
    warn_of_losses(engine.source());
    interruption::with_signals_postponed(|check| tracedrop_export::export(engine.analyzer(), &out, check))
        .map_err(failure)
}
