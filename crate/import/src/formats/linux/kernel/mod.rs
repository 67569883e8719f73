//! What the tracers of Linux have in common. A format parses events, and tells a [`Recorder`] what happened.
//! Calls pair here and not in `assemble`, because descriptors must be followed in the order of time.

mod calls;
mod connections;
mod descriptor_map;
mod descriptors;
mod futile_calls;
mod lives;
mod locks;
pub mod markers;
mod notable;
mod numbered_calls;
mod own_rows;
mod recorder;
mod requests;
mod threads;

pub use calls::{
    Arguments, CLONE_FILES, CLONE_THREAD, CLOSE_ON_EXEC, Call, DATAGRAM, Effect, Outcome, SYNCHRONOUS, is_call,
};
pub use descriptors::{CLOSE_RANGE_CLOEXEC, F_DUPFD, F_DUPFD_CLOEXEC, F_SETFD, FD_CLOEXEC, TableId};
pub use numbered_calls::NumberedCalls;
pub use recorder::Recorder;
pub use threads::{ThreadId, Threads};

/// The bits of a switch's `prev_state` that say how the thread sleeps. Higher ones mark a preemption.
pub const SLEEPING_STATES: u64 = 0xff;
/// The bit of `prev_state` for a wait that cannot be interrupted.
pub const BLOCKED_STATE: u64 = 0x02;
/// The bits of an event's `common_flags` for a hard and a soft interrupt.
pub const INTERRUPT_FLAGS: u64 = 0x18;
