//! Asks the topics that apply to a trace for their sections and findings.

use tracedrop_report::{Chart, Finding, Section};
use tracedrop_trace::{Nanos, Ordered, Trace};

use crate::topic::{SectionSpec, Topic};
use crate::topics::TOPICS;
use crate::topics::compare::{self, Comparison};
use crate::{Analyzer, Context};

const MAX_FINDINGS: usize = 6;

impl Analyzer {
    /// Recognises the trace's producers.
    pub fn new(trace: Trace) -> Analyzer {
        Analyzer::with_span_tables(trace, TOPICS.iter().flat_map(|topic| topic.span_tables).copied().collect())
    }

    /// The sections that the trace has data for, the most specific first.
    pub fn sections(&self) -> Vec<&'static SectionSpec> {
        self.topics().flat_map(|topic| topic.sections).filter(|section| (section.applies)(self)).collect()
    }

    fn topics(&self) -> impl Iterator<Item = &'static Topic> {
        TOPICS.iter().filter(|topic| (topic.sections[0].applies)(self))
    }
}

impl Context<'_> {
    /// The findings that rank highest among those of all rules.
    pub fn findings(self) -> Vec<Finding> {
        let rules = self.analyzer.topics().flat_map(|topic| topic.rules);
        let all = rules.flat_map(|rule| rule.findings(self).map(|finding| (rule.severity, finding)));
        let ranked = all.ordered_by(|a, b| a.0.cmp(&b.0).then(b.1.weight.total_cmp(&a.1.weight)));
        ranked.map(|(_, finding)| finding).take(MAX_FINDINGS).collect()
    }

    /// Compares the whole of this run with the whole of a baseline.
    pub fn compared_with(self, baseline: Context<'_>) -> Comparison {
        let sides = [baseline, self].map(|side| side.within(side.trace.range()));
        compare::compare(
            sides,
            sides.map(|side| side.analyzer.topics().flat_map(|topic| (topic.rankings)(side)).collect()),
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
