//! Spans that began and never ended. Each is held as an instant at its begin.

use super::instants::{COLUMNS, write_rows};
use crate::Export;

pub const EXPORTS: &[Export] = &[Export {
    name: "unfinished",
    columns: COLUMNS,
    write_rows: |trace, out| write_rows(trace, &trace.unfinished, out),
}];
