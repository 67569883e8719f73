//! Takes the files of a drop, finds the format of each, and feeds its importer.

pub mod chunk_parser;
pub mod detect;
mod held_files;
pub mod loader;
pub mod read_parallel;
pub mod reread;
pub mod schedule;
pub mod small_files;
