//! Whether one part of a GC log continues another part.

use itertools::Itertools;

use crate::{GcActivity, GcEvent, GcMode, GcRun, Nanos, TimeRange};

/// Log lines carry whole milliseconds, so files that follow each other can seem to overlap by this much.
const ROUNDING: Nanos = Nanos(2_000_000);
/// A concurrent cycle takes a number, and may log no line near the end of a file.
const MAX_NUMBER_STEP: u32 = 2;
/// A break between two files is usual if it is at most this many times the longest break inside them.
const MAX_BREAK_RATIO: i64 = 3;
/// A process may run for this many of its longest breaks before its first collection.
const MIN_BREAKS_BEFORE_PART: i64 = 10;
/// With fewer events, a file does not show how long its breaks usually are.
const MIN_EVENTS_FOR_BREAKS: usize = 8;
/// The wall clock drifts from the uptime, so two files of one process agree on its start only this closely.
const MAX_DRIFT: u64 = 5_000_000_000;

/// A run, with what is needed to compare it with many others.
pub struct Part<'a> {
    run: &'a GcRun,
    lines: Option<TimeRange>,
    numbers: Option<(u32, u32)>,
    /// The numbers of its first and last pause that opens a collection. Unlike other numbers, these never fall.
    openings: Option<(u32, u32)>,
    longest_break: Nanos,
    /// The file's name without what rotation adds to it.
    stem: String,
    /// The last number in the file's name.
    serial: Option<u64>,
}

/// Whether a run is from a log that does not show its process starting, so that it may continue another run.
pub fn lacks_start(run: &GcRun) -> bool {
    run.boundary.is_some_and(|boundary| !boundary.has_start)
}

impl<'a> Part<'a> {
    pub fn new(run: &'a GcRun, file: &str) -> Part<'a> {
        let boundary = run.boundary.unwrap_or_default();
        let breaks = run.events.iter().tuple_windows().map(|(a, b)| b.range().end - a.range().end);
        let opens = |event: &GcEvent| event.activity == GcActivity::Pause && event.label.mode != Some(GcMode::Tenured);
        let mut openings = run.events.iter().filter(opens).map(|event| event.number);
        let words =
            file.split(|c: char| !c.is_alphabetic()).filter(|word| !matches!(*word, "current" | "gz" | "zst" | "xz"));
        let serial = file.rsplit(|c: char| !c.is_ascii_digit()).find_map(|digits| digits.parse().ok());
        Part {
            run,
            lines: boundary.lines,
            numbers: boundary.numbers,
            openings: openings.clone().next().zip(openings.next_back()).filter(|_| boundary.numbers.is_some()),
            longest_break: breaks.max().unwrap_or_default(),
            stem: words.collect(),
            serial,
        }
    }

    /// A key that puts the parts of a log in their order.
    pub fn start(&self) -> impl Ord + use<> {
        (self.lines.map(|lines| lines.start), self.numbers)
    }

    /// Whether a file is missing between this part and `next`, or `None` if `next` is not a later part of this run.
    pub fn gap_before(&self, next: &Part<'_>) -> Option<bool> {
        let is_same_process = self.is_same_process(next);
        let comes_after = match (self.lines, next.lines) {
            (Some(before), Some(after)) => before.end <= after.start + ROUNDING && before.start < after.start,
            (None, None) => self.numbers.zip(next.numbers).is_some_and(|((low, _), (first, _))| low < first),
            _ => false,
        };
        let falls =
            self.openings.zip(next.openings).is_some_and(|((_, last), (first, _))| first.saturating_add(1) < last);
        if falls || is_same_process == Some(false) || !comes_after {
            return None;
        }
        let is_related = is_same_process == Some(true) || self.stem == next.stem;
        if let Some(((_, highest), (first, next_highest))) = self.numbers.zip(next.numbers) {
            let has_gap = first > highest.saturating_add(MAX_NUMBER_STEP);
            let goes_on = highest <= next_highest.saturating_add(1)
                && (self.lines.is_some() || highest <= first.saturating_add(1));
            return (goes_on && (is_related || !has_gap)).then_some(has_gap);
        }
        let is_usual_break = self.has_usual_break_before(next)?;
        let is_next_file =
            self.stem == next.stem && self.serial.zip(next.serial).is_some_and(|(last, next)| last.abs_diff(next) == 1);
        let shows_breaks = self.run.events.len().min(next.run.events.len()) >= MIN_EVENTS_FOR_BREAKS;
        (is_related || is_usual_break).then_some(shows_breaks && !is_usual_break && !is_next_file)
    }

    fn has_usual_break_before(&self, next: &Part<'_>) -> Option<bool> {
        let longest_break = self.longest_break.max(next.longest_break).0;
        Some((next.lines?.start - self.lines?.end).0 / MAX_BREAK_RATIO <= longest_break)
    }

    /// Whether the process had run for too long for this part to be all of its log.
    fn starts_late(&self) -> bool {
        self.lines.is_some_and(|lines| lines.start.0 / MIN_BREAKS_BEFORE_PART > self.longest_break.0)
    }

    /// Whether `next` goes on where this part ends. Within one file, a gap is more likely to be a restart.
    pub fn meets(&self, next: &Part<'_>) -> bool {
        // In a log whose newest line comes first, each event is a part.
        let is_reversed =
            self.run.events.len() == 1 && next.run.events.len() == 1 && self.is_same_process(next) == Some(true);
        // Two parts touch once their overlap has been cut out.
        let touches = self.lines.zip(next.lines).is_some_and(|(before, after)| before.end == after.start);
        self.gap_before(next) == Some(false)
            && (self.numbers.and(next.numbers).is_some()
                || is_reversed
                || touches
                || (self.has_usual_break_before(next) == Some(true) && next.starts_late()))
    }

    /// `None` if neither a pid nor the date of the process's start tells.
    fn is_same_process(&self, next: &Part<'_>) -> Option<bool> {
        let (run, other) = (self.run, next.run);
        if run.runtime != other.runtime
            || run.label != other.label
            || (run.name != other.name && !run.name.is_empty() && !other.name.is_empty())
        {
            return Some(false);
        }
        let started = |run: &GcRun, time: Nanos| run.clocks.date(time)?.0.checked_sub(run.clocks.uptime(time)?.0);
        let starts = self
            .lines
            .zip(next.lines)
            .and_then(|(before, after)| started(run, before.end).zip(started(other, after.start)));
        let signs = [run.pid.zip(other.pid).map(|(a, b)| a == b), starts.map(|(a, b)| a.abs_diff(b) <= MAX_DRIFT)];
        signs.into_iter().flatten().reduce(|a, b| a && b)
    }
}
