//! Finds and reads the files that the user names.

pub mod identity;
pub mod listing;
pub mod load;
