//! Sampled profiles, which hold stacks with weights and no spans.

pub mod builder;
mod dotnet_activity;
pub mod dotnet_samples;
pub mod firefox;
pub mod folded;
mod function_names;
pub mod jfr;
pub mod json_document;
pub mod native;
pub mod perf_script;
pub mod pprof;
pub mod speedscope;
pub mod v8;
