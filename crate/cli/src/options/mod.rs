//! Options that several subcommands share.

pub mod choices;
pub mod format;
pub mod process;
