//! A helper's work on the chunks of any format that can be parsed in parallel.

use std::ops::Range;

use crate::Options;
use crate::format::ParseChunks;
use crate::formats::PARALLEL_FORMATS;
use crate::parse::binary::Bytes;

/// A parsed chunk starts with the position of its format, and with the start and the end of what it covers.
const HEADER_BYTES: usize = 12;

/// How a helper parses a chunk. It is one number, so that it can be sent to a worker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Task(pub u8);

impl Task {
    /// The task for a whole small file, whose format is not known yet.
    pub const SMALL_FILE: Task = Task::new(0, true);

    /// With `is_afresh`, the helper first forgets the names that it has met, since the owner does not know all of them.
    pub(crate) const fn new(format: usize, is_afresh: bool) -> Task {
        Task(2 * format as u8 + is_afresh as u8)
    }

    fn format(self) -> usize {
        usize::from(self.0 / 2)
    }

    pub(crate) fn is_afresh(self) -> bool {
        self.0 % 2 == 1
    }
}

/// Does the tasks of one helper.
#[derive(Default)]
pub struct ChunkParser {
    /// The position of the latest task's format, and its parser.
    latest: Option<(usize, Box<dyn ParseChunks>)>,
}

impl ChunkParser {
    /// Parses the chunk that lies at `offset` in the unpacked file. The result is empty if nothing was parsed.
    pub fn perform(&mut self, task: Task, options: &Options, chunk: &[u8], offset: u64) -> Vec<u8> {
        let format = task.format();
        self.latest.take_if(|(latest, _)| task.is_afresh() || *latest != format);
        let (_, parser) = self.latest.get_or_insert_with(|| (format, (PARALLEL_FORMATS[format].parser)(options)));
        let mut parsed = vec![0; HEADER_BYTES];
        let Some(Range { start, end }) = parser.parse(chunk, offset, &mut parsed) else { return Vec::new() };
        parsed[..HEADER_BYTES].copy_from_slice([format, start, end].map(|it| (it as u32).to_le_bytes()).as_flattened());
        parsed
    }

    /// The part of its chunk that a parsed chunk stands for.
    pub fn bounds(parsed: &[u8]) -> Range<usize> {
        word(parsed, 1)..word(parsed, 2)
    }

    /// What follows the header, if the chunk was parsed as the format at this position.
    pub(crate) fn body(parsed: &[u8], format: usize) -> Option<&[u8]> {
        parsed.get(HEADER_BYTES..).filter(|_| word(parsed, 0) == format)
    }
}

fn word(parsed: &[u8], position: usize) -> usize {
    Bytes(parsed).at(4 * position).u32().unwrap_or(0) as usize
}
