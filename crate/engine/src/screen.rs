//! Answers the page one screen at a time, and keeps what the next screen is likely to need again.

use std::collections::BTreeMap;

use tracedrop_report::view::{BlockView, RowOrder, Tab, TableWindow, View};
use tracedrop_report::{Chart, Query, Section, Table, TableQuery};

use crate::Engine;

/// What the page shows.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// What the user has chosen.
    pub query: &'a Query,
    /// The open section. If the trace has no such section, its first one opens.
    pub section: &'a str,
    /// How each table is looked at, by its id.
    pub tables: &'a BTreeMap<String, TableQuery>,
}

/// An engine with one section open.
pub struct Screen {
    /// The trace.
    pub engine: Engine,
    open: Option<(Query, Section)>,
    /// The orders of the open section's tables, by their ids.
    orders: BTreeMap<String, RowOrder>,
    /// With the width that it was made for.
    overview: Option<(u32, Option<Chart>)>,
}

impl Screen {
    /// Nothing is computed until it is asked for.
    pub fn new(engine: Engine) -> Screen {
        Screen { engine, open: None, orders: BTreeMap::new(), overview: None }
    }

    /// Opens a section. Only that one is computed.
    pub fn view(&mut self, Request { query, section, tables }: Request<'_>) -> View {
        let analyses = self.engine.analyzer.analyses();
        let analysis = analyses.iter().find(|analysis| analysis.id == section).unwrap_or(&analyses[0]);
        if self.open.as_ref().is_some_and(|(known, open)| known != query || open.id != analysis.id) {
            // The old section goes first, so that two tables of a million rows are never held at once.
            (self.open, self.orders) = Default::default();
        }
        let (_, section) = self.open.get_or_insert_with(|| (query.clone(), self.engine.section(analysis, query)));
        let mut window =
            |table: &Table| window(&mut self.orders, table, tables.get(&table.id).unwrap_or(&TableQuery::default()));
        let blocks = section.blocks.iter().map(|block| BlockView::of(block, &mut window)).collect();

        let context = self.engine.analyzer.context(query);
        self.overview.take_if(|(width, _)| *width != query.width);
        let (_, overview) = self.overview.get_or_insert_with(|| (query.width, context.overview()));
        let (findings, source) = (context.findings(), self.engine.source());
        let tab = |id: &str, title: &str| Tab {
            id: id.to_owned(),
            title: title.to_owned(),
            badge: (id == "problems").then_some(source.problems.len()),
        };
        View {
            needs_reading: self.engine.needs_reading(query),
            name: source.name.clone(),
            facts: source.facts(),
            findings,
            overview: overview.clone(),
            range_text: query.range.map(|range| range.describe()),
            tabs: analyses.iter().map(|analysis| tab(analysis.id, analysis.title)).collect(),
            section: analysis.id.to_owned(),
            blocks,
        }
    }

    /// Another window of a table in the open section.
    pub fn rows(&mut self, id: &str, query: &TableQuery) -> Option<TableWindow> {
        let table = self.open.as_ref()?.1.tables().find(|table| table.id == id)?;
        Some(window(&mut self.orders, table, query))
    }
}

fn window(orders: &mut BTreeMap<String, RowOrder>, table: &Table, query: &TableQuery) -> TableWindow {
    orders.retain(|id, order| *id != table.id || order.serves(query));
    orders.entry(table.id.clone()).or_insert_with(|| RowOrder::new(table, query)).window(table, query.first_row)
}
