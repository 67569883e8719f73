//! The sections of one trace.

use std::borrow::Cow;

use tracedrop_report::view::{Tab, View};
use tracedrop_report::{Block, Chart, Finding, Link, Query, Report, Section};

use super::{Request, Subject};
use crate::Engine;
use crate::runs::PURPOSE;

pub struct OneTrace {
    pub engine: Box<Engine>,
    /// The names of the files and folders that were opened together.
    entries: Vec<String>,
    findings: Vec<Finding>,
    /// The overview chart, with the width that it was made for.
    overview: Option<(u32, Option<Chart>)>,
}

impl OneTrace {
    pub fn new(engine: Box<Engine>, entries: Vec<String>) -> OneTrace {
        OneTrace { engine, entries, findings: Vec::new(), overview: None }
    }

    /// The question whether the entries are separate runs, unless their files are known to belong together.
    fn offer(&self) -> Option<Block> {
        let sources = self.engine.trace().sources.iter().enumerate().filter(|it| it.1.events > 0);
        let apart = sources.filter(|(index, source)| source.group.index() == *index && source.rank().is_none());
        let has_run = |entry: &&String| apart.clone().any(|(_, source)| source.name.starts_with(*entry));
        let (text, purpose) = match &self.entries[..] {
            [before, after] if has_run(&before) && has_run(&after) => {
                (format!("“{before}” and “{after}” were read as one trace. Compare them instead"), "compare")
            }
            [_, _, _, ..] if crate::runs::repeats_within(self.engine.trace()).is_some() => (
                format!(
                    "These {} entries were read as one trace. Show them as a trend of runs instead",
                    self.entries.len()
                ),
                "trend",
            ),
            _ => return None,
        };
        Some(Block::action(text, Link::to_section(purpose).choosing(PURPOSE, purpose)))
    }
}

impl Subject for OneTrace {
    fn tabs(&mut self, query: &Query) -> Vec<Tab> {
        self.engine.sections(query).into_iter().map(|it| Tab::new(it.id, it.title, self.engine.source())).collect()
    }

    fn section(&mut self, id: &str, query: &Query) -> Option<Section> {
        if id == Section::SUMMARY {
            let (findings, mut summary) = self.engine.analyzer.context(query).summary();
            self.findings = findings;
            summary.blocks.splice(..0, self.offer());
            return Some(summary);
        }
        let spec = self.engine.sections(query).into_iter().find(|spec| spec.id == id)?;
        Some(self.engine.analyzer.context(query).section(spec))
    }

    fn surroundings(&mut self, Request { query, section, skip_findings, .. }: Request<'_>) -> View {
        let asks_for_runs = query.choice(PURPOSE).is_some_and(|purpose| !purpose.is_empty()) && self.offer().is_some();
        let (source, needs_reading) = (self.engine.source(), self.engine.needs_reading(query) || asks_for_runs);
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
        Cow::Owned(self.engine.report_of(query, &[&self.engine.usual_section_ids()[..], &[section]].concat()))
    }
}
