//! Go's `GODEBUG=gctrace=1`.
//!
//! ```text
//! gc 2 @0.003s 1%: 0.14+5.2+0.002 ms clock, 0.29+0/0.17/0.063+0.005 ms cpu, 3->5->3 MB, 4 MB goal, 2 P
//! ```

mod line;
mod record;

use tracedrop_trace::{
    FileOffset, Fragment, Gauge, GcActivity, GcEvent, GcLabel, GcRun, GcRuntime, Heap, Nanos, SourceId,
};

use super::interleaved_runs::{Distance, Fit, InterleavedRuns};
use super::{PLAIN, checked_duration, checked_time, label, mark_line};
use crate::ImportError;
use crate::format::{Format, ParallelFormat, Start};
use crate::parse::lines::{self, Line, LineReader, Verdict};
use crate::parse::parsed_lines::in_parallel;
use crate::parse::scan::{Scan, find, starts};
use line::{FORCED, Found, ends_record};
use record::{Field, Record, digits_of_timestamp};

pub const FORMAT: Format = Format {
    id: "go-gc",
    title: "Go GC trace",
    starts: starts_here,
    importer: |input| lines::importer(FORMAT, &input, Reader::new),
};

pub const PARALLEL: ParallelFormat = in_parallel!(FORMAT, Option<Found<'_>>);

const RUNTIME: GcRuntime = GcRuntime {
    title: "Go",
    to_record_pauses: "GODEBUG=gctrace=1 records them.",
    to_record_phases: "Go logs none inside its pauses.",
    ..PLAIN
};

/// The three terms of the clock.
const STEPS: [(&str, GcActivity); 3] = [
    ("Sweep termination", GcActivity::Pause),
    ("Concurrent mark", GcActivity::Concurrent),
    ("Mark termination", GcActivity::Pause),
];

struct Reader {
    runs: InterleavedRuns<GcRun>,
    /// The labels of the cycle and of its steps, for a collection that is not forced and for one that is.
    labels: [Option<[GcLabel; 4]>; 2],
    interrupted: Option<Interrupted>,
    /// The line of a panic, unless a collection has followed it.
    crash: Option<Vec<u8>>,
    /// Whether the last record's line has not ended yet.
    awaits_end: bool,
    /// Whether the program writes lines that start with a number other than a date.
    logs_numbers: bool,
    /// GOMAXPROCS, from the last record whose end was not parted from it.
    processors: Option<i64>,
    /// The mebibytes of stacks that were last logged.
    stacks: u32,
}

/// A record that the program's output has interrupted.
struct Interrupted {
    record: Record,
    first_line: Vec<u8>,
    file_offset: FileOffset,
}

fn starts_here(start: &Start<'_>) -> bool {
    let is_whole = |start: &Start<'_>| {
        Found::in_line(start.line()).is_some_and(|found| found.record.is_complete() && !start.is_quoted(found.rest))
    };
    let Some(rest) = start.line().strip_prefix(b"gc ") else {
        return find(start.line(), "gc ").is_some() && is_whole(start);
    };
    // The first record may itself be interrupted. Then its rest, or a whole record, must follow soon.
    let mut first = Record::default();
    first.advance(&mut Scan(rest));
    let is_convincing = |later: Start<'_>| {
        first.advance(&mut Scan(later.line()));
        first.is_complete() || is_whole(&later)
    };
    is_whole(start) || Start::each_line(start.bytes).skip(1).any(is_convincing)
}

impl LineReader for Reader {
    fn read(&mut self, line: Line<'_>, fragment: &mut Fragment) -> Verdict {
        let found = match (line.parse(), &mut self.interrupted) {
            (Some(found), interrupted) => {
                if interrupted.is_some() {
                    self.abandon(false, fragment);
                }
                found
            }
            (None, interrupted)
                if starts(line.text, "gc ") && !interrupted.as_ref().is_some_and(|it| it.record.has_head()) =>
            {
                let (mut record, mut rest) = (Record::default(), Scan(&line.text["gc ".len()..]));
                record.advance(&mut rest);
                *interrupted = None;
                Found::new(record, rest.0)
            }
            (None, Some(Interrupted { record, .. })) => {
                let mut rest = Scan(line.text);
                if !record.advance(&mut rest) {
                    return self.other_line(line.text, fragment);
                }
                Found::new(*record, rest.0)
            }
            (None, None) => return self.other_line(line.text, fragment),
        };
        let record = &found.record;
        if !record.is_complete() {
            let first =
                || Interrupted { record: *record, first_line: line.text.to_vec(), file_offset: line.file_offset };
            self.interrupted.get_or_insert_with(first);
            // What interrupts the record may be a record of another process.
            if let Some(inner) = Found::in_line(found.rest).filter(|inner| inner.record.is_complete()) {
                return Verdict::of(self.collection(&inner, fragment));
            }
            return if record.has_head() { Verdict::Header } else { Verdict::Other };
        }
        self.interrupted = None;
        self.awaits_end = !ends_record(found.rest);
        if record.has_touched_value && self.logs_numbers {
            return Verdict::Broken;
        }
        Verdict::of(self.collection(&found, fragment))
    }

    fn may_be_cut(&self, text: &[u8]) -> bool {
        let is_inside_record = self.awaits_end || self.interrupted.as_ref().is_some_and(|it| it.record.has_head());
        !ends_record(text) && (is_inside_record || find(text, "gc ").is_some() || b"gc".starts_with(text))
    }

    fn finish(mut self, fragment: &mut Fragment) -> Result<(), ImportError> {
        if fragment.problems.count("truncated") == 0 {
            self.abandon(true, fragment);
        }
        if let Some(line) = &self.crash {
            crate::formats::note_crash(line, fragment);
        }
        // A damaged line leaves a skip too, and has been counted.
        let damaged = fragment.problems.count("damaged");
        self.runs.finish(fragment, |run| run, |skip| skip.count() > damaged);
        Ok(())
    }
}

impl Reader {
    fn new(source: SourceId) -> Reader {
        let runs = InterleavedRuns::new(GcRun::new(source, &RUNTIME));
        Reader {
            runs,
            labels: [None; 2],
            interrupted: None,
            crash: None,
            awaits_end: false,
            logs_numbers: false,
            processors: None,
            stacks: 0,
        }
    }

    /// Counts the interrupted record, if there is one, as damaged or as cut.
    fn abandon(&mut self, is_open: bool, fragment: &mut Fragment) {
        if let Some(Interrupted { first_line, file_offset, .. }) =
            self.interrupted.take().filter(|it| it.record.has_head())
        {
            Verdict::Broken.count(Line::new(&first_line, file_offset, is_open), fragment);
        }
    }

    /// A line in which no record starts or goes on. It may still hold the end of the last record.
    fn other_line(&mut self, text: &[u8], fragment: &mut Fragment) -> Verdict {
        if self.awaits_end && find(text, FORCED).is_some() {
            let (labels, events) = (self.labels(true, fragment), &mut self.runs.current().1.events);
            for (index, label) in (0..events.len()).rev().zip(labels.into_iter().rev()) {
                events.update(index, |event| event.label = label);
            }
        }
        if self.awaits_end && ends_record(text) {
            self.awaits_end = false;
            return Verdict::Header;
        }
        if starts(text, "panic: ") || starts(text, "fatal error: ") {
            self.crash = Some(text.to_vec());
        }
        let mut scan = Scan(text);
        let digits = scan.digits().len();
        // Until the record has ended, a line may start with one of the record's own numbers.
        self.logs_numbers |= !self.awaits_end && digits > digits_of_timestamp(scan.0) && find(text, " MB ").is_none();
        Verdict::Other
    }

    fn labels(&mut self, is_forced: bool, fragment: &mut Fragment) -> [GcLabel; 4] {
        *self.labels[usize::from(is_forced)].get_or_insert_with(|| {
            let cause = if is_forced { "forced" } else { "" };
            ["GC", STEPS[0].0, STEPS[1].0, STEPS[2].0].map(|name| label(&mut fragment.names, name, name, cause, None))
        })
    }

    fn collection(&mut self, found: &Found<'_>, fragment: &mut Fragment) -> Option<()> {
        self.crash = None;
        let record = &found.record;
        let (number, mut start) =
            (u32::try_from(record.get(Field::Number)).ok()?, checked_time(record.get(Field::Start))?);
        let duration = |field| checked_duration(record.get(field));
        let steps =
            [duration(Field::SweepTermination)?, duration(Field::ConcurrentMark)?, duration(Field::MarkTermination)?];
        let size = |field| Some((i64::from(u32::try_from(record.get(field)).ok()?) << 20).into());
        // The heap before is the size at the end of marking, which is its peak.
        let heap = Heap { before: size(Field::HeapAtEnd)?, after: size(Field::HeapLive)?, ..Heap::default() };
        let [cycle, labels @ ..] = self.labels(found.is_forced, fragment);
        self.processors = found.processors.filter(|&count| count > 0).map(i64::from).or(self.processors);

        let distance = |run: &GcRun| Distance::new(run, 1, heap.after.get(), Some(start));
        self.runs.route(|run| fit(run, number, start), distance, || GcRun::new(fragment.source_id, &RUNTIME));
        let run = self.runs.current().1;
        mark_line(run, Some(start), Some(number));
        run.boundary.get_or_insert_default().has_start |= number == 1;
        run.clocks.process_start = Some(Nanos::ZERO);
        let total = steps[0] + steps[1] + steps[2];
        run.push_timed(GcEvent { heap, ..GcEvent::new(GcActivity::Cycle, number, cycle, start, total) });
        let index = run.events.len() - 1;
        run.add_reading(index, Gauge::Goal, found.goal.map(|goal| i64::from(goal) << 20));
        let stacks = found.stacks.filter(|&stacks| stacks != std::mem::replace(&mut self.stacks, stacks));
        run.add_reading(index, Gauge::Stacks, stacks.map(|stacks| i64::from(stacks) << 20));
        let processors = self.processors.filter(|_| !(record.has_touched_cpu && self.logs_numbers));
        run.add_reading(index, Gauge::CpuPerProcessor, processors.map(|count| record.cpu_time() / count));
        for (((_, activity), label), duration) in STEPS.into_iter().zip(labels).zip(steps) {
            run.push_timed(GcEvent::new(activity, number, label, start, duration));
            start += duration;
        }
        Some(())
    }
}

/// Go numbers its collections one by one.
#[inline]
fn fit(run: &GcRun, number: u32, start: Nanos) -> Fit {
    let Some(((_, last), lines)) = run.boundary.and_then(|boundary| boundary.numbers.zip(boundary.lines)) else {
        return Fit::Continues;
    };
    match number.checked_sub(last) {
        _ if start < lines.end => Fit::Breaks,
        None | Some(0) => Fit::Breaks,
        Some(1) => Fit::Continues,
        Some(_) => Fit::Skips,
    }
}
