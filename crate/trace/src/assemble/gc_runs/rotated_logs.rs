//! Finds which file of a rotated GC log continues which. A ring reuses its names, so the content gives the order.

use itertools::Itertools;

use crate::storage::disjoint_sets::DisjointSets;
use crate::{GcActivity, GcEvent, GcMode, GcRun, Nanos, Ordered, Source, TimeRange};

/// Log lines carry whole milliseconds, so files that follow each other can seem to overlap by this much.
const ROUNDING: Nanos = Nanos(2_000_000);
/// A file is tried against this many earlier ones, which bounds the work for a folder of unrelated logs.
const MAX_CANDIDATES: usize = 256;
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

/// The run that continues another.
#[derive(Clone, Copy)]
pub struct Link {
    pub next: usize,
    /// Whether a file between the two is missing.
    pub has_gap: bool,
}

/// A run, with what is needed to compare it with many others.
struct Part<'a> {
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

/// For each run, its continuation. `restarted` gives, for each restart within a file, the run before it.
pub fn links(runs: &[GcRun], restarted: &[Option<usize>], sources: &[Source]) -> Vec<Option<Link>> {
    let mut links = vec![None; runs.len()];
    if sources.len() < 2 {
        return links;
    }
    let parts = runs.iter().map(|run| Part::new(run, &sources[run.source.index()].name)).collect_vec();
    let (mut is_head, mut is_tail): (Vec<_>, Vec<_>) = runs
        .iter()
        .map(|run| (run.boundary.is_some_and(|boundary| !boundary.has_start), run.boundary.is_some()))
        .unzip();
    // Two runs of one series are never linked again, since that would close a circle.
    let mut series = DisjointSets::new(runs.len());
    for (index, earlier) in restarted.iter().enumerate().filter_map(|(index, earlier)| Some((index, (*earlier)?))) {
        (is_head[index], is_tail[earlier]) = (false, false);
        series.join(earlier, index);
    }

    let start = |&index: &usize| (parts[index].lines.map(|lines| lines.start), parts[index].numbers);
    let in_order = (0..runs.len()).ordered_by_key(start).collect_vec();
    // Files that meet are linked first, so that no gap is bridged past a file that is there.
    for has_gap in [false, true] {
        for (position, &next) in in_order.iter().enumerate() {
            let candidates = in_order[..position].iter().rev().take(MAX_CANDIDATES);
            let mut candidates = candidates.filter(|&&last| is_head[next] && is_tail[last]);
            let found = candidates.find(|&&last| {
                runs[last].source != runs[next].source
                    && parts[last].gap_before(&parts[next]) == Some(has_gap)
                    && series.root(last) != series.root(next)
            });
            if let Some(&last) = found {
                (links[last], is_tail[last], is_head[next]) = (Some(Link { next, has_gap }), false, false);
                series.join(last, next);
            }
        }
    }
    links
}

/// Joins the parts of a log that were put into one file with the newest part first, as `cat gc.log*` does.
pub fn join_concatenated(runs: Vec<GcRun>) -> Vec<GcRun> {
    let (mut joined, mut parts) = (Vec::new(), Vec::<GcRun>::new());
    for run in runs.into_iter().map(Some).chain([None]) {
        let is_older_part = run.as_ref().zip(parts.last()).is_some_and(|(run, newer)| {
            let is_rest = newer.source == run.source && newer.boundary.is_some_and(|it| !it.has_start);
            run.follows && is_rest && Part::new(run, "").meets(&Part::new(newer, ""))
        });
        if !is_older_part
            && let Some(follows) = parts.first().map(|newest| newest.follows)
            && let Some(whole) = parts.drain(..).rev().reduce(|mut older, newer| (older.append(newer), older).1)
        {
            joined.push(GcRun { follows, ..whole });
        }
        parts.extend(run);
    }
    joined
}

impl<'a> Part<'a> {
    fn new(run: &'a GcRun, file: &str) -> Part<'a> {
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

    /// Whether a file is missing between this part and `next`, or `None` if `next` is not a later part of this run.
    fn gap_before(&self, next: &Part<'_>) -> Option<bool> {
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
    fn meets(&self, next: &Part<'_>) -> bool {
        // In a log whose newest line comes first, each event is a part.
        let is_reversed =
            self.run.events.len() == 1 && next.run.events.len() == 1 && self.is_same_process(next) == Some(true);
        self.gap_before(next) == Some(false)
            && (self.numbers.and(next.numbers).is_some()
                || is_reversed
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
