//! Perfetto's protobuf traces: packets of track events, and of the kernel's scheduling and Android's markers.

mod annotations;
mod clocks;
mod events;
mod kernel;
mod packets;
mod sequence;
mod tracks;
mod wire;

use std::io::Read;

use tracedrop_trace::{Fragment, ProblemKind, Severity, SourceId};

use crate::bytes::{Bytes, Framed, Records};
use crate::format::{Format, Importer, Input, Start};
use crate::{ImportError, Options};
use packets::Reader;

pub const FORMAT: Format =
    Format { id: "perfetto", title: "Perfetto protobuf", starts, importer: |input| Box::new(Stream::new(&input)) };

const PACKET: u8 = 0x0a;
const LONGEST_HEADER: usize = 11;

const TRUNCATED: ProblemKind = ProblemKind {
    id: "truncated",
    severity: Severity::Lost,
    text: "The file is cut short. Every whole packet before the cut was read; whatever followed is missing.",
};
const NO_PACKET: ProblemKind = ProblemKind {
    id: "damaged",
    severity: Severity::Lost,
    text: "The file is damaged where a packet should start, so the rest of it was not read.",
};

/// There is no magic number, and a packet starts with a newline. So the first ones must parse, and not be text.
fn starts(start: &Start<'_>) -> bool {
    if !start.is_first || start.bytes.first() != Some(&PACKET) {
        return false;
    }
    let (mut rest, mut has_known_field) = (Bytes(start.bytes), false);
    for _ in 0..4 {
        let Some(length) = rest.u8().filter(|&tag| tag == PACKET).and_then(|_| rest.varint()) else { break };
        let Some(Bytes(packet)) = rest.take(length) else {
            has_known_field |= rest.varint().is_some_and(|tag| matches!(tag % 8, 0 | 2) && packets::is_known(tag / 8));
            break;
        };
        let mut fields = wire::fields(packet);
        has_known_field |= fields.by_ref().filter(|field| packets::is_known(field.number)).count() > 0;
        if !fields.is_whole() || rest.0.first().is_some_and(|&tag| tag != PACKET) {
            return false;
        }
    }
    let head = &start.bytes[..start.bytes.len().min(256)];
    has_known_field
        && (head.iter().any(|&byte| byte < 8) || str::from_utf8(head).is_err_and(|error| error.error_len().is_some()))
}

struct Stream {
    records: Records,
    reader: Reader,
}

impl Stream {
    fn new(input: &Input<'_>) -> Stream {
        Stream {
            records: Records::default(),
            reader: Reader::new(Fragment::new(input.source, FORMAT.id), input.options),
        }
    }
}

impl Importer for Stream {
    fn push(&mut self, chunk: &[u8]) -> Result<(), ImportError> {
        self.records.push(chunk, |bytes, _| {
            let mut rest = bytes;
            match (rest.u8(), rest.varint()) {
                (Some(PACKET), Some(length)) => {
                    let header = bytes.0.len() - rest.0.len();
                    let Some(Bytes(packet)) = rest.take(length) else {
                        return Framed::Needs(length.saturating_add(header as u64));
                    };
                    self.reader.read(packet, header);
                    Framed::Read(header + packet.len())
                }
                (None | Some(PACKET), None) if bytes.0.len() < LONGEST_HEADER => Framed::Needs(0),
                _ => {
                    self.reader.problem(&NO_PACKET);
                    Framed::Done
                }
            }
        })
    }

    fn finish(mut self: Box<Self>) -> Result<Vec<Fragment>, ImportError> {
        if self.records.is_inside_a_record() {
            self.reader.problem(&TRUNCATED);
        }
        Ok(vec![self.reader.finish()])
    }
}

/// The names of arguments are interned, so the file is read from its start.
pub fn arguments(file: &mut dyn Read, offset: u64) -> Option<Vec<(String, String)>> {
    let mut stream = Stream::new(&Input { source: SourceId::default(), offset: 0, options: &Options::default() });
    stream.reader.events.annotations.asked = Some(offset);
    let mut chunk = vec![0; 1 << 16];
    while stream.reader.events.annotations.answer.is_none() {
        let count = file.read(&mut chunk).ok()?;
        if count == 0 {
            // A marker has none, and no track event need follow it.
            return Some(Vec::new());
        }
        stream.push(&chunk[..count]).ok()?;
    }
    stream.reader.events.annotations.answer
}
