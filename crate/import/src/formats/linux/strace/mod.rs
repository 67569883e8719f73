//! strace's logs, in any spelling.
//!
//! ```text
//! 26202 1798216784.206904 write(20</data/out.bin>, "abc"..., 41) = 41 <0.000018>
//! [pid 26203] 16:39:43.443579 read(3,  <unfinished ...>
//! ```

mod arguments;
mod last_line;
mod line;
mod mixed_output;
mod reader;
mod subjects;
mod thread_files;
mod whole_seconds;

use super::kernel::is_call;
use crate::file_set_format::SetFormat;
use crate::format::{Format, ParallelFormat, Start};
use crate::parse::lines;
use crate::parse::parsed_lines::in_parallel;
use crate::parse::scan::find;
use line::{Body, Record};

pub const FORMAT: Format = Format {
    id: "strace",
    title: "strace",
    starts,
    importer: |input| lines::importer(FORMAT, &input, |_| reader::Reader::new(true)),
};

pub const PARALLEL: ParallelFormat = in_parallel!(FORMAT, line::Parsed<'_>);

/// `strace -ff` writes a file per thread.
pub const SET: SetFormat =
    SetFormat { id: FORMAT.id, title: FORMAT.title, wants: thread_files::wants, read: thread_files::read };

/// The line among `later` that resumes the call of `first`, if that call is unfinished.
pub fn resumption<'a>(first: &[u8], mut later: impl Iterator<Item = &'a [u8]>) -> Option<&'a [u8]> {
    let tid = first.ends_with(b"<unfinished ...>").then(|| Record::parse(first).tid)?;
    let is_second_half = |record: Record<'_>| {
        matches!(record.body, Body::Resumed(_)) && record.tid.zip(tid).is_none_or(|(found, tid)| found == tid)
    };
    later.find(|line| is_second_half(Record::parse(line)))
}

/// Every call in a file that is refused looks this far ahead, however short the lines are.
const LINES_AHEAD: usize = 64;

/// ltrace's lines look the same, but most of their names are no system calls.
fn starts(start: &Start<'_>) -> bool {
    let is_a_call = |start: &Start<'_>| match Record::parse(start.line()).body {
        Body::Call(name, rest) if line::ending(rest).is_some() || rest.contains(&b'"') => Some(is_call(name)),
        Body::Resumed(name) => Some(is_call(name)),
        _ => None,
    };
    let lines = || Start::each_line(start.bytes).take(LINES_AHEAD);
    let calls = lines().filter_map(|line| is_a_call(&line));
    let has_results = || lines().any(|it| find(it.line(), " = ").is_some()) || start.line().ends_with(b"...>");
    line::is_summary_header(start.line())
        || (is_a_call(start) == Some(true)
            && has_results()
            && calls.map(|is_known| if is_known { 1 } else { -2 }).sum::<i32>() > 0)
}
