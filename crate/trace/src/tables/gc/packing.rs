//! How events, phases and readings are packed. A log of 200 MB may hold six million of them.

use crate::{
    Fields, Gauge, GcActivity, GcEvent, GcLabel, GcMode, GcPhase, GcReading, Heap, NameId, Nanos, OptionalI64, Packable,
};

/// The position of an event's start among its fields.
pub const START_FIELD: usize = 5;

/// Amounts are stored this much larger, so that 0 can stand for none. Sizes are often whole mebibytes, whose low bits
/// then still agree.
const AMOUNT_OFFSET: i64 = 1 << 20;

#[inline(always)]
fn amount_field(amount: OptionalI64) -> i64 {
    amount.get().map_or(0, |amount| amount.wrapping_add(AMOUNT_OFFSET))
}

#[inline(always)]
fn amount(field: i64) -> OptionalI64 {
    field.wrapping_sub(AMOUNT_OFFSET).max(-1).into()
}

#[inline(always)]
fn mode_field(mode: Option<GcMode>) -> i64 {
    mode.map_or(4, |mode| mode as i64)
}

#[inline(always)]
fn mode(field: i64) -> Option<GcMode> {
    match field {
        0 => Some(GcMode::Young),
        1 => Some(GcMode::Mixed),
        2 => Some(GcMode::Tenured),
        3 => Some(GcMode::Full),
        _ => None,
    }
}

impl Packable<11> for GcEvent {
    #[inline(always)]
    fn to_fields(self) -> [i64; 11] {
        let GcEvent { activity, number, label, start, duration, cpu, heap } = self;
        [
            activity as i64 | mode_field(label.mode) << 3,
            number.into(),
            label.name.0.into(),
            label.kind.0.into(),
            label.cause.0.into(),
            start.0,
            duration.0,
            amount_field(cpu),
            amount_field(heap.before),
            amount_field(heap.after),
            amount_field(heap.capacity),
        ]
    }

    #[inline(always)]
    fn from_fields(fields: Fields<'_, 11>) -> GcEvent {
        let activity = match fields.get(0) & 7 {
            0 => GcActivity::Pause,
            1 => GcActivity::Cycle,
            2 => GcActivity::Concurrent,
            3 => GcActivity::Stall,
            _ => GcActivity::Safepoint,
        };
        let name = |position| NameId(fields.get(position) as u32);
        GcEvent {
            activity,
            number: fields.get(1) as u32,
            label: GcLabel { name: name(2), kind: name(3), cause: name(4), mode: mode(fields.get(0) >> 3) },
            start: Nanos(fields.get(START_FIELD)),
            duration: Nanos(fields.get(6)),
            cpu: amount(fields.get(7)),
            heap: Heap {
                before: amount(fields.get(8)),
                after: amount(fields.get(9)),
                capacity: amount(fields.get(10)),
            },
        }
    }

    /// A pause becomes a span and a duration to rank. A size becomes a point in the search for a leak.
    #[inline(always)]
    fn later_bytes(self) -> usize {
        40 * usize::from(self.activity == GcActivity::Pause) + 20 * usize::from(self.heap.after.get().is_some())
    }
}

impl Packable<6> for GcPhase {
    #[inline(always)]
    fn to_fields(self) -> [i64; 6] {
        let GcPhase { event, number, path, mode, elapsed_ms, cpu_ms } = self;
        let (elapsed, cpu) = (elapsed_ms.to_bits() as i64, cpu_ms.to_bits() as i64);
        [event.map_or(0, |event| i64::from(event) + 1), number.into(), path.0.into(), mode_field(mode), elapsed, cpu]
    }

    #[inline(always)]
    fn from_fields(fields: Fields<'_, 6>) -> GcPhase {
        GcPhase {
            event: u32::try_from(fields.get(0) - 1).ok(),
            number: fields.get(1) as u32,
            path: NameId(fields.get(2) as u32),
            mode: mode(fields.get(3)),
            elapsed_ms: f64::from_bits(fields.get(4) as u64),
            cpu_ms: f64::from_bits(fields.get(5) as u64),
        }
    }
}

impl Packable<3> for GcReading {
    #[inline(always)]
    fn to_fields(self) -> [i64; 3] {
        [self.event.into(), self.gauge as i64, self.value]
    }

    #[inline(always)]
    fn from_fields(fields: Fields<'_, 3>) -> GcReading {
        let gauge = Gauge::ALL.get(fields.get(1) as usize).copied().unwrap_or(Gauge::Young);
        GcReading { event: fields.get(0) as u32, gauge, value: fields.get(2) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn round_trip<T: Packable<N> + std::fmt::Debug, const N: usize>(row: T) {
        let mut column = crate::PackedColumn::default();
        column.push(row);
        assert_eq!(format!("{:?}", column.get(0)), format!("{row:?}"));
    }

    #[test]
    fn every_kind_of_row_comes_back_as_it_was() {
        use GcActivity::*;
        use GcMode::*;
        let modes = [None, Some(Young), Some(Mixed), Some(Tenured), Some(Full)];
        for (activity, mode) in itertools::iproduct!([Pause, Cycle, Concurrent, Stall, Safepoint], modes) {
            let label = GcLabel { name: NameId(1), kind: NameId(2), cause: NameId(u32::MAX), mode };
            let event = GcEvent::new(activity, u32::MAX, label, Nanos(-4), Nanos(5));
            round_trip(event);
            round_trip(GcEvent {
                cpu: 0.into(),
                heap: Heap { before: 7.into(), after: 8.into(), capacity: i64::MAX.into() },
                ..event
            });
            let phase = GcPhase { event: None, number: 3, path: NameId(4), mode, elapsed_ms: 0.1, cpu_ms: f64::NAN };
            round_trip(phase);
            round_trip(GcPhase { event: Some(u32::MAX), cpu_ms: 2.5, ..phase });
        }
        for gauge in Gauge::ALL {
            round_trip(GcReading { event: 9, gauge, value: -3 });
        }
    }
}
