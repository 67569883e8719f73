//! What a format provides, and the list of formats.

use tracedrop_trace::{Fragment, SourceId, WantedArgument};

use crate::{ImportError, chrome_json, clog2, gc};

/// Every format. Where two claim the same bytes, the earlier wins.
pub const FORMATS: &[Format] = &[
    chrome_json::FORMAT,
    clog2::BINARY,
    clog2::TEXT,
    gc::hotspot::FORMAT,
    gc::ark::FORMAT,
    gc::jdk8::FORMAT,
    gc::go::FORMAT,
    gc::node::FORMAT,
];

/// What the caller wants from every importer.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The event arguments to keep.
    pub wanted: Vec<WantedArgument>,
}

pub struct Format {
    /// The `format` in the report's JSON.
    pub id: &'static str,
    pub title: &'static str,
    /// Whether the format starts here. Gets the first bytes of a file, and those of each line until one format is sure.
    pub starts: fn(Start<'_>) -> bool,
    pub importer: fn(Input<'_>) -> Box<dyn Importer>,
}

/// A place at which a format might start.
#[derive(Clone, Copy)]
pub struct Start<'a> {
    /// From a line's start onwards: at least [`crate::HEAD_BYTES`], unless the file ends sooner.
    pub bytes: &'a [u8],
    line: &'a [u8],
}

impl<'a> Start<'a> {
    pub fn new(bytes: &'a [u8]) -> Start<'a> {
        let bytes = &bytes[..bytes.len().min(crate::HEAD_BYTES)];
        Start { bytes, line: bytes[..memchr::memchr(b'\n', bytes).unwrap_or(bytes.len())].trim_ascii_end() }
    }

    /// The first line, without the white space at its end.
    pub fn line(self) -> &'a [u8] {
        self.line
    }

    /// Whether `rest`, the end of the line, is inside a string. A JSON trace may quote another format's record.
    pub fn is_quoted(self, rest: &[u8]) -> bool {
        self.line[..self.line.len() - rest.len()].contains(&b'"')
    }
}

/// The file that an importer is about to be pushed.
pub struct Input<'a> {
    pub source: SourceId,
    /// Where in the file the first pushed byte is.
    pub offset: u64,
    pub options: &'a Options,
}

/// Reads one file. What it records must not depend on where the chunks are cut.
pub trait Importer {
    fn push(&mut self, chunk: &[u8]) -> Result<(), ImportError>;

    /// Whether the file has proved to be of this format. Until then, other formats may still claim a later line.
    fn is_sure(&self) -> bool {
        true
    }

    fn finish(self: Box<Self>) -> Result<Fragment, ImportError>;
}

/// What people call the format with this id.
pub fn format_title(id: &str) -> &str {
    FORMATS.iter().find(|format| format.id == id).map_or(id, |format| format.title)
}
