//! Adds to a section what the tool that it replaces would print, for the same choices.

use tracedrop_analysis::Analyzer;
use tracedrop_compat as compat;
use tracedrop_report::render::{Markdown, Style};
use tracedrop_report::{Block, Control, Preformatted, Section, counted};

/// A longer series of all states is seldom wanted, and would hold up the first screen.
const MAX_UNASKED_LINES: usize = 100_000;

pub fn add_original_output(section: &mut Section, analyzer: &Analyzer) {
    let block = match section.id.as_str() {
        "bigslice" => Some(text(
            "bigslice.slicetrace",
            "As slicetrace prints the whole job",
            "slicetrace.txt",
            &compat::slicetrace(analyzer),
        )),
        "phases" => control(section, "gc.markdown_phases").map(|phases| {
            let trace = analyzer.trace();
            let chosen = control(section, "gc.run").and_then(|run| run.value().parse::<usize>().ok());
            let runs = chosen.map_or(&trace.gc[..], |number| &trace.gc[number - 1..number]);
            let mut files: Vec<_> = runs.iter().map(|run| trace.sources[run.source.index()].name.as_str()).collect();
            files.dedup();
            let markdown =
                compat::gc_phases_of_runs(trace, runs, &files.join(", "), &phases.chosen, |text| Markdown.escape(text));
            let title = "As Ark's script prints the whole log: CPU / elapsed, in milliseconds";
            text("gc.markdown", title, "gc-phases.md", markdown.as_bytes())
        }),
        "mpi" => time_counts(section, analyzer),
        _ => None,
    };
    section.blocks.extend(block);
}

fn time_counts(section: &Section, analyzer: &Analyzer) -> Option<Block> {
    let (trace, number) = (analyzer.trace(), |id| control(section, id)?.value().parse::<i32>().ok());
    let log = &trace.mpi[number("mpi.log").unwrap_or(1) as usize - 1];
    let (rank, mut states) = (number("mpi.rank"), control(section, "mpi.states")?.chosen.clone());
    if states.is_empty() {
        if rank.is_none() && log.stops.len() > MAX_UNASKED_LINES {
            let lines = counted(log.stops.len() as u64, "line");
            return Some(Block::note(format!(
                "The whole series has {lines}. Choose states or a rank to copy or save it."
            )));
        }
        states = log.states.iter().map(|&state| trace.names[state].to_owned()).collect();
    }
    let mut series = Vec::new();
    compat::time_counts(&compat::stop_times(trace, log, rank, &states), &mut series).ok()?;
    Some(text("mpi.time_counts", "As time-counts prints the whole log: seconds and count", "time-counts.txt", &series))
}

fn control<'a>(section: &'a Section, id: &str) -> Option<&'a Control> {
    section.blocks.iter().find_map(|block| match block {
        Block::Control(control) if control.id == id => Some(control),
        _ => None,
    })
}

fn text(id: &str, title: &str, file_name: &str, output: &[u8]) -> Block {
    let [id, title, file_name] = [id, title, file_name].map(str::to_owned);
    Block::Text(Preformatted { id, title, file_name, text: String::from_utf8_lossy(output).into_owned() })
}
