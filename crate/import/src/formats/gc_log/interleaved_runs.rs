//! Sorts the lines of one GC log into runs, where processes restart or write to the log at the same time.

use tracedrop_trace::{Fragment, GcRun, ProblemKind};

const TOLD_BY_NUMBERS: ProblemKind = ProblemKind::repaired(
    "interleaved_processes",
    "Several processes wrote to one log without a pid or a label. Their collections were told apart by number \
     and time, so a pause may be listed under the wrong process. The totals of all runs are not affected.",
);
/// A line that does not continue the current run is tried against this many others.
const MAX_OPEN_RUNS: usize = 64;

/// How a line relates to the run so far.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    /// It could be the run's next line, and lies this far from the run's last line.
    Continues(u64),
    /// It could belong to the run, but has no number to show that.
    Possible(u64),
    /// It is later, and collections in between are missing.
    Skips,
    /// It cannot belong to the run.
    Breaks,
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
    pub fn route(&mut self, fit: impl Fn(&R) -> Fit, new: impl FnOnce() -> R) {
        let current = &self.entries[self.current];
        let own = fit(&current.reader);
        if matches!(own, Fit::Continues(_) | Fit::Possible(_)) && !current.is_interleaved {
            return;
        }
        let distance = |(position, entry): (usize, &Entry<R>)| match fit(&entry.reader) {
            Fit::Continues(distance) => Some((distance, position)),
            Fit::Possible(distance) if entry.is_interleaved => Some((distance, position)),
            _ => None,
        };
        match self.entries.iter().enumerate().rev().take(MAX_OPEN_RUNS).filter_map(distance).min() {
            Some((_, position)) => {
                self.has_guessed |= position != self.current;
                self.resume(position);
            }
            None => {
                let skips = own == Fit::Skips && self.current == self.entries.len() - 1;
                self.start(new());
                self.entries[self.current].skips = skips;
            }
        }
    }

    /// Adds the runs to the fragment. `on_skip` gets the two parts of a run between which collections are missing.
    pub fn finish(
        self,
        fragment: &mut Fragment,
        rows: impl Fn(R) -> GcRun,
        on_skip: impl Fn(&GcRun, &GcRun, &mut Fragment),
    ) {
        if self.has_guessed {
            fragment.problems.record(&TOLD_BY_NUMBERS, fragment.file_offset(0));
        }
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
    }
}
