//! Where did the time of the spans go?

pub mod by_name;
pub mod cumulative;
pub mod detail;
pub mod flame;
pub mod threads;
pub mod throughput;
pub mod timeline;
