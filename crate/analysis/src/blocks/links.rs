//! Links from any topic to the detail of a row or a span.

use tracedrop_report::Link;

use crate::derived::SpanTableSpec;

/// The id of the section.
pub const DETAIL: &str = "detail";
/// The control that holds the id of the table that the row is in.
pub const TABLE_ID: &str = "detail.table";
/// The control that holds the row's name.
pub const GROUP: &str = "detail.row";
/// The control that holds a span's number, or [`SLOWEST`].
pub const SPAN: &str = "detail.span";
pub const SLOWEST: &str = "slowest";

/// Leads to a row of a span table, once [`GROUP`] is chosen too. `span` may be empty.
pub fn to_detail(spec: &SpanTableSpec, span: &str) -> Link {
    Link::to_section(DETAIL).choosing(TABLE_ID, spec.id).choosing(SPAN, span)
}
