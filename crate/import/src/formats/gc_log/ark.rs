//! The GC log of the Ark runtime: a summary line per collection, then perhaps its tree of phases.
//!
//! ```text
//! [TID 000a4c] I/gc: [3] [YOUNG (Young)] Mar 09 23:59:52.241 G1 GC freed 4MB, 0B LOS objects, 82% free, 46MB/256MB,  phase: COMMON_PAUSE paused: 3.076ms total: 3.090ms
//! [TID 000a4c] I/gc: G1 GC 2.440ms/2.680ms
//! [TID 000a4c] I/gc:     RunGC 2.415ms/2.651ms
//! ```

use rustc_hash::FxHashMap;
use tracedrop_trace::{Fragment, GcActivity, GcEvent, GcLabel, GcMode, GcPhase, GcRun, GcRuntime, Heap, Names, Nanos};

use super::phase_paths::{MAX_NAME_BYTES, PhasePaths};
use super::{MAX_EVENT_NANOS, PLAIN, checked_duration, checked_time, mark_line, size};
use crate::ImportError;
use crate::format::Format;
use crate::parse::dates::{DAY, SECOND, YearlessClock};
use crate::parse::lines::{self, Line, LineReader, Verdict};
use crate::parse::scan::{Scan, find, last_word, starts};

pub const FORMAT: Format = Format {
    id: "ark-gc",
    title: "Ark GC log",
    starts: |start| split_prefix(start.line()).is_some_and(|(_, message)| !start.is_quoted(message)),
    importer: |input| lines::importer(FORMAT, &input, |_| Reader::default()),
};

const RUNTIME: GcRuntime = GcRuntime {
    title: "Ark",
    cpu_meaning: "time of the GC thread alone",
    to_record_pauses: "--log-level=info --log-components=gc records them.",
    to_record_phases: "--log-detailed-gc-info-enabled=true records them.",
    to_record_times: "--log-level=info --log-components=gc records the lines that have them.",
    ..PLAIN
};

/// The pauses of a collection, in order.
const PAUSES: [&str; 3] = ["COMMON_PAUSE", "INITIAL_MARK_PAUSE", "REMARK_PAUSE"];

const MODES: [(&str, GcMode); 4] =
    [("YOUNG", GcMode::Young), ("MIXED", GcMode::Mixed), ("TENURED", GcMode::Tenured), ("FULL", GcMode::Full)];

/// What stands before the marker of one of the three prefixes, and the message after it.
#[inline]
fn split_prefix(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let ends_marker = |&colon: &usize| match &line[..colon] {
        [.., b'I', b'/', b'g', b'c'] => true,
        before @ [.., b' ', b' '] => before.ends_with(b"Ark gc  "),
        before @ [.., b'g', b'c'] => before.ends_with(b"ArkEtsVm: gc"),
        _ => false,
    };
    let colon = memchr::memchr_iter(b':', line).find(ends_marker)?;
    Some((&line[..colon], line.get(colon + 2..).unwrap_or_default()))
}

/// The process in `03-09 23:59:52.241  4120  4131 I …`.
#[inline]
fn process_id(prefix: &[u8]) -> Option<i64> {
    let mut scan = Scan(prefix);
    scan.integer::<u16>().and(scan.expect("-"))?.until(b' ')?;
    scan.until(b' ')?;
    scan.spaces().integer()
}

/// A device's log interleaves its processes.
#[derive(Default)]
struct Reader {
    processes: Vec<Process>,
    positions: FxHashMap<Option<i64>, usize>,
    clock: YearlessClock,
}

struct Process {
    run: GcRun,
    paths: PhasePaths,
    /// The collection that the next phases belong to.
    cycle: Option<u32>,
    pauses: [Option<Pause>; 3],
    /// The event of the phase that is open under the root.
    owner: Option<u32>,
}

#[derive(Clone, Copy)]
struct Pause {
    event: u32,
    cpu: Nanos,
    covered: Nanos,
}

struct Summary<'a> {
    number: Option<u32>,
    mode: Option<(&'static str, GcMode)>,
    cause: &'a [u8],
    end: Nanos,
    /// The end as the log prints it.
    date: Nanos,
    collector: &'a [u8],
    heap: Heap,
    pauses: [Option<Nanos>; 3],
    total: Nanos,
}

impl LineReader for Reader {
    fn read(&mut self, line: Line<'_>, fragment: &mut Fragment) -> Verdict {
        let Some((prefix, message)) = split_prefix(line.text) else { return Verdict::Other };
        let pid = process_id(prefix);
        let position = *self.positions.entry(pid).or_insert_with(|| {
            let (run, (paths, cycle, pauses, owner)) =
                (GcRun { pid, ..GcRun::new(fragment.source_id, &RUNTIME) }, Default::default());
            self.processes.push(Process { run, paths, cycle, pauses, owner });
            self.processes.len() - 1
        });
        let process = &mut self.processes[position];
        if process.phase(message, &mut fragment.names).is_some() {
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
        self.cycle = Some(self.run.events.len() as u32);
        let cycle = GcEvent::new(GcActivity::Cycle, number, label, start, total);
        self.run.push_timed(GcEvent { heap: summary.heap, ..cycle });

        // The log gives a pause no time of its own: the remark is put at the end, and the others at the start.
        let mut concurrent = total;
        for (index, duration) in summary.pauses.iter().enumerate().filter_map(|(index, it)| Some((index, (*it)?))) {
            let kind = if index == 0 { kind } else { names.intern(PAUSES[index]) };
            let label = GcLabel { name: kind, kind, ..label };
            let at = if index == 2 { summary.end - duration } else { start };
            self.pauses[index] = Some(Pause { event: self.run.events.len() as u32, cpu: Nanos(0), covered: Nanos(0) });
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

    /// `    RunGC 2.415ms/2.651ms`: the GC thread's CPU time, then elapsed time.
    #[inline]
    fn phase(&mut self, message: &[u8], names: &mut Names) -> Option<()> {
        let space = message.iter().rposition(|&byte| byte == b' ')?;
        let mut times = Scan(&message[space + 1..]);
        let (cpu_ms, elapsed_ms) = (phase_time(&mut times)?, phase_time(times.expect("/")?)?);
        let name =
            Some(message[..space].trim_ascii_start()).filter(|name| (1..=MAX_NAME_BYTES).contains(&name.len()))?;
        let depth = (space - name.len()) / 4;
        times.0.is_empty().then_some(())?;

        let path = self.paths.enter(names, depth, name);
        let cycle = self.cycle.map(|index| &self.run.events[index as usize]);
        let (number, mode) = cycle.map_or((0, None), |cycle| (cycle.number, cycle.label.mode));
        let mut phase = GcPhase { event: self.cycle, number, path, mode, elapsed_ms, cpu_ms };
        match depth {
            0 => self.owner = self.cycle,
            1 => self.owner = self.add_to_pause(name, &phase).or(self.cycle),
            _ => {}
        }
        phase.event = self.owner.or(self.cycle);
        self.run.phases.push(phase);
        Some(())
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
        let event = &mut self.run.events[pause.event as usize];
        if pause.covered.0 >= event.duration.0 / 10 * 9 {
            event.cpu = pause.cpu.0.into();
        }
        Some(pause.event)
    }
}

/// Gives milliseconds. Ark's script multiplies, and a division would give other digits.
#[inline]
fn phase_time(scan: &mut Scan<'_>) -> Option<f64> {
    let value = scan.float()?;
    let (_, factor) = [("us", 0.001), ("ms", 1.0), ("s", 1000.0), ("ns", 0.000001)].iter().find(|it| scan.has(it.0))?;
    Some(value * factor).filter(|time| (0.0..=(MAX_EVENT_NANOS / 1_000_000) as f64).contains(time))
}

fn summary<'a>(message: &'a [u8], clock: &mut YearlessClock) -> Option<Summary<'a>> {
    let mut scan = Scan(message);
    let (number, mode, cause) = if scan.has("[") {
        let number = scan.integer()?;
        scan.expect("] [")?;
        let mode = MODES.into_iter().find(|(name, _)| scan.has(name));
        (Some(number), mode, scan.past("(")?.until_text(")] ")?)
    } else {
        (None, None, scan.until(b' ')?)
    };
    let end = checked_time(clock.read(&mut scan)?.0)?;
    let collector = scan.spaces().until_text(" freed ")?;
    // With object tracking, a count stands before the size: `87381(4MB)`.
    let freed = scan.until(b',')?;
    let freed = size(&mut Scan(memchr::memchr(b'(', freed).map_or(freed, |at| &freed[at + 1..])))?;
    let used = size(scan.past("free, ")?)?;
    let heap = Heap { before: (used + freed).into(), after: used.into(), capacity: size(scan.expect("/")?)?.into() };

    let mut pauses = [None; 3];
    scan.has(",");
    if scan.spaces().has("paused ") {
        pauses[0] = Some(summary_time(&mut scan)?);
    }
    while scan.spaces().has("phase: ") {
        let index = PAUSES.iter().position(|name| scan.has(name))?;
        pauses[index] = Some(summary_time(scan.expect(" paused: ")?)?);
    }
    scan.expect("total")?.has(":");
    let (total, date) = (summary_time(scan.spaces())?, clock.last_date);
    Some(Summary { number, mode, cause, end, date, collector, heap, pauses, total })
}

fn summary_time(scan: &mut Scan<'_>) -> Option<Nanos> {
    let thousandths = scan.scaled(3)?;
    let units =
        [("us", 1_000), ("ms", 1_000_000), ("ns", 1), ("s", SECOND), ("m", 60 * SECOND), ("h", DAY / 24), ("day", DAY)];
    let (_, size) = units.iter().find(|(unit, _)| scan.has(unit))?;
    checked_duration(if *size == 1 {
        thousandths.saturating_add(500) / 1000
    } else {
        thousandths.checked_mul(size / 1000)?
    })
}
