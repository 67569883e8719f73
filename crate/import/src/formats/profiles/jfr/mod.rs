//! JDK Flight Recorder files, from HotSpot and from async-profiler. A file is a row of chunks, held one at a time.

mod chunk;
mod encoding;
mod gc_events;
mod gc_run;
mod measures;
mod metadata;
mod process;
mod recording;
mod samples;
mod spelling;
mod stacks;
mod thread_dump;

use tracedrop_trace::{Fragment, ProblemKind};

use crate::ImportError;
use crate::format::{Format, Importer};
use crate::limits::MAX_JFR_CHUNK_BYTES;
use chunk::{Chunk, HEADER_BYTES, Header};
use recording::Recording;

pub const FORMAT: Format = Format {
    id: "jfr",
    title: "Java Flight Recorder",
    starts: |start| matches!(start.bytes.strip_prefix(MAGIC), Some([0, 1 | 2, ..])),
    importer: |input| {
        let recording = Recording::new(Fragment::new(input.source, FORMAT.id));
        Box::new(Reader { recording, held: Vec::new(), offset: input.offset, is_between_chunks: false })
    },
};

const MAGIC: &[u8] = b"FLR\0";

const CUT: ProblemKind = ProblemKind::truncated(
    "The file is cut short, so its last events are missing, as are those whose stacks were to be written later.",
);
const UNFINISHED: ProblemKind = ProblemKind::truncated(
    "The JVM was still writing this recording, or was killed, so about the last second of events is missing.",
);
const DAMAGED: ProblemKind =
    ProblemKind::damaged("Chunks of the recording are damaged. Their events were skipped from the damage on.");

const NO_TYPES: &str = "is a Java Flight Recorder file that is cut short or damaged before any event can be read; copy \
                        it again, or stop the recording before the JVM ends";
const NO_SAMPLES: &str = "is a Java Flight Recorder file without samples, waits or collections; record with \
                          -XX:StartFlightRecording:settings=profile while the program is busy";

struct Reader {
    recording: Recording,
    /// The bytes from `offset` on that make no whole chunk yet.
    held: Vec<u8>,
    offset: u64,
    /// Whether the bytes up to the next header are already reported as lost.
    is_between_chunks: bool,
}

impl Reader {
    fn report(&mut self, kind: &ProblemKind, position: usize) {
        let fragment = &mut self.recording.fragment;
        fragment.problems.record(kind, fragment.file_offset(self.offset + position as u64));
    }

    /// Reads the chunk at `position` in the held bytes, of which the file may lack the end.
    fn read_chunk(&mut self, header: Header, position: usize, length: usize) {
        let is_cut = (length as u64) < header.size;
        let mut chunk = Chunk::read(header, &self.held[position..position + length]);
        if let Some(chunk) = &mut chunk {
            chunk.is_damaged |= is_cut;
            self.recording.add(chunk, self.offset + position as u64);
        }
        if is_cut {
            self.report(&CUT, position + length);
        } else if !header.is_finished {
            self.report(&UNFINISHED, position + length);
        } else if chunk.is_none_or(|chunk| chunk.is_damaged) {
            self.report(&DAMAGED, position);
        }
        // A JVM writes events first, and counts them in the header later.
        self.is_between_chunks = !header.is_finished;
    }
}

impl Importer for Reader {
    fn push(&mut self, bytes: &[u8]) -> Result<(), ImportError> {
        self.held.extend_from_slice(bytes);
        let mut position = 0;
        while let Some(start) = self.held[position..].first_chunk() {
            let available = self.held.len() - position;
            match Header::read(start) {
                Some(header) if header.size.min(available as u64) > MAX_JFR_CHUNK_BYTES as u64 => {
                    let offset = self.offset + position as u64;
                    return Err(ImportError::PastLimit { what: "a chunk larger than 1 GB", offset });
                }
                Some(header) if header.size > available as u64 => break,
                Some(header) => {
                    self.read_chunk(header, position, header.size as usize);
                    position += header.size as usize;
                }
                None => {
                    if !std::mem::replace(&mut self.is_between_chunks, true) {
                        self.report(&DAMAGED, position);
                    }
                    position += 1 + memchr::memchr(MAGIC[0], &self.held[position + 1..]).unwrap_or(available - 1);
                }
            }
        }
        self.held.drain(..position);
        self.offset += position as u64;
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<Vec<Fragment>, ImportError> {
        match self.held.first_chunk::<HEADER_BYTES>().and_then(Header::read) {
            Some(header) => self.read_chunk(header, 0, self.held.len()),
            None if self.is_between_chunks || self.held.is_empty() => {}
            None => self.report(&CUT, 0),
        }
        let fragment = self.recording.finish();
        match (fragment.samples.is_empty() && fragment.gc.is_empty(), fragment.problems.has_losses()) {
            (true, true) => Err(ImportError::Damaged(NO_TYPES.to_owned())),
            (true, false) => Err(ImportError::Unusable(NO_SAMPLES.to_owned())),
            (false, _) => Ok(vec![fragment]),
        }
    }
}
