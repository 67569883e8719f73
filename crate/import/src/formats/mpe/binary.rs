//! The binary form: a preamble of 1,024 bytes, then blocks of records that have a type but no length.

use tracedrop_trace::{Fragment, ProblemKind};

use super::rank_files::Waiting;
use super::recorder::{Head, Member, Record, Recorder};
use super::{BINARY, check_version};
use crate::ImportError;
use crate::format::{Importer, Input};
use crate::parse::binary::{Bytes, Framed, RecordReader, Records};
use crate::parse::scan::Scan;

const PREAMBLE_BYTES: usize = 1024;
const HEAD_BYTES: usize = 24;

/// The size of a record of each type, with its head.
const RECORD_BYTES: [usize; 12] = [24, 24, 136, 128, 64, 32, 64, 48, 40, 72, 72, 32];
const SEND: i32 = -101;
const RECEIVE: i32 = -102;

const DAMAGED: ProblemKind =
    ProblemKind::damaged("Blocks hold a record that cannot be read. The rest of each was skipped.");

struct Reader {
    fragment: Fragment,
    recorder: Recorder,
    /// An error until a whole and usable preamble has been read.
    layout: Result<Layout, ImportError>,
    /// Where the next record starts, and where its block ends. `None` after the end of the log.
    next: Option<(u64, u64)>,
    /// What an unmerged log still has to add to its times.
    shift: f64,
}

#[derive(Clone, Copy)]
struct Layout {
    is_big_endian: bool,
    is_finalized: bool,
    block_bytes: u64,
}

pub fn importer(input: &Input<'_>, waiting: Option<Waiting>) -> Box<dyn Importer> {
    let (fragment, recorder) = (Fragment::new(input.source, BINARY.id), Recorder::new(waiting));
    let reader = Reader { fragment, recorder, layout: Err(ImportError::Empty), next: None, shift: 0.0 };
    Box::new(Records::new(reader).starting_at(input.offset))
}

impl Reader {
    fn preamble(&mut self, bytes: &[u8]) -> Result<Layout, ImportError> {
        let unusable = |fault| ImportError::Unusable(format!("is an MPE log {fault}; copy it again"));
        let strings = || bytes[..bytes.len().min(PREAMBLE_BYTES)].split(|&byte| byte == 0);
        check_version(strings().next().unwrap_or_default())?;
        if bytes.len() < PREAMBLE_BYTES {
            return Err(unusable("that is cut short in its preamble"));
        }
        let value = |title: &str| strings().skip_while(|&text| text != title.as_bytes()).nth(1).map(Scan);
        let flag = |title| Some(value(title)?.has("TRUE"));
        self.recorder.ranks = value("max_comm_world_size=").and_then(|mut text| text.integer()).unwrap_or(0);
        let layout = || {
            let block_bytes = value("block_size=")?.integer::<u32>().filter(|&bytes| bytes >= 256)?.into();
            // The title is misspelt in the file.
            Some(Layout { is_big_endian: flag("is_big_endian=")?, is_finalized: flag("is_finalzed=")?, block_bytes })
        };
        layout().ok_or_else(|| unusable("whose preamble is damaged"))
    }

    #[inline]
    fn record(&mut self, kind: i32, fields: Fields<'_>, layout: Layout, offset: u64) -> Option<()> {
        let body = |index: usize| fields.integer(HEAD_BYTES + 4 * index);
        let member = Member { communicator: fields.integer(8), rank: fields.integer(12) };
        let record = match kind {
            2 => Record::State { start: body(1), stop: body(2), name: fields.name(HEAD_BYTES + 40) },
            3 => Record::Solo { id: body(0), name: fields.name(HEAD_BYTES + 32) },
            5 | 6 => Record::Event { id: body(0) },
            7 if body(0) == SEND => {
                Record::Send { peer: Member { communicator: body(1), rank: body(2) }, bytes: body(4) }
            }
            7 if body(0) == RECEIVE => Record::Receive,
            7 => return None,
            9 => Record::Communicator {
                member: Member { communicator: body(1), rank: body(2) },
                world_rank: body(3),
                uuid: fields.uuid(HEAD_BYTES + 16),
            },
            11 if !layout.is_finalized => {
                self.shift = Some(fields.float(HEAD_BYTES)).filter(|shift| shift.is_finite())?;
                Record::Unused
            }
            _ => Record::Unused,
        };
        let head = Head { seconds: fields.float(0) + self.shift, member, thread: fields.integer(16) };
        self.recorder.add(head, record, self.fragment.file_offset(offset))?;
        self.fragment.source.events += 1;
        Some(())
    }
}

impl RecordReader for Reader {
    const CUT: ProblemKind = ProblemKind::truncated(
        "The log is cut short. Every whole record before the cut was read; whatever followed is missing, \
         definitions perhaps among it.",
    );

    #[inline]
    fn read(&mut self, Bytes(bytes): Bytes<'_>, offset: u64) -> Framed {
        let Ok(layout) = self.layout else {
            self.layout = self.preamble(bytes);
            let Ok(layout) = self.layout else {
                return if bytes.len() < PREAMBLE_BYTES {
                    Framed::Needs(PREAMBLE_BYTES as u64)
                } else {
                    Framed::Broken
                };
            };
            let first = offset + PREAMBLE_BYTES as u64;
            (self.recorder.is_unmerged, self.next) = (!layout.is_finalized, Some((first, first + layout.block_bytes)));
            return Framed::Read(PREAMBLE_BYTES);
        };
        if let Some((start, block_end)) = self.next.filter(|&(start, _)| start == offset) {
            if bytes.len() < HEAD_BYTES {
                return Framed::Needs(HEAD_BYTES as u64);
            }
            let fields = Fields { bytes, is_big_endian: layout.is_big_endian };
            let (kind, next_block) = (fields.integer(20), Some((block_end, block_end + layout.block_bytes)));
            let size = RECORD_BYTES.get(kind as usize).copied().filter(|&size| start + size as u64 <= block_end);
            self.next = match (kind, size) {
                // What follows these in their block is stale copies of earlier records.
                (0, Some(_)) if bytes[..HEAD_BYTES] != [0; HEAD_BYTES] => None,
                (1, Some(_)) => next_block,
                (2.., Some(size)) if bytes.len() < size => return Framed::Needs(size as u64),
                (2.., Some(size)) if self.record(kind, fields, layout, start).is_some() => {
                    Some((start + size as u64, block_end)).filter(|&(next, _)| next < block_end).or(next_block)
                }
                _ => {
                    self.fragment.problems.record(&DAMAGED, self.fragment.file_offset(start));
                    next_block
                }
            };
        }
        let to_next_record = self.next.map_or(u64::MAX, |(start, _)| start - offset);
        Framed::Read(to_next_record.min(bytes.len() as u64) as usize)
    }

    fn expects_more(&self) -> bool {
        self.next.is_some()
    }

    fn finish(mut self) -> Result<Vec<Fragment>, ImportError> {
        self.layout?;
        self.recorder.end_file(&mut self.fragment);
        Ok(vec![self.fragment])
    }
}

/// A record that is known to be whole.
#[derive(Clone, Copy)]
struct Fields<'a> {
    bytes: &'a [u8],
    is_big_endian: bool,
}

impl<'a> Fields<'a> {
    #[inline]
    fn integer(self, at: usize) -> i32 {
        let bytes = self.bytes[at..].first_chunk().copied().unwrap_or_default();
        if self.is_big_endian { i32::from_be_bytes(bytes) } else { i32::from_le_bytes(bytes) }
    }

    #[inline]
    fn float(self, at: usize) -> f64 {
        let bytes = self.bytes[at..].first_chunk().copied().unwrap_or_default();
        if self.is_big_endian { f64::from_be_bytes(bytes) } else { f64::from_le_bytes(bytes) }
    }

    /// As `clog2_print` writes it.
    fn uuid(self, at: usize) -> String {
        let host = String::from_utf8_lossy(Scan(&self.bytes[at + 12..at + 32]).take_while(|byte| byte != 0));
        format!("{}-{:.6}-{host}", self.integer(at), self.float(at + 4))
    }

    fn name(self, at: usize) -> &'a [u8] {
        Scan(&self.bytes[at..at + 32]).take_while(|byte| byte != 0)
    }
}
