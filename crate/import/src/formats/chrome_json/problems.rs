//! What can be wrong with a Chrome JSON file, and what is left unread.

use tracedrop_trace::ProblemKind;

pub const TRUNCATED: ProblemKind = ProblemKind::truncated(
    "The file is cut short. Every whole event before the cut was read; whatever followed is missing.",
);
pub const UNTERMINATED: ProblemKind = ProblemKind::repaired(
    "unterminated",
    "The list of events is never closed. The format allows that, but the file may also have been cut there.",
);
pub const DAMAGED: ProblemKind =
    ProblemKind::damaged("Stretches of the file are not valid JSON. Each was skipped up to the next whole event.");
pub const LEADING_TEXT: ProblemKind = ProblemKind::unread("leading_text", "Text above the JSON was skipped.");
pub const TRAILING_TEXT: ProblemKind =
    ProblemKind::unread("trailing_text", "Other text after the end of the JSON was skipped.");
pub const LONG_ARGUMENTS: ProblemKind = ProblemKind::unread(
    "long_arguments",
    "Events have arguments of over 64 MB. The events count, without those arguments.",
);
pub const SKIPPED: ProblemKind =
    ProblemKind::skipped("Events were skipped because they lack a phase, a usable time, a duration or an async id.");
pub const NOT_A_NUMBER: ProblemKind = ProblemKind::repaired(
    "counter_not_a_number",
    "Counter values that are not finite numbers were left out of their charts.",
);
pub const CPU_SAMPLES: ProblemKind = ProblemKind::unread(
    "unread_cpu_samples",
    "CPU samples that belong to no V8 profile with a start are not read, because their thread and their times are \
     unknown.",
);
pub const OTHER_PHASES: ProblemKind = ProblemKind::unread(
    "unread_phases",
    "Object snapshots, memory dumps, clock marks and events of unknown phases are not read.",
);
pub const UNREAD_SYSTEM_TRACE: ProblemKind = ProblemKind::unread(
    "unread_system_trace",
    "What the file holds under systemTraceEvents is not ftrace text, and is in none of these numbers.",
);
pub const SAMPLED_STACKS: ProblemKind = ProblemKind::unread(
    "unread_samples",
    "The file also holds sampled stacks under samples, which are in none of these numbers.",
);
pub const OVERFLOW: ProblemKind = ProblemKind::lost(
    "buffer_overflow",
    "buffer overflows",
    "The tracer's buffer filled up, so its oldest events are missing. Record again with a larger \
     --tracer_entries.",
);
pub const CHROMIUM_OVERFLOW: ProblemKind = ProblemKind {
    text: "The tracer's buffer filled up, so later events are missing. Record fewer categories, or use a larger buffer.",
    ..OVERFLOW
};
pub const UNESCAPED_QUOTES: ProblemKind = ProblemKind::repaired(
    "unescaped_quotes",
    "Events have quotes inside a string that are not escaped. Those quotes were read as part of the string.",
);
