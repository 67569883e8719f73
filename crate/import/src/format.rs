//! What a format provides.

use std::borrow::Cow;
use std::ops::Range;

use tracedrop_trace::{Fragment, SourceId, WantedArgument};

use crate::ImportError;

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

/// A line at which a format might start.
pub struct Start<'a> {
    /// From a line's start onwards: at least [`crate::HEAD_BYTES`], unless the file ends sooner.
    pub bytes: &'a [u8],
    /// Whether it is the start of the file.
    pub is_first: bool,
    pub line: Cow<'a, [u8]>,
}

impl Start<'_> {
    /// The first line, without what a logger has added to it.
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

/// A format whose chunks other cores can parse, for its [`Importer::apply`].
pub struct ParallelFormat {
    pub format: &'static str,
    pub parser: fn(&Options) -> Box<dyn ParseChunks>,
}

/// A helper's side of one file. It sees only some of the file's chunks, so it can follow no state of the file.
pub trait ParseChunks {
    /// Appends what it makes of the chunk at `offset` in the file, and gives the part of the chunk that this covers.
    fn parse(&mut self, chunk: &[u8], offset: u64, parsed: &mut Vec<u8>) -> Option<Range<usize>>;
}

/// A chunk's bytes. The page copies only those parts into WebAssembly's memory that the owner asks for.
pub trait Chunk {
    /// The number of bytes.
    fn size(&self) -> usize;

    /// The start of `range`: all of it, or at least 64 KiB.
    fn part(&mut self, range: Range<usize>) -> &[u8];
}

impl Chunk for &[u8] {
    fn size(&self) -> usize {
        self.len()
    }

    fn part(&mut self, range: Range<usize>) -> &[u8] {
        &self[range]
    }
}

/// What a helper has made of a part of a chunk.
pub struct ParsedChunk<'a> {
    /// The helper's position.
    pub helper: usize,
    /// What [`ParseChunks::parse`] appended.
    pub parsed: &'a [u8],
    /// The part of the chunk that it covers.
    pub bounds: Range<usize>,
    pub chunk: &'a mut dyn Chunk,
}

/// Reads one file. What it records must not depend on where the chunks are cut.
pub trait Importer {
    fn push(&mut self, chunk: &[u8]) -> Result<(), ImportError>;

    /// Takes a parsed chunk in place of the next bytes, if it can. The result must be that of pushing those bytes.
    fn apply(&mut self, _: ParsedChunk<'_>) -> Result<bool, ImportError> {
        Ok(false)
    }

    /// Whether the file has proved to be of this format. Until then, other formats may still claim a later line.
    fn is_sure(&self) -> bool {
        true
    }

    /// The whole text, if the file is a saved report and no trace.
    fn take_saved_report(&mut self) -> Option<Vec<u8>> {
        None
    }

    /// One fragment per process that wrote to the file, where the file tells its writers apart. The fragments have
    /// consecutive source ids, starting with [`Input::source`].
    fn finish(self: Box<Self>) -> Result<Vec<Fragment>, ImportError>;
}
