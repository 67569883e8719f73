//! Unpacks compressed packets, and hands each packet to the machine that wrote it.

use std::io::Read;

use rustc_hash::FxHashMap;
use tracedrop_trace::{Fragment, ProblemKind, SourceId};

use super::annotations::Annotations;
use super::packet::Packet;
use super::packets::{DAMAGED, Machine};
use super::{PACKET, machines};
use crate::ImportError;
use crate::format::{Options, Pairs};
use crate::limits::{MAX_MACHINES, MAX_RECORD_BYTES};
use crate::parse::binary::{Bytes, Framed, RecordReader};
use crate::parse::protobuf::{Field, fields};
use crate::unpack::layers::zstd;

const MAX_HEADER_BYTES: usize = 11;

const TOO_MANY_MACHINES: ProblemKind =
    ProblemKind::skipped("The trace is from more than 1,000 machines. The packets of the other machines were skipped.");

pub struct Reader {
    /// Each machine gets a copy.
    annotations: Annotations,
    /// The machines, in the order of their first packets. The first always exists, and holds the file's problems.
    machines: Vec<Machine>,
    indices: FxHashMap<u64, usize>,
    /// Compressed packets count as what they unpack to.
    pub offset: u64,
}

impl Reader {
    pub fn new(source: SourceId, options: &Options, asked: Option<u64>) -> Reader {
        let annotations = Annotations::new(options, asked);
        let machines = vec![Machine::new(source, annotations.clone())];
        Reader { annotations, machines, indices: FxHashMap::default(), offset: 0 }
    }

    fn problem(&mut self, kind: &ProblemKind) {
        let fragment = &mut self.machines[0].fragment;
        fragment.problems.record(kind, fragment.file_offset(self.offset));
    }

    /// `header` is how many bytes came before the packet's own.
    #[inline(never)]
    fn read_packet(&mut self, bytes: &[u8], header: usize, is_unpacked: bool) {
        match Packet::usual(bytes) {
            Some(packet) => self.take(Some(packet), bytes, header),
            None => self.read_any_packet(bytes, header, is_unpacked),
        }
    }

    #[inline(never)]
    fn read_any_packet(&mut self, bytes: &[u8], header: usize, is_unpacked: bool) {
        let packet = Packet::parse(bytes);
        match packet.as_ref().and_then(Packet::compressed) {
            Some(Field { number, bytes: Some(packed), .. }) if !is_unpacked => self.unpack(number, packed),
            _ => self.take(packet, bytes, header),
        }
    }

    /// `number` is that of the field which holds the packed packets.
    #[inline(never)]
    fn unpack(&mut self, number: u64, packed: &[u8]) {
        let decoder: Box<dyn Read> =
            if number == 50 { Box::new(flate2::bufread::ZlibDecoder::new(packed)) } else { Box::new(zstd(packed)) };
        let mut inner = Vec::new();
        let mut is_whole =
            decoder.take(MAX_RECORD_BYTES as u64).read_to_end(&mut inner).is_ok_and(|size| size < MAX_RECORD_BYTES);
        let mut packets = fields(&inner);
        for field in packets.by_ref() {
            match field {
                Field { number: 1, bytes: Some(bytes), .. } => self.read_packet(bytes, 2, true),
                _ => is_whole = false,
            }
        }
        if !is_whole || !packets.is_whole() {
            self.problem(&DAMAGED);
        }
    }

    #[inline(always)]
    fn take(&mut self, packet: Option<Packet<'_>>, bytes: &[u8], header: usize) {
        let index = match packet {
            Some(packet) => self.machine_index(packet.machine),
            None => Some(0),
        };
        self.machines[index.unwrap_or(0)].fragment.source.events += 1;
        match (packet, index) {
            (Some(packet), Some(index)) => self.machines[index].take(packet, bytes, self.offset),
            (None, _) => self.problem(&DAMAGED),
            (_, None) => self.problem(&TOO_MANY_MACHINES),
        }
        self.offset += (header + bytes.len()) as u64;
    }

    #[inline(always)]
    fn machine_index(&mut self, id: u64) -> Option<usize> {
        if self.machines[0].id == Some(id) { Some(0) } else { self.other_machine_index(id) }
    }

    #[inline(never)]
    fn other_machine_index(&mut self, id: u64) -> Option<usize> {
        if let Some(&index) = self.indices.get(&id) {
            return Some(index);
        }
        let index = self.indices.len();
        if index == MAX_MACHINES {
            return None;
        }
        if index > 0 {
            let source = SourceId::new(self.machines[0].fragment.source_id.index() + index);
            self.machines.push(Machine::new(source, self.annotations.clone()));
        }
        self.machines[index].id = Some(id);
        self.indices.insert(id, index);
        Some(index)
    }

    /// Empty for a marker, which has no arguments.
    pub fn into_asked_arguments(self) -> Pairs {
        self.machines.into_iter().find_map(|machine| machine.events.annotations.answer).unwrap_or_default()
    }
}

impl RecordReader for Reader {
    const CUT: ProblemKind = ProblemKind::truncated(
        "The file is cut short. Every whole packet before the cut was read; whatever followed is missing.",
    );

    #[inline]
    fn read(&mut self, bytes: Bytes<'_>, _: u64) -> Framed {
        let mut rest = bytes;
        match (rest.u8(), rest.varint()) {
            (Some(PACKET), Some(length)) => {
                let header = bytes.0.len() - rest.0.len();
                let Some(Bytes(packet)) = rest.take(length) else {
                    return Framed::Needs(length.saturating_add(header as u64));
                };
                self.read_packet(packet, header, false);
                Framed::Read(header + packet.len())
            }
            (None | Some(PACKET), None) if bytes.0.len() < MAX_HEADER_BYTES => Framed::Needs(0),
            _ => Framed::Broken,
        }
    }

    fn finish(mut self) -> Result<Vec<Fragment>, ImportError> {
        if self.machines.len() > 1 {
            machines::align(&mut self.machines);
        }
        Ok(self.machines.into_iter().map(Machine::finish).collect())
    }
}
