//! Keeps the state of each packet's sequence, and hands the packet's content on.

use tracedrop_trace::{FileOffset, Fragment, Nanos, ProblemKind, SourceId, Unit};

use super::FORMAT;
use super::annotations::Annotations;
use super::clocks::Clocks;
use super::events::{Events, NO_TIME, PacketContext};
use super::kernel::Kernel;
use super::loss_statistics::Stats;
use super::machines::Exchanges;
use super::packet::Packet;
use super::packet_fields::{Unread, is_envelope};
use super::samples::Samples;
use super::sequence::Sequence;
use crate::parse::id_map::IdMap;
use crate::parse::protobuf::fields;

const STATE_CLEARED: u64 = 1;
const NEEDS_STATE: u64 = 2;

pub const DAMAGED: ProblemKind = ProblemKind::damaged(
    "Packets are damaged, or unpack to more than 64 MB. What could not be read of them was skipped.",
);
const WITHOUT_STATE: ProblemKind = ProblemKind::lost(
    "lost_packets",
    "missing packets",
    "Packets were skipped, because the earlier ones that hold their names and clocks are missing. \
     A ring buffer overwrote those, or the tracer dropped them. Record again with a larger buffer.",
)
.counting(Unit::Packet);
const DROPPED: ProblemKind = ProblemKind::lost(
    "dropped",
    "gaps in the recording",
    "The tracer dropped packets, so counts and totals are too low. Record again with a larger buffer.",
);
const WITHOUT_SEQUENCE: ProblemKind =
    ProblemKind::skipped("Track events were skipped because their packets have no trusted_packet_sequence_id.");

/// What one machine wrote. Ids of processes, threads, CPUs, tracks and clocks hold only within a machine.
#[derive(Default)]
pub struct Machine {
    /// The machine that runs the tracing service has 0. `None` before the first packet.
    pub id: Option<u64>,
    pub fragment: Fragment,
    pub events: Events,
    pub clocks: Clocks,
    pub exchanges: Exchanges,
    kernel: Kernel,
    samples: Samples,
    sequences: Vec<Sequence>,
    /// The position of each sequence, by its id. A file may hold many machines, so few ids are free.
    positions: IdMap<usize, 1024>,
    stats: Stats,
    unread: Unread,
}

impl Machine {
    pub fn new(source: SourceId, annotations: Annotations) -> Machine {
        let mut fragment = Fragment::new(source, FORMAT.id);
        fragment.empty_spans_are_instants = true;
        let events = Events::new(annotations, &mut fragment);
        Machine { fragment, events, ..Machine::default() }
    }

    /// Nearly every packet is one track event, so all else is in functions of its own that keep this one small.
    #[inline(always)]
    pub fn take(&mut self, packet: Packet<'_>, bytes: &[u8], offset: u64) {
        let (file_offset, id) = (self.fragment.file_offset(offset), packet.sequence.unwrap_or(0));
        let number = self.positions.get(id).unwrap_or_else(|| self.add_sequence(id));
        let changes_state = packet.follows_a_loss | packet.has_defaults | packet.has_interned;
        if changes_state || packet.flags & STATE_CLEARED != 0 {
            self.change_state(bytes, number, file_offset);
        }
        let Machine { fragment, events, clocks, .. } = self;
        let sequence = &mut self.sequences[number];
        sequence.has_packets = true;
        if let Some(snapshot) = packet.content.filter(|content| content.number == 6) {
            clocks.add_snapshot(number, snapshot);
            if !packet.has_more_content {
                return;
            }
        }
        if packet.flags & NEEDS_STATE != 0 && !sequence.is_valid {
            return fragment.problems.record(&WITHOUT_STATE, file_offset);
        }
        // A closure here would not be inlined, and would force the packet into memory.
        let time = match packet.timestamp {
            Some(timestamp) => clocks.time(number, packet.clock.or(sequence.clock), timestamp),
            None => None,
        };
        match packet.content {
            Some(event) if event.number == 11 && packet.sequence.is_some() && !packet.has_more_content => {
                let context = PacketContext { time, sequence, clocks, file_offset, fragment };
                if let Err(kind) = events.take(event.text(), context) {
                    fragment.problems.record(kind, file_offset);
                }
            }
            _ => self.take_contents(bytes, packet.sequence.is_some(), number, time, file_offset),
        }
    }

    #[cold]
    fn add_sequence(&mut self, id: u64) -> usize {
        let number = self.sequences.len();
        self.positions.insert(id, number);
        self.sequences.push(Sequence::new(number));
        number
    }

    #[inline(never)]
    fn change_state(&mut self, bytes: &[u8], number: usize, file_offset: FileOffset) {
        // Passing the packet would force it into memory on every path.
        let packet = Packet::parse(bytes).unwrap_or_default();
        let (fragment, samples, sequence) = (&mut self.fragment, &mut self.samples, &mut self.sequences[number]);
        // The first packet of a sequence always says that it follows a loss.
        if packet.follows_a_loss && sequence.has_packets {
            fragment.problems.record(&DROPPED, file_offset);
        }
        if packet.flags & STATE_CLEARED != 0 {
            sequence.clear();
        } else {
            sequence.is_valid &= !packet.follows_a_loss;
        }
        if packet.has_defaults
            && let Some(defaults) = fields(bytes).get(59)
        {
            sequence.set_defaults(defaults, &mut fragment.names);
        }
        if packet.has_interned && sequence.is_valid {
            let mut has_stacks = false;
            fields(bytes).all(12).for_each(|data| has_stacks |= sequence.intern(data, &mut fragment.names));
            if has_stacks {
                samples.stacks.intern(bytes, &mut sequence.call_stacks, &mut fragment.names);
            }
        }
    }

    #[inline(never)]
    fn take_contents(
        &mut self,
        bytes: &[u8],
        has_sequence: bool,
        number: usize,
        time: Option<Nanos>,
        file_offset: FileOffset,
    ) {
        let Machine { fragment, events, kernel, samples, clocks, exchanges, stats, unread, .. } = self;
        let (sequence, offset) = (&mut self.sequences[number], file_offset.offset());
        for content in fields(bytes).filter(|field| !is_envelope(field.number)) {
            let mut outcome = Ok(());
            match content.number {
                11 if !has_sequence => outcome = Err(&WITHOUT_SEQUENCE),
                11 => {
                    let context = PacketContext { time, sequence, clocks, file_offset, fragment };
                    outcome = events.take_any(content.text(), context);
                }
                2 | 43 | 44 | 54 | 60 | 61 | 66 if !content.is_whole() => outcome = Err(&DAMAGED),
                60 => {
                    events.tracks.describe(content, fragment);
                    if let Some(thread) = content.fields().get(4) {
                        samples.describe_thread(thread, sequence, &mut fragment.names);
                    }
                }
                43 => drop(events.tracks.process(content, fragment)),
                44 => {
                    sequence.set_thread(events.tracks.thread(content, fragment), content.fields().value(6));
                    samples.describe_thread(content, sequence, &mut fragment.names);
                }
                2 => {
                    kernel.take_tree(content, fragment);
                    samples.take_tree(content, &mut fragment.names);
                }
                54 => outcome = samples.take_streamed(content, time, sequence, clocks, &mut fragment.names),
                61 => samples.stacks.take_symbols(content, &mut fragment.names),
                66 => outcome = samples.take_perf_sample(content, time.map(|it| clocks.note(it)), sequence, fragment),
                1 => match kernel.take_bundle(content, clocks, offset, fragment) {
                    Some(count) => unread.add("other ftrace events", count),
                    None => outcome = Err(&NO_TIME),
                },
                // The snapshot was taken before the packet's time was read.
                6 => {}
                34 => stats.take_ftrace_stats(content),
                35 => stats.take_trace_stats(content),
                107 => exchanges.take(content, sequence.number, clocks),
                // Packets are not compressed twice.
                50 | 133 => outcome = Err(&DAMAGED),
                5 if content.fields().any(|part| matches!(part.number, 1 | 4 | 5)) => {
                    unread.add("bundles of old Chrome events", 1);
                }
                number => unread.add_field(number, file_offset, &mut fragment.problems),
            }
            if let Err(kind) = outcome {
                fragment.problems.record(kind, file_offset);
            }
        }
    }

    pub fn finish(mut self) -> Fragment {
        self.kernel.finish(&self.events.tracks.threads, &mut self.fragment);
        self.events.finish(&mut self.fragment);
        self.samples.finish(&mut self.fragment);
        self.stats.report(&mut self.fragment.problems);
        self.unread.report(&mut self.fragment.problems);
        self.fragment
    }
}
