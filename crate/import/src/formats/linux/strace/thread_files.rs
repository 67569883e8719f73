//! The files `NAME.TID` of `strace -ff`, merged by time so that descriptors are followed from thread to thread.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::io::{BufRead, BufReader};

use tracedrop_trace::{Fragment, Nanos, Order, ProblemKind, SourceId};

use super::line::{Body, Clock, Parsed, Record, Stamp};
use super::reader::Reader;
use crate::ImportError;
use crate::file_set_format::{Destination, HeldFile, RemainingWork};
use crate::format::Start;
use crate::parse::lines::{Line, LineReader, account_for, check_length, line_ends};
use crate::parse::log_prefixes::undecorated;
use crate::unpack::set_name;
use crate::unpack::stored::Slice;

const ALL_BUFFERS_BYTES: usize = 64 << 20;

const UNALIGNED: ProblemKind = ProblemKind::repaired(
    "unaligned_files",
    "The files were recorded with -ff and -r. Such a time counts from the last line of any file, which is not known, \
     so the times were not used. Record with -ttt.",
);

/// The name that a set's files share, and this one's thread.
fn split_name(path: &str) -> Option<(String, u32)> {
    let (set, tid) = set_name(path)?;
    Some((set, tid.parse().ok()?))
}

pub fn wants(name: &str, head: &[u8]) -> bool {
    let is_first_line = |start: Start<'_>| {
        let Record { tid, body, .. } = Record::parse(start.line());
        tid.is_none() && (matches!(body, Body::Gone | Body::Signal) || super::starts(&start))
    };
    split_name(name).is_some() && Start::each_line(head).any(is_first_line) && !head.windows(5).any(|it| it == b"[pid ")
}

pub fn read(held: &mut Vec<HeldFile>, destination: &mut dyn Destination) -> RemainingWork {
    let mut sets = BTreeMap::<String, Vec<(u32, Slice)>>::new();
    for file in held.extract_if(.., |file| wants(&file.name, &file.bytes.head())) {
        if let Some((name, tid)) = split_name(&file.name) {
            sets.entry(name).or_default().push((tid, file.bytes));
        }
    }
    for (name, files) in sets {
        destination.keep(&name, read_set(files, destination.next_source()).map(|fragment| vec![fragment]));
    }
    None
}

/// One thread's file, with its next line.
struct Cursor {
    tid: u32,
    lines: BufReader<Slice>,
    line: Vec<u8>,
    offset: u64,
    clock: Clock,
    stamp: Option<Stamp>,
    time: Option<Nanos>,
    /// Whether the file's times are of no use.
    is_unaligned: bool,
}

impl Cursor {
    /// Whether there is another line.
    fn advance(&mut self) -> Result<bool, ImportError> {
        self.offset += self.line.len() as u64;
        self.line.clear();
        while !self.is_ended() {
            let bytes = self.lines.fill_buf()?;
            let length = line_ends(bytes).next().map_or(bytes.len(), |end| end + 1);
            if length == 0 {
                break;
            }
            self.line.extend_from_slice(&bytes[..length]);
            self.lines.consume(length);
            check_length(self.line.len() - usize::from(self.is_ended()), self.offset)?;
        }
        self.stamp = Record::parse(&undecorated(&self.line)).stamp.filter(|_| !self.is_unaligned);
        self.time = self.stamp.and_then(|stamp| self.clock.time(stamp));
        Ok(!self.line.is_empty())
    }

    fn is_ended(&self) -> bool {
        matches!(self.line.last(), Some(b'\n' | b'\r'))
    }
}

fn read_set(mut files: Vec<(u32, Slice)>, source: SourceId) -> Result<Fragment, ImportError> {
    let (mut fragment, mut reader) = (Fragment::new(source, super::FORMAT.id), Reader::new(false));
    let buffer_bytes = (ALL_BUFFERS_BYTES / files.len()).clamp(1 << 10, 1 << 20);
    files.order_by_key(|&(tid, _)| tid);
    let mut cursors = Vec::new();
    for (tid, file) in files {
        let (lines, (line, offset, clock, stamp, time)) = (file.reader_with(buffer_bytes), Default::default());
        let mut cursor = Cursor { tid, lines, line, offset, clock, stamp, time, is_unaligned: false };
        cursor.advance()?;
        cursors.push(cursor);
    }
    align(&mut cursors, &mut fragment);
    let mut queue: BinaryHeap<_> =
        cursors.iter().enumerate().map(|(index, it)| Reverse((it.clock.last, index))).collect();
    while let Some(Reverse((_, index))) = queue.pop() {
        let cursor = &mut cursors[index];
        let (text, is_open) = (&*undecorated(&cursor.line), !cursor.is_ended());
        let line = Line::new(text, fragment.file_offset(cursor.offset), is_open);
        if !text.is_empty() {
            let mut parsed: Parsed<'_> = line.parse();
            (parsed.record.tid, parsed.record.stamp) = (Some(cursor.tid.into()), cursor.stamp);
            account_for(line, &mut reader, &mut fragment, |reader, fragment| {
                if reader.is_other(line, &parsed.record) {
                    return reader.take_other(line, &parsed.record, fragment);
                }
                reader.take_record(line, &parsed, cursor.time, fragment)
            });
        }
        if cursor.advance()? {
            queue.push(Reverse((cursor.clock.last, index)));
        }
    }
    reader.finish(&mut fragment)?;
    Ok(fragment)
}

/// A thread that starts after midnight has no earlier line to show that the day has changed.
fn align(cursors: &mut [Cursor], fragment: &mut Fragment) {
    let latest = cursors.iter().map(|cursor| cursor.clock.last).max().unwrap_or(0);
    for cursor in cursors.iter_mut() {
        if let Some(stamp @ Stamp::TimeOfDay(_)) = cursor.stamp {
            cursor.clock.last = latest;
            cursor.time = cursor.clock.time(stamp);
        }
    }
    if cursors.len() > 1 && matches!(cursors[0].stamp, Some(Stamp::Relative(_))) {
        fragment.problems.record(&UNALIGNED, None);
        for cursor in cursors {
            (cursor.is_unaligned, cursor.clock, cursor.stamp, cursor.time) = (true, Clock::default(), None, None);
        }
    }
}
