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
mod polls;
mod recorder;
mod requests;
mod threads;

use tracedrop_trace::Departure;

pub use calls::{
    Arguments, CLONE_FILES, CLONE_THREAD, CLOSE_ON_EXEC, Call, DATAGRAM, Effect, Outcome, SYNCHRONOUS, is_call,
};
pub use descriptors::{CLOSE_RANGE_CLOEXEC, F_DUPFD, F_DUPFD_CLOEXEC, F_SETFD, FD_CLOEXEC, TableId};
pub use numbered_calls::NumberedCalls;
pub use recorder::Recorder;
pub use threads::{ThreadId, Threads};

/// What a switch's `prev_state` says. Its low byte tells how the thread sleeps, and higher bits mark a preemption.
#[inline]
pub fn departure(state: u64) -> Departure {
    const UNINTERRUPTIBLE: u8 = 0x02;
    match state as u8 {
        0 => Departure::Preempted,
        sleep if sleep & UNINTERRUPTIBLE != 0 => Departure::Blocked,
        _ => Departure::Asleep,
    }
}

/// The bits of an event's `common_flags` for a hard and a soft interrupt.
pub const INTERRUPT_FLAGS: u64 = 0x18;
