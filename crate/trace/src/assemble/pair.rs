//! Pairs begins with ends, in constant time per edge however many spans are open.

use crate::storage::span_rows::{SpanRow, SpanRows, cpu_row};
use crate::{BeginOrEnd, BeginOrEndKind, Column, FileOffset, Labels, Nanos, ProblemKind, Problems};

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
    /// Outermost first. A span that was closed out of turn leaves a `None` until those above it are closed.
    stack: Vec<Option<OpenSpan>>,
    /// For each name, where on the stack its innermost open span is.
    innermost: Vec<Option<u32>>,
    begins_by_end: Vec<(FileOffset, FileOffset)>,
}

#[derive(Clone, Copy)]
struct OpenSpan {
    begin: BeginOrEnd,
    outer_of_name: Option<u32>,
}

impl Pairer {
    pub fn new(name_count: usize) -> Pairer {
        Pairer { stack: Vec::new(), innermost: vec![None; name_count], begins_by_end: Vec::new() }
    }

    /// The spans of one lane, unfinished ones included. The edges come in time order.
    pub fn pair(
        &mut self,
        edges: impl Iterator<Item = BeginOrEnd>,
        labels: &Labels,
        cpu_times: &mut Column<Nanos>,
        problems: &mut Problems,
    ) -> SpanRows {
        let mut spans = SpanRows::default();
        let row = |begin: BeginOrEnd, end, cpu_row| SpanRow {
            start: begin.time,
            end,
            file_offset: begin.file_offset,
            label: begin.label,
            cpu_row,
        };
        for edge in edges {
            let of_name = &mut self.innermost[labels[edge.label].name.index()];
            let top = self.stack.len().checked_sub(1);
            let closed = match (edge.kind, *of_name) {
                (BeginOrEndKind::Begin, outer_of_name) => {
                    *of_name = Some(self.stack.len() as u32);
                    self.stack.push(Some(OpenSpan { begin: edge, outer_of_name }));
                    continue;
                }
                (BeginOrEndKind::End, _) => top,
                (BeginOrEndKind::EndOfName | BeginOrEndKind::EndOfNameOrAny, Some(position)) => Some(position as usize),
                (BeginOrEndKind::EndOfName, None) => None,
                (BeginOrEndKind::EndOfNameOrAny, None) => {
                    top.inspect(|_| problems.record(&END_NAME_MISMATCH, edge.file_offset))
                }
            };
            let Some(begin) = closed.and_then(|position| self.close(position, labels)) else {
                problems.record(&UNMATCHED_END, edge.file_offset);
                continue;
            };
            if edge.has_arguments {
                self.begins_by_end.push((edge.file_offset, begin.file_offset));
            }
            let cpu_time = edge.cpu_clock.get().zip(begin.cpu_clock.get()).map(|(end, start)| Nanos(end - start));
            spans.push(row(begin, edge.time, cpu_row(cpu_times, cpu_time)));
        }
        while let Some(begin) = self.stack.len().checked_sub(1).and_then(|top| self.close(top, labels)) {
            spans.push(row(begin, SpanRow::UNFINISHED, 0));
        }
        spans
    }

    fn close(&mut self, position: usize, labels: &Labels) -> Option<BeginOrEnd> {
        let OpenSpan { begin, outer_of_name } = self.stack[position].take()?;
        self.innermost[labels[begin.label].name.index()] = outer_of_name;
        while self.stack.pop_if(|open| open.is_none()).is_some() {}
        Some(begin)
    }

    /// For each end that has arguments: its file offset, and the file offset of its begin.
    pub fn into_begins_by_end(self) -> Vec<(FileOffset, FileOffset)> {
        self.begins_by_end
    }
}
