//! What does a compiler or a build system spend its time on?

pub mod bazel;
pub mod clang;
pub mod tsc;
