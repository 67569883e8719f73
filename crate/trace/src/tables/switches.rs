//! Context switches.

use crate::{Nanos, TrackId};

/// A CPU going from one thread to another. The thread with id 0 is the idle one.
#[derive(Clone, Copy, Debug)]
pub struct Switch {
    /// When the switch happened.
    pub time: Nanos,
    /// The thread that stops running.
    pub old: TrackId,
    /// The thread that starts running.
    pub new: TrackId,
    /// The number of the CPU.
    pub cpu: u16,
    /// The old thread's priority, as the system numbers priorities.
    pub old_priority: i16,
    /// The new thread's priority, as the system numbers priorities.
    pub new_priority: i16,
    /// Whether the old thread could have gone on.
    pub is_preemption: bool,
}
