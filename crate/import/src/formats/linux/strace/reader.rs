//! Finds each line's thread, and joins the lines of one call.

use rustc_hash::FxHashSet;
use tracedrop_trace::{CallKind, FileOffset, Fragment, NameId, Nanos, NotableCall, ProblemKind};

use super::last_line::{self, Earlier};
use super::line::{self, Body, Clock, Ending, Parsed, Record, Stamp};
use super::mixed_output::MixedOutput;
use super::whole_seconds::WholeSeconds;
use super::{arguments, subjects};
use crate::ImportError;
use crate::formats::linux::kernel::{Call, Outcome, Recorder, ThreadId, is_call};
use crate::parse::id_map::IdMap;
use crate::parse::lines::{Line, LineReader, Verdict};
use crate::parse::parsed_lines::ParsedLine;
use crate::parse::scan::{Scan, find, starts};

const NO_DURATIONS: ProblemKind = ProblemKind::repaired(
    "no_durations",
    "The log was recorded without -T, so a call has a length only if another thread's line interrupted it.",
);

const WHOLE_SECONDS: ProblemKind = ProblemKind::repaired(
    "whole_seconds",
    "The log was recorded with -t, whose times are whole seconds. Each call was placed as early as the durations \
     before it allow, so a start may be early by up to a second. Durations are exact. Record with -ttt for exact times.",
);

#[derive(Default)]
pub struct Reader {
    recorder: Recorder,
    clock: Clock,
    /// By the id of the name.
    calls: IdMap<Call, 1024>,
    /// On standard error a line has no id while only one thread is traced. This is the last such line's.
    bare: Option<ThreadId>,
    live: FxHashSet<ThreadId>,
    interrupted: Option<Interrupted>,
    mixed: MixedOutput,
    has_results: bool,
    /// Whether any time has a fraction. The whole seconds of `-t` cannot stand in for durations.
    has_fine_times: bool,
    whole_seconds: WholeSeconds,
    is_in_summary: bool,
}

/// A call's line that has no ending, as when other output lands inside the line.
struct Interrupted {
    thread: ThreadId,
    text: Vec<u8>,
    file_offset: FileOffset,
}

impl Reader {
    /// The lines of one file are in the order in which things happened, which the files of `-ff` may not be.
    pub fn new(is_one_file: bool) -> Reader {
        let mut recorder = Recorder::new("strace -f -ttt -T -y -o app.strace COMMAND");
        (recorder.log.has_times, recorder.log.has_durations, recorder.clones_show_reuse) = (false, false, is_one_file);
        recorder.log.is_of_one_program = true;
        Reader { recorder, whole_seconds: WholeSeconds::new(is_one_file), ..Reader::default() }
    }

    /// Whether the line is no record, though a program's output such as `open(x) failed` may look like one.
    #[inline]
    pub fn is_other(&self, line: Line<'_>, record: &Record<'_>) -> bool {
        let is_unmarked =
            record.stamp.is_none() && (record.tid.is_none() || self.bare.is_some() && !starts(line.text, "[pid"));
        match record.body {
            Body::Other => true,
            Body::Call(name, _) if is_unmarked => {
                let needs_ending = self.recorder.log.has_times || self.interrupted.is_some();
                (!is_call(name) && !starts(name, "syscall_")) || (needs_ending && line::ending(line.text).is_none())
            }
            Body::Note => is_unmarked && self.interrupted.is_some(),
            _ => false,
        }
    }

    /// Takes a line that is a record. Its time is known, if it has one.
    #[inline]
    pub fn take_record(
        &mut self,
        line: Line<'_>,
        &Parsed { ref record, ending }: &Parsed<'_>,
        time: Option<Nanos>,
        fragment: &mut Fragment,
    ) -> Verdict {
        self.give_up_interrupted(fragment);
        if matches!(record.body, Body::Note) {
            return Verdict::Header;
        }
        if time.is_none() && (record.stamp.is_some() || self.recorder.log.has_times) {
            return Verdict::Broken;
        }
        if let Some(stamp) = record.stamp {
            // Calls so far that had no time cannot be placed beside those that have one.
            self.recorder.log.has_times |= !self.recorder.log.has_calls;
            self.has_fine_times |= !record.has_whole_seconds;
            if matches!(stamp, Stamp::Epoch(_)) {
                fragment.source.clock = tracedrop_trace::Clock::Wall(Nanos::ZERO);
            }
        }
        self.is_in_summary = false;
        let thread = self.thread(record, fragment);
        let mut time = time.filter(|_| self.recorder.log.has_times);
        if let Some(time) = &mut time {
            if !self.has_fine_times {
                *time = self.whole_seconds.place(thread, self.recorder.threads[thread].birth, *time);
            }
            fragment.cover(*time);
        }
        if !record.name.is_empty() {
            self.recorder.threads.name(thread, &arguments::unescaped(record.name), fragment);
        }
        match record.body {
            Body::Call(name, text) => {
                let (id, call) = self.call(name, fragment);
                let mut call = subjects::refined(call, text);
                // A first thread that exits alone stays until the other threads of its process have ended.
                if name == b"exit" && !self.recorder.threads[thread].is_thread {
                    call.kind = CallKind::Signal;
                }
                fragment.event(id, time);
                let entry = arguments::entry(name, call.effect, text, &mut self.recorder, &mut fragment.names);
                self.recorder.enter(thread, call, time.unwrap_or_default(), entry, line.file_offset);
                subjects::note_tcp(name, text, &mut self.recorder.log);
                let failure = subjects::connection_error(name, text);
                let is_quick = matches!(ending, Some(Ending::Returned { error: [], duration, .. })
                    if duration.is_none_or(|duration| duration < NotableCall::MIN_DURATION));
                let is_plain = call.kind == CallKind::Other && is_quick && failure.is_none();
                if !is_plain && !call.effect.moves_bytes() {
                    subjects::describe(thread, text, &mut self.recorder, fragment);
                }
                let ending = match (ending, failure) {
                    (Some(Ending::Returned { duration, .. }), Some(error)) => {
                        Some(Ending::Returned { result: -1, error, duration })
                    }
                    (ending, _) => ending,
                };
                self.end(thread, call, line, ending, time, fragment);
                return Verdict::Record;
            }
            Body::Resumed(name) => {
                let (_, call) = self.call(name, fragment);
                self.end(thread, call, line, ending, time, fragment);
            }
            Body::Superseded(tid) => {
                let caller = self.recorder.threads.with_tid(tid, fragment);
                self.live.remove(&caller);
                self.recorder.threads[caller].exit = Some(time.unwrap_or_default());
                self.recorder.supersede(thread, caller);
            }
            Body::Gone => {
                self.live.remove(&thread);
                self.recorder.threads[thread].exit = Some(time.unwrap_or_default());
                let status = Scan(line.text).skip_past("+++ ").until_text(" +++");
                self.recorder.threads[thread].status = fragment.names.intern_bytes(status.unwrap_or_default());
                self.recorder.abandon(thread);
                self.recorder.note_activity(thread, time.unwrap_or_default(), true);
                // A line without an id brings its thread back, as in logs of several runs.
                if self.bare != Some(thread) {
                    self.recorder.threads[thread].end_calls();
                }
            }
            Body::Signal | Body::Note | Body::Other => {}
        }
        Verdict::Header
    }

    #[inline]
    fn call(&mut self, name: &[u8], fragment: &mut Fragment) -> (NameId, Call) {
        let id = fragment.names.intern_bytes(name);
        (
            id,
            self.calls
                .get_or_insert_with(id.index() as u64, || Recorder::call(&String::from_utf8_lossy(name), fragment)),
        )
    }

    #[inline]
    fn thread(&mut self, record: &Record<'_>, fragment: &mut Fragment) -> ThreadId {
        let threads = &mut self.recorder.threads;
        let Some(tid) = record.tid else {
            let only = self.live.iter().next().copied().filter(|_| self.live.len() == 1);
            // With -A, strace appends further runs to a log.
            let is_new_run =
                |&last: &ThreadId| threads[last].exit.is_some() && matches!(record.body, Body::Call(b"execve", _));
            let thread = only
                .or(self.bare)
                .filter(|last| !is_new_run(last))
                .unwrap_or_else(|| threads.add_after(self.bare, fragment));
            self.live.insert(thread);
            threads[thread].exit = None;
            return *self.bare.insert(thread);
        };
        // The first thread's id is the first that nothing announced. While it is in a call, it starts no other.
        let could_be = |&first: &ThreadId| match (threads[first].open, record.body) {
            _ if threads[first].tid.is_some() => false,
            (Some(open), Body::Resumed(name)) => fragment.names.is(fragment.labels[open.call.label].name, name),
            (open, body) => open.is_none() || matches!(body, Body::Gone),
        };
        // A call or a signal under the id of a thread that has exited is that of a new thread.
        let is_alive = matches!(record.body, Body::Call(..) | Body::Signal);
        let thread = match (threads.find(tid), self.bare.filter(could_be)) {
            (Some(thread), _) if is_alive && threads[thread].exit.is_some() => self.announce(tid, fragment),
            (Some(thread), _) => thread,
            (None, Some(first)) => (threads.identify(first, tid), first).1,
            (None, None) => self.announce(tid, fragment),
        };
        if self.bare.is_some() {
            self.live.insert(thread);
        }
        thread
    }

    fn announce(&mut self, tid: i64, fragment: &mut Fragment) -> ThreadId {
        let first_new = self.recorder.threads.next_id();
        let thread = self.recorder.threads.living(tid, fragment);
        if thread == first_new {
            self.recorder.guess_parent(thread);
        }
        self.live.insert(thread);
        thread
    }

    /// Acts on the end of a line of `call`.
    #[inline]
    fn end(
        &mut self,
        thread: ThreadId,
        call: Call,
        line: Line<'_>,
        ending: Option<Ending<'_>>,
        time: Option<Nanos>,
        fragment: &mut Fragment,
    ) {
        match ending {
            Some(Ending::Returned { result, error, duration }) => {
                self.has_results = true;
                let start = self.recorder.threads[thread].open.map(|open| open.start);
                let end = start.zip(duration).map(|(start, duration)| start + duration).or(time).unwrap_or_default();
                if let Some(time) = time.filter(|_| !self.has_fine_times) {
                    self.whole_seconds.note_end(thread, end.max(time));
                }
                self.recorder.log.has_durations |= duration.is_some();
                if self.recorder.log.has_times && (time.is_some() || duration.is_some()) {
                    fragment.cover(end);
                }
                let error = if error.is_empty() { NameId::default() } else { fragment.names.intern_bytes(error) };
                let lacks_duration = duration.is_none() && self.has_fine_times && start == Some(end);
                let mut outcome = Outcome { result, error, lacks_duration, ..Outcome::default() };
                arguments::exit(call, line.text, &mut outcome, &mut fragment.names);
                self.recorder.exit(thread, Some(call), end, &outcome, fragment);
            }
            Some(Ending::NeverReturned) => {
                // Under -qq nothing else says that the thread is gone.
                if fragment.names[fragment.labels[call.label].name].starts_with("exit") {
                    self.recorder.threads[thread].exit = Some(time.unwrap_or_default());
                    if self.live.len() > 1 {
                        self.live.remove(&thread);
                    }
                }
                self.recorder.abandon(thread);
            }
            Some(Ending::Unfinished) => {}
            None => {
                self.take_message(line.text, fragment);
                self.interrupted =
                    Some(Interrupted { thread, text: line.text.to_vec(), file_offset: line.file_offset });
            }
        }
    }

    /// Reports the call whose line no later line has ended.
    #[inline]
    fn give_up_interrupted(&mut self, fragment: &mut Fragment) {
        if let Some(Interrupted { text, file_offset, .. }) = self.interrupted.take() {
            let has_result = memchr::memmem::find(&text, b" = ").is_some();
            let verdict = if has_result { Verdict::Unknown } else { Verdict::Broken };
            verdict.count(Line::new(&text, file_offset, false), fragment);
        }
    }

    fn take_message(&mut self, text: &[u8], fragment: &mut Fragment) -> bool {
        match line::message(text) {
            Some((tid, true)) => drop(self.announce(tid, fragment)),
            Some((tid, false)) => self.live.retain(|&thread| self.recorder.threads[thread].tid != Some(tid)),
            None => return false,
        }
        true
    }

    pub fn take_other(&mut self, line: Line<'_>, record: &Record<'_>, fragment: &mut Fragment) -> Verdict {
        let waiting = self.interrupted.as_ref().map(|it| (it.thread, self.recorder.threads[it.thread].open));
        if let Some((thread, open)) = waiting.filter(|_| line::ending(line.text).is_some()) {
            self.interrupted = None;
            match open {
                Some(open) => self.end(thread, open.call, line, line::ending(line.text), None, fragment),
                // The call began before the log did, so its result belongs to nothing.
                None => self.has_results = true,
            }
            return Verdict::Header;
        }
        // `-U` chooses other columns for the summary, but a rule always stands below their titles.
        let is_summary =
            line::is_summary_header(line.text) || (self.recorder.log.has_calls && starts(line.text, "------ -"));
        self.is_in_summary |= is_summary;
        self.recorder.log.is_summary |= self.is_in_summary;
        let is_own = self.take_message(line.text, fragment) || find(line.text, "strace: ").is_some();
        if self.is_in_summary || line::is_dump(line.text) || is_own {
            return Verdict::Header;
        }
        // Only strace starts a line with a traced thread's id, followed by a time if the other lines have one.
        let has_id = Record::parse(line.text).tid.is_some() || record.stamp.is_some();
        let is_traced = record.tid.is_some_and(|tid| has_id && self.recorder.threads.find(tid).is_some());
        if is_traced && record.stamp.is_some() == self.recorder.log.has_times {
            Verdict::Unknown
        } else {
            Verdict::Other
        }
    }
}

impl LineReader for Reader {
    #[inline]
    fn read(&mut self, mut line: Line<'_>, fragment: &mut Fragment) -> Verdict {
        let mut parsed: Parsed<'_> = line.parse();
        let mut is_other = self.is_other(line, &parsed.record);
        if (is_other || self.mixed.doubts(line.text, &parsed.record))
            && self.interrupted.is_none()
            && let Some(start) = self.mixed.record_start(line.text)
        {
            let (output, text) = line.text.split_at(start);
            Verdict::Other.count(Line::new(output, line.file_offset, line.is_open), fragment);
            (line, parsed) = (Line::new(text, line.file_offset, line.is_open), Parsed::of(text));
            is_other = self.is_other(line, &parsed.record);
        }
        if is_other {
            return self.take_other(line, &parsed.record, fragment);
        }
        self.mixed.learn(line.text, &parsed.record);
        let time = parsed.record.stamp.and_then(|stamp| self.clock.time(stamp));
        self.take_record(line, &parsed, time, fragment)
    }

    fn may_be_cut(&self, text: &[u8]) -> bool {
        let is_timed = self.recorder.log.has_times || Record::parse(text).stamp.is_some();
        let may_have_durations = self.recorder.log.has_durations || (is_timed && !self.has_results);
        let (is_interrupted, is_in_summary) = (self.interrupted.is_some(), self.is_in_summary);
        last_line::may_be_cut(text, Earlier { may_have_durations, is_interrupted, is_in_summary })
    }

    fn finish(mut self, fragment: &mut Fragment) -> Result<(), ImportError> {
        self.give_up_interrupted(fragment);
        let log = &mut self.recorder.log;
        log.is_summary &= !log.has_calls;
        if log.has_times && log.has_calls && !log.has_durations && self.has_results {
            fragment.problems.record(&NO_DURATIONS, None);
        } else if log.has_times && log.has_calls && !self.has_fine_times {
            log.has_whole_seconds = true;
            fragment.problems.record(&WHOLE_SECONDS, None);
        }
        self.recorder.finish(fragment);
        Ok(())
    }
}
