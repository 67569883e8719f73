//! The system calls of the range that failed, waited or synced, summed by thread, call, target and outcome.

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tracedrop_trace::{
    CallCase, CallEnding, CallKind, FileKind, IoLog, NameId, Nanos, Order, TimeRange, Trace, TrackId,
};

use crate::Context;

const MAX_SLOW_CALLS: usize = 20;
/// A path that one thread looks up less often is not listed.
const MIN_LISTED_LOOKUPS: u64 = 20;

#[derive(Default)]
pub struct CallTotals {
    pub sums: Vec<CallSum>,
    /// The number of calls of any kind, by track.
    pub by_thread: Vec<u64>,
    pub calls: u64,
    pub failed: u64,
    /// The paths that one thread looks up many times, the commonest first.
    pub repeats: Vec<Repeat>,
    /// Each call's duration, log and row; the slowest first.
    pub slowest: Vec<(Nanos, usize, usize)>,
}

/// Calls that have a [`CallCase`] in common.
#[derive(Clone, Copy)]
pub struct CallSum {
    pub thread: TrackId,
    pub call: NameId,
    pub kind: CallKind,
    pub ending: CallEnding,
    pub error: NameId,
    pub is_failure: bool,
    /// The path, the peer or the descriptor's name. May be empty.
    pub target: NameId,
    pub count: u64,
    pub time: i128,
    pub longest: Nanos,
}

pub struct CallGroup<'a> {
    /// The member with the most time, or else with the most calls.
    pub top: &'a CallSum,
    pub members: Vec<&'a CallSum>,
    pub count: u64,
    pub time: i128,
    pub longest: Nanos,
}

#[derive(Clone, Copy, Default)]
pub struct Repeat {
    pub thread: TrackId,
    pub path: NameId,
    pub opens: u64,
    pub stats: u64,
}

/// Merges the sums that have the same key. The group with the most time comes first.
pub fn groups<'a>(
    sums: impl Iterator<Item = &'a CallSum>,
    key: fn(&CallSum) -> (NameId, NameId, TrackId),
) -> Vec<CallGroup<'a>> {
    let mut sums: Vec<_> = sums.collect();
    sums.order_by_key(|sum| key(sum));
    let mut groups: Vec<_> = sums.chunk_by(|a, b| key(a) == key(b)).filter_map(CallGroup::new).collect();
    groups.order_by_key(|group| Reverse((group.time, group.count)));
    groups
}

impl<'a> CallGroup<'a> {
    pub fn new(members: &[&'a CallSum]) -> Option<CallGroup<'a>> {
        Some(CallGroup {
            top: members.iter().max_by_key(|sum| (sum.time, sum.count))?,
            count: members.iter().map(|sum| sum.count).sum(),
            time: members.iter().map(|sum| sum.time).sum(),
            longest: members.iter().map(|sum| sum.longest).max()?,
            members: members.to_vec(),
        })
    }
}

impl CallSum {
    /// A sum of no calls yet.
    pub fn new(trace: &Trace, log: &IoLog, case: &CallCase) -> CallSum {
        let file = case.file.and_then(|file| log.files.get(file.index())).map(|file| file.name);
        let (call, error) = (trace.labels[case.label].name, &trace.names[case.error]);
        // A call that is in progress or will be restarted has not failed, and neither has a futex whose time is up.
        let is_failure =
            !(matches!(error, "" | "EINPROGRESS") || error.starts_with("ERESTART") || &trace.names[call] == "futex");
        CallSum {
            thread: case.thread,
            call,
            kind: case.kind,
            ending: case.ending,
            error: case.error,
            is_failure,
            target: file.filter(|_| case.target == NameId::default()).unwrap_or(case.target),
            count: 0,
            time: 0,
            longest: Nanos::ZERO,
        }
    }

    pub fn add(&mut self, time: Nanos) {
        (self.count, self.time, self.longest) =
            (self.count + 1, self.time + i128::from(time.0), self.longest.max(time));
    }

    /// Whether the error is more than the answer to a question such as "is this a terminal?" or "is this a link?".
    pub fn is_real_failure(&self, trace: &Trace) -> bool {
        let error = &trace.names[self.error];
        self.is_failure
            && !matches!(error, "EAGAIN" | "EINTR" | "ENOTTY" | "ESPIPE" | "ECHILD" | "ENODATA")
            && !(error == "EINVAL" && trace.names[self.call].starts_with("readlink"))
    }
}

/// What a case's descriptor stood for, if the trace says.
pub fn file_kind(log: &IoLog, case: &CallCase) -> Option<FileKind> {
    Some(log.files.get(case.file?.index())?.kind)
}

/// Whether the log has a call whose name starts with one of these.
pub fn has_call(trace: &Trace, starts: &[&str]) -> bool {
    trace.labels.all().iter().any(|label| starts.iter().any(|start| trace.names[label.name].starts_with(start)))
}

/// Whether strace has left out the futex calls. A program that starts threads through its C library always makes some.
pub fn lacks_futexes(trace: &Trace, log: &IoLog) -> bool {
    log.is_of_one_program
        && !has_call(trace, &["futex"])
        && has_call(trace, &["set_robust_list"])
        && log.lives.iter().any(|life| life.process != life.thread && life.calls > 0)
}

impl CallTotals {
    pub fn of(context: Context<'_>) -> Arc<CallTotals> {
        context.cached(|cache| &cache.call_totals, || CallTotals::compute(context))
    }

    pub fn syncs(&self) -> impl Iterator<Item = &CallSum> {
        self.sums.iter().filter(|sum| sum.kind == CallKind::Sync && sum.ending != CallEnding::Unfinished)
    }

    fn compute(context: Context<'_>) -> CallTotals {
        let trace = context.trace;
        let mut totals = CallTotals { by_thread: vec![0; trace.tracks.len()], ..CallTotals::default() };
        for (number, log) in trace.io.iter().enumerate() {
            let inside = |range: TimeRange| if log.has_times { context.range.clip(range) } else { Some(range) };
            let (first, mut least) = (totals.sums.len(), Nanos::ZERO);
            totals.sums.extend(log.cases.iter().map(|case| CallSum::new(trace, log, case)));
            log.notable.iter().enumerate().for_each(|(row, call)| {
                let Some(inside) = inside(call.range) else { return };
                totals.sums[first + call.case as usize].add(inside.length());
                if call.range.length() > least {
                    let at = totals.slowest.partition_point(|slow| slow.0 >= call.range.length());
                    totals.slowest.insert(at, (call.range.length(), number, row));
                    totals.slowest.truncate(MAX_SLOW_CALLS);
                    least = totals.slowest.get(MAX_SLOW_CALLS - 1).map_or(least, |slow| slow.0);
                }
            });
            for life in &log.lives {
                let spans = || trace.spans.around(trace.track(life.thread), context.range);
                totals.by_thread[life.thread.index()] = match context.is_whole() || !log.has_times {
                    true => life.calls,
                    false => spans().filter(|(_, span)| inside(span.range()).is_some()).count() as u64,
                };
            }
            totals.repeats.extend(repeats(context, log));
        }
        totals.sums.retain(|sum| sum.count > 0);
        totals.calls = totals.by_thread.iter().sum();
        totals.failed = totals.sums.iter().filter(|sum| sum.is_failure).map(|sum| sum.count).sum();
        totals.repeats.order_by_key(|it| (Reverse(it.opens + it.stats), it.path, it.thread));
        totals
    }
}

fn repeats(context: Context<'_>, log: &IoLog) -> impl Iterator<Item = Repeat> {
    let lookups = || log.lookups.iter().filter(|lookup| !log.has_times || context.range.contains(lookup.time));
    // Most paths are looked up once or twice, and a first count keeps those out of the map.
    let mut counts = vec![0u64; lookups().map(|lookup| lookup.path.index() + 1).max().unwrap_or(0)];
    lookups().for_each(|lookup| counts[lookup.path.index()] += 1);
    let mut repeats = FxHashMap::<(TrackId, NameId), Repeat>::default();
    for it in lookups().filter(|lookup| counts[lookup.path.index()] >= MIN_LISTED_LOOKUPS) {
        let first = Repeat { thread: it.thread, path: it.path, ..Repeat::default() };
        let repeat = repeats.entry((it.thread, it.path)).or_insert(first);
        *(if it.is_open { &mut repeat.opens } else { &mut repeat.stats }) += 1;
    }
    repeats.into_values().filter(|repeat| repeat.opens + repeat.stats >= MIN_LISTED_LOOKUPS)
}
