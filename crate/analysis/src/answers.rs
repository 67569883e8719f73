//! Asks the topics that apply to a trace for their sections and findings.

use itertools::Itertools;
use tracedrop_report::{Chart, Finding, Section};
use tracedrop_trace::{Nanos, Trace};

use crate::topics::{ANALYSES, Analysis, SPAN_TABLES};
use crate::{Analyzer, Context};

const MAX_FINDINGS: usize = 6;

impl Analyzer {
    /// Recognises the trace's producers.
    pub fn new(trace: Trace) -> Analyzer {
        Analyzer::with_span_tables(trace, SPAN_TABLES.into())
    }

    /// The analyses that the trace has data for, the most specific first.
    pub fn analyses(&self) -> Vec<&'static Analysis> {
        ANALYSES.iter().filter(|analysis| (analysis.applies)(self)).collect()
    }
}

impl Context<'_> {
    /// The weightiest findings of all analyses.
    pub fn findings(self) -> Vec<Finding> {
        let all = self.analyzer.analyses().into_iter().flat_map(|analysis| (analysis.findings)(self));
        all.sorted_by(|a, b| b.weight.total_cmp(&a.weight)).take(MAX_FINDINGS).collect()
    }

    /// One analysis's answer.
    pub fn section(self, analysis: &Analysis) -> Section {
        Section { id: analysis.id.to_owned(), title: analysis.title.to_owned(), blocks: (analysis.blocks)(self) }
    }

    /// Activity over the whole trace, from the most specific analysis that has a picture of it.
    pub fn overview(self) -> Option<Chart> {
        let whole = self.within(self.trace.range());
        let mut analyses = self.analyzer.analyses().into_iter().filter(|_| self.trace.duration > Nanos::ZERO);
        let chart = analyses.find_map(|analysis| (analysis.overview)(whole))?;
        // The strip has no vertical axis, so its scale is given in words.
        let description = format!("up to {}", chart.y_unit.format(chart.peak()));
        Some(chart.described(description))
    }
}
