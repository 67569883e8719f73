//! Finds and reads the files that the user names.

pub mod file_id;
pub mod listing;
pub mod load;
