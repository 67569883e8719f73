//! Track events, in their present form and their old one.

use rustc_hash::FxHashMap;
use tracedrop_trace::{
    BeginOrEnd, BeginOrEndKind, FileOffset, Fragment, Label, LabelId, NameId, Nanos, ProblemKind, TrackId,
    UNKNOWN_RECORD,
};

use super::annotations::Annotations;
use super::clocks::{Clocks, MONOTONIC};
use super::counters::{Carrier, Counters};
use super::flows;
use super::labels::Labels;
use super::packets::DAMAGED;
use super::sequence::Sequence;
use super::track_event::Event;
use super::tracks::Tracks;
use crate::parse::protobuf::Field;

const FIRST_UNKNOWN_TYPE: u64 = 6;

pub const NO_TIME: ProblemKind = ProblemKind::skipped(
    "Events were skipped because they lack a usable time or duration, or a snapshot of their clock.",
);
pub const NO_TRACK: ProblemKind = ProblemKind::repaired(
    "missing_tracks",
    "Events are on tracks that nothing describes, so their spans count as async.",
);
const OTHER_KIND: ProblemKind = ProblemKind::unread(
    "unread_phases",
    "Track events that are no span, instant or counter, such as states and CPU samples, are not read.",
);

#[derive(Default)]
pub struct Events {
    pub tracks: Tracks,
    pub annotations: Annotations,
    counters: Counters,
    labels: Labels,
    /// The label of ends, which need no name.
    unnamed: LabelId,
    lanes: FxHashMap<u64, NameId>,
    /// The events whose tracks are not described yet.
    early: Vec<(u64, Record)>,
}

#[derive(Clone, Copy)]
struct Record {
    shape: Shape,
    label: LabelId,
    time: Nanos,
    cpu_clock: Option<Nanos>,
    file_offset: FileOffset,
    has_arguments: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    BeginOrEnd(BeginOrEndKind),
    Span(Nanos, Option<Nanos>),
    Instant,
}

/// What an event's packet says, and the state that the event changes.
pub struct PacketContext<'a> {
    pub time: Option<Nanos>,
    pub sequence: &'a mut Sequence,
    pub clocks: &'a mut Clocks,
    pub file_offset: FileOffset,
    pub fragment: &'a mut Fragment,
}

#[inline(always)]
fn as_message(event: &[u8]) -> Field<'_> {
    Field { number: 11, value: 0, bytes: Some(event) }
}

#[inline(never)]
fn old_value(legacy: Field<'_>, number: u64) -> Option<u64> {
    legacy.fields().value(number)
}

fn microseconds(value: u64) -> Option<Nanos> {
    Nanos::checked((value as i64).checked_mul(1000)?)
}

impl Events {
    pub fn new(annotations: Annotations, fragment: &mut Fragment) -> Events {
        Events { annotations, unnamed: fragment.label("", ""), ..Events::default() }
    }

    #[inline(always)]
    pub fn take(&mut self, bytes: &[u8], context: PacketContext<'_>) -> Result<(), &'static ProblemKind> {
        match Event::usual(bytes) {
            Some(event) => self.take_parsed(event, as_message(bytes), context),
            None => self.take_any(bytes, context),
        }
    }

    #[inline(never)]
    pub fn take_any(&mut self, bytes: &[u8], context: PacketContext<'_>) -> Result<(), &'static ProblemKind> {
        self.take_parsed(Event::parse(as_message(bytes)).ok_or(&DAMAGED)?, as_message(bytes), context)
    }

    #[inline(always)]
    fn take_parsed<'a>(
        &mut self,
        mut event: Event<'a>,
        message: Field<'a>,
        PacketContext { time, sequence, clocks, file_offset, fragment }: PacketContext<'_>,
    ) -> Result<(), &'static ProblemKind> {
        let time = event.old_time.map_or(time, |field| old_time(field, sequence, clocks));
        let only_extra = event.extra_value.zip(sequence.extra_counters[0].first().copied());
        let mut carrier = Carrier { time, file_offset, tracks: &self.tracks, sequence };
        // Chromium attaches its thread's CPU clock to nearly every event, and nothing else.
        let cpu_clock = match only_extra {
            Some((field, uuid)) if !event.has_other_extras => {
                self.counters.take((uuid, field.value as i64 as f64), true, &mut carrier, fragment)
            }
            None if event.extra_value.is_none() && !event.has_other_extras => None,
            _ => self.counters.take_extras(message, &mut carrier, fragment),
        };
        let time = time.ok_or(&NO_TIME)?;
        let legacy = |number| event.legacy.and_then(|old| old_value(old, number));
        let phase = legacy(2).filter(|&phase| phase != 0).map(|phase| phase as u8);
        event.name = event.name.or(event.legacy.and_then(|legacy| legacy.fields().get(1)));
        let named_end = |kind| Shape::BeginOrEnd(if event.name.is_some() { kind } else { BeginOrEndKind::End });
        // Chromium writes its marks with track 0, which means the thread there and the whole trace elsewhere.
        let uuid = event.track.filter(|&uuid| uuid != 0 || phase.is_none()).or(carrier.sequence.track);
        let shape = match (phase, event.kind) {
            (Some(b'B' | b'b' | b'S'), _) | (None, 1) => Shape::BeginOrEnd(BeginOrEndKind::Begin),
            (None, 2) => Shape::BeginOrEnd(BeginOrEndKind::End),
            (Some(b'E'), _) => named_end(BeginOrEndKind::EndOfNameOrAny),
            (Some(b'e' | b'F'), _) => named_end(BeginOrEndKind::EndOfName),
            (Some(b'X'), _) => {
                let fits = |&duration: &Nanos| duration >= Nanos::ZERO && Nanos::checked((time + duration).0).is_some();
                let duration = legacy(3).and_then(microseconds).filter(fits).ok_or(&NO_TIME)?;
                Shape::Span(duration, legacy(4).and_then(microseconds))
            }
            (Some(b'i' | b'I' | b'R' | b'n'), _) | (None, 3) => Shape::Instant,
            (None, 4) => {
                self.counters.take((uuid.unwrap_or(0), event.value), false, &mut carrier, fragment);
                clocks.note(time);
                return Ok(());
            }
            (Some(phase @ (b's' | b't' | b'f')), _) => {
                let thread = uuid.map_or(sequence.thread, |uuid| self.tracks.thread_of(uuid));
                let (thread, legacy) = thread.zip(event.legacy).ok_or(&OTHER_KIND)?;
                let label = self.labels.of(message, &event, false, sequence, file_offset, fragment);
                fragment.flow_event(flows::of_phase(phase, legacy, label, thread, time, file_offset));
                return Ok(());
            }
            (None, kind @ FIRST_UNKNOWN_TYPE..) => {
                let detail = format!("One is a track event of type {kind}.");
                fragment.problems.describe(&UNKNOWN_RECORD, file_offset, detail);
                return Ok(());
            }
            _ => return Err(&OTHER_KIND),
        };
        clocks.note(time);
        let needs_name = !matches!(shape, Shape::BeginOrEnd(BeginOrEndKind::End));
        let label = if needs_name || phase.is_some() {
            self.labels.of(message, &event, needs_name, sequence, file_offset, fragment)
        } else {
            self.unnamed
        };
        let is_kept = self.annotations.take(message, event.has_annotations, label, sequence, file_offset, fragment);
        let has_flows = (event.has_flows || event.legacy.is_some())
            && flows::of_slice(message, event.legacy, time, file_offset, fragment);
        let has_arguments = (is_kept || has_flows) && !matches!(shape, Shape::BeginOrEnd(BeginOrEndKind::Begin));
        let record = Record { shape, label, time, cpu_clock, file_offset, has_arguments };
        let is_placed = phase.zip(event.legacy).is_some_and(|old| self.put_old(record, old, uuid, fragment));
        if !is_placed {
            match (uuid.map_or(sequence.thread, |uuid| self.tracks.thread_of(uuid)), uuid.unwrap_or(0)) {
                (Some(thread), _) => put(record, thread, NameId::default(), fragment),
                (None, uuid) => self.put_off_thread(uuid, record, fragment),
            }
        }
        Ok(())
    }

    /// An event of the old form may name its own id, scope or thread. Gives `false` if it does not.
    #[inline(never)]
    fn put_old(
        &self,
        record: Record,
        (phase, old): (u8, Field<'_>),
        uuid: Option<u64>,
        fragment: &mut Fragment,
    ) -> bool {
        let legacy = |number| old_value(old, number);
        let own_pid = || self.tracks.pid(uuid.unwrap_or(0));
        let (track, lane) = if matches!(phase, b'b' | b'e' | b'n' | b'S' | b'F') {
            let Label { name, category } = fragment.labels[record.label];
            let process = legacy(10).map(|_| uuid.map(|uuid| self.tracks.pid(uuid)));
            let (id, scope) = (legacy(6).or(legacy(10)).or(legacy(11)), String::from_utf8_lossy(old.fields().bytes(7)));
            let group = if phase.is_ascii_uppercase() { name } else { category };
            let lane = fragment.names.intern(&format!("{group:?} {id:?} {scope} {process:?}"));
            (fragment.async_track(), lane)
        } else if record.shape == Shape::Instant && matches!(legacy(14), Some(1 | 2)) {
            (fragment.process(own_pid()), NameId::default())
        } else if let Some(tid) = legacy(19) {
            let pid = legacy(18).map_or_else(own_pid, |pid| fragment.names.intern(&(pid as i64).to_string()));
            let tid = fragment.names.intern(&(tid as i64).to_string());
            (fragment.thread(pid, tid), NameId::default())
        } else {
            return false;
        };
        put(record, track, lane, fragment);
        true
    }

    #[inline(never)]
    fn put_off_thread(&mut self, uuid: u64, record: Record, fragment: &mut Fragment) {
        if uuid == 0 || self.tracks.by_uuid.contains_key(&uuid) {
            self.put_on_track(uuid, record, fragment);
        } else {
            self.early.push((uuid, record));
        }
    }

    fn put_on_track(&mut self, uuid: u64, record: Record, fragment: &mut Fragment) {
        if let Some(thread) = self.tracks.thread_of(uuid) {
            return put(record, thread, NameId::default(), fragment);
        }
        let lane = *self.lanes.entry(uuid).or_insert_with(|| fragment.names.intern(&uuid.to_string()));
        put(record, fragment.async_track(), lane, fragment);
    }

    pub fn finish(mut self, fragment: &mut Fragment) {
        for (uuid, record) in std::mem::take(&mut self.early) {
            if !self.tracks.by_uuid.contains_key(&uuid) {
                fragment.problems.record(&NO_TRACK, record.file_offset);
            }
            self.put_on_track(uuid, record, fragment);
        }
        self.counters.finish(&self.tracks, fragment);
    }
}

#[inline(always)]
fn put(record: Record, track: TrackId, lane: NameId, fragment: &mut Fragment) {
    let Record { shape, label, time, cpu_clock, file_offset, has_arguments } = record;
    match shape {
        Shape::BeginOrEnd(kind) => {
            let cpu_clock = cpu_clock.filter(|_| lane == NameId::default()).into();
            fragment.edge(track, BeginOrEnd { kind, lane, label, time, cpu_clock, file_offset, has_arguments });
        }
        Shape::Span(duration, cpu) => fragment.span(track, label, time, duration, cpu, file_offset),
        Shape::Instant => fragment.instant(track, label, time, file_offset),
    }
}

#[inline(never)]
fn old_time(field: Field<'_>, sequence: &mut Sequence, clocks: &mut Clocks) -> Option<Nanos> {
    let mut time = field.value as i64;
    if field.number == 1 {
        time = *sequence.microseconds.insert(sequence.microseconds?.checked_add(time)?);
    }
    clocks.time(sequence.number, Some(MONOTONIC), microseconds(time as u64)?.0 as u64)
}
