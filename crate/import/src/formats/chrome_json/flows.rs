//! Flow events, in both of their forms.

use tracedrop_trace::{Binding, FileOffset, FlowEvent, FlowPhase, Nanos, TrackId};
use twox_hash::XxHash64;

use super::event::{Event, Field, Fields};
use crate::parse::json::{Kind, Value};

/// The kinds of flow event, as the numbers that a parsed chunk holds.
const START: u32 = 0;
const STEP: u32 = 1;
const FINISH: u32 = 2;
const FINISH_AT_NEXT_SPAN: u32 = 3;

/// PyTorch repeats each launch as a flow, and often leaves out the flow's start.
pub fn repeats_a_launch<'a>(event: &impl Fields<'a>) -> bool {
    matches!(event.get(Field::Cat).bytes, b"ac2g" | b"async_cpu_to_gpu")
}

/// Ids are any text, and only their equality matters.
fn id_of(parts: &[Value<'_>]) -> u64 {
    parts.iter().fold(parts.len() as u64, |seed, part| XxHash64::oneshot(seed, &part.text()))
}

/// An event of the phase `s`, `t` or `f`.
#[derive(Clone, Copy)]
pub enum Flow {
    Event { kind: u32, id: u64, thread: TrackId, time: Nanos },
    RepeatedLaunch,
}

#[inline(always)]
pub fn is_flow<'a>(event: &impl Fields<'a>) -> bool {
    matches!(event.phase(), Some(b's' | b't' | b'f'))
}

/// `ids` holds the event's id, and the process that the id is local to.
pub fn of_phase<'a>(event: &impl Fields<'a>, ids: (Value<'_>, Value<'_>), thread: TrackId, time: Nanos) -> Flow {
    let kind = match event.phase() {
        Some(b's') => START,
        Some(b't') => STEP,
        _ if event.get(Field::Bp).bytes == b"e" => FINISH,
        _ => FINISH_AT_NEXT_SPAN,
    };
    Flow::Event { kind, id: id_of(&[event.get(Field::Cat), event.get(Field::Name), ids.0, ids.1]), thread, time }
}

impl Flow {
    pub fn row(self, file_offset: FileOffset) -> Option<FlowEvent> {
        let Flow::Event { kind, id, thread, time } = self else { return None };
        let (phase, binding) = match kind {
            START => (FlowPhase::Start, Binding::Enclosing(thread)),
            STEP => (FlowPhase::Step, Binding::Enclosing(thread)),
            FINISH => (FlowPhase::Finish, Binding::Enclosing(thread)),
            _ => (FlowPhase::Finish, Binding::Next(thread)),
        };
        Some(FlowEvent { time, id, file_offset, binding, phase })
    }
}

/// The flow of a span that has a `bind_id`.
pub fn of_span(event: &Event<'_>, time: Nanos, file_offset: FileOffset) -> Option<FlowEvent> {
    let whole = Value { kind: Kind::Container, bytes: event.text() };
    let phase = match ["flow_in", "flow_out"].map(|key| whole.member(key).bytes == b"true") {
        [false, false] => return None,
        [false, true] => FlowPhase::Start,
        [true, true] => FlowPhase::Step,
        [true, false] => FlowPhase::Finish,
    };
    Some(FlowEvent { time, id: id_of(&[event.get(Field::BindId)]), file_offset, binding: Binding::Own, phase })
}
