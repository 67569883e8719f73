//! Sampled profiles, which hold stacks with weights and no spans.

pub mod builder;
pub mod folded;
pub mod native;
pub mod perf_script;
pub mod pprof;
