//! One module per question, or per family of questions. A topic uses no other topic.

mod bigslice;
mod builds;
pub mod compare;
mod counters;
mod flame;
mod gc;
pub mod input;
mod mpi;
pub mod profile;
pub mod spans;
pub mod system;

use crate::topic::Topic;

/// Every topic, the most specific first.
pub const TOPICS: &[Topic] = &[
    bigslice::TOPIC,
    builds::clang::TOPIC,
    builds::bazel::TOPIC,
    builds::tsc::TOPIC,
    profile::TOPIC,
    gc::TOPIC,
    mpi::TOPIC,
    system::io::TOPIC,
    system::cpu::TOPIC,
    system::events::TOPIC,
    spans::TOPIC,
    flame::TOPIC,
    spans::COMPLETIONS,
    counters::TOPIC,
    input::files::TOPIC,
    input::problems::TOPIC,
];
