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

mod blocks;
mod document;
pub mod plot;
mod query;
pub mod render;
mod row_order;
mod saved;
mod units;
pub mod view;

pub use blocks::cell::Cell;
pub use blocks::chart::{Axis, BoxRow, Chart, Guide, Mark, Pick, Series};
pub use blocks::control::{Choice, Control, ControlKind};
pub use blocks::lanes::{Arrow, Bar, Lane, Outline, Scrolling, TrackLabel};
pub use blocks::row_source::RowSource;
pub use blocks::table::{Column, ColumnLink, Layout, Table};
pub use document::{Block, Finding, Note, Preformatted, ProblemSummary, Report, Section, SourceSummary, Tone};
pub use query::{LaneWindow, Link, Query, Range, Sort, TableQuery};
pub use row_order::RowOrder;
pub use units::{Unit, counted, grouped, parse_time, seconds, shortened, shortened_from_left};
