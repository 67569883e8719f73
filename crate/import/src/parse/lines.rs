//! Cuts pushed chunks into lines, for the formats that are text with a record per line.

use rustc_hash::FxHashMap;
use tracedrop_trace::{FileOffset, Fragment, ProblemKind, SourceId, UNKNOWN_RECORD, Unit};

use super::log_prefixes::{
    DOCKER_ENTRY, Labelled, docker_message, is_plain, needs_no_cleaning, plain, split_prefix, undecorated,
};
use super::parsed_lines::{ParsedLine, Step, line_length};
use super::wire;
use crate::format::{Format, Importer, Input, ParsedChunk, Start};
use crate::limits::{MAX_FILES, MAX_RECORD_BYTES};
use crate::{HEAD_BYTES, ImportError};

pub const OTHER_OUTPUT: ProblemKind =
    ProblemKind::unread("other_output", "Lines of other output, mixed in with the log, were skipped.");
const BROKEN_LINE: ProblemKind =
    ProblemKind::damaged("Lines start like a record but do not end like one, and were skipped.").counting(Unit::Record);
const CUT_LINE: ProblemKind = ProblemKind::truncated(
    "The file ends inside a record, which was skipped. Whatever followed is missing. If the file is whole, end \
     its last line with a line break.",
);

/// A format's part in reading a text file.
pub trait LineReader {
    fn read(&mut self, line: Line<'_>, fragment: &mut Fragment) -> Verdict;

    /// Whether a last line that has no line end may be the first part of a longer record. Such a line is reported
    /// as cut and is never read. Editors drop the final line end, so a line that is surely whole must give `false`.
    fn may_be_cut(&self, _text: &[u8]) -> bool {
        true
    }

    fn finish(self, _: &mut Fragment) -> Result<(), ImportError>
    where
        Self: Sized,
    {
        Ok(())
    }
}

/// A reader of any format, so that the page holds the code of [`Lines`] only once.
trait AnyReader: LineReader {
    fn finish_boxed(self: Box<Self>, fragment: &mut Fragment) -> Result<(), ImportError>;
}

impl<R: LineReader> AnyReader for R {
    fn finish_boxed(self: Box<Self>, fragment: &mut Fragment) -> Result<(), ImportError> {
        (*self).finish(fragment)
    }
}

/// A line that is not blank, without its decorations.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub text: &'a [u8],
    pub file_offset: FileOffset,
    /// Whether the file ends without ending this line.
    pub is_open: bool,
    /// What a helper has parsed of the text.
    parsed: Option<(&'a wire::Window, u8)>,
}

impl<'a> Line<'a> {
    pub fn new(text: &'a [u8], file_offset: FileOffset, is_open: bool) -> Line<'a> {
        Line { text, file_offset, is_open, parsed: None }
    }

    /// Takes the line apart, unless a helper has done so. `P` must be what the format's helpers send.
    #[inline(always)]
    pub fn parse<P: ParsedLine<'a>>(&self) -> P {
        match self.parsed {
            Some((window, at)) => P::take(&mut wire::Reader { window, at, line: self.text }),
            None => P::of(self.text),
        }
    }
}

/// What a line turned out to be. Every line gets a verdict, so that no line is dropped uncounted.
/// Of several verdicts on one line, the greatest holds.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
#[must_use]
pub enum Verdict {
    /// Output of another program.
    #[default]
    Other,
    /// A known part of the format that is no record, such as a header or the continuation of a record.
    Header,
    /// A record that the reader knows. It was used, or it holds nothing that an analysis needs.
    Record,
    /// A record of this format whose kind the reader does not know, so that a total may lack it.
    Unknown,
    /// A record of a known kind whose fields cannot be read.
    Broken,
}

impl Verdict {
    /// The verdict on a line that starts like a record.
    pub fn of(read: Option<()>) -> Verdict {
        read.map_or(Verdict::Broken, |()| Verdict::Record)
    }

    /// Counts the line as an event, or as a problem with the line as its example.
    #[inline]
    pub fn count(self, line: Line<'_>, fragment: &mut Fragment) {
        let problem = match self {
            Verdict::Record => return fragment.source.events += 1,
            Verdict::Header => return,
            Verdict::Other => &OTHER_OUTPUT,
            Verdict::Broken if line.is_open => &CUT_LINE,
            Verdict::Broken => &BROKEN_LINE,
            Verdict::Unknown => &UNKNOWN_RECORD,
        };
        fragment.problems.quote(problem, line.file_offset, line.text);
    }
}

/// Has `read` give the line's verdict, unless the line may be cut, and counts that verdict.
#[inline]
pub fn account_for<R: LineReader + ?Sized>(
    line: Line<'_>,
    reader: &mut R,
    fragment: &mut Fragment,
    read: impl FnOnce(&mut R, &mut Fragment) -> Verdict,
) {
    let is_cut = line.is_open && reader.may_be_cut(line.text);
    let verdict = if is_cut { Verdict::Broken } else { read(reader, fragment) };
    verdict.count(line, fragment);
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
}

/// Where lines end. A CRLF ends a line and then a blank one.
pub fn line_ends(bytes: &[u8]) -> impl Iterator<Item = usize> {
    memchr::memchr2_iter(b'\n', b'\r', bytes)
}

#[inline]
pub fn check_length(line_bytes: usize, offset: u64) -> Result<(), ImportError> {
    if line_bytes > MAX_RECORD_BYTES {
        Err(ImportError::PastLimit { what: "a line longer than 64 MB", offset })
    } else {
        Ok(())
    }
}

/// `new_reader` makes a reader for each container whose lines the file holds.
pub fn importer<R: LineReader + 'static>(
    format: Format,
    input: &Input<'_>,
    new_reader: impl Fn(SourceId) -> R + 'static,
) -> Box<dyn Importer> {
    let new_reader = move |source| -> Box<dyn AnyReader> { Box::new(new_reader(source)) };
    let (reader, fragment) = (new_reader(input.source), Fragment::new(input.source, format.id));
    let (streams, new_reader) = (vec![Stream { label: Vec::new(), reader, fragment }], Box::new(new_reader));
    let (current, positions, carried) = Default::default();
    Box::new(Lines { format, streams, current, positions, new_reader, carried, offset: input.offset })
}

struct Lines {
    format: Format,
    /// The first stream is that of the line at which the format was recognised.
    streams: Vec<Stream>,
    /// The stream that took the last line.
    current: usize,
    /// The position of each label's stream.
    positions: FxHashMap<Vec<u8>, usize>,
    new_reader: Box<dyn Fn(SourceId) -> Box<dyn AnyReader>>,
    /// The start of a line that the last chunk cut.
    carried: Vec<u8>,
    /// Where the next line starts.
    offset: u64,
}

/// The lines of one container, pod or service.
struct Stream {
    label: Vec<u8>,
    reader: Box<dyn AnyReader>,
    fragment: Fragment,
}

impl Lines {
    /// `line` is [`plain`], and `length` is its length in the file.
    #[inline(never)]
    fn take_plain(&mut self, line: &[u8], length: usize, is_open: bool) -> Result<(), ImportError> {
        self.take(split_prefix(line), length, is_open, None)
    }

    #[inline(always)]
    fn take(
        &mut self,
        Labelled { label, text }: Labelled<'_>,
        length: usize,
        is_open: bool,
        parsed: Option<(&wire::Window, u8)>,
    ) -> Result<(), ImportError> {
        let offset = self.offset;
        self.offset += length as u64 + 1;
        if text.is_empty() {
            return Ok(());
        }
        // glibc's memcmp is slow on empty slices, and most lines have no label.
        let is_same = |known: &[u8]| known.len() == label.len() && (label.is_empty() || known == label);
        let is_current = !self.positions.is_empty() && is_same(&self.streams[self.current].label);
        let has_stream = is_current || self.switch_to(label, text, offset)?;
        let Stream { reader, fragment, .. } = &mut self.streams[self.current];
        let line = Line { text, file_offset: fragment.file_offset(offset), is_open, parsed };
        let read = |reader: &mut (dyn AnyReader + 'static), fragment: &mut Fragment| {
            if has_stream { reader.read(line, fragment) } else { Verdict::Other }
        };
        account_for(line, &mut **reader, fragment, read);
        Ok(())
    }

    /// Gives `false` if the label has no stream, and the format does not start at this line.
    #[inline(never)]
    fn switch_to(&mut self, label: &[u8], text: &[u8], offset: u64) -> Result<bool, ImportError> {
        if let Some(&position) = self.positions.get(label) {
            self.current = position;
            return Ok(true);
        }
        if !self.positions.is_empty() {
            if !(self.format.starts)(&Start::new(text, false)) {
                return Ok(false);
            }
            let id = SourceId::new(self.streams[0].fragment.source_id.index() + self.streams.len());
            if id.index() >= MAX_FILES {
                return Err(ImportError::PastLimit { what: "the logs of over 100,000 containers", offset });
            }
            let fragment = Fragment::new(id, self.format.id);
            self.streams.push(Stream { label: Vec::new(), reader: (self.new_reader)(id), fragment });
        }
        self.current = self.streams.len() - 1;
        self.streams[self.current].label = label.to_vec();
        self.positions.insert(label.to_vec(), self.current);
        Ok(true)
    }

    /// Takes what follows the file's last line end.
    fn take_last(&mut self, last: &[u8]) -> Result<(), ImportError> {
        let line = plain(last);
        let Labelled { label, text } = split_prefix(&line);
        let is_cut_entry =
            !text.is_empty() && text.iter().zip(DOCKER_ENTRY.as_bytes()).all(|(found, wanted)| found == wanted);
        // A label that has no stream, in a file of labelled lines, is most likely the first part of a label.
        let is_cut_label = !self.positions.contains_key(label) && self.positions.keys().any(|known| !known.is_empty());
        let is_cut_prefix = text.is_empty() && !label.is_empty();
        if is_cut_entry || is_cut_prefix || (is_cut_label && !text.is_empty()) {
            let fragment = &mut self.streams[self.current].fragment;
            fragment.problems.quote(&CUT_LINE, fragment.file_offset(self.offset), &line);
            return Ok(());
        }
        let is_open = !docker_message(last).is_some_and(|message| message.ends_with(b"\n"));
        self.take_plain(&line, last.len(), is_open)
    }

    /// Takes the lines that lie wholly in `text`, and gives their length.
    #[inline(never)]
    fn take_steps(&mut self, steps: &mut &[u8], text: &[u8]) -> Result<usize, ImportError> {
        let (mut later_steps, mut rest) = (*steps, text);
        while let Some(Step { line, parts }) = Step::take(&mut later_steps, &mut rest) {
            match parts {
                Some((labelled, parsed)) => self.take(labelled, line.len(), false, Some((parsed.window, parsed.at)))?,
                None => self.take_plain(&plain(line), line.len(), false)?,
            }
        }
        *steps = &steps[steps.len() - later_steps.len()..];
        Ok(text.len() - rest.len())
    }
}

impl Importer for Lines {
    fn push(&mut self, chunk: &[u8]) -> Result<(), ImportError> {
        let (mut rest, is_all_plain) = (chunk, is_plain(chunk));
        loop {
            let length = line_length(rest);
            check_length(self.carried.len() + length, self.offset)?;
            let Some((line, [_, after @ ..])) = rest.split_at_checked(length) else { break };
            if self.carried.is_empty() && needs_no_cleaning(line, is_all_plain) {
                self.take(split_prefix(line), length, false, None)?;
            } else {
                let mut whole = std::mem::take(&mut self.carried);
                whole.extend_from_slice(line);
                self.take_plain(&plain(&whole), whole.len(), false)?;
            }
            rest = after;
        }
        self.carried.extend_from_slice(rest);
        Ok(())
    }

    /// A parsed chunk starts after a line end, so nothing is carried.
    fn apply(
        &mut self,
        ParsedChunk { mut parsed, mut bounds, chunk, .. }: ParsedChunk<'_>,
    ) -> Result<bool, ImportError> {
        while !bounds.is_empty() {
            bounds.start += self.take_steps(&mut parsed, chunk.part(bounds.clone()))?;
        }
        Ok(true)
    }

    fn finish(mut self: Box<Self>) -> Result<Vec<Fragment>, ImportError> {
        let last = std::mem::take(&mut self.carried);
        self.take_last(&last)?;
        let has_several = self.streams.len() > 1;
        let finish = |Stream { label, reader, mut fragment }: Stream| {
            reader.finish_boxed(&mut fragment)?;
            let label = String::from_utf8_lossy(&label).into_owned();
            fragment.gc.iter_mut().for_each(|run| run.label.clone_from(&label));
            if has_several {
                fragment.source.name = label;
            }
            Ok(fragment)
        };
        self.streams.into_iter().map(finish).collect()
    }
}
