//! Pairs begins with ends, in constant time per edge however many spans are open.

use crate::storage::span_rows::{SpanRow, cpu_row, sorted_blocks};
use crate::{BeginOrEnd, BeginOrEndKind, Column, FileOffset, Labels, Nanos, OptionalI64, ProblemKind, Problems};

/// An end has no begin. Formats that pair by rules of their own report this problem too.
pub const UNMATCHED_END: ProblemKind = ProblemKind::repaired(
    "unmatched_end",
    "Ends without a begin were dropped. Their spans began before the recording did, or were overwritten.",
);

const END_NAME_MISMATCH: ProblemKind = ProblemKind::repaired(
    "end_name_mismatch",
    "Ends named no open span, so each closed the innermost span of its thread.",
);

pub struct Pairer {
    /// The lane's spans in the order of their begins, which is nearly the order in which they nest.
    spans: Column<SpanRow>,
    /// Outermost first. A span that was closed out of turn leaves a `None` until those above it are closed.
    stack: Vec<Option<OpenSpan>>,
    /// For each name, where on the stack its innermost open span is.
    innermost: Vec<Option<u32>>,
    begins_by_end: Vec<(FileOffset, FileOffset)>,
}

#[derive(Clone, Copy)]
struct OpenSpan {
    row: usize,
    cpu_clock: OptionalI64,
    outer_of_name: Option<u32>,
}

impl Pairer {
    pub fn new(name_count: usize) -> Pairer {
        let (spans, stack, begins_by_end) = Default::default();
        Pairer { spans, stack, innermost: vec![None; name_count], begins_by_end }
    }

    /// Takes the next edge of a lane.
    #[inline(always)]
    pub fn add(&mut self, edge: BeginOrEnd, labels: &Labels, cpu_times: &mut Column<Nanos>, problems: &mut Problems) {
        let BeginOrEnd { label, time, cpu_clock, file_offset, .. } = edge;
        let of_name = &mut self.innermost[labels[label].name.index()];
        let top = self.stack.len().checked_sub(1);
        let closed = match (edge.kind, *of_name) {
            (BeginOrEndKind::Begin, outer_of_name) => {
                *of_name = Some(self.stack.len() as u32);
                self.stack.push(Some(OpenSpan { row: self.spans.len(), cpu_clock, outer_of_name }));
                return self.spans.push(SpanRow {
                    start: time,
                    end: SpanRow::UNFINISHED,
                    file_offset,
                    label,
                    cpu_row: 0,
                });
            }
            (BeginOrEndKind::End, _) => top,
            (BeginOrEndKind::EndOfName | BeginOrEndKind::EndOfNameOrAny, Some(position)) => Some(position as usize),
            (BeginOrEndKind::EndOfName, None) => None,
            (BeginOrEndKind::EndOfNameOrAny, None) => top.inspect(|_| problems.record(&END_NAME_MISMATCH, file_offset)),
        };
        let Some(open) = closed.and_then(|position| self.close(position, labels)) else {
            return problems.record(&UNMATCHED_END, file_offset);
        };
        let span = &mut self.spans[open.row];
        if edge.has_arguments {
            self.begins_by_end.push((file_offset, span.file_offset));
        }
        let cpu_time = cpu_clock.get().zip(open.cpu_clock.get()).map(|(end, start)| Nanos(end - start));
        (span.end, span.cpu_row) = (time, cpu_row(cpu_times, cpu_time));
    }

    /// The spans of the lane, unfinished ones included, in sorted blocks.
    #[inline(never)]
    pub fn end_lane(&mut self, labels: &Labels) -> impl Iterator<Item = Vec<SpanRow>> + use<> {
        while self.stack.len().checked_sub(1).and_then(|top| self.close(top, labels)).is_some() {}
        sorted_blocks(std::mem::take(&mut self.spans))
    }

    #[inline(always)]
    fn close(&mut self, position: usize, labels: &Labels) -> Option<OpenSpan> {
        let open = self.stack[position].take()?;
        self.innermost[labels[self.spans[open.row].label].name.index()] = open.outer_of_name;
        while self.stack.pop_if(|open| open.is_none()).is_some() {}
        Some(open)
    }

    /// For each end that has arguments: its file offset, and the file offset of its begin.
    pub fn into_begins_by_end(self) -> Vec<(FileOffset, FileOffset)> {
        self.begins_by_end
    }
}
