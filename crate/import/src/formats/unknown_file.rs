//! Says what a file that no format claims seems to be, and what to do.

use itertools::Itertools;

use crate::ImportError;
use crate::formats::titles;

const UNPACK_IT: &str = "is packed in a way other than gzip, zstd, xz, zip or tar; unpack it and open what is inside";
const CTF_PART: &str = "is one file of a CTF trace; drop the whole folder that holds it and its metadata";
const SYMBOLS: &str = "holds debugging symbols, which tracedrop does not need";
const PPROF: &str = "is a pprof profile, which holds samples and no trace events; open it with `go tool pprof`";
const SAVED_PAGE: &str = "is a report saved as HTML; open it in a browser, or save it as JSON to open it here";
const WEB_PAGE: &str = "is a web page, not a trace; if it came from a link, download the raw file";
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
    (b"# tracer: function", "is from ftrace's function tracer, which tracedrop does not read; record events instead"),
    (
        b"cpus=",
        "is trace-cmd's output in a layout that tracedrop does not read; run `trace-cmd report` without -l or -R",
    ),
    (
        b"\x14\0\0\0!FastSerialization",
        "is a .netperf file of .NET Core 2, which tracedrop does not read; open it in PerfView",
    ),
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
        let formats = titles().map(|(_, title)| title).unique().join(", ");
        let advice = format!("but not a trace that tracedrop knows; choose one of these: {formats}");
        if head.contains(&0) {
            ImportError::Unidentified(format!("is binary data {advice}"))
        } else {
            ImportError::Unusable(format!("is text {advice}"))
        }
    })
}

/// The sentence for a file whose first bytes give it away.
pub fn known_kind(head: &[u8]) -> Option<ImportError> {
    if head.starts_with(b"version https://git-lfs") {
        return Some(ImportError::Unidentified(LFS_POINTER.to_owned()));
    }
    if is_pprof(head) {
        return Some(ImportError::Unusable(PPROF.to_owned()));
    }
    if memchr::memmem::find(head, " · tracedrop</title>".as_bytes()).is_some() {
        return Some(ImportError::Unusable(SAVED_PAGE.to_owned()));
    }
    let head = head.trim_ascii_start();
    let starts_with =
        |signature: &[u8]| head.get(..signature.len()).is_some_and(|start| start.eq_ignore_ascii_case(signature));
    let (_, text) = SIGNATURES.iter().find(|(signature, _)| starts_with(signature))?;
    Some(ImportError::Unusable((*text).to_owned()))
}

/// pprof has no magic number, but starts with a type of sample or of period: two small indices into its strings.
fn is_pprof(head: &[u8]) -> bool {
    head.windows(6).take(16).any(|field| matches!(field, [0x0a | 0x5a, 4, 0x08, 1..=32, 0x10, 1..=32]))
}
