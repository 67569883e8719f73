//! The GC log of the Ark runtime: a summary line per collection, then perhaps its tree of phases.
//!
//! ```text
//! [TID 000a4c] I/gc: [3] [YOUNG (Young)] Mar 09 23:59:52.241 G1 GC freed 4MB, 0B LOS objects, 82% free, 46MB/256MB,  phase: COMMON_PAUSE paused: 3.076ms total: 3.090ms
//! [TID 000a4c] I/gc: G1 GC 2.440ms/2.680ms
//! [TID 000a4c] I/gc:     RunGC 2.415ms/2.651ms
//! ```

mod line;

use rustc_hash::FxHashMap;
use tracedrop_trace::{Fragment, GcActivity, GcEvent, GcLabel, GcMode, GcPhase, GcRun, GcRuntime, Names, Nanos};

use super::phase_paths::PhasePaths;
use super::{PLAIN, mark_line};
use crate::ImportError;
use crate::format::{Format, ParallelFormat};
use crate::parse::dates::{SECOND, YearlessClock};
use crate::parse::lines::{self, Line, LineReader, Verdict};
use crate::parse::parsed_lines::in_parallel;
use crate::parse::scan::{find, last_word, starts};
use line::{PAUSES, Parsed, Phase, Summary, split_prefix, summary};

pub const FORMAT: Format = Format {
    id: "ark-gc",
    title: "Ark GC log",
    starts: |start| split_prefix(start.line()).is_some_and(|(_, message)| !start.is_quoted(message)),
    importer: |input| lines::importer(FORMAT, &input, |_| Reader::default()),
};

pub const PARALLEL: ParallelFormat = in_parallel!(FORMAT, Option<Parsed<'_>>);

const RUNTIME: GcRuntime = GcRuntime {
    title: "Ark",
    cpu_meaning: "time of the GC thread alone",
    to_record_pauses: "--log-level=info --log-components=gc records them.",
    to_record_phases: "--log-detailed-gc-info-enabled=true records them.",
    to_record_times: "--log-level=info --log-components=gc records the lines that have them.",
    ..PLAIN
};

/// A device's log interleaves its processes.
#[derive(Default)]
struct Reader {
    processes: Vec<Process>,
    positions: FxHashMap<Option<i64>, usize>,
    /// The position of the process that logged last.
    current: usize,
    clock: YearlessClock,
}

struct Process {
    run: GcRun,
    paths: PhasePaths,
    /// The collection that the next phases belong to.
    cycle: Option<Cycle>,
    pauses: [Option<Pause>; 3],
    /// The event of the phase that is open under the root.
    owner: Option<u32>,
}

#[derive(Clone, Copy)]
struct Cycle {
    event: u32,
    number: u32,
    mode: Option<GcMode>,
}

#[derive(Clone, Copy)]
struct Pause {
    event: u32,
    duration: Nanos,
    cpu: Nanos,
    covered: Nanos,
}

impl LineReader for Reader {
    fn read(&mut self, line: Line<'_>, fragment: &mut Fragment) -> Verdict {
        let Some(Parsed { pid, message, phase }) = line.parse() else { return Verdict::Other };
        if self.processes.get(self.current).is_none_or(|process| process.run.pid != pid) {
            self.current = *self.positions.entry(pid).or_insert_with(|| {
                let (run, (paths, cycle, pauses, owner)) =
                    (GcRun { pid, ..GcRun::new(fragment.source_id, &RUNTIME) }, Default::default());
                self.processes.push(Process { run, paths, cycle, pauses, owner });
                self.processes.len() - 1
            });
        }
        let process = &mut self.processes[self.current];
        if let Some(phase) = phase {
            process.phase(phase, &mut fragment.names);
            return Verdict::Record;
        }
        if find(message, " GC freed ").is_none() {
            return match message {
                _ if find(message, " paused").is_some() => Verdict::Unknown,
                [b' ', b' ', b' ', b' ', ..] if find(message, "s/").is_some() => Verdict::Broken,
                // The other lines count objects, or are blank.
                _ => Verdict::Record,
            };
        }
        let summary = summary(message, &mut self.clock);
        (process.cycle, process.pauses, process.owner) = Default::default();
        Verdict::of(summary.map(|summary| process.collection(&summary, fragment)))
    }

    fn may_be_cut(&self, text: &[u8]) -> bool {
        let (_, last_word) = last_word(text);
        let is_last_time = last_word.contains(&b'/') || find(text, " total").is_some();
        !(is_last_time && text.ends_with(b"s") && last_word.first().is_some_and(u8::is_ascii_digit))
    }

    fn finish(self, fragment: &mut Fragment) -> Result<(), ImportError> {
        fragment.gc.extend(self.processes.into_iter().map(|process| process.run));
        Ok(())
    }
}

impl Process {
    fn collection(&mut self, summary: &Summary<'_>, fragment: &mut Fragment) {
        let last = self.run.events.iter().next_back().map(|event| event.number);
        let counter_falls = summary.number.zip(last).is_some_and(|(number, last)| number <= last);
        if counter_falls || self.run.range.is_some_and(|range| summary.end + Nanos(SECOND) < range.end) {
            let next = GcRun { pid: self.run.pid, follows: true, ..GcRun::new(fragment.source_id, &RUNTIME) };
            fragment.gc.push(std::mem::replace(&mut self.run, next));
        }
        mark_line(&mut self.run, Some(summary.end), summary.number);
        self.run.boundary.get_or_insert_default().has_start |= summary.number == Some(1);
        self.run.clocks.note_wall_time(summary.end - summary.total, summary.date - summary.total, None);
        if self.run.name.is_empty() {
            self.run.name = String::from_utf8_lossy(summary.collector).into_owned();
        }
        let (names, number) = (&mut fragment.names, summary.number.unwrap_or(last.unwrap_or(0).saturating_add(1)));
        let (kind, cause) =
            (names.intern(summary.mode.map_or("GC", |(name, _)| name)), names.intern_bytes(summary.cause));
        let label = GcLabel { name: kind, kind, cause, mode: summary.mode.map(|(_, mode)| mode) };
        let total = summary.total.max(summary.pauses.iter().flatten().fold(Nanos::ZERO, |sum, &pause| sum + pause));
        let mut start = summary.end - total;
        self.cycle = Some(Cycle { event: self.run.events.len() as u32, number, mode: label.mode });
        let cycle = GcEvent::new(GcActivity::Cycle, number, label, start, total);
        self.run.push_timed(GcEvent { heap: summary.heap, ..cycle });

        // The log gives a pause no time of its own: the remark is put at the end, and the others at the start.
        let mut concurrent = total;
        for (index, duration) in summary.pauses.iter().enumerate().filter_map(|(index, it)| Some((index, (*it)?))) {
            let kind = if index == 0 { kind } else { names.intern(PAUSES[index]) };
            let label = GcLabel { name: kind, kind, ..label };
            let at = if index == 2 { summary.end - duration } else { start };
            self.pauses[index] =
                Some(Pause { event: self.run.events.len() as u32, duration, cpu: Nanos(0), covered: Nanos(0) });
            self.run.push_timed(GcEvent::new(GcActivity::Pause, number, label, at, duration));
            start += if index == 2 { Nanos::ZERO } else { duration };
            concurrent -= duration;
        }
        if summary.pauses[1..].iter().any(Option::is_some) {
            let name = names.intern("Total less pauses");
            let label = GcLabel { name, kind: name, ..label };
            self.run.push_timed(GcEvent::new(GcActivity::Concurrent, number, label, start, concurrent));
        }
        self.paths.leave_all();
    }

    #[inline]
    fn phase(&mut self, Phase { depth, name, cpu_ms, elapsed_ms }: Phase<'_>, names: &mut Names) {
        let path = self.paths.enter(names, depth, name);
        let (event, number, mode) = self.cycle.map_or((None, 0, None), |it| (Some(it.event), it.number, it.mode));
        let mut phase = GcPhase { event, number, path, mode, elapsed_ms, cpu_ms };
        match depth {
            0 => self.owner = event,
            1 => self.owner = self.add_to_pause(name, &phase).or(event),
            _ => {}
        }
        phase.event = self.owner.or(event);
        self.run.phases.push(phase);
    }

    /// A pause has a CPU time once its phases cover nearly all of it.
    fn add_to_pause(&mut self, name: &[u8], phase: &GcPhase) -> Option<u32> {
        let index = match name {
            b"InitialMark" => 1,
            b"Remark" => 2,
            _ if starts(name, "Concurrent") => return None,
            _ => 0,
        };
        let pause = self.pauses[index].as_mut()?;
        let add = |sum: Nanos, time: Nanos| Nanos(sum.0.saturating_add(time.0));
        (pause.cpu, pause.covered) = (add(pause.cpu, phase.cpu()?), add(pause.covered, phase.elapsed()));
        if pause.covered.0 >= pause.duration.0 / 10 * 9 {
            self.run.events.update(pause.event as usize, |event| event.cpu = pause.cpu.0.into());
        }
        Some(pause.event)
    }
}
