//! Why is a program slow? These rules read its call sites.

pub mod durations;
pub mod event_loop;
pub mod gaps;
pub mod healthy;
pub mod locks;
pub mod lockstep;
pub mod long_step;
pub mod pools;
mod program;
pub mod repeats;
pub mod slowdown;
pub mod start_up;
pub mod tiny_tasks;
pub mod waits;

pub use program::Program;

/// Shorter delays are as likely to come from a busy machine as from the program. It is in nanoseconds.
const MIN_DELAY: f64 = 50e6;
/// With fewer active threads than this on average, one thread runs alone.
const ALONE: f64 = 1.3;
/// With this many threads active at once on average, their tasks overlap.
pub const MIN_OVERLAP: f64 = 1.5;
