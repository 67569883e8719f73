//! Tables of raw values. Renderers format each cell by its column's unit.

use std::cmp::Ordering;

use serde::Serialize;

use crate::{Link, Sort, Unit, grouped};

/// Typed columns and all their rows.
#[derive(Clone, Debug, Serialize)]
pub struct Table {
    /// What `--table` takes.
    pub id: String,
    /// Its heading.
    pub title: String,
    /// What a row is, where that needs saying.
    pub description: String,
    /// How it is best shown.
    pub layout: Layout,
    /// Its columns.
    pub columns: Vec<Column>,
    /// The order that the rows are in, if it is a column's.
    pub sort: Option<Sort>,
    /// A cell for each column.
    pub rows: Vec<Vec<Cell>>,
}

/// How a table is best shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "snake_case")]
pub enum Layout {
    /// As rows under a header.
    Rows,
    /// As rows that grow to fit their text.
    Wrapped,
    /// Its one row, as headline figures.
    Figures,
}

/// A table's column.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Column {
    /// Stable, for scripts.
    pub id: String,
    /// Its header.
    pub title: String,
    /// What its cells are.
    pub unit: Unit,
    /// Its definition. May be empty.
    pub help: String,
    /// Where a click on one of its cells leads: to this link, with this control set to the cell's value.
    #[serde(skip)]
    pub link: Option<(Link, String)>,
}

/// A raw value.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Cell {
    /// Not recorded.
    Null,
    /// A whole number.
    Integer(i64),
    /// A finite number.
    Float(f64),
    /// Text, which may come from a trace.
    Text(Box<str>),
}

/// A row from values of any types that make a [`Cell`].
#[macro_export]
macro_rules! cells {
    ($($value:expr),* $(,)?) => { vec![$($crate::Cell::from($value)),*] };
}

impl Table {
    /// A table without rows.
    pub fn new(id: &str, title: &str, columns: Vec<Column>) -> Table {
        let (id, title) = (id.to_owned(), title.to_owned());
        Table { id, title, description: String::new(), layout: Layout::Rows, columns, sort: None, rows: Vec::new() }
    }

    /// A table of one row, shown as headline figures.
    pub fn figures(id: &str, title: &str, figures: Vec<(Column, Cell)>) -> Table {
        let (columns, row) = figures.into_iter().unzip();
        Table { layout: Layout::Figures, rows: vec![row], ..Table::new(id, title, columns) }
    }

    /// With a sentence under its heading.
    pub fn described(self, description: impl Into<String>) -> Table {
        Table { description: description.into(), ..self }
    }

    /// With these rows.
    pub fn with_rows(self, rows: impl IntoIterator<Item = Vec<Cell>>) -> Table {
        Table { rows: rows.into_iter().collect(), ..self }
    }

    /// With the largest values of a column first. Ties go by the first column.
    pub fn ranked_by(mut self, column: &str) -> Table {
        if let Some(index) = self.column_index(column) {
            self.rows.sort_by(|a, b| b[index].compare(&a[index]).then_with(|| a[0].compare(&b[0])));
            self.sort = Some(Sort { column: column.to_owned(), descending: true });
        }
        self
    }

    /// Shown with its text wrapped, for a few rows of sentences.
    pub fn wrapped(self) -> Table {
        Table { layout: Layout::Wrapped, ..self }
    }

    /// Without the named columns.
    pub fn without(mut self, columns: &[&str]) -> Table {
        for column in columns {
            if let Some(index) = self.column_index(column) {
                self.columns.remove(index);
                self.rows.iter_mut().for_each(|row| drop(row.remove(index)));
            }
        }
        self
    }

    /// Without those of the named columns that no row has a value for.
    pub fn without_unrecorded(self, columns: &[&str]) -> Table {
        let is_unrecorded = |column: &&str| {
            self.column_index(column).is_some_and(|index| self.rows.iter().all(|row| row[index] == Cell::Null))
        };
        let unrecorded: Vec<_> = columns.iter().copied().filter(is_unrecorded).collect();
        self.without(&unrecorded)
    }

    /// Where the column with this id is.
    pub fn column_index(&self, id: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.id == id)
    }
}

impl Column {
    /// A column of values in `unit`.
    pub fn new(id: &str, title: &str, unit: Unit) -> Column {
        Column { id: id.to_owned(), title: title.to_owned(), unit, help: String::new(), link: None }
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

    /// With each cell a link that also sets `control` to the cell's value.
    pub fn linked(self, link: Link, control: &str) -> Column {
        Column { link: Some((link, control.to_owned())), ..self }
    }

    /// With its definition.
    pub fn help(self, help: &str) -> Column {
        Column { help: help.to_owned(), ..self }
    }
}

impl Cell {
    /// Its value, if it is a number.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Cell::Integer(value) => Some(value as f64),
            Cell::Float(value) => Some(value),
            Cell::Null | Cell::Text(_) => None,
        }
    }

    /// Rounded for reading.
    pub fn format(&self, unit: Unit) -> String {
        match (self, unit) {
            (Cell::Null, _) => "not recorded".to_owned(),
            (Cell::Text(text), _) => text.to_string(),
            (Cell::Integer(value), Unit::Id | Unit::Text) => value.to_string(),
            (Cell::Integer(value), Unit::Count) => grouped(*value),
            (Cell::Integer(value), _) => unit.format(*value as f64),
            (Cell::Float(value), _) => unit.format(*value),
        }
    }

    /// With every digit, for those who check.
    pub fn exact(&self, unit: Unit) -> String {
        match (self, unit) {
            (Cell::Integer(value), Unit::Ns) => format!("{} ns", grouped(*value)),
            (Cell::Integer(value), Unit::Bytes) => format!("{} bytes", grouped(*value)),
            (Cell::Float(value), Unit::Number) => value.to_string(),
            _ => self.format(unit),
        }
    }

    /// A total order: unrecorded values, then numbers, then text by its bytes.
    pub fn compare(&self, other: &Cell) -> Ordering {
        match (self, other) {
            (Cell::Integer(a), Cell::Integer(b)) => a.cmp(b),
            (Cell::Text(a), Cell::Text(b)) => a.cmp(b),
            (Cell::Text(_), _) => Ordering::Greater,
            (_, Cell::Text(_)) => Ordering::Less,
            _ => self.number().partial_cmp(&other.number()).unwrap_or(Ordering::Equal),
        }
    }
}

impl From<i64> for Cell {
    fn from(value: i64) -> Cell {
        Cell::Integer(value)
    }
}

/// A sum that no integer cell holds becomes a float rather than a wrong number.
impl From<i128> for Cell {
    fn from(value: i128) -> Cell {
        i64::try_from(value).map_or(Cell::Float(value as f64), Cell::Integer)
    }
}

impl From<u64> for Cell {
    fn from(value: u64) -> Cell {
        i128::from(value).into()
    }
}

impl From<usize> for Cell {
    fn from(value: usize) -> Cell {
        (value as u64).into()
    }
}

impl From<f64> for Cell {
    fn from(value: f64) -> Cell {
        if value.is_finite() { Cell::Float(value) } else { Cell::Null }
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Cell {
        Cell::Text(text.into())
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Cell {
        Cell::Text(text.into())
    }
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Cell {
        value.map_or(Cell::Null, Into::into)
    }
}
