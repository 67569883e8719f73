//! Windows' event trace logs: a run of buffers, each with the records of one processor.

use rustc_hash::FxHashMap;
use tracedrop_trace::{Fragment, LOST_EVENTS, NameId, ProblemKind};

use super::etl_kernel::Kernel;
use super::events::{PRIVATE_PROVIDER, ProcessKey, Processes, RUNTIME_PROVIDER, gc_event_id};
use super::{DAMAGED, Ticks, gc_run, unknown_layout, xpress};
use crate::ImportError;
use crate::format::Format;
use crate::parse::binary::{Bytes, Framed, RecordReader, Records};

pub const FORMAT: Format = Format {
    id: "etl",
    title: "Windows ETL",
    starts: |start| matches!(start.bytes.get(74..80), Some([1 | 2, 0xc0, _, _, 0, 0])),
    importer: |input| {
        let mut fragment = Fragment::new(input.source, FORMAT.id);
        fragment.source.has_unique_thread_ids = true;
        Box::new(Records::new(Reader { fragment, ..Reader::default() }))
    },
};

const BUFFER_HEADER_BYTES: usize = 72;
const MAX_BUFFER_BYTES: usize = 16 << 20;
const CIRCULAR_MODE: u32 = 2;
const EPOCH_IN_FILE_TIME: i64 = 116_444_736_000_000_000;

const LOST_BUFFERS: ProblemKind = ProblemKind::lost(
    "lost_buffers",
    "dropped buffers",
    "Windows dropped whole buffers of events, so counts and totals are too low. Record with larger buffers.",
);

/// What a record is counted as.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Kernel { group: u8, opcode: u8 },
    Event([u8; 16], u16),
    Classic([u8; 16], u8),
    Other,
}

#[derive(Default)]
struct Reader {
    fragment: Fragment,
    ticks: Option<Ticks>,
    /// Each kind's name, and its id as a GC event.
    kinds: FxHashMap<Kind, (NameId, Option<u16>)>,
    last_kind: Option<(Kind, (NameId, Option<u16>))>,
    processes: Processes,
    kernel: Kernel,
    unpacked: Vec<u8>,
    /// How many more buffers the file header promises.
    missing_buffers: u32,
}

fn provider_name(guid: [u8; 16]) -> String {
    let hex = |indices: &[usize]| indices.iter().map(|&at| format!("{:02x}", guid[at])).collect::<String>();
    let text = [&[3, 2, 1, 0][..], &[5, 4], &[7, 6], &[8, 9], &[10, 11, 12, 13, 14, 15]].map(hex).join("-");
    match text.as_str() {
        "e13c0d23-ccbc-4e12-931b-d9cc2eee27e4" => RUNTIME_PROVIDER.to_owned(),
        "763fd754-7086-4dfe-95eb-c01a46faf4ca" => PRIVATE_PROVIDER.to_owned(),
        _ => text,
    }
}

impl Reader {
    fn read_records(&mut self, mut rest: Bytes<'_>, cpu: u16) -> Option<()> {
        while let Some(&[a, b, header_kind, marker, c, d, opcode, group]) =
            rest.0.first_chunk().filter(|it| it[..4] != [0xff; 4])
        {
            let (kind, header_bytes, time_at) = match (marker, header_kind) {
                (0xc0, 1 | 2) => (Kind::Kernel { group, opcode }, 32, 16),
                (0xc0, 3 | 4) => (Kind::Kernel { group, opcode }, 24, 16),
                (0xc0, 16 | 17) => (Kind::Kernel { group, opcode }, 16, 8),
                (0xc0, 18 | 19) => (Kind::Event(rest.at(24).array()?, rest.at(40).u16()?), 80, 16),
                (0xc0, 10 | 20) => (Kind::Classic(rest.at(24).array()?, c), 48, 16),
                (0xc0, 11 | 21) => (Kind::Classic(rest.at(24).array()?, c), 72, 16),
                _ => (Kind::Other, 8, 0),
            };
            let size =
                usize::from(u16::from_le_bytes(if matches!(kind, Kind::Kernel { .. }) { [c, d] } else { [a, b] }));
            let (record, payload) = (rest, Bytes(rest.0.get(header_bytes..size)?));
            rest = rest.at(size.next_multiple_of(8));
            let pointer_bytes = if matches!(header_kind, 1 | 3 | 16) { 4 } else { 8 };
            if self.ticks.is_none() {
                self.read_file_header(payload, record.at(time_at).u64()?, pointer_bytes)?;
            }
            let (time, (name, gc_event)) =
                (self.ticks?.time(record.at(time_at).u64()?).filter(|_| time_at > 0), self.look_up(kind));
            self.fragment.source.events += 1;
            self.fragment.event(name, time);
            let outcome = match (kind, gc_event, time) {
                (Kind::Kernel { group, opcode }, _, Some(time)) => {
                    self.kernel.add([group, opcode], u16::from_le_bytes([a, b]), payload, pointer_bytes, time, cpu)
                }
                (_, Some(id), Some(time)) => {
                    let payload = if c & 1 == 0 { payload } else { past_extensions(payload)? };
                    let process = self.processes.entry(ProcessKey::of(record.at(12).u32()?.into())).or_default();
                    process.add(id, payload, time, record.at(8).u32()?.into())
                }
                (_, Some(_), None) => None,
                // Every other record is counted by name, and has no further use.
                _ => Some(()),
            };
            if outcome.is_none() {
                unknown_layout(name, &mut self.fragment);
            }
        }
        Some(())
    }

    fn read_file_header(&mut self, payload: Bytes<'_>, zero: u64, pointer_bytes: usize) -> Option<()> {
        let late = |offset: usize| payload.at(offset + 2 * pointer_bytes - 16);
        let frequency = match late(272).u32()? {
            2 => 10_000_000,
            3 => u64::from(payload.at(52).u32()?) * 1_000_000,
            _ => late(256).u64()?,
        };
        let wall_time =
            (late(264).u64()? as i64).checked_sub(EPOCH_IN_FILE_TIME).and_then(|time| time.checked_mul(100));
        // System time counts from 1601, which is past the range of times.
        self.ticks = Some(match Ticks::start(zero, frequency, wall_time, &mut self.fragment) {
            Some(ticks) => ticks,
            None => Ticks { zero, ..Ticks::start(0, frequency, wall_time, &mut self.fragment)? },
        });
        // A circular file holds fewer buffers than were written.
        if payload.at(32).u32()? & CIRCULAR_MODE == 0 {
            self.missing_buffers = payload.at(36).u32()?;
        }
        for (kind, count) in [(LOST_EVENTS, payload.at(48).u32()?), (LOST_BUFFERS, late(276).u32()?)] {
            self.fragment.problems.record_many(&kind, count.into(), None);
        }
        Some(())
    }

    #[inline]
    fn look_up(&mut self, kind: Kind) -> (NameId, Option<u16>) {
        if let Some((_, found)) = self.last_kind.filter(|(last, _)| *last == kind) {
            return found;
        }
        let found = *self.kinds.entry(kind).or_insert_with(|| {
            let (name, gc_event) = match kind {
                Kind::Kernel { group, opcode } => (format!("kernel:{group}/{opcode}"), None),
                Kind::Event(guid, id) => {
                    (format!("{}/{id}", provider_name(guid)), gc_event_id(&provider_name(guid), id.into()))
                }
                Kind::Classic(guid, opcode) => (format!("classic:{}/{opcode}", provider_name(guid)), None),
                Kind::Other => ("other".to_owned(), None),
            };
            (self.fragment.names.intern(&name), gc_event)
        });
        self.last_kind.insert((kind, found)).1
    }
}

fn past_extensions(mut payload: Bytes<'_>) -> Option<Bytes<'_>> {
    loop {
        let item = payload.take(payload.at(0).u16()?.into())?;
        if item.at(4).u16()? & 1 == 0 {
            return Some(payload);
        }
    }
}

impl RecordReader for Reader {
    const CUT: ProblemKind = ProblemKind::truncated(
        "The ETL file is cut short. Each buffer holds one processor's events, so events may be missing at any \
         time. Stop the recording before you copy the file, or copy the file again.",
    );

    fn read(&mut self, bytes: Bytes<'_>, offset: u64) -> Framed {
        let header = Bytes(bytes.0.get(..BUFFER_HEADER_BYTES).unwrap_or_default());
        let (Some(size), Some(cpu), Some(filled), Some(flags)) =
            (header.at(0).u32(), header.at(40).u16(), header.at(48).u32(), header.at(52).u16())
        else {
            return Framed::Needs(BUFFER_HEADER_BYTES as u64);
        };
        let (size, filled) = (size as usize, filled as usize);
        if !(BUFFER_HEADER_BYTES..=MAX_BUFFER_BYTES).contains(&size) {
            // A file that was made at its full size ends in zeros.
            return if size == 0 && filled == 0 { Framed::Last(0) } else { Framed::Broken };
        }
        let Some(buffer) = bytes.0.get(BUFFER_HEADER_BYTES..size) else { return Framed::Needs(size as u64) };
        let length = filled.min(MAX_BUFFER_BYTES).saturating_sub(BUFFER_HEADER_BYTES);
        let outcome = if flags & 0x40 == 0 {
            self.read_records(Bytes(&buffer[..length.min(buffer.len())]), cpu)
        } else {
            let mut unpacked = std::mem::take(&mut self.unpacked);
            unpacked.clear();
            let outcome =
                xpress::decompress(Bytes(buffer), length, &mut unpacked).and(self.read_records(Bytes(&unpacked), cpu));
            self.unpacked = unpacked;
            outcome
        };
        outcome.unwrap_or_else(|| self.fragment.problems.record(&DAMAGED, self.fragment.file_offset(offset)));
        self.missing_buffers = self.missing_buffers.saturating_sub(1);
        Framed::Read(size)
    }

    fn expects_more(&self) -> bool {
        self.missing_buffers > 0
    }

    fn finish(self) -> Result<Vec<Fragment>, ImportError> {
        let Reader { mut fragment, mut processes, kernel, .. } = self;
        kernel.finish(&mut processes, &mut fragment);
        gc_run::record_all(processes, &mut fragment);
        Ok(vec![fragment])
    }
}
