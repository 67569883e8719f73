//! V8's `--trace-gc`, as Node writes it.
//!
//! ```text
//! [28067:0x33eef0d0]  28 ms: Scavenge 5.4 (5.5) -> 4.7 (6.5) MB, 1.31 / 0.00 ms  (average mu = 1.000, current mu = 1.000) allocation failure;
//! ```

use rustc_hash::FxHashMap;
use tracedrop_trace::{
    Fragment, GcActivity, GcEvent, GcLabel, GcMode, GcRun, GcRuntime, Heap, NameId, Nanos, Recorded,
};

use super::{PLAIN, checked_time, milliseconds};
use crate::ImportError;
use crate::format::Format;
use crate::lines::{self, Line, LineReader, Verdict};
use crate::scan::{Scan, starts};

pub const FORMAT: Format = Format {
    id: "node-gc",
    title: "Node GC trace",
    starts: |start| head(start.line()).is_some_and(|head| !start.is_quoted(head.rest.0) && body(head.rest).is_some()),
    importer: |input| lines::importer(FORMAT.id, &input, |_| Reader::default()),
};

const RUNTIME: GcRuntime = GcRuntime {
    title: "Node",
    to_record_pauses: "--trace-gc records them.",
    to_record_phases: "For V8's phases, open the trace of --trace-event-categories disabled-by-default-v8.gc.",
    ..PLAIN
};

/// Each isolate has a heap of its own. This holds where its run is, and the time of its last line.
#[derive(Default)]
struct Reader(FxHashMap<(i64, NameId), (usize, Nanos)>);

struct Head<'a> {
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

fn head(line: &[u8]) -> Option<Head<'_>> {
    let mut scan = Scan(line);
    loop {
        let mut rest = *scan.past("[")?;
        if let Some(pid) = rest.integer().filter(|_| rest.has(":")) {
            let isolate = rest.until(b']')?;
            let end = checked_time(rest.spaces().scaled(6).filter(|_| rest.has(" ms: "))?)?;
            return Some(Head { pid, isolate, end, rest });
        }
    }
}

fn body(mut scan: Scan<'_>) -> Option<Body<'_>> {
    let size = |scan: &mut Scan<'_>| {
        let tenths = scan.scaled(1).filter(|&tenths| tenths < 1 << 40)?;
        Some(Recorded::from(((tenths << 20) + 5) / 10))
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

impl LineReader for Reader {
    fn read(&mut self, line: Line<'_>, fragment: &mut Fragment) -> Verdict {
        let Some(Head { pid, isolate, end, rest }) = head(line.text) else { return Verdict::Other };
        let is_young = starts(rest.0, "Scavenge") || starts(rest.0, "Minor ");
        if !is_young && !starts(rest.0, "Mark-") {
            return Verdict::Record;
        }
        let Some(body) = body(rest) else { return Verdict::Broken };
        let names = &mut fragment.names;
        let (position, last) = self.0.entry((pid, names.intern_bytes(isolate))).or_insert((usize::MAX, end));
        if *position == usize::MAX || end < *last {
            let (name, follows) = (format!("isolate {}", String::from_utf8_lossy(isolate)), end < *last);
            fragment.gc.push(GcRun { pid: Some(pid), name, follows, ..GcRun::new(fragment.source_id, &RUNTIME) });
            *position = fragment.gc.len() - 1;
        }
        *last = end;
        let (kind, mode) = (names.intern_bytes(body.kind), Some(if is_young { GcMode::Young } else { GcMode::Full }));
        let label = GcLabel { name: kind, kind, cause: names.intern_bytes(body.cause), mode };
        let run = &mut fragment.gc[*position];
        let pause = GcEvent::new(GcActivity::Pause, run.events.len() as u32 + 1, label, end - body.pause, body.pause);
        run.push_timed(GcEvent { heap: body.heap, ..pause });
        Verdict::Record
    }

    fn finish(self, _: &mut Fragment) -> Result<(), ImportError> {
        Ok(())
    }
}
