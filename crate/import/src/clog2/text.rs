//! What `clog2_print` prints: a header, then a record a line.
//!
//! ```text
//! ts=0.004319 icomm=0 rank=1 thd=0 type=bare et=600
//! ```

use tracedrop_trace::Fragment;

use super::recorder::{Head, Member, Record, Recorder};
use super::{SIGNATURE, VERSION, check_version};
use crate::ImportError;
use crate::lines::{Line, LineReader, Verdict};
use crate::scan::{Scan, find, starts};

#[derive(Default)]
pub struct Reader {
    recorder: Recorder,
    version: Option<Vec<u8>>,
    /// A payload is printed raw, so it can run over several lines.
    in_payload: bool,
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
        Record::Communicator { member: member(&mut scan)?, world_rank: scan.expect(" wrank=")?.integer()? }
    } else {
        ["cdef ", "coll ", "loc ", "shft "].iter().any(|kind| scan.has(kind)).then_some(Record::Unused)?
    })
}

impl LineReader for Reader {
    fn read(&mut self, line: Line<'_>, fragment: &mut Fragment) -> Verdict {
        if let Some((head, rest)) = head(line.text) {
            self.in_payload = starts(rest.0, "cago ");
            return Verdict::of(record(rest).and_then(|record| self.recorder.add(head, record, line.place, fragment)));
        }
        if let Some(version) = version(line.text) {
            self.version.get_or_insert_with(|| version.to_vec());
        } else if let Some(ranks) = Scan(line.text).past("max_comm_world_size = ").and_then(Scan::integer) {
            self.recorder.ranks = ranks;
        } else if starts(line.text, "ts=") {
            return Verdict::Broken;
        } else if !self.in_payload && fragment.source.events > 0 {
            return Verdict::Other;
        }
        Verdict::Header
    }

    fn finish(self, fragment: &mut Fragment) -> Result<(), ImportError> {
        self.version.as_deref().map_or(Ok(()), check_version)?;
        self.recorder.finish(fragment);
        Ok(())
    }
}
