//! HotSpot's unified log, `-Xlog:gc*`, from JDK 9 on.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use tracedrop_trace::{Fragment, GcActivity, GcEvent, GcLabel, GcPhase, GcRun, GcRuntime, Heap, NameId, Nanos};

use super::hotspot_line::{self as grammar, Decorated, split_duration, split_heap, without_generation};
use super::phase_paths::{LONGEST_NAME, PhasePaths};
use super::{LabelCache, mark_line};
use crate::ImportError;
use crate::format::{Format, Start};
use crate::lines::{self, Line, LineReader, Verdict};
use crate::scan::{Scan, find, starts};

pub const FORMAT: Format = Format {
    id: "hotspot-gc",
    title: "HotSpot GC log",
    starts: starts_here,
    importer: |input| {
        lines::importer(FORMAT.id, &input, |source| Reader {
            run: RunReader::new(GcRun::new(source, &RUNTIME)),
            labels: LabelCache::default(),
            paths: PhasePaths::default(),
        })
    },
};

pub(super) const RUNTIME: GcRuntime = GcRuntime {
    title: "HotSpot",
    cpu_meaning: "user and system time of the whole process",
    // Each of the two is counted in ticks of 10 ms.
    cpu_error: Nanos(20_000_000),
    phases_come_first: true,
    to_record_pauses: "-Xlog:gc* records them; plain -Xlog:gc leaves out those of ZGC.",
    to_record_phases: "-Xlog:gc* records them for G1 and for full collections, and -Xlog:gc*,gc+phases=debug adds more.",
    to_record_times: "The uptime decorator records them: -Xlog:gc*:file=gc.log:uptime,level,tags.",
};

/// The pauses that only a new collection starts with, so that their numbers rise.
const OPENING_PAUSES: [&str; 4] = ["Young", "Full", "Init Mark", "Mark Start"];

/// Threads take the time before they write, so lines can be this far out of order.
const JITTER: Nanos = Nanos(50_000_000);

const MOST_ANNOUNCED: usize = 8;

fn starts_here(start: &Start<'_>) -> bool {
    let line = Decorated::of(start.line());
    let is_stop = || grammar::stop_outside_collections(line.message).is_some() && line.fields > 0;
    (line.is_certain() && !start.is_quoted(line.message)) || line.collector().is_some() || is_stop()
}

struct Reader {
    run: RunReader,
    labels: LabelCache,
    paths: PhasePaths,
}

struct RunReader {
    rows: GcRun,
    /// How many decorations the JVM's lines have, which tells them from the program's.
    fields: Option<usize>,
    time: Option<Nanos>,
    /// A lone id that varies is the thread's.
    id_varies: bool,
    last_opening: u32,
    last_pause: Option<usize>,
    /// The hash of each line that may have announced a phase, and how many phases there were by then.
    announced: Vec<(u64, usize)>,
}

impl RunReader {
    fn new(rows: GcRun) -> RunReader {
        let announced = Vec::new();
        RunReader { rows, fields: None, time: None, id_varies: false, last_opening: 0, last_pause: None, announced }
    }

    fn is_ended_by(&self, line: &Decorated<'_>, opening: Option<u32>) -> bool {
        let has_content = !self.rows.events.is_empty() || !self.rows.name.is_empty();
        let uptime_falls =
            line.time.zip(self.time).is_some_and(|(now, last)| now.0 < last.0 / 2 && now + JITTER < last);
        // CMS logs a young collection after the full one that it led to.
        let number_falls = opening.is_some_and(|number| number.saturating_add(1) < self.last_opening);
        uptime_falls || number_falls || (has_content && line.collector().is_some())
    }

    #[inline]
    fn note(&mut self, line: &Decorated<'_>, opening: Option<u32>) {
        if let (None, Some(first)) = (self.time, line.time) {
            // What came before is a line whose decorations were cut off.
            for event in std::mem::take(&mut self.rows.events).into_rows() {
                self.rows.push_timed(GcEvent { start: first - event.duration, ..event });
            }
        }
        mark_line(&mut self.rows, line.time, line.number);
        self.time = line.time.or(self.time);
        self.last_opening = opening.unwrap_or(self.last_opening);
        self.id_varies |= line.id.zip(self.rows.pid).is_some_and(|(id, known)| id != known);
        self.rows.pid = line.id.or(self.rows.pid).filter(|_| !self.id_varies);
        if let Some(collector) = line.collector() {
            self.rows.name = collector.to_owned();
        }
    }

    /// A line is written when its event ends.
    #[inline]
    fn push(&mut self, activity: GcActivity, number: u32, label: GcLabel, duration: Nanos, heap: Heap) {
        let event = |start| GcEvent { heap, ..GcEvent::new(activity, number, label, start, duration) };
        match self.time {
            Some(end) => self.rows.push_timed(event(end - duration)),
            None => self.rows.events.push(event(Nanos::ZERO)),
        }
    }

    fn add_cpu_time(&mut self, number: u32, cpu: Nanos) {
        let is_first = self.rows.events.is_empty();
        match self.last_pause.map(|index| &mut self.rows.events[index]) {
            // CMS also logs the CPU time of concurrent steps under the number of its pauses.
            Some(pause) if pause.number == number && pause.cpu.get().is_none() => pause.cpu = cpu.0.into(),
            None if is_first => {
                self.rows.seam.get_or_insert_default().leading_cpu = Some((number, cpu));
            }
            _ => {}
        }
    }
}

impl LineReader for Reader {
    fn read(&mut self, line: Line<'_>, fragment: &mut Fragment) -> Verdict {
        let line = Decorated::of(line.text);
        let stop = if line.number.is_none() { grammar::stop_outside_collections(line.message) } else { None };
        if line.is_certain() || line.collector().is_some() || stop.is_some() {
            self.run.fields = Some(line.fields);
        } else if self.run.fields != Some(line.fields) || (line.time.is_none() && self.run.time.is_some()) {
            return Verdict::Other;
        }
        let mut pause = Scan(without_generation(line.message));
        let is_pause = pause.has("Pause ");
        let opening = line.number.filter(|_| is_pause && OPENING_PAUSES.iter().any(|kind| starts(pause.0, kind)));
        if self.run.is_ended_by(&line, opening) {
            let next = RunReader::new(GcRun { follows: true, ..GcRun::new(fragment.source_id, &RUNTIME) });
            let next = RunReader { fields: self.run.fields, ..next };
            fragment.gc.push(std::mem::replace(&mut self.run, next).rows);
        }
        self.run.note(&line, opening);
        match (line.number, stop) {
            (Some(number), _) if is_pause => return self.pause(number, line.message, fragment),
            (Some(number), _) => self.other_work(number, line.message, fragment),
            (None, Some((activity, name, duration))) => {
                let label = self.labels.get(&mut fragment.names, name, grammar::label);
                self.run.push(activity, 0, label, duration, Heap::default());
            }
            (None, None) => {}
        }
        Verdict::Record
    }

    fn finish(self, fragment: &mut Fragment) -> Result<(), ImportError> {
        fragment.gc.push(self.run.rows);
        Ok(())
    }
}

impl Reader {
    fn pause(&mut self, number: u32, message: &[u8], fragment: &mut Fragment) -> Verdict {
        let Some((text, duration)) = split_duration(message) else {
            // Without sizes or a number at its end, the line announces the pause.
            let is_cut =
                find(message, "->").is_some() || message.last().is_some_and(|last| b"0123456789.,m".contains(last));
            return if is_cut { Verdict::Broken } else { Verdict::Record };
        };
        let (name, heap) = split_heap(text).unwrap_or((text, Heap::default()));
        let label = self.labels.get(&mut fragment.names, name, grammar::label);
        self.run.last_pause = Some(self.run.rows.events.len());
        self.run.push(GcActivity::Pause, number, label, duration, heap);
        self.run.announced.clear();
        self.paths.leave_all();
        Verdict::Record
    }

    fn other_work(&mut self, number: u32, message: &[u8], fragment: &mut Fragment) {
        let bare = without_generation(message);
        if let Some(cpu) = grammar::cpu_time(message) {
            self.run.add_cpu_time(number, cpu);
        } else if starts(bare, "Concurrent ") || starts(bare, "Coalescing ") {
            let Some((text, duration)) = split_duration(message) else { return };
            let (name, heap) = split_heap(text).unwrap_or((text, Heap::default()));
            // JDK 11 writes `Concurrent Mark (3.871s, 3.928s) 57.166ms`.
            let times = name.ends_with(b"s)").then(|| memchr::memrchr(b'(', name)).flatten();
            let name = times.filter(|&at| name[at + 1].is_ascii_digit()).map_or(name, |at| name[..at].trim_ascii_end());
            let label = self.labels.get(&mut fragment.names, name, grammar::label);
            self.run.push(GcActivity::Concurrent, number, label, duration, heap);
            self.run.last_pause = None;
        } else if ["Garbage Collection (", "Major Collection (", "Minor Collection ("].iter().any(|it| starts(bare, it))
        {
            let (text, duration) = split_duration(message).unwrap_or((message, Nanos::ZERO));
            let Some((name, heap)) = split_heap(text) else { return };
            let label = self.labels.get(&mut fragment.names, name, grammar::label);
            self.run.push(GcActivity::Cycle, number, label, duration, heap);
        } else if bare.len() == message.len() {
            self.phase(number, message, fragment);
        }
    }

    fn phase(&mut self, number: u32, message: &[u8], fragment: &mut Fragment) {
        let text = message.trim_ascii_start();
        let depth = ((message.len() - text.len()) / 2).saturating_sub(1);
        let timed = split_duration(text).filter(|_| text.ends_with(b"ms"));
        let (path, duration) = match (timed, depth) {
            _ if text.len() > LONGEST_NAME => return,
            (Some((name, duration)), _) => {
                let path = self.paths.enter(&mut fragment.names, depth, name.strip_suffix(b":").unwrap_or(name));
                self.adopt_inner_phases(name, path, fragment);
                (path, duration)
            }
            (None, 0) => return self.announce(text),
            (None, _) => {
                let Some((name, duration)) = grammar::slowest_worker(text) else { return };
                (self.paths.enter(&mut fragment.names, depth, &[name, b" (slowest worker)"].concat()), duration)
            }
        };
        let (event, elapsed_ms) = (Some(self.run.rows.events.len() as u32), duration.0 as f64 / 1e6);
        self.run.rows.phases.push(GcPhase { event, number, path, mode: None, elapsed_ms, cpu_ms: f64::NAN });
    }

    fn announce(&mut self, text: &[u8]) {
        if text.last().is_some_and(u8::is_ascii_alphabetic) && self.run.announced.len() < MOST_ANNOUNCED {
            self.run.announced.push((FxBuildHasher.hash_one(text), self.run.rows.phases.len()));
        }
    }

    /// The steps of a full collection's phase are not indented. They lie between its announcement and its end.
    fn adopt_inner_phases(&mut self, name: &[u8], path: NameId, fragment: &mut Fragment) {
        let (hash, phases) = (FxBuildHasher.hash_one(name), &mut self.run.rows.phases);
        let Some(position) = self.run.announced.iter().rposition(|&(known, _)| known == hash) else { return };
        for inner in self.run.announced[position].1..phases.len() {
            phases[inner].path = self.paths.join(&mut fragment.names, path, phases[inner].path);
        }
        self.run.announced.truncate(position);
    }
}
