//! The .NET runtime's GC events as LTTng records them, such as `DotNETRuntime:GCStart_V2`.
//!
//! An event with up to nine scalar fields has them by name. Any other has only `__data__`, which holds the payload as
//! ETW and EventPipe lay it out. Named fields are put back into that layout, so that one reader serves all three.

use tracedrop_trace::{Fragment, NameId, Nanos, ProblemKind};

use super::decoder::Decoder;
use super::metadata::Metadata;
use super::wanted_fields::Field;
use crate::formats::dotnet::events::{JOIN, ProcessKey, Processes};
use crate::formats::dotnet::{gc_run, unknown_layout};
use crate::parse::binary::Bytes;

const WORDS: [Field; 4] = [Field::FirstWord, Field::SecondWord, Field::ThirdWord, Field::FourthWord];

/// A field's name, and its offset in the payload.
type Word = (&'static str, usize);

/// Each event's name without its version, its id, and the fields that are needed.
const GC_EVENTS: [(&str, u16, &[Word]); 10] = [
    ("GCStart", 1, &[("Count", 0), ("Depth", 4), ("Reason", 8), ("Type", 12)]),
    ("GCEnd", 2, &[("Count", 0)]),
    ("GCRestartEEEnd", 3, &[]),
    ("GCHeapStats", 4, &[]),
    ("GCSuspendEEEnd", 8, &[]),
    ("GCSuspendEEBegin", 9, &[("Reason", 0)]),
    ("GCDynamicEvent", 39, &[]),
    ("GCMarkWithType", 202, &[("HeapNum", 0), ("Type", 6)]),
    ("GCJoin", JOIN, &[("Heap", 0), ("JoinTime", 4), ("JoinType", 8), ("JoinID", 14)]),
    ("GCGlobalHeapHistory", 205, &[("NumHeaps", 8), ("GlobalMechanisms", 24)]),
];

const JOINS_WITHOUT_THREADS: ProblemKind = ProblemKind::unread(
    "unread_joins",
    "Join events have no thread id, and were not read. Record again after `lttng add-context -u -t vpid -t vtid`.",
);

#[derive(Clone, Copy)]
pub struct RuntimeEvent {
    /// `None` for an event that only helps to name its process.
    gc_event: Option<u16>,
    words: &'static [Word],
}

impl RuntimeEvent {
    pub fn of(name: &str) -> Option<RuntimeEvent> {
        let versioned = name.strip_prefix("DotNETRuntime:")?;
        let name = versioned.split_once("_V").map_or(versioned, |(name, _)| name);
        let known = GC_EVENTS.iter().find(|&&(known, ..)| known == name);
        Some(RuntimeEvent { gc_event: known.map(|&(_, id, _)| id), words: known.map_or(&[], |&(.., words)| words) })
    }

    /// What the payload's field of this name is kept as.
    pub fn wants(self, name: &str) -> Option<Field> {
        if name == "__data__" {
            return self.gc_event.map(|_| Field::Packed);
        }
        self.words.iter().zip(WORDS).find(|((known, _), _)| *known == name).map(|(_, field)| field)
    }

    fn payload<'a>(self, event: &'a Decoder, buffer: &'a mut [u8; 28]) -> Option<Bytes<'a>> {
        if !event.bytes(Field::Packed).is_empty() {
            return Some(Bytes(event.bytes(Field::Packed)));
        }
        let mut length = 0;
        for (&(_, offset), field) in self.words.iter().zip(WORDS) {
            length = offset + 4;
            buffer[offset..length].copy_from_slice(&(event.number(field)? as u32).to_le_bytes());
        }
        Some(Bytes(&buffer[..length]))
    }
}

/// The .NET processes of one machine.
#[derive(Default)]
pub struct Runtimes(Processes);

impl Runtimes {
    pub fn take(
        &mut self,
        (kind, name): (RuntimeEvent, NameId),
        event: &Decoder,
        time: Option<Nanos>,
        metadata: &Metadata,
        fragment: &mut Fragment,
    ) {
        // A trace with buffers per process states the process once, in its metadata.
        let stated = |key: &str| metadata.environment.get(key);
        let pid = event.number(Field::VirtualPid).or_else(|| stated("vpid")?.parse().ok());
        let tid = event.number(Field::VirtualTid);
        let process = self.0.entry(ProcessKey { pid, namespace: event.number(Field::PidNamespace) }).or_default();
        if process.name.is_empty() {
            // The context `procname` is the thread's name, and the runtime names its own threads.
            let of_main_thread = if tid == pid { event.text(Field::ProcessName) } else { &[] };
            process.name = stated("procname").cloned().unwrap_or_else(|| Bytes(of_main_thread).text());
        }
        let Some(id) = kind.gc_event else { return };
        if id == JOIN && tid.is_none() {
            return fragment.problems.record(&JOINS_WITHOUT_THREADS, None);
        }
        let mut buffer = [0; _];
        let payload = kind.payload(event, &mut buffer).zip(time);
        if payload.and_then(|(payload, time)| process.add(id, payload, time, tid.unwrap_or(0))).is_none() {
            unknown_layout(name, fragment);
        }
    }

    pub fn finish(self, fragment: &mut Fragment) {
        if !self.0.is_empty() {
            gc_run::record_all(self.0, fragment);
        }
    }
}
