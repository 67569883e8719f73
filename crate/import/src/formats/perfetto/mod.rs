//! Perfetto's protobuf traces: packets of track events, of stack samples, and of the kernel's scheduling and Android's markers.

mod annotations;
mod call_stacks;
mod clocks;
mod counters;
mod events;
mod flows;
mod kernel;
mod labels;
mod loss_statistics;
mod machines;
mod packet;
mod packet_fields;
mod packets;
mod reader;
mod samples;
mod sequence;
mod track_event;
mod tracks;

use std::io::Read;

use tracedrop_trace::SourceId;

use crate::format::{Format, Importer, Options, Pairs, Start};
use crate::parse::binary::{Bytes, Records};
use crate::parse::protobuf;

use reader::Reader;

pub const FORMAT: Format = Format {
    id: "perfetto",
    title: "Perfetto protobuf",
    starts,
    importer: |input| Box::new(Records::new(Reader::new(input.source, input.options, None))),
};

const PACKET: u8 = 0x0a;

/// There is no magic number, and a packet starts with a newline. So the first ones must parse, and not be text.
fn starts(start: &Start<'_>) -> bool {
    if !start.is_first || start.bytes.first() != Some(&PACKET) {
        return false;
    }
    let (mut rest, mut has_known_field) = (Bytes(start.bytes), false);
    for _ in 0..4 {
        let Some(length) = rest.u8().filter(|&tag| tag == PACKET).and_then(|_| rest.varint()) else { break };
        let Some(Bytes(packet)) = rest.take(length) else {
            has_known_field |=
                rest.varint().is_some_and(|tag| matches!(tag % 8, 0 | 2) && packet_fields::is_known(tag / 8));
            break;
        };
        let mut fields = protobuf::fields(packet);
        has_known_field |= fields.by_ref().filter(|field| packet_fields::is_known(field.number)).count() > 0;
        if !fields.is_whole() || rest.0.first().is_some_and(|&tag| tag != PACKET) {
            return false;
        }
    }
    let head = &start.bytes[..start.bytes.len().min(256)];
    has_known_field
        && (head.iter().any(|&byte| byte < 8) || str::from_utf8(head).is_err_and(|error| error.error_len().is_some()))
}

/// The names of arguments are interned, so the file is read from its start.
pub fn arguments(file: &mut dyn Read, offset: u64) -> Option<Pairs> {
    let mut records = Records::new(Reader::new(SourceId::default(), &Options::default(), Some(offset)));
    let mut chunk = vec![0; 1 << 16];
    while records.reader.offset <= offset {
        let count = file.read(&mut chunk).ok()?;
        if count == 0 {
            break;
        }
        records.push(&chunk[..count]).ok()?;
    }
    Some(records.reader.into_asked_arguments())
}
