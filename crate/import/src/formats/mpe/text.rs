//! What `clog2_print` prints: a header, then a record per line.
//!
//! ```text
//! ts=0.004319 icomm=0 rank=1 thd=0 type=bare et=600
//! ```

use tracedrop_trace::Fragment;

use super::rank_files::Waiting;
use super::recorder::{Head, Member, Record, Recorder};
use super::{SIGNATURE, VERSION, check_version};
use crate::ImportError;
use crate::parse::lines::{Line, LineReader, Verdict};
use crate::parse::scan::{Scan, find, starts};

#[derive(Default)]
pub struct Reader {
    recorder: Recorder,
    version: Option<Vec<u8>>,
    /// A payload is printed raw, so it can run over several lines.
    in_payload: bool,
}

/// The types of record that this version of the format has.
const TYPES: [&str; 10] = ["bare ", "cago ", "msg ", "sdef ", "edef ", "comm ", "cdef ", "coll ", "loc ", "shft "];

impl Reader {
    pub fn new(waiting: Waiting) -> Reader {
        Reader { recorder: Recorder::new(Some(waiting)), ..Reader::default() }
    }
}

/// Whether the header's line says that the log was merged, if the line says either.
pub fn is_finalized(line: &[u8]) -> Option<bool> {
    Some(Scan(line).past("is_finalized = ")?.has("TRUE"))
}

pub fn version(line: &[u8]) -> Option<&[u8]> {
    line.last_chunk::<{ VERSION.len() }>().map(|last| &last[..]).filter(|last| starts(last, SIGNATURE))
}

/// The fields that every record starts with, and the rest from its type on.
#[inline]
pub fn head(line: &[u8]) -> Option<(Head, Scan<'_>)> {
    let mut scan = Scan(line);
    let seconds = if scan.has("ts=") { scan.float()? } else { scan.past(" ts=")?.float()? };
    let head = Head { seconds, member: member(&mut scan)?, thread: scan.expect(" thd=")?.integer()? };
    Some((head, *scan.expect(" type=")?))
}

#[inline]
fn member(scan: &mut Scan<'_>) -> Option<Member> {
    Some(Member { communicator: scan.expect(" icomm=")?.integer()?, rank: scan.expect(" rank=")?.integer()? })
}

#[inline]
fn record(mut scan: Scan<'_>) -> Option<Record<'_>> {
    Some(if scan.has("bare et=") || scan.has("cago et=") {
        Record::Event { id: scan.integer()? }
    } else if scan.has("msg  et=send") {
        Record::Send { peer: member(&mut scan)?, bytes: scan.past(" sz=")?.integer()? }
    } else if scan.has("msg  et=recv") {
        Record::Receive
    } else if scan.has("sdef ") {
        let (start, stop) = (scan.past("s_et=")?.integer()?, scan.expect(" e_et=")?.integer()?);
        Record::State { start, stop, name: scan.past(" name=")?.until_text(" fmt=")? }
    } else if scan.has("edef et=") {
        Record::Solo { id: scan.integer()?, name: scan.past(" name=")?.until_text(" fmt=")? }
    } else if scan.has("comm et=") {
        scan.0 = &scan.0[find(scan.0, " icomm=")?..];
        let (member, world_rank) = (member(&mut scan)?, scan.expect(" wrank=")?.integer()?);
        let uuid = scan.past(" gcomm=").map(|rest| String::from_utf8_lossy(rest.0.trim_ascii()).into_owned());
        Record::Communicator { member, world_rank, uuid: uuid.unwrap_or_default() }
    } else {
        ["cdef ", "coll ", "loc ", "shft "].iter().any(|kind| scan.has(kind)).then_some(Record::Unused)?
    })
}

impl LineReader for Reader {
    fn read(&mut self, line: Line<'_>, fragment: &mut Fragment) -> Verdict {
        if let Some((head, rest)) = head(line.text) {
            self.in_payload = starts(rest.0, "cago ");
            return match record(rest) {
                Some(record) => Verdict::of(self.recorder.add(head, record, line.file_offset)),
                None if rest.0.contains(&b' ') && !TYPES.iter().any(|known| starts(rest.0, known)) => Verdict::Unknown,
                None => Verdict::Broken,
            };
        }
        if let Some(version) = version(line.text) {
            self.version.get_or_insert_with(|| version.to_vec());
        } else if let Some(ranks) = Scan(line.text).past("max_comm_world_size = ").and_then(Scan::integer) {
            self.recorder.ranks = ranks;
        } else if let Some(is_finalized) = is_finalized(line.text) {
            self.recorder.is_unmerged = !is_finalized;
        } else if starts(line.text, "ts=") {
            return Verdict::Broken;
        } else if !self.in_payload && fragment.source.events > 0 {
            return Verdict::Other;
        }
        Verdict::Header
    }

    /// Most records end in a number. A format or a payload comes last in the others, and neither is read.
    fn may_be_cut(&self, text: &[u8]) -> bool {
        let Some((_, Scan(rest))) = head(text) else { return true };
        let is_definition = starts(rest, "sdef ") || starts(rest, "edef ");
        let has_name = Scan(rest).past(" name=").is_some_and(|name| find(name.0, " fmt=").is_some());
        !(is_definition && has_name || starts(rest, "cago ") && find(rest, " bytes=").is_some())
    }

    fn finish(self, fragment: &mut Fragment) -> Result<(), ImportError> {
        self.version.as_deref().map_or(Ok(()), check_version)?;
        self.recorder.end_file(fragment);
        Ok(())
    }
}
