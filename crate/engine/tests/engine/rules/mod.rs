//! Each rule has a test that fires it, and a near miss that must not.

mod browser;
mod builds;
mod every_rule;
mod gc;
mod parallel_jobs;
mod profile;
mod pytorch;
mod spans;
mod system;
