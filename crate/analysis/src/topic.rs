//! What a topic registers: its sections, its tables of spans, its rules and its part in a comparison.

use tracedrop_report::{Block, Chart, Report, Table};

use crate::blocks::{Ranking, TopicComparison};
use crate::derived::SpanTableSpec;
use crate::rule::Rule;
use crate::{Analyzer, Context};

/// One question that can be asked of a trace.
pub struct Topic {
    /// The topic applies to a trace if the first of these does.
    pub sections: &'static [SectionSpec],
    /// Each of these gets a detail for its rows.
    pub span_tables: &'static [&'static SpanTableSpec],
    /// Findings of equal rank come in the order of their rules.
    pub rules: &'static [Rule],
    /// The rows that a comparison sets side by side.
    pub rankings: fn(Context<'_>) -> Vec<Ranking>,
    /// The same rankings, from the tables of a saved report.
    pub saved_rankings: fn(&Report) -> Vec<Ranking>,
    /// Compares the baseline with the other run, where rankings do not serve.
    pub comparison: fn([Context<'_>; 2]) -> Option<TopicComparison>,
    /// The Summary's chart, if the verdict's rule has no chart of its own.
    pub chart: fn(Context<'_>) -> Option<Chart>,
    /// The few figures that the Summary shows, as a table of one row.
    pub key_figures: fn(Context<'_>) -> Option<Table>,
}

/// How to make one section of a report.
pub struct SectionSpec {
    /// The section's id, which is a public interface.
    pub id: &'static str,
    /// The section's title.
    pub title: &'static str,
    /// Whether a whole report leaves the section out, since it is only a way to explore.
    pub is_on_request: bool,
    pub(crate) applies: fn(&Analyzer) -> bool,
    pub(crate) blocks: fn(Context<'_>) -> Vec<Block>,
    /// The details beside a timeline. The page keeps them while it zooms and scrolls.
    pub(crate) aside: Option<fn(Context<'_>) -> Vec<Block>>,
    /// A picture of the whole trace, for the strip above every section.
    pub(crate) overview: fn(Context<'_>) -> Option<Chart>,
}

impl Topic {
    pub const fn new(sections: &'static [SectionSpec], rules: &'static [Rule]) -> Topic {
        Topic {
            sections,
            span_tables: &[],
            rules,
            rankings: |_| Vec::new(),
            saved_rankings: |_| Vec::new(),
            comparison: |_| None,
            chart: |_| None,
            key_figures: |_| None,
        }
    }
}

impl SectionSpec {
    pub(crate) const fn new(
        id: &'static str,
        title: &'static str,
        applies: fn(&Analyzer) -> bool,
        blocks: fn(Context<'_>) -> Vec<Block>,
    ) -> SectionSpec {
        SectionSpec { id, title, is_on_request: false, applies, blocks, aside: None, overview: |_| None }
    }

    /// Whether it is a timeline, which must answer every zoom and scroll at once.
    pub fn is_timeline(&self) -> bool {
        self.aside.is_some()
    }
}
