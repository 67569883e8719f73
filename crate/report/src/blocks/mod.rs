//! What a section is made of: tables, charts and controls.

pub mod cell;
pub mod chart;
pub mod chart_data;
pub mod control;
pub mod lanes;
pub mod row_source;
pub mod table;
