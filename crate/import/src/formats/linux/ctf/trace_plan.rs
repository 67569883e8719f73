//! One trace's steps. Kernels declare over a thousand events, so each is compiled when it first occurs.

use tracedrop_trace::{Fragment, NameId, Nanos};

use super::compiler::{Compiler, KnownFields, Step};
use super::dotnet::RuntimeEvent;
use super::fixed_layout::Program;
use super::kernel::Meaning;
use super::metadata::{Clock, Metadata, Parsed, Scope};
use super::wanted_fields::Field;
use crate::parse::id_map::IdMap;

pub struct TracePlan {
    pub metadata: Metadata,
    pub packet_header: Vec<Step>,
    pub streams: Vec<StreamPlan>,
    /// The most slots that any steps so far use.
    pub slots: usize,
    known: KnownFields,
    spent: usize,
    /// Up to LTTng 2.5, `sys_read` is an entry and this event is every exit.
    has_old_names: bool,
}

pub struct StreamPlan {
    pub id: u64,
    pub packet_context: Vec<Step>,
    /// The header and the common context.
    pub event_start: Program,
    pub events: Vec<EventPlan>,
    pub known: KnownFields,
    clock: Clock,
    /// When the clock reads 0, if it counts nanoseconds.
    zero: Option<i64>,
    indices: IdMap<usize>,
}

#[derive(Clone, Copy, Default)]
pub struct EventKind {
    pub name: NameId,
    pub meaning: Meaning,
    pub runtime_event: Option<RuntimeEvent>,
}

pub struct EventPlan {
    pub kind: EventKind,
    /// The event's own context and its payload.
    pub rest: Program,
}

impl TracePlan {
    pub fn new(metadata: Metadata) -> Parsed<TracePlan> {
        let (mut known, mut spent) = (KnownFields::default(), 0);
        let mut compiler = Compiler { metadata: &metadata, known: &mut known, spent: &mut spent, wanted: &|_| None };
        let packet_header = compiler.compile(&[(Scope::PacketHeader, &metadata.packet_header)])?;
        let (slots, has_old_names) = (Field::COUNT + known.extra_slots, metadata.declares("exit_syscall"));
        Ok(TracePlan { metadata, packet_header, streams: Vec::new(), slots, known, spent, has_old_names })
    }

    /// Where the plan of a stream class is. A packet that names none is of the only one.
    pub fn stream(&mut self, id: Option<u64>) -> Parsed<usize> {
        let metadata = &self.metadata;
        let id = id.or_else(|| metadata.streams.keys().copied().min()).unwrap_or(0);
        if let Some(index) = self.streams.iter().position(|plan| plan.id == id) {
            return Ok(index);
        }
        let class = metadata.streams.get(&id).ok_or_else(|| format!("the metadata has no stream {id}"))?;
        let mut known = self.known.clone();
        let mut compiler = Compiler { metadata, known: &mut known, spent: &mut self.spent, wanted: &|_| None };
        let packet_context = compiler.compile(&[(Scope::PacketContext, &class.packet_context)])?;
        let event_start = compiler
            .compile(&[(Scope::EventHeader, &class.event_header), (Scope::CommonContext, &class.event_context)])?
            .into();
        let named = class.clock.as_ref().or(known.clock.as_ref()).and_then(|name| metadata.clocks.get(name));
        let only = metadata.clocks.values().next().filter(|_| metadata.clocks.len() == 1);
        let clock = named.or(only).copied().unwrap_or_default();
        let zero = nanoseconds(clock, 0).filter(|_| clock.frequency == 1_000_000_000);
        self.slots = self.slots.max(Field::COUNT + known.extra_slots);
        let (events, indices) = Default::default();
        self.streams.push(StreamPlan { id, packet_context, event_start, events, known, clock, zero, indices });
        Ok(self.streams.len() - 1)
    }

    /// Where the plan of an event class is, among those of its stream.
    #[inline]
    pub fn event(&mut self, stream: usize, id: Option<u64>, fragment: &mut Fragment) -> Parsed<usize> {
        match self.streams[stream].indices.get(id.unwrap_or(0)) {
            Some(index) => Ok(index),
            None => self.compile_event(stream, id, fragment),
        }
    }

    #[cold]
    fn compile_event(&mut self, stream: usize, id: Option<u64>, fragment: &mut Fragment) -> Parsed<usize> {
        let (metadata, plan) = (&self.metadata, &mut self.streams[stream]);
        let only = || metadata.events.keys().filter(|(stream, _)| *stream == plan.id).map(|&(_, id)| id).min();
        let declared = id.or_else(only).unwrap_or(0);
        let class = metadata
            .events
            .get(&(plan.id, declared))
            .ok_or_else(|| format!("the metadata has no event {declared}, so the metadata may be cut short"))?;
        let (meaning, mut known) = (Meaning::of(&class.name, self.has_old_names, fragment), plan.known.clone());
        let runtime_event = RuntimeEvent::of(&class.name);
        let wanted = &|name: &str| runtime_event.map_or_else(|| meaning.wants(name), |event| event.wants(name));
        let mut compiler = Compiler { metadata, known: &mut known, spent: &mut self.spent, wanted };
        let rest =
            compiler.compile(&[(Scope::SpecificContext, &class.context), (Scope::Payload, &class.payload)])?.into();
        self.slots = self.slots.max(Field::COUNT + known.extra_slots);
        plan.indices.insert(id.unwrap_or(0), plan.events.len());
        let kind = EventKind { name: fragment.names.intern(&class.name), meaning, runtime_event };
        plan.events.push(EventPlan { kind, rest });
        Ok(plan.events.len() - 1)
    }
}

impl StreamPlan {
    /// `None` if it is past the range of times.
    #[inline]
    pub fn time(&self, cycles: u64) -> Option<Nanos> {
        Nanos::checked(
            self.zero.map_or_else(|| nanoseconds(self.clock, cycles), |zero| zero.checked_add_unsigned(cycles))?,
        )
    }
}

fn nanoseconds(Clock { frequency, offset_seconds, offset_cycles }: Clock, cycles: u64) -> Option<i64> {
    const SECOND: i128 = 1_000_000_000;
    (offset_seconds * SECOND + ((offset_cycles + i128::from(cycles)) * SECOND).div_euclid(frequency)).try_into().ok()
}
