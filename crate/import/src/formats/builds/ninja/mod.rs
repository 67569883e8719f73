//! `.ninja_log`, which has a line per output of each command that succeeded.

mod regeneration;
mod runs;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use tracedrop_trace::{Build, BuildStep, Clock, Fragment, Nanos, Order, ProblemKind, TimeRange};

use crate::ImportError;
use crate::format::Format;
use crate::parse::lines::{self, Line, LineReader, Verdict};
use crate::parse::scan::{Scan, starts};
use runs::{CLOCK_SLACK, Entry, Log};

pub const FORMAT: Format = Format {
    id: "ninja",
    title: "ninja log",
    starts: |start| starts(start.line(), HEADER),
    importer: |input| lines::importer(FORMAT, &input, |_| Log::default()),
};

const HEADER: &str = "# ninja log v";
const MILLISECOND: i64 = 1_000_000;

const REWRITTEN: ProblemKind = ProblemKind::repaired(
    "rewritten_log",
    "ninja has rewritten its log, and kept one line per output. The last build was found by its files' times. Earlier \
     builds are incomplete, and are left out.",
);

impl Log {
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
}

impl LineReader for Log {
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

    fn finish(mut self, fragment: &mut Fragment) -> Result<(), ImportError> {
        if self.entries.is_empty() {
            return Err(ImportError::Damaged(
                "is a ninja log without any steps; run the build, and open it again".to_owned(),
            ));
        }
        let regenerations = regeneration::take_all(&mut self, &fragment.names);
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
        let start = Log::earliest_start(if is_added { last } else { &self.entries });
        let mut by_files = start.map_or(Vec::new(), |start| self.since(start).collect());
        by_files.retain(|entry| !is_added || entry.file_offset >= last[0].file_offset);
        if by_files.iter().any(|entry| !outputs.contains(&entry.output)) {
            fragment.problems.record(&REWRITTEN, None);
            runs = vec![&by_files];
        }
        // The clock places clang's own traces of these steps.
        let exact = by_files.iter().map(|it| it.modified - it.range.start.0).min().filter(|_| self.version >= 6);
        let start = exact.or(start).and_then(Nanos::checked);
        for (position, run) in runs.iter().enumerate() {
            let (run, shift) = regeneration::joined(&regenerations, run);
            fragment.source.clock = start.map_or(Clock::Own, |start| Clock::Wall(start - shift));
            let (source, steps) = (fragment.source_id, steps(&run, fragment));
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
