//! A loaded trace, and whole reports about it.

use std::collections::BTreeSet;

use tracedrop_analysis::compare::{Comparison, RunSummary};
use tracedrop_analysis::gc_joins::Joins;
use tracedrop_analysis::{
    Analyzer, Context, SectionSpec, chosen_architecture, chosen_argument, has_detail, wanted_arguments,
};
use tracedrop_import::{LoadError, Loader, Options};
use tracedrop_report::{Block, Control, Query, Report, Section, SourceSummary};
use tracedrop_trace::{Argument, Trace};

use crate::host::EngineHost;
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
        let wanted = options(query);
        let lacks_argument = wanted.argument.is_some() && wanted.argument != self.options.argument;
        lacks_argument || wanted.architecture != self.options.architecture
    }

    /// Assembles what `loader` has read.
    pub fn new(loader: Loader) -> Result<Engine, LoadError> {
        let (options, files) = (loader.options().clone(), loader.files().clone());
        let analyzer = Analyzer::new(loader.finish()?).with_host(EngineHost(files));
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

    /// The trace with what is known of its producers.
    pub fn analyzer(&self) -> &Analyzer {
        &self.analyzer
    }

    /// The ids of the sections that apply to the trace, in order.
    pub fn section_ids(&self) -> Vec<&'static str> {
        self.analyzer.sections().iter().map(|spec| spec.id).collect()
    }

    /// The sections that have something to show for a query.
    pub(crate) fn sections(&self, query: &Query) -> Vec<&'static SectionSpec> {
        self.analyzer.sections().into_iter().filter(|spec| spec.id != "detail" || has_detail(query)).collect()
    }

    /// The ids of the sections of a whole report: all but those that are only a way to explore.
    pub fn usual_section_ids(&self) -> Vec<&'static str> {
        self.analyzer.sections().iter().filter(|spec| !spec.is_on_request).map(|spec| spec.id).collect()
    }

    /// The report with the usual sections.
    pub fn report(&mut self, query: &Query) -> Report {
        self.report_of(query, &self.usual_section_ids())
    }

    /// The report with only the named sections.
    pub fn report_of(&mut self, query: &Query, sections: &[&str]) -> Report {
        let mut report = self.report_on_demand(query, sections);
        report.make_rows();
        report
    }

    /// The report with only the named sections, whose largest tables make each row when it is read or written.
    pub fn report_on_demand(&mut self, query: &Query, sections: &[&str]) -> Report {
        let mut specs = self.analyzer.sections();
        specs.retain(|spec| sections.contains(&spec.id));
        let has_summary = specs.first().is_some_and(|spec| spec.id == Section::SUMMARY);
        let context = self.analyzer.context(query);
        let diagnose = || match has_summary.then(|| context.summary()) {
            Some((findings, mut summary)) => {
                summary.blocks.extend(context.overview().map(Block::from));
                (findings, Some(summary))
            }
            None => (context.findings(), None),
        };
        let (sections, (findings, summary)) = sections_beside(context, &specs[usize::from(has_summary)..], diagnose);
        let sections = summary.into_iter().chain(sections).collect();
        Report {
            range: query.range,
            choices: crate::choices::in_words(query),
            findings,
            ..Report::new(self.source.clone(), sections)
        }
    }

    /// The controls of the usual sections whose choices also change the findings or other sections.
    pub fn shared_controls(&mut self, query: &Query) -> Vec<Control> {
        let report = self.report_on_demand(query, &self.usual_section_ids());
        report.controls().filter(|control| crate::choices::is_shared(&control.id)).cloned().collect()
    }

    /// What a comparison keeps of this run.
    pub fn summary(&mut self, query: &Query) -> RunSummary {
        self.analyzer.context(query).run_summary(self.source.clone())
    }

    pub(crate) fn compared_with(&mut self, baseline: &mut Engine, query: &Query) -> Comparison {
        let sources = [baseline.source.clone(), self.source.clone()];
        self.analyzer.context(query).compared_with(baseline.analyzer.context(query), sources)
    }

    /// The keys that the spans have, if none has the argument that `query` groups by.
    pub fn keys_if_argument_is_absent(&self, query: &Query) -> Option<BTreeSet<String>> {
        let keys = self.trace().sources.iter().flat_map(|source| source.argument_keys.iter().cloned());
        (chosen_argument(query).is_some() && !self.trace().arguments.has(Argument::CHOSEN)).then(|| keys.collect())
    }

    /// Writes the samples that `query` chooses as folded stacks.
    pub fn write_folded(&mut self, query: &Query, out: &mut dyn std::io::Write) -> std::io::Result<()> {
        tracedrop_analysis::write_folded(self.analyzer.context(query), out)
    }

    /// The joins of the .NET process that is at `run` among the trace's GC runs.
    pub fn joins<'a>(&'a mut self, run: usize, query: &'a Query) -> Option<Joins<'a>> {
        Joins::new(self.analyzer.context(query), run)
    }
}

#[cfg(not(target_family = "wasm"))]
fn sections_beside<T: Send>(
    context: Context<'_>,
    specs: &[&SectionSpec],
    other: impl FnOnce() -> T + Send,
) -> (Vec<Section>, T) {
    use rayon::prelude::*;
    rayon::join(|| specs.par_iter().with_max_len(1).map(|spec| context.section(spec)).collect(), other)
}

#[cfg(target_family = "wasm")]
fn sections_beside<T>(context: Context<'_>, specs: &[&SectionSpec], other: impl FnOnce() -> T) -> (Vec<Section>, T) {
    (specs.iter().map(|spec| context.section(spec)).collect(), other())
}

fn options(query: &Query) -> Options {
    Options {
        wanted: wanted_arguments(),
        argument: chosen_argument(query).map(str::to_owned),
        architecture: chosen_architecture(query),
    }
}
