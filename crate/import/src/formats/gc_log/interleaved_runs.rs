//! Sorts the lines of one GC log into runs, where processes restart or write to the log at the same time.

use tracedrop_trace::{Fragment, GcRun, Nanos, ProblemKind};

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

    /// Adds the runs to the fragment. `on_skip` gets the two parts of a run between which collections are missing.
    pub fn finish(
        self,
        fragment: &mut Fragment,
        rows: impl Fn(R) -> GcRun,
        on_skip: impl Fn(&GcRun, &GcRun, &mut Fragment),
    ) {
        let mut last: Option<GcRun> = None;
        for Entry { reader, is_interleaved, skips } in self.entries {
            let run = GcRun { follows: last.is_some() && !is_interleaved, ..rows(reader) };
            match &mut last {
                Some(last) if skips && !is_interleaved => {
                    on_skip(last, &run, fragment);
                    last.append(run);
                }
                _ => fragment.gc.extend(last.replace(run)),
            }
        }
        fragment.gc.extend(last);
        if fragment.gc.iter().any(|run| run.is_mixed_up) {
            fragment.problems.record(&MIXED_RUNS, None);
        } else if self.has_guessed {
            fragment.problems.record(&TOLD_BY_NUMBERS, fragment.file_offset(0));
        }
    }
}
