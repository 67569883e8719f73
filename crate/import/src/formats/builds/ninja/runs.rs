//! Tells apart the runs of ninja in one log, which has no mark between them.

use rustc_hash::FxHashSet;
use tracedrop_trace::{FileOffset, NameId, Nanos, TimeRange};

use super::MILLISECOND;

/// The clock of a file system is coarser than ninja's.
pub const CLOCK_SLACK: i64 = 20 * MILLISECOND;
/// Some file systems keep times in steps of two seconds.
const COARSE_CLOCK_SLACK: i64 = 2000 * MILLISECOND;

fn is_near(a: i64, b: i64) -> bool {
    a.abs_diff(b) <= CLOCK_SLACK as u64
}

#[derive(Clone, Copy)]
pub struct Entry {
    pub range: TimeRange,
    pub modified: i64,
    pub output: NameId,
    /// The hash of the command.
    pub command: u64,
    pub file_offset: FileOffset,
}

impl Entry {
    /// The entry's run began no sooner than this.
    fn earliest_start(&self) -> i64 {
        self.modified.saturating_sub(self.range.end.0)
    }

    /// The entry's run began no later than this, unless its command left the output alone.
    pub fn latest_start(&self) -> i64 {
        self.modified.saturating_sub(self.range.start.0)
    }

    fn has_coarse_time(&self) -> bool {
        self.modified % (1000 * MILLISECOND) == 0
    }

    /// How much later than this entry's run another run must seem to start. No run starts before this entry has ended.
    fn least_time_to_next_run(&self) -> i64 {
        match self.has_coarse_time() {
            true => COARSE_CLOCK_SLACK,
            false => (self.range.end.0 - CLOCK_SLACK).clamp(5 * CLOCK_SLACK, COARSE_CLOCK_SLACK),
        }
    }
}

#[derive(Default)]
pub struct Log {
    pub entries: Vec<Entry>,
    /// From version 6 on, a modification time is that of the command's start.
    pub version: u32,
}

impl Log {
    /// Runs follow each other with nothing between them. Within a run, lines come in order of their ends.
    pub fn runs(&self) -> Vec<&[Entry]> {
        let (mut runs, mut first, mut outputs, mut latest_start) = (Vec::new(), 0, FxHashSet::default(), None);
        for (position, entry) in self.entries.iter().enumerate() {
            let goes_back = position > 0 && entry.range.end < self.entries[position - 1].range.end;
            let earliest_start = entry.earliest_start();
            // A machine that sleeps in a build also makes later times, but not for a step that starts with the build.
            let is_opening = entry.range.start <= self.entries[first].range.end.max(Nanos(COARSE_CLOCK_SLACK));
            let is_later = is_opening
                && latest_start.is_some_and(|start| {
                    earliest_start.saturating_sub(start) > self.entries[position - 1].least_time_to_next_run()
                        || self.starts_after(&self.entries[first..position], &self.entries[position..])
                });
            if goes_back || is_later || outputs.contains(&entry.output) {
                let run = &self.entries[first..position];
                let (own, next) =
                    run.split_at(if goes_back || is_later { run.len() } else { self.own_lines(run, entry) });
                runs.push(own);
                (first, outputs, latest_start) = (first + own.len(), next.iter().map(|it| it.output).collect(), None);
            }
            outputs.insert(entry.output);
            latest_start = latest_start.max(self.latest_start(&self.entries[first..=position]));
        }
        runs.push(&self.entries[first..]);
        runs
    }

    /// Whether the first of the `rest` began after a run had ended, by the start times of version 6. Under `restat`, a
    /// changed output has its own time instead, which can look the same.
    fn starts_after(&self, run: &[Entry], rest: &[Entry]) -> bool {
        let (Some(first), Some(last), [entry, later @ ..]) = (run.first(), run.last(), rest) else { return false };
        let (start, own) = (first.latest_start().min(last.latest_start()), entry.latest_start());
        let is_first = entry.range.start < first.range.end || is_near(entry.range.start.0, first.range.start.0);
        let ends_in_run = |it: &Entry| is_near(it.earliest_start(), start);
        let is_restat = match later.first() {
            Some(next) if is_near(next.latest_start(), own) => ends_in_run(entry) && ends_in_run(next),
            next => next.is_some_and(|next| is_near(next.latest_start(), start)) || ends_in_run(entry),
        };
        let has_ended = own.saturating_sub(start) >= (last.range.end.0 - CLOCK_SLACK).max(2 * CLOCK_SLACK);
        self.version >= 6 && !entry.has_coarse_time() && is_first && has_ended && !is_restat
    }

    /// How many of these lines are not from the run of `repeat`, which repeats one of their outputs. A repeat shows that a
    /// new run has begun, but that run may have written other outputs first.
    fn own_lines(&self, lines: &[Entry], repeat: &Entry) -> usize {
        let likely_start = |it: &Entry| if self.version >= 6 { it.latest_start() } else { it.earliest_start() };
        let (mut start, mut is_past_original) = (i64::MIN, false);
        let is_of_next_run = |line: &Entry| {
            let is_later = likely_start(line).min(likely_start(repeat)).saturating_sub(start) > CLOCK_SLACK;
            let agrees = likely_start(repeat).saturating_sub(line.latest_start()) <= CLOCK_SLACK;
            let is_next = is_past_original && is_later && agrees && !line.has_coarse_time();
            (start, is_past_original) =
                (start.max(likely_start(line)), is_past_original || line.output == repeat.output);
            is_next
        };
        lines.iter().position(is_of_next_run).unwrap_or(lines.len())
    }

    /// The time by which a run had begun, if its last line shows that. Before version 6, an output that a command left
    /// alone has an old time, so two lines with different times must agree.
    fn latest_start(&self, run: &[Entry]) -> Option<i64> {
        let start = match run {
            [.., last] if self.version >= 6 => last.latest_start(),
            [.., a, b] if a.modified.abs_diff(b.modified) > 2 * CLOCK_SLACK as u64 => {
                is_near(a.earliest_start(), b.earliest_start()).then(|| b.earliest_start())?
            }
            _ => return None,
        };
        (start > Nanos::MIN_EPOCH_TIME.0).then_some(start)
    }

    /// A run began between a line's modification time less its end, and that time less its start.
    pub fn earliest_start(entries: &[Entry]) -> Option<i64> {
        let earliest = entries.iter().map(Entry::earliest_start);
        earliest.max().filter(|&start| start > Nanos::MIN_EPOCH_TIME.0)
    }

    pub fn since(&self, start: i64) -> impl Iterator<Item = Entry> {
        self.entries.iter().copied().filter(move |it| it.latest_start() >= start - CLOCK_SLACK)
    }
}
