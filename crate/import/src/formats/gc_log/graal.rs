//! The Serial collector of a GraalVM native image, under `-XX:+PrintGC` or `-XX:+VerboseGC`.
//!
//! ```text
//! [1263 msec: Full GC (CollectOnAllocation) 20480K->5120K, 0.0070514 secs]
//! [9.301s] GC(55) Pause Incremental GC (Collect on allocation) 400.19M->214.69M 318.384ms
//! ```
//!
//! The second layout is that of GraalVM for JDK 21 and later. In both, the time is that of the pause's end.

use tracedrop_trace::{
    FileOffset, Fragment, GcActivity, GcEvent, GcLabel, GcMode, GcRun, GcRuntime, Heap, Names, Nanos,
};

use super::{
    LabelCache, PLAIN, UNCLOSED_RECORD, checked_duration, checked_time, label, mark_line, milliseconds,
    report_cut_record, size,
};
use crate::ImportError;
use crate::format::{Format, Start};
use crate::parse::lines::{self, Line, LineReader, Verdict};
use crate::parse::scan::{Scan, find, starts};

pub const FORMAT: Format = Format {
    id: "graal-gc",
    title: "GraalVM native image GC log",
    starts: starts_here,
    importer: |input| lines::importer(FORMAT, &input, |_| Reader::default()),
};

const RUNTIME: GcRuntime = GcRuntime {
    title: "GraalVM native image",
    to_record_pauses: "-XX:+PrintGC records them.",
    to_record_phases: "The phases of a native image's collections are not read.",
    to_record_times: "-XX:+PrintGCTimeStamps records them.",
    ..PLAIN
};

const VERBOSE_START: &str = " GC: before ";
const VERBOSE_END: &str = " GC: after ";

/// The lines of -XX:+VerboseGC that come before a pause look like HotSpot's, so the pause below them decides.
fn starts_here(start: &Start<'_>) -> bool {
    let is_pause = |start: &Start<'_>| {
        head(start.line()).is_some_and(|head| !start.is_quoted(head.rest.0) && summary(head.rest).is_some())
    };
    let is_verbose = starts(start.line(), "[[") && find(start.line(), VERBOSE_START).is_some();
    is_verbose || (head(start.line()).is_some() && Start::each_line(start.bytes).any(|line| is_pause(&line)))
}

struct Head<'a> {
    end: Option<Nanos>,
    number: Option<u32>,
    rest: Scan<'a>,
}

/// Other output may stand before the record.
fn head(line: &[u8]) -> Option<Head<'_>> {
    memchr::memchr_iter(b'[', line).find_map(|at| {
        let mut rest = Scan(&line[at + 1..]);
        let time = rest.number();
        let time = |scale| checked_time(crate::parse::decimal::scaled(time, scale)?);
        if rest.has("s] GC(") {
            let number = Some(rest.integer().filter(|_| rest.has(") "))?);
            rest.has("Pause ");
            return Some(Head { end: time(9), number, rest });
        }
        let end = if rest.has(" msec: ") { time(6) } else { None };
        is_summary(rest.0).then_some(Head { end, number: None, rest })
    })
}

fn is_summary(text: &[u8]) -> bool {
    starts(text, "Incremental GC (") || starts(text, "Full GC (")
}

/// The name, the heap and the pause. HotSpot would give the capacity too.
type Summary<'a> = (&'a [u8], Heap, Nanos);

fn summary(mut scan: Scan<'_>) -> Option<Summary<'_>> {
    let text = Some(scan.0).filter(|text| is_summary(text))?;
    let name = &text[..scan.until_text(") ")?.len() + 1];
    let (before, after) = (size(&mut scan)?, size(scan.expect("->")?)?);
    let pause = if scan.has(", ") {
        checked_duration(scan.scaled(9).filter(|_| scan.has(" secs]"))?)?
    } else {
        milliseconds(scan.expect(" ")?).filter(|_| scan.has("ms"))?
    };
    Some((name, Heap { before: before.into(), after: after.into(), ..Heap::default() }, pause))
}

fn split_name(names: &mut Names, name: &str) -> GcLabel {
    let (kind, cause) = name.split_once(" (").unwrap_or((name, ""));
    let mode = if kind == "Full GC" { GcMode::Full } else { GcMode::Young };
    label(names, name, kind, cause.strip_suffix(')').unwrap_or(cause), Some(mode))
}

/// A collection that -XX:+VerboseGC has begun in the older layout, and whose pause has not come yet.
struct Verbose {
    file_offset: FileOffset,
    start: Option<Nanos>,
    number: Option<u32>,
    name: String,
}

#[derive(Default)]
struct Reader {
    labels: LabelCache,
    last_start: Option<Nanos>,
    last_number: Option<u32>,
    verbose: Option<Verbose>,
}

impl LineReader for Reader {
    fn read(&mut self, line: Line<'_>, fragment: &mut Fragment) -> Verdict {
        let Some(Head { end, number, rest }) = head(line.text) else { return self.read_verbose(line, fragment) };
        if !is_summary(rest.0) {
            // The other lines give the cause, the generations and the policy. A time at the end would be a new pause.
            let is_timed = rest.0.ends_with(b"ms") && !starts(rest.0, " ");
            return if is_timed { Verdict::Unknown } else { Verdict::Header };
        }
        let Some(summary @ (.., pause)) = summary(rest) else { return Verdict::Broken };
        let (start, epoch) = self.verbose.take().map_or((None, None), |it| (it.start, it.number));
        self.add_pause(summary, end.map(|end| end - pause).or(start), number.or(epoch), fragment);
        Verdict::Record
    }

    fn may_be_cut(&self, text: &[u8]) -> bool {
        match head(text) {
            Some(head) => summary(head.rest).is_none(),
            None if self.verbose.is_some() => !text.ends_with(b"]]"),
            None => memchr::memrchr(b'[', text)
                .is_some_and(|at| !text[at..].contains(&b']') || text.get(at + 1).is_some_and(u8::is_ascii_digit)),
        }
    }

    fn finish(self, fragment: &mut Fragment) -> Result<(), ImportError> {
        if let Some(verbose) = self.verbose {
            report_cut_record(fragment, verbose.file_offset, VERBOSE_START.as_bytes());
        }
        if fragment.gc.is_empty() {
            fragment.gc.push(GcRun::new(fragment.source_id, &RUNTIME));
        }
        Ok(())
    }
}

impl Reader {
    /// ```text
    /// [[47201169170742 GC: before  epoch: 778  cause: CollectOnAllocation]
    ///  [47201170042867 GC: after   epoch: 778  cause: CollectOnAllocation  policy: adaptive  type: incremental
    ///   collection time: 852161 nanoSeconds]]
    /// ```
    fn read_verbose(&mut self, line: Line<'_>, fragment: &mut Fragment) -> Verdict {
        let mut scan = Scan(line.text);
        if let Some(before) = scan.until_text(VERBOSE_START) {
            let mut stamp = Scan(before.rsplit(|&byte| byte == b'[').next().unwrap_or(before));
            let start = stamp.scaled(if before.ends_with(b"msec:") { 6 } else { 0 }).and_then(checked_time);
            let number = scan.past("epoch: ").and_then(Scan::integer);
            if let Some(unclosed) =
                self.verbose.replace(Verbose { file_offset: line.file_offset, start, number, name: String::new() })
            {
                fragment.problems.quote(&UNCLOSED_RECORD, unclosed.file_offset, VERBOSE_START.as_bytes());
            }
        } else if scan.past(VERBOSE_END).is_some() {
            if let Some(verbose) = &mut self.verbose {
                let cause = scan.skip_past("cause: ").until_text("  ").unwrap_or_default();
                let kind = if find(scan.0, "type: complete").is_some() { "Full GC" } else { "Incremental GC" };
                verbose.name = format!("{kind} ({})", String::from_utf8_lossy(cause));
            }
        } else if scan.spaces().has("collection time: ") {
            // With -XX:+PrintGC as well, the pause has been read already.
            let Some(Verbose { start, number, name, .. }) = self.verbose.take() else { return Verdict::Header };
            let pause = scan.integer().filter(|_| scan.has(" nanoSeconds")).and_then(checked_duration);
            let Some(pause) = pause else { return Verdict::Broken };
            self.add_pause((name.as_bytes(), Heap::default(), pause), start, number, fragment);
            return Verdict::Record;
        } else if !starts(line.text, " ") {
            return Verdict::Other;
        }
        Verdict::Header
    }

    fn add_pause(&mut self, summary: Summary<'_>, start: Option<Nanos>, number: Option<u32>, fragment: &mut Fragment) {
        let (name, heap, pause) = summary;
        // Times are whole milliseconds, so a start that is worked out from an end can seem to fall back a little.
        let time_falls = start.zip(self.last_start).is_some_and(|(now, last)| now + Nanos(2_000_000) < last);
        let number_falls = number.zip(self.last_number).is_some_and(|(now, last)| now <= last);
        if fragment.gc.is_empty() || time_falls || number_falls || start.is_some() != self.last_start.is_some() {
            let follows = !fragment.gc.is_empty();
            fragment.gc.push(GcRun { follows, ..GcRun::new(fragment.source_id, &RUNTIME) });
        }
        (self.last_start, self.last_number) = (start, number);
        let label = self.labels.get(&mut fragment.names, name, split_name);
        let Some(run) = fragment.gc.last_mut() else { return };
        mark_line(run, start.map(|start| start + pause), number);
        run.clocks.process_start = start.map(|_| Nanos::ZERO);
        let number = number.unwrap_or(run.events.len() as u32 + 1);
        let event =
            GcEvent { heap, ..GcEvent::new(GcActivity::Pause, number, label, start.unwrap_or_default(), pause) };
        if start.is_some() { run.push_timed(event) } else { run.events.push(event) }
    }
}
