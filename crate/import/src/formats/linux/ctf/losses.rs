//! Finds lost events and packets from the counters of each stream's packets, which may lie in many files.

use std::collections::BTreeMap;

use itertools::Itertools;
use tracedrop_trace::{LOST_EVENTS, ProblemKind, Problems, Unit};

use super::decoder::Decoder;
use super::trace_plan::TracePlan;
use super::wanted_fields::Field;

const LOST_PACKETS: ProblemKind = ProblemKind::lost(
    "lost_packets",
    "missing packets",
    "Whole packets of events are missing, so counts and totals are too low. \
     The tracer overwrote them, or a file of the trace was left out.",
)
.counting(Unit::Packet);
const REPEATED: ProblemKind = ProblemKind::repaired(
    "repeated_packets",
    "Packets are in more than one file, as in snapshots that overlap. Each was read once.",
);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum StreamKey {
    /// The trace's UUID, and the ids of the class and of the stream.
    Stated(String, u64, u64),
    File(usize),
}

#[derive(Clone, Copy)]
struct Counters {
    number: Option<u64>,
    /// The running total of lost events, and its width in bits.
    discarded: Option<(u64, u64)>,
}

/// Each stream's packets, in their order.
#[derive(Default)]
pub struct Packets {
    streams: BTreeMap<StreamKey, BTreeMap<(u64, u64), Counters>>,
    repeated: u64,
}

impl Packets {
    /// Whether the packet is met for the first time.
    pub fn add(&mut self, trace: &TracePlan, plan: usize, file: usize, packet: &Decoder) -> bool {
        let (plan, uuid, number) = (&trace.streams[plan], &trace.metadata.uuid, packet.number(Field::PacketNumber));
        let discarded = packet.number(Field::Discarded).map(|count| (count, plan.known.discarded_bits));
        let (key, order) = match (packet.number(Field::StreamId), packet.number(Field::Timestamp), number) {
            (Some(id), Some(_), Some(number)) if !uuid.is_empty() => {
                (StreamKey::Stated(uuid.clone(), plan.id, id), (packet.clock, number))
            }
            (.., None) if discarded.is_none() => return true,
            _ => (StreamKey::File(file), (packet.packet_start, 0)),
        };
        let is_new = self.streams.entry(key).or_default().insert(order, Counters { number, discarded }).is_none();
        self.repeated += u64::from(!is_new);
        is_new
    }

    pub fn report(self, problems: &mut Problems) {
        let (mut events, mut packets) = (0u64, 0u64);
        for (before, after) in self.streams.values().flat_map(|packets| packets.values().tuple_windows()) {
            if let (Some((before, _)), Some((after, bits))) = (before.discarded, after.discarded) {
                let step = if (1..64).contains(&bits) {
                    after.wrapping_sub(before) % (1 << bits)
                } else {
                    after.saturating_sub(before)
                };
                events = events.saturating_add(step);
            }
            if let (Some(before), Some(after)) = (before.number, after.number) {
                packets = packets.saturating_add(after.saturating_sub(before).saturating_sub(1));
            }
        }
        for (kind, count) in [(LOST_EVENTS, events), (LOST_PACKETS, packets), (REPEATED, self.repeated)] {
            problems.record_many(&kind, count, None);
        }
    }
}
