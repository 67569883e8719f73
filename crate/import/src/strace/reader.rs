//! Finds each line's thread, and joins the lines of one call.

use rustc_hash::{FxHashMap, FxHashSet};
use tracedrop_trace::{Fragment, NameId, Nanos, ProblemKind, Severity};

use super::arguments;
use super::line::{self, Body, Clock, Ending, Record, Stamp};
use crate::ImportError;
use crate::lines::{Line, LineReader, Verdict};
use crate::scan::{find, starts};
use crate::system::{Call, Outcome, Recorder, ThreadId, is_call};

const NO_DURATIONS: ProblemKind = ProblemKind {
    id: "no_durations",
    severity: Severity::Repaired,
    text: "The log was recorded without -T, so a call has a length only if another thread's line interrupted it.",
};

pub struct Reader {
    pub recorder: Recorder,
    clock: Clock,
    calls: FxHashMap<NameId, Call>,
    /// On standard error a line has no id while only one thread is traced. This is the last such line's.
    bare: Option<ThreadId>,
    live: FxHashSet<ThreadId>,
    /// The thread whose line was interrupted by other output, before its result.
    interrupted: Option<ThreadId>,
    is_in_summary: bool,
}

impl Reader {
    pub fn new() -> Reader {
        let mut recorder = Recorder::new("strace -f -ttt -T -y -o app.strace COMMAND");
        (recorder.log.has_times, recorder.log.has_durations) = (false, false);
        let (clock, calls, live) = Default::default();
        Reader { recorder, clock, calls, bare: None, live, interrupted: None, is_in_summary: false }
    }

    /// Takes a line whose time is known, if it has one.
    #[inline]
    pub fn take(
        &mut self,
        line: Line<'_>,
        record: &Record<'_>,
        time: Option<Nanos>,
        fragment: &mut Fragment,
    ) -> Verdict {
        let is_plain = record.stamp.is_none() && record.tid.is_none();
        match record.body {
            Body::Other => return self.take_other(line, fragment),
            Body::Call(name, _) if is_plain && !is_call(name) && !starts(name, "syscall_") => {
                return self.take_other(line, fragment);
            }
            _ if time.is_none() && (record.stamp.is_some() || self.recorder.log.has_times) => return Verdict::Broken,
            _ => {}
        }
        if let (Some(stamp), Some(time)) = (record.stamp, time) {
            // Calls so far that had no time cannot be placed beside those that have one.
            self.recorder.log.has_times |= !self.recorder.log.has_calls;
            if self.recorder.log.has_times {
                fragment.cover(time);
            }
            if matches!(stamp, Stamp::Epoch(_)) {
                fragment.source.clock = tracedrop_trace::Clock::Wall(Nanos::ZERO);
            }
        }
        let time = time.filter(|_| self.recorder.log.has_times);
        (self.interrupted, self.is_in_summary) = (None, false);
        let thread = self.thread(record, fragment);
        self.recorder.threads.name(thread, &arguments::unescaped(record.name), fragment);
        match record.body {
            Body::Call(name, text) => {
                let (id, call) = self.call(name, fragment);
                fragment.event(id, time);
                let entry = arguments::entry(name, call.effect, text, &mut self.recorder, &mut fragment.names);
                self.recorder.enter(thread, call, time.unwrap_or_default(), entry, line.place);
                self.end(thread, call, line, time, fragment);
                return Verdict::Record;
            }
            Body::Resumed(name) => {
                let (_, call) = self.call(name, fragment);
                self.end(thread, call, line, time, fragment);
            }
            Body::Superseded(tid) => {
                let caller = self.recorder.threads.with_tid(tid, fragment);
                self.live.remove(&caller);
                self.recorder.supersede(thread, caller);
            }
            Body::Gone => {
                self.live.remove(&thread);
                self.recorder.abandon(thread);
            }
            Body::Signal | Body::Other => {}
        }
        Verdict::Header
    }

    #[inline]
    fn call(&mut self, name: &[u8], fragment: &mut Fragment) -> (NameId, Call) {
        let id = fragment.names.intern_bytes(name);
        (id, *self.calls.entry(id).or_insert_with(|| Recorder::call(&String::from_utf8_lossy(name), fragment)))
    }

    #[inline]
    fn thread(&mut self, record: &Record<'_>, fragment: &mut Fragment) -> ThreadId {
        let threads = &mut self.recorder.threads;
        let Some(tid) = record.tid else {
            let only = self.live.iter().next().copied().filter(|_| self.live.len() == 1);
            let thread = only.or(self.bare).unwrap_or_else(|| threads.add(fragment));
            self.live.insert(thread);
            return *self.bare.insert(thread);
        };
        // The first thread's id is the first that nothing announced. While it is in a call, it starts no other.
        let could_be = |&first: &ThreadId| match (threads[first].open, record.body) {
            _ if threads[first].tid.is_some() => false,
            (Some(open), Body::Resumed(name)) => fragment.names.is(fragment.labels[open.call.label].name, name),
            (open, body) => open.is_none() || matches!(body, Body::Gone),
        };
        let thread = match (threads.find(tid), self.bare.filter(could_be)) {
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
        let is_new = self.recorder.threads.find(tid).is_none();
        let thread = self.recorder.threads.with_tid(tid, fragment);
        if is_new {
            self.recorder.adopt(thread);
        }
        self.live.insert(thread);
        thread
    }

    /// Acts on the end of a line of `call`.
    #[inline]
    fn end(&mut self, thread: ThreadId, call: Call, line: Line<'_>, time: Option<Nanos>, fragment: &mut Fragment) {
        match line::ending(line.text) {
            Some(Ending::Returned { result, error, duration }) => {
                let start = self.recorder.threads[thread].open.map(|open| open.start);
                let end = start.zip(duration).map(|(start, duration)| start + duration).or(time).unwrap_or_default();
                self.recorder.log.has_durations |= duration.is_some();
                if self.recorder.log.has_times && (time.is_some() || duration.is_some()) {
                    fragment.cover(end);
                }
                let error = if error.is_empty() { NameId::default() } else { fragment.names.intern_bytes(error) };
                let mut outcome = Outcome { result, error, ..Outcome::default() };
                arguments::exit(call.effect, line.text, &mut outcome, &mut fragment.names);
                self.recorder.exit(thread, Some(call), end, &outcome, fragment);
            }
            Some(Ending::NeverReturned) => {
                // Under -qq nothing else says that the thread is gone.
                if fragment.names[fragment.labels[call.label].name].starts_with("exit") && self.live.len() > 1 {
                    self.live.remove(&thread);
                }
                self.recorder.abandon(thread);
            }
            Some(Ending::Unfinished) => {}
            None => {
                self.take_message(line.text, fragment);
                self.interrupted = Some(thread);
                if line.is_open {
                    Verdict::Broken.count(line, fragment);
                }
            }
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

    fn take_other(&mut self, line: Line<'_>, fragment: &mut Fragment) -> Verdict {
        if let Some((thread, open)) = self.interrupted.take().and_then(|it| Some((it, self.recorder.threads[it].open?)))
        {
            self.end(thread, open.call, line, None, fragment);
            return Verdict::Header;
        }
        self.is_in_summary |= line::is_summary_header(line.text);
        self.recorder.log.is_summary |= self.is_in_summary;
        let is_dump = starts(line.text, " | ") || starts(line.text, " > ") || starts(line.text, " * ");
        let is_own = self.take_message(line.text, fragment) || find(line.text, "strace: ").is_some();
        if self.is_in_summary || is_dump || is_own { Verdict::Header } else { Verdict::Other }
    }
}

impl LineReader for Reader {
    #[inline]
    fn read(&mut self, line: Line<'_>, fragment: &mut Fragment) -> Verdict {
        let record = Record::parse(line.text);
        let time =
            record.stamp.filter(|_| !matches!(record.body, Body::Other)).and_then(|stamp| self.clock.time(stamp));
        self.take(line, &record, time, fragment)
    }

    fn finish(mut self, fragment: &mut Fragment) -> Result<(), ImportError> {
        let log = &mut self.recorder.log;
        log.is_summary &= !log.has_calls;
        if log.has_times && log.has_calls && !log.has_durations {
            fragment.problems.describe(&NO_DURATIONS, None, String::new());
        }
        self.recorder.finish(fragment);
        Ok(())
    }
}
