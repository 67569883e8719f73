//! One module per format, or per family of formats, and the lists of all formats.

pub mod builds;
pub mod chrome_json;
pub mod dotnet;
pub mod gc_log;
pub mod linux;
pub mod mpe;
pub mod perfetto;
pub mod profiles;
pub mod requests;
pub mod saved_report;
pub mod tsc_types;
pub mod unknown_file;
pub mod warm_up;

use itertools::Itertools;

use tracedrop_trace::{Fragment, ProblemKind};

use crate::file_set_format::SetFormat;
use crate::format::{ArgumentReader, Format, ParallelFormat, Start};

/// Every format. Where two claim the same bytes, the earlier wins.
pub const FORMATS: &[Format] = &[
    requests::OTLP_PROTOBUF,
    profiles::pprof::FORMAT,
    perfetto::FORMAT,
    saved_report::FORMAT,
    tsc_types::FORMAT,
    profiles::v8::CPU,
    profiles::v8::HEAP,
    profiles::speedscope::FORMAT,
    profiles::firefox::FORMAT,
    requests::OTLP_JSON,
    requests::CONSOLE,
    requests::JAEGER,
    requests::ZIPKIN,
    chrome_json::FORMAT,
    builds::ninja::FORMAT,
    builds::cargo::FORMAT,
    mpe::BINARY,
    dotnet::nettrace::FORMAT,
    dotnet::etl::FORMAT,
    profiles::jfr::FORMAT,
    mpe::TEXT,
    gc_log::graal::FORMAT,
    gc_log::hotspot::FORMAT,
    gc_log::ark::FORMAT,
    gc_log::jdk8::FORMAT,
    gc_log::openj9::FORMAT,
    gc_log::art::FORMAT,
    gc_log::go::FORMAT,
    gc_log::node::FORMAT,
    linux::strace::FORMAT,
    profiles::perf_script::FORMAT,
    linux::ftrace::FORMAT,
    profiles::folded::FORMAT,
];

/// The formats that helpers can parse. A small file is parsed as the first of them before its format is known.
pub const PARALLEL_FORMATS: &[ParallelFormat] = &[
    chrome_json::PARALLEL,
    gc_log::hotspot::PARALLEL,
    gc_log::jdk8::PARALLEL,
    gc_log::ark::PARALLEL,
    gc_log::go::PARALLEL,
    gc_log::node::PARALLEL,
    linux::strace::PARALLEL,
    linux::ftrace::PARALLEL,
];

/// The formats whose events have arguments.
pub const ARGUMENT_READERS: &[ArgumentReader] = &[
    ArgumentReader { format: chrome_json::FORMAT.id, needs_all: false, read: chrome_json::arguments::of_event },
    ArgumentReader { format: perfetto::FORMAT.id, needs_all: true, read: perfetto::arguments },
    requests::argument_reader(requests::OTLP_JSON.id),
    requests::argument_reader(requests::CONSOLE.id),
    requests::argument_reader(requests::OTLP_PROTOBUF.id),
    requests::argument_reader(requests::JAEGER.id),
    requests::argument_reader(requests::ZIPKIN.id),
    linux::STRACE_LINES,
    linux::FTRACE_LINES,
];

/// The formats whose files are read together, once all have been seen.
pub const SET_FORMATS: &[SetFormat] = &[mpe::SET, linux::strace::SET, linux::ctf::SET];

/// Whether a format starts within a file's first bytes. In binary data only the very first can be trusted.
pub fn is_claimed(head: &[u8]) -> bool {
    let max_lines = if head.contains(&0) { 1 } else { usize::MAX };
    Start::each_line(head).take(max_lines).any(|start| FORMATS.iter().any(|format| (format.starts)(&start)))
}

/// What people call the format with this id.
pub fn format_title(id: &str) -> &str {
    titles().find(|&(known, _)| known == id).map_or(id, |(_, title)| title)
}

/// What people call each format, with every title once.
pub fn format_titles() -> Vec<&'static str> {
    titles().map(|(_, title)| title).unique().collect()
}

/// Each format's id and title.
fn titles() -> impl Iterator<Item = (&'static str, &'static str)> {
    FORMATS.iter().map(|it| (it.id, it.title)).chain(SET_FORMATS.iter().map(|it| (it.id, it.title)))
}

/// A run that crashes is shorter than a whole run, so it must not pass for a quick one.
const CRASHED: ProblemKind =
    ProblemKind::lost("crashed", "a crash", "The program crashed, so the trace lacks the rest of its work.");

/// Notes the line with which a program or its tracer reports a crash.
#[cold]
fn note_crash(line: &[u8], fragment: &mut Fragment) {
    let words = String::from_utf8_lossy(&line[..line.len().min(200)]);
    fragment.problems.describe(&CRASHED, None, format!("The log says “{words}”."));
}
