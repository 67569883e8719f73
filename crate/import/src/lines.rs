//! Cuts pushed chunks into lines, for the formats that are text with a record a line.

use tracedrop_trace::{Fragment, Place, ProblemKind, Severity, SourceId, UNKNOWN_RECORD};

use crate::ImportError;
use crate::decoration::{is_plain, undecorated, without_prefix};
use crate::format::{Importer, Input};

const LONGEST_LINE: usize = 64 << 20;

const OTHER_OUTPUT: ProblemKind = ProblemKind {
    id: "other_output",
    severity: Severity::Unread,
    text: "Lines of other output, mixed in with the log, were skipped.",
};

const BROKEN_LINE: ProblemKind = ProblemKind {
    id: "damaged",
    severity: Severity::Lost,
    text: "Lines start like a record but do not end like one, and were skipped.",
};
const CUT_LINE: ProblemKind = ProblemKind {
    id: "truncated",
    severity: Severity::Lost,
    text: "The file is cut short in its last line, which was skipped. Whatever followed is missing.",
};

/// A format's part in reading a text file.
pub trait LineReader: Sized {
    fn read(&mut self, line: Line<'_>, fragment: &mut Fragment) -> Verdict;

    /// Whether a last line that has no line end may be the first part of a longer record. Such a line is reported
    /// as cut and is never read. Editors drop the final line end, so a line that is surely whole must give `false`.
    fn may_be_cut(&self, _text: &[u8]) -> bool {
        true
    }

    fn finish(self, _: &mut Fragment) -> Result<(), ImportError> {
        Ok(())
    }
}

/// A line that is not blank, [`undecorated`].
#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub text: &'a [u8],
    pub place: Place,
    /// Whether the file ends without ending this line.
    pub is_open: bool,
}

/// What a line turned out to be. Every line gets a verdict, so that no line is dropped uncounted.
#[derive(Clone, Copy, PartialEq, Eq)]
#[must_use]
pub enum Verdict {
    /// A record that the reader knows. It was used, or it holds nothing that an analysis needs.
    Record,
    /// A known part of the format that is no record, such as a header or the continuation of a record.
    Header,
    /// Output of another program.
    Other,
    /// A record of a known kind whose fields cannot be read.
    Broken,
    /// A record of this format whose kind the reader does not know, so that a total may lack it.
    Unknown,
}

impl Verdict {
    /// For a line that starts like a record.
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
        fragment.problems.quote(problem, line.place, line.text);
    }
}

/// Has `read` give the line's verdict, unless the line may be cut, and counts that verdict.
#[inline]
pub fn account_for<R: LineReader>(
    line: Line<'_>,
    reader: &mut R,
    fragment: &mut Fragment,
    read: impl FnOnce(&mut R, &mut Fragment) -> Verdict,
) {
    let is_cut = line.is_open && reader.may_be_cut(line.text);
    let verdict = if is_cut { Verdict::Broken } else { read(reader, fragment) };
    verdict.count(line, fragment);
}

/// Where lines end. A CRLF ends a line and then a blank one.
pub fn line_ends(bytes: &[u8]) -> impl Iterator<Item = usize> {
    memchr::memchr2_iter(b'\n', b'\r', bytes)
}

#[inline]
pub fn check_length(line_bytes: usize, offset: u64) -> Result<(), ImportError> {
    if line_bytes > LONGEST_LINE {
        Err(ImportError::PastLimit { what: "a line longer than 64 MB", offset })
    } else {
        Ok(())
    }
}

/// `new_reader` makes a reader for each container whose lines the file holds.
pub fn importer<R: LineReader + 'static>(
    format: &'static str,
    input: &Input<'_>,
    new_reader: impl Fn(SourceId) -> R + 'static,
) -> Box<dyn Importer> {
    let (reader, fragment) = (new_reader(input.source), Fragment::new(input.source, format));
    Box::new(Lines { reader, fragment, carried: Vec::new(), offset: input.offset })
}

struct Lines<R> {
    reader: R,
    fragment: Fragment,
    /// The start of a line that the last chunk cut.
    carried: Vec<u8>,
    /// Where the next line starts.
    offset: u64,
}

impl<R: LineReader> Lines<R> {
    #[inline]
    fn take(&mut self, text: &[u8], length: usize, is_open: bool) {
        let line = Line { text, place: self.fragment.place(self.offset), is_open };
        self.offset += length as u64 + 1;
        if !line.text.is_empty() {
            account_for(line, &mut self.reader, &mut self.fragment, |reader, fragment| reader.read(line, fragment));
        }
    }
}

impl<R: LineReader> Importer for Lines<R> {
    fn push(&mut self, chunk: &[u8]) -> Result<(), ImportError> {
        let (mut start, is_plain) = (0, is_plain(chunk));
        for end in line_ends(chunk) {
            check_length(self.carried.len() + end - start, self.offset)?;
            if self.carried.is_empty() && is_plain {
                self.take(without_prefix(&chunk[start..end]), end - start, false);
            } else {
                let mut line = std::mem::take(&mut self.carried);
                line.extend_from_slice(&chunk[start..end]);
                self.take(&undecorated(&line), line.len(), false);
            }
            start = end + 1;
        }
        check_length(self.carried.len() + chunk.len() - start, self.offset)?;
        self.carried.extend_from_slice(&chunk[start..]);
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<Vec<Fragment>, ImportError> {
        let last = std::mem::take(&mut self.carried);
        self.take(&undecorated(&last), last.len(), true);
        self.reader.finish(&mut self.fragment)?;
        Ok(vec![self.fragment])
    }
}
