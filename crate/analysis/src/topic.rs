//! What a topic registers: its sections, its tables of spans, its rules and its part in a comparison.

use tracedrop_report::{Block, Chart, Finding};

use crate::blocks::Ranking;
use crate::derived::SpanTableSpec;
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
    /// A picture of the whole trace, for the strip above every section.
    pub(crate) overview: fn(Context<'_>) -> Option<Chart>,
}

/// Looks for one thing in a trace.
pub struct Rule {
    /// The `rule` of its findings.
    pub id: &'static str,
    pub severity: Severity,
    pub check: Check,
}

/// How a rule's findings rank. The variants come in their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// Data was recorded and then lost, which may be the cause of every other finding.
    LostData,
    /// Data that a topic needs was not recorded. The ids of these rules and of those on lost data start with `data.`.
    MissingData,
    /// Something failed, or held everything else up.
    Failure,
    /// A topic's main figures, which come before whatever holds for any trace.
    Summary,
    /// These findings rank by their [cost](Finding::costing).
    ByCost,
}

pub enum Check {
    Once(fn(Context<'_>) -> Option<Finding>),
    Many(fn(Context<'_>) -> Vec<Finding>),
}

impl Topic {
    pub const fn new(sections: &'static [SectionSpec], rules: &'static [Rule]) -> Topic {
        Topic { sections, span_tables: &[], rules, rankings: |_| Vec::new() }
    }
}

impl SectionSpec {
    pub(crate) const fn new(
        id: &'static str,
        title: &'static str,
        applies: fn(&Analyzer) -> bool,
        blocks: fn(Context<'_>) -> Vec<Block>,
    ) -> SectionSpec {
        SectionSpec { id, title, is_on_request: false, applies, blocks, overview: |_| None }
    }
}

impl Rule {
    pub const fn new(id: &'static str, severity: Severity, check: fn(Context<'_>) -> Option<Finding>) -> Rule {
        Rule { id, severity, check: Check::Once(check) }
    }

    /// A rule that may fire several times.
    pub const fn many(id: &'static str, severity: Severity, check: fn(Context<'_>) -> Vec<Finding>) -> Rule {
        Rule { id, severity, check: Check::Many(check) }
    }

    pub fn findings(&self, context: Context<'_>) -> impl Iterator<Item = Finding> {
        let findings = match self.check {
            Check::Once(check) => check(context).into_iter().collect(),
            Check::Many(check) => check(context),
        };
        let weight = |cost: f64| match self.severity {
            Severity::LostData | Severity::MissingData => 2.0,
            Severity::Failure | Severity::Summary => 1.0,
            Severity::ByCost => cost.min(1.0),
        };
        findings.into_iter().map(move |finding| Finding {
            rule: self.id.to_owned(),
            weight: weight(finding.weight),
            ..finding
        })
    }
}
