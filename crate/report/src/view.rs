//! What the page receives: one section, with a window of each table, so that its size follows the screen.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::{
    Axis, Block, Cell, Chart, Column, Control, Finding, Layout, Link, Note, Preformatted, Scrolling, Sort, Table,
    TableQuery, Unit, shortened,
};

/// A few screens of rows, so that scrolling seldom waits.
const WINDOW_ROWS: usize = 100;
const MAX_CELL_LENGTH: usize = 2000;

/// One screen of a report.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(missing_as_null, hashmap_as_object))]
pub struct View {
    /// Whether the query asks for what was not kept, so that the files must be read again to answer it.
    pub needs_reading: bool,
    /// Whether the view shows a saved report, in which nothing can be chosen or compared.
    pub is_saved: bool,
    /// The trace's name.
    pub name: String,
    /// Short phrases about the trace.
    pub facts: Vec<String>,
    /// The findings of the chosen range.
    pub findings: Vec<Finding>,
    /// Whether the findings are those of an earlier range or of earlier choices.
    pub are_findings_outdated: bool,
    /// The findings as Markdown, to paste into a ticket.
    pub findings_markdown: String,
    /// Activity over the whole trace, to choose a range on.
    pub overview: Option<Chart>,
    /// The chosen range in words.
    pub range_text: Option<String>,
    /// The sections that apply.
    pub tabs: Vec<Tab>,
    /// The id of the open section.
    pub section: String,
    /// The content of the open section.
    pub blocks: Vec<BlockView>,
    /// What stands beside a timeline: the details of what is selected.
    pub aside: Vec<BlockView>,
    /// The choices in force, other than the range.
    pub chips: Vec<Chip>,
    /// The choices that a link may hold, since they have no text from the trace.
    pub link_choices: BTreeMap<String, Vec<String>>,
    /// The choices to correct. A choice without values no longer applies.
    pub settled: BTreeMap<String, Vec<String>>,
}

/// A choice in words.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Chip {
    /// The control that holds the choice.
    pub control: String,
    /// Such as "Keep: layout".
    pub text: String,
}

/// A chart whose lanes scroll.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct TimelineView {
    /// The chart's id.
    pub id: String,
    /// The chart's heading.
    pub title: String,
    /// What the pointer and the keys do.
    pub hint: String,
    /// The time that the lanes were made for.
    pub x: Axis,
    /// Where the lanes lie among all lanes.
    pub scrolling: Scrolling,
    /// The chart as JSON, since thousands of bars pass between threads much faster as text than as objects.
    pub chart_json: String,
}

/// A section's entry in the list of sections.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct Tab {
    /// The section's id.
    pub id: String,
    /// The section's title.
    pub title: String,
    /// A count to show beside the title.
    pub badge: Option<usize>,
    /// Whether the section says little about this kind of trace.
    pub is_minor: bool,
}

/// A [`Block`] for the screen.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(tag = "kind", rename_all = "snake_case")]
#[expect(missing_docs, reason = "the variants are those of Block")]
pub enum BlockView {
    Table(TableWindow),
    Chart(Chart),
    Timeline(TimelineView),
    Control(Control),
    Note(Note),
    Text(Preformatted),
}

/// Some rows of a sorted and filtered table, formatted.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct TableWindow {
    /// The table's id.
    pub id: String,
    /// The table's heading.
    pub title: String,
    /// The sentence under the heading.
    pub description: String,
    /// How the table is best shown.
    pub layout: Layout,
    /// How many rows to show without scrolling.
    pub rows_in_view: usize,
    /// The columns that are not hidden.
    pub columns: Vec<Column>,
    /// For each column, about how many characters its cells need.
    pub widths: Vec<usize>,
    /// The order in force.
    pub sort: Option<Sort>,
    /// How many rows the table has.
    pub total_rows: usize,
    /// How many rows pass the filter.
    pub matching_rows: usize,
    /// Where the window starts among the rows that pass the filter.
    pub first_row: usize,
    /// The rows of the window.
    pub rows: Vec<Vec<CellView>>,
}

/// A formatted cell.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct CellView {
    /// The value, rounded for reading.
    pub text: String,
    /// The value with every digit. `None` if it was not recorded.
    pub exact: Option<String>,
    /// In the column that ranks the rows: the value as a share of the largest.
    pub bar: Option<f64>,
    /// Whether the cell stands out.
    pub is_marked: bool,
    /// Where a click leads.
    pub link: Option<Link>,
}

/// A table's rows in a chosen order. Keeping it makes scrolling cost only the window.
#[derive(Debug)]
pub struct RowOrder {
    sort: Option<Sort>,
    filter: String,
    rows: Vec<u32>,
    /// The column with bars, and its largest value.
    bars: Option<(usize, f64)>,
}

impl Tab {
    /// The tab of a section of a report on `source`.
    pub fn new(id: &str, title: &str, source: &crate::SourceSummary) -> Tab {
        let badge = (id == "problems").then_some(source.problems.len());
        Tab { id: id.to_owned(), title: title.to_owned(), badge, is_minor: false }
    }
}

impl BlockView {
    /// The view of a block. `window` makes the view of a table.
    pub fn of(block: &Block, window: impl FnOnce(&Table) -> TableWindow) -> BlockView {
        match block {
            Block::Table(table) => BlockView::Table(window(table)),
            Block::Chart(chart @ Chart { id, title, hint, x, scrolling: Some(scrolling), .. }) => {
                let [id, title, hint] = [id, title, hint].map(String::clone);
                let chart_json = serde_json::to_string(chart).expect("a chart has only text as keys");
                BlockView::Timeline(TimelineView {
                    id,
                    title,
                    hint,
                    x: *x,
                    scrolling: (**scrolling).clone(),
                    chart_json,
                })
            }
            Block::Chart(chart) => BlockView::Chart(chart.clone()),
            Block::Control(control) => BlockView::Control(control.clone()),
            Block::Note(note) => BlockView::Note(note.clone()),
            Block::Text(text) => BlockView::Text(text.clone()),
        }
    }
}

impl RowOrder {
    /// Filters and sorts.
    pub fn new(table: &Table, query: &TableQuery) -> RowOrder {
        let filter = query.filter.to_lowercase();
        let id = filter.parse().ok().map(Cell::Integer);
        let matches = |(cell, column): (&Cell, &Column)| match cell {
            Cell::Text(text) => text.to_lowercase().contains(&filter),
            _ => column.unit == Unit::Id && !column.hidden && Some(cell) == id.as_ref(),
        };
        let cell = |row: u32, column: usize| &table.rows[row as usize][column];
        let mut rows: Vec<_> = (0..table.rows.len() as u32).collect();
        rows.retain(|&row| filter.is_empty() || table.rows[row as usize].iter().zip(&table.columns).any(matches));

        let column_of = |sort: &Sort| table.column_index(&sort.column);
        if let Some((sort, column)) = query.sort.as_ref().and_then(|sort| Some((sort, column_of(sort)?))) {
            rows.sort_by(|&a, &b| {
                let (a, b) = if sort.descending { (b, a) } else { (a, b) };
                cell(a, column).compare(cell(b, column))
            });
        }
        let ranked = query.sort.as_ref().or(table.sort.as_ref()).and_then(column_of);
        let bars =
            ranked.filter(|&column| !matches!(table.columns[column].unit, Unit::Text | Unit::Id)).map(|column| {
                (column, table.rows.iter().filter_map(|row| row[column].number()).fold(f64::MIN_POSITIVE, f64::max))
            });
        RowOrder { sort: query.sort.clone(), filter: query.filter.clone(), rows, bars }
    }

    /// Whether this is the order that `query` asks for.
    pub fn serves(&self, query: &TableQuery) -> bool {
        self.sort == query.sort && self.filter == query.filter
    }

    /// A copy of the table with its first rows in this order.
    pub fn apply(&self, table: &Table, max_rows: usize) -> Table {
        let kept = || self.rows.iter().take(max_rows).map(|&row| row as usize);
        let marks = |(new, old)| table.marked.range((old, 0)..(old + 1, 0)).map(move |&(_, column)| (new, column));
        let copy = Table::new(&table.id, &table.title, table.columns.clone())
            .with_rows(kept().map(|row| table.rows[row].clone()));
        Table { marked: kept().enumerate().flat_map(marks).collect(), ..copy }
    }

    /// The whole table in this order, with a sentence on its filter.
    pub fn arrange(&self, table: &mut Table) {
        if !self.filter.is_empty() {
            let (kept, all) = (crate::grouped(self.rows.len() as i64), crate::grouped(table.rows.len() as i64));
            let sentence = format!("Only the rows that match “{}” are shown: {kept} of {all}.", self.filter);
            table.description = [&*table.description, &sentence].join(" ").trim_start().to_owned();
        }
        let Table { rows, marked, .. } = self.apply(table, usize::MAX);
        (table.rows, table.marked, table.sort) = (rows, marked, self.sort.clone().or(table.sort.take()));
    }

    /// The rows from `first_row` on, or the last ones if there are fewer.
    pub fn window(&self, table: &Table, first_row: usize) -> TableWindow {
        let first_row = first_row.min(self.rows.len().saturating_sub(WINDOW_ROWS));
        let view = |number: usize, row: &[Cell], index: usize, column: &Column| CellView {
            is_marked: table.marked.contains(&(number, index)),
            text: shortened(&table.format(number, index), MAX_CELL_LENGTH),
            exact: (row[index] != Cell::Null).then(|| shortened(&row[index].exact(column.unit), MAX_CELL_LENGTH)),
            link: table.link(row, index),
            bar: self
                .bars
                .filter(|&(ranked, _)| ranked == index)
                .and_then(|(_, max)| Some(row[index].number()?.max(0.0) / max)),
        };
        let row_view = |&row: &u32| {
            table
                .shown_columns()
                .map(|(index, column)| view(row as usize, &table.rows[row as usize], index, column))
                .collect()
        };
        TableWindow {
            id: table.id.clone(),
            title: table.title.clone(),
            description: table.description.clone(),
            layout: table.layout,
            rows_in_view: table.rows_in_view,
            columns: table.shown_columns().map(|(_, column)| column.clone()).collect(),
            widths: table.shown_columns().map(|(column, _)| width(table, column)).collect(),
            sort: self.sort.clone().or_else(|| table.sort.clone()),
            total_rows: table.rows.len(),
            matching_rows: self.rows.len(),
            first_row,
            rows: self.rows[first_row..].iter().take(WINDOW_ROWS).map(row_view).collect(),
        }
    }
}

/// A column's width in characters. Only the first unsorted rows count, so that scrolling and sorting do not change it.
fn width(table: &Table, column: usize) -> usize {
    let cells = (0..table.rows.len()).take(WINDOW_ROWS).map(|row| table.format(row, column).chars().count());
    cells.fold(table.columns[column].title.chars().count() + 1, usize::max)
}
