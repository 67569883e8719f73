//! Says what a poll has waited for, which only the calls after the poll show.

use tracedrop_trace::{CallCase, CallEnding, CallKind, NameId, Peer};

use super::{Recorder, ThreadId};

impl Recorder {
    fn case_of(&self, row: usize) -> CallCase {
        self.log.cases[self.log.notable[row].case as usize]
    }

    fn replace_case(&mut self, thread: ThreadId, row: usize, case: CallCase) {
        self.log.notable[row].case = self.case_number(thread, case);
    }

    /// A poll that expires is only a tick of its loop if the answer then comes without a new request.
    pub(super) fn settle_expired_polls(&mut self, thread: ThreadId, call: &CallCase, has_data: bool) {
        let Some(&(last, _)) = self.threads[thread].expired_polls.last() else { return };
        if self.case_of(last).target != call.target || (call.kind == CallKind::Read && !has_data) {
            return;
        }
        for (row, _) in std::mem::take(&mut self.threads[thread].expired_polls) {
            let poll = self.case_of(row);
            if call.kind == CallKind::Read && poll.target == call.target {
                self.replace_case(thread, row, CallCase { ending: CallEnding::Returned, ..poll });
            }
        }
    }

    /// An event loop has waited for an answer ever since the request, though timers and pushed messages woke it meanwhile.
    /// `asked_at` is the first row after the request.
    pub(super) fn explain_ticks(&mut self, thread: ThreadId, answer: &CallCase, asked_at: usize) {
        while let Some(row) = self.threads[thread].ticks.pop_if(|row| *row >= asked_at) {
            let (poll, CallCase { target, file, .. }) = (self.case_of(row), *answer);
            if poll.ending == CallEnding::NotReady || poll.peer == Peer::Server {
                let case = CallCase { ending: CallEnding::Returned, target, file, peer: Peer::AwaitedServer, ..poll };
                self.replace_case(thread, row, case);
            }
        }
    }

    /// A client that gives up on an answer closes its connection. One that sends on, as with metrics, has only had a timer.
    pub(super) fn excuse_expired_polls(&mut self, thread: ThreadId, write: &CallCase) {
        while let Some(&(row, false)) = self.threads[thread].expired_polls.last() {
            let poll = self.case_of(row);
            let has_expired = poll.ending == CallEnding::NotReady;
            if has_expired && poll.target != write.target {
                break;
            }
            self.threads[thread].expired_polls.pop();
            if has_expired {
                let case = CallCase { target: NameId::default(), file: None, peer: Peer::Unknown, ..poll };
                self.replace_case(thread, row, case);
            }
        }
    }

    /// A poll has waited for the descriptor that its thread reads next.
    pub(super) fn explain_poll(&mut self, thread: ThreadId, read: &CallCase) {
        let Some(row) = self.threads[thread].ready_poll.take() else { return };
        let poll = self.case_of(row);
        // An event loop also reads its own timers and wake-ups, which say nothing about an answer that is due.
        if read.peer != Peer::Unknown || poll.peer == Peer::Unknown {
            let case = CallCase { target: read.target, file: read.file, peer: read.peer, ..poll };
            self.replace_case(thread, row, case);
        }
    }
}
