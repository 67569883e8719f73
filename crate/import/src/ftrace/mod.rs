//! The kernel's tracepoints as text, from tracefs, trace-cmd, systrace and perf script.
//!
//! ```text
//! Web Content-2711  [003] d... 26186.336632: sys_read(fd: 3, buf: 7ffe0babea5f, count: 1)
//!          dd 45849 [056] 13442525.393837:     syscalls:sys_exit_read: 0xb
//! ```

mod line;

use rustc_hash::FxHashMap;
use tracedrop_trace::{Fragment, NameId, Problem, ProblemKind, Severity, Switch};

use crate::ImportError;
use crate::format::{Format, Start};
use crate::lines::{self, Line, LineReader, Verdict};
use crate::scan::{Scan, find, starts};
use crate::system::{
    Arguments, Call, LOST_EVENTS, NumberedCalls, Outcome, Recorder, SLEEPING_STATES, ThreadId, markers,
};
use line::Event;

pub const FORMAT: Format = Format {
    id: "ftrace",
    title: "ftrace text",
    starts: is_start,
    importer: |input| {
        let architecture = input.options.architecture;
        lines::importer(FORMAT.id, &input, move |_| {
            let mut recorder = Recorder::new("trace-cmd record -e syscalls -e sched:sched_switch COMMAND");
            recorder.is_nameless = true;
            Reader { recorder, architecture, ..Reader::default() }
        })
    },
};

const OVERWRITTEN: ProblemKind = ProblemKind {
    id: "overwritten_events",
    severity: Severity::Lost,
    text: "The ring buffer overwrote its oldest events, so CPUs start at different times. Raise buffer_size_kb.",
};

fn is_start(start: &Start<'_>) -> bool {
    let is_event =
        |event: Event<'_>| !matches!(event.thread_name, [b'{' | b'"', ..]) && !event.thread_name.contains(&b'"');
    start.line() == b"# tracer: nop"
        || lost_events(start.line()).is_some()
        || Event::parse(start.line()).is_some_and(is_event)
}

/// `CPU:0 [LOST 42 EVENTS]` or `CPU:2 [42 EVENTS DROPPED]`. Without a number, at least one is lost.
fn lost_events(line: &[u8]) -> Option<u64> {
    let mut scan = Scan(line);
    scan.expect("CPU:")?.past(" [")?.has("LOST ");
    find(scan.0, "EVENTS").map(|_| scan.integer().unwrap_or(1))
}

#[derive(Clone, Copy)]
enum Meaning {
    None,
    Switch,
    Entry(Call),
    Exit(Call),
    NumberedEntry,
    NumberedExit,
    Marker,
}

#[derive(Default)]
struct Reader {
    recorder: Recorder,
    numbered: NumberedCalls,
    architecture: Option<&'static str>,
    /// By the name as printed and whether an arrow follows it: the name to count the event under, and its meaning.
    meanings: FxHashMap<(NameId, bool), (NameId, Meaning)>,
    /// Whether a block of a systrace page has ended. What else the page holds is not other output.
    is_in_page: bool,
}

fn meaning_of(event: &Event<'_>, fragment: &mut Fragment) -> (NameId, Meaning) {
    let mut name = String::from_utf8_lossy(event.name).into_owned();
    if let (Some(call), [first @ (b'(' | b' '), ..]) = (name.strip_prefix("sys_"), event.fields) {
        name = format!("sys_{}_{call}", if *first == b'(' { "enter" } else { "exit" });
    }
    let meaning = match (name.as_str(), name.strip_prefix("sys_enter_"), name.strip_prefix("sys_exit_")) {
        ("sched_switch", ..) => Meaning::Switch,
        ("sys_enter", ..) => Meaning::NumberedEntry,
        ("sys_exit", ..) => Meaning::NumberedExit,
        ("tracing_mark_write" | "print", ..) => Meaning::Marker,
        (_, Some(call), _) => Meaning::Entry(Recorder::call(call, fragment)),
        (_, _, Some(call)) => Meaning::Exit(Recorder::call(call, fragment)),
        _ => Meaning::None,
    };
    (fragment.names.intern(&name), meaning)
}

impl Reader {
    #[inline]
    fn take_event(&mut self, event: &Event<'_>, line: Line<'_>, fragment: &mut Fragment) -> Option<()> {
        let key = (fragment.names.intern_bytes(event.name), starts(event.fields, " -> "));
        let (name, meaning) = *self.meanings.entry(key).or_insert_with(|| meaning_of(event, fragment));
        let thread = self.thread(event.tid, event.thread_name, fragment);
        if let Some(pid) = event.pid {
            self.recorder.threads.join(thread, pid, fragment);
        }
        let (time, mut scan) = (event.time, Scan(event.fields));
        match meaning {
            Meaning::None => {}
            Meaning::Switch => self.take_switch(event, fragment)?,
            Meaning::Entry(call) => self.recorder.enter(thread, call, time, Arguments::default(), line.place),
            Meaning::Exit(call) => {
                scan.has(" -> ");
                let outcome = Outcome { result: scan.c_integer()?, ..Outcome::default() };
                self.recorder.exit(thread, Some(call), time, &outcome, fragment);
            }
            Meaning::NumberedEntry => {
                let number = scan.expect("NR ")?.integer()?;
                let is_wide = scan.0.split(|byte| !byte.is_ascii_hexdigit()).any(|digits| digits.len() > 8);
                self.numbered.enter(thread, number, time, is_wide, line.place);
            }
            Meaning::NumberedExit => {
                let number = scan.expect("NR ")?.integer()?;
                self.numbered.exit(thread, number, time, scan.expect(" = ")?.integer()?);
            }
            Meaning::Marker => {
                scan.has("tracing_mark_write: ");
                if markers::record(scan.0, thread, time, line.place, &mut self.recorder.threads, fragment) {
                    self.recorder.cut(thread, time);
                    self.numbered.cut(thread, time);
                }
            }
        }
        fragment.event(name, Some(time));
        Some(())
    }

    #[inline]
    fn thread(&mut self, tid: i64, name: &[u8], fragment: &mut Fragment) -> ThreadId {
        let thread = self.recorder.threads.with_tid(tid, fragment);
        self.recorder.threads.name(thread, name, fragment);
        thread
    }

    fn take_switch(&mut self, event: &Event<'_>, fragment: &mut Fragment) -> Option<()> {
        let (old, state, new) = line::switch(event.fields)?;
        let (old_priority, new_priority) = (old.priority, new.priority);
        let [old, new] = [old, new].map(|side| self.thread(side.tid, side.name, fragment));
        let (old, new) = (self.recorder.threads[old].track, self.recorder.threads[new].track);
        let is_preemption =
            Scan(state).integer::<u64>().map_or(starts(state, "R"), |state| state & SLEEPING_STATES == 0);
        if let Some(cpu) = event.cpu {
            fragment.switches.push(Switch {
                time: event.time,
                old,
                new,
                cpu,
                old_priority,
                new_priority,
                is_preemption,
            });
        }
        Some(())
    }

    fn take_other(&mut self, line: Line<'_>, fragment: &mut Fragment) -> Verdict {
        let overwritten = || {
            let mut scan = Scan(line.text);
            let kept: u64 = scan.expect("# entries-in-buffer/entries-written: ")?.integer()?;
            scan.expect("/")?.integer::<u64>()?.checked_sub(kept).filter(|&count| count > 0)
        };
        let loss = lost_events(line.text)
            .map(|count| (LOST_EVENTS, count))
            .or(overwritten().map(|count| (OVERWRITTEN, count)));
        if let Some((kind, count)) = loss {
            fragment.problems.add(Problem { kind, count, first: Some(line.place), detail: String::new() });
        }
        self.is_in_page |= line.text.ends_with(b"</script>");
        let is_known = ["#", "\t", "CPU", "cpus=", "version = "].iter().any(|start| starts(line.text, start));
        if is_known || self.is_in_page { Verdict::Header } else { Verdict::Other }
    }
}

impl LineReader for Reader {
    #[inline]
    fn read(&mut self, line: Line<'_>, fragment: &mut Fragment) -> Verdict {
        match Event::parse(line.text).filter(|_| !starts(line.text, "#")) {
            Some(event) => Verdict::of(self.take_event(&event, line, fragment)),
            None => self.take_other(line, fragment),
        }
    }

    fn finish(mut self, fragment: &mut Fragment) -> Result<(), ImportError> {
        self.numbered.replay(self.architecture, &mut self.recorder, fragment);
        self.recorder.finish(fragment);
        Ok(())
    }
}
