//! The logs of build tools that record steps and no threads.

pub mod cargo;
pub mod ninja;
