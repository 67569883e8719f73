//! Says what was read.

use std::path::Path;

use tracedrop_analysis::{Analyzer, problem_summaries};
use tracedrop_import::format_title;
use tracedrop_report::{SourceSummary, counted};
use tracedrop_trace::Source;

pub fn summarise(analyzer: &Analyzer) -> SourceSummary {
    let (trace, sources) = (analyzer.trace(), &analyzer.trace().sources);
    let format = sources.iter().rev().max_by_key(|source| source.events).map_or("", |source| source.format);
    SourceSummary {
        name: name(sources),
        format: format.to_owned(),
        format_title: format_title(format).to_owned(),
        producer: analyzer.producer(),
        files: sources.len(),
        runs: None,
        events: sources.iter().map(|source| source.events).sum(),
        is_profile: analyzer.is_profile(),
        origin_ns: sources.first().map_or(0, |source| source.origin.0).to_string(),
        duration_ns: trace.duration.0,
        problems: problem_summaries(trace),
    }
}

/// The only file, or the folder that holds all, or the first file and a count.
fn name(sources: &[Source]) -> String {
    let [first, others @ ..] = sources else { return String::new() };
    let holds_all = |folder: &&Path| others.iter().all(|other| Path::new(&other.name).starts_with(folder));
    match Path::new(&first.name).ancestors().find(holds_all).and_then(Path::to_str) {
        Some(shared) if !shared.is_empty() => shared.to_owned(),
        _ => format!("{} and {}", first.name, counted(others.len() as u64, "other file")),
    }
}
