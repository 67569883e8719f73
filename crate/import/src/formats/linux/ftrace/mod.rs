//! The kernel's tracepoints as text, from tracefs, trace-cmd, systrace and perf script.
//!
//! ```text
//! Web Content-2711  [003] d... 26186.336632: sys_read(fd: 3, buf: 7ffe0babea5f, count: 1)
//!          dd 45849 [056] 13442525.393837:     syscalls:sys_exit_read: 0xb
//! ```

mod event_kind;
mod last_line;
mod line;
mod reader;
mod unseen_switches;

use crate::format::{Format, ParallelFormat, Start};
use crate::parse::lines;
use crate::parse::parsed_lines::in_parallel;
use line::Event;
pub use reader::Reader;

pub const FORMAT: Format = Format {
    id: "ftrace",
    title: "ftrace text",
    starts: is_start,
    importer: |input| {
        let architecture = input.options.architecture;
        lines::importer(FORMAT, &input, move |_| Reader::new(architecture))
    },
};

pub const PARALLEL: ParallelFormat = in_parallel!(FORMAT, Option<Event<'_>>);

fn is_start(start: &Start<'_>) -> bool {
    let is_event = |event: Event<'_>| {
        !event.name.is_empty() && !matches!(event.thread_name, [b'{' | b'"', ..]) && !event.thread_name.contains(&b'"')
    };
    start.line() == b"# tracer: nop"
        || line::lost_events(start.line()).is_some()
        || Event::parse(start.line()).is_some_and(is_event)
}
