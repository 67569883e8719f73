//! Answers the page one screen at a time, and keeps what the next screen is likely to need again.

mod forms;
mod saved;
mod sides;
mod trace;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, Write};

use tracedrop_report::render::{Markdown, Style};
use tracedrop_report::view::{BlockView, Tab, TableWindow, View};
use tracedrop_report::{Block, Chart, Control, ControlKind, Query, Report, RowOrder, Section, Table, TableQuery};

use crate::runs::Side;
use crate::{Engine, Opened, choices};
pub use forms::{ReportForm, TableForm};
use sides::Sides;
use trace::OneTrace;

/// Stands for the first section that is not the Summary, which is what a stored link without a section means.
const AFTER_SUMMARY: &str = "after-summary";

/// The memory of a row when its saved report is opened again: its text, which grows by doubling, and its cells.
const BYTES_PER_ROW: usize = 1000;
/// This many rows fit in the room that a load leaves.
const SURE_ROWS: usize = 20_000;

type Choices = BTreeMap<String, Vec<String>>;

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
    pub skip_findings: bool,
}

/// Where sections come from: a trace, the runs of a comparison or a trend, or a saved report.
trait Subject {
    /// The tabs, of which there is at least one.
    fn tabs(&mut self, query: &Query) -> Vec<Tab>;

    /// The section of a tab.
    fn section(&mut self, id: &str, query: &Query) -> Option<Section>;

    /// The details beside a section. They do not depend on the range.
    fn aside(&mut self, _id: &str, _query: &Query) -> Vec<Block> {
        Vec::new()
    }

    /// What stands around the section that was made last, and the lines that say what its findings are about.
    fn surroundings(&mut self, request: Request<'_>) -> (View, Vec<String>);

    /// The whole report, with this section even if it is only a way to explore.
    fn report(&mut self, query: &Query, section: &str) -> Cow<'_, Report>;
}

/// A subject with one section open.
pub struct Screen {
    subject: Box<dyn Subject>,
    open: Option<(Query, Section)>,
    /// The details beside the open section, with the section's id and the choices that they were made for.
    aside: ((String, Choices), Vec<Block>),
    overview: Option<Chart>,
    /// The orders of the open section's tables, by their ids.
    orders: BTreeMap<String, RowOrder>,
    available_memory: fn(usize) -> usize,
}

impl Screen {
    /// Nothing is computed until it is asked for.
    pub fn new(opened: Opened) -> Screen {
        Screen::of(match opened {
            Opened::Trace(engine) => Box::new(OneTrace::new(engine, Vec::new())),
            Opened::Saved(report) => report,
        })
    }

    /// A trace whose files are these entries of a folder, which may be separate runs.
    pub(crate) fn of_entries(engine: Engine, entries: Vec<String>) -> Screen {
        Screen::of(Box::new(OneTrace::new(engine.into(), entries)))
    }

    /// The comparison of two sides, or the trend of one. `query` is what they were read with.
    pub fn of_sides(sides: Vec<Side>, query: Query) -> Screen {
        Screen::of(Box::new(Sides::new(sides, query)))
    }

    fn of(subject: Box<dyn Subject>) -> Screen {
        let (open, aside, overview, orders) = Default::default();
        Screen { subject, open, aside, overview, orders, available_memory: |bytes| bytes }
    }

    /// `available_memory` says how many of some bytes are free. In a report as JSON, a table with a row per event then
    /// ends there, and says so.
    pub fn within_memory(self, available_memory: fn(usize) -> usize) -> Screen {
        Screen { available_memory, ..self }
    }

    /// Opens a section. Only that one is computed.
    pub fn view(&mut self, request: Request<'_>) -> View {
        let Request { query, tables, .. } = request;
        let tabs = self.subject.tabs(query);
        let is_asked = |tab: &&Tab| match request.section {
            AFTER_SUMMARY => tab.id != Section::SUMMARY,
            id => tab.id == id,
        };
        let id = tabs.iter().find(is_asked).unwrap_or(&tabs[0]).id.clone();
        if self.open.as_ref().is_none_or(|(known, open)| known != query || open.id != id) {
            // The old section goes first, so that two tables of a million rows are never held at once.
            (self.open, self.orders) = Default::default();
            self.open = self.subject.section(&id, query).map(|section| (query.clone(), section));
        }
        if (&self.aside.0.0, &self.aside.0.1) != (&id, &query.choices) {
            self.aside = ((id.clone(), query.choices.clone()), self.subject.aside(&id, query));
            self.orders.clear();
        }
        let mut window = |table: &Table| {
            let query = tables.get(&table.id).cloned().unwrap_or_default();
            order(&mut self.orders, table, &query).window(table, query.first_row)
        };
        let open = self.open.as_ref().map_or(&[][..], |(_, open)| &open.blocks);
        let [blocks, aside] =
            [open, &self.aside.1].map(|all| all.iter().map(|it| BlockView::of(it, &mut window)).collect());
        let (mut view, subtitles) = self.subject.surroundings(Request { section: &id, ..request });
        // The page shows only the sentences, and JavaScript cannot hold every figure.
        view.findings.iter_mut().for_each(|finding| finding.figures.clear());
        self.overview.clone_from(&view.overview);
        if !view.is_saved {
            view.settled.extend(outdated(open, query).map(|control| (control, Vec::new())));
            view.chips = choices::chips(query);
            view.link_choices = choices::for_link(query).into_iter().chain(view.link_choices).collect();
        }
        View { findings_markdown: findings_as_markdown(&view, &subtitles), tabs, section: id, blocks, aside, ..view }
    }

    /// Writes the whole report or comparison. It also has `section`, if that is one which a whole report leaves out.
    ///
    /// The tables are sorted and filtered as on the screen. JSON is an exception, because it can replace its trace in a
    /// comparison, which needs every row.
    pub fn report(
        &mut self,
        query: &Query,
        section: &str,
        tables: &BTreeMap<String, TableQuery>,
        form: ReportForm,
    ) -> io::Result<Vec<u8>> {
        let mut report = self.subject.report(query, section);
        let tables = tables.iter().filter(|_| !matches!(form, ReportForm::Json));
        for (id, query) in tables.filter(|(_, query)| query.sort.is_some() || !query.filter.is_empty()) {
            for block in report.to_mut().sections.iter_mut().flat_map(|section| &mut section.blocks) {
                if let Block::Table(table) = block
                    && table.id == *id
                {
                    RowOrder::new(table, query).arrange(table);
                }
            }
        }
        // The other forms have only the first rows of each table.
        if let (ReportForm::Json, rows @ 1..) = (form, report.rows_on_demand()) {
            let granted = (self.available_memory)(rows.saturating_mul(BYTES_PER_ROW));
            report.to_mut().limit_rows_on_demand(SURE_ROWS.max(granted / BYTES_PER_ROW));
        }
        form.write(&report)
    }

    /// A window of a table on the screen, or of a chart's data.
    pub fn rows(&mut self, id: &str, query: &TableQuery) -> Option<TableWindow> {
        self.with_table(id, query, |table, order| order.window(table, query.first_row))
    }

    /// Writes a table on the screen, sorted and filtered as it is shown. Writes nothing if there is no such table.
    pub fn export(&mut self, id: &str, query: &TableQuery, form: TableForm, out: &mut dyn Write) -> io::Result<()> {
        self.with_table(id, query, |table, order| form.write(table, order, out)).unwrap_or(Ok(()))
    }

    fn with_table<T>(&mut self, id: &str, query: &TableQuery, read: impl FnOnce(&Table, &RowOrder) -> T) -> Option<T> {
        let (_, section) = self.open.as_ref()?;
        let blocks = section.blocks.iter().chain(&self.aside.1);
        if let Some(Block::Table(table)) = blocks.clone().find(|block| matches!(block, Block::Table(it) if it.id == id))
        {
            return Some(read(table, order(&mut self.orders, table, query)));
        }
        let charts = blocks.filter_map(|block| if let Block::Chart(chart) = block { Some(chart) } else { None });
        let mut chart = charts.chain(&self.overview).find(|chart| chart.id == id)?.clone();
        chart.series.retain(|series| !query.hidden.contains(&series.name));
        let data = chart.table();
        Some(read(&data, &RowOrder::new(&data, query)))
    }
}

fn order<'a>(orders: &'a mut BTreeMap<String, RowOrder>, table: &Table, query: &TableQuery) -> &'a RowOrder {
    orders.retain(|id, order| *id != table.id || order.serves(query));
    orders.entry(table.id.clone()).or_insert_with(|| RowOrder::new(table, query))
}

/// The controls among these blocks whose chosen option no longer exists.
fn outdated(blocks: &[Block], query: &Query) -> impl Iterator<Item = String> {
    let controls = blocks.iter().filter_map(|block| if let Block::Control(it) = block { Some(it) } else { None });
    let is_outdated =
        |it: &&Control| query.choice(&it.id).is_some_and(|value| !value.is_empty() && value != it.value());
    controls.filter(|it| it.control == ControlKind::One).filter(is_outdated).map(|it| it.id.clone())
}

fn findings_as_markdown(view: &View, subtitles: &[String]) -> String {
    let lines = subtitles.iter().map(|line| format!("{}\n\n", Markdown.escape(line))).collect::<String>();
    let mut text = format!("{}\n\n{lines}", Markdown.strong(&view.name)).into_bytes();
    Markdown.findings(&view.findings, &mut text).ok();
    String::from_utf8_lossy(&text).trim_end().to_owned() + "\n"
}
