//! Does a server wait for one client while other clients wait for the server?

use rustc_hash::{FxHashMap, FxHashSet};
use tracedrop_report::{Finding, Link, counted};
use tracedrop_trace::{CallKind, FileKind, IoLog, Nanos, Peer, TimeRange, TrackId};

use super::tables::WAITS;
use super::{SECTION, timed_tcp_logs, waits};
use crate::Context;
use crate::wording::{percent, sum, thread_label};

pub const MIN_READ: Nanos = Nanos(100_000_000);
/// A client whose data the thread reads this soon after it has served another client was already waiting.
pub const MAX_TURN: Nanos = Nanos(5_000_000);

/// What a thread has done since it last accepted a client.
struct Turn {
    /// When its last call on a socket ended.
    end: Nanos,
    /// The time of its long reads from a client.
    blocked: i64,
}

/// For each thread, the time for which each client blocked it while the next client was waiting.
fn blocked_times(context: Context<'_>, log: &IoLog) -> FxHashMap<TrackId, Vec<i64>> {
    let of_clients = log.cases.iter().filter(|case| (case.kind, case.peer) == (CallKind::Read, Peer::Client));
    let (trace, clients) = (context.trace, of_clients.filter_map(|case| case.file).collect::<FxHashSet<_>>());
    let (mut turns, mut times) = (FxHashMap::<TrackId, Turn>::default(), FxHashMap::<_, Vec<_>>::default());
    if clients.is_empty() {
        return times;
    }
    let accepts = |thread, range: TimeRange| {
        let mut spans = trace.spans.around(trace.track(thread), range);
        spans.any(|(_, span)| {
            range.start <= span.start && span.end() <= range.end && trace.name_of(span.label).starts_with("accept")
        })
    };
    for call in log.calls.iter() {
        let route = log.routes[call.route as usize];
        let socket = route.read.or(route.written).filter(|file| log.files[file.index()].kind == FileKind::Socket);
        let Some((socket, inside)) = socket.zip(context.range.clip(call.range)) else { continue };
        let turn = turns.entry(route.thread).or_insert(Turn { end: inside.end, blocked: 0 });
        if turn.blocked > 0 && accepts(route.thread, TimeRange { start: turn.end.min(inside.start), end: inside.start })
        {
            if route.read.is_some() && inside.end - turn.end <= MAX_TURN {
                times.entry(route.thread).or_default().push(turn.blocked);
            }
            turn.blocked = 0;
        }
        turn.end = inside.end;
        if route.read.is_some() && inside.length() >= MIN_READ && clients.contains(&socket) {
            turn.blocked += inside.length().0;
        }
    }
    times
}

pub fn blocking(context: Context<'_>) -> Option<Finding> {
    let all = timed_tcp_logs(context.trace).flat_map(|log| blocked_times(context, log));
    let (time, thread, count) =
        all.map(|(thread, times)| (times.iter().sum::<i64>(), thread, times.len() as u64)).max()?;
    let share = context.share(time);
    let text = format!(
        "{} blocks while it reads from {}, and each time the next client is already waiting afterwards. That takes {}, {} of the wall clock.",
        thread_label(context.trace, context.trace.track(thread)),
        counted(count, "slow client"),
        sum(time.into()),
        percent(share)
    );
    let finding = Finding::new("A slow client holds the other clients up.", text, Link::to(SECTION.id, WAITS));
    (share >= waits::MIN_SHARE).then(|| finding.warning().costing(share).with("count", count).with("time", time))
}
