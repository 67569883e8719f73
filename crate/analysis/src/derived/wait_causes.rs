//! What a system call waits for, as far as the call itself tells.

use tracedrop_trace::{
    CallCase, CallEnding, CallKind, FileKind, IoLog, Nanos, NotableCall, Peer, SpanId, TimeRange, Trace,
    for_each_in_batches,
};

use super::CallSum;
use super::call_totals::file_kind;

/// A poll or a sleep that ends sooner is a step of a busy loop.
const MIN_SLEEP: Nanos = Nanos(500_000);
/// A quicker write to a server is the kernel's work, and no wait for that server.
const MIN_BLOCKED_SEND: Nanos = Nanos(1_000_000);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cause {
    /// The program's own code, and calls that do not wait.
    Running,
    Child,
    Timeout,
    Peer,
    Retry,
    Sleep,
    /// A wait whose timeout expires, though no answer is due.
    Timer,
    Lock,
    Sync,
    /// A call that is slow in itself, as on a slow disk.
    SlowCall,
    /// The other end of a pipe or of a socket, which the trace does not show.
    Stream,
    Clients,
    Unexplained,
}

/// A call that has waited.
#[derive(Clone, Copy)]
pub struct Wait {
    pub call: NotableCall,
    pub cause: Cause,
    /// The case that describes the wait. For a retry, this is the case of the failure.
    pub case: u32,
    /// Its position among the waits of its thread.
    pub position: u32,
}

impl Cause {
    pub fn name(self) -> &'static str {
        match self {
            Cause::Running => "Running",
            Cause::Child => "Child process",
            Cause::Timeout => "Timeout",
            Cause::Peer => "Server",
            Cause::Retry => "Sleep before a retry",
            Cause::Sleep => "Sleep",
            Cause::Timer => "Timed wait",
            Cause::Lock => "Lock",
            Cause::Sync => "Sync",
            Cause::SlowCall => "In the kernel",
            Cause::Stream => "Pipe or socket",
            Cause::Clients => "Waiting for clients",
            Cause::Unexplained => "Other wait",
        }
    }

    /// Whether a thread may wait like this merely because other threads do the work.
    pub fn is_aimless(self) -> bool {
        matches!(self, Cause::Sleep | Cause::Timer | Cause::Clients | Cause::Unexplained)
    }

    /// Whether the wait costs time on whichever thread it is.
    pub fn is_definite(self) -> bool {
        matches!(self, Cause::Timeout | Cause::Peer | Cause::Retry | Cause::Lock | Cause::Sync | Cause::SlowCall)
    }

    pub fn is_work(self) -> bool {
        matches!(self, Cause::Running | Cause::Child | Cause::SlowCall)
    }

    fn of(trace: &Trace, log: &IoLog, case: &CallCase, sum: &CallSum) -> Cause {
        use CallKind::*;
        let (file, target) = (file_kind(log, case), &trace.names[sum.target]);
        let has_expired = case.ending == CallEnding::NotReady;
        let is_terminal = target.starts_with("/dev/pts") || target.starts_with("/dev/tty");
        match (case.kind, case.peer) {
            _ if case.ending == CallEnding::Futile || &trace.names[sum.call] == "sched_yield" => Cause::Running,
            (Sync, _) => Cause::Sync,
            (Sleep, _) => Cause::Sleep,
            (Child, _) if has_expired => Cause::Running,
            (Child, _) => Cause::Child,
            (Lock, _) if has_expired => Cause::Running,
            (Lock, _) => Cause::Lock,
            (Other, _) => Cause::SlowCall,
            // Without durations, the time until the next line is more likely the program's own.
            (Write, _) if !log.has_durations => Cause::Running,
            (Read | Accept, _) if !log.has_durations && has_expired => Cause::Running,
            (Read, Peer::Unknown | Peer::Server)
                if !log.has_durations && file != Some(FileKind::Pipe) && case.ending == CallEnding::Returned =>
            {
                Cause::Running
            }
            (_, Peer::AwaitedServer) if has_expired => Cause::Timeout,
            (_, Peer::AwaitedServer) => Cause::Peer,
            (_, Peer::Server) if case.ending == CallEnding::Returned => Cause::Peer,
            (Accept, _) | (Read | Poll, Peer::Client) => Cause::Clients,
            (Read | Write, _) if file == Some(FileKind::File) && !is_terminal => Cause::SlowCall,
            (Poll | Futex | Signal, _) if case.is_in_server => Cause::Clients,
            _ if has_expired => Cause::Timer,
            (Read | Write | Poll, _) if matches!(file, Some(FileKind::Pipe | FileKind::Socket)) => Cause::Stream,
            (Write, _) => Cause::SlowCall,
            _ => Cause::Unexplained,
        }
    }
}

/// The waits of each track, in order.
pub fn waits_by_thread(trace: &Trace, log: &IoLog, range: TimeRange) -> Vec<Vec<Wait>> {
    // For each case, its cause and whether a program may try such a call again.
    let mut verdicts = Vec::with_capacity(log.cases.len());
    for_each_in_batches(&log.cases, |case| {
        let sum = CallSum::new(trace, log, case);
        let can_be_retried = sum.is_real_failure(trace) || (sum.is_failure && sum.kind == CallKind::Lock);
        verdicts.push((Cause::of(trace, log, case, &sum), can_be_retried));
    });
    let mut threads = vec![Vec::<Wait>::new(); trace.tracks.len()];
    // By track: the last failure since the thread's last pause, and that pause with the failure before it.
    let mut history = vec![(None::<u32>, None::<(usize, u32)>); trace.tracks.len()];
    log.notable.iter().for_each(|&call| {
        let (case, length) = (&log.cases[call.case as usize], call.range.length());
        let ((cause, can_be_retried), thread) = (verdicts[call.case as usize], case.thread.index());
        let (waits, (failure, last_pause)) = (&mut threads[thread], &mut history[thread]);
        if can_be_retried {
            *failure = Some(call.case);
        }
        let mut wait = Wait { call, cause, case: call.case, position: waits.len() as u32 };
        let is_for_waker = matches!(cause, Cause::Child | Cause::Stream | Cause::Unexplained) && call.waker.is_some();
        if log.has_whole_seconds && is_for_waker {
            // The waker's calls may have been placed after the end of this wait.
            let rows = trace.track(case.thread).spans.clone();
            let next = trace.spans.first_from(rows.clone(), call.range.end);
            wait.call.range.end =
                if next < rows.end { trace.spans.get(SpanId::new(next)).start } else { range.end.max(call.range.end) };
        }
        let is_pause = matches!(wait.cause, Cause::Sleep | Cause::Timer);
        let least = match wait.cause {
            Cause::Sleep | Cause::Timer | Cause::Timeout => MIN_SLEEP,
            Cause::Peer if case.kind == CallKind::Write => MIN_BLOCKED_SEND,
            _ => NotableCall::MIN_DURATION,
        };
        if length < least || wait.cause == Cause::Running || (log.has_times && range.clip(call.range).is_none()) {
            return;
        }
        if is_pause {
            let failure = failure.take();
            let what = |case: u32| {
                let CallSum { error, target, .. } = CallSum::new(trace, log, &log.cases[case as usize]);
                (error, target)
            };
            if let Some((case, (earlier, _))) =
                failure.zip(*last_pause).filter(|(now, last)| what(*now) == what(last.1))
            {
                (wait.cause, wait.case) = (Cause::Retry, case);
                (waits[earlier].cause, waits[earlier].case) = (Cause::Retry, case);
            }
            *last_pause = failure.map(|case| (waits.len(), case));
        }
        waits.push(wait);
    });
    threads
}
