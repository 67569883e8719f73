//! Begins and ends. All of them are held until they are paired, so they are packed.

use crate::{FileOffset, LabelId, NameId, Nanos, OptionalI64, Packable, PackedColumn};

pub type Edges = PackedColumn<BeginOrEnd, 6>;

/// The begin or the end of a span, also called an edge.
#[derive(Clone, Copy, Debug)]
pub struct BeginOrEnd {
    /// Whether it is a begin or an end, and what an end may close.
    pub kind: BeginOrEndKind,
    /// Edges pair only within one lane of their track, such as an async id. Empty for a thread's own stack.
    pub lane: NameId,
    /// The span's label, or the name that an end asks for.
    pub label: LabelId,
    /// When the span began or ended.
    pub time: Nanos,
    /// The thread's CPU clock, where recorded.
    pub cpu_clock: OptionalI64,
    /// Where its record starts in the file.
    pub file_offset: FileOffset,
    /// Whether this is an end with kept arguments or with flows, which then go to its begin.
    pub has_arguments: bool,
}

/// What a [`BeginOrEnd`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BeginOrEndKind {
    /// Opens a span.
    Begin,
    /// Closes the innermost open span.
    End,
    /// Closes the innermost open span of its name, and nothing if there is none.
    EndOfName,
    /// Closes the innermost open span of its name, or else the innermost of all.
    EndOfNameOrAny,
}

impl Packable<6> for BeginOrEnd {
    #[inline(always)]
    fn to_fields(self) -> [i64; 6] {
        let BeginOrEnd { kind, lane, label, time, cpu_clock, file_offset, has_arguments } = self;
        let (flags, cpu_clock) = (kind as i64 | i64::from(has_arguments) << 2, cpu_clock.get().unwrap_or(-1));
        [flags, lane.0.into(), label.0.into(), time.0, cpu_clock, file_offset.0 as i64]
    }

    #[inline(always)]
    fn from_fields(field: impl Fn(usize) -> i64) -> BeginOrEnd {
        use BeginOrEndKind::*;
        BeginOrEnd {
            kind: match field(0) & 3 {
                0 => Begin,
                1 => End,
                2 => EndOfName,
                _ => EndOfNameOrAny,
            },
            has_arguments: field(0) & 4 != 0,
            lane: NameId(field(1) as u32),
            label: LabelId(field(2) as u32),
            time: Nanos(field(3)),
            cpu_clock: field(4).into(),
            file_offset: FileOffset(field(5) as u64),
        }
    }
}
