//! The small types that rows are made of: times, ids and strings.

pub mod ids;
pub mod labels;
pub mod names;
pub mod optional;
pub mod time;
