//! The [`Report`] that every analysis writes, the [`Query`] that asks for one, and the ways to show it.
//!
//! ```
//! use tracedrop_report::{Column, Table, Unit, cells, render};
//!
//! let mut table = Table::new("example", "Example", vec![Column::text("name", "Name"), Column::new("total", "Total", Unit::Ns)]);
//! table.rows.push(cells!["link", 1_500_000_000_i64]);
//!
//! let mut csv = Vec::new();
//! render::csv(&table, &mut csv)?;
//! assert_eq!(csv, b"\"name\",\"total_ns\"\n\"link\",1500000000\n");
//! # Ok::<(), std::io::Error>(())
//! ```

mod cell;
mod chart;
mod chart_data;
mod control;
mod document;
mod lanes;
pub mod plot;
mod query;
pub mod render;
mod saved;
mod table;
mod units;
pub mod view;

pub use cell::Cell;
pub use chart::{Axis, BoxRow, Chart, Guide, Mark, Series};
pub use control::{Choice, Control, ControlKind};
pub use document::{Block, Finding, Note, Preformatted, ProblemSummary, Report, Section, SourceSummary, Tone};
pub use lanes::{Bar, Lane};
pub use query::{Link, Query, Range, Sort, TableQuery};
pub use table::{Column, ColumnLink, Layout, Table};
pub use units::{Unit, counted, grouped, parse_time, seconds, shortened};
