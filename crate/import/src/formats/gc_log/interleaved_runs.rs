//! Sorts the lines of one GC log into runs, where processes restart or write to the log at the same time.

use std::collections::BTreeSet;

use itertools::Itertools;
use tracedrop_trace::{Fragment, GcRun, Nanos, Ordered, Problem, ProblemKind, RotationBoundary, Unit};

const TOLD_BY_NUMBERS: ProblemKind = ProblemKind::repaired(
    "interleaved_processes",
    "Several processes wrote to one log without a pid or a label. Their collections were told apart by number, \
     heap size and time, so a pause may be listed under the wrong process. The total of all pauses is not affected.",
);
const MIXED_RUNS: ProblemKind = ProblemKind::distorted(
    "mixed_runs",
    "processes that are mixed up",
    "Several processes wrote to one log without a pid or a label, and some collections could not be given to the \
     right process. The total of all pauses is right, but the allocation rate is not known and a leak may not show. \
     Give each process a log of its own, or add the decorator pid to -Xlog.",
);
const MISSING_COLLECTIONS: ProblemKind = ProblemKind::lost(
    "missing_collections",
    "missing collections",
    "The numbers of the collections skip ahead, so the log lacks lines. Percentages leave out the missing time.",
)
.counting(Unit::Collection);
/// Heaps whose sizes differ by less than this look alike.
const ALIKE_BYTES: u64 = 4 << 20;
/// A line that does not continue the current run is tried against this many others.
const MAX_OPEN_RUNS: usize = 64;

/// How a line relates to the run so far.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    /// It could be the run's next line.
    Continues,
    /// It could belong to the run, but has no number to show that.
    Possible,
    /// It is later, and collections in between are missing.
    Skips,
    /// It cannot belong to the run.
    Breaks,
}

/// How far a line lies from what a run would write next. The nearest run takes the line.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Distance {
    /// 0 if the line is about a collection that the run has begun, 1 if it has the run's next number, and more otherwise.
    pub steps: u32,
    /// How much the line's heap after the collection differs from the run's last. 0 if either is not known.
    pub bytes: u64,
    pub nanoseconds: u64,
}

impl Distance {
    /// `after` is the size of the heap that the line's collection leaves.
    #[inline(never)]
    pub fn new(run: &GcRun, steps: u32, after: Option<i64>, time: Option<Nanos>) -> Distance {
        // Events without sizes may follow the last event that has sizes.
        let last = run.events.iter().rev().take(16).find_map(|event| event.heap.after.get());
        let (bytes, end) = (after.zip(last).map_or(0, |(a, b)| a.abs_diff(b)), run.boundary.and_then(|it| it.lines));
        Distance { steps, bytes, nanoseconds: time.zip(end).map_or(0, |(now, lines)| now.0.abs_diff(lines.end.0)) }
    }
}

/// Two parts of a run, between which its numbers skip ahead.
#[derive(Clone, Copy)]
pub struct Skip {
    last: u32,
    next: u32,
    /// How many collections the shorter part has.
    pub shorter_part: u32,
}

impl Skip {
    fn between(before: RotationBoundary, after: RotationBoundary) -> Option<Skip> {
        let ((first, last), (next, highest)) = before.numbers.zip(after.numbers)?;
        Some(Skip { last, next, shorter_part: (last - first).min(highest - next).saturating_add(1) })
    }

    /// How many numbers are missing.
    pub fn count(self) -> u64 {
        self.next.saturating_sub(self.last).saturating_sub(1).into()
    }

    fn problem(self) -> Problem {
        let detail = format!("Collection {} follows collection {}.", self.next, self.last);
        Problem { kind: MISSING_COLLECTIONS, count: self.count(), first: None, detail }
    }
}

/// The state `R` of a reader for each run of a log.
pub struct InterleavedRuns<R> {
    entries: Vec<Entry<R>>,
    current: usize,
    has_guessed: bool,
}

struct Entry<R> {
    reader: R,
    /// Whether lines of another run lie between its own.
    is_interleaved: bool,
    /// Whether it skips ahead of the run before it. It is part of that run, unless the two turn out to interleave.
    skips: bool,
}

impl<R: AsMut<GcRun>> InterleavedRuns<R> {
    pub fn new(first: R) -> Self {
        let mut runs = InterleavedRuns { entries: Vec::new(), current: 0, has_guessed: false };
        runs.start(first);
        runs
    }

    /// The position and the reader of the run that took the last line.
    #[inline]
    pub fn current(&mut self) -> (usize, &mut R) {
        (self.current, &mut self.entries[self.current].reader)
    }

    /// Makes the run at `position` current, for a line that names its process.
    pub fn resume(&mut self, position: usize) {
        if position != self.current {
            self.entries[self.current].is_interleaved = true;
            self.entries[position].is_interleaved = true;
            self.current = position;
            // A run that goes on by itself was not continued by the run that skipped ahead of it.
            if let Some(next) = self.entries.get_mut(position + 1) {
                next.skips = false;
            }
        }
    }

    /// Makes a new run current.
    pub fn start(&mut self, reader: R) {
        if let Some(closed) = self.entries.iter_mut().rev().nth(MAX_OPEN_RUNS) {
            closed.reader.as_mut().shrink_to_fit();
        }
        self.current = self.entries.len();
        self.entries.push(Entry { reader, is_interleaved: false, skips: false });
    }

    /// Starts the next part of the current run, whose numbers skip ahead. A run among the lines of others just goes on.
    pub fn skip_ahead(&mut self, new: impl FnOnce() -> R) {
        if self.current == self.entries.len() - 1 && !self.entries[self.current].is_interleaved {
            self.start(new());
            self.entries[self.current].skips = true;
        }
    }

    /// Makes current the run that a line fits best, or else a new run.
    #[inline]
    pub fn route(&mut self, fit: impl Fn(&R) -> Fit, distance: impl Fn(&R) -> Distance, new: impl FnOnce() -> R) {
        let current = &self.entries[self.current];
        let own = fit(&current.reader);
        if matches!(own, Fit::Continues | Fit::Possible) && !current.is_interleaved {
            return;
        }
        let candidate = |(position, entry): (usize, &Entry<R>)| {
            let fit = fit(&entry.reader);
            (fit == Fit::Continues || (fit == Fit::Possible && entry.is_interleaved))
                .then(|| (distance(&entry.reader), position))
        };
        let candidates: Vec<_> =
            self.entries.iter().enumerate().rev().take(MAX_OPEN_RUNS).filter_map(candidate).collect();
        let Some(&(nearest, position)) = candidates.iter().min() else {
            let skips = own == Fit::Skips && self.current == self.entries.len() - 1;
            self.start(new());
            return self.entries[self.current].skips = skips;
        };
        self.has_guessed |= position != self.current;
        self.resume(position);
        // A pause's first lines have no sizes, so only its last line can show that they went to the wrong run.
        let is_rival = |other: Distance| other.steps <= 1 && nearest.bytes > 2 * other.bytes + ALIKE_BYTES;
        for (_, rival) in candidates.into_iter().filter(|it| is_rival(it.0)) {
            [position, rival].into_iter().for_each(|run| self.entries[run].reader.as_mut().is_mixed_up = true);
        }
    }

    /// The files of one process may come in any order, but only the lines of several processes overlap in time.
    fn overlap(&mut self) -> bool {
        let lines = self.entries.iter_mut().map(|it| it.reader.as_mut().boundary?.lines);
        let mut neighbours = lines.ordered_by_key(|lines| lines.map(|it| it.start)).tuple_windows();
        neighbours.any(|(a, b)| a.zip(b).is_none_or(|(a, b)| b.start < a.end))
    }

    /// Adds the runs to the fragment. `is_loss` gets each skip of a run's numbers that no other part of the log fills,
    /// and says whether it is a loss.
    pub fn finish(mut self, fragment: &mut Fragment, rows: impl Fn(R) -> GcRun, is_loss: impl Fn(Skip) -> bool) {
        let has_guessed = self.has_guessed && self.overlap();
        // Neighbouring parts may share a collection, so a part stands at the middle of its numbers.
        let boundaries =
            self.entries.iter_mut().filter_map(|it| it.reader.as_mut().boundary.filter(|it| !it.has_start));
        let middles: BTreeSet<_> =
            boundaries.filter_map(|it| it.numbers).map(|(first, last)| first.midpoint(last)).collect();
        let is_unfilled =
            |skip: &Skip| middles.range(..skip.next).next_back().is_none_or(|&middle| middle <= skip.last);
        let (mut last, mut part_before) = (None::<GcRun>, RotationBoundary::default());
        for Entry { reader, is_interleaved, skips } in self.entries {
            let run = GcRun { follows: last.is_some() && !is_interleaved, ..rows(reader) };
            let part = run.boundary.unwrap_or_default();
            let skip = Skip::between(std::mem::replace(&mut part_before, part), part);
            match &mut last {
                Some(last) if skips && !is_interleaved => {
                    if let Some(skip) = skip.filter(|&skip| is_unfilled(&skip) && is_loss(skip)) {
                        fragment.problems.add(skip.problem());
                        last.note_gap_before(&run);
                    }
                    last.append(run);
                }
                _ => fragment.gc.extend(last.replace(run)),
            }
        }
        fragment.gc.extend(last);
        if fragment.gc.iter().any(|run| run.is_mixed_up) {
            fragment.problems.record(&MIXED_RUNS, None);
        } else if has_guessed {
            fragment.problems.record(&TOLD_BY_NUMBERS, fragment.file_offset(0));
        }
    }
}
