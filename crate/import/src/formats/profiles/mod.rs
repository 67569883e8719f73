//! Sampled profiles, which hold stacks with weights and no spans.

pub mod builder;
pub mod dotnet_samples;
pub mod folded;
pub mod jfr;
