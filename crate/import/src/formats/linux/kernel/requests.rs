//! Pairs each request to a server with its answer. One poll may wait for many answers, and one answer may take many polls.

use rustc_hash::FxHashMap;
use tracedrop_trace::{CallCase, CallKind, IoLog, Nanos, NotableCall, Peer, ServerAnswer, TimeRange};

use super::TableId;

#[derive(Default)]
pub struct Requests {
    /// When the last request on each connection was sent, until its answer is read.
    sent: FxHashMap<(usize, i32), Nanos>,
    /// The end of the latest wait. An answer that is read much later has not kept the program waiting for that long.
    last_wait: Nanos,
    /// The sum of the calls so far, which is the clock of a log without times.
    elapsed: Nanos,
}

impl Requests {
    /// Takes a call that has returned, with its descriptor.
    pub fn add(
        &mut self,
        call: &CallCase,
        (table, descriptor): (TableId, Option<i32>),
        range: TimeRange,
        result: i64,
        log: &mut IoLog,
    ) {
        self.elapsed = (self.elapsed + range.length()).min(Nanos::LIMIT);
        let end = if log.has_times { range.end } else { self.elapsed };
        if matches!(call.kind, CallKind::Poll | CallKind::Read) && range.length() >= NotableCall::MIN_DURATION {
            self.last_wait = self.last_wait.max(end);
        }
        let is_with_server = matches!(call.peer, Peer::Server | Peer::AwaitedServer) && result > 0;
        let Some(connection) = descriptor.filter(|_| is_with_server).map(|it| (table.0, it)) else { return };
        if call.kind == CallKind::Write {
            self.sent.insert(connection, end);
        } else if call.kind == CallKind::Read
            && let Some(sent) = self.sent.remove(&connection)
        {
            let delay = (self.last_wait.min(end) - sent).max(Nanos::ZERO);
            log.answers.push(ServerAnswer { time: range.start, delay, server: call.target });
        }
    }
}
