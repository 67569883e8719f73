//! tracedrop's own subcommands.

pub mod compare;
pub mod export;
pub mod folded;
pub mod report;
pub mod trend;
