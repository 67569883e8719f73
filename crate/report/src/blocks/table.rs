//! Tables of raw values. Renderers format each cell by its column's unit.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Cell, Link, RowSource, Sort, Unit};

/// Typed columns and all their rows.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Table {
    /// The id that `--table` takes.
    pub id: String,
    /// The table's heading.
    pub title: String,
    /// The sentence under the heading. May be empty.
    pub description: String,
    /// How the table is best shown.
    pub layout: Layout,
    /// How many rows the page shows without scrolling.
    #[serde(skip, default = "usual_rows_in_view")]
    pub rows_in_view: usize,
    /// The columns, from left to right.
    pub columns: Vec<Column>,
    /// The column that the rows are sorted by, if any.
    pub sort: Option<Sort>,
    /// The rows, each with one cell per column.
    pub rows: Vec<Vec<Cell>>,
    /// Makes the rows in place of `rows`. `Report::make_rows` moves its rows into `rows`.
    #[serde(skip)]
    pub row_source: Option<Arc<dyn RowSource>>,
    /// The row and the column of each cell that stands out.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub marked: BTreeSet<(usize, usize)>,
}

/// How a table is best shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "snake_case")]
pub enum Layout {
    /// Rows under a header.
    #[default]
    Rows,
    /// Rows that grow to fit their text.
    Wrapped,
    /// A single row, shown as headline figures.
    Figures,
}

/// A table's column.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Column {
    /// A stable id for scripts.
    pub id: String,
    /// The column's header.
    pub title: String,
    /// The unit of the cells.
    pub unit: Unit,
    /// The definition of the values. May be empty.
    pub help: String,
    /// Whether only JSON and CSV have the column.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub hidden: bool,
    /// Whether the numbers are changes, which show their sign.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_signed: bool,
    /// Whether the cells are paths. A long path is shortened at its start.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_path: bool,
    /// Whether times are shown as seconds with three decimals, as a log prints them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_in_seconds: bool,
    /// The text of a cell without a value. The default is "not recorded".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub absent: Option<String>,
    /// Where a click on a cell leads.
    #[serde(skip)]
    pub link: Option<ColumnLink>,
}

/// A link that also sets a control to a row's values in some columns, joined by slashes.
#[derive(Clone, Debug)]
pub struct ColumnLink {
    link: Link,
    /// Without a control, the first of the values that is recorded becomes the link's filter.
    control: Option<String>,
    keys: Vec<String>,
}

/// The id of the column that indents the one before it.
const DEPTH: &str = "depth";
const MAX_PATH_LENGTH: usize = 48;

fn usual_rows_in_view() -> usize {
    16
}

impl Table {
    /// A table without rows.
    pub fn new(id: &str, title: &str, columns: Vec<Column>) -> Table {
        let (id, title) = (id.to_owned(), title.to_owned());
        Table { id, title, columns, rows_in_view: usual_rows_in_view(), ..Table::default() }
    }

    /// A table of one row, shown as headline figures.
    pub fn figures(id: &str, title: &str, figures: Vec<(Column, Cell)>) -> Table {
        let (columns, row) = figures.into_iter().unzip();
        Table { layout: Layout::Figures, rows: vec![row], ..Table::new(id, title, columns) }
    }

    /// Sets the sentence under the heading.
    #[inline(never)]
    pub fn described(self, description: impl Into<String>) -> Table {
        Table { description: description.into(), ..self }
    }

    /// Sets the rows.
    pub fn with_rows(self, rows: impl IntoIterator<Item = Vec<Cell>>) -> Table {
        Table { rows: rows.into_iter().collect(), ..self }
    }

    /// Sorts by a column, largest first. The first column breaks ties.
    pub fn ranked_by(mut self, column: &str) -> Table {
        if let Some(index) = self.column_index(column) {
            self.rows.sort_by(|a, b| b[index].compare(&a[index]).then_with(|| a[0].compare(&b[0])));
            self.sort = Some(Sort { column: column.to_owned(), descending: true });
        }
        self
    }

    /// Wraps the text of the cells, for a few rows of sentences.
    pub fn wrapped(self) -> Table {
        Table { layout: Layout::Wrapped, ..self }
    }

    /// Removes the named columns.
    pub fn without(mut self, columns: &[&str]) -> Table {
        for column in columns {
            if let Some(index) = self.column_index(column) {
                self.columns.remove(index);
                self.rows.iter_mut().for_each(|row| drop(row.remove(index)));
            }
        }
        self
    }

    /// Removes each named column that has no values.
    pub fn without_unrecorded(self, columns: &[&str]) -> Table {
        let unrecorded: Vec<_> = columns.iter().copied().filter(|id| self.is_unrecorded(id)).collect();
        self.without(&unrecorded)
    }

    /// Hides each named column that has no values. Scripts still find the column.
    #[inline(never)]
    pub fn hiding_unrecorded(mut self, columns: &[&str]) -> Table {
        for index in 0..self.columns.len() {
            let id = self.columns[index].id.as_str();
            self.columns[index].hidden |= columns.contains(&id) && self.is_unrecorded(id);
        }
        self
    }

    fn is_unrecorded(&self, column: &str) -> bool {
        self.column_index(column).is_some_and(|index| self.rows.iter().all(|row| row[index] == Cell::Null))
    }

    /// The columns that people see, each with its position.
    pub fn shown_columns(&self) -> impl Iterator<Item = (usize, &Column)> + Clone {
        self.columns.iter().enumerate().filter(|(_, column)| !column.hidden)
    }

    /// Formats a cell for reading. A marked cell starts with `!`.
    pub fn format(&self, row: usize, column: usize) -> String {
        self.format_in(&self.row(row), row, column)
    }

    /// Formats the cells that people see of a row.
    pub(crate) fn format_row(&self, number: usize) -> impl Iterator<Item = String> {
        let row = self.row(number);
        self.shown_columns().map(move |(column, _)| self.format_in(&row, number, column))
    }

    /// Formats a cell of `row`, which is the row at the position `number`.
    pub(crate) fn format_in(&self, row: &[Cell], number: usize, column: usize) -> String {
        let mark = if self.marked.contains(&(number, column)) { "! " } else { "" };
        let depth = self.columns.get(column + 1).filter(|next| next.id == DEPTH).and_then(|_| row[column + 1].number());
        "\u{a0}".repeat(3 * depth.unwrap_or(0.0).min(40.0) as usize) + mark + &self.columns[column].format(&row[column])
    }

    /// Where a click on a row's cell leads.
    pub fn link(&self, row: &[Cell], column: usize) -> Option<Link> {
        let ColumnLink { link, control, keys } = self.columns[column].link.as_ref()?;
        let columns = keys.iter().filter_map(|id| self.column_index(id)).filter(|&index| row[index] != Cell::Null);
        let mut values = columns.map(|index| row[index].format(Unit::Id));
        Some(match control {
            Some(control) => link.clone().choosing(control, values.collect::<Vec<_>>().join("/")),
            None => link.clone().filtered(values.next()?),
        })
    }

    /// Where the column with this id is.
    pub fn column_index(&self, id: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.id == id)
    }
}

impl Column {
    /// A column of values in `unit`.
    pub fn new(id: &str, title: &str, unit: Unit) -> Column {
        Column { id: id.to_owned(), title: title.to_owned(), unit, ..Column::default() }
    }

    /// A column of text.
    pub fn text(id: &str, title: &str) -> Column {
        Column::new(id, title, Unit::Text)
    }

    /// A column of counts.
    pub fn count(id: &str, title: &str) -> Column {
        Column::new(id, title, Unit::Count)
    }

    /// A column of nanoseconds.
    pub fn time(id: &str, title: &str) -> Column {
        Column::new(id, title, Unit::Ns)
    }

    /// How deep each row is nested, which indents the column before this one.
    pub fn depth() -> Column {
        Column::count(DEPTH, "Depth").hidden()
    }

    /// Shows a sign before each number.
    pub fn signed(self) -> Column {
        Column { is_signed: true, ..self }
    }

    /// Shows times as seconds with three decimals.
    pub fn in_seconds(self) -> Column {
        Column { is_in_seconds: true, ..self }
    }

    fn format(&self, cell: &Cell) -> String {
        match cell {
            Cell::Null if let Some(absent) = &self.absent => absent.clone(),
            Cell::Text(path) if self.is_path => crate::units::shortened_from_left(path, MAX_PATH_LENGTH),
            Cell::Integer(time) if self.is_in_seconds => crate::seconds(*time),
            _ if self.is_signed && cell.number() > Some(0.0) => format!("+{}", cell.format(self.unit)),
            _ => cell.format(self.unit),
        }
    }

    /// Shows the column only in JSON and CSV.
    pub fn hidden(self) -> Column {
        Column { hidden: true, ..self }
    }

    /// Makes each cell a link that also sets `control` to the row's values in the columns `keys`, joined by slashes.
    pub fn linked(self, link: Link, control: &str, keys: &[&str]) -> Column {
        let keys = keys.iter().map(|&key| key.to_owned()).collect();
        Column { link: Some(ColumnLink { link, control: Some(control.to_owned()), keys }), ..self }
    }

    /// Makes each cell a link that filters another table by the row's first recorded value in the columns `keys`.
    pub fn filtering(self, link: Link, keys: &[&str]) -> Column {
        let keys = keys.iter().map(|&key| key.to_owned()).collect();
        Column { link: Some(ColumnLink { link, control: None, keys }), ..self }
    }

    /// Sets the definition of the values.
    #[inline(never)]
    pub fn help(self, help: &str) -> Column {
        Column { help: help.to_owned(), ..self }
    }
}
