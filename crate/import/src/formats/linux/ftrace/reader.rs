//! Gives each event to its thread, and each line its verdict.

use rustc_hash::FxHashMap;
use tracedrop_trace::{
    Departure, Fragment, LOST_EVENTS, LOST_UNCOUNTED_EVENTS, NameId, Nanos, ProblemKind, Switch, Unit, WakeEvent,
    Wakeup,
};

use super::event_kind::{EventKind, Meaning};
use super::last_line;
use super::line::{self, Event, Form};
use super::unseen_switches::UnseenSwitches;
use crate::ImportError;
use crate::formats::linux::kernel::{
    Arguments, CLONE_THREAD, NumberedCalls, Outcome, Recorder, ThreadId, departure, markers,
};
use crate::parse::id_map::IdMap;
use crate::parse::lines::{Line, LineReader, Verdict};
use crate::parse::parsed_lines::ParsedLine;
use crate::parse::scan::{Scan, find, starts};

const OVERWRITTEN: ProblemKind = ProblemKind::lost(
    "overwritten_events",
    "overwritten events",
    "The ring buffer overwrote its oldest events, so CPUs start at different times. Raise buffer_size_kb.",
)
.counting(Unit::Event);

#[derive(Default)]
pub struct Reader {
    recorder: Recorder,
    numbered: NumberedCalls,
    switches: UnseenSwitches,
    architecture: Option<&'static str>,
    /// The name to count under and the meaning, by [`kind_key`].
    meanings: IdMap<(NameId, Meaning), 1024>,
    /// By the name as printed and its form, which spares [`LineReader::may_be_cut`] the fragment's table of names.
    kinds: FxHashMap<(Box<[u8]>, Form), EventKind>,
    /// Whether the trace has `task_newtask`, which comes before the `sched_process_fork` of the same thread.
    has_new_tasks: bool,
    /// Whether the trace has `E` markers that give no pid.
    has_bare_ends: bool,
    /// Whether a block of a systrace page has ended. What else the page holds is not other output.
    is_in_page: bool,
}

impl Reader {
    pub fn new(architecture: Option<&'static str>) -> Reader {
        let mut recorder = Recorder::new("trace-cmd record -e syscalls -e sched:sched_switch COMMAND");
        recorder.is_nameless = true;
        Reader { recorder, architecture, ..Reader::default() }
    }

    #[inline]
    fn take_event(&mut self, event: &Event<'_>, line: Line<'_>, fragment: &mut Fragment) -> Option<()> {
        let key = kind_key(fragment.names.intern_bytes(event.name), event.form);
        let (name, meaning) = self.meanings.get_or_insert_with(key, || {
            let kind = self.kinds.entry((event.name.into(), event.form)).insert_entry(EventKind::of(event, fragment));
            (kind.get().name, kind.get().meaning)
        });
        let thread = event.tid.map(|tid| self.current_thread(tid, event, meaning, fragment));
        let (time, mut scan) = (event.time, Scan(event.fields));
        if let (Some(0), Some(cpu)) = (event.tid, event.cpu) {
            self.switches.see_idle(cpu, time);
        }
        match (meaning, thread) {
            (Meaning::Runtime, Some(thread)) => {
                // A wake-up accounts for a thread on another CPU, which says nothing about this CPU.
                let own = line::runtime(event.fields).filter(|&(tid, _)| Some(tid) == event.tid);
                if let Some(((_, runtime), cpu)) = own.zip(event.cpu) {
                    self.switches.see_run(cpu, self.recorder.threads[thread].track, runtime, time, fragment);
                }
            }
            (Meaning::None | Meaning::Runtime, _) => {}
            (Meaning::Switch, _) => self.take_switch(event, fragment)?,
            (Meaning::Wakeup(kind), _) => {
                let woken = self.recorder.threads.with_tid(line::woken(event.fields)?, fragment);
                self.wake(woken, thread.filter(|_| !event.is_in_interrupt), kind, time, fragment);
            }
            (Meaning::NewTask, _) => {
                self.has_new_tasks = true;
                let child = self.recorder.threads.create(scan.expect("pid=")?.integer()?, fragment);
                self.wake(child, thread, WakeEvent::NewThread, time, fragment);
                let digits = scan.skip_past(" clone_flags=").take_while(|byte| byte.is_ascii_hexdigit());
                let flags = str::from_utf8(digits).ok().and_then(|digits| u64::from_str_radix(digits, 16).ok());
                if let Some((parent, flags)) = thread.zip(flags) {
                    self.recorder.threads.adopt(parent, child, time, flags & CLONE_THREAD != 0);
                }
            }
            (Meaning::Fork, _) if self.has_new_tasks => {}
            (Meaning::Fork, _) => {
                let child = self.recorder.threads.create(scan.past(" child_pid=")?.integer()?, fragment);
                if let Some(parent) = thread {
                    self.recorder.threads.adopt(parent, child, time, false);
                }
            }
            (Meaning::ThreadExit, _) => {
                let (name, tid) = (scan.expect("comm=")?.until_text(" pid=")?, scan.integer()?);
                let thread = self.named_thread(tid, name, fragment);
                self.recorder.threads[thread].exit = Some(time);
            }
            (Meaning::Entry(call) | Meaning::LastEntry(call), Some(thread)) => {
                self.recorder.enter(thread, call, time, Arguments::default(), line.file_offset);
                let state = &mut self.recorder.threads[thread];
                state.count_argument =
                    if call.effect.moves_bytes() { line::count_argument(event.fields) } else { None };
                state.exit = matches!(meaning, Meaning::LastEntry(_)).then_some(time);
            }
            (Meaning::Exit(call), Some(thread)) => {
                let outcome = Outcome { result: scan.c_integer()?, ..Outcome::default() };
                self.recorder.exit(thread, Some(call), time, &outcome, fragment);
            }
            (Meaning::NumberedEntry, Some(thread)) => {
                let number = scan.expect("NR ")?.integer()?;
                let (is_wide, third) = line::numbered_arguments(scan.0);
                self.numbered.enter(thread, number, time, is_wide, line.file_offset);
                self.recorder.threads[thread].count_argument = third;
            }
            (Meaning::NumberedExit, Some(thread)) => {
                let number = scan.expect("NR ")?.integer()?;
                self.numbered.exit(thread, number, time, scan.expect(" = ")?.integer()?);
            }
            (Meaning::Marker, Some(thread)) => {
                let text = line::marker(event.fields);
                self.has_bare_ends |= text == b"E";
                if markers::record(text, thread, time, line.file_offset, &mut self.recorder.threads, fragment) {
                    self.recorder.cut(thread, time);
                    self.numbered.cut(thread, time);
                }
            }
            // A thread that perf no longer knows has exited, so it makes no calls and writes no markers.
            (_, None) => return None,
        }
        fragment.event(name, Some(time));
        Some(())
    }

    #[inline]
    fn current_thread(&mut self, tid: i64, event: &Event<'_>, meaning: Meaning, fragment: &mut Fragment) -> ThreadId {
        let threads = &mut self.recorder.threads;
        let thread =
            if meaning.is_by_program() { threads.living(tid, fragment) } else { threads.with_tid(tid, fragment) };
        // The name at the start of a line is looked up when the trace is printed, so it may be that of a later thread.
        if threads[thread].exit.is_none() {
            threads.name(thread, event.thread_name, fragment);
            if let Some(pid) = event.pid {
                threads.join(thread, pid, fragment);
            }
        }
        thread
    }

    #[inline]
    fn named_thread(&mut self, tid: i64, name: &[u8], fragment: &mut Fragment) -> ThreadId {
        let thread = self.recorder.threads.with_tid(tid, fragment);
        self.recorder.threads.name(thread, name, fragment);
        thread
    }

    fn wake(&self, woken: ThreadId, waker: Option<ThreadId>, event: WakeEvent, time: Nanos, fragment: &mut Fragment) {
        let track = |thread| self.recorder.threads[thread].track;
        fragment.wakeups.push(Wakeup { time, waker: waker.map(track), woken: track(woken), event });
    }

    fn take_switch(&mut self, event: &Event<'_>, fragment: &mut Fragment) -> Option<()> {
        let (old, state, new) = line::switch(event.fields)?;
        let (time, old_priority, new_priority) = (event.time, old.priority, new.priority);
        let is_from_idle = old.tid == 0;
        let old = self.named_thread(old.tid, old.name, fragment);
        let threads = &mut self.recorder.threads;
        if matches!(state, b"X" | b"Z" | b"x") {
            threads[old].exit = Some(time);
        }
        let new = threads.switched_in(new.tid, new.name, fragment);
        let (old, new) = (threads[old].track, threads[new].track);
        let departure = match state {
            [b'R', ..] => Departure::Preempted,
            [b'D', ..] => Departure::Blocked,
            _ => Scan(state).integer().map_or(Departure::Asleep, departure),
        };
        if let Some(cpu) = event.cpu {
            let switch = Switch { time, old, new, cpu, old_priority, new_priority, departure };
            self.switches.add_switch(switch, is_from_idle, fragment);
        }
        Some(())
    }

    fn take_other(&mut self, line: Line<'_>, fragment: &mut Fragment) -> Verdict {
        let overwritten = || {
            let mut scan = Scan(line.text);
            let kept: u64 = scan.expect("# entries-in-buffer/entries-written: ")?.integer()?;
            scan.expect("/")?.integer::<u64>()?.checked_sub(kept).filter(|&count| count > 0)
        };
        if let Some(count) = line::lost_events(line.text) {
            record_loss(count, line, fragment);
            return Verdict::Header;
        }
        if let Some(count) = overwritten() {
            fragment.problems.record_many(&OVERWRITTEN, count, line.file_offset);
        }
        self.is_in_page |= line.text.ends_with(b"</script>");
        let is_known =
            ["#", "\t", "CPU", "cpus=", "version = ", "TRACE:", " => "].iter().any(|it| starts(line.text, it));
        if is_known || self.is_in_page { Verdict::Header } else { Verdict::Other }
    }

    fn is_whole(&self, event: &Event<'_>) -> bool {
        let thread = event.tid.and_then(|tid| self.recorder.threads.find(tid)).map(|it| &self.recorder.threads[it]);
        let count = thread.and_then(|thread| thread.count_argument);
        let kind = self.kinds.get(&(event.name.into(), event.form));
        let (meaning, mut scan) = (kind.map(|kind| kind.meaning), Scan(event.fields));
        if event.form == Form::Entry || event.name == b"sys_enter" {
            event.fields.ends_with(b")")
        } else if event.form == Form::Exit || starts(event.name, "sys_exit_") {
            // A result by name is hexadecimal, so a lone `0` is the start of `0x`.
            starts(event.fields, "0x") && last_line::is_whole_result(event.fields, count)
        } else if event.name == b"sys_exit" {
            let number = scan.expect("NR ").and_then(Scan::integer);
            let has_count = number.is_some_and(|number| self.numbered.has_count_argument(number, self.architecture));
            scan.has(" = ") && last_line::is_whole_result(scan.0, count.filter(|_| has_count))
        } else if event.name == b"sched_switch" {
            last_line::is_whole_switch(event.fields)
        } else if matches!(meaning, Some(Meaning::Marker)) {
            // Every other marker ends with a name or a number that could go on.
            let pid = thread.and_then(|thread| self.recorder.threads[thread.leader?].tid);
            let text = line::marker(event.fields);
            (text == b"E" && self.has_bare_ends) || pid.is_some_and(|pid| text == format!("E|{pid}").as_bytes())
        } else {
            kind.is_some_and(|kind| last_line::has_shape_of(event.fields, &kind.first_fields))
        }
    }
}

/// `sys_exit(…)` and `sys_exit: NR …` are different events.
#[inline]
fn kind_key(printed_name: NameId, form: Form) -> u64 {
    3 * printed_name.index() as u64 + form as u64
}

fn record_loss(count: Option<u64>, line: Line<'_>, fragment: &mut Fragment) {
    let kind = if count.is_some() { &LOST_EVENTS } else { &LOST_UNCOUNTED_EVENTS };
    fragment.problems.record_many(kind, count.unwrap_or(1), line.file_offset);
}

/// Takes a line that has a thread, a CPU and a time, but no event's name.
fn take_nameless(text: &[u8], line: Line<'_>, fragment: &mut Fragment) -> Verdict {
    let mut scan = Scan(text);
    if scan.has("PERF_RECORD_LOST") {
        record_loss(scan.skip_past(" lost ").integer(), line, fragment);
        Verdict::Header
    } else if starts(text, "PERF_RECORD_") || text.ends_with(b"stack trace>") || starts(text, "<stack trace") {
        // perf's notes on mappings and threads, and the headings of stacks, hold nothing that an analysis needs.
        Verdict::Header
    } else if find(text, " <-").is_some() {
        // The function tracer writes `callee <-caller`.
        Verdict::Other
    } else {
        Verdict::Unknown
    }
}

impl LineReader for Reader {
    #[inline]
    fn read(&mut self, line: Line<'_>, fragment: &mut Fragment) -> Verdict {
        match &line.parse::<Option<Event<'_>>>() {
            Some(event) if event.name.is_empty() => take_nameless(event.fields, line, fragment),
            // perf gives its notes on threads that were there before the recording the time 0.
            Some(event) if starts(event.name, "PERF_RECORD_") => Verdict::Header,
            Some(event) => Verdict::of(self.take_event(event, line, fragment)),
            None => self.take_other(line, fragment),
        }
    }

    fn may_be_cut(&self, text: &[u8]) -> bool {
        match Option::<Event<'_>>::of(text) {
            Some(event) => !self.is_whole(&event),
            None => !last_line::is_whole_other_line(text),
        }
    }

    fn finish(mut self, fragment: &mut Fragment) -> Result<(), ImportError> {
        self.numbered.replay(self.architecture, &mut self.recorder, fragment);
        self.recorder.finish(fragment);
        Ok(())
    }
}
