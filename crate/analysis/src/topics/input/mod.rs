//! Which files were read, and what was wrong with them?

pub mod files;
#[path = "problems_new.rs"]
pub mod problems;
