//! The loss that every tracer with a buffer can report.

use tracedrop_trace::{ProblemKind, Severity};

pub const LOST_EVENTS: ProblemKind = ProblemKind {
    id: "lost_events",
    severity: Severity::Lost,
    text: "The tracer dropped events because its buffers were full, so counts and totals are too low. \
           Record again with larger buffers or fewer events.",
};
