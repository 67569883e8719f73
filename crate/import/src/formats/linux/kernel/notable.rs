//! Keeps the calls that failed, waited or synced, with what each acted on and who ended its wait.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use tracedrop_trace::{
    CallCase, CallEnding, CallKind, FileKind, Lookup, NameId, Names, Nanos, NotableCall, Peer, TimeRange,
};

use super::recorder::OpenCall;
use super::requests::{Requests, Turn};
use super::{Effect, Outcome, Recorder, ThreadId};

/// A descriptor that becomes ready later than this after another thread's call was made ready from outside.
const MAX_WAKE_UP_DELAY: Nanos = Nanos(20_000_000);

#[derive(Default)]
pub struct Notes {
    /// The last call that could wake a thread, and the last such call of any other thread.
    signals: [Option<(ThreadId, Nanos)>; 2],
    /// The end, the row and the thread of each wait whose waker may be on a line that is yet to come.
    unwoken: BinaryHeap<Reverse<(Nanos, usize, ThreadId)>>,
    requests: Requests,
}

/// A call that is about to be kept.
#[derive(Clone, Copy)]
pub struct Note {
    case: CallCase,
    range: TimeRange,
    waker: Option<ThreadId>,
    names_descriptor: bool,
}

impl Recorder {
    /// Takes any sign of life of a thread. `may_wake` says whether it can end another thread's wait.
    #[inline]
    pub fn note_activity(&mut self, thread: ThreadId, time: Nanos, may_wake: bool) {
        if let Some(note) = self.threads[thread].open_ended.take() {
            self.keep(thread, Note { range: note.range.union(TimeRange::at(time)), ..note });
        }
        self.find_wakers(time);
        if may_wake {
            let [last, other] = self.notes.signals;
            self.notes.signals = [Some((thread, time)), last.filter(|last| last.0 != thread).or(other)];
        }
    }

    /// Settles the waits that ended before `now`.
    #[inline]
    pub(super) fn find_wakers(&mut self, now: Nanos) {
        while let Some(&Reverse((_, row, thread))) = self.notes.unwoken.peek().filter(|next| next.0.0 < now) {
            self.notes.unwoken.pop();
            self.log.notable[row].waker = self.waker(thread, self.log.notable[row]).map(|it| self.threads[it].track);
        }
    }

    fn waker(&self, thread: ThreadId, call: NotableCall) -> Option<ThreadId> {
        let case = &self.log.cases[call.case as usize];
        let is_internal = matches!(case.kind, CallKind::Futex | CallKind::Child);
        let earliest = call.range.start.max(if is_internal { Nanos::ZERO } else { call.range.end - MAX_WAKE_UP_DELAY });
        let signal = self.notes.signals.into_iter().flatten().find(|&(by, time)| by != thread && time >= earliest);
        // Without -f, a pipe or a futex is all that shows of a child.
        let is_pipe = case.file.is_some_and(|file| self.descriptors.kind(file) == FileKind::Pipe);
        let unseen = self.threads[thread].last_child.filter(|&child| self.threads[child].calls == 0);
        let signaller = signal.filter(|_| case.ending != CallEnding::NotReady).map(|(by, _)| by);
        // A launcher such as `timeout` waits for its child by waiting for any signal.
        let is_alive = |&child: &ThreadId| {
            !self.threads[child].is_thread && self.threads[child].exit.is_none_or(|exit| exit >= call.range.end)
        };
        let is_interrupted = case.kind == CallKind::Signal && case.error != NameId::default();
        let awaited = self.threads[thread].last_child.filter(|child| is_interrupted && is_alive(child));
        signaller.or(unseen.filter(|_| is_internal || is_pipe)).or(awaited)
    }

    /// `exit` is `None` for a call that never returns.
    #[inline]
    pub(super) fn note(
        &mut self,
        thread: ThreadId,
        open: &OpenCall,
        range: TimeRange,
        exit: Option<(&Outcome, NameId, &Names)>,
    ) {
        // A kernel's trace often holds only some kinds of calls, so it does not show that a thread does nothing else.
        let is_futile = self.log.is_of_one_program
            && exit.is_some_and(|(outcome, ..)| {
                self.threads[thread].futile_calls.add(open.call, outcome.result, range.length())
            });
        let is_quick =
            exit.is_some_and(|(_, error, _)| error == NameId::default() && range.length() < NotableCall::MIN_DURATION);
        let is_plain = match open.call.kind {
            CallKind::Other => true,
            CallKind::Read | CallKind::Write => {
                open.arguments.files[0].is_some_and(|it| self.descriptors.is_plain(it))
                    || (exit.is_some_and(|(outcome, ..)| !outcome.lacks_duration) && self.is_routine(thread, open))
            }
            _ => false,
        };
        if is_futile || !(is_quick && is_plain) {
            self.note_in_full(thread, open, range, exit, is_futile);
        }
    }

    /// Whether a read or a write neither involves a server nor ends anything that its thread has waited for.
    #[inline]
    fn is_routine(&self, thread: ThreadId, OpenCall { arguments, .. }: &OpenCall) -> bool {
        let thread = &self.threads[thread];
        let holder = |table| self.descriptors.holder(table, arguments.descriptors[0], arguments.files[0]);
        (thread.ready_poll.is_none() && thread.expired_polls.is_empty() && !thread.checks_child)
            && arguments.text == NameId::default()
            && thread.table.and_then(holder).is_some_and(|file| self.descriptors.states[file.index()].is_settled())
    }

    #[inline(never)]
    fn note_in_full(
        &mut self,
        thread: ThreadId,
        open: &OpenCall,
        range: TimeRange,
        exit: Option<(&Outcome, NameId, &Names)>,
        is_futile: bool,
    ) {
        use CallKind::*;
        let (kind, arguments, table) = (open.call.kind, &open.arguments, self.table(thread));
        let (result, error) = exit.map_or((-1, NameId::default()), |(outcome, error, _)| (outcome.result, error));
        let is_not_ready = exit.is_some_and(|(.., names)| matches!(&names[error], "ETIMEDOUT" | "EAGAIN"));
        let ending = match kind {
            _ if exit.is_none() => CallEnding::Unfinished,
            _ if is_futile => CallEnding::Futile,
            Poll | Child if result == 0 => CallEnding::NotReady,
            // A futex fails with EAGAIN if the wait is over before it begins.
            Futex if exit.is_some_and(|(.., names)| &names[error] == "EAGAIN") => CallEnding::Returned,
            _ if is_not_ready => CallEnding::NotReady,
            _ => CallEnding::Returned,
        };
        let mut used = self.descriptors.use_in(table, kind, arguments, result);
        // All connections to one address share a state, so another thread's answer must not pass for this thread's.
        if matches!(used.peer, Peer::Server | Peer::AwaitedServer) {
            let asked = &mut self.threads[thread].asked;
            if kind != Write && *asked == Some(used.target) {
                used.peer = Peer::AwaitedServer;
            }
            if kind == Write || (kind == Read && result >= 0) {
                *asked = (kind == Write).then_some(used.target);
            }
        }
        let case = CallCase {
            thread: self.threads[thread].track,
            label: open.call.label,
            kind: if kind == Write && used.is_synchronous { Sync } else { kind },
            ending,
            error,
            target: used.target,
            file: used.file.filter(|_| !self.is_nameless),
            peer: used.peer,
            is_in_server: self.descriptors.is_listening(table),
        };
        let (connection, requests) = ((table, arguments.descriptors[0]), &mut self.notes.requests);
        let turn = self
            .log
            .is_of_one_program
            .then(|| requests.add(&case, connection, range, result, !used.may_be_one_way, &mut self.log));
        match turn.flatten() {
            Some(Turn::Answer(asked_at)) => self.explain_ticks(thread, &case, asked_at),
            Some(Turn::SendsOn) if !used.may_be_one_way => self.excuse_expired_polls(thread, &case),
            _ => {}
        }
        if matches!(kind, Read | Accept) {
            self.explain_poll(thread, &case);
        }
        if matches!(kind, Read | Write | Connect) {
            self.settle_expired_polls(thread, &case, result > 0);
        }
        let was_checking = std::mem::replace(&mut self.threads[thread].checks_child, kind == Child && result == 0);
        let waker = match kind {
            Child if result > 0 => self.threads.find(result),
            Sleep if was_checking => self.threads[thread].last_child,
            Futex => arguments.joined.filter(|_| ending != CallEnding::NotReady),
            _ => None,
        };
        if let Some(child) = waker.filter(|_| kind == Child) {
            self.threads[child].reaped = Some(range.end);
        }
        let note = Note { case, range, waker, names_descriptor: arguments.descriptors[0].is_some() };
        if exit.is_none_or(|(outcome, ..)| outcome.lacks_duration && kind != Other) {
            self.threads[thread].open_ended = Some(note);
        } else {
            self.keep(thread, note);
        }
    }

    /// Notes a successful open or stat. A path that is relative to a descriptor does not say which file is meant.
    #[inline]
    pub(super) fn note_lookup(&mut self, thread: ThreadId, open: &OpenCall, names: &Names) {
        let (path, is_relative) =
            (open.arguments.text, open.arguments.descriptors[0].is_some_and(|folder| folder >= 0));
        if path != NameId::default() && (!is_relative || names[path].starts_with('/')) {
            let (thread, is_open) = (self.threads[thread].track, open.call.effect == Effect::Open);
            self.log.lookups.push(Lookup { time: open.start, thread, path, is_open });
        }
    }

    fn keep(&mut self, thread: ThreadId, Note { case, range, waker, names_descriptor }: Note) {
        use CallKind::*;
        let has_waited = range.length() >= NotableCall::MIN_DURATION;
        let is_done = case.ending == CallEnding::Returned && case.error == NameId::default();
        let row = self.log.notable.len();
        if case.kind == Poll {
            self.threads[thread].ready_poll = (has_waited && is_done).then_some(row);
            let (has_expired, own) = (case.ending == CallEnding::NotReady, &mut self.threads[thread]);
            if has_waited && has_expired && case.peer == Peer::AwaitedServer {
                own.expired_polls.push((row, names_descriptor));
            }
            if has_waited && !names_descriptor && self.notes.requests.is_any_open() {
                own.ticks.push(row);
            }
        }
        if is_done && !has_waited && !matches!(case.kind, Sleep | Sync) {
            return;
        }
        let is_on_disk = case.file.is_some_and(|file| self.descriptors.kind(file) == FileKind::File);
        let can_be_woken = matches!(case.kind, Read | Write | Poll | Futex | Child | Signal) && !is_on_disk;
        if has_waited && can_be_woken && waker.is_none() && self.log.is_of_one_program {
            self.notes.unwoken.push(Reverse((range.end, row, thread)));
        }
        let (case, waker) = (self.case_number(thread, case), waker.map(|waker| self.threads[waker].track));
        self.log.add_notable(NotableCall { range, case, waker });
    }

    pub(super) fn case_number(&mut self, thread: ThreadId, case: CallCase) -> u32 {
        self.threads[thread].cases.number_in(&mut self.log.cases, case)
    }
}
