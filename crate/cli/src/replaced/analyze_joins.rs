//! `tracedrop analyze-joins-all-gcs` and `tracedrop analyze-joins-single-gc`.

use std::path::PathBuf;

use itertools::Itertools;
use tracedrop_compat::{joins_of_all_gcs, joins_of_one_gc};
use tracedrop_engine::gc_joins::{Joins, Wanted, ranked_processes};
use tracedrop_report::{Query, Report, Section};

use crate::failure::{Failure, warn_of_losses};
use crate::input::load::load;
use crate::options::format::Output;
use crate::options::process::Process;

#[derive(clap::Args)]
struct Common {
    /// A .nettrace, .etl or .etl.zip, or the parts of an unmerged recording
    #[arg(required = true, value_name = "TRACE")]
    paths: Vec<PathBuf>,
    /// [default: the one that paused most, among those with joins]
    #[arg(long, value_name = "name:X|id:N")]
    process: Option<Process>,
    /// Stolen time needs context switches, which only an ETL has
    #[arg(long, value_name = "COUNT", default_value_t = 10)]
    show_n_worst_stolen_time_instances: usize,
    #[command(flatten)]
    output: Output,
}

/// Prints the worst stolen time and the worst joins of .NET's server GC
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tracedrop analyze-joins-all-gcs app.etl.zip --process name:app")]
pub struct AllGcs {
    #[command(flatten)]
    common: Common,
    /// Foreground stages, by their whole length
    #[arg(long, value_name = "COUNT", default_value_t = 10)]
    show_n_worst_joins: usize,
}

/// Prints each heap's time by state in the phases or stages of one .NET collection
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tracedrop analyze-joins-single-gc app.nettrace --gc-number 3 --kind both")]
pub struct SingleGc {
    #[command(flatten)]
    common: Common,
    /// The collection's number, as the runtime counts
    #[arg(long, value_name = "N")]
    gc_number: u32,
    /// A phase is several stages; both prints stages, then phases
    #[arg(long, default_value = "phases", value_parser = ["phases", "stages", "both"])]
    kind: String,
    /// Leave out stages that span less than this percentage of the collection
    #[arg(long, value_name = "PERCENT", default_value_t = 0.0)]
    only_stages_with_percent_time: f64,
    /// Show only the first heaps
    #[arg(long, value_name = "COUNT")]
    max_heaps: Option<std::num::NonZeroUsize>,
}

pub fn all_gcs(AllGcs { common, show_n_worst_joins }: AllGcs) -> Result<(), Failure> {
    print(&common, |joins| Ok(joins_of_all_gcs(joins, common.show_n_worst_stolen_time_instances, show_n_worst_joins)))
}

pub fn single_gc(arguments: SingleGc) -> Result<(), Failure> {
    let SingleGc { common, gc_number, kind, only_stages_with_percent_time: least_percent, max_heaps } = arguments;
    let max_heaps = max_heaps.map_or(usize::MAX, usize::from);
    let wanted = Wanted { stages: kind != "phases", phases: kind != "stages", least_percent, max_heaps };
    print(&common, |joins| {
        let Some(gc) = joins.collections().find(|gc| gc.number == gc_number) else {
            let is_partial = joins.log.incomplete.contains(&gc_number)
                || joins.log.collections.iter().any(|gc| gc.number == gc_number);
            let fault = if is_partial { "lacks some of its events" } else { "is not in the trace" };
            return Err(Failure::Input(format!(
                "GC {gc_number} {fault}; choose from {}.",
                as_ranges(joins.collections().map(|gc| gc.number))
            )));
        };
        Ok(joins_of_one_gc(joins, gc, wanted, common.show_n_worst_stolen_time_instances))
    })
}

/// Lists numbers as ranges, such as `1-3, 7`.
fn as_ranges(numbers: impl Iterator<Item = u32>) -> String {
    let runs = numbers
        .map(|it| (it, it))
        .coalesce(|a, b| if a.1.checked_add(1) == Some(b.0) { Ok((a.0, b.1)) } else { Err((a, b)) });
    runs.map(|(first, last)| if first == last { first.to_string() } else { format!("{first}-{last}") }).join(", ")
}

fn print(common: &Common, write: impl FnOnce(&Joins<'_>) -> Result<Vec<Section>, Failure>) -> Result<(), Failure> {
    common.output.check(&common.paths)?;
    let (mut engine, query) = (load(&common.paths)?, Query::default());
    let (source, ranked) = (engine.source().clone(), ranked_processes(&engine.trace().gc));
    let run =
        common.process.as_ref().map(|process| process.find(engine.trace())).transpose()?.or(ranked.first().copied());
    let with_joins = engine.trace().gc.iter().filter(|run| run.joins.as_ref().is_some_and(|log| log.join_events > 0));
    let choices = with_joins.filter_map(|run| Some(format!(" --process id:{} has joins.", run.pid?))).join("");
    warn_of_losses(&source);
    let not_dotnet = || Failure::Input(format!("{} is not a .NET trace; give a .nettrace or an .etl.", source.name));
    let joins = run.and_then(|run| engine.joins(run, &query)).ok_or_else(not_dotnet)?;
    if let Some(obstacle) = joins.obstacle() {
        return Err(Failure::Input(obstacle + &choices));
    }
    let report = Report::new(source, write(&joins)?);
    common.output.write_document(&report)
}
