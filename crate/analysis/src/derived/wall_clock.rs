//! What holds the wall clock of a traced program.
//!
//! Each moment goes to what the first thread does then. If that thread waits for another thread or for a child, the
//! moment goes to what the other does. So an idle background thread gets nothing, however long it waits.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tracedrop_trace::{
    CallEnding, CallKind, FileKind, IoLog, NameId, Nanos, Order, Ordered, ThreadLife, TimeRange, TrackId,
};

use super::call_totals::file_kind;
use super::wait_causes::{Wait, waits_by_thread};
use super::{CallSum, Cause};
use crate::Context;

/// A longer chain of threads that wait for each other is not followed.
const MAX_DEPTH: usize = 24;

#[derive(Default)]
pub struct WallClock {
    /// The longest comes first.
    pub parts: Vec<Part>,
    /// The time that shares are of: the range, or the sum of the parts if the log has no times.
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
    /// Empty if it is not known, as for a child that the tracer did not follow.
    pub command: NameId,
    pub time: i128,
    pub count: u64,
}

/// A stretch of one thread. Without a wait, the thread runs.
#[derive(Clone, Copy)]
struct Stretch {
    range: TimeRange,
    thread: TrackId,
    wait: Option<Wait>,
}

struct Walk<'a> {
    log: &'a IoLog,
    range: TimeRange,
    lives: Vec<Option<&'a ThreadLife>>,
    waits: Vec<Vec<Wait>>,
    /// Stretches without overlap in which some thread runs, waits for something definite, or waits for clients.
    covers: OnceCell<[Vec<Stretch>; 3]>,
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
        let mut lives = vec![None; trace.tracks.len()];
        log.lives.iter().for_each(|life| lives[life.thread.index()] = Some(life));
        let main = *lives[log.main_thread?.index()]?;
        let sums: Vec<_> = log.cases.iter().map(|case| CallSum::new(trace, log, case)).collect();
        let waits = waits_by_thread(trace, log, &sums, context.range);
        let walk = Walk { log, range: context.range, lives, waits, covers: OnceCell::new() };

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
                None => (if command == main.command { Cause::Running } else { Cause::Child }, command),
            };
            let case = wait.map(|wait| wait.case);
            let first = Part { cause, calls: case.map(|case| sums[case as usize]), thread, command, time: 0, count: 0 };
            let (part, last) = parts.entry((cause, thread, case, command)).or_insert((first, None));
            let call = wait.map(|wait| wait.call.range);
            part.time += i128::from(range.length().0);
            part.count += u64::from(call.is_some() && (call != *last || !log.has_times));
            *last = call;
        };
        if log.has_times {
            walk.follow(main.thread, context.range, &mut Vec::new(), &mut add);
        } else {
            for &wait in &walk.waits[main.thread.index()] {
                add(Stretch { range: wait.call.range, thread: main.thread, wait: Some(wait) });
            }
        }
        let parts = merged(parts.into_values().map(|(part, _)| part).collect());
        let total = if log.has_times { context.range.length().0.into() } else { parts.iter().map(|it| it.time).sum() };
        Some(WallClock { parts, total, log: number, main: Some(main) })
    }
}

/// Joins the parts that differ only in their thread.
fn merged(mut parts: Vec<Part>) -> Vec<Part> {
    let key = |part: &Part| (part.cause, part.call(), part.target(), part.command);
    parts.order_by_key(|part| (key(part), Reverse(part.time), part.thread, part.count));
    let join = |alike: &[Part]| Part {
        time: alike.iter().map(|part| part.time).sum(),
        count: alike.iter().map(|part| part.count).sum(),
        ..alike[0]
    };
    parts.chunk_by(|a, b| key(a) == key(b)).map(join).ordered_by_key(|part| Reverse(part.time)).collect()
}

/// Splits `range` among some stretches, which are in order. The rest comes without a stretch.
fn split(
    range: TimeRange,
    stretches: &mut dyn Iterator<Item = Stretch>,
    visit: &mut dyn FnMut(TimeRange, Option<Stretch>),
) {
    let mut start = range.start;
    for stretch in stretches.take_while(|stretch| stretch.range.start < range.end) {
        let inside = TimeRange { start: stretch.range.start.max(start), end: stretch.range.end.min(range.end) };
        if inside.start < inside.end {
            if start < inside.start {
                visit(TimeRange { start, end: inside.start }, None);
            }
            visit(inside, Some(Stretch { range: inside, ..stretch }));
            start = inside.end;
        }
    }
    if start < range.end {
        visit(TimeRange { start, end: range.end }, None);
    }
}

impl Walk<'_> {
    /// Visits what a thread does in the part of `range` in which it lives.
    fn stretches(&self, life: &ThreadLife, range: TimeRange, visit: &mut dyn FnMut(Stretch)) {
        let (Some(range), thread) = (range.clip(life.range), life.thread) else { return };
        let waits = &self.waits[thread.index()];
        let waits = waits[waits.partition_point(|wait| wait.call.range.end <= range.start)..].iter();
        let mut waits = waits.map(|&wait| Stretch { range: wait.call.range, thread, wait: Some(wait) });
        split(range, &mut waits, &mut |range, wait| visit(wait.unwrap_or(Stretch { range, thread, wait: None })));
    }

    /// `chain` holds the threads that wait for `thread`.
    fn follow(&self, thread: TrackId, range: TimeRange, chain: &mut Vec<TrackId>, add: &mut dyn FnMut(Stretch)) {
        let Some(life) = self.lives[thread.index()] else { return };
        chain.push(thread);
        self.stretches(life, range, &mut |stretch| match stretch.wait {
            Some(wait) => self.follow_wait(stretch, wait, chain, add),
            None => add(stretch),
        });
        chain.pop();
        // Before the thread's birth and after its exit, only other threads can hold the clock.
        let mut alive = [Stretch { range: life.range, thread, wait: None }].into_iter();
        split(range, &mut alive, &mut |range, alive| {
            if alive.is_none() {
                self.hand_over(range, 0, None, add);
            }
        });
    }

    fn follow_wait(&self, stretch: Stretch, mut wait: Wait, chain: &mut Vec<TrackId>, add: &mut dyn FnMut(Stretch)) {
        let case = &self.log.cases[wait.call.case as usize];
        // Input from outside may arrive just after an unrelated thread's call.
        let is_outside = case.kind == CallKind::Read
            && !matches!(file_kind(self.log, case), Some(FileKind::Pipe | FileKind::Socket | FileKind::Other));
        let can_follow = matches!(wait.cause, Cause::Child | Cause::Stream | Cause::Sleep | Cause::Unexplained);
        let waker = wait.call.waker.filter(|waker| can_follow && !is_outside && !chain.contains(waker));
        match waker.and_then(|waker| self.lives[waker.index()]) {
            Some(life) if life.calls > 0 && chain.len() < MAX_DEPTH => {
                return self.follow(life.thread, stretch.range, chain, add);
            }
            Some(life) if life.calls == 0 && life.process == life.thread => wait.cause = Cause::Child,
            // The thread waits for a thread that waits for it in turn, as an idle worker does.
            None if wait.call.waker.is_some() && wait.cause == Cause::Stream => wait.cause = Cause::Unexplained,
            _ => {}
        }
        let stretch = Stretch { wait: Some(wait), ..stretch };
        if wait.cause.is_aimless() { self.hand_over(stretch.range, 0, Some(stretch), add) } else { add(stretch) }
    }

    /// Gives `range` to the threads that have more to do, and the rest to `own`.
    fn hand_over(&self, range: TimeRange, tier: usize, own: Option<Stretch>, add: &mut dyn FnMut(Stretch)) {
        let Some(cover) = self.covers.get_or_init(|| self.find_covers()).get(tier) else {
            if let Some(own) = own {
                add(Stretch { range, ..own });
            }
            return;
        };
        let mut cover = cover[cover.partition_point(|it| it.range.end <= range.start)..].iter().copied();
        split(range, &mut cover, &mut |range, other| match other {
            Some(other) => add(other),
            None => self.hand_over(range, tier + 1, own, add),
        });
    }

    fn find_covers(&self) -> [Vec<Stretch>; 3] {
        let mut covers = [const { Vec::new() }; 3];
        for life in self.log.lives.iter().filter(|life| life.calls > 0) {
            self.stretches(life, self.range, &mut |stretch| {
                let Some(wait) = stretch.wait else { return covers[0].push(stretch) };
                let case = &self.log.cases[wait.call.case as usize];
                match wait.cause {
                    Cause::Clients if !matches!(case.kind, CallKind::Futex | CallKind::Signal) => {
                        covers[2].push(stretch)
                    }
                    // A background thread may be stuck in such a call for good, at no cost to the program.
                    _ if case.ending == CallEnding::Unfinished => {}
                    Cause::Timeout | Cause::Peer | Cause::Retry | Cause::Lock | Cause::Sync | Cause::SlowCall => {
                        covers[1].push(stretch)
                    }
                    _ => {}
                }
            });
        }
        for cover in &mut covers {
            cover.order_by_key(|stretch| stretch.range.start);
            let mut end = Nanos::ZERO;
            cover.retain_mut(|Stretch { range, .. }| {
                range.start = range.start.max(end);
                end = end.max(range.end);
                range.start < range.end
            });
        }
        covers
    }
}
