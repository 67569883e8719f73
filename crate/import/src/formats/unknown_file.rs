//! Says what a file that no format claims seems to be, and what to do.

use crate::ImportError;
use crate::formats::format_titles;
use crate::formats::profiles::perf_script;
use crate::parse::scan::{Scan, find};

const UNPACK_IT: &str = "is packed in a way other than gzip, zstd, xz, zip or tar; unpack it and open what is inside";
const CTF_PART: &str = "is one file of a CTF trace; drop the whole folder that holds it and its metadata";
const SYMBOLS: &str = "holds debugging symbols, which tracedrop does not need";
const PPROF_TEXT: &str = "is the text form of a Go profile; fetch the profile again without `debug=1` or `debug=2`, or \
                          pass 0 to `WriteTo`";
const GO_TRACE: &str = "is a Go execution trace, which tracedrop does not read; open it with `go tool trace`, or make a \
                        profile of its waits with `go tool trace -pprof=sync trace.out > sync.pprof`";
const FLAME_GRAPH: &str = "is a drawn flame graph, not a profile; open the folded stacks that it was drawn from, or \
                           record again with `py-spy record -f raw` or `asprof -o collapsed`";
const PERF_TRACE: &str = "is the output of `perf trace`, which tracedrop does not read; record with `strace -f -ttt -T -yy`, \
    or with `perf trace record` and then `perf script`";
const SAVED_PAGE: &str = "is a report saved as HTML; open it in a browser, or save it as JSON to open it here";
const WEB_PAGE: &str = "is a web page, not a trace; if it came from a link, download the raw file";
const TSC_LEGEND: &str = "only lists the files that tsc wrote; open the folder that holds them";
const UNTIMED_PERF: &str =
    "is the output of `perf script` without the times of its samples; add `time` to the fields of -F";
const LFS_POINTER: &str = "is a Git LFS pointer, not the trace itself; run `git lfs pull` to fetch it";

/// The element in which trace2html puts its trace, as gzip in base64, below megabytes of the viewer's code.
pub const TRACE2HTML_ELEMENT: &[u8] = b"<script id=\"viewer-data\"";
pub const TRACE2HTML_PAGE: &str = "is a page from trace2html, which holds its trace in base64; open the JSON that the \
                                   page was made from, or extract that JSON with Catapult's html2trace";

/// First bytes, in any letter case, and what they mean.
const SIGNATURES: &[(&[u8], &str)] = &[
    (b"<!doctype html", WEB_PAGE),
    (b"<html", WEB_PAGE),
    (b"\xc1\x1f\xfc\xc1", CTF_PART),
    (b"\xc1\xfc\x1f\xc1", CTF_PART),
    (b"\x17\x08\x44tracing", "is trace-cmd's binary file; convert it with `trace-cmd report -i trace.dat > trace.txt`"),
    (b"PERFILE2", "is perf's binary file; convert it with `perf script -i perf.data > trace.txt`"),
    (b"heap profile: ", PPROF_TEXT),
    (b"goroutine profile: total", PPROF_TEXT),
    (b"threadcreate profile: total", PPROF_TEXT),
    (b"--- contention:", PPROF_TEXT),
    (b"--- mutex:", PPROF_TEXT),
    (b"# tracer: function", "is from ftrace's function tracer, which tracedrop does not read; record events instead"),
    (
        b"cpus=",
        "is trace-cmd's output in a layout that tracedrop does not read; run `trace-cmd report` without -l or -R",
    ),
    (
        b"\x14\0\0\0!FastSerialization",
        "is a .netperf file of .NET Core 2, which tracedrop does not read; open it in PerfView",
    ),
    (b"v8-version,", "is the log of `node --prof`, which tracedrop does not read; record again with `node --cpu-prof`"),
    (b"Microsoft C/C++ MSF", SYMBOLS),
    (b"BSJB", SYMBOLS),
    (b"7z\xbc\xaf", UNPACK_IT),
    (b"Rar!", UNPACK_IT),
    (b"\x04\x22\x4d\x18", UNPACK_IT),
    (b"BZh", UNPACK_IT),
    (b"FLR\0", "is a Java Flight Recorder file of a version that tracedrop does not read; record with JDK 11 or later"),
    (
        b"\0\x0aSLOG 2",
        "is Jumpshot's SLOG-2 file, which tracedrop does not read; open the .clog2 that it was made from",
    ),
    (b"PAR1", "is a Parquet table, not a trace; query it with DuckDB, or open the trace that it was exported from"),
    (b"%PDF", "is a PDF document, not a trace; choose a trace file"),
    (b"\x89PNG", "is a picture, not a trace; choose a trace file"),
    (b"\x7fELF", "is a program, not a trace; choose the trace that it wrote"),
];

/// The sentence for a file that starts with `head`.
pub fn explain(head: &[u8]) -> ImportError {
    known_kind(head).unwrap_or_else(|| {
        match head.trim_ascii() {
            b"" => return ImportError::Empty,
            b"{" => return ImportError::Unidentified("is JSON that is cut short; copy or record it again".to_owned()),
            _ => {}
        }
        if perf_script::has_only_stacks(head) {
            return ImportError::Unusable(UNTIMED_PERF.to_owned());
        }
        let formats = format_titles().join(", ");
        let advice = format!("but not a trace that tracedrop knows; choose one of these: {formats}");
        if head.contains(&0) {
            ImportError::Unidentified(format!("is binary data {advice}"))
        } else {
            ImportError::Unusable(format!("is text {advice}"))
        }
    })
}

/// Whether one of the first lines starts like `0.100 ( 0.010 ms): `.
fn is_perf_trace(head: &[u8]) -> bool {
    head.split(|&byte| byte == b'\n').take(5).any(|line| {
        let times = memchr::memmem::find(line, b" ms): ").map(|end| &line[..end]);
        times.is_some_and(|times| times.contains(&b'(') && times.iter().all(|byte| b"0123456789.( ".contains(byte)))
    })
}

/// The sentence for a file whose first bytes give it away.
pub fn known_kind(head: &[u8]) -> Option<ImportError> {
    if head.starts_with(b"version https://git-lfs") {
        return Some(ImportError::Unidentified(LFS_POINTER.to_owned()));
    }
    if let Some(text) = profile_neighbour(head) {
        return Some(ImportError::Unusable(text.to_owned()));
    }
    if memchr::memmem::find(head, " · tracedrop</title>".as_bytes()).is_some() {
        return Some(ImportError::Unusable(SAVED_PAGE.to_owned()));
    }
    if is_perf_trace(head) {
        return Some(ImportError::Unusable(PERF_TRACE.to_owned()));
    }
    if head.starts_with(b"[") && memchr::memmem::find(head, b"\"tracePath\":").is_some() {
        return Some(ImportError::Unusable(TSC_LEGEND.to_owned()));
    }
    let head = head.trim_ascii_start();
    let starts_with =
        |signature: &[u8]| head.get(..signature.len()).is_some_and(|start| start.eq_ignore_ascii_case(signature));
    let (_, text) = SIGNATURES.iter().find(|(signature, _)| starts_with(signature))?;
    Some(ImportError::Unusable((*text).to_owned()))
}

/// The files that profilers write beside their profiles, and that start with no fixed bytes.
fn profile_neighbour(head: &[u8]) -> Option<&'static str> {
    let has = |text: &str| find(head, text).is_some();
    let after_number = |start: &str| Scan(head).expect(start).and_then(|it| it.integer::<u64>().map(|_| it.0));
    // flamegraph.pl and inferno write SVG, and async-profiler writes HTML.
    let is_svg = has("<svg") && (has("lame graph") || has("func_g") || has("#frames") || has("fg:x"));
    let is_html = has("#canvas {") && has("#hl {");
    if after_number("go 1.").is_some_and(|rest| rest.starts_with(b" trace\0")) {
        Some(GO_TRACE)
    } else if after_number("goroutine ").is_some_and(|rest| rest.starts_with(b" [")) {
        Some(PPROF_TEXT)
    } else {
        (head.trim_ascii_start().starts_with(b"<") && (is_svg || is_html)).then_some(FLAME_GRAPH)
    }
}
