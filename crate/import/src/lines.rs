//! Cuts pushed chunks into lines, for the formats that are text with a record a line.

use tracedrop_trace::{Fragment, Place, ProblemKind, Severity};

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

pub const CUT_LINE: ProblemKind = ProblemKind {
    id: "truncated",
    severity: Severity::Lost,
    text: "The file is cut short in its last line, which was skipped. Whatever followed is missing.",
};

/// A format's part in reading a text file.
pub trait LineReader: Sized {
    fn read(&mut self, line: Line<'_>, fragment: &mut Fragment) -> Verdict;

    fn finish(self, _: &mut Fragment) -> Result<(), ImportError> {
        Ok(())
    }
}

/// A line that is not blank, [`undecorated`].
#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub text: &'a [u8],
    pub place: Place,
    /// Whether the file ends without ending this line, so that it may be cut.
    pub is_open: bool,
}

/// What a line turned out to be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// A record of the format, used or not.
    Record,
    /// Part of the format, but no record.
    Header,
    /// Something else's output.
    Other,
    /// A record that cannot be read.
    Broken,
}

impl Verdict {
    /// For a line that starts like a record.
    pub fn of(read: Option<()>) -> Verdict {
        read.map_or(Verdict::Broken, |()| Verdict::Record)
    }

    /// Counts the line as an event or as a problem.
    #[inline]
    pub fn count(self, line: Line<'_>, fragment: &mut Fragment) {
        let problem = match self {
            Verdict::Record => return fragment.source.events += 1,
            Verdict::Header => return,
            Verdict::Other => &OTHER_OUTPUT,
            Verdict::Broken if line.is_open => &CUT_LINE,
            Verdict::Broken => &BROKEN_LINE,
        };
        fragment.problems.record(problem, line.place);
    }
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

pub fn importer(format: &'static str, input: &Input<'_>, reader: impl LineReader + 'static) -> Box<dyn Importer> {
    let fragment = Fragment::new(input.source, format);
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
            self.reader.read(line, &mut self.fragment).count(line, &mut self.fragment);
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

    fn finish(mut self: Box<Self>) -> Result<Fragment, ImportError> {
        let last = std::mem::take(&mut self.carried);
        self.take(&undecorated(&last), last.len(), true);
        self.reader.finish(&mut self.fragment)?;
        Ok(self.fragment)
    }
}
