//! `.ninja_log`, which has a line per output of each command that succeeded.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use tracedrop_trace::{Build, BuildStep, Clock, FileOffset, Fragment, NameId, Nanos, Order, ProblemKind, TimeRange};

use crate::ImportError;
use crate::format::Format;
use crate::parse::lines::{self, Line, LineReader, Verdict};
use crate::parse::scan::{Scan, starts};

pub const FORMAT: Format = Format {
    id: "ninja",
    title: "ninja log",
    starts: |start| starts(start.line(), HEADER),
    importer: |input| lines::importer(FORMAT, &input, |_| Reader::default()),
};

const HEADER: &str = "# ninja log v";
const MILLISECOND: i64 = 1_000_000;
/// The clock of a file system is coarser than ninja's.
const CLOCK_SLACK: i64 = 20 * MILLISECOND;
/// Some file systems keep times in steps of two seconds.
const COARSE_CLOCK_SLACK: i64 = 2000 * MILLISECOND;

const REWRITTEN: ProblemKind = ProblemKind::repaired(
    "rewritten_log",
    "ninja has rewritten its log, and kept one line per output. The last build was found by its files' times. Earlier \
     builds are incomplete, and are left out.",
);

#[derive(Clone, Copy)]
struct Entry {
    range: TimeRange,
    modified: i64,
    output: NameId,
    /// The hash of the command.
    command: u64,
    file_offset: FileOffset,
}

impl Entry {
    /// The entry's run began no sooner than this.
    fn earliest_start(&self) -> i64 {
        self.modified.saturating_sub(self.range.end.0)
    }

    /// The entry's run began no later than this, unless its command left the output alone.
    fn latest_start(&self) -> i64 {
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
struct Reader {
    entries: Vec<Entry>,
    /// From version 6 on, a modification time is that of the command's start.
    version: u32,
}

impl Reader {
    fn take(&mut self, line: Line<'_>, fragment: &mut Fragment) -> Option<()> {
        // A copied log may have spaces for its tabs, and an output's path may hold spaces too.
        let (mut scan, is_space) = (Scan(line.text), |byte: &u8| byte.is_ascii_whitespace());
        let mut number = || {
            let digits = scan.take_while(|byte| !is_space(&byte));
            scan.take_while(|byte| is_space(&byte));
            str::from_utf8(digits).ok()?.parse::<i64>().ok()
        };
        let [start, end] =
            [number()?, number()?].map(|time| u32::try_from(time).map(|it| Nanos(i64::from(it) * MILLISECOND)));
        let (range, modified) = (TimeRange { start: start.ok()?, end: end.ok()? }, number()?);
        let (output, command) = scan.0.split_at(scan.0.iter().rposition(is_space)?);
        let command = u64::from_str_radix(str::from_utf8(&command[1..]).ok()?, 16).ok()?;
        let (output, file_offset) = (fragment.names.intern_bytes(output), line.file_offset);
        (range.start <= range.end).then(|| self.entries.push(Entry { range, modified, output, command, file_offset }))
    }

    /// Runs follow each other with nothing between them. Within a run, lines come in order of their ends.
    fn runs(&self) -> Vec<&[Entry]> {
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
        let is_near = |a: i64, b: i64| a.abs_diff(b) <= CLOCK_SLACK as u64;
        let is_first = entry.range.start < first.range.end || is_near(entry.range.start.0, first.range.start.0);
        let is_restat = match later.first().map(Entry::latest_start) {
            Some(next) if is_near(next, own) => false,
            next => next.is_some_and(|next| is_near(next, start)) || is_near(entry.earliest_start(), start),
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
                (a.earliest_start().abs_diff(b.earliest_start()) <= CLOCK_SLACK as u64).then(|| b.earliest_start())?
            }
            _ => return None,
        };
        (start > Nanos::MIN_EPOCH_TIME.0).then_some(start)
    }

    /// A run began between a line's modification time less its end, and that time less its start.
    fn earliest_start(entries: &[Entry]) -> Option<i64> {
        let earliest = entries.iter().map(Entry::earliest_start);
        earliest.max().filter(|&start| start > Nanos::MIN_EPOCH_TIME.0)
    }

    fn since(&self, start: i64) -> impl Iterator<Item = Entry> {
        self.entries.iter().copied().filter(move |it| it.latest_start() >= start - CLOCK_SLACK)
    }
}

impl LineReader for Reader {
    fn read(&mut self, line: Line<'_>, fragment: &mut Fragment) -> Verdict {
        if let Some(version) = Scan(line.text).expect(HEADER).and_then(Scan::integer) {
            self.version = version;
            Verdict::Header
        } else if line.text[0].is_ascii_digit() {
            Verdict::of(self.take(line, fragment))
        } else {
            Verdict::Other
        }
    }

    /// Only a hash can be cut without breaking the line, and a hash matters only beside an equal one.
    fn may_be_cut(&self, text: &[u8]) -> bool {
        text.iter().rev().take_while(|byte| byte.is_ascii_hexdigit()).count() < 15
    }

    fn finish(self, fragment: &mut Fragment) -> Result<(), ImportError> {
        if self.entries.is_empty() {
            return Err(ImportError::Damaged(
                "is a ninja log without any steps; run the build, and open it again".to_owned(),
            ));
        }
        let mut runs = self.runs();
        let last = runs.last().copied().unwrap_or_default();
        let outputs: FxHashSet<_> = last.iter().map(|entry| entry.output).collect();
        // A rewritten log has one line per output, so a run that repeats an output was added whole afterwards.
        let repeats = self.entries[..self.entries.len() - last.len()].iter().any(|it| outputs.contains(&it.output));
        // A rewritten log is also in no order of time.
        let start_of = |run: &[Entry]| run.iter().map(Entry::latest_start).min();
        let is_in_order =
            |pair: &[&[Entry]]| start_of(pair[0]).map(|it| it.saturating_add(CLOCK_SLACK)) < start_of(pair[1]);
        let is_added = repeats || (self.version >= 6 && runs.windows(2).all(is_in_order));
        let start = Reader::earliest_start(if is_added { last } else { &self.entries });
        let mut by_files = start.map_or(Vec::new(), |start| self.since(start).collect());
        by_files.retain(|entry| !is_added || entry.file_offset >= last[0].file_offset);
        if by_files.iter().any(|entry| !outputs.contains(&entry.output)) {
            fragment.problems.record(&REWRITTEN, None);
            runs = vec![&by_files];
        }
        // The clock places clang's own traces of these steps.
        let exact = by_files.iter().map(|it| it.modified - it.range.start.0).min().filter(|_| self.version >= 6);
        fragment.source.clock = exact.or(start).and_then(Nanos::checked).map_or(Clock::Own, Clock::Wall);
        for (position, run) in runs.iter().enumerate() {
            let (source, steps) = (fragment.source_id, steps(run, fragment));
            let is_earlier = position + 1 < runs.len();
            fragment.builds.push(Build { source, steps, is_inferred: true, is_earlier, ..Build::default() });
        }
        Ok(())
    }
}

/// A command with several outputs is one step, which is named by the output that sorts first.
fn steps(run: &[Entry], fragment: &mut Fragment) -> Vec<BuildStep> {
    let (mut commands, mut positions) = (Vec::<Entry>::new(), FxHashMap::default());
    for entry in run {
        let position = *positions.entry((entry.range.start, entry.range.end, entry.command)).or_insert(commands.len());
        match commands.get_mut(position) {
            Some(known) if fragment.names[entry.output] < fragment.names[known.output] => known.output = entry.output,
            Some(_) => {}
            None => commands.push(*entry),
        }
    }
    let mut by_end = (0..commands.len()).filter(|&it| commands[it].range.length() > Nanos::ZERO).collect_vec();
    by_end.order_by_key(|&it| (commands[it].range.end, commands[it].range.length(), std::cmp::Reverse(it)));
    let step = |entry: &Entry| {
        let output = fragment.names[entry.output].to_owned();
        let file = output.rsplit(['/', '\\']).next().unwrap_or_default();
        let kind = file.rfind('.').filter(|&dot| dot > 0).map_or("(no extension)", |dot| &file[dot..]);
        // The step that ended last was either its last input, or the step that freed its job slot.
        let before = by_end[..by_end.partition_point(|&it| commands[it].range.end <= entry.range.start)].last();
        let unblocked_by = before.map(|&it| (it as u32, commands[it].range.end));
        BuildStep {
            label: fragment.label(&output, kind),
            range: entry.range,
            unblocked_by,
            file_offset: entry.file_offset,
        }
    };
    commands.iter().map(step).collect()
}
