//! Which files were read, and what was wrong with them?

pub mod files;
pub mod problems;
