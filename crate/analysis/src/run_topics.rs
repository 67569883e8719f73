//! Asks the topics that apply to a trace for their sections.

use tracedrop_report::{Chart, Section};
use tracedrop_trace::{Nanos, Trace};

use crate::diagnosis::SUMMARY;
use crate::topic::{SectionSpec, Topic};
use crate::topics::TOPICS;
use crate::topics::compare::{self, Comparison};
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

    pub(crate) fn topics(&self) -> impl Iterator<Item = &'static Topic> {
        TOPICS.iter().filter(|topic| topic.sections.first().is_some_and(|first| (first.applies)(self)))
    }
}

impl Context<'_> {
    /// Compares the whole of this run with the whole of a baseline.
    pub fn compared_with(self, baseline: Context<'_>) -> Comparison {
        let sides = [baseline, self].map(|side| side.within(side.trace.range()));
        let rankings = sides.map(|side| side.analyzer.topics().flat_map(|topic| (topic.rankings)(side)).collect());
        compare::compare(
            sides,
            rankings,
            self.analyzer.topics().find_map(|topic| (topic.comparison)(sides)).unwrap_or_default(),
        )
    }

    /// Makes one section.
    pub fn section(self, spec: &SectionSpec) -> Section {
        Section { id: spec.id.to_owned(), title: spec.title.to_owned(), blocks: (spec.blocks)(self) }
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
