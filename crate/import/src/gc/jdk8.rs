//! JDK 8's `-XX:+PrintGCDetails` for the Parallel collector, and its plain `-XX:+PrintGC`.
//!
//! ```text
//! 0.127: [GC (Allocation Failure) [PSYoungGen: 20992K->3056K(24064K)] 20992K->23912K(78848K), 0.0221948 secs] [Times: user=0.00 sys=0.02, real=0.03 secs]
//! ```

use tracedrop_trace::{Fragment, GcActivity, GcEvent, GcRun, GcRuntime, Heap, Nanos, ProblemKind, Severity};

use super::{LabelCache, checked_duration, checked_time, hotspot, hotspot_line, size};
use crate::ImportError;
use crate::calendar::iso_time;
use crate::format::{Format, Start};
use crate::lines::{self, Line, LineReader, Verdict};
use crate::scan::{Scan, find, starts};

pub const FORMAT: Format = Format {
    id: "jdk8-gc",
    title: "JDK 8 GC log",
    starts: starts_here,
    importer: |input| lines::importer(FORMAT.id, &input, |_| Reader::default()),
};

const RUNTIME: GcRuntime = GcRuntime {
    title: "JDK 8",
    to_record_pauses: "Of JDK 8, the lines of -XX:+UseParallelGC -XX:+PrintGCDetails are read.",
    to_record_phases: "-Xlog:gc* records them, from JDK 9 on.",
    to_record_times: "-XX:+PrintGCTimeStamps records them.",
    ..hotspot::RUNTIME
};

const OTHER_FORM: ProblemKind = ProblemKind {
    id: "unread_form",
    severity: Severity::Lost,
    text: "JDK 8 lines of a form that tracedrop does not read were left out, with any pauses in them. It reads the \
           Parallel collector's, and those of plain -XX:+PrintGC.",
};

/// The lines above the collections and below them.
const HEADERS: [&str; 8] = [
    "Memory: ",
    "CommandLine flags: ",
    "Heap",
    " PSYoungGen ",
    " ParOldGen ",
    " Metaspace ",
    "OpenJDK ",
    "Java HotSpot",
];

fn starts_here(start: &Start<'_>) -> bool {
    let opens_record =
        |text: &[u8]| ["(", "pause ", "concurrent-", "remark ", "cleanup "].iter().any(|it| starts(text, it));
    split(start.line()).is_some_and(|(_, text)| {
        !start.is_quoted(text) && Scan(text).past("GC ").is_some_and(|rest| opens_record(rest.0))
    })
}

/// The stamps, and the record from its name on.
fn split(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let opens = |&at: &usize| starts(&line[at..], "[GC ") || starts(&line[at..], "[Full GC ");
    memchr::memchr_iter(b'[', line).find(opens).map(|at| (&line[..at], &line[at + 1..]))
}

/// The last stamp, which is the uptime where there are two. It is the pause's start.
fn start_time(stamps: &[u8]) -> Option<Nanos> {
    let stamps = stamps.strip_suffix(b": ")?;
    let stamp = &stamps[memchr::memrchr(b' ', stamps).map_or(0, |space| space + 1)..];
    checked_time(crate::decimal::scaled(stamp, 9).or_else(|| Some(iso_time(&mut Scan(stamp))?.0))?)
}

/// The name, the heap, the pause and its CPU time.
fn record(text: &[u8]) -> Option<(&[u8], Heap, Nanos, Option<i64>)> {
    let mut scan = Scan(text);
    let name = &text[..scan.until_text(") ")?.len() + 1];
    (starts(name, "GC (") || starts(name, "Full GC (")).then_some(())?;
    scan.has("--");
    let skip_spaces = |scan: &mut Scan<'_>| {
        while ["[PSYoungGen: ", "[ParOldGen: ", "[PSOldGen: ", "[Metaspace: "].iter().any(|it| scan.spaces().has(it)) {
            scan.until(b']')?;
            scan.has(",");
        }
        Some(())
    };
    skip_spaces(&mut scan)?;
    let (before, after) = (size(&mut scan)?.into(), size(scan.expect("->")?)?.into());
    let heap = Heap { before, after, capacity: size(scan.expect("(")?)?.into() };
    skip_spaces(scan.expect("),")?)?;
    let pause = checked_duration(scan.scaled(9).filter(|_| scan.has(" secs]"))?)?;
    let mut cpu = || scan.expect(" [Times: user=")?.scaled(9)?.checked_add(scan.expect(" sys=")?.scaled(9)?);
    Some((name, heap, pause, cpu()))
}

#[derive(Default)]
struct Reader {
    labels: LabelCache,
    last_start: Option<Nanos>,
}

impl LineReader for Reader {
    fn read(&mut self, line: Line<'_>, fragment: &mut Fragment) -> Verdict {
        let parts = split(line.text);
        let Some((stamps, (name, heap, duration, cpu))) =
            parts.and_then(|(stamps, text)| Some((stamps, record(text)?)))
        else {
            return unread(line, parts.is_some(), fragment);
        };
        let start = start_time(stamps);
        if fragment.gc.is_empty() || start.is_some() != self.last_start.is_some() || start < self.last_start {
            fragment.gc.push(GcRun { follows: true, ..GcRun::new(fragment.source_id, &RUNTIME) });
        }
        self.last_start = start;
        let (label, run) = (self.labels.get(&mut fragment.names, name, hotspot_line::label), fragment.gc.len() - 1);
        let run = &mut fragment.gc[run];
        let pause =
            GcEvent::new(GcActivity::Pause, run.events.len() as u32 + 1, label, start.unwrap_or_default(), duration);
        run.events.push(GcEvent { heap, cpu: cpu.map(Into::into).unwrap_or_default(), ..pause });
        start.into_iter().for_each(|_| run.cover(pause.range()));
        Verdict::Record
    }

    fn finish(self, fragment: &mut Fragment) -> Result<(), ImportError> {
        if fragment.gc.is_empty() {
            fragment.gc.push(GcRun::new(fragment.source_id, &RUNTIME));
        }
        Ok(())
    }
}

fn unread(line: Line<'_>, opens_record: bool, fragment: &mut Fragment) -> Verdict {
    if opens_record && line.is_open && !line.text.ends_with(b"]") {
        Verdict::Broken
    } else if opens_record || find(line.text, " secs]").is_some() || find(line.text, "[CMS").is_some() {
        fragment.problems.record(&OTHER_FORM, line.place);
        Verdict::Record
    } else if HEADERS.iter().any(|header| starts(line.text, header)) || find(line.text, " space ").is_some() {
        Verdict::Header
    } else {
        Verdict::Other
    }
}
