//! The format's tables of numbers, held alike whether the file lists them by column or by row.

use tracedrop_trace::NameId;

/// No table has more columns.
const MAX_COLUMNS: usize = 32;

const TABLES: [&str; 6] = ["samples", "stackTable", "frameTable", "funcTable", "resourceTable", "sources"];
const COLUMNS: [&str; Column::Character as usize + 1] = [
    "stack",
    "time",
    "timeDeltas",
    "weight",
    "threadCPUDelta",
    "frame",
    "prefix",
    "prefixOffset",
    "func",
    "location",
    "line",
    "category",
    "lib",
    "name",
    "isJS",
    "resource",
    "fileName",
    "source",
    "filename",
    "lineNumber",
    "columnNumber",
];

/// The columns that are read, in the order of [`COLUMNS`].
#[derive(Clone, Copy)]
pub enum Column {
    Stack,
    Time,
    TimeDelta,
    Weight,
    CpuDelta,
    Frame,
    Prefix,
    PrefixOffset,
    Function,
    Location,
    Line,
    Category,
    Library,
    Name,
    IsJavaScript,
    Resource,
    File,
    Source,
    SourceFile,
    LineNumber,
    Character,
}

/// The tables that are read, in the order of [`TABLES`].
#[derive(Clone, Copy)]
pub enum Kind {
    Samples,
    Stacks,
    Frames,
    Functions,
    Resources,
    Sources,
}

/// What a thread holds, or what all threads share.
#[derive(Default)]
pub struct Tables {
    pub all: [Table; TABLES.len()],
    pub strings: Vec<NameId>,
}

#[derive(Default)]
pub struct Table {
    /// NaN stands for `null`.
    columns: Vec<Vec<f64>>,
    /// Where each [`Column`] is among `columns`.
    positions: [Option<u8>; COLUMNS.len()],
}

impl std::ops::Index<Kind> for Tables {
    type Output = Table;

    fn index(&self, kind: Kind) -> &Table {
        &self.all[kind as usize]
    }
}

pub fn table_index(key: &[u8]) -> Option<usize> {
    TABLES.iter().position(|name| name.as_bytes() == key)
}

impl Table {
    /// Says where a column is, if it is one that is read. The default is after the others.
    pub fn name_column(&mut self, key: &[u8], position: Option<usize>) -> Option<usize> {
        let column = COLUMNS.iter().position(|name| name.as_bytes() == key)?;
        let position = Some(position.unwrap_or(self.columns.len())).filter(|&it| it < MAX_COLUMNS)?;
        self.positions[column] = Some(position as u8);
        Some(position)
    }

    /// Rows may be short, so the cells that a column lacks above `row` are `null`.
    pub fn set(&mut self, position: usize, row: usize, value: f64) {
        if position < MAX_COLUMNS {
            self.columns.resize_with(self.columns.len().max(position + 1), Vec::new);
            self.columns[position].resize(row, f64::NAN);
            self.columns[position].push(value);
        }
    }

    pub fn column(&self, column: Column) -> &[f64] {
        self.positions[column as usize].and_then(|it| self.columns.get(usize::from(it))).map_or(&[], Vec::as_slice)
    }

    pub fn number(&self, column: Column, row: usize) -> Option<f64> {
        self.column(column).get(row).copied().filter(|number| !number.is_nan())
    }

    /// A cell that refers to a row or a string. Both `null` and -1 mean none.
    pub fn index(&self, column: Column, row: usize) -> Option<usize> {
        self.number(column, row).filter(|&number| number >= 0.0).map(|number| number as u32 as usize)
    }
}
