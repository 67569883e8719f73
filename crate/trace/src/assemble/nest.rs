//! Finds each span's parent, with a stack and no recursion, so spans nest to any depth.

use crate::storage::span_rows::SpanRow;
use crate::{Column, InstantEvent, Nanos, Nesting, ProblemKind, TimeRange, Trace, TrackId, TrackKind};

const OVERLAPPING: ProblemKind = ProblemKind::repaired(
    "overlapping",
    "Spans cross the end of another span on their thread. Each keeps its whole length and is nobody's parent \
     or child, so the shared time counts twice in total and self time.",
);
const UNFINISHED: ProblemKind = ProblemKind::repaired(
    "unfinished",
    "Spans were still open when the recording ended. They have no duration and are in no total.",
);

pub struct Nester {
    track: TrackId,
    empty_spans_are_instants: bool,
    /// The end of each open span, and what that span makes of those inside it.
    stack: Vec<(Nanos, Nesting)>,
}

impl Nester {
    pub fn new(track: TrackId, empty_spans_are_instants: bool) -> Nester {
        Nester { track, empty_spans_are_instants, stack: Vec::new() }
    }

    /// Adds rows that share one stack to the trace. They come by start, then longer first, then in file order.
    pub fn nest(&mut self, rows: impl Iterator<Item = SpanRow>, cpu_times: &Column<Nanos>, trace: &mut Trace) {
        self.stack.clear();
        rows.for_each(|row| self.add(row, cpu_times, trace));
    }

    #[inline(always)]
    fn add(&mut self, row: SpanRow, cpu_times: &Column<Nanos>, trace: &mut Trace) {
        let instant =
            InstantEvent { time: row.start, track: self.track, label: row.label, file_offset: row.file_offset };
        if row.start == row.end && self.empty_spans_are_instants {
            return trace.instants.push(instant);
        }
        while self.stack.pop_if(|&mut (end, _)| end <= row.start).is_some() {}
        let nesting = match self.stack.last() {
            None => Nesting::Outermost,
            Some(&(end, inside)) if row.end <= end => inside,
            Some(_) => Nesting::Overlapping,
        };
        if nesting == Nesting::Overlapping && trace.track(self.track).key.kind == TrackKind::Thread {
            trace.tracks[self.track.index()].is_nested = false;
            trace.problems.record(&OVERLAPPING, row.file_offset);
        }
        let inside = if row.end == SpanRow::UNFINISHED {
            trace.unfinished.push(instant);
            trace.problems.record(&UNFINISHED, row.file_offset);
            Nesting::Outermost
        } else {
            let id =
                trace.spans.push(TimeRange { start: row.start, end: row.end }, row.label, nesting, row.file_offset);
            if let Some(index) = row.cpu_row.checked_sub(1) {
                trace.spans.push_cpu_time(cpu_times[index as usize]);
            }
            Nesting::Inside(id)
        };
        if nesting != Nesting::Overlapping && row.start < row.end {
            self.stack.push((row.end, inside));
        }
    }
}
