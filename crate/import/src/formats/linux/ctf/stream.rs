//! Walks the packets and events of one stream file.

use std::io;

use tracedrop_trace::{Fragment, Nanos, ProblemKind};

use super::decoder::{Decoder, Stop};
use super::losses::Packets;
use super::trace_plan::{EventKind, TracePlan};
use super::wanted_fields::Field;
use crate::file_set_format::HeldFile;
use crate::limits::MAX_RECORD_BYTES;
use crate::unpack::stored::Slice;

const MAGIC: u64 = 0xc1fc_1fc1;
const MIN_WINDOW_BYTES: usize = 4 << 10;

const CUT: ProblemKind = ProblemKind::truncated("Stream files end inside a packet, so their last events are missing.");
const DAMAGED: ProblemKind = ProblemKind::damaged(
    "Streams could not be decoded to their end. After a bad event the rest of its packet was skipped, \
     and after a bad packet the rest of its file.",
);
const BACKWARDS: ProblemKind = ProblemKind::repaired(
    "time_goes_back",
    "Time steps back within a stream. Every event is kept, at the time that it states.",
);

enum Failure {
    Stopped(Stop),
    Undeclared(String),
    Io(io::Error),
}

impl From<Stop> for Failure {
    fn from(stop: Stop) -> Failure {
        Failure::Stopped(stop)
    }
}

pub struct Stream {
    file: HeldFile,
    /// The stream's position among all stream files.
    number: usize,
    /// Which trace it is of.
    pub trace: usize,
    /// Holds the fields of the event at hand.
    pub decoder: Decoder,
    /// Where the plan of the packet at hand is.
    plan: usize,
    /// The kind of the event at hand. Finding it again through the plans would delay the branch on its meaning.
    pub event: EventKind,
    pub time: Option<Nanos>,
    next_packet: u64,
    /// No event of the packet at hand starts here or later.
    events_end: u64,
    is_cut: bool,
    max_window_bytes: usize,
}

impl Stream {
    pub fn new(file: HeldFile, number: usize, trace: usize, max_window_bytes: usize) -> Stream {
        let (decoder, plan, event, time, next_packet, events_end, is_cut) = Default::default();
        Stream { file, number, trace, decoder, plan, event, time, next_packet, events_end, is_cut, max_window_bytes }
    }

    /// The event's time as a plain number, which is quicker to compare.
    #[inline]
    pub fn order(&self) -> i64 {
        self.time.map_or(i64::MIN, |time| time.0)
    }

    /// Decodes the next event. Gives `false` at the end.
    #[inline(always)]
    pub fn advance(
        &mut self,
        trace: &mut TracePlan,
        packets: &mut Packets,
        fragment: &mut Fragment,
    ) -> io::Result<bool> {
        loop {
            let is_in_packet = self.decoder.position < self.events_end;
            let start = if is_in_packet { self.decoder.position } else { self.next_packet };
            if start >= self.file.bytes.size * 8 {
                self.decoder.window = Vec::new();
                if self.is_cut {
                    fragment.problems.describe(&CUT, None, format!("One is {}.", self.file.name));
                }
                return Ok(false);
            }
            let clock = self.decoder.clock;
            let outcome =
                if is_in_packet { self.read_event(trace, fragment) } else { self.read_packet(trace, packets) };
            match outcome {
                Ok(()) if is_in_packet => return Ok(true),
                Ok(()) => {}
                Err(failure) => {
                    self.decoder.clock = clock;
                    self.recover(failure, start, is_in_packet, fragment)?;
                }
            }
        }
    }

    /// Widens the window to try again, or skips what cannot be read.
    #[cold]
    fn recover(&mut self, failure: Failure, start: u64, is_in_packet: bool, fragment: &mut Fragment) -> io::Result<()> {
        let decoder = &mut self.decoder;
        let is_same_start = decoder.window_start == start / 8;
        let cause = match failure {
            Failure::Io(error) => return Err(error),
            Failure::Stopped(Stop::Short) if !is_same_start || decoder.window.len() < MAX_RECORD_BYTES => {
                let most = if is_same_start { MAX_RECORD_BYTES } else { self.max_window_bytes };
                let size = (decoder.window.len() * 4).min(most).max(MIN_WINDOW_BYTES);
                (decoder.window_start, decoder.position) = (start / 8, start);
                self.events_end = if is_in_packet { self.events_end } else { 0 };
                return self.file.bytes.copy(start / 8, size, &mut decoder.window);
            }
            Failure::Stopped(Stop::Short) => "an event is larger than 64 MB".to_owned(),
            Failure::Stopped(Stop::Damaged(cause)) => cause.to_owned(),
            Failure::Undeclared(cause) => cause,
        };
        let file_end = self.file.bytes.size * 8;
        if decoder.position > file_end {
            // A stream without packet sizes may end in a few bits of padding.
            self.is_cut |= file_end - start >= 8;
        } else {
            let detail = format!("At byte {} of {}, {cause}.", start / 8, self.file.name);
            fragment.problems.describe(&DAMAGED, None, detail);
        }
        self.events_end = 0;
        self.next_packet = if is_in_packet { self.next_packet } else { file_end };
        Ok(())
    }

    fn read_packet(&mut self, trace: &mut TracePlan, packets: &mut Packets) -> Result<(), Failure> {
        let (decoder, start, file_end) = (&mut self.decoder, self.next_packet, self.file.bytes.size * 8);
        if decoder.window_start > start / 8 {
            self.file.bytes.copy(start / 8, MIN_WINDOW_BYTES, &mut decoder.window).map_err(Failure::Io)?;
            decoder.window_start = start / 8;
        }
        (decoder.position, decoder.packet_start, decoder.content_end, decoder.numbers) = (start, start, file_end, 0);
        decoder.slots.resize(trace.slots, 0);
        decoder.run(&trace.packet_header)?;
        if decoder.number(Field::Magic).is_some_and(|magic| magic != MAGIC) {
            return Err(Stop::Damaged("a packet lacks its magic number").into());
        }
        self.plan = trace.stream(decoder.number(Field::StreamClass)).map_err(Failure::Undeclared)?;
        decoder.slots.resize(trace.slots, 0);
        decoder.run(&trace.streams[self.plan].packet_context)?;
        let (total, content) = (decoder.number(Field::PacketSize), decoder.number(Field::ContentSize));
        let [total, content] =
            [total.or(content), content.or(total)].map(|size| size.map_or(file_end, |size| start.saturating_add(size)));
        if content > total || content < decoder.position || total == start {
            return Err(Stop::Damaged("a packet's sizes are impossible").into());
        }
        (self.next_packet, self.is_cut) = (total.min(file_end).next_multiple_of(8), total > file_end);
        let is_new = packets.add(trace, self.plan, self.number, decoder);
        decoder.content_end = content.min(file_end);
        // A writer that stops inside a packet can leave the zeros with which it has extended the file, as perf does.
        let written_end = if content > file_end { end_before_zeros(&self.file.bytes, start / 8) } else { Ok(file_end) };
        self.events_end = if is_new { content.min(written_end.map_err(Failure::Io)?) } else { 0 };
        Ok(())
    }

    #[inline]
    fn read_event(&mut self, trace: &mut TracePlan, fragment: &mut Fragment) -> Result<(), Failure> {
        let (start, decoder) = (self.decoder.position, &mut self.decoder);
        (decoder.numbers, decoder.texts) = (decoder.numbers & Field::OF_PACKET, 0);
        decoder.run_program(&trace.streams[self.plan].event_start)?;
        let event = trace.event(self.plan, decoder.number(Field::EventClass), fragment).map_err(Failure::Undeclared)?;
        if decoder.slots.len() < trace.slots {
            decoder.slots.resize(trace.slots, 0);
        }
        let plan = &trace.streams[self.plan];
        self.event = plan.events[event].kind;
        decoder.run_program(&plan.events[event].rest)?;
        if decoder.position == start {
            return Err(Stop::Damaged("an event has no bits").into());
        }
        if plan.known.has_timestamp {
            let time = Some(plan.time(decoder.clock).ok_or(Stop::Damaged("a time is out of range"))?);
            if time < self.time {
                fragment.problems.describe(&BACKWARDS, None, format!("One is {}.", self.file.name));
            }
            self.time = time;
        }
        Ok(())
    }
}

/// The bit at which the zeros start that end a file. Only the bytes from `first` on are looked at.
#[cold]
fn end_before_zeros(file: &Slice, first: u64) -> io::Result<u64> {
    const BLOCK_BYTES: u64 = 1 << 20;
    let (mut end, mut block) = (file.size, Vec::new());
    while end > first {
        let start = end.saturating_sub(BLOCK_BYTES).max(first);
        file.copy(start, (end - start) as usize, &mut block)?;
        if let Some(last) = block.iter().rposition(|&byte| byte != 0) {
            return Ok((start + last as u64 + 1) * 8);
        }
        end = start;
    }
    Ok(first * 8)
}
