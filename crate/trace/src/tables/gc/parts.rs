//! Joins the parts of a run, and splits a run into parts.

use std::mem::take;

use crate::{GcEvent, GcPhase, GcReading, GcRun, Nanos, RotationBoundary, TimeRange};

impl GcRun {
    /// Adds the next part of the same run.
    pub fn append(&mut self, next: GcRun) {
        let (before, after) = (self.boundary.unwrap_or_default(), next.boundary.unwrap_or_default());
        let numbers = before.numbers.zip(after.numbers).map(|((first, _), (_, highest))| (first, highest));
        let lines = before.lines.into_iter().chain(after.lines).reduce(TimeRange::union);
        self.boundary =
            Some(RotationBoundary { lines, numbers: numbers.or(before.numbers).or(after.numbers), ..before });
        if let Some((number, cpu)) = after.leading_cpu {
            self.add_cpu_time(number, cpu);
        }
        if let Some(range) = next.range {
            self.cover(range);
        }
        self.clocks.append(next.clocks);
        self.gaps.extend(next.gaps);
        if self.name.is_empty() {
            self.name = next.name;
        }
        self.heap_limit = self.heap_limit.or(next.heap_limit);
        self.is_out_of_memory |= next.is_out_of_memory;
        self.exhausted = self.exhausted.or(next.exhausted);
        self.is_mixed_up |= next.is_mixed_up;
        if next.source != self.source {
            self.later_files.push((self.events.len(), next.source));
        }

        // A runtime that numbers no collections has them counted from 1 in each file.
        let last_number = || self.events.iter().rev().find(|event| event.number > 0).map(|event| event.number);
        let counted = if after.numbers.is_none() { last_number().unwrap_or(0) } else { 0 };
        let renumber = |number: u32| if number == 0 { 0 } else { number.saturating_add(counted) };
        let absorbed = usize::from(!next.events.is_empty() && self.absorb_enclosing_pause(&next.events.get(0)));
        let earlier = (self.events.len() - absorbed) as u32;
        self.events.extend(
            next.events.into_rows().skip(absorbed).map(|event| GcEvent { number: renumber(event.number), ..event }),
        );
        let moved = |phase: GcPhase| GcPhase {
            event: phase.event.map(|event| event + earlier),
            number: renumber(phase.number),
            ..phase
        };
        self.phases.extend(next.phases.into_rows().map(moved));
        self.readings.extend(next.readings.into_rows().map(|it| GcReading { event: it.event + earlier, ..it }));
    }

    /// Notes that the log lacks the time from this part to the next part.
    pub fn note_gap_before(&mut self, next: &GcRun) {
        if let Some((before, after)) = self.range.zip(next.range).filter(|(before, after)| before.end < after.start) {
            self.gaps.push(TimeRange { start: before.end, end: after.start });
        }
    }

    /// Keeps the first `count` events, of which there must be at least one, and gives the rest as another part.
    pub(crate) fn split_off(&mut self, count: usize) -> GcRun {
        let (whole, last) = (self.boundary.unwrap_or_default(), self.events.get(count - 1));
        let (end, next) = (last.range().end, self.events.get(count.min(self.events.len() - 1)));
        let mut rest = GcRun {
            pid: self.pid,
            name: self.name.clone(),
            label: self.label.clone(),
            range: self.range.map(|all| TimeRange { start: next.start.max(end).min(all.end), ..all }),
            follows: true,
            clocks: self.clocks.split_off(end),
            gaps: self.gaps.extract_if(.., |gap| gap.end > end).collect(),
            heap_limit: self.heap_limit,
            is_out_of_memory: self.is_out_of_memory,
            exhausted: self.exhausted,
            is_mixed_up: self.is_mixed_up,
            ..GcRun::new(self.source, self.runtime)
        };
        let (events, phases, readings) = (take(&mut self.events), take(&mut self.phases), take(&mut self.readings));
        let mut events = events.into_rows();
        self.events.extend(events.by_ref().take(count));
        let highest = self.events.iter().map(|event| event.number).max().unwrap_or(0);

        // A runtime that numbers no collections has them counted from 1 in each part.
        let (counted, count) = (if whole.numbers.is_none() { highest } else { 0 }, count as u32);
        rest.events.extend(events.map(|event| GcEvent { number: event.number.saturating_sub(counted), ..event }));
        // A part may end among the phases of a pause that another part logs.
        let is_own = |phase: &GcPhase| {
            phase.event.is_none_or(|event| event < count || (event == count && phase.number < next.number))
        };
        let mut phases = phases.into_rows().peekable();
        self.phases.extend(std::iter::from_fn(|| phases.next_if(is_own)));
        rest.phases.extend(phases.map(|phase| GcPhase {
            event: phase.event.and_then(|event| event.checked_sub(count)),
            number: phase.number.saturating_sub(counted),
            ..phase
        }));
        for reading in readings.into_rows() {
            match reading.event.checked_sub(count) {
                Some(event) => rest.readings.push(GcReading { event, ..reading }),
                None => self.readings.push(reading),
            }
        }

        self.range = self.range.map(|all| TimeRange { end, ..all });
        self.boundary = Some(RotationBoundary {
            lines: whole.lines.map(|all| TimeRange { end, ..all }),
            numbers: whole.numbers.map(|(first, _)| (first, highest)),
            ..whole
        });
        rest.boundary = Some(RotationBoundary {
            has_start: false,
            lines: whole.lines.map(|all| TimeRange { start: next.range().end.max(end).min(all.end), ..all }),
            numbers: whole.numbers.map(|(_, highest)| (next.number, highest)),
            leading_cpu: last.cpu.get().map(|cpu| (last.number, Nanos(cpu))),
        });
        rest
    }
}
