//! The sections of one trace.

use std::borrow::Cow;
use std::collections::BTreeMap;

use tracedrop_analysis::{SectionSpec, compare};
use tracedrop_report::view::{Tab, View};
use tracedrop_report::{Block, Chart, Finding, Link, Query, Report, Section};

use super::{Request, Subject};
use crate::Engine;
use crate::runs::PURPOSE;

pub struct OneTrace {
    pub engine: Box<Engine>,
    /// The names of the files and folders that were opened together.
    entries: Vec<String>,
    /// The latest findings, with the range and the choices that they are about.
    findings: Option<(Vec<Finding>, Vec<String>)>,
    /// The overview chart, with the width that it was made for.
    overview: Option<(u32, Option<Chart>)>,
}

impl OneTrace {
    pub fn new(engine: Box<Engine>, entries: Vec<String>) -> OneTrace {
        OneTrace { engine, entries, findings: None, overview: None }
    }

    /// The question whether the entries are separate runs, unless their files are known to belong together.
    fn offer(&self) -> Option<Block> {
        let sources = self.engine.trace().sources.iter().enumerate().filter(|it| it.1.events > 0);
        let apart = sources.filter(|(index, source)| source.group.index() == *index && source.rank().is_none());
        let has_run = |entry: &&String| apart.clone().any(|(_, source)| source.name.starts_with(*entry));
        let (text, purpose) = match &self.entries[..] {
            [before, after] if has_run(&before) && has_run(&after) => {
                (format!("“{before}” and “{after}” were read as one trace. Compare them instead"), compare::SECTION)
            }
            [_, _, _, ..] if crate::runs::repeats_within(self.engine.trace()).is_some() => (
                format!(
                    "These {} entries were read as one trace. Show them as a trend of runs instead",
                    self.entries.len()
                ),
                compare::TREND,
            ),
            _ => return None,
        };
        Some(Block::action(text, Link::to_section(purpose).choosing(PURPOSE, purpose)))
    }
}

impl Subject for OneTrace {
    fn tabs(&mut self, query: &Query) -> Vec<Tab> {
        let tab = |it: &SectionSpec| Tab {
            is_minor: self.engine.analyzer.is_minor(it),
            ..Tab::new(it.id, it.title, self.engine.source())
        };
        self.engine.sections(query).into_iter().map(tab).collect()
    }

    fn section(&mut self, id: &str, query: &Query) -> Option<Section> {
        if id == Section::SUMMARY {
            let (findings, mut summary) = self.engine.analyzer.context(query).summary();
            self.findings = Some((findings, subtitles(query)));
            summary.blocks.splice(..0, self.offer());
            return Some(summary);
        }
        let spec = self.engine.sections(query).into_iter().find(|spec| spec.id == id)?;
        Some(self.engine.analyzer.context(query).section(spec))
    }

    fn aside(&mut self, id: &str, query: &Query) -> Vec<Block> {
        let spec = self.engine.sections(query).into_iter().find(|spec| spec.id == id);
        spec.map_or(Vec::new(), |spec| self.engine.analyzer.context(query).aside(spec))
    }

    fn surroundings(&mut self, Request { query, section, skip_findings, .. }: Request<'_>) -> (View, Vec<String>) {
        let is_timeline = self.engine.sections(query).iter().any(|spec| spec.id == section && spec.is_timeline());
        let asks_for_runs = query.choice(PURPOSE).is_some_and(|purpose| !purpose.is_empty()) && self.offer().is_some();
        let (source, needs_reading) = (self.engine.source(), self.engine.needs_reading(query) || asks_for_runs);
        let (name, facts, context) = (source.name.clone(), source.facts(), self.engine.analyzer.context(query));
        self.overview.take_if(|(width, _)| *width != query.width);
        let overview = self.overview.get_or_insert_with(|| (query.width, context.overview())).1.clone();
        // The Summary has just made the findings. A timeline keeps the last, since new findings would hold up its next zoom.
        if self.findings.is_none() || (section != Section::SUMMARY && !skip_findings && !is_timeline) {
            self.findings = Some((context.findings(), subtitles(query)));
        }
        let (findings, about) = self.findings.clone().unwrap_or_default();
        let are_findings_outdated = about != subtitles(query);
        let numbers = if section == "detail" { context.detail_by_numbers() } else { Vec::new() };
        let link_choices: BTreeMap<_, _> =
            numbers.into_iter().map(|(id, number)| (id.to_owned(), vec![number])).collect();
        let is_indirect =
            |(id, numbers): &(&String, &Vec<String>)| *id == "detail.span" && query.chosen(id) != Some(numbers);
        let settled =
            link_choices.iter().filter(is_indirect).map(|(id, numbers)| (id.clone(), numbers.clone())).collect();
        let range_text = query.range.map(|range| range.describe());
        (
            View {
                needs_reading,
                name,
                facts,
                findings,
                are_findings_outdated,
                overview,
                range_text,
                link_choices,
                settled,
                ..View::default()
            },
            about,
        )
    }

    fn report(&mut self, query: &Query, section: &str) -> Cow<'_, Report> {
        Cow::Owned(self.engine.report_on_demand(query, &[&self.engine.usual_section_ids()[..], &[section]].concat()))
    }
}

fn subtitles(query: &Query) -> Vec<String> {
    let range = query.range.map(|range| format!("Range: {}", range.describe()));
    range.into_iter().chain(crate::choices::in_words(query)).collect()
}
