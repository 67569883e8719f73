//! HotSpot's GC log up to JDK 8, for every collector.
//!
//! ```text
//! 1.362: [GC (Allocation Failure) 1.362: [DefNew: 38000K->3100K(39296K), 0.0146352 secs] 54319K->20419K(126720K), 0.0147352 secs] [Times: user=0.04 sys=0.00, real=0.01 secs]
//! ```
//!
//! The JVM writes a record in pieces. Other flags, other GC threads and the program itself write between the pieces,
//! so the reader follows the brackets from line to line.

mod bracket;
mod fields;
mod label;
mod plain_lines;
mod reader;
mod run;
mod safepoint;
mod stamp;
mod trailers;
mod whole_line;

use tracedrop_trace::GcRuntime;

use self::bracket::Bracket;
use self::stamp::Stamp;
use self::whole_line::WholeLine;
use super::hotspot;
use crate::format::{Format, ParallelFormat, Start};
use crate::parse::lines;
use crate::parse::parsed_lines::in_parallel;
use crate::parse::scan::find;

pub const FORMAT: Format = Format {
    id: "jdk8-gc",
    title: "JDK 8 GC log",
    starts: starts_here,
    importer: |input| lines::importer(FORMAT, &input, reader::Reader::new),
};

pub const PARALLEL: ParallelFormat = in_parallel!(FORMAT, WholeLine<'_>);

const RUNTIME: GcRuntime = GcRuntime {
    title: "JDK 8",
    phases_come_first: false,
    to_record_pauses: "-XX:+PrintGCDetails records them.",
    to_record_phases: "-XX:+PrintGCDetails records them for G1. From JDK 9 on, -Xlog:gc* records more.",
    to_record_times: "-XX:+PrintGCTimeStamps records them.",
    ..hotspot::RUNTIME
};

fn starts_here(start: &Start<'_>) -> bool {
    let line = start.line();
    let is_record = |at: usize| {
        let bracket = Bracket::of(&line[at + 1..], || false);
        let is_sure = match bracket {
            Bracket::Record | Bracket::Concurrent => true,
            // These words are too common to prove anything by themselves.
            Bracket::Shenandoah => Stamp::before(&line[..at]).has_time() || line.ends_with(b" ms]"),
            _ => false,
        };
        is_sure && !start.is_quoted(&line[at..])
    };
    if let Some(at) = find(line, safepoint::STOPPED) {
        // Later JDKs write this sentence too, but never after such a stamp, and their collections have a `GC(n)`.
        let is_old = Stamp::before(&line[..at]).has_time() || (at == 0 && find(start.bytes, "GC(").is_none());
        if is_old && !start.is_quoted(&line[at..]) {
            return true;
        }
    }
    // `java -Xinternalversion` prints the banner's first line alone.
    let is_header = plain_lines::is_banner(line) || plain_lines::opens_rotated_file(line);
    // A file can start in the middle of a record, whose pause is then lost.
    let ends_record = find(line, " secs]").is_some_and(|at| {
        let rest = fields::closing_time(&line[..at + " secs".len()]).map(|(rest, _)| rest);
        rest.is_some_and(|rest| rest.is_empty() || fields::heap_change(rest).is_some()) && !start.is_quoted(&line[at..])
    });
    (is_header && Start::each_line(start.bytes).any(|later| find(later.line(), plain_lines::FLAGS).is_some()))
        || ends_record
        || memchr::memchr_iter(b'[', line).any(is_record)
}
