//! EventPipe's container. Versions 4 and 5 are a list of named objects, and version 6 is one of numbered blocks.

use tracedrop_trace::Fragment;

use super::nettrace_blocks::Blocks;
use super::{CUT, DAMAGED};
use crate::ImportError;
use crate::bytes::{Bytes, Framed, LARGEST_RECORD, Records};
use crate::format::{Format, Importer};

pub const FORMAT: Format = Format {
    id: "nettrace",
    title: ".NET nettrace",
    starts: |start| matches!(start.bytes.strip_prefix(b"Nettrace"), Some([20 | 0, 0, 0, 0, ..])),
    importer: |input| {
        let blocks = Blocks::new(Fragment::new(input.source, FORMAT.id));
        Box::new(Nettrace { records: Records::default(), reader: Reader { blocks, version: 0 } })
    },
};

const NEWEST_VERSION: u32 = 6;
const TRACE_OBJECT_BYTES: usize = 48;

struct Nettrace {
    records: Records,
    reader: Reader,
}

struct Reader {
    blocks: Blocks,
    version: u32,
}

impl Reader {
    /// `None` if the framing is broken.
    fn read(&mut self, bytes: Bytes<'_>, offset: u64) -> Option<Framed> {
        let whole =
            |length: usize| if bytes.0.len() < length { Framed::Needs(length as u64) } else { Framed::Read(length) };
        if offset == 0 {
            let Some(major) = bytes.at(12).u32() else { return Some(Framed::Needs(16)) };
            self.version = if bytes.0[8] == 0 { major.max(NEWEST_VERSION) } else { 4 };
            return Some(if self.version > NEWEST_VERSION {
                Framed::Done
            } else {
                whole(if self.version == 4 { 32 } else { 20 })
            });
        }
        let (kind, start, size, trailer) = if self.version == NEWEST_VERSION {
            let Some(header) = bytes.at(0).u32() else { return Some(Framed::Needs(4)) };
            ((header >> 24) as u8, 4, header as usize & 0xff_ffff, 0)
        } else if bytes.0[0] == 1 {
            return Some(Framed::Done);
        } else {
            let Some(length) = bytes.at(11).u32() else { return Some(Framed::Needs(15)) };
            let body = (bytes.0.starts_with(&[5, 5, 1]) && length < 256).then(|| 16 + length as usize)?;
            let Some(size) = bytes.at(body).u32() else { return Some(Framed::Needs(body as u64 + 4)) };
            let start = ((offset + body as u64 + 4).next_multiple_of(4) - offset) as usize;
            match &bytes.0[15..body - 1] {
                b"Trace" => (1, body, TRACE_OBJECT_BYTES, 1),
                _ if size as usize > LARGEST_RECORD => return None,
                b"EventBlock" => (2, start, size as usize, 1),
                b"MetadataBlock" => (3, start, size as usize, 1),
                b"SPBlock" => (4, start, size as usize, 1),
                _ => (u8::MAX, start, size as usize, 1),
            }
        };
        let framed = if kind == 0 { Framed::Done } else { whole(start + size + trailer) };
        if matches!(framed, Framed::Read(_))
            && self.blocks.read(kind, Bytes(&bytes.0[start..start + size]), self.version).is_none()
        {
            self.damage(offset);
        }
        Some(framed)
    }

    fn damage(&mut self, offset: u64) {
        let fragment = &mut self.blocks.fragment;
        fragment.problems.record(&DAMAGED, fragment.place(offset));
    }
}

impl Importer for Nettrace {
    fn push(&mut self, chunk: &[u8]) -> Result<(), ImportError> {
        let reader = &mut self.reader;
        self.records.push(chunk, |bytes, offset| {
            reader.read(bytes, offset).unwrap_or_else(|| (reader.damage(offset), Framed::Done).1)
        })
    }

    fn finish(self: Box<Self>) -> Result<Vec<Fragment>, ImportError> {
        if self.reader.version > NEWEST_VERSION {
            let version = self.reader.version;
            return Err(ImportError::Unusable(format!(
                "is a nettrace of version {version}, and tracedrop reads 4 to 6"
            )));
        }
        let mut fragment = self.reader.blocks.finish();
        if !self.records.is_done {
            fragment.problems.record(&CUT, fragment.place(self.records.offset));
        }
        Ok(vec![fragment])
    }
}
