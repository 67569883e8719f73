//! Asks the topics that apply to a trace for their sections.

use tracedrop_report::{Block, Chart, Query, Report, Section, SourceSummary};
use tracedrop_trace::{Nanos, Trace};

use crate::diagnosis::SUMMARY;
use crate::topic::{SectionSpec, Topic};
use crate::topics::TOPICS;
use crate::topics::compare::{self, Comparison, RunSummary};
use crate::{Analyzer, Context};

impl Analyzer {
    /// Recognises the trace's producers.
    pub fn new(trace: Trace) -> Analyzer {
        Analyzer::with_span_tables(trace, TOPICS.iter().flat_map(|topic| topic.span_tables).copied().collect())
    }

    /// The Summary, and then the sections that the trace has data for, the most specific first.
    pub fn sections(&self) -> Vec<&'static SectionSpec> {
        let sections = self.topics().flat_map(|topic| topic.sections).filter(|section| (section.applies)(self));
        [&SUMMARY].into_iter().chain(sections).collect()
    }

    /// Whether a section says little about this trace, as the sections on spans do about the pauses of a GC log.
    pub fn is_minor(&self, section: &SectionSpec) -> bool {
        let on_spans = ["spans", "threads", "flame", "throughput", "cumulative"];
        !self.trace().gc.is_empty()
            && self.trace().samples.is_empty()
            && self.has_only_gc_pauses()
            && on_spans.contains(&section.id)
    }

    pub(crate) fn topics(&self) -> impl Iterator<Item = &'static Topic> {
        TOPICS.iter().filter(|topic| topic.sections.first().is_some_and(|first| (first.applies)(self)))
    }
}

impl RunSummary {
    /// What a comparison keeps of a saved report. The error continues a sentence that starts with the file's name.
    pub fn of_saved(report: &Report, query: &Query) -> Result<RunSummary, &'static str> {
        RunSummary::of_tables(report, TOPICS.iter().flat_map(|topic| (topic.saved_rankings)(report)).collect(), query)
    }
}

impl Context<'_> {
    /// What a comparison keeps of the whole of this run.
    pub fn run_summary(self, source: SourceSummary) -> RunSummary {
        let whole = self.within(self.trace.range());
        RunSummary::new(whole, source, whole.analyzer.topics().flat_map(|topic| (topic.rankings)(whole)).collect())
    }

    /// Compares the whole of this run with the whole of a baseline. The baseline's source comes first.
    pub fn compared_with(self, baseline: Context<'_>, [first, second]: [SourceSummary; 2]) -> Comparison {
        let traces = [baseline, self].map(|side| side.within(side.trace.range()));
        let own = self.analyzer.topics().find_map(|topic| (topic.comparison)(traces));
        compare::compare_with_traces(
            [&[baseline.run_summary(first)], &[self.run_summary(second)]],
            self.query,
            Some(traces),
            own,
        )
    }

    /// Makes one section.
    pub fn section(self, spec: &SectionSpec) -> Section {
        let aside = spec.aside.filter(|_| self.query.window.is_none()).map_or(Vec::new(), |aside| aside(self));
        Section {
            id: spec.id.to_owned(),
            title: spec.title.to_owned(),
            blocks: [(spec.blocks)(self), aside].into_iter().flatten().collect(),
        }
    }

    /// The details beside a section, whatever the range.
    pub fn aside(self, spec: &SectionSpec) -> Vec<Block> {
        spec.aside.map_or(Vec::new(), |aside| aside(self.within(self.trace.range())))
    }

    /// Activity over the whole trace, from the most specific section that has a picture of it.
    pub fn overview(self) -> Option<Chart> {
        let whole = self.within(self.trace.range());
        let mut specs = self.analyzer.sections().into_iter().filter(|_| self.trace.duration > Nanos::ZERO);
        let chart = specs.find_map(|spec| (spec.overview)(whole))?;
        // The strip has no vertical axis, so its scale is given in words.
        let description = format!("up to {}", chart.y_unit.format(chart.peak()));
        Some(chart.described(description))
    }
}
