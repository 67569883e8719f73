//! Answers the page one screen at a time, and keeps what the next screen is likely to need again.

use std::collections::BTreeMap;

use tracedrop_analysis::compare;
use tracedrop_report::render::{Markdown, Style};
use tracedrop_report::view::{BlockView, RowOrder, Tab, TableWindow, View};
use tracedrop_report::{Block, Chart, Finding, Link, Query, Report, Section, Table, TableQuery};

use crate::{Engine, Export};

/// `second` if the trace that was opened second is the baseline.
const BASELINE: &str = "compare.baseline";

/// What the page shows.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// What the user has chosen.
    pub query: &'a Query,
    /// The open section. If the trace has no such section, its first one opens.
    pub section: &'a str,
    /// How each table is looked at, by its id.
    pub tables: &'a BTreeMap<String, TableQuery>,
    /// Whether the findings can wait. Those of the last request are then given again.
    pub is_hurried: bool,
}

/// An engine with one section open.
pub struct Screen {
    /// The run that all sections but the comparison describe.
    engine: Engine,
    baseline: Option<Engine>,
    is_swapped: bool,
    open: Option<(Query, Section)>,
    findings: Vec<Finding>,
    /// The orders of the open section's tables, by their ids.
    orders: BTreeMap<String, RowOrder>,
    /// With the width that it was made for.
    overview: Option<(u32, Option<Chart>)>,
}

impl Screen {
    /// Nothing is computed until it is asked for.
    pub fn new(engine: Engine) -> Screen {
        let (open, findings, orders, overview) = Default::default();
        Screen { engine, baseline: None, is_swapped: false, open, findings, orders, overview }
    }

    /// Makes the trace so far the baseline of `other`.
    pub fn compare_with(self, other: Engine) -> Screen {
        Screen { baseline: Some(self.engine), ..Screen::new(other) }
    }

    /// Opens a section. Only that one is computed.
    pub fn view(&mut self, Request { query, section, tables, is_hurried }: Request<'_>) -> View {
        self.follow_swap(query);
        let (analyses, problems) = (self.engine.analyses(query), self.engine.source().problems.len());
        let comparison = self.baseline.is_some().then_some((compare::SECTION, "Comparison"));
        let tab = |(id, title): (&str, &str)| Tab {
            id: id.to_owned(),
            title: title.to_owned(),
            badge: (id == "problems").then_some(problems),
        };
        let tabs: Vec<_> = comparison.into_iter().chain(analyses.iter().map(|it| (it.id, it.title))).map(tab).collect();
        let id = tabs.iter().find(|tab| tab.id == section).unwrap_or(&tabs[0]).id.clone();
        let analysis = analyses.into_iter().find(|analysis| analysis.id == id);
        if self.open.as_ref().is_none_or(|(known, open)| known != query || open.id != id) {
            // The old section goes first, so that two tables of a million rows are never held at once.
            (self.open, self.orders) = Default::default();
            let section =
                analysis.map(|analysis| self.engine.section(analysis, query)).or_else(|| self.comparison(query));
            self.open = section.map(|section| (query.clone(), section));
        }
        let mut window = |table: &Table| {
            let query = tables.get(&table.id).cloned().unwrap_or_default();
            order(&mut self.orders, table, &query).window(table, query.first_row)
        };
        let blocks = self
            .open
            .iter()
            .flat_map(|(_, open)| &open.blocks)
            .map(|block| BlockView::of(block, &mut window))
            .collect();
        let (context, mut overview) = (self.engine.analyzer.context(query), None);
        if analysis.is_some() {
            self.overview.take_if(|(width, _)| *width != query.width);
            overview = self.overview.get_or_insert_with(|| (query.width, context.overview())).1.clone();
            if !is_hurried {
                self.findings = context.findings();
            }
        }
        let source = self.engine.source();
        let (name, facts) = match (&self.baseline, analysis) {
            (Some(baseline), None) => {
                (format!("{} → {}", baseline.source().name, source.name), vec![source.format_title.clone()])
            }
            _ => (source.name.clone(), source.facts()),
        };
        let (needs_reading, range_text) = (self.engine.needs_reading(query), query.range.map(|range| range.describe()));
        let heading = [Some(name.clone()), range_text.clone().filter(|_| analysis.is_some())]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(", ");
        let lines = self.findings.iter().map(|finding| format!("- {}\n", Markdown.escape(&finding.text)));
        let findings_markdown = format!("**{}**\n\n{}", Markdown.escape(&heading), lines.collect::<String>());
        View {
            findings_markdown,
            needs_reading,
            name,
            facts,
            findings: self.findings.clone(),
            overview,
            range_text,
            tabs,
            section: id,
            blocks,
        }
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

    /// The whole report, or the whole comparison.
    pub fn report(&mut self, query: &Query) -> Report {
        self.follow_swap(query);
        match &mut self.baseline {
            Some(baseline) => self.engine.compared_with(baseline, query).0,
            None => self.engine.report(query),
        }
    }

    /// Another window of a table in the open section.
    pub fn rows(&mut self, id: &str, query: &TableQuery) -> Option<TableWindow> {
        let table = self.open.as_ref()?.1.tables().find(|table| table.id == id)?;
        Some(order(&mut self.orders, table, query).window(table, query.first_row))
    }

    /// A table of the open section, sorted and filtered as it is shown, or the points of a chart.
    pub fn export(&mut self, id: &str, query: &TableQuery, form: Export) -> Option<Vec<u8>> {
        self.open.as_ref()?.1.blocks.iter().find_map(|block| match block {
            Block::Table(table) if table.id == id => form.write(table, order(&mut self.orders, table, query)).ok(),
            Block::Chart(chart) if chart.id == id => {
                let points = chart.table();
                form.write(&points, &RowOrder::new(&points, query)).ok()
            }
            _ => None,
        })
    }
}

fn order<'a>(orders: &'a mut BTreeMap<String, RowOrder>, table: &Table, query: &TableQuery) -> &'a RowOrder {
    orders.retain(|id, order| *id != table.id || order.serves(query));
    orders.entry(table.id.clone()).or_insert_with(|| RowOrder::new(table, query))
}
