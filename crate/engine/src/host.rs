//! Gives the analyses what only the importers and the replaced tools' printers know.

use tracedrop_analysis::gc_joins::{Joins, Wanted};
use tracedrop_analysis::{Analyzer, Host};
use tracedrop_compat as compat;
use tracedrop_import::Files;
use tracedrop_report::Section;
use tracedrop_report::render::{Markdown, Style, Text};
use tracedrop_trace::{Collection, FileOffset, GcRun, MpiLog, Trace};

pub struct EngineHost(pub Files);

impl Host for EngineHost {
    fn arguments(&self, trace: &Trace, event: FileOffset) -> Result<Vec<(String, String)>, &'static str> {
        self.0.arguments(&trace.sources[event.source().index()], event.offset())
    }

    fn slicetrace(&self, analyzer: &Analyzer) -> Vec<u8> {
        compat::slicetrace(analyzer)
    }

    fn gc_phases(&self, trace: &Trace, runs: &[GcRun], log_name: &str, phases: &[String]) -> Vec<u8> {
        compat::gc_phases_of_runs(trace, runs, log_name, phases, |text| Markdown.escape(text)).into()
    }

    fn joins_of_all_gcs(&self, joins: &Joins<'_>, max_preemptions: usize, max_joins: usize) -> Vec<u8> {
        as_text(&compat::joins_of_all_gcs(joins, max_preemptions, max_joins))
    }

    fn joins_of_one_gc<'a>(
        &self,
        joins: &Joins<'a>,
        gc: &'a Collection,
        wanted: Wanted,
        max_preemptions: usize,
    ) -> Vec<u8> {
        as_text(&compat::joins_of_one_gc(joins, gc, wanted, max_preemptions))
    }

    fn time_counts(&self, trace: &Trace, log: &MpiLog, rank: Option<i32>, states: &[String]) -> Vec<u8> {
        let mut series = Vec::new();
        compat::time_counts(&compat::stop_times(trace, log, rank, states), &mut series).expect("a Vec takes any write");
        series
    }
}

fn as_text(sections: &[Section]) -> Vec<u8> {
    let mut text = Vec::new();
    Text::default().bare_tables(sections, &mut text).expect("a Vec takes any write");
    text
}
