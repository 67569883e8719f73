//! V8's `--trace-gc`, as Node writes it.
//!
//! ```text
//! [28067:0x33eef0d0]  28 ms: Scavenge 5.4 (5.5) -> 4.7 (6.5) MB, 1.31 / 0.00 ms  (average mu = 1.000, current mu = 1.000) allocation failure;
//! ```

use rustc_hash::FxHashMap;
use tracedrop_trace::{
    Fragment, GcActivity, GcEvent, GcLabel, GcMode, GcRun, GcRuntime, Heap, NameId, Nanos, OptionalI64,
};

use super::{PLAIN, checked_time, mark_line, milliseconds};
use crate::format::{Format, Start};
use crate::parse::lines::{self, Line, LineReader, Verdict};
use crate::parse::scan::{Scan, find, starts};

pub const FORMAT: Format = Format {
    id: "node-gc",
    title: "Node GC trace",
    starts: starts_here,
    importer: |input| lines::importer(FORMAT, &input, |_| Reader::default()),
};

const RUNTIME: GcRuntime = GcRuntime {
    title: "Node",
    capacity_follows_use: true,
    to_record_pauses: "--trace-gc records them.",
    to_record_phases: "For V8's phases, open the trace of --trace-event-categories disabled-by-default-v8.gc.",
    ..PLAIN
};

/// V8's names for a collection, which may follow `Incremental `.
const KINDS: [(&str, GcMode); 3] = [("Scavenge", GcMode::Young), ("Minor ", GcMode::Young), ("Mark-", GcMode::Full)];
const LAST_FEW: &str = "<--- Last few GCs";
/// How a whole line ends. Before V8 10 no semicolon parts the cause from the choice of the collector.
const ENDINGS: [&str; 3] = [";", "scavenge might not succeed", "GC in old space requested"];

#[derive(Default)]
struct Reader {
    /// Each isolate has a heap of its own. This holds where its run is, and the time of its last line.
    isolates: FxHashMap<(i64, NameId), (usize, Nanos)>,
    /// Whether these are the records that V8 prints again when it runs out of heap. It cuts them short.
    is_in_last_few: bool,
    /// The position of the run that logged last.
    last_run: usize,
}

struct Head<'a> {
    /// The line before the head.
    before: &'a [u8],
    pid: i64,
    isolate: &'a [u8],
    end: Nanos,
    rest: Scan<'a>,
}

struct Body<'a> {
    kind: &'a [u8],
    heap: Heap,
    pause: Nanos,
    cause: &'a [u8],
}

fn starts_here(start: &Start<'_>) -> bool {
    let is_record = |start: &Start<'_>| {
        head(start.line()).is_some_and(|head| !start.is_quoted(head.rest.0) && body(head.rest).is_some())
    };
    is_record(start) || (starts(start.line(), LAST_FEW) && Start::each_line(start.bytes).any(|line| is_record(&line)))
}

fn head(line: &[u8]) -> Option<Head<'_>> {
    let mut scan = Scan(line);
    loop {
        let mut rest = *scan.past("[")?;
        let before = &line[..line.len() - rest.0.len() - 1];
        let mut read = || {
            let (pid, isolate) = (rest.integer()?, rest.expect(":")?.take_while(|byte| byte.is_ascii_alphanumeric()));
            let end = checked_time(rest.expect("]")?.spaces().scaled(6).filter(|_| rest.has(" ms: "))?)?;
            Some(Head { before, pid, isolate, end, rest })
        };
        if let Some(head) = read() {
            return Some(head);
        }
    }
}

fn body(mut scan: Scan<'_>) -> Option<Body<'_>> {
    let size = |scan: &mut Scan<'_>| {
        let tenths = scan.scaled(1).filter(|&tenths| tenths < 1 << 40)?;
        Some(OptionalI64::from(((tenths << 20) + 5) / 10))
    };
    let kind = scan.take_while(|byte| !byte.is_ascii_digit()).trim_ascii_end();
    let before = size(&mut scan)?;
    let heap = Heap { before, after: size(scan.past("-> ")?)?, capacity: size(scan.expect(" (")?)? };
    scan.expect(") MB, ")?;
    if scan.has("pooled: ") {
        scan.past(", ")?;
    }
    let pause = milliseconds(&mut scan).filter(|_| scan.has(" / "))?;
    let cause = scan.past("current mu = ").and_then(|rest| rest.past(") ")).map_or(&[][..], |rest| rest.0);
    Some(Body { kind, heap, pause, cause: Scan(cause).take_while(|byte| byte != b';') })
}

fn mode(text: &[u8]) -> Option<GcMode> {
    let kind = text.strip_prefix(b"Incremental ").unwrap_or(text);
    KINDS.iter().find(|(name, _)| starts(kind, name)).map(|&(_, mode)| mode)
}

impl LineReader for Reader {
    fn read(&mut self, line: Line<'_>, fragment: &mut Fragment) -> Verdict {
        let Some(mut record) = head(line.text) else { return self.other_line(line.text, fragment) };
        // Up to Node 22, a record that V8 prints again loses its end, and so runs into the next record.
        while let Some(next) = head(record.rest.0) {
            self.record(Head { rest: Scan(next.before), ..record }, fragment).count(line, fragment);
            record = next;
        }
        self.record(record, fragment)
    }

    fn may_be_cut(&self, text: &[u8]) -> bool {
        let may_hold_head = text.ends_with(b"[") || text.windows(2).any(|pair| matches!(pair, [b'[', b'0'..=b'9']));
        may_hold_head && !ENDINGS.iter().any(|ending| text.ends_with(ending.as_bytes()))
    }
}

impl Reader {
    fn other_line(&mut self, text: &[u8], fragment: &mut Fragment) -> Verdict {
        if starts(text, "<--- ") {
            self.is_in_last_few = starts(text, LAST_FEW);
            return Verdict::Header;
        }
        if starts(text, "FATAL ERROR") {
            self.is_in_last_few = false;
            if let Some(run) = fragment.gc.get_mut(self.last_run) {
                run.is_out_of_memory |= find(text, "heap out of memory").is_some();
            }
        }
        let has_lost_its_head = Scan(text).past(" ms: ").is_some_and(|rest| mode(rest.0).is_some());
        if has_lost_its_head && !self.is_in_last_few { Verdict::Broken } else { Verdict::Other }
    }

    fn record(&mut self, Head { pid, isolate, end, rest, .. }: Head<'_>, fragment: &mut Fragment) -> Verdict {
        let (key, mode) = ((pid, fragment.names.intern_bytes(isolate)), mode(rest.0));
        let known = self.isolates.get(&key).copied();
        if self.is_in_last_few && known.is_some_and(|(_, last)| end <= last) {
            return Verdict::Header;
        }
        let Some(body) = body(rest) else {
            return match mode {
                Some(_) => Verdict::Broken,
                // These are the collections of --trace-gc-nvp.
                None if starts(rest.0, "pause=") || starts(rest.0, "GC: {") => Verdict::Unknown,
                None if find(rest.0, ") -> ").is_some() => Verdict::Unknown,
                // V8's other tracing options print with the same head.
                None => Verdict::Record,
            };
        };
        let position = known.filter(|&(_, last)| last <= end).map(|(position, _)| position).unwrap_or_else(|| {
            let (name, follows) = (format!("isolate {}", String::from_utf8_lossy(isolate)), known.is_some());
            fragment.gc.push(GcRun { pid: Some(pid), name, follows, ..GcRun::new(fragment.source_id, &RUNTIME) });
            fragment.gc.len() - 1
        });
        self.isolates.insert(key, (position, end));
        self.last_run = position;

        let is_cause_cut = self.is_in_last_few && !rest.0.contains(&b';');
        let (names, cause) = (&mut fragment.names, if is_cause_cut { &[] } else { body.cause });
        let kind = names.intern_bytes(body.kind);
        let label = GcLabel { name: kind, kind, cause: names.intern_bytes(cause), mode };
        let run = &mut fragment.gc[position];
        let pause = GcEvent::new(GcActivity::Pause, run.events.len() as u32 + 1, label, end - body.pause, body.pause);
        run.push_timed(GcEvent { heap: body.heap, ..pause });
        run.clocks.process_start = Some(Nanos::ZERO);
        mark_line(run, Some(end), None);
        Verdict::Record
    }
}
