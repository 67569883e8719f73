//! One module per question, or per family of questions. A topic uses no other topic.

mod bigslice;
mod browser;
mod builds;
pub mod compare;
mod counters;
mod flame;
mod gc;
mod gpu;
pub mod input;
mod mpi;
mod path;
pub mod profile;
mod pytorch;
mod requests;
pub mod spans;
pub mod system;

use crate::topic::Topic;

/// Every topic, the most specific first.
pub const TOPICS: &[Topic] = &[
    bigslice::TOPIC,
    requests::TOPIC,
    builds::steps::TOPIC,
    builds::clang::TOPIC,
    builds::bazel::TOPIC,
    builds::tsc::TOPIC,
    pytorch::TOPIC,
    gpu::TOPIC,
    browser::PAGE,
    browser::NODE,
    profile::TOPIC,
    gc::TOPIC,
    mpi::TOPIC,
    system::calls::TOPIC,
    system::io::TOPIC,
    system::cpu::TOPIC,
    system::events::TOPIC,
    path::TOPIC,
    spans::TOPIC,
    flame::TOPIC,
    spans::COMPLETIONS,
    counters::TOPIC,
    input::files::TOPIC,
    input::problems::TOPIC,
];
