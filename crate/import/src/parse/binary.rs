//! Reads little-endian binary records, and cuts pushed chunks into whole ones.

use tracedrop_trace::{FileOffset, Fragment, ProblemKind};

use crate::ImportError;
use crate::format::Importer;
use crate::limits::MAX_RECORD_BYTES;

const UNFRAMED: ProblemKind =
    ProblemKind::damaged("The file is damaged where a record should start, so the rest of the file was not read.");
const PAST_THE_END: ProblemKind = ProblemKind::damaged(
    "The file goes on after the end of its trace, and that data was not read. \
     If traces were joined into one file, open them as separate files.",
);

/// What is left of a record. A read past its end gives `None`.
#[derive(Clone, Copy)]
pub struct Bytes<'a>(pub &'a [u8]);

impl<'a> Bytes<'a> {
    #[inline(always)]
    pub fn take(&mut self, length: u64) -> Option<Bytes<'a>> {
        let taken;
        (taken, self.0) = self.0.split_at_checked(length.try_into().ok()?)?;
        Some(Bytes(taken))
    }

    /// What lies from `offset` on.
    #[inline(always)]
    pub fn at(self, offset: usize) -> Bytes<'a> {
        Bytes(self.0.get(offset..).unwrap_or_default())
    }

    #[inline(always)]
    pub fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (&array, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(array)
    }

    #[inline(always)]
    pub fn u8(&mut self) -> Option<u8> {
        self.array().map(u8::from_le_bytes)
    }

    #[inline(always)]
    pub fn u16(&mut self) -> Option<u16> {
        self.array().map(u16::from_le_bytes)
    }

    #[inline(always)]
    pub fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_le_bytes)
    }

    #[inline(always)]
    pub fn u64(&mut self) -> Option<u64> {
        self.array().map(u64::from_le_bytes)
    }

    /// LEB128.
    #[inline(always)]
    pub fn varint(&mut self) -> Option<u64> {
        let (mut value, mut shift) = (0, 0);
        while shift < 64 {
            let byte = self.u8()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(value);
            }
            shift += 7;
        }
        None
    }

    /// As many bytes as a varint says.
    #[inline(always)]
    pub fn counted(&mut self) -> Option<Bytes<'a>> {
        let length = self.varint()?;
        self.take(length)
    }

    /// UTF-16 up to a zero.
    pub fn wide_text(&mut self) -> Option<String> {
        let units: Vec<_> =
            self.0.as_chunks().0.iter().map(|&unit| u16::from_le_bytes(unit)).take_while(|&unit| unit != 0).collect();
        self.take(units.len() as u64 * 2 + 2).map(|_| String::from_utf16_lossy(&units))
    }

    pub fn text(self) -> String {
        String::from_utf8_lossy(self.0).into_owned()
    }
}

/// A format's part in reading a file of binary records. [`Records`] reports the bytes that make no record.
pub trait RecordReader {
    /// What a cut means in this format.
    const CUT: ProblemKind;

    /// `bytes` start at a record, which is `offset` bytes into the file.
    fn read(&mut self, bytes: Bytes<'_>, offset: u64) -> Framed;

    /// Whether the records so far promise more, as in a format that ends with a marker or states its length.
    fn expects_more(&self) -> bool {
        false
    }

    /// Gives at least one fragment.
    fn finish(self) -> Result<Vec<Fragment>, ImportError>;
}

/// What a reader makes of the bytes at a record's start.
pub enum Framed {
    /// It has read a record of this many bytes.
    Read(usize),
    /// It needs at least this many bytes, which is more than it got.
    Needs(u64),
    /// The trace ends after this many bytes. Only zeros may follow.
    Last(usize),
    /// No record starts here, so the next record cannot be found either.
    Broken,
}

enum Progress {
    Reading,
    Ended,
    /// The rest of the file is skipped, for this reason.
    Stopped(&'static ProblemKind),
}

/// Cuts pushed chunks into records for a reader.
pub struct Records<R> {
    pub reader: R,
    /// The part of a record that a chunk cut.
    carried: Vec<u8>,
    needed: usize,
    /// Where the next record starts.
    offset: u64,
    progress: Progress,
}

impl<R> Records<R> {
    pub fn new(reader: R) -> Records<R> {
        Records { reader, carried: Vec::new(), needed: 0, offset: 0, progress: Progress::Reading }
    }

    pub fn starting_at(self, offset: u64) -> Records<R> {
        Records { offset, ..self }
    }
}

impl<R: RecordReader> Importer for Records<R> {
    fn push(&mut self, mut chunk: &[u8]) -> Result<(), ImportError> {
        while matches!(self.progress, Progress::Reading)
            && (!chunk.is_empty() || self.needed == 0 && !self.carried.is_empty())
        {
            let is_carried = !self.carried.is_empty() || self.needed > 0;
            if is_carried {
                let taken;
                (taken, chunk) = chunk.split_at(chunk.len().min(self.needed.saturating_sub(self.carried.len())));
                self.carried.extend_from_slice(taken);
                if self.carried.len() < self.needed {
                    break;
                }
            }
            let bytes = if is_carried { &self.carried } else { chunk };
            match self.reader.read(Bytes(bytes), self.offset) {
                framed @ (Framed::Read(length) | Framed::Last(length)) => {
                    (self.offset, self.needed) = (self.offset + length as u64, 0);
                    if is_carried {
                        drop(self.carried.drain(..length))
                    } else {
                        chunk = &chunk[length..]
                    }
                    if matches!(framed, Framed::Last(_)) {
                        self.progress = Progress::Ended;
                    }
                }
                Framed::Needs(length) if length > MAX_RECORD_BYTES as u64 + 64 => {
                    return Err(ImportError::PastLimit { what: "a record larger than 64 MB", offset: self.offset });
                }
                Framed::Needs(length) => self.needed = (length as usize).max(bytes.len() + 1),
                Framed::Broken => self.progress = Progress::Stopped(&UNFRAMED),
            }
        }
        if matches!(self.progress, Progress::Ended) && self.carried.iter().chain(chunk).any(|&byte| byte != 0) {
            self.progress = Progress::Stopped(&PAST_THE_END);
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<Vec<Fragment>, ImportError> {
        let problem = match self.progress {
            Progress::Stopped(kind) => Some(*kind),
            _ if self.reader.expects_more() => Some(R::CUT),
            Progress::Reading if !self.carried.is_empty() => Some(R::CUT),
            _ => None,
        };
        let mut fragments = self.reader.finish()?;
        if let (Some(kind), Some(first)) = (problem, fragments.first_mut()) {
            first.problems.record(&kind, FileOffset::new(first.source_id, self.offset));
        }
        Ok(fragments)
    }
}
