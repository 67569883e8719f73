//! Takes a `TracePacket` apart.

use super::packet_fields::is_envelope;
use crate::parse::binary::Bytes;
use crate::parse::protobuf::{Field, counted_tag, fields, tag_and_varint, varint_tag};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Packet<'a> {
    pub timestamp: Option<u64>,
    pub clock: Option<u64>,
    pub sequence: Option<u64>,
    pub machine: u64,
    pub flags: u64,
    pub follows_a_loss: bool,
    pub has_interned: bool,
    pub has_defaults: bool,
    pub content: Option<Field<'a>>,
    /// The schema allows one content per packet, but writers and extensions add more.
    pub has_more_content: bool,
}

impl<'a> Packet<'a> {
    /// A packet that holds only a track event, as nearly all packets do. Its other fields are constants, so the code
    /// that takes such a packet is compiled without their cases.
    #[inline(always)]
    pub fn usual(bytes: &'a [u8]) -> Option<Packet<'a>> {
        const TIMESTAMP: u64 = varint_tag(8);
        const SEQUENCE: u64 = varint_tag(10);
        const FLAGS: u64 = varint_tag(13);
        const EVENT: u64 = counted_tag(11);
        const WRITER_UID: u64 = varint_tag(3);
        const WRITER_PID: u64 = varint_tag(79);
        let (mut rest, mut timestamp, mut sequence, mut flags, mut event) = (Bytes(bytes), None, None, 0, None);
        while !rest.0.is_empty() {
            match tag_and_varint(&mut rest)? {
                (TIMESTAMP, value) => timestamp = Some(value),
                (SEQUENCE, value) => sequence = Some(value),
                (FLAGS, value) => flags |= value,
                (EVENT, length) if event.is_none() => event = Some(rest.take(length)?.0),
                (WRITER_UID | WRITER_PID, _) => {}
                _ => return None,
            }
        }
        let content = Some(Field { number: 11, value: 0, bytes: Some(event?) });
        Some(Packet { timestamp: Some(timestamp?), sequence: Some(sequence?), flags, content, ..Packet::default() })
    }

    #[inline(always)]
    pub fn parse(bytes: &'a [u8]) -> Option<Packet<'a>> {
        let (mut packet, mut all) = (Packet::default(), fields(bytes));
        for field in all.by_ref() {
            match field.number {
                8 => packet.timestamp = Some(field.value),
                58 => packet.clock = Some(field.value),
                10 => packet.sequence = Some(field.value),
                98 => packet.machine = field.value,
                13 => packet.flags |= field.value,
                41 => packet.flags |= u64::from(field.value != 0),
                42 => packet.follows_a_loss = field.value != 0,
                12 => packet.has_interned = true,
                59 => packet.has_defaults = true,
                number if is_envelope(number) => {}
                _ => packet.has_more_content |= packet.content.replace(field).is_some(),
            }
        }
        if packet.has_more_content {
            packet.content = content_out_of_turn(bytes).or(packet.content);
        }
        all.is_whole().then_some(packet)
    }

    pub fn compressed(&self) -> Option<Field<'a>> {
        self.content.filter(|content| matches!(content.number, 50 | 133))
    }
}

/// Snapshots and compressed packets are not taken in turn with other content.
#[cold]
fn content_out_of_turn(packet: &[u8]) -> Option<Field<'_>> {
    fields(packet).find(|field| matches!(field.number, 6 | 50 | 133))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::parse::protobuf::any_message;

    /// The time 3, the sequence 2 and an event that ends a span.
    const END: [u8; 8] = [0x40, 3, 0x50, 2, 0x5a, 2, 0x48, 2];

    #[test]
    fn an_event_with_its_time_and_sequence_is_usual() {
        let packet = Packet::usual(&END).unwrap();
        assert_eq!((packet.timestamp, packet.sequence), (Some(3), Some(2)));
        assert_eq!(packet.content.map(Field::text), Some(&END[6..]));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

        #[test]
        fn a_usual_packet_reads_as_any_other_does(
            more in any_message(prop_oneof![4 => prop::sample::select(&[3, 8, 10, 11, 13, 79][..]), 1 => 0..140u64], |it| it == 11),
            start in prop::sample::select(&[0, 0, 2, 8][..]),
        ) {
            let bytes = [&END[start..], &more].concat();
            if let Some(usual) = Packet::usual(&bytes) {
                prop_assert_eq!(Some(usual), Packet::parse(&bytes));
            }
        }
    }
}
