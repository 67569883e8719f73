//! The rules on system calls and CPUs.
