//! The sections of a trace, and its comparison with another.

use std::borrow::Cow;

use tracedrop_analysis::compare;
use tracedrop_report::view::{Tab, View};
use tracedrop_report::{Block, Chart, Finding, Link, Query, Report, Section};

use super::{Request, Subject};
use crate::Engine;

/// `second` if the trace that was opened second is the baseline.
const BASELINE: &str = "compare.baseline";

pub struct Runs {
    /// The run that all sections but the comparison describe.
    engine: Engine,
    baseline: Option<Engine>,
    is_swapped: bool,
    findings: Vec<Finding>,
    /// The overview chart, with the width that it was made for.
    overview: Option<(u32, Option<Chart>)>,
}

impl Runs {
    pub fn new(engine: Engine, baseline: Option<Engine>) -> Runs {
        Runs { engine, baseline, is_swapped: false, findings: Vec::new(), overview: None }
    }

    fn follow_swap(&mut self, query: &Query) {
        let is_swapped = query.choice(BASELINE) == Some("second");
        if let Some(baseline) = self.baseline.as_mut().filter(|_| is_swapped != self.is_swapped) {
            std::mem::swap(baseline, &mut self.engine);
            (self.is_swapped, self.overview) = (is_swapped, None);
        }
    }

    fn comparison(&mut self, query: &Query) -> Option<Section> {
        let (Report { findings, mut sections, baseline, source, .. }, _) =
            self.engine.compared_with(self.baseline.as_mut()?, query);
        let swap = Link::default()
            .choosing(BASELINE, if self.is_swapped { "first" } else { "second" })
            .choosing("detail.table", "");
        let sides = format!(
            "Before: “{}”, the baseline. After: “{}”, which the other sections describe.",
            baseline?.name, source.name
        );
        let mut section = sections.pop()?;
        section.blocks.splice(..0, [Block::note(sides), Block::action("Swap the baseline", swap)]);
        self.findings = findings;
        Some(section)
    }
}

impl Subject for Runs {
    fn tabs(&mut self, query: &Query) -> Vec<Tab> {
        self.follow_swap(query);
        let comparison = self.baseline.is_some().then_some((compare::SECTION, "Comparison"));
        let specs = self.engine.sections(query).into_iter().map(|it| (it.id, it.title));
        comparison.into_iter().chain(specs).map(|(id, title)| Tab::new(id, title, self.engine.source())).collect()
    }

    fn section(&mut self, id: &str, query: &Query) -> Option<Section> {
        if id == Section::SUMMARY {
            let (findings, summary) = self.engine.analyzer.context(query).summary();
            self.findings = findings;
            return Some(summary);
        }
        let spec = self.engine.sections(query).into_iter().find(|spec| spec.id == id);
        spec.map(|spec| self.engine.analyzer.context(query).section(spec)).or_else(|| self.comparison(query))
    }

    fn surroundings(&mut self, Request { query, section, skip_findings, .. }: Request<'_>) -> View {
        let (source, needs_reading) = (self.engine.source(), self.engine.needs_reading(query));
        if let Some(baseline) = self.baseline.as_ref().filter(|_| section == compare::SECTION) {
            let (name, facts) =
                (format!("{} → {}", baseline.source().name, source.name), vec![source.format_title.clone()]);
            return View { needs_reading, name, facts, findings: self.findings.clone(), ..View::default() };
        }
        let (name, facts, context) = (source.name.clone(), source.facts(), self.engine.analyzer.context(query));
        self.overview.take_if(|(width, _)| *width != query.width);
        let overview = self.overview.get_or_insert_with(|| (query.width, context.overview())).1.clone();
        // The Summary has just made the findings.
        if section != Section::SUMMARY && !skip_findings {
            self.findings = context.findings();
        }
        let range_text = query.range.map(|range| range.describe());
        View { needs_reading, name, facts, findings: self.findings.clone(), overview, range_text, ..View::default() }
    }

    fn report(&mut self, query: &Query, section: &str) -> Cow<'_, Report> {
        self.follow_swap(query);
        Cow::Owned(match &mut self.baseline {
            Some(baseline) if ["", compare::SECTION].contains(&section) => self.engine.compared_with(baseline, query).0,
            _ => self.engine.report_of(query, &[&self.engine.usual_section_ids()[..], &[section]].concat()),
        })
    }
}
