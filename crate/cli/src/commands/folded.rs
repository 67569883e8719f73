//! `tracedrop folded`.

use std::io::{BufWriter, Write, stdout};
use std::path::PathBuf;

use tracedrop_report::Query;

use crate::failure::{Failure, warn, warn_of_losses};
use crate::input::load::load;

const EXAMPLES: &str = "\
Example:
  tracedrop folded app.folded --measure weight > merged.folded";

/// Prints the samples of a profile as folded stacks, for other flame graph tools
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Profiles or folders, added up; - is standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// What to weigh the stacks by, such as alloc_space [default: the profile's own default]
    #[arg(long, value_name = "NAME")]
    measure: Option<String>,
}

pub fn run(Arguments { paths, measure }: Arguments) -> Result<(), Failure> {
    let (mut engine, mut query) = (load(&paths)?, Query::default());
    let trace = engine.trace();
    let names = trace.samples.iter().flat_map(|table| &table.measures).map(|it| &trace.names[it.name]);
    if trace.samples.is_empty() {
        return Err(Failure::Input("The trace holds no sampled stacks.".to_owned()));
    }
    let default = trace.samples.first().map(|table| &trace.names[table.measures[table.default_measure].name]);
    let chosen = measure.as_deref().or(default).unwrap_or_default().to_owned();
    let lacking = trace.samples.iter().filter(|table| table.measures.iter().all(|it| trace.names[it.name] != chosen));
    let lacking: Vec<_> = lacking.map(|table| trace.sources[table.source.index()].name.clone()).collect();
    if let Some(measure) = measure {
        if !names.clone().any(|name| name == measure) {
            return Err(Failure::no_such("measure", &measure, names));
        }
        query.choices.insert("profile.measure".to_owned(), vec![measure]);
    }
    warn_of_losses(engine.source());
    lacking.iter().for_each(|name| warn(&format!("{name} has no measure “{chosen}”, and is left out.")));
    let mut out = BufWriter::new(stdout().lock());
    engine.write_folded(&query, &mut out)?;
    Ok(out.flush()?)
}
