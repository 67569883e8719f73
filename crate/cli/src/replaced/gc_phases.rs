//! `tracedrop gc-phases`.

use std::path::PathBuf;

use itertools::Itertools;
use tracedrop_compat::{gc_phases_of_runs, phase_names};

use crate::failure::{Failure, warn, warn_of_losses};
use crate::input::load::load;
use crate::output::destination::{check_overwrite, write_file};

const CELLS: &str = "\
Each phase gets a column for the whole log, and one for each mode. A cell is CPU time / elapsed time, in
milliseconds; the CPU time is that of the GC thread. A name must match a phase's whole name.

Example:
  tracedrop gc-phases gc.log result.md --phase RunGC \"Concurrent Sweep\"";

/// Writes statistics of an Ark GC log's phases as gc_phase_time_stats.py does
#[derive(clap::Args)]
#[command(after_help = CELLS)]
pub struct Arguments {
    /// A log recorded with --log-detailed-gc-info-enabled=true
    log: PathBuf,
    /// The Markdown file to write
    result: PathBuf,
    /// The phases to tabulate
    #[arg(long, required = true, num_args = 1.., value_name = "NAME")]
    phase: Vec<String>,
}

pub fn run(Arguments { log, result, phase }: Arguments) -> Result<(), Failure> {
    check_overwrite(&result, std::slice::from_ref(&log))?;
    // The script gives an empty table for any file that exists.
    let (loaded, nothing) = (load(std::slice::from_ref(&log)), Default::default());
    let trace = match &loaded {
        Ok(engine) => {
            warn_of_losses(engine.source());
            engine.trace()
        }
        Err(Failure::Input(message)) if log.is_file() && std::fs::File::open(&log).is_ok() => {
            warn(message);
            &nothing
        }
        Err(_) => return loaded.map(drop),
    };
    let known = phase_names(trace);
    for name in phase.iter().unique().filter(|name| !known.contains(&name.as_str())) {
        warn(&format!("The log has no phase “{name}”. {}", hint(name, &known)));
    }
    let markdown = gc_phases_of_runs(trace, &trace.gc, &log.to_string_lossy(), &phase, |text| text.into());
    write_file(&result, |out| out.write_all(markdown.as_ref()))
}

fn hint(name: &str, known: &[&str]) -> String {
    if known.is_empty() {
        return "It has none of Ark's phases; --log-detailed-gc-info-enabled=true records them.".to_owned();
    }
    let name = name.to_lowercase();
    let likeness = |other: &str| {
        let other = other.to_lowercase();
        f64::from(other.contains(&name)) + strsim::normalized_damerau_levenshtein(&name, &other)
    };
    let nearest = known.iter().sorted_by(|a, b| likeness(b).total_cmp(&likeness(a))).take(3);
    format!("The nearest are {}.", nearest.map(|name| format!("“{name}”")).join(", "))
}
