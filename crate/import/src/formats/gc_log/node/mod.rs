//! V8's `--trace-gc` and `--trace-gc-nvp`, as Node writes it.
//!
//! ```text
//! [28067:0x33eef0d0]  28 ms: Scavenge 5.4 (5.5) -> 4.7 (6.5) MB, 1.31 / 0.00 ms  (average mu = 1.000, current mu = 1.000) allocation failure;
//! ```

mod name_value_pairs;

use rustc_hash::FxHashMap;
use tracedrop_trace::{
    Fragment, Gauge, GcActivity, GcEvent, GcLabel, GcMode, GcPhase, GcRun, GcRuntime, Heap, NameId, Nanos, OptionalI64,
};

use super::phase_paths::PhasePaths;
use super::{PLAIN, checked_time, mark_line, milliseconds};
use crate::format::{Format, ParallelFormat, Start};
use crate::parse::lines::{self, Line, LineReader, Verdict};
use crate::parse::parsed_lines::{ParsedLine, in_parallel};
use crate::parse::scan::{Scan, find, starts};
use crate::parse::wire::wire;
use name_value_pairs::Pairs;

pub const FORMAT: Format = Format {
    id: "node-gc",
    title: "Node GC trace",
    starts: starts_here,
    importer: |input| lines::importer(FORMAT, &input, |_| Reader::default()),
};

pub const PARALLEL: ParallelFormat = in_parallel!(FORMAT, Option<Parsed<'_>>);

const RUNTIME: GcRuntime = GcRuntime {
    title: "Node",
    capacity_follows_use: true,
    to_record_pauses: "--trace-gc records them.",
    to_record_phases: "--trace-gc-nvp records them.",
    ..PLAIN
};

/// V8's names for a collection, which may follow `Incremental `.
const KINDS: [(&str, GcMode); 3] = [("Scavenge", GcMode::Young), ("Minor ", GcMode::Young), ("Mark-", GcMode::Full)];
const ALPHANUMERIC: [(u8, u8); 3] = [(b'0', b'9'), (b'a', b'z'), (b'A', b'Z')];
const LAST_FEW: &str = "<--- Last few GCs";
/// How a whole line ends. Before V8 10 no semicolon parts the cause from the choice of the collector.
const ENDINGS: [&str; 3] = [";", "scavenge might not succeed", "GC in old space requested"];

#[derive(Default)]
struct Reader {
    /// Each isolate has a heap of its own. This holds where its run is, and the time of its last line.
    isolates: FxHashMap<(i64, NameId), (usize, Nanos)>,
    /// Whether these are the records that V8 prints again when it runs out of heap. It cuts them short.
    is_in_last_few: bool,
    /// Whether the program has printed a stack trace since the last collection.
    is_below_stack: bool,
    /// The position of the run that logged last.
    last_run: usize,
    paths: PhasePaths,
}

#[derive(Clone, Copy)]
struct Head<'a> {
    /// The line before the head.
    before: &'a [u8],
    pid: i64,
    isolate: &'a [u8],
    end: Nanos,
    rest: &'a [u8],
}

struct Body<'a> {
    kind: &'a [u8],
    heap: Heap,
    pause: Nanos,
    /// The steps of incremental marking since the last full collection.
    steps: Option<Nanos>,
    cause: &'a [u8],
}

/// The first record of a line.
struct Parsed<'a> {
    head: Head<'a>,
    body: Option<Body<'a>>,
    has_next: bool,
}

wire!(struct Head<'a> { before, pid, isolate, end, rest });
wire!(struct Body<'a> { kind, heap, pause, steps, cause });
wire!(struct Parsed<'a> { head, body, has_next });

impl<'a> ParsedLine<'a> for Option<Parsed<'a>> {
    #[inline]
    fn of(text: &'a [u8]) -> Self {
        head(text).map(|first| Parsed { head: first, body: body(first.rest), has_next: head(first.rest).is_some() })
    }
}

fn starts_here(start: &Start<'_>) -> bool {
    let is_record = |start: &Start<'_>| {
        let has_body = |rest| body(rest).or_else(|| Pairs::of(rest)?.body()).is_some();
        head(start.line()).is_some_and(|head| !start.is_quoted(head.rest) && has_body(head.rest))
    };
    is_record(start) || (starts(start.line(), LAST_FEW) && Start::each_line(start.bytes).any(|line| is_record(&line)))
}

fn head(line: &[u8]) -> Option<Head<'_>> {
    let mut scan = Scan(line);
    loop {
        if !scan.has("[") {
            scan.until(b'[')?;
        }
        let mut rest = scan;
        let before = &line[..line.len() - rest.0.len() - 1];
        let mut read = || {
            let (pid, isolate) = (rest.integer()?, rest.expect(":")?.take_class(ALPHANUMERIC, true));
            // From Node 24 on, the lines of --trace-gc-nvp also number the isolate.
            if rest.has(":") {
                rest.digits();
            }
            let end = checked_time(rest.expect("]")?.spaces().scaled(6).filter(|_| rest.has(" ms: "))?)?;
            Some(Head { before, pid, isolate, end, rest: rest.0 })
        };
        if let Some(head) = read() {
            return Some(head);
        }
    }
}

fn body(text: &[u8]) -> Option<Body<'_>> {
    let mut scan = Scan(text);
    let size = |scan: &mut Scan<'_>| {
        let tenths = scan.scaled(1).filter(|&tenths| tenths < 1 << 40)?;
        Some(OptionalI64::from(((tenths << 20) + 5) / 10))
    };
    let kind = scan.take_class([(b'0', b'9')], false).trim_ascii_end();
    let before = size(&mut scan)?;
    let heap = Heap { before, after: size(scan.past("-> ")?)?, capacity: size(scan.expect(" (")?)? };
    scan.expect(") MB, ")?;
    if scan.has("pooled: ") {
        scan.past(", ")?;
    }
    let pause = milliseconds(&mut scan).filter(|_| scan.has(" / "))?;
    let steps = scan.past(" ms").and_then(|it| milliseconds(it.spaces().expect("(+ ")?));
    let cause = scan.past("current mu = ").and_then(|rest| rest.past(") ")).map_or(&[][..], |rest| rest.0);
    Some(Body { kind, heap, pause, steps, cause: Scan(cause).take_until([b';']) })
}

fn mode(text: &[u8]) -> Option<GcMode> {
    let kind = text.strip_prefix(b"Incremental ").unwrap_or(text);
    KINDS.iter().find(|(name, _)| starts(kind, name)).map(|&(_, mode)| mode)
}

impl LineReader for Reader {
    fn read(&mut self, line: Line<'_>, fragment: &mut Fragment) -> Verdict {
        let Some(Parsed { head: mut record, body: mut own, has_next }) = line.parse() else {
            return self.other_line(line.text, fragment);
        };
        // Up to Node 22, a record that V8 prints again loses its end, and so runs into the next record.
        while has_next && let Some(next) = head(record.rest) {
            self.record(&Head { rest: next.before, ..record }, body(next.before), fragment).count(line, fragment);
            (record, own) = (next, body(next.rest));
        }
        self.record(&record, own, fragment)
    }

    fn may_be_cut(&self, text: &[u8]) -> bool {
        let may_hold_head = text.ends_with(b"[") || text.windows(2).any(|pair| matches!(pair, [b'[', b'0'..=b'9']));
        may_hold_head
            && !ENDINGS.iter().any(|ending| text.ends_with(ending.as_bytes()))
            && !name_value_pairs::is_whole(text)
    }
}

impl Reader {
    fn other_line(&mut self, text: &[u8], fragment: &mut Fragment) -> Verdict {
        if starts(text, "<--- ") {
            self.is_in_last_few = starts(text, LAST_FEW);
            return Verdict::Header;
        }
        // Node ends its report of an uncaught error with its version.
        if starts(text, "Node.js v") && self.is_below_stack && !text["Node.js ".len()..].contains(&b' ') {
            crate::formats::note_crash(text, fragment);
        }
        self.is_below_stack |= starts(text.trim_ascii_start(), "at ");
        if starts(text, "FATAL ERROR") {
            self.is_in_last_few = false;
            if let Some(run) = fragment.gc.get_mut(self.last_run) {
                run.is_out_of_memory |= find(text, "heap out of memory").is_some();
            }
        }
        let has_lost_its_head = Scan(text).past(" ms: ").is_some_and(|rest| mode(rest.0).is_some());
        if has_lost_its_head && !self.is_in_last_few { Verdict::Broken } else { Verdict::Other }
    }

    fn record(&mut self, head: &Head<'_>, body: Option<Body<'_>>, fragment: &mut Fragment) -> Verdict {
        let Head { pid, isolate, end, rest, .. } = *head;
        let key = (pid, fragment.names.intern_bytes(isolate));
        let pairs = if body.is_none() { Pairs::of(rest) } else { None };
        let entry = self.isolates.get_mut(&key);
        let known = entry.as_deref().copied();
        if self.is_in_last_few && known.is_some_and(|(_, last)| end <= last) {
            return Verdict::Header;
        }
        let Some(body) = body.or_else(|| pairs.as_ref()?.body()) else {
            return match mode(rest) {
                Some(_) => Verdict::Broken,
                None if pairs.is_some() => Verdict::Broken,
                None if find(rest, ") -> ").is_some() => Verdict::Unknown,
                // V8's other tracing options print with the same head.
                None => Verdict::Record,
            };
        };
        let position = known.filter(|&(_, last)| last <= end).map(|(position, _)| position).unwrap_or_else(|| {
            let (name, follows) = (format!("isolate {}", String::from_utf8_lossy(isolate)), known.is_some());
            fragment.gc.push(GcRun { pid: Some(pid), name, follows, ..GcRun::new(fragment.source_id, &RUNTIME) });
            fragment.gc.len() - 1
        });
        match entry {
            Some(entry) => *entry = (position, end),
            None => drop(self.isolates.insert(key, (position, end))),
        }
        (self.last_run, self.is_below_stack) = (position, false);

        let is_cause_cut = self.is_in_last_few && !rest.contains(&b';');
        let (names, cause) = (&mut fragment.names, if is_cause_cut { &[] } else { body.cause });
        let (kind, mode) = (names.intern_bytes(body.kind), mode(body.kind));
        let label = GcLabel { name: kind, kind, cause: names.intern_bytes(cause), mode };
        let run = &mut fragment.gc[position];
        let index = run.events.len() as u32;
        for (depth, name, length) in pairs.iter().flat_map(Pairs::phases) {
            let (path, elapsed_ms) = (self.paths.enter(names, depth, name), length.0 as f64 / 1e6);
            run.phases.push(GcPhase {
                event: Some(index),
                number: index + 1,
                path,
                mode,
                elapsed_ms,
                cpu_ms: f64::NAN,
            });
        }
        let pause = GcEvent::new(GcActivity::Pause, index + 1, label, end - body.pause, body.pause);
        run.push_timed(GcEvent { heap: body.heap, ..pause });
        run.add_reading(index as usize, Gauge::IncrementalMarking, body.steps.map(|steps| steps.0));
        run.clocks.process_start = Some(Nanos::ZERO);
        mark_line(run, Some(end), None);
        Verdict::Record
    }
}
