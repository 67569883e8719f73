//! What holds the wall clock of a traced program.
//!
//! Each moment goes to what the first thread does then. If that thread waits for another thread or for a child, the
//! moment goes to what the other does. So an idle background thread gets nothing, however long it waits.

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tracedrop_trace::{NameId, Order, Ordered, ThreadLife, TimeRange, Trace, TrackId};

use super::wait_causes::Wait;
use super::wait_chains::{Stretch, Walk};
use super::{CallSum, Cause};
use crate::Context;

#[derive(Default)]
pub struct WallClock {
    /// The longest comes first.
    pub parts: Vec<Part>,
    /// The time that shares are of: the range, or the sum of the parts if the log has no times or several runs.
    pub total: i128,
    /// The position of the log. Of several logs, the one with the most calls is followed.
    pub log: usize,
    pub main: Option<ThreadLife>,
}

/// The time that goes to one cause, call, target and command line.
#[derive(Clone, Copy)]
pub struct Part {
    pub cause: Cause,
    /// `None` for the time between waits.
    pub calls: Option<CallSum>,
    /// The thread with the most time in this part.
    pub thread: TrackId,
    /// That thread's time in one run.
    thread_time: i128,
    /// Empty if it is not known, as for a child that the tracer did not follow.
    pub command: NameId,
    pub time: i128,
    pub count: u64,
}

impl Part {
    pub fn call(&self) -> NameId {
        self.calls.map_or(NameId::default(), |calls| calls.call)
    }

    pub fn target(&self) -> NameId {
        self.calls.map_or(NameId::default(), |calls| calls.target)
    }
}

impl WallClock {
    pub fn of(context: Context<'_>) -> Arc<WallClock> {
        context.cached(|cache| &cache.wall_clock, || WallClock::compute(context).unwrap_or_default())
    }

    pub fn share(&self, time: i128) -> f64 {
        time as f64 / self.total.max(1) as f64
    }

    pub fn time_of(&self, is_wanted: fn(Cause) -> bool) -> i128 {
        self.parts.iter().filter(|part| is_wanted(part.cause)).map(|part| part.time).sum()
    }

    fn compute(context: Context<'_>) -> Option<WallClock> {
        let trace = context.trace;
        let logs = trace.io.iter().enumerate().filter(|(_, log)| log.main_thread.is_some());
        let (number, log) = logs.max_by_key(|(_, log)| log.lives.iter().map(|life| life.calls).sum::<u64>())?;
        let main = *log.main_life()?;
        // Another log may cover other times.
        let own = log
            .lives
            .iter()
            .map(|life| life.range)
            .reduce(TimeRange::union)
            .filter(|_| trace.io.len() > 1 && log.has_times);
        let walk = Walk::new(trace, log, own.and_then(|own| context.range.clip(own)).unwrap_or(context.range));

        // A log may hold several runs, and nothing holds the clock between them.
        let is_later_run =
            |life: &&ThreadLife| life.parent.is_none() && life.calls > 0 && life.range.start > main.range.end;
        let runs: Vec<_> = [&main].into_iter().chain(log.lives.iter().filter(is_later_run)).collect();

        let (parts, whole) = match (log.has_times, runs.len()) {
            (true, 2..) => (parts_of_runs(trace, &walk, &runs), None),
            (has_times, _) => {
                (merged(parts_of_run(trace, &walk, &main, walk.range)), has_times.then(|| walk.range.length().0.into()))
            }
        };
        let total = whole.unwrap_or_else(|| parts.iter().map(|part| part.time).sum());
        Some(WallClock { parts, total, log: number, main: Some(main) })
    }
}

/// What holds the clock in runs that follow each other.
fn parts_of_runs(trace: &Trace, walk: &Walk<'_>, runs: &[&ThreadLife]) -> Vec<Part> {
    let (mut parts, mut rest, mut merged_count) = (Vec::new(), walk.range, 0);
    for run in runs {
        let Some(range) = rest.clip(run.range) else { continue };
        rest.start = range.end;
        parts.extend(parts_of_run(trace, walk, run, range));
        // Each run has threads of its own, so unmerged parts would grow with the log.
        if parts.len() > 2 * merged_count {
            parts = merged(parts);
            merged_count = parts.len();
        }
    }
    merged(parts)
}

/// What holds the clock in the run that a thread starts, with separate parts per thread.
fn parts_of_run(trace: &Trace, walk: &Walk<'_>, run: &ThreadLife, range: TimeRange) -> Vec<Part> {
    let log = walk.log;
    // Each part comes with the range of its last call, because one call may give several stretches.
    let mut parts = FxHashMap::<_, (Part, Option<TimeRange>)>::default();
    let mut add = |Stretch { range, thread, wait }| {
        let command = walk.lives[thread.index()].map_or(NameId::default(), |life| life.command);
        let (cause, command) = match wait {
            Some(Wait { cause: Cause::Child, call, .. }) => {
                let child = call.waker.and_then(|child| walk.lives[child.index()]).filter(|child| child.calls > 0);
                (Cause::Child, child.map_or(NameId::default(), |child| child.command))
            }
            Some(wait) => (wait.cause, command),
            None => (if command == run.command { Cause::Running } else { Cause::Child }, command),
        };
        let case = wait.map(|wait| wait.case);
        let (part, last) = parts.entry((cause, thread, case, command)).or_insert_with(|| {
            let calls = case.map(|case| CallSum::new(trace, log, &log.cases[case as usize]));
            (Part { cause, calls, thread, thread_time: 0, command, time: 0, count: 0 }, None)
        });
        let call = wait.map(|wait| wait.call.range);
        part.time += i128::from(range.length().0);
        part.count += u64::from(call.is_some() && (call != *last || !log.has_times));
        *last = call;
    };
    if log.has_times {
        walk.follow(run.thread, range, &mut Vec::new(), &mut add);
    } else {
        walk.list_untimed(run.thread, &mut add);
    }
    parts.into_values().map(|(part, _)| Part { thread_time: part.time, ..part }).collect()
}

/// Joins the parts that differ only in their thread.
fn merged(mut parts: Vec<Part>) -> Vec<Part> {
    let key = |part: &Part| (part.cause, part.call(), part.target(), part.command);
    parts.order_by_key(|part| (key(part), Reverse(part.thread_time), part.thread, part.count));
    let join = |alike: &[Part]| Part {
        time: alike.iter().map(|part| part.time).sum(),
        count: alike.iter().map(|part| part.count).sum(),
        ..alike[0]
    };
    parts.chunk_by(|a, b| key(a) == key(b)).map(join).ordered_by_key(|part| Reverse(part.time)).collect()
}
