//! What the page receives: one section, with a window of each table, so that its size follows the screen.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::{Axis, Block, Chart, Column, Control, Finding, Layout, Link, Note, Preformatted, Scrolling, Sort, Table};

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
