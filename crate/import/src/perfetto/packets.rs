//! Takes each packet apart, keeps its sequence's state, and hands its content on.

use std::collections::BTreeMap;
use std::io::Read;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tracedrop_trace::{Fragment, Problem, ProblemKind, Severity};

use super::clocks::Clocks;
use super::events::{Events, NO_TIME};
use super::kernel::Kernel;
use super::sequence::Sequence;
use super::wire::{Field, fields};
use crate::Options;
use crate::bytes::LARGEST_RECORD;
use crate::unpack::layers::zstd;

const STATE_CLEARED: u64 = 1;
const NEEDS_STATE: u64 = 2;

const UNREAD_NAMES: [(u64, &str); 18] = [
    (5, "Chrome metadata"),
    (7, "system stats"),
    (9, "process stats"),
    (33, "config"),
    (34, "ftrace stats"),
    (35, "trace stats"),
    (36, "sync marker"),
    (37, "heap profile"),
    (39, "Android log"),
    (45, "system info"),
    (51, "Chrome metadata"),
    (52, "GPU counters"),
    (54, "stack samples"),
    (66, "stack samples"),
    (69, "service event"),
    (72, "extension descriptor"),
    (76, "frame timeline"),
    (89, "trace uuid"),
];

const DAMAGED: ProblemKind = ProblemKind {
    id: "damaged",
    severity: Severity::Lost,
    text: "Packets are damaged, or unpack to more than 64 MB. What could not be read of them was skipped.",
};
const WITHOUT_STATE: ProblemKind = ProblemKind {
    id: "lost_packets",
    severity: Severity::Lost,
    text: "Packets were skipped, because the earlier ones that hold their names and clocks are missing. \
           A ring buffer overwrote those, or the tracer dropped them. Record again with a larger buffer.",
};
const DROPPED: ProblemKind = ProblemKind {
    id: "dropped",
    severity: Severity::Lost,
    text: "The tracer dropped packets, so counts and totals are too low. Record again with a larger buffer.",
};
const WITHOUT_SEQUENCE: ProblemKind = ProblemKind {
    id: "skipped",
    severity: Severity::Lost,
    text: "Track events were skipped because their packets have no trusted_packet_sequence_id.",
};
const UNREAD: ProblemKind = ProblemKind {
    id: "unread_packets",
    severity: Severity::Unread,
    text: "The file also holds what no analysis uses.",
};

pub fn is_known(number: u64) -> bool {
    matches!(number, 1..=3 | 6 | 8 | 10..=13 | 43 | 44 | 50 | 59 | 60 | 133)
        || UNREAD_NAMES.iter().any(|&(known, _)| known == number)
}

pub struct Reader {
    fragment: Fragment,
    pub events: Events,
    kernel: Kernel,
    clocks: Clocks,
    /// By machine and id.
    sequences: FxHashMap<(u64, u64), Sequence>,
    unread: BTreeMap<&'static str, u64>,
    /// Compressed packets count as what they unpack to.
    offset: u64,
}

#[derive(Default)]
struct Packet<'a> {
    timestamp: Option<u64>,
    clock: Option<u64>,
    sequence: Option<u64>,
    machine: u64,
    flags: u64,
    follows_a_loss: bool,
    has_interned: bool,
    defaults: Option<Field<'a>>,
    content: Option<Field<'a>>,
}

impl<'a> Packet<'a> {
    #[inline]
    fn parse(bytes: &'a [u8]) -> Option<Packet<'a>> {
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
                59 => packet.defaults = Some(field),
                number if field.bytes.is_some() && (packet.content.is_none() || is_known(number)) => {
                    packet.content = Some(field)
                }
                _ => {}
            }
        }
        all.is_whole().then_some(packet)
    }
}

impl Reader {
    pub fn new(mut fragment: Fragment, options: &Options) -> Reader {
        fragment.empty_spans_are_instants = true;
        let (events, (kernel, clocks, sequences, unread)) = (Events::new(options, &mut fragment), Default::default());
        Reader { fragment, events, kernel, clocks, sequences, unread, offset: 0 }
    }

    pub fn problem(&mut self, kind: &ProblemKind) {
        self.fragment.problems.record(kind, self.fragment.place(self.offset));
    }

    /// `header` is how many bytes came before the packet's own.
    pub fn read(&mut self, bytes: &[u8], header: usize) {
        let packet = Packet::parse(bytes);
        let Some(Field { number: number @ (50 | 133), bytes: Some(packed), .. }) =
            packet.as_ref().and_then(|packet| packet.content)
        else {
            return self.take(packet, bytes, header);
        };
        let decoder: Box<dyn Read> =
            if number == 50 { Box::new(flate2::bufread::ZlibDecoder::new(packed)) } else { Box::new(zstd(packed)) };
        let mut inner = Vec::new();
        let is_whole =
            decoder.take(LARGEST_RECORD as u64).read_to_end(&mut inner).is_ok_and(|size| size < LARGEST_RECORD);
        let mut packets = fields(&inner);
        packets
            .by_ref()
            .filter(|field| field.number == 1)
            .for_each(|field| self.take(Packet::parse(field.text()), field.text(), 2));
        if !is_whole || !packets.is_whole() {
            self.problem(&DAMAGED);
        }
    }

    #[inline(never)]
    fn take(&mut self, packet: Option<Packet<'_>>, bytes: &[u8], header: usize) {
        self.fragment.source.events += 1;
        if let Err(kind) = packet.ok_or(&DAMAGED).and_then(|packet| self.apply(&packet, bytes)) {
            self.problem(kind);
        }
        self.offset += (header + bytes.len()) as u64;
    }

    #[inline]
    fn apply(&mut self, packet: &Packet<'_>, bytes: &[u8]) -> Result<(), &'static ProblemKind> {
        let Reader { fragment, events, kernel, clocks, .. } = self;
        let (place, count) = (fragment.place(self.offset), self.sequences.len());
        let sequence = self
            .sequences
            .entry((packet.machine, packet.sequence.unwrap_or(0)))
            .or_insert_with(|| Sequence::new(count));
        // The first packet of a sequence always says that it follows a loss.
        if packet.follows_a_loss && sequence.has_packets {
            fragment.problems.record(&DROPPED, place);
        }
        if packet.flags & STATE_CLEARED != 0 {
            sequence.clear();
        } else {
            sequence.is_valid &= !packet.follows_a_loss;
        }
        sequence.has_packets = true;
        packet.defaults.into_iter().for_each(|defaults| sequence.set_defaults(defaults));
        if packet.has_interned && sequence.is_valid {
            fields(bytes).all(12).for_each(|data| sequence.intern(data, &mut fragment.names));
        }
        if let Some(snapshot) = packet.content.filter(|content| content.number == 6) {
            clocks.add_snapshot(sequence.number, snapshot);
            return Ok(());
        }
        if packet.flags & NEEDS_STATE != 0 && !sequence.is_valid {
            return Err(&WITHOUT_STATE);
        }
        let time =
            packet.timestamp.and_then(|time| clocks.time(sequence.number, packet.clock.or(sequence.clock), time));
        let Some(content) = packet.content else { return Ok(()) };
        match content.number {
            11 if packet.sequence.is_none() => return Err(&WITHOUT_SEQUENCE),
            11 => return events.take(content, time, sequence, clocks, place, fragment),
            60 => events.tracks.describe(content, fragment),
            43 => drop(events.tracks.process(content, fragment)),
            44 => sequence.set_thread(events.tracks.thread(content, fragment), content.fields().value(6)),
            2 => kernel.take_tree(content, fragment),
            1 => {
                *self.unread.entry("other ftrace events").or_default() +=
                    kernel.take_bundle(content, clocks, self.offset, fragment).ok_or(&NO_TIME)?
            }
            number => {
                let name = UNREAD_NAMES
                    .iter()
                    .find(|&&(known, _)| known == number)
                    .map_or("packets of other kinds", |&(_, name)| name);
                *self.unread.entry(name).or_default() += 1;
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> Fragment {
        self.kernel.finish(&self.events.tracks.threads, &mut self.fragment);
        self.events.finish(&mut self.fragment);
        let unread = self
            .unread
            .into_iter()
            .filter(|&(_, count)| count > 0)
            .sorted_by_key(|&(_, count)| std::cmp::Reverse(count))
            .collect_vec();
        if !unread.is_empty() {
            let detail = unread.iter().map(|(name, count)| format!("{name}: {count}")).join(", ");
            let count = unread.iter().map(|(_, count)| count).sum();
            self.fragment.problems.add(Problem {
                kind: UNREAD,
                count,
                first: None,
                detail: format!("It is {detail}."),
            });
        }
        self.fragment
    }
}
