//! Gives the analyses what only the importers and the replaced tools' printers know.

use tracedrop_analysis::{Analyzer, Host};
use tracedrop_compat as compat;
use tracedrop_import::Files;
use tracedrop_report::render::{Markdown, Style};
use tracedrop_trace::{FileOffset, GcRun, MpiLog, Trace};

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

    fn time_counts(&self, trace: &Trace, log: &MpiLog, rank: Option<i32>, states: &[String]) -> Vec<u8> {
        let mut series = Vec::new();
        compat::time_counts(&compat::stop_times(trace, log, rank, states), &mut series).expect("a Vec takes any write");
        series
    }
}
