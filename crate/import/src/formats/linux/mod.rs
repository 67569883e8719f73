//! The formats that record a Linux kernel's system calls and scheduling.

pub mod ctf;
pub mod ftrace;
pub mod kernel;
pub mod strace;
