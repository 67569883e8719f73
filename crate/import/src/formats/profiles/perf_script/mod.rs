//! The samples that `perf script` prints: a heading, and then one line per frame, leaf first.
//!
//! ```text
//! tile pool 2  4021 [001]  5120.734101:    2004008 cpu-clock:
//!             124d img::quadtree+0x1f (/srv/app/imaging)
//!            d44a3 [unknown] (/usr/lib/x86_64-linux-gnu/libstdc++.so.6.0.30)
//! ```

mod line;
mod reader;

use crate::format::{Format, Start};
use crate::parse::lines;
use line::{Frame, Heading};

pub const FORMAT: Format = Format {
    id: "perf-script",
    title: "perf script",
    starts,
    importer: |input| {
        let architecture = input.options.architecture;
        lines::importer(FORMAT, &input, move |_| reader::Reader::new(architecture))
    },
};

/// Text that holds only tracepoints without stacks is left to the reader of ftrace.
fn starts(start: &Start<'_>) -> bool {
    if Heading::parse(start.line()).is_none() {
        return false;
    }
    let mut follows_heading = false;
    Start::each_line(start.bytes).filter(|next| !next.line().is_empty()).any(|next| {
        let heading = Heading::parse(next.line());
        let is_in_stack = std::mem::replace(&mut follows_heading, heading.is_some());
        match heading {
            Some(heading) => heading.frame().is_some_and(|frame| frame.module.is_some()),
            None => is_in_stack && Frame::of_line(next.line()).is_some(),
        }
    })
}

/// Whether the text has perf's stacks, under headings that lack the fields by which samples are known.
pub fn has_only_stacks(head: &[u8]) -> bool {
    let is_frame = |line: &[u8]| line.starts_with(b"\t") && Frame::of_line(line).is_some_and(|it| it.module.is_some());
    head.split(|&byte| byte == b'\n').skip(1).take(2).filter(|line| is_frame(line)).count() == 2
}
