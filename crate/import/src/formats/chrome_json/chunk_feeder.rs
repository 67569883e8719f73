//! Feeds the scanner chunks cut anywhere. Only a record that crosses a cut is copied.

use tracedrop_trace::Fragment;

use super::scanner::Scanner;
use crate::ImportError;
use crate::format::{Importer, Input, ParsedChunk};
use crate::limits::MAX_RECORD_BYTES;

/// How much of a chunk is first joined to the record that the last one cut.
const FIRST_JOIN: usize = 256;
const MAX_RESCAN_BYTES: usize = 256 << 10;

pub struct ChunkFeeder {
    scanner: Scanner,
    /// The start of a record that the scanner has not seen the end of.
    carried: Vec<u8>,
    /// The length of `carried` at which it is scanned again. It doubles, so that a long record costs linear time.
    next_scan: usize,
}

impl ChunkFeeder {
    pub fn new(input: &Input<'_>) -> ChunkFeeder {
        ChunkFeeder { scanner: Scanner::new(input), carried: Vec::new(), next_scan: 0 }
    }

    fn plan_next_scan(&mut self) {
        let length = self.carried.len();
        self.next_scan = (length + length.max(FIRST_JOIN)).min(MAX_RECORD_BYTES).max(length + 1);
        self.carried.reserve_exact(self.next_scan - length);
    }
}

impl Importer for ChunkFeeder {
    fn push(&mut self, chunk: &[u8]) -> Result<(), ImportError> {
        let mut position = 0;
        while !self.carried.is_empty() {
            let joined = (self.next_scan - self.carried.len()).min(chunk.len() - position);
            self.carried.extend_from_slice(&chunk[position..position + joined]);
            position += joined;
            if self.carried.len() < self.next_scan {
                return Ok(());
            }
            let used = self.scanner.scan(&self.carried)?;
            let unused = self.carried.len() - used;
            if unused <= position {
                position -= unused;
                self.carried.clear();
            } else {
                self.carried.drain(..used);
                self.plan_next_scan();
            }
        }
        let used = self.scanner.scan(&chunk[position..])?;
        self.carried.extend_from_slice(&chunk[position + used..]);
        self.plan_next_scan();
        Ok(())
    }

    fn apply(&mut self, chunk: ParsedChunk<'_>) -> Result<bool, ImportError> {
        // Scanning a long record again for each chunk would take quadratic time.
        if self.carried.len() <= MAX_RESCAN_BYTES {
            let used = self.scanner.scan(&self.carried)?;
            self.carried.drain(..used);
            self.plan_next_scan();
        }
        self.scanner.apply(&chunk, self.carried.is_empty())
    }

    fn is_sure(&self) -> bool {
        self.scanner.found_trace
    }

    fn finish(self: Box<Self>) -> Result<Vec<Fragment>, ImportError> {
        self.scanner.finish(&self.carried)
    }
}
