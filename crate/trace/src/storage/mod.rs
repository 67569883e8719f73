//! How rows are held and sorted without a second copy.

pub mod batch;
pub mod column;
pub mod disjoint_sets;
pub mod later_memory;
pub mod order;
pub mod packed_block;
pub mod packed_column;
pub mod search;
pub mod sort;
pub mod span_rows;
