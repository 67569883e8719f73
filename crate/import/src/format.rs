//! What a format provides, and the list of formats.

use std::borrow::Cow;

use tracedrop_trace::{Fragment, SourceId, WantedArgument};

use crate::parse::lines::line_ends;
use crate::parse::log_prefixes::undecorated;
use crate::set_format::SET_FORMATS;
use crate::{HEAD_BYTES, ImportError};

/// Every format. Where two claim the same bytes, the earlier wins.
pub const FORMATS: &[Format] = &[
    crate::formats::perfetto::FORMAT,
    crate::formats::saved_report::FORMAT,
    crate::formats::chrome_json::FORMAT,
    crate::formats::mpe::BINARY,
    crate::formats::dotnet::nettrace::FORMAT,
    crate::formats::dotnet::etl::FORMAT,
    crate::formats::mpe::TEXT,
    crate::formats::gc_log::graal::FORMAT,
    crate::formats::gc_log::hotspot::FORMAT,
    crate::formats::gc_log::ark::FORMAT,
    crate::formats::gc_log::jdk8::FORMAT,
    crate::formats::gc_log::openj9::FORMAT,
    crate::formats::gc_log::art::FORMAT,
    crate::formats::gc_log::go::FORMAT,
    crate::formats::gc_log::node::FORMAT,
    crate::formats::linux::strace::FORMAT,
    crate::formats::linux::ftrace::FORMAT,
    crate::formats::profiles::folded::FORMAT,
];

/// The formats whose events have arguments.
pub const ARGUMENT_READERS: &[ArgumentReader] = &[
    ArgumentReader {
        format: crate::formats::chrome_json::FORMAT.id,
        needs_all: false,
        read: |event, _| crate::formats::chrome_json::arguments::of_event(event),
    },
    ArgumentReader {
        format: crate::formats::perfetto::FORMAT.id,
        needs_all: true,
        read: crate::formats::perfetto::arguments,
    },
];

pub struct ArgumentReader {
    pub format: &'static str,
    /// Whether it reads from the file's start, and not from the event's.
    pub needs_all: bool,
    /// The keys and values of the event at an offset.
    pub read: fn(&mut dyn std::io::Read, u64) -> Option<Pairs>,
}

pub type Pairs = Vec<(String, String)>;

/// What the caller wants from every importer.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// The event arguments to keep. Others are skipped unparsed, which saves time and memory.
    pub wanted: Vec<WantedArgument>,
    /// One more argument to keep, on every event. The keys of nested objects are joined by dots.
    pub argument: Option<String>,
    /// Which of [`tracedrop_trace::ARCHITECTURES`] names the calls that are recorded by number. `None` guesses.
    pub architecture: Option<&'static str>,
}

pub struct Format {
    /// The `format` in the report's JSON.
    pub id: &'static str,
    pub title: &'static str,
    /// Whether the format starts here. Gets the first bytes of a file, and those of each line until one format is sure.
    pub starts: fn(&Start<'_>) -> bool,
    pub importer: fn(Input<'_>) -> Box<dyn Importer>,
}

/// Whether a format starts within a file's first bytes. In binary data only the very first can be trusted.
pub fn is_claimed(head: &[u8]) -> bool {
    let max_lines = if head.contains(&0) { 1 } else { usize::MAX };
    Start::each_line(head).take(max_lines).any(|start| FORMATS.iter().any(|format| (format.starts)(&start)))
}

/// A line at which a format might start.
pub struct Start<'a> {
    /// From a line's start onwards: at least [`crate::HEAD_BYTES`], unless the file ends sooner.
    pub bytes: &'a [u8],
    /// Whether it is the start of the file.
    pub is_first: bool,
    line: Cow<'a, [u8]>,
}

impl<'a> Start<'a> {
    pub fn new(bytes: &'a [u8], is_first: bool) -> Start<'a> {
        let bytes = &bytes[..bytes.len().min(HEAD_BYTES)];
        Start { bytes, is_first, line: undecorated(&bytes[..line_ends(bytes).next().unwrap_or(bytes.len())]) }
    }

    pub fn each_line(bytes: &'a [u8]) -> impl Iterator<Item = Start<'a>> {
        let later = line_ends(bytes).map(|end| end + 1);
        [0].into_iter().chain(later).filter(|&at| at < bytes.len()).map(|at| Start::new(&bytes[at..], at == 0))
    }

    /// The first line, [`undecorated`].
    pub fn line(&self) -> &[u8] {
        &self.line
    }

    /// Whether `rest`, the end of the line, is inside a string. A JSON trace may quote another format's record.
    pub fn is_quoted(&self, rest: &[u8]) -> bool {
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

    /// Takes a helper's parsed chunk in place of the next bytes, if it can.
    fn apply(&mut self, _helper: usize, _parsed: &[u8]) -> Result<bool, ImportError> {
        Ok(false)
    }

    /// Whether the file has proved to be of this format. Until then, other formats may still claim a later line.
    fn is_sure(&self) -> bool {
        true
    }

    /// One fragment per process that wrote to the file, where the file tells its writers apart. The fragments have
    /// consecutive source ids, starting with [`Input::source`].
    fn finish(self: Box<Self>) -> Result<Vec<Fragment>, ImportError>;
}

/// What people call the format with this id.
pub fn format_title(id: &str) -> &str {
    titles().find(|&(known, _)| known == id).map_or(id, |(_, title)| title)
}

/// Each format's id and title.
pub fn titles() -> impl Iterator<Item = (&'static str, &'static str)> {
    FORMATS.iter().map(|it| (it.id, it.title)).chain(SET_FORMATS.iter().map(|it| (it.id, it.title)))
}
