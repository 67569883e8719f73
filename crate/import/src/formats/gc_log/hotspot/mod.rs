//! HotSpot's unified log, `-Xlog:gc*`, from JDK 9 on.

mod details;
pub mod line;
mod run;

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use tracedrop_trace::{
    Fragment, Gauge, GcActivity, GcPhase, GcRuntime, Heap, NameId, Nanos, ProblemKind, SourceId, Unit,
};

use super::interleaved_runs::{Fit, InterleavedRuns, Skip};
use super::phase_paths::{MAX_NAME_BYTES, PhasePaths};
use super::{LabelCache, note_java_error, time_to_safepoint};
use crate::ImportError;
use crate::format::{Format, ParallelFormat, Start};
use crate::parse::lines::{self, Line, LineReader, Verdict};
use crate::parse::parsed_lines::in_parallel;
use crate::parse::scan::{find, starts};
use line::{self as grammar, Decorated, Parsed, Timed, split_heap, without_generation};
use run::{OpeningPause, RunReader};

pub const FORMAT: Format = Format {
    id: "hotspot-gc",
    title: "HotSpot GC log",
    starts: starts_here,
    importer: |input| {
        lines::importer(FORMAT, &input, |source| {
            let (positions, labels, paths) = Default::default();
            Reader {
                runs: InterleavedRuns::new(RunReader::new(source)),
                positions,
                fields: None,
                direction: Direction::default(),
                labels,
                paths,
            }
        })
    },
};

pub const PARALLEL: ParallelFormat = in_parallel!(FORMAT, Parsed<'_>);

const DROPPED_LINES: ProblemKind = ProblemKind::lost(
    "dropped_lines",
    "dropped log lines",
    "The JVM dropped log lines because its buffer for -Xlog:async was full, so pauses may be missing. Raise \
     -XX:AsyncLogBufferSize.",
)
.counting(Unit::Line);

pub const RUNTIME: GcRuntime = GcRuntime {
    title: "HotSpot",
    cpu_meaning: "user and system time of the whole process",
    // Each of the two is counted in ticks of 10 ms.
    cpu_error: Nanos(20_000_000),
    phases_come_first: true,
    capacity_follows_use: false,
    splits_requests: true,
    to_record_pauses: "-Xlog:gc* records them; plain -Xlog:gc leaves out those of ZGC.",
    to_record_phases: "-Xlog:gc* records them for G1 and for full collections, and -Xlog:gc*,gc+phases=debug adds more.",
    to_record_times: "The uptime decorator records them: -Xlog:gc*:file=gc.log:uptime,level,tags.",
};

const REVERSED: &str = "is a HotSpot GC log whose newest line comes first; reverse its lines, as with tac";

/// The pauses that only a new collection starts with, so that their numbers rise.
const OPENING_PAUSES: [&str; 4] = ["Young", "Full", "Init Mark", "Mark Start"];

/// ZGC logs the steps inside its pauses under these names, once per worker thread. Their level is below `info`.
const SUB_PAUSES: [&str; 4] = ["Mark Try Complete", "Mark Roots", "Roots", "Weak Roots"];
/// How the lines start that [`grammar::stop_outside_collections`] reads.
const STOPS: [&str; 4] = ["Safepoint \"", "Total time for which", "Allocation Stall (", "Relocation Stall ("];
const MAX_ANNOUNCED: usize = 8;
/// Numbers also skip in a log that was filtered or that logs few tags. So a skip is a loss only if it and the parts on
/// both of its sides have this many collections.
const MIN_LOST_COLLECTIONS: u64 = 10;

fn starts_here(start: &Start<'_>) -> bool {
    let line = Decorated::of(start.line());
    let is_stop = || grammar::stop_outside_collections(line.message).is_some() && line.fields > 0;
    (line.is_certain() && !start.is_quoted(line.message)) || line.collector().is_some() || is_stop()
}

struct Reader {
    runs: InterleavedRuns<RunReader>,
    /// The position of the run in which each process or thread id was last seen.
    positions: FxHashMap<i64, usize>,
    /// How many decorations the JVM's lines have, which tells them from the program's.
    fields: Option<usize>,
    direction: Direction,
    labels: LabelCache,
    paths: PhasePaths,
}

/// How often the time falls and rises from one line to the next.
#[derive(Default)]
struct Direction {
    last: Option<Nanos>,
    falls: u64,
    rises: u64,
}

impl LineReader for Reader {
    fn read(&mut self, whole: Line<'_>, fragment: &mut Fragment) -> Verdict {
        let Parsed { line, timed } = &whole.parse();
        let stop = if line.number.is_none() { grammar::stop_outside_collections(line.message) } else { None };
        if line.is_certain() || line.collector().is_some() || stop.is_some() {
            self.fields = Some(line.fields);
        } else if let Some(count) = grammar::dropped_messages(line.message) {
            fragment.problems.record_many(&DROPPED_LINES, count, whole.file_offset);
            return Verdict::Header;
        } else if self.fields != Some(line.fields) || (line.time.is_none() && self.run().has_times()) {
            note_java_error(&mut self.run().rows, whole.text, fragment);
            return Verdict::Other;
        }
        if let Some((now, last)) = line.time.zip(std::mem::replace(&mut self.direction.last, line.time)) {
            self.direction.falls += u64::from(now < last);
            self.direction.rises += u64::from(now > last);
        }
        let bare = without_generation(line.message);
        let pause = bare.strip_prefix(b"Pause ");
        let opening = line.number.zip(pause).and_then(|(number, pause)| {
            let kind = OPENING_PAUSES.into_iter().find(|kind| starts(pause, kind))?;
            let generation = if bare.len() < line.message.len() { line.message[0] } else { 0 };
            Some(OpeningPause { number, kind, generation })
        });
        self.choose_run(line, opening, timed, fragment.source_id);
        self.run().note(line, opening);
        match (line.number, pause, stop) {
            (Some(_), Some(name), _) if line.is_detail || SUB_PAUSES.iter().any(|sub| starts(name, sub)) => {
                Verdict::Record
            }
            (Some(number), Some(_), _) => self.pause(number, line.message, *timed, fragment),
            (Some(number), None, _) => self.other_work(number, line.message, *timed, fragment),
            (None, _, Some((activity, name, duration))) => {
                let label = self.labels.get(&mut fragment.names, name, grammar::label);
                self.run().push(activity, 0, label, duration, Heap::default());
                let rows = &mut self.run().rows;
                rows.add_reading(rows.events.len() - 1, Gauge::TimeToSafepoint, time_to_safepoint(line.message));
                Verdict::Record
            }
            (None, _, None) if STOPS.iter().any(|stop| starts(line.message, stop)) => Verdict::Broken,
            // These are headers, the collectors' statistics, and the lines of other subsystems.
            (None, _, None) => {
                let run = self.run();
                run.details.read_other(line.message, &mut run.rows);
                Verdict::Record
            }
        }
    }

    fn may_be_cut(&self, text: &[u8]) -> bool {
        let line = Decorated::of(text);
        let is_other_output = self.fields.is_some_and(|fields| fields > 0) && !text.contains(&b'[');
        !is_other_output && line.collector().is_none() && !grammar::is_whole(line.message)
    }

    fn finish(self, fragment: &mut Fragment) -> Result<(), ImportError> {
        // The lines of one pause explain each other only in their order.
        if self.direction.falls > 4 * (self.direction.rises + 2) {
            return Err(ImportError::Damaged(REVERSED.to_owned()));
        }
        // The JVM has counted the lines that it dropped.
        let is_counted = fragment.problems.count(DROPPED_LINES.id) > 0;
        let is_loss = |skip: Skip| !is_counted && skip.count().min(skip.shorter_part.into()) >= MIN_LOST_COLLECTIONS;
        self.runs.finish(fragment, |run| run.rows, is_loss);
        Ok(())
    }
}

impl Reader {
    #[inline]
    fn run(&mut self) -> &mut RunReader {
        self.runs.current().1
    }

    #[inline]
    fn choose_run(
        &mut self,
        line: &Decorated<'_>,
        opening: Option<OpeningPause>,
        timed: &Option<Timed<'_>>,
        source: SourceId,
    ) {
        match line.id.and_then(|id| self.positions.get(&id)) {
            Some(&position) => {
                self.runs.resume(position);
                match self.run().fit(line, opening) {
                    Fit::Breaks => self.runs.start(RunReader::new(source)),
                    Fit::Skips if self.run().rows.events.len() as u64 >= MIN_LOST_COLLECTIONS => {
                        self.runs.skip_ahead(|| RunReader::new(source));
                    }
                    _ => {}
                }
            }
            None => {
                let distance = |run: &RunReader| run.distance(line, opening, *timed);
                self.runs.route(|run| run.fit(line, opening), distance, || RunReader::new(source));
            }
        }
        // A new id may be another thread of this JVM or another JVM. Only a header or an opening pause tells.
        let tells = |id: &i64| opening.is_some() || line.collector().is_some() || self.positions.contains_key(id);
        if let Some(id) = line.id.filter(tells) {
            self.positions.insert(id, self.runs.current().0);
        }
    }

    fn pause(&mut self, number: u32, message: &[u8], timed: Option<Timed<'_>>, fragment: &mut Fragment) -> Verdict {
        let Some(Timed { name, heap, duration }) = timed else {
            // Without sizes or a number at its end, the line announces the pause.
            let is_announcement =
                find(message, "->").is_none() && !message.last().is_some_and(|last| b"0123456789.,m".contains(last));
            return if is_announcement { Verdict::Record } else { Verdict::Broken };
        };
        let label = self.labels.get(&mut fragment.names, name, grammar::label);
        self.run().push(GcActivity::Pause, number, label, duration, heap.unwrap_or_default());
        self.run().announced.clear();
        self.paths.leave_all();
        Verdict::Record
    }

    fn other_work(
        &mut self,
        number: u32,
        message: &[u8],
        timed: Option<Timed<'_>>,
        fragment: &mut Fragment,
    ) -> Verdict {
        let bare = without_generation(message);
        if let Some(cpu) = grammar::cpu_time(message) {
            self.run().add_cpu_time(number, cpu);
        } else if starts(bare, "Concurrent ") || starts(bare, "Coalescing ") {
            if let Some(Timed { name, heap, duration }) = timed {
                // JDK 11 writes `Concurrent Mark (3.871s, 3.928s) 57.166ms`.
                let times = name.ends_with(b"s)").then(|| memchr::memrchr(b'(', name)).flatten();
                let name =
                    times.filter(|&at| name[at + 1].is_ascii_digit()).map_or(name, |at| name[..at].trim_ascii_end());
                let label = self.labels.get(&mut fragment.names, name, grammar::label);
                self.run().push(GcActivity::Concurrent, number, label, duration, heap.unwrap_or_default());
            } else {
                self.run().details.read(message);
            }
        } else if ["Garbage Collection (", "Major Collection (", "Minor Collection ("].iter().any(|it| starts(bare, it))
        {
            let sized = timed.map_or_else(|| split_heap(message), |timed| Some((timed.name, timed.heap?)));
            if let Some((name, heap)) = sized {
                let duration = timed.map_or(Nanos::ZERO, |timed| timed.duration);
                let label = self.labels.get(&mut fragment.names, name, grammar::label);
                self.run().push(GcActivity::Cycle, number, label, duration, heap);
            }
        } else if bare.len() == message.len() {
            // Only a whole collection has both the heap's sizes and a duration.
            if timed.is_some_and(|timed| timed.heap.is_some()) {
                return Verdict::Unknown;
            }
            if timed.is_some() || self.run().details.read(message).is_none() {
                self.phase(number, message, timed, fragment);
            }
        } else {
            self.run().details.read_of_generation(message);
        }
        Verdict::Record
    }

    fn phase(&mut self, number: u32, message: &[u8], timed: Option<Timed<'_>>, fragment: &mut Fragment) {
        let text = message.trim_ascii_start();
        let depth = ((message.len() - text.len()) / 2).saturating_sub(1);
        let timed = timed.map(|timed| (timed.name.trim_ascii_start(), timed.duration));
        let timed = timed.filter(|(name, _)| !name.is_empty() && text.ends_with(b"ms"));
        let (path, duration) = match (timed, depth) {
            _ if text.len() > MAX_NAME_BYTES => return,
            (Some((name, duration)), _) => {
                let path = self.paths.enter(&mut fragment.names, depth, name.strip_suffix(b":").unwrap_or(name));
                self.nest_inner_phases(name, path, fragment);
                (path, duration)
            }
            (None, 0) => return self.announce(text),
            (None, _) => {
                let Some((name, duration)) = grammar::slowest_worker(text) else { return };
                (self.paths.enter(&mut fragment.names, depth, &[name, b" (slowest worker)"].concat()), duration)
            }
        };
        let (event, elapsed_ms) = (Some(self.run().rows.events.len() as u32), duration.0 as f64 / 1e6);
        self.run().rows.phases.push(GcPhase { event, number, path, mode: None, elapsed_ms, cpu_ms: f64::NAN });
    }

    fn announce(&mut self, text: &[u8]) {
        if text.last().is_some_and(u8::is_ascii_alphabetic) && self.run().announced.len() < MAX_ANNOUNCED {
            let run = self.run();
            run.announced.push((FxBuildHasher.hash_one(text), run.rows.phases.len()));
        }
    }

    /// The steps of a full collection's phase are not indented. They lie between its announcement and its end.
    fn nest_inner_phases(&mut self, name: &[u8], path: NameId, fragment: &mut Fragment) {
        let (hash, run) = (FxBuildHasher.hash_one(name), self.runs.current().1);
        let Some(position) = run.announced.iter().rposition(|&(known, _)| known == hash) else { return };
        let phases = &mut run.rows.phases;
        for inner in run.announced[position].1..phases.len() {
            phases.update(inner, |phase| phase.path = self.paths.join(&mut fragment.names, path, phase.path));
        }
        run.announced.truncate(position);
    }
}
