//! Go's `GODEBUG=gctrace=1`.
//!
//! ```text
//! gc 2 @0.003s 1%: 0.14+5.2+0.002 ms clock, 0.29+0/0.17/0.063+0.005 ms cpu, 3->5->3 MB, 4 MB goal, 2 P
//! ```

use tracedrop_trace::{Fragment, GcActivity, GcEvent, GcLabel, GcRun, GcRuntime, Heap, Nanos};

use super::{PLAIN, checked_time, label, milliseconds};
use crate::ImportError;
use crate::format::Format;
use crate::lines::{self, Line, LineReader, Verdict};
use crate::scan::Scan;

pub const FORMAT: Format = Format {
    id: "go-gc",
    title: "Go GC trace",
    starts: |start| head(start.line()).is_some_and(|(.., rest)| !start.is_quoted(rest.0) && body(rest).is_some()),
    importer: |input| lines::importer(FORMAT.id, &input, |_| Reader::default()),
};

const RUNTIME: GcRuntime = GcRuntime {
    title: "Go",
    to_record_pauses: "GODEBUG=gctrace=1 records them.",
    to_record_phases: "Go logs none inside its pauses.",
    ..PLAIN
};

/// The three terms of the clock.
const STEPS: [(&str, GcActivity); 3] = [
    ("Sweep termination", GcActivity::Pause),
    ("Concurrent mark", GcActivity::Concurrent),
    ("Mark termination", GcActivity::Pause),
];

#[derive(Default)]
struct Reader {
    last_number: u32,
    /// The labels of the cycle and of its steps, for a collection that is not forced and for one that is.
    labels: [Option<[GcLabel; 4]>; 2],
}

fn head(line: &[u8]) -> Option<(u32, Nanos, Scan<'_>)> {
    let mut scan = Scan(line);
    loop {
        let mut rest = *scan.past("gc ")?;
        if let Some(number) = rest.integer().filter(|_| rest.has(" @")) {
            return Some((number, checked_time(rest.scaled(9)?)?, rest));
        }
    }
}

/// The heap before is the size at the end of marking, which is its peak.
fn body(mut scan: Scan<'_>) -> Option<([Nanos; 3], Heap)> {
    scan.past("%: ")?;
    let steps = [milliseconds(&mut scan)?, milliseconds(scan.expect("+")?)?, milliseconds(scan.expect("+")?)?];
    scan.expect(" ms clock")?.past("cpu, ")?.integer::<u32>()?;
    let mut size = || Some((i64::from(scan.expect("->")?.integer::<u32>()?) << 20).into());
    let heap = Heap { before: size()?, after: size()?, ..Heap::default() };
    scan.expect(" MB").map(|_| (steps, heap))
}

impl LineReader for Reader {
    fn read(&mut self, line: Line<'_>, fragment: &mut Fragment) -> Verdict {
        let Some((number, mut start, rest)) = head(line.text) else { return Verdict::Other };
        let Some((steps, heap)) = body(rest) else { return Verdict::Broken };
        if fragment.gc.is_empty() || number <= self.last_number {
            fragment.gc.push(GcRun { follows: true, ..GcRun::new(fragment.source_id, &RUNTIME) });
        }
        self.last_number = number;
        let is_forced = line.text.ends_with(b"(forced)");
        let [cycle, labels @ ..] = *self.labels[usize::from(is_forced)].get_or_insert_with(|| {
            let cause = if is_forced { "forced" } else { "" };
            ["GC", STEPS[0].0, STEPS[1].0, STEPS[2].0].map(|name| label(&mut fragment.names, name, name, cause, None))
        });
        let (run, total) = (fragment.gc.len() - 1, steps[0] + steps[1] + steps[2]);
        let run = &mut fragment.gc[run];
        run.push_timed(GcEvent { heap, ..GcEvent::new(GcActivity::Cycle, number, cycle, start, total) });
        for (((_, activity), label), duration) in STEPS.into_iter().zip(labels).zip(steps) {
            run.push_timed(GcEvent::new(activity, number, label, start, duration));
            start += duration;
        }
        Verdict::Record
    }

    fn finish(self, _: &mut Fragment) -> Result<(), ImportError> {
        Ok(())
    }
}
