//! What did the operating system do for the program?

pub mod calls;
pub mod cpu;
pub mod events;
pub mod io;
