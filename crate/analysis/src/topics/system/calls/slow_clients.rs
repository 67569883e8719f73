//! Does a server wait for one client while other clients wait for the server?

use rustc_hash::{FxHashMap, FxHashSet};
use tracedrop_report::{Finding, Link, counted};
use tracedrop_trace::{CallKind, FileId, FileKind, IoLog, Nanos, Peer, TrackId};

use super::tables::WAITS;
use super::{SECTION, waits};
use crate::Context;
use crate::wording::{percent, sum, thread_label};

pub const MIN_READ: Nanos = Nanos(100_000_000);
/// A client whose data the thread reads this soon after it has served another client was already waiting.
pub const MAX_TURN: Nanos = Nanos(5_000_000);

/// The client that a thread serves.
struct Turn {
    socket: FileId,
    /// When the thread's last call on the socket ended.
    end: Nanos,
    /// The time of the long reads from the socket.
    blocked: i64,
}

/// For each thread, the time for which each client blocked it while the next client was waiting.
fn blocked_times(context: Context<'_>, log: &IoLog) -> FxHashMap<TrackId, Vec<i64>> {
    let of_clients = log.cases.iter().filter(|case| (case.kind, case.peer) == (CallKind::Read, Peer::Client));
    let clients: FxHashSet<_> = of_clients.filter_map(|case| case.file).collect();
    // A thread also turns to the connections that it has opened itself, such as that to a database.
    let of_servers = log.cases.iter().filter(|case| matches!(case.peer, Peer::Server | Peer::AwaitedServer));
    let servers: FxHashSet<_> = of_servers.filter_map(|case| case.file).collect();
    let (mut turns, mut times) = (FxHashMap::<TrackId, Turn>::default(), FxHashMap::<_, Vec<_>>::default());
    for call in log.calls.iter().take_while(|_| !clients.is_empty()) {
        let route = log.routes[call.route as usize];
        let is_socket = |file: &FileId| log.files[file.index()].kind == FileKind::Socket && !servers.contains(file);
        let Some((socket, inside)) = route.read.or(route.written).filter(is_socket).zip(context.range.clip(call.range))
        else {
            continue;
        };
        let turn = turns.entry(route.thread).or_insert(Turn { socket, end: inside.end, blocked: 0 });
        if turn.socket != socket {
            // A server speaks second, so a socket that the thread first writes to is no new client.
            if route.read.is_none() {
                continue;
            }
            if turn.blocked > 0 && inside.start - turn.end <= MAX_TURN {
                times.entry(route.thread).or_default().push(turn.blocked);
            }
            (turn.socket, turn.blocked) = (socket, 0);
        }
        turn.end = inside.end;
        if route.read.is_some() && inside.length() >= MIN_READ && clients.contains(&socket) {
            turn.blocked += inside.length().0;
        }
    }
    times
}

pub fn blocking(context: Context<'_>) -> Option<Finding> {
    let logs = context.trace.io.iter().filter(|log| log.has_tcp && log.has_times && log.has_durations);
    let all = logs.flat_map(|log| blocked_times(context, log));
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
