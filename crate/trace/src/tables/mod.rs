//! What was recorded, with one module per table.

pub mod arguments;
pub mod gc;
pub mod joins;
pub mod mpi;
pub mod problems;
pub mod sources;
pub mod spans;
pub mod system;
pub mod tracks;
