//! The collections of the Android runtime, ART, in logcat.
//!
//! ```text
//! 03-14 10:20:04.145  4410  4421 I com.example.shop: Background concurrent copying GC freed 17681(3901KB) AllocSpace objects, 4(80KB) LOS objects, 49% free, 10MB/21MB, paused 781us,5.417ms total 192.470ms
//! ```

mod logcat;

use rustc_hash::FxHashMap;
use tracedrop_trace::{
    Fragment, GcActivity, GcEvent, GcLabel, GcMode, GcRun, GcRuntime, Heap, NameId, Nanos, ProblemKind,
};

use self::logcat::Prefix;
use super::{PLAIN, checked_duration, label, mark_line, size};
use crate::ImportError;
use crate::format::{Format, Start};
use crate::parse::dates::{MIN_DATE, SECOND, YearlessClock};
use crate::parse::lines::{self, Line, LineReader, Verdict};
use crate::parse::scan::{Scan, find, starts};

pub const FORMAT: Format = Format {
    id: "art-gc",
    title: "Android ART GC log",
    starts: starts_here,
    importer: |input| lines::importer(FORMAT, &input, |_| Reader::default()),
};

const RUNTIME: GcRuntime = GcRuntime {
    title: "ART",
    capacity_follows_use: true,
    to_record_pauses: "adb logcat shows them.",
    to_record_phases: "For ART's phases, record a Perfetto trace with the dalvik category.",
    to_record_times: "adb logcat -v threadtime records them.",
    ..PLAIN
};

const SLOW_COLLECTIONS_ONLY: ProblemKind = ProblemKind::repaired(
    "slow_collections_only",
    "By default ART logs only explicit collections, and those that pause for over 5 ms or last over 100 ms. \
     The figures cover the logged collections.",
);

const FREED: &str = " GC freed ";
const BLOCKED: &str = "WaitForGcToComplete blocked ";

/// The threads of one process can log this far out of order.
const JITTER: Nanos = Nanos(SECOND);

fn starts_here(start: &Start<'_>) -> bool {
    let is_record = |start: &Start<'_>| {
        let is_collection = split_collection(start.line())
            .is_some_and(|(_, _, rest)| !start.is_quoted(rest.0) && find(rest.0, " AllocSpace ").is_some());
        is_collection || find(start.line(), BLOCKED).is_some_and(|at| !start.is_quoted(&start.line()[at..]))
    };
    let next_line = || Start::each_line(start.bytes).skip(1).find(|next| !next.line().is_empty());
    is_record(start) || (is_long_prefix(start.line()) && next_line().is_some_and(|next| is_record(&next)))
}

/// `logcat -v long` gives the prefix a line of its own.
fn is_long_prefix(line: &[u8]) -> bool {
    starts(line, "[ ") && line.ends_with(b" ]")
}

/// The prefix, the cause with the collector, and the figures. Only the cause starts with a capital.
fn split_collection(line: &[u8]) -> Option<(&[u8], &[u8], Scan<'_>)> {
    let mut figures = Scan(line);
    let head = figures.until_text(FREED)?;
    let capital = head.iter().rposition(u8::is_ascii_uppercase)?;
    let cause = head[..capital].iter().rposition(|byte| !byte.is_ascii_alphabetic()).map_or(0, |at| at + 1);
    Some((&head[..cause], &head[cause..], figures))
}

/// `781us`, `5.417ms` or `1.203s`. A duration of zero has no unit.
fn duration(scan: &mut Scan<'_>) -> Option<Nanos> {
    let number = scan.take_while(|byte| byte.is_ascii_digit() || byte == b'.');
    let unit = ["ns", "us", "ms", "s"].iter().position(|unit| scan.has(unit));
    checked_duration(crate::parse::decimal::scaled(number, 3 * unit.or((number == b"0").then_some(0))? as u32)?)
}

/// The heap, the pauses and the whole duration.
fn figures(mut scan: Scan<'_>) -> Option<(Heap, Vec<Nanos>, Nanos)> {
    let (after, capacity) = (size(scan.past("% free, ")?)?, size(scan.expect("/")?)?);
    let mut pauses = Vec::new();
    scan.expect(", paused")?;
    while !scan.spaces().has("total ") {
        pauses.push(duration(&mut scan)?);
        scan.has(",");
    }
    let total = duration(&mut scan).filter(|&total| total > Nanos::ZERO)?;
    checked_duration(pauses.iter().try_fold(0, |sum: i64, pause| sum.checked_add(pause.0))?)?;
    Some((Heap { after: after.into(), capacity: capacity.into(), ..Heap::default() }, pauses, total))
}

/// `Alloc on Background for 12.3ms`, or the older `for 12.3ms for cause Alloc`, as why a thread waited and how long.
fn wait(mut scan: Scan<'_>) -> Option<(&[u8], Nanos)> {
    let word = |scan: &mut Scan<'_>| scan.take_while(|byte| byte.is_ascii_alphabetic()).len();
    if scan.has("for ") {
        let waited = duration(&mut scan)?;
        let cause = scan.expect(" for cause ")?.0;
        return Some((&cause[..word(&mut scan)], waited));
    }
    let cause = &scan.0[..word(&mut { scan })];
    Some((cause, duration(scan.past(" for ")?).filter(|&waited| waited > Nanos::ZERO)?))
}

#[derive(Clone, Copy)]
struct Process {
    run: usize,
    last_time: Option<Nanos>,
    collections: u32,
}

#[derive(Default)]
struct Reader {
    /// By pid and tag, so that another program with a reused pid is another process.
    processes: FxHashMap<(Option<i64>, NameId), Process>,
    clock: YearlessClock,
    long_prefix: Vec<u8>,
}

impl LineReader for Reader {
    fn read(&mut self, line: Line<'_>, fragment: &mut Fragment) -> Verdict {
        let mut scan = Scan(line.text);
        if let Some((prefix, name, rest)) = split_collection(line.text) {
            if find(rest.0, "AllocSpace").is_none() && find(name, " concurrent ").is_none() {
                return Verdict::Other;
            }
            if fragment.problems.count(SLOW_COLLECTIONS_ONLY.id) == 0 {
                fragment.problems.record(&SLOW_COLLECTIONS_ONLY, line.file_offset);
            }
            Verdict::of(self.add_collection(prefix, &String::from_utf8_lossy(name), rest, fragment))
        } else if let Some(prefix) = scan.until_text(BLOCKED) {
            Verdict::of(self.add_wait(prefix, scan, fragment))
        } else if is_long_prefix(line.text) {
            line.text.clone_into(&mut self.long_prefix);
            Verdict::Header
        } else if starts(line.text, "--------- ") {
            Verdict::Header
        } else {
            Verdict::Other
        }
    }

    /// Any message may be the start of a collection's, until it has a word that ART would not have written.
    fn may_be_cut(&self, text: &[u8]) -> bool {
        if let Some((_, _, rest)) = split_collection(text) {
            return figures(rest).is_none();
        }
        if let Some(rest) = Scan(text).past(BLOCKED) {
            return starts(rest.0, "for ") || wait(*rest).is_none();
        }
        let Some(message) = Scan(text).past(": ").map(|rest| rest.0) else { return !starts(text, "--------- ") };
        let is_name = message.iter().all(|byte| byte.is_ascii_alphabetic() || b" +".contains(byte));
        is_name && message.first().is_none_or(u8::is_ascii_uppercase)
    }

    fn finish(self, fragment: &mut Fragment) -> Result<(), ImportError> {
        if fragment.gc.is_empty() {
            fragment.gc.push(GcRun::new(fragment.source_id, &RUNTIME));
        }
        Ok(())
    }
}

impl Reader {
    /// The process that wrote a message, with the message's time in `last_time`.
    fn process(&mut self, prefix: &[u8], fragment: &mut Fragment) -> &mut Process {
        let prefix = if prefix.is_empty() { &self.long_prefix } else { prefix };
        let Prefix { time, pid, writer } = Prefix::of(prefix, &mut self.clock);
        let new = Process { run: fragment.gc.len(), last_time: time, collections: 0 };
        let process = self.processes.entry((pid, fragment.names.intern_bytes(writer))).or_insert(new);
        let follows = match (time, process.last_time) {
            (Some(now), Some(last)) => now + JITTER < last,
            (now, last) => now != last,
        };
        if follows || process.run == new.run {
            fragment.gc.push(GcRun { pid, follows, ..GcRun::new(fragment.source_id, &RUNTIME) });
            *process = new;
        }
        process.last_time = time;
        let run = &mut fragment.gc[process.run];
        mark_line(run, time, None);
        if let Some(time) = time {
            // A yearless clock has a date of its own, and a clock that counts from the device's start has none.
            let is_yearless = self.clock.last_date > Nanos::ZERO;
            if is_yearless || time > MIN_DATE {
                run.clocks.note_wall_time(time, if is_yearless { self.clock.last_date } else { time }, None);
            }
        }
        process
    }

    fn add_collection(&mut self, prefix: &[u8], name: &str, rest: Scan<'_>, fragment: &mut Fragment) -> Option<()> {
        let ((heap, pauses, total), (cause, collector)) = (figures(rest)?, name.split_once(' ')?);
        let process = self.process(prefix, fragment);
        process.collections += 1;
        let mode = match collector.split(' ').next() {
            Some("young" | "sticky") => GcMode::Young,
            _ if collector.contains("concurrent") => GcMode::Tenured,
            _ => GcMode::Full,
        };
        let label = label(&mut fragment.names, name, collector, cause, Some(mode));
        let (run, number, end) = (&mut fragment.gc[process.run], process.collections, process.last_time);
        let event = |activity, duration| GcEvent::new(activity, number, label, Nanos::ZERO, duration);
        // The log does not say when the pauses were. The first is put at the start, and the others at the end.
        let mut to_end = Nanos(pauses.iter().map(|pause| pause.0).sum());
        let length = total.max(to_end);
        for (index, &pause) in pauses.iter().enumerate() {
            push(run, end, if index == 0 { length } else { to_end }, event(GcActivity::Pause, pause));
            to_end -= pause;
        }
        push(run, end, total, GcEvent { heap, ..event(GcActivity::Cycle, total) });
        Some(())
    }

    fn add_wait(&mut self, prefix: &[u8], rest: Scan<'_>, fragment: &mut Fragment) -> Option<()> {
        let (cause, waited) = wait(rest)?;
        // The other causes are those of ART's own threads, whose waits do not hold up the application.
        if matches!(cause, b"Alloc" | b"NativeAlloc" | b"Explicit") {
            let (kind, cause) = (fragment.names.intern("WaitForGcToComplete"), fragment.names.intern_bytes(cause));
            let label = GcLabel { name: kind, kind, cause, mode: None };
            let stall = GcEvent::new(GcActivity::Stall, 0, label, Nanos::ZERO, waited);
            let process = self.process(prefix, fragment);
            push(&mut fragment.gc[process.run], process.last_time, waited, stall);
        }
        Some(())
    }
}

/// Adds an event that started `earlier` than the time of its line.
fn push(run: &mut GcRun, line_time: Option<Nanos>, earlier: Nanos, event: GcEvent) {
    match line_time {
        Some(time) => run.push_timed(GcEvent { start: time - earlier, ..event }),
        None => run.events.push(event),
    }
}
