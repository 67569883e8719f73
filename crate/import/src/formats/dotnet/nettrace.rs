//! EventPipe's container. Versions 4 and 5 are a list of named objects, and version 6 is one of numbered blocks.

use tracedrop_trace::{Fragment, ProblemKind};

use super::DAMAGED;
use super::nettrace_blocks::Blocks;
use crate::ImportError;
use crate::format::Format;
use crate::limits::MAX_RECORD_BYTES;
use crate::parse::binary::{Bytes, Framed, RecordReader, Records};

pub const FORMAT: Format = Format {
    id: "nettrace",
    title: ".NET nettrace",
    starts: |start| matches!(start.bytes.strip_prefix(b"Nettrace"), Some([20 | 0, 0, 0, 0, ..])),
    importer: |input| {
        let mut fragment = Fragment::new(input.source, FORMAT.id);
        fragment.source.has_unique_thread_ids = true;
        let blocks = Blocks::new(fragment);
        Box::new(Records::new(Reader { blocks, version: 0, has_ended: false }))
    },
};

const MAX_VERSION: u32 = 6;
const LAST_KNOWN_BLOCK: u8 = 8;
const TRACE_OBJECT_BYTES: usize = 48;

const UNKNOWN_BLOCKS: ProblemKind = ProblemKind::unread(
    "unknown_blocks",
    "Blocks of a kind that tracedrop does not know were skipped, as the format asks of its readers.",
);

struct Reader {
    blocks: Blocks,
    version: u32,
    has_ended: bool,
}

impl Reader {
    /// `None` if the framing is broken.
    fn read_block(&mut self, bytes: Bytes<'_>, offset: u64) -> Option<Framed> {
        let whole =
            |length: usize| if bytes.0.len() < length { Framed::Needs(length as u64) } else { Framed::Read(length) };
        if offset == 0 {
            let Some(major) = bytes.at(12).u32() else { return Some(Framed::Needs(16)) };
            self.version = if bytes.0[8] == 0 { major.max(MAX_VERSION) } else { 4 };
            return (self.version <= MAX_VERSION).then(|| whole(if self.version == 4 { 32 } else { 20 }));
        }
        let (kind, start, size, trailer) = if self.version == MAX_VERSION {
            let Some(header) = bytes.at(0).u32() else { return Some(Framed::Needs(4)) };
            ((header >> 24) as u8, 4, header as usize & 0xff_ffff, 0)
        } else if bytes.0[0] == 1 {
            return Some(Framed::Last(1));
        } else {
            let Some(length) = bytes.at(11).u32() else { return Some(Framed::Needs(15)) };
            let body = (bytes.0.starts_with(&[5, 5, 1]) && length < 256).then(|| 16 + length as usize)?;
            let Some(size) = bytes.at(body).u32() else { return Some(Framed::Needs(body as u64 + 4)) };
            let start = ((offset + body as u64 + 4).next_multiple_of(4) - offset) as usize;
            match &bytes.0[15..body - 1] {
                b"Trace" => (1, body, TRACE_OBJECT_BYTES, 1),
                _ if size as usize > MAX_RECORD_BYTES => return None,
                b"EventBlock" => (2, start, size as usize, 1),
                b"MetadataBlock" => (3, start, size as usize, 1),
                b"SPBlock" => (4, start, size as usize, 1),
                b"StackBlock" => (5, start, size as usize, 1),
                _ => (u8::MAX, start, size as usize, 1),
            }
        };
        if kind == 0 {
            return Some(Framed::Last(start));
        }
        let framed = whole(start + size + trailer);
        if matches!(framed, Framed::Read(_)) {
            let file_offset = self.blocks.fragment.file_offset(offset);
            if kind > LAST_KNOWN_BLOCK {
                self.blocks.fragment.problems.record(&UNKNOWN_BLOCKS, file_offset);
            } else if self.blocks.read(kind, Bytes(&bytes.0[start..start + size]), self.version).is_none() {
                self.blocks.fragment.problems.record(&DAMAGED, file_offset);
            }
        }
        Some(framed)
    }
}

impl RecordReader for Reader {
    const CUT: ProblemKind = ProblemKind::truncated(
        "The file is cut short, so its last events are missing. \
         A .nettrace that is written at exit loses whole threads that way.",
    );

    fn read(&mut self, bytes: Bytes<'_>, offset: u64) -> Framed {
        let framed = self.read_block(bytes, offset).unwrap_or(Framed::Broken);
        self.has_ended = matches!(framed, Framed::Last(_));
        framed
    }

    fn expects_more(&self) -> bool {
        !self.has_ended
    }

    fn finish(self) -> Result<Vec<Fragment>, ImportError> {
        if self.version > MAX_VERSION {
            let cause = format!("is a nettrace of version {}, and tracedrop reads 4 to 6", self.version);
            return Err(ImportError::Unusable(cause));
        }
        Ok(vec![self.blocks.finish()])
    }
}
