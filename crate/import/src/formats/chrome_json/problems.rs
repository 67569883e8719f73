//! What can be wrong with a Chrome JSON file, and what is left unread.

use tracedrop_trace::{ProblemKind, Severity};

pub const TRUNCATED: ProblemKind = ProblemKind {
    id: "truncated",
    severity: Severity::Lost,
    text: "The file is cut short. Every whole event before the cut was read; whatever followed is missing.",
};

pub const UNTERMINATED: ProblemKind = ProblemKind {
    id: "unterminated",
    severity: Severity::Repaired,
    text: "The list of events is never closed. The format allows that, but the file may also have been cut there.",
};

pub const DAMAGED: ProblemKind = ProblemKind {
    id: "damaged",
    severity: Severity::Lost,
    text: "Stretches of the file are not valid JSON. Each was skipped up to the next whole event.",
};

pub const LEADING_TEXT: ProblemKind =
    ProblemKind { id: "leading_text", severity: Severity::Unread, text: "Text above the JSON was skipped." };

pub const LONG_ARGUMENTS: ProblemKind = ProblemKind {
    id: "long_arguments",
    severity: Severity::Unread,
    text: "Events have arguments of over 64 MB. The events count, without those arguments.",
};

pub const SKIPPED: ProblemKind = ProblemKind {
    id: "skipped",
    severity: Severity::Lost,
    text: "Events were skipped because they lack a phase, a usable time, a duration or an async id.",
};

pub const NOT_A_NUMBER: ProblemKind = ProblemKind {
    id: "counter_not_a_number",
    severity: Severity::Repaired,
    text: "Counter values that are not finite numbers were left out of their charts.",
};

pub const CPU_SAMPLES: ProblemKind = ProblemKind {
    id: "unread_cpu_samples",
    severity: Severity::Unread,
    text: "JavaScript CPU samples are not read, so time in JavaScript functions shows only as the spans around it. \
           Chrome DevTools shows the samples.",
};

pub const FLOWS: ProblemKind = ProblemKind {
    id: "unread_flows",
    severity: Severity::Unread,
    text: "Flow events, the arrows between spans, are not read. They take no time, so no total is affected.",
};

pub const OTHER_PHASES: ProblemKind = ProblemKind {
    id: "unread_phases",
    severity: Severity::Unread,
    text: "Object snapshots, memory dumps, clock marks and events of unknown phases are not read.",
};

pub const UNREAD_SYSTEM_TRACE: ProblemKind = ProblemKind {
    id: "unread_system_trace",
    severity: Severity::Unread,
    text: "What the file holds under systemTraceEvents is not ftrace text, and is in none of these numbers.",
};

pub const SAMPLED_STACKS: ProblemKind = ProblemKind {
    id: "unread_samples",
    severity: Severity::Unread,
    text: "The file also holds sampled stacks under samples, which are in none of these numbers.",
};

pub const OVERFLOW: ProblemKind = ProblemKind {
    id: "buffer_overflow",
    severity: Severity::Lost,
    text: "The tracer's buffer filled up, so its oldest events are missing. Record again with a larger \
           --tracer_entries.",
};

pub const CHROMIUM_OVERFLOW: ProblemKind = ProblemKind {
    text: "The tracer's buffer filled up, so later events are missing. Record fewer categories, or use a larger buffer.",
    ..OVERFLOW
};

pub const UNESCAPED_QUOTES: ProblemKind = ProblemKind {
    id: "unescaped_quotes",
    severity: Severity::Repaired,
    text: "Events have quotes inside a string that are not escaped. Those quotes were read as part of the string.",
};
