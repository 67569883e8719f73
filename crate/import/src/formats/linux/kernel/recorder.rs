//! Pairs each call's entry with its exit, by thread, and records spans and I/O.

use rustc_hash::{FxHashMap, FxHashSet};
use tracedrop_trace::{
    CallKind, FileId, FileOffset, Fragment, IoCall, IoLog, IoRoute, NameId, Nanos, SYSTEM_CALL, TimeRange,
};

use super::calls::{error_name, is_query, kind_of};
use super::descriptors::{Descriptors, TableId};
use super::locks::find_locks;
use super::notable::Notes;
use super::threads::{ThreadId, Threads};
use super::{Arguments, CLONE_FILES, CLONE_THREAD, Call, Effect, Outcome};

/// Linux moves no more in one call, so a larger result is a 32-bit kernel's negative one.
const MAX_BYTES: i64 = 0x7fff_f000;
const MAX_NAME_BYTES: usize = 15;
const EINPROGRESS: i64 = 115;
const MAX_ERROR_NUMBER: i32 = 4095;

#[derive(Clone, Copy)]
pub struct OpenCall {
    pub call: Call,
    pub start: Nanos,
    file_offset: FileOffset,
    pub arguments: Arguments,
    /// Where its span must end, if that is before the call does.
    cut: Option<Nanos>,
    /// The thread that it has been seen to create.
    child: Option<ThreadId>,
    /// The threads from this one on were first seen during the call.
    first_new_thread: ThreadId,
}

#[derive(Default)]
pub struct Recorder {
    pub threads: Threads,
    pub descriptors: Descriptors,
    pub log: IoLog,
    /// Set by formats that show no paths.
    pub is_nameless: bool,
    /// Set by formats whose clones return the ids that the trace uses, in the order in which the clones happened.
    pub clones_show_reuse: bool,
    /// The addresses of the futexes that are seen to be counters.
    pub counters: FxHashSet<NameId>,
    /// Set once the trace states a fork outright. A clone's result is then not needed, and in a container it misleads.
    states_forks: bool,
    /// The threads that are creating another.
    cloning: Vec<ThreadId>,
    errors: FxHashMap<u64, NameId>,
    pub(super) notes: Notes,
}

impl Recorder {
    pub fn new(to_record: &'static str) -> Recorder {
        Recorder {
            log: IoLog { to_record, has_times: true, has_durations: true, ..IoLog::default() },
            ..Self::default()
        }
    }

    pub fn call(name: &str, fragment: &mut Fragment) -> Call {
        let effect = Effect::of(name);
        Call {
            label: fragment.label(name, SYSTEM_CALL),
            effect,
            kind: kind_of(name, effect),
            is_query: is_query(name, effect),
        }
    }

    #[inline]
    pub fn table(&mut self, thread: ThreadId) -> TableId {
        *self.threads[thread].table.get_or_insert_with(|| self.descriptors.new_table(None))
    }

    #[inline]
    fn file(&mut self, thread: ThreadId, descriptor: Option<i32>) -> FileId {
        let table = self.table(thread);
        self.descriptors.file(table, descriptor)
    }

    #[inline(always)]
    pub fn enter(&mut self, thread: ThreadId, call: Call, start: Nanos, arguments: Arguments, file_offset: FileOffset) {
        self.log.has_calls = true;
        self.abandon(thread);
        self.threads[thread].calls += 1;
        // With -A, strace appends further runs to a log.
        if call.effect == Effect::Exec && self.log.is_of_one_program && self.threads[thread].calls == 1 {
            self.threads[thread].birth.get_or_insert(start);
        }
        if self.log.is_of_one_program {
            self.note_activity(thread, start, !matches!(call.kind, CallKind::Sleep | CallKind::Poll | CallKind::Futex));
        }
        // Another thread may close the descriptor while this one waits.
        let mut file = |side: usize, is_used: bool| {
            arguments.files[side].or_else(|| is_used.then(|| self.file(thread, arguments.descriptors[side])))
        };
        let files = [file(0, call.effect.moves_bytes()), file(1, call.effect == Effect::Copy)];
        let arguments = Arguments { files, ..arguments };
        if call.effect == Effect::Clone && self.cloning.len() < 64 {
            self.cloning.push(thread);
        }
        let first_new_thread = self.threads.next_id();
        self.threads[thread].open =
            Some(OpenCall { call, start, file_offset, arguments, cut: None, child: None, first_new_thread });
    }

    #[inline]
    fn take_open(&mut self, thread: ThreadId) -> Option<OpenCall> {
        let open = self.threads[thread].open.take()?;
        if open.call.effect == Effect::Clone {
            self.cloning.retain(|&other| other != thread);
        }
        Some(open)
    }

    /// Notes that the thread's open call, if it has one, never returns.
    #[inline]
    pub fn abandon(&mut self, thread: ThreadId) {
        if self.threads[thread].open.is_some()
            && let Some(open) = self.take_open(thread)
        {
            self.log.unfinished_calls += u64::from(open.call.effect.moves_bytes());
            // In a kernel's trace, a missing exit is more often lost than yet to come.
            if self.log.is_of_one_program && (open.call.kind != CallKind::Other || open.call.effect == Effect::Open) {
                self.note(thread, &open, TimeRange::at(open.start), None);
            }
        }
    }

    /// An Android marker is written from inside a call, whose span would otherwise cross the marker's.
    pub fn cut(&mut self, thread: ThreadId, time: Nanos) {
        if let Some(open) = &mut self.threads[thread].open {
            open.cut.get_or_insert(time);
        }
    }

    /// An exit that names no `call` closes whatever is open.
    #[inline]
    pub fn exit(&mut self, thread: ThreadId, call: Option<Call>, time: Nanos, exit: &Outcome, fragment: &mut Fragment) {
        self.log.has_calls = true;
        let is_named = |open: &OpenCall| call.is_none_or(|call| call.label == open.call.label);
        if !self.threads[thread].open.as_ref().is_some_and(is_named) {
            self.abandon(thread);
        }
        let Some(open) = self.take_open(thread) else {
            return self.log.unmatched_exits += u64::from(call.is_some_and(|call| call.effect.moves_bytes()));
        };
        let (range, track) = (TimeRange { start: open.start, end: time.max(open.start) }, self.threads[thread].track);
        if self.log.has_times {
            let end = open.cut.map_or(range.end, |cut| cut.clamp(range.start, range.end));
            fragment.span(track, open.call.label, range.start, end - range.start, None, open.file_offset);
        }
        let error = self.error(open.call.effect, exit, fragment);
        self.note(thread, &open, range, Some((exit, error, &fragment.names)));
        let [first, second] = open.arguments.files;
        let (read, written): (Option<FileId>, _) = match open.call.effect {
            Effect::None => return,
            Effect::Read => (first, None),
            Effect::Write => (None, first),
            Effect::Copy => (first, second),
            Effect::Sync => (None, None),
            _ => return self.apply(thread, &open, exit, fragment),
        };
        let bytes = if error == NameId::default() { exit.result as u32 } else { 0 };
        let route = IoRoute { thread: track, label: open.call.label, error, read, written };
        let route = self.threads[thread].routes.number_in(&mut self.log.routes, route);
        self.log.calls.push(IoCall { range, bytes, route });
    }

    /// The name of a call's error. Other calls than reads and writes may return addresses, which are no errors.
    #[inline]
    fn error(&mut self, effect: Effect, exit: &Outcome, fragment: &mut Fragment) -> NameId {
        let is_error = (-MAX_ERROR_NUMBER..0).contains(&(exit.result as i32)) && matches!(exit.result >> 32, -1 | 0);
        match exit.result {
            _ if exit.error != NameId::default() => exit.error,
            0..=MAX_BYTES => NameId::default(),
            result if is_error || effect.moves_bytes() || effect == Effect::Sync => {
                let number = (result as i32).unsigned_abs().min(4096).into();
                *self.errors.entry(number).or_insert_with(|| fragment.names.intern(&error_name(number)))
            }
            _ => NameId::default(),
        }
    }

    fn apply(&mut self, thread: ThreadId, open: &OpenCall, exit: &Outcome, fragment: &mut Fragment) {
        let (effect, text) = (open.call.effect, open.arguments.text);
        let is_pending = exit.result == -EINPROGRESS || &fragment.names[exit.error] == "EINPROGRESS";
        if !((0..=MAX_BYTES).contains(&exit.result) || (effect == Effect::Connect && is_pending)) {
            return;
        }
        match effect {
            Effect::Clone if exit.result > 0 && !self.states_forks => {
                let child = self.cloned(exit.result, open, fragment);
                if open.child != Some(child) {
                    self.inherit(thread, child, open.arguments.flags.unwrap_or(0));
                }
                self.threads[child].name = self.threads[child].name.or(self.threads[thread].name);
                self.place_in_process(thread, child, open.arguments.flags);
                if let Some(flags) = open.arguments.flags {
                    self.threads.adopt(thread, child, open.start, flags & CLONE_THREAD != 0);
                }
            }
            Effect::Open | Effect::Stat => self.note_lookup(thread, open, &fragment.names),
            Effect::Exec | Effect::Rename if text != NameId::default() => {
                let path = &fragment.names[text];
                let name = if effect == Effect::Exec { path.rsplit('/').next().unwrap_or(path) } else { path };
                let name = name.bytes().take(MAX_NAME_BYTES).collect::<Vec<_>>();
                self.threads.name(thread, &name, fragment);
            }
            _ => {}
        }
        if effect == Effect::Exec {
            self.threads[thread].leader = Some(thread);
            let line = open.arguments.command_line;
            self.threads[thread].command = if line == NameId::default() { text } else { line };
        }
        if !self.is_nameless && effect != Effect::Stat {
            let table = self.table(thread);
            self.descriptors.apply(table, effect, &open.arguments, exit, &mut fragment.names);
        }
    }

    /// The thread whose id a clone returned. That thread may have run, and even exited, before the clone returned.
    fn cloned(&mut self, tid: i64, clone: &OpenCall, fragment: &mut Fragment) -> ThreadId {
        let mut child = self.threads.with_tid(tid, fragment);
        let known = &self.threads[child];
        let is_another = known.is_cloned || known.exit.is_some_and(|exit| exit <= clone.start);
        if self.clones_show_reuse && child < clone.first_new_thread && is_another {
            child = self.threads.create(tid, fragment);
        }
        self.threads[child].is_cloned = true;
        child
    }

    fn place_in_process(&mut self, parent: ThreadId, child: ThreadId, flags: Option<u64>) {
        let leader =
            flags.and_then(|flags| if flags & CLONE_THREAD == 0 { Some(child) } else { self.threads[parent].leader });
        self.threads[child].leader = self.threads[child].leader.or(leader);
    }

    fn inherit(&mut self, parent: ThreadId, child: ThreadId, flags: u64) {
        let table = self.table(parent);
        self.threads[child].table =
            Some(if flags & CLONE_FILES != 0 { table } else { self.descriptors.new_table(Some(table)) });
    }

    /// A child may run before its parent's call returns, so a new thread is taken for the child of one that waits.
    pub fn guess_parent(&mut self, child: ThreadId) {
        let waits = |&parent: &ThreadId| self.threads[parent].open.is_some_and(|open| open.child.is_none());
        let Some(parent) = self.cloning.iter().copied().find(waits) else { return };
        let Some(open) = &mut self.threads[parent].open else { return };
        open.child = Some(child);
        let (flags, start) = (open.arguments.flags.unwrap_or(0), open.start);
        self.threads.adopt(parent, child, start, flags & CLONE_THREAD != 0);
        self.inherit(parent, child, flags);
    }

    /// `clone3` hides its flags, and then a child in its parent's process is taken to share its descriptors.
    pub fn fork(&mut self, parent: ThreadId, child: ThreadId, time: Nanos, is_thread: bool) {
        self.threads.adopt(parent, child, time, is_thread);
        self.states_forks = true;
        let open = self.threads[parent].open.filter(|open| open.call.effect == Effect::Clone);
        let flags = open.and_then(|open| open.arguments.flags);
        self.inherit(parent, child, flags.unwrap_or(if is_thread { CLONE_FILES } else { 0 }));
    }

    /// A thread that calls `execve` goes on under the id of its process.
    pub fn supersede(&mut self, leader: ThreadId, caller: ThreadId) {
        self.abandon(leader);
        self.threads[leader].exit = None;
        self.threads[leader].open = self.take_open(caller);
    }

    pub fn finish(mut self, fragment: &mut Fragment) {
        self.finish_lives(fragment);
        find_locks(&mut self.log, &self.counters);
        self.threads.finish(fragment);
        if !self.is_nameless {
            self.log.files = self.descriptors.into_files(&mut fragment.names);
        }
        fragment.source.has_unique_thread_ids = true;
        fragment.io.push(IoLog { source: fragment.source_id, ..self.log });
    }
}
