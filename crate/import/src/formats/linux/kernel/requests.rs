//! Pairs each request to a server with its answer. One poll may wait for many answers, and one answer may take many polls.

use rustc_hash::{FxHashMap, FxHashSet};
use tracedrop_trace::{CallCase, CallKind, IoLog, Nanos, NotableCall, Peer, ServerAnswer, TimeRange};

use super::TableId;

#[derive(Default)]
pub struct Requests {
    /// When the last request on each connection was sent, and how many notable calls came before, until its answer is read.
    sent: FxHashMap<(usize, i32), (Nanos, usize)>,
    /// The descriptors that have connected, and have had no answer since.
    fresh: FxHashSet<(usize, i32)>,
    /// The end of the latest poll, if that poll waited. An answer that is found without a wait came at an unknown time.
    last_wait: Option<Nanos>,
    /// The sum of the calls so far, which is the clock of a log without times.
    elapsed: Nanos,
}

/// What a call means for the requests that are open.
pub enum Turn {
    /// The call reads an answer. This is the first notable call since the request.
    Answer(usize),
    /// The call sends more on a connection that has not answered.
    SendsOn,
}

impl Requests {
    pub fn is_any_open(&self) -> bool {
        !self.sent.is_empty()
    }

    /// Takes a call that has returned, with its descriptor.
    pub fn add(
        &mut self,
        call: &CallCase,
        (table, descriptor): (TableId, Option<i32>),
        range: TimeRange,
        result: i64,
        is_stream: bool,
        log: &mut IoLog,
    ) -> Option<Turn> {
        self.elapsed = (self.elapsed + range.length()).min(Nanos::LIMIT);
        let end = if log.has_times { range.end } else { self.elapsed };
        let wait = (range.length() >= NotableCall::MIN_DURATION).then_some(end);
        if call.kind == CallKind::Poll {
            self.last_wait = wait;
        }
        if call.kind == CallKind::Connect {
            self.fresh.insert((table.0, descriptor?));
        }
        let is_with_server = matches!(call.peer, Peer::Server | Peer::AwaitedServer) && result > 0;
        let connection = (table.0, descriptor.filter(|_| is_with_server)?);
        if call.kind == CallKind::Write {
            return self.sent.insert(connection, (end, log.notable.len())).map(|_| Turn::SendsOn);
        }
        let (sent, row) = (call.kind == CallKind::Read).then(|| self.sent.remove(&connection))??;
        let delay = wait.or(self.last_wait).filter(|&it| it > sent).map(|it| it.min(end) - sent);
        let is_first = self.fresh.remove(&connection) && is_stream;
        log.answers.push(ServerAnswer {
            time: range.start,
            delay,
            until_read: end - sent,
            server: call.target,
            is_first,
        });
        Some(Turn::Answer(row))
    }
}
