//! The flows of track events, in their present form and their old one.

use tracedrop_trace::{Binding, FileOffset, FlowEvent, FlowPhase, Fragment, LabelId, Nanos, TrackId};

use crate::parse::protobuf::Field;

/// The fields of a track event's ids: as fixed 64-bit numbers, and as varints. The first replace the second.
const ID_FIELDS: [(FlowPhase, u64, u64); 2] = [(FlowPhase::StartOrStep, 47, 36), (FlowPhase::Terminate, 48, 42)];

/// Records the flows of the slice that an event begins, ends or is. Says whether there are any.
#[inline(never)]
pub fn of_slice(
    event: Field<'_>,
    legacy: Option<Field<'_>>,
    time: Nanos,
    file_offset: FileOffset,
    fragment: &mut Fragment,
) -> bool {
    let count = fragment.flow_events.len();
    let mut add = |id, phase| fragment.flow_event(FlowEvent { time, id, file_offset, binding: Binding::Own, phase });
    for (phase, fixed, varints) in ID_FIELDS {
        let mut has_fixed = false;
        for field in event.fields().all(fixed) {
            field.doubles().for_each(|bits| add(bits.to_bits(), phase));
            has_fixed = true;
        }
        if !has_fixed {
            event.fields().values(varints).for_each(|id| add(id, phase));
        }
    }
    if let Some(id) = legacy.and_then(|legacy| legacy.fields().value(8)) {
        match legacy.and_then(|legacy| legacy.fields().value(13)) {
            Some(1) => add(id, FlowPhase::Finish),
            Some(2) => add(id, FlowPhase::Start),
            Some(3) => add(id, FlowPhase::Step),
            _ => {}
        }
    }
    fragment.flow_events.len() > count
}

/// An old event of the phase `s`, `t` or `f`.
#[inline(never)]
pub fn of_phase(
    phase: u8,
    legacy: Field<'_>,
    label: LabelId,
    thread: TrackId,
    time: Nanos,
    file_offset: FileOffset,
) -> FlowEvent {
    let value = |number| legacy.fields().value(number);
    let binding =
        if phase == b'f' && value(12) != Some(1) { Binding::Next(thread) } else { Binding::Enclosing(thread) };
    let phase = match phase {
        b's' => FlowPhase::Start,
        b't' => FlowPhase::Step,
        _ => FlowPhase::Finish,
    };
    // Flows of different names may use the same numbers.
    let id =
        value(6).or(value(10)).or(value(11)).unwrap_or(0) ^ twox_hash::XxHash64::oneshot(label.index() as u64, b"flow");
    FlowEvent { time, id, file_offset, binding, phase }
}
