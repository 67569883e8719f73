//! Parts of sections that several topics share.

pub mod completion_chart;
pub mod grouping_controls;
pub mod instants;
pub mod links;
pub mod ranking;
pub mod span_table;
