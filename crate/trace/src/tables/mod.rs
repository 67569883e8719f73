//! What was recorded, with one module per table.

pub mod arguments;
pub mod counters;
pub mod events;
pub mod gc;
pub mod instants;
pub mod io;
pub mod mpi;
pub mod problems;
pub mod sources;
pub mod spans;
pub mod switches;
pub mod tracks;
