//! Sorts and filters a table, and cuts windows out of it.

use std::sync::Arc;

use crate::blocks::row_source::Picked;
use crate::view::{CellView, TableWindow};
use crate::{Cell, Column, Sort, Table, TableQuery, Unit, shortened};

/// A few screens of rows, so that scrolling seldom waits.
const WINDOW_ROWS: usize = 100;
const MAX_CELL_LENGTH: usize = 2000;

/// A table's rows in a chosen order. Keeping it makes scrolling cost only the window.
#[derive(Debug)]
pub struct RowOrder {
    sort: Option<Sort>,
    filter: String,
    rows: Vec<u32>,
    /// The column with bars, and its largest value.
    bars: Option<(usize, f64)>,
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
        let mut rows: Vec<_> = (0..table.row_count() as u32).collect();
        rows.retain(|&row| filter.is_empty() || table.row(row as usize).iter().zip(&table.columns).any(matches));

        let ranked = query.sort.as_ref().or(table.sort.as_ref()).and_then(|sort| table.column_index(&sort.column));
        let keys: Vec<_> =
            ranked.map_or(Vec::new(), |column| (0..table.row_count()).map(|row| table.sort_key(row, column)).collect());
        if let Some(sort) = query.sort.as_ref().filter(|_| ranked.is_some()) {
            rows.sort_by(|&a, &b| {
                let (a, b) = if sort.descending { (b, a) } else { (a, b) };
                keys[a as usize].compare(&keys[b as usize])
            });
        }
        let bars = ranked
            .filter(|&column| !matches!(table.columns[column].unit, Unit::Text | Unit::Id))
            .map(|column| (column, keys.iter().filter_map(Cell::number).fold(f64::MIN_POSITIVE, f64::max)));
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
        let mut copy = Table::new(&table.id, &table.title, table.columns.clone());
        match &table.row_source {
            Some(source) => {
                copy.row_source = Some(Arc::new(Picked(Arc::clone(source), kept().map(|row| row as u32).collect())));
            }
            None => copy.rows.extend(kept().map(|row| table.rows[row].clone())),
        }
        Table { marked: kept().enumerate().flat_map(marks).collect(), ..copy }
    }

    /// The whole table in this order, with a sentence on its filter.
    pub fn arrange(&self, table: &mut Table) {
        if !self.filter.is_empty() {
            let (kept, all) = (crate::grouped(self.rows.len() as i64), crate::grouped(table.row_count() as i64));
            let sentence = format!("Only the rows that match “{}” are shown: {kept} of {all}.", self.filter);
            table.description = [&*table.description, &sentence].join(" ").trim_start().to_owned();
        }
        let Table { rows, row_source, marked, .. } = self.apply(table, usize::MAX);
        (table.rows, table.row_source, table.marked) = (rows, row_source, marked);
        table.sort = self.sort.clone().or(table.sort.take());
    }

    /// The rows from `first_row` on, or the last ones if there are fewer.
    pub fn window(&self, table: &Table, first_row: usize) -> TableWindow {
        let first_row = first_row.min(self.rows.len().saturating_sub(WINDOW_ROWS));
        let view = |number: usize, row: &[Cell], index: usize, column: &Column| CellView {
            is_marked: table.marked.contains(&(number, index)),
            text: shortened(&table.format_in(row, number, index), MAX_CELL_LENGTH),
            exact: (row[index] != Cell::Null).then(|| shortened(&row[index].exact(column.unit), MAX_CELL_LENGTH)),
            link: table.link(row, index),
            bar: self
                .bars
                .filter(|&(ranked, _)| ranked == index)
                .and_then(|(_, max)| Some(row[index].number()?.max(0.0) / max)),
        };
        let row_view = |&row: &u32| {
            let cells = table.row(row as usize);
            table.shown_columns().map(|(index, column)| view(row as usize, &cells, index, column)).collect()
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
            total_rows: table.row_count(),
            matching_rows: self.rows.len(),
            first_row,
            rows: self.rows[first_row..].iter().take(WINDOW_ROWS).map(row_view).collect(),
        }
    }
}

/// A column's width in characters. Only the first unsorted rows count, so that scrolling and sorting do not change it.
fn width(table: &Table, column: usize) -> usize {
    let cells = (0..table.row_count()).take(WINDOW_ROWS).map(|row| table.format(row, column).chars().count());
    cells.fold(table.columns[column].title.chars().count() + 1, usize::max)
}
