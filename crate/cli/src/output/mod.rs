//! Writes results without ever destroying a file.

pub mod destination;
pub mod interruption;
pub mod printing;
pub mod replace;
