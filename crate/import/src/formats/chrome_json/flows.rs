//! Flow events, in both of their forms.

use std::hash::Hasher;

use tracedrop_trace::{Binding, FileOffset, FlowEvent, FlowPhase, Nanos, TrackId};
use twox_hash::XxHash64;

use super::event::{Event, Field, Fields};
use crate::parse::json::{Kind, Value};

/// PyTorch repeats each launch as a flow, and often leaves out the flow's start.
pub fn repeats_a_launch(event: &Event<'_>) -> bool {
    matches!(event.get(Field::Cat).bytes, b"ac2g" | b"async_cpu_to_gpu")
}

/// Ids are any text, and only their equality matters.
fn id_of(parts: &[Value<'_>]) -> u64 {
    let mut hasher = XxHash64::with_seed(parts.len() as u64);
    for part in parts {
        hasher.write(&part.text());
        hasher.write_u8(0);
    }
    hasher.finish()
}

/// An event of the phase `s`, `t` or `f`. `ids` holds its id, and the process that the id is local to.
pub fn of_phase(
    event: &Event<'_>,
    ids: (Value<'_>, Value<'_>),
    thread: TrackId,
    time: Nanos,
    file_offset: FileOffset,
) -> FlowEvent {
    let (phase, binding) = match event.get(Field::Ph).bytes {
        b"s" => (FlowPhase::Start, Binding::Enclosing(thread)),
        b"t" => (FlowPhase::Step, Binding::Enclosing(thread)),
        _ if event.get(Field::Bp).bytes == b"e" => (FlowPhase::Finish, Binding::Enclosing(thread)),
        _ => (FlowPhase::Finish, Binding::Next(thread)),
    };
    let id = id_of(&[event.get(Field::Cat), event.get(Field::Name), ids.0, ids.1]);
    FlowEvent { time, id, file_offset, binding, phase }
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
