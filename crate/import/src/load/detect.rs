//! Finds a file's format from its content, however far down the data starts, and hands the bytes on.

use std::ops::Range;
use std::sync::Arc;

use tracedrop_trace::{Fragment, SourceId};

use crate::format::{Importer, Input, ParsedChunk, Start};
use crate::formats::{FORMATS, PARALLEL_FORMATS, unknown_file};
use crate::outcomes::duplicates::{Fingerprint, Fingerprinter};
use crate::{Chunk, ChunkParser, HEAD_BYTES, ImportError, Options};

/// One unpacked file on its way in.
#[derive(Default)]
pub struct FileImport {
    pub(crate) name: String,
    source: SourceId,
    pub(crate) options: Arc<Options>,
    /// The importer so far, with its format's id.
    importer: Option<(&'static str, Box<dyn Importer>)>,
    /// `None` once the importer is sure.
    search: Option<Search>,
    failure: Option<ImportError>,
    /// `None` if there is no other file to compare this one with.
    fingerprinter: Option<Fingerprinter>,
    /// How many bytes were pushed, or applied as parsed chunks.
    length: u64,
}

#[derive(Default)]
struct Search {
    /// The file's first bytes, to say what it is if no format claims it.
    head: Vec<u8>,
    unsearched: Vec<u8>,
    /// Where in the file `unsearched` starts.
    offset: u64,
    starts_mid_line: bool,
    is_trace2html_page: bool,
}

impl FileImport {
    pub(crate) fn new(name: &str, source: SourceId, options: Arc<Options>, has_siblings: bool) -> FileImport {
        let (search, fingerprinter) = (Some(Search::default()), has_siblings.then(Fingerprinter::default));
        FileImport { name: name.to_owned(), source, options, search, fingerprinter, ..FileImport::default() }
    }

    /// Takes the next bytes, cut anywhere.
    pub fn push(&mut self, chunk: &[u8]) {
        if !self.has_failed() {
            self.length += chunk.len() as u64;
            self.add_to_fingerprint(chunk);
            self.failure = self.try_push(chunk).err();
        }
    }

    fn add_to_fingerprint(&mut self, bytes: &[u8]) {
        if let Some(fingerprinter) = &mut self.fingerprinter {
            fingerprinter.add(bytes);
        }
    }

    /// `None` unless it covers every byte.
    pub(crate) fn fingerprint(&self) -> Option<Fingerprint> {
        self.fingerprinter.as_ref().map(Fingerprinter::finish).filter(|fingerprint| fingerprint.length == self.length)
    }

    /// The position of the format, as far as it is known, among those that helpers can parse. A long header may leave
    /// the format unsure while the first chunks are handed out.
    pub(crate) fn parallel_format(&self) -> Option<usize> {
        let (id, _) = self.importer.as_ref()?;
        PARALLEL_FORMATS.iter().position(|parallel| parallel.format == *id)
    }

    /// Takes a parsed chunk in place of the bytes within its bounds, once all earlier bytes have been pushed.
    fn apply(&mut self, chunk: &mut dyn Chunk, helper: usize, parsed: &[u8]) -> bool {
        let (bounds, is_ready) = (ChunkParser::bounds(parsed), self.search.is_none() && !self.has_failed());
        let parsed = self.parallel_format().filter(|_| is_ready).and_then(|format| ChunkParser::body(parsed, format));
        let Some((parsed, (_, importer))) = parsed.zip(self.importer.as_mut()) else { return false };
        let outcome = importer.apply(ParsedChunk { helper, parsed, bounds, chunk });
        outcome.unwrap_or_else(|cause| self.failure.replace(cause).is_some())
    }

    /// Takes the next bytes with a helper's parsed chunk, which may be empty. Gives whether that could be used.
    pub fn push_parsed(&mut self, chunk: &mut dyn Chunk, helper: usize, parsed: &[u8]) -> bool {
        let bounds = ChunkParser::bounds(parsed);
        for_each_part(chunk, 0..bounds.start, &mut |bytes| self.push(bytes));
        let is_applied = self.apply(chunk, helper, parsed);
        if is_applied {
            self.length += bounds.len() as u64;
            if self.fingerprinter.is_some() {
                for_each_part(chunk, bounds.clone(), &mut |bytes| self.add_to_fingerprint(bytes));
            }
        }
        let rest = if is_applied { bounds.end } else { bounds.start }..chunk.size();
        for_each_part(chunk, rest, &mut |bytes| self.push(bytes));
        is_applied
    }

    /// Whether the file has been refused, so that the rest need not be read.
    pub fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    fn try_push(&mut self, chunk: &[u8]) -> Result<(), ImportError> {
        if let Some((_, importer)) = &mut self.importer {
            importer.push(chunk)?;
            if importer.is_sure() {
                self.search = None;
            }
        }
        if let Some(search) = &mut self.search {
            search.head.extend(chunk.iter().take(HEAD_BYTES - search.head.len()));
            search.unsearched.extend_from_slice(chunk);
        }
        self.search_lines(HEAD_BYTES)
    }

    /// Offers every format each line that has `lookahead` bytes from its start.
    fn search_lines(&mut self, lookahead: usize) -> Result<(), ImportError> {
        let Some(mut search) = self.search.take() else { return Ok(()) };
        let mut position = 0;
        while search.unsearched.len() - position >= lookahead {
            let bytes = &search.unsearched[position..];
            if !search.starts_mid_line && self.offer(bytes, search.offset + position as u64)? {
                return Ok(());
            }
            search.is_trace2html_page |= bytes.starts_with(unknown_file::TRACE2HTML_ELEMENT);
            let line_end = crate::parse::lines::line_ends(bytes).next();
            search.starts_mid_line = line_end.is_none();
            position += line_end.map_or(bytes.len(), |end| end + 1);
        }
        search.unsearched.drain(..position);
        search.offset += position as u64;
        self.search = Some(search);
        Ok(())
    }

    /// Whether a format took the file from here on and is sure of it.
    fn offer(&mut self, bytes: &[u8], offset: u64) -> Result<bool, ImportError> {
        let start = Start::new(bytes, offset == 0);
        let trying = self.importer.as_ref().map(|&(id, _)| id);
        // A line of Docker's JSON may start a Chrome trace for all that one line shows, and holds a log's record too.
        for format in FORMATS.iter().filter(|format| Some(format.id) != trying && (format.starts)(&start)) {
            let mut importer = (format.importer)(Input { source: self.source, offset, options: &self.options });
            importer.push(bytes)?;
            let is_sure = importer.is_sure();
            self.importer = Some((format.id, importer));
            if is_sure {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(crate) fn take_saved_report(&mut self) -> Option<Vec<u8>> {
        self.failure = self.failure.take().or_else(|| self.search_lines(1).err());
        self.importer.as_mut()?.1.take_saved_report()
    }

    pub(crate) fn finish(mut self) -> Result<Vec<Fragment>, ImportError> {
        if let Some(failure) = self.failure {
            return Err(failure);
        }
        self.search_lines(1)?;
        let Search { head, is_trace2html_page, .. } = self.search.unwrap_or_default();
        let cause = match self.importer {
            // The file has proved to be a trace, so its data is lost if it cannot be used.
            Some((_, importer)) if importer.is_sure() => {
                return importer.finish().map_err(|cause| match cause {
                    ImportError::Unusable(text) => ImportError::Damaged(text),
                    other => other,
                });
            }
            Some((_, importer)) => match importer.finish() {
                Ok(fragments) => return Ok(fragments),
                Err(cause) => unknown_file::known_kind(&head).unwrap_or(cause),
            },
            None => unknown_file::explain(&head),
        };
        Err(if is_trace2html_page { ImportError::Unusable(unknown_file::TRACE2HTML_PAGE.to_owned()) } else { cause })
    }
}

fn for_each_part(chunk: &mut dyn Chunk, mut range: Range<usize>, take: &mut dyn FnMut(&[u8])) {
    while !range.is_empty() {
        let part = chunk.part(range.clone());
        range.start += part.len();
        take(part);
    }
}
