//! The findings of a trace, and the Summary section that shows the verdict.

#[cfg(not(target_family = "wasm"))]
pub mod manual;
mod ranking;

use tracedrop_report::{Block, Chart, Finding, Section, Table};

use crate::Context;
use crate::topic::SectionSpec;

/// The first section of every report.
pub const SUMMARY: SectionSpec =
    SectionSpec::new(Section::SUMMARY, "Summary", |_| true, |context| context.summary().1.blocks);

impl Context<'_> {
    /// The findings on data, then the verdict, then the few others that matter.
    pub fn findings(self) -> Vec<Finding> {
        ranking::ranked(self).into_iter().map(|ranked| ranked.finding).collect()
    }

    /// The findings, and the Summary section with the verdict's chart and its topic's key figures.
    pub fn summary(self) -> (Vec<Finding>, Section) {
        let ranked = ranking::ranked(self);
        let verdict = ranked.iter().find(|it| !it.is_on_data());
        let topics = || verdict.map(|it| it.topic).into_iter().chain(self.analyzer.topics());
        let chart = verdict.and_then(|it| (it.rule.chart)(self, &it.finding));
        let chart = chart.or_else(|| topics().find_map(|topic| (topic.chart)(self)));
        let chart = chart.map(|chart| Block::from(Chart { id: "summary.chart".to_owned(), ..chart }));
        let figures = verdict.and_then(|it| (it.rule.figures)(self, &it.finding));
        let figures = figures.or_else(|| topics().find_map(|topic| (topic.key_figures)(self)));
        let figures = figures.map(|table| {
            Block::from(Table { id: "summary.figures".to_owned(), title: "Key figures".to_owned(), ..table })
        });
        let blocks = chart.into_iter().chain(figures).collect();
        let section = Section { id: SUMMARY.id.to_owned(), title: SUMMARY.title.to_owned(), blocks };
        (ranked.into_iter().map(|ranked| ranked.finding).collect(), section)
    }
}
