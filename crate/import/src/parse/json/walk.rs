//! Walks one JSON value of any size and depth, in chunks that are cut anywhere. Only one token is ever held.

use tracedrop_trace::Names;

use super::{Cursor, Stop, Value, separator_length};
use crate::limits::{MAX_PROFILE_NESTING, MAX_RECORD_BYTES};

const MIN_HEAD_BYTES: usize = 256;

/// Is told of a document's parts in order. An element of an array has an empty key.
pub trait Visitor {
    /// An object or an array starts. If this gives `false`, nothing more is told of it, not even its end.
    fn open(&mut self, key: &[u8]) -> bool;

    /// A value that is neither an object nor an array.
    fn value(&mut self, key: &[u8], value: Value<'_>, names: &mut Names);

    fn close(&mut self);

    /// May read a container by itself, in place of being told of its parts. The cursor is at its opening bracket, which
    /// lies at `offset`. It must change nothing unless it succeeds, because it is asked again with more bytes.
    #[inline]
    fn read_whole(&mut self, _key: &[u8], _cursor: &mut Cursor<'_>, _offset: u64) -> Result<bool, Stop> {
        Ok(false)
    }

    /// In a sequence, the document is damaged at `offset`. The walk goes on with the next document.
    fn abandon(&mut self, _offset: u64) {}
}

/// Why a walk has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Whole,
    Cut,
    /// What follows is no JSON, or lies behind the document's end.
    Damaged,
    PastLimit(&'static str),
}

#[derive(Default)]
pub struct Walker {
    /// How many bytes have been used.
    pub offset: u64,
    /// For each open container, whether it is an object.
    containers: Vec<bool>,
    /// How many of the open containers the visitor does not want.
    unwanted: usize,
    has_started: bool,
    /// Whether there may be any number of documents, and whether each may be an array.
    is_sequence: bool,
    /// Whether it looks for a line that starts a document.
    is_seeking: bool,
    failure: Option<End>,
    /// The start of a token that a chunk has cut.
    carried: Vec<u8>,
    /// The length of `carried` at which it is scanned again. It doubles, so that a long token costs linear time.
    next_scan: usize,
}

impl Walker {
    /// A walker of one document after another, of which the first starts at `offset`.
    pub fn of_sequence(offset: u64) -> Walker {
        Walker { offset, is_sequence: true, ..Walker::default() }
    }

    pub fn push(&mut self, mut chunk: &[u8], visitor: &mut dyn Visitor, names: &mut Names) {
        // Only the head of the chunk is copied, as long as that completes the token.
        while !self.carried.is_empty() {
            let (head, rest) = chunk.split_at(chunk.len().min(self.next_scan.max(MIN_HEAD_BYTES)));
            self.carried.extend_from_slice(head);
            if self.carried.len() < self.next_scan {
                return;
            }
            self.scan_carried(visitor, names);
            self.next_scan = 2 * self.carried.len();
            chunk = match head.len().checked_sub(self.carried.len()) {
                Some(used) => {
                    self.carried.clear();
                    &chunk[used..]
                }
                None => rest,
            };
        }
        let used = self.scan(chunk, visitor, names);
        self.carried.extend_from_slice(&chunk[used..]);
        self.next_scan = 2 * self.carried.len();
    }

    /// Containers that are still open stay so.
    pub fn finish(&mut self, visitor: &mut dyn Visitor, names: &mut Names) -> End {
        self.scan_carried(visitor, names);
        self.failure.unwrap_or(if self.containers.is_empty() { End::Whole } else { End::Cut })
    }

    fn scan_carried(&mut self, visitor: &mut dyn Visitor, names: &mut Names) {
        let mut carried = std::mem::take(&mut self.carried);
        carried.drain(..self.scan(&carried, visitor, names));
        self.carried = carried;
    }

    /// Says how many bytes are done with.
    fn scan(&mut self, bytes: &[u8], visitor: &mut dyn Visitor, names: &mut Names) -> usize {
        let mut position = 0;
        while self.failure.is_none() {
            if self.is_seeking {
                let starts_document = |&at: &usize| matches!(bytes.get(at + 1), None | Some(b'{' | b'['));
                let line_end =
                    memchr::memchr_iter(b'\n', &bytes[position..]).map(|at| position + at).find(starts_document);
                position = line_end.unwrap_or(bytes.len());
                self.is_seeking = position + 1 >= bytes.len();
                if self.is_seeking {
                    break;
                }
            }
            position += separator_length(&bytes[position..]);
            let (rest, offset) = (&bytes[position..], self.offset + position as u64);
            match self.step(&rest[..rest.len().min(MAX_RECORD_BYTES)], offset, visitor, names) {
                Ok(length) => position += length,
                Err(Stop::Incomplete) if rest.len() < MAX_RECORD_BYTES => break,
                Err(Stop::Incomplete) => self.failure = Some(End::PastLimit("a string of over 64 MB")),
                Err(Stop::TooDeep) => self.failure = Some(End::PastLimit("JSON nested over a million levels deep")),
                Err(Stop::Damaged) if self.is_sequence => {
                    visitor.abandon(offset);
                    self.containers.clear();
                    (self.unwanted, self.is_seeking) = (0, true);
                }
                Err(Stop::Damaged) => self.failure = Some(End::Damaged),
            }
        }
        self.offset += position as u64;
        if self.failure.is_some() { bytes.len() } else { position }
    }

    /// Reads a closing bracket, or a key with its value or its opening bracket.
    #[inline]
    fn step(&mut self, bytes: &[u8], offset: u64, visitor: &mut dyn Visitor, names: &mut Names) -> Result<usize, Stop> {
        let (mut cursor, mut key) = (Cursor::at(bytes, 0), Value::default());
        match (self.containers.last(), *bytes.first().ok_or(Stop::Incomplete)?) {
            (Some(true), b'}') | (Some(false), b']') => {
                self.containers.pop();
                match self.unwanted {
                    0 => visitor.close(),
                    _ => self.unwanted -= 1,
                }
                return Ok(1);
            }
            (Some(true), _) => key = cursor.key()?.ok_or(Stop::Damaged)?,
            (Some(false), _) => {}
            (None, b'{' | b'[') if self.is_sequence => self.has_started = true,
            (None, b'{') if !self.has_started => self.has_started = true,
            // A document that is copied from Markdown ends with a fence.
            (None, b'`') if self.has_started => return Ok(1),
            (None, _) => return Err(Stop::Damaged),
        }
        if let bracket @ (b'{' | b'[') = bytes[cursor.position] {
            let offset = offset + cursor.position as u64;
            if self.unwanted == 0 && visitor.read_whole(key.bytes, &mut cursor, offset)? {
                return Ok(cursor.position);
            }
            if self.containers.len() == MAX_PROFILE_NESTING {
                return Err(Stop::TooDeep);
            }
            self.containers.push(bracket == b'{');
            self.unwanted += usize::from(self.unwanted > 0 || !visitor.open(&key.text()));
            return Ok(cursor.position + 1);
        }
        let value = if key.is_absent() { cursor.element()? } else { cursor.value(0)? };
        if self.unwanted == 0 {
            visitor.value(&key.text(), value, names);
        }
        Ok(cursor.position)
    }
}
