//! Does Nagle's algorithm hold data back until the other side's delayed acknowledgement comes?

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use tracedrop_report::{Finding, Link, counted};
use tracedrop_trace::{CallEnding, CallKind, FileId, FileKind, IoLog, Nanos, TimeRange, TrackId};

use super::tables::WAITS;
use super::{SECTION, timed_tcp_logs, waits};
use crate::Context;
use crate::wording::{percent, sum, thread_label};

/// Linux delays an acknowledgement by 40 ms, and its timer may be a tick late.
pub const DELAY: Range<Nanos> = Nanos(38_000_000)..Nanos(50_000_000);
/// The thread must be blocked on the socket for this much of the delay, or else it was busy with something else.
const MIN_BLOCKED: Nanos = Nanos(30_000_000);
pub const MIN_STALLS: u64 = 10;

pub const ADVICE: [&str; 2] = [
    "Send each message with one write, as through a buffer or with writev, or set TCP_NODELAY on the socket.",
    "Make the other side send each answer with one write, or set TCP_NODELAY on its socket.",
];

/// Who sends a message in two parts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Sender {
    Program,
    Peer,
}

/// The reads that follow a message in two parts.
#[derive(Default)]
struct Reads {
    count: u64,
    /// Those that take as long as the delay, and their time.
    stalls: u64,
    time: i128,
}

fn reads(context: Context<'_>, log: &IoLog) -> FxHashMap<(TrackId, Sender), Reads> {
    // A Unix socket has a path, and a name server is asked over UDP.
    let is_no_tcp = |target: &str| !target.is_empty() && (!target.contains(':') || target.ends_with(":53"));
    let cases = log.cases.iter().filter(|case| is_no_tcp(&context.trace.names[case.target]));
    let others: FxHashSet<_> = cases.filter_map(|case| case.file).collect();
    let mut polls = FxHashMap::<TrackId, Vec<TimeRange>>::default();
    for call in log.notable.iter().filter(|call| call.range.length() >= MIN_BLOCKED) {
        let case = &log.cases[call.case as usize];
        if (case.kind, case.ending) == (CallKind::Poll, CallEnding::Returned) {
            polls.entry(case.thread).or_default().push(call.range);
        }
    }
    let polls_in = |thread, between: TimeRange| {
        let own = polls.get(&thread).map_or(&[][..], Vec::as_slice);
        own.get(own.partition_point(|poll| poll.start < between.start)).is_some_and(|poll| poll.end <= between.end)
    };
    // For each thread and socket: whether its last two calls wrote, and when the last call ended.
    let (mut lasts, mut all) = (FxHashMap::default(), FxHashMap::<_, Reads>::default());
    for call in log.calls.iter().filter(|call| call.bytes > 0 && context.range.contains(call.range.end)) {
        let route = log.routes[call.route as usize];
        let is_socket = |file: &FileId| log.files[file.index()].kind == FileKind::Socket && !others.contains(file);
        let Some(socket) = route.written.or(route.read).filter(is_socket) else { continue };
        let (wrote, end) = lasts.entry((route.thread, socket)).or_insert(([false; 2], call.range.end));
        let (writes, between) = (route.written.is_some(), TimeRange { start: *end, end: call.range.end });
        let sender = match (*wrote, writes) {
            ([true, true], false) if !log.has_no_delay => Some(Sender::Program),
            ([true, false], false) => Some(Sender::Peer),
            _ => None,
        };
        (*wrote, *end) = ([wrote[1], writes], call.range.end);
        let Some(reads) = sender.map(|sender| all.entry((route.thread, sender)).or_default()) else { continue };
        reads.count += 1;
        if DELAY.contains(&between.length()) && (call.range.length() >= MIN_BLOCKED || polls_in(route.thread, between))
        {
            (reads.stalls, reads.time) = (reads.stalls + 1, reads.time + i128::from(between.length().0));
        }
    }
    all
}

pub fn stalls(context: Context<'_>) -> Option<Finding> {
    let all = timed_tcp_logs(context.trace).flat_map(|log| reads(context, log));
    let usual = all.filter(|(_, it)| it.stalls >= MIN_STALLS && 3 * it.stalls >= 2 * it.count);
    let ((thread, sender), Reads { count, stalls, time }) = usual.max_by_key(|(key, reads)| (reads.time, *key))?;
    let habit = match sender {
        Sender::Program => "sends a message in several writes, and then waits for the other side",
        Sender::Peer => "gets the first part of an answer, and then waits for the rest",
    };
    let share = context.share(time);
    let text = format!(
        "{} {habit}. {stalls} of these {} take about {}, which is how long Linux delays an acknowledgement. Nagle's \
         algorithm holds the second part back until that acknowledgement comes. That takes {}, {} of the wall clock.",
        thread_label(context.trace, context.trace.track(thread)),
        counted(count, "wait"),
        sum(time / i128::from(stalls)),
        sum(time),
        percent(share)
    );
    let finding = Finding::new("Messages that are sent in parts stall in TCP.", text, Link::to(SECTION.id, WAITS));
    let finding = finding.warning().advising(ADVICE[sender as usize]).costing(share);
    (share >= waits::MIN_SHARE)
        .then(|| finding.with("count", stalls).with("time", time).with("sender", ["program", "peer"][sender as usize]))
}
