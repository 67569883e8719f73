//! Follows each wait to the thread or the child that is waited for.

use std::cell::{Cell, OnceCell};

use tracedrop_trace::{
    CallEnding, CallKind, FileKind, IoLog, Nanos, ThreadLife, TimeRange, Trace, TrackId, partition_near,
};

use super::Cause;
use super::call_totals::{file_kind, lacks_futexes};
use super::wait_causes::{Wait, waits_by_thread};

/// A longer chain of threads that wait for each other is not followed.
const MAX_DEPTH: usize = 24;

/// A stretch of one thread. Without a wait, the thread runs.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub range: TimeRange,
    pub thread: TrackId,
    pub wait: Option<Wait>,
}

pub struct Walk<'a> {
    pub log: &'a IoLog,
    pub range: TimeRange,
    pub lives: Vec<Option<&'a ThreadLife>>,
    waits: Vec<Stretches<Wait>>,
    /// Whether an idle thread looks like a running one.
    lacks_futexes: bool,
    /// Stretches without overlap in which some thread runs, waits for something definite, or waits for clients.
    covers: OnceCell<[Stretches<Cover>; 3]>,
}

/// Stretches in order. A walk goes forward in time, so each search starts from the answer to the one before.
struct Stretches<T> {
    all: Vec<T>,
    hint: Cell<usize>,
}

impl<T> Stretches<T> {
    fn new(all: Vec<T>) -> Stretches<T> {
        Stretches { all, hint: Cell::new(0) }
    }

    #[inline]
    fn ending_after(&self, time: Nanos, end: impl Fn(&T) -> Nanos) -> &[T] {
        self.hint.set(partition_near(&self.all, &mut self.hint.get(), |stretch| end(stretch) <= time));
        &self.all[self.hint.get()..]
    }
}

/// A [`Stretch`] in less than half of its memory.
#[derive(Clone, Copy)]
struct Cover {
    range: TimeRange,
    thread: TrackId,
    /// The position of the wait among those of the thread. Where the thread runs, there is no such position.
    wait: u32,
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

impl<'a> Walk<'a> {
    pub fn new(trace: &Trace, log: &'a IoLog, range: TimeRange) -> Walk<'a> {
        let mut lives = vec![None; trace.tracks.len()];
        log.lives.iter().for_each(|life| lives[life.thread.index()] = Some(life));
        let waits = waits_by_thread(trace, log, range).into_iter().map(Stretches::new).collect();
        Walk { log, range, lives, waits, lacks_futexes: lacks_futexes(trace, log), covers: OnceCell::new() }
    }

    /// Visits what a thread does in the part of `range` in which it lives.
    fn stretches(&self, life: &ThreadLife, range: TimeRange, visit: &mut dyn FnMut(Stretch)) {
        let (Some(range), thread) = (range.clip(life.range), life.thread) else { return };
        let waits = self.waits[thread.index()].ending_after(range.start, |wait| wait.call.range.end).iter();
        let mut waits = waits.map(|&wait| Stretch { range: wait.call.range, thread, wait: Some(wait) });
        split(range, &mut waits, &mut |range, wait| visit(wait.unwrap_or(Stretch { range, thread, wait: None })));
    }

    /// Without times, nothing shows whether another thread works while the first thread idles.
    pub fn list_untimed(&self, main: TrackId, add: &mut dyn FnMut(Stretch)) {
        let is_alone = self.log.lives.iter().all(|life| life.thread == main || life.calls == 0);
        for thread in self.log.lives.iter().map(|life| life.thread) {
            for &wait in &self.waits[thread.index()].all {
                if wait.cause.is_definite() || (thread == main && (is_alone || !wait.cause.is_aimless())) {
                    add(Stretch { range: wait.call.range, thread, wait: Some(wait) });
                }
            }
        }
    }

    /// `chain` holds the threads that wait for `thread`.
    pub fn follow(&self, thread: TrackId, range: TimeRange, chain: &mut Vec<TrackId>, add: &mut dyn FnMut(Stretch)) {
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
            _ if wait.cause == Cause::Stream && case.kind == CallKind::Read && !self.log.has_durations => {
                return add(Stretch { wait: None, ..stretch });
            }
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
        let mut cover = cover.ending_after(range.start, |it| it.range.end).iter().map(|it| Stretch {
            range: it.range,
            thread: it.thread,
            wait: self.waits[it.thread.index()].all.get(it.wait as usize).copied(),
        });
        split(range, &mut cover, &mut |range, other| match other {
            Some(other) => add(other),
            None => self.hand_over(range, tier + 1, own, add),
        });
    }

    /// Which of the covers a wait belongs to.
    #[inline]
    fn tier_of(&self, wait: &Wait) -> Option<usize> {
        let case = &self.log.cases[wait.call.case as usize];
        match wait.cause {
            Cause::Clients if !matches!(case.kind, CallKind::Futex | CallKind::Signal) => Some(2),
            // A background thread may be stuck in such a call for good, at no cost to the program.
            _ if case.ending == CallEnding::Unfinished => None,
            cause => cause.is_definite().then_some(1),
        }
    }

    fn find_covers(&self) -> [Stretches<Cover>; 3] {
        // Growing step by step would take twice the memory. A thread runs before each wait and after the last.
        let mut counts = [self.log.lives.len(), 0, 0];
        self.waits.iter().for_each(|Stretches { all: waits, .. }| {
            counts[0] += waits.len();
            waits.iter().filter_map(|wait| self.tier_of(wait)).for_each(|tier| counts[tier] += 1);
        });
        let mut covers = counts.map(Vec::with_capacity);
        for life in self.log.lives.iter().filter(|life| life.calls > 0) {
            let running = (!self.lacks_futexes).then_some(0);
            self.stretches(life, self.range, &mut |Stretch { range, thread, wait }| {
                if let Some(tier) = wait.map_or(running, |wait| self.tier_of(&wait)) {
                    covers[tier].push(Cover { range, thread, wait: wait.map_or(u32::MAX, |wait| wait.position) });
                }
            });
        }
        for cover in &mut covers {
            cover.sort_by_key(|stretch| stretch.range.start);
            let mut end = Nanos::ZERO;
            cover.retain_mut(|Cover { range, .. }| {
                range.start = range.start.max(end);
                end = end.max(range.end);
                range.start < range.end
            });
        }
        covers.map(Stretches::new)
    }
}
