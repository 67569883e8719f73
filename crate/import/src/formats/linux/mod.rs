//! The formats that record a Linux kernel's system calls and scheduling.

pub mod ctf;
pub mod ftrace;
pub mod kernel;
mod logged_lines;
pub mod strace;

pub use logged_lines::{FTRACE_LINES, STRACE_LINES};
