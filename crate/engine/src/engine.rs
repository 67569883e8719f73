//! A loaded trace, and whole reports about it.

use tracedrop_analysis::joins::Joins;
use tracedrop_analysis::{Analysis, Analyzer, chosen_architecture, wanted_arguments};
use tracedrop_import::{LoadError, Loader, Options};
use tracedrop_report::{Query, Report, Section, SourceSummary};
use tracedrop_trace::Trace;

use crate::originals::add_original_output;
use crate::summary::summarise;

/// A loaded trace.
pub struct Engine {
    pub(crate) analyzer: Analyzer,
    source: SourceSummary,
    /// What the files were read with.
    options: Options,
}

impl Engine {
    /// A loader that keeps all that the analyses need.
    pub fn loader() -> Loader {
        Engine::loader_for(&Query::default())
    }

    /// A loader that also keeps what `query` asks for.
    pub fn loader_for(query: &Query) -> Loader {
        Loader::new(options(query))
    }

    /// Whether `query` can be answered only after reading the files again, with [`Engine::loader_for`].
    pub fn needs_reading(&self, query: &Query) -> bool {
        options(query) != self.options
    }

    /// Assembles what `loader` has read.
    pub fn new(loader: Loader) -> Result<Engine, LoadError> {
        let options = loader.options().clone();
        let analyzer = Analyzer::new(loader.finish()?);
        Ok(Engine { source: summarise(&analyzer), analyzer, options })
    }

    /// What was read.
    pub fn source(&self) -> &SourceSummary {
        &self.source
    }

    /// The trace itself, for questions that no analysis answers.
    pub fn trace(&self) -> &Trace {
        self.analyzer.trace()
    }

    /// The ids of the sections that apply to the trace, in order.
    pub fn section_ids(&self) -> Vec<&'static str> {
        self.analyzer.analyses().iter().map(|analysis| analysis.id).collect()
    }

    /// The report with every section that applies.
    pub fn report(&mut self, query: &Query) -> Report {
        self.report_of(query, &self.section_ids())
    }

    /// The report with only the named sections.
    pub fn report_of(&mut self, query: &Query, sections: &[&str]) -> Report {
        let analyses = self.analyzer.analyses().into_iter().filter(|analysis| sections.contains(&analysis.id));
        let sections = analyses.map(|analysis| self.section(analysis, query)).collect();
        let findings = self.analyzer.context(query).findings();
        Report { version: Report::VERSION, source: self.source.clone(), range: query.range, findings, sections }
    }

    /// The joins of the .NET process that is at `run` among the trace's GC runs.
    pub fn joins<'a>(&'a mut self, run: usize, query: &'a Query) -> Option<Joins<'a>> {
        Joins::new(self.analyzer.context(query), run)
    }

    /// The report of bigslice's `slicetrace`. It is empty for any other trace.
    pub fn slicetrace(&self) -> Vec<u8> {
        tracedrop_compat::slicetrace(&self.analyzer)
    }

    pub(crate) fn section(&mut self, analysis: &Analysis, query: &Query) -> Section {
        let mut section = self.analyzer.context(query).section(analysis);
        add_original_output(&mut section, &self.analyzer);
        section
    }
}

fn options(query: &Query) -> Options {
    Options { wanted: wanted_arguments(), architecture: chosen_architecture(query) }
}
