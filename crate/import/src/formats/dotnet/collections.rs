//! From one process's events, in time order, to its collections and suspensions.

use rustc_hash::FxHashMap;
use tracedrop_trace::{Nanos, RootMark, TimeRange, for_each_in_batches};

use super::events::{Event, HeapSize};

#[derive(Default)]
pub struct Gc {
    pub number: u32,
    pub generation: u8,
    pub reason: u16,
    pub is_background: bool,
    pub start: Nanos,
    pub end: Option<Nanos>,
    pub pause_start: Nanos,
    /// The pauses that have ended, each with the time that stopping the threads took.
    pub pauses: Vec<(TimeRange, Option<Nanos>)>,
    pub shares_its_suspension: bool,
    pub heaps: Option<u32>,
    pub heap_size: Option<HeapSize>,
    pub marks: Vec<RootMark>,
}

pub struct Suspension {
    pub begin: Nanos,
    stopped: Option<Nanos>,
    pub end: Option<Nanos>,
    /// Any other suspension is a pause within a background collection.
    pub is_for_a_gc: bool,
    /// The collections that started in it, or the background one that it is a pause of.
    pub gcs: std::ops::Range<usize>,
}

#[derive(Default)]
pub struct History {
    pub gcs: Vec<Gc>,
    /// The suspensions, in the order of their begins.
    pub suspensions: Vec<Suspension>,
    pub adapts_heap_count: bool,
    /// The numbers of the collections that start outside any recorded suspension.
    pub unsuspended: Vec<u32>,
    /// Each thread's open suspension. Other threads suspend for other reasons in between.
    open: FxHashMap<u64, usize>,
    last_for_a_gc: Option<usize>,
    last_background: Option<usize>,
    last_ended: FxHashMap<u64, usize>,
    last_marks: FxHashMap<u16, Nanos>,
}

impl History {
    #[inline(never)]
    pub fn of(events: Vec<(Nanos, u64, Event)>) -> History {
        // Growing step by step would take twice the memory.
        let starts = events.iter().filter(|(.., event)| matches!(event, Event::Start { .. })).count();
        let mut history = History { gcs: Vec::with_capacity(starts), ..History::default() };
        for_each_in_batches(events, |(time, thread, event)| {
            history.add(time, thread, event);
        });
        history
    }

    /// `None` for an event of a collection or a suspension whose start was not recorded, or is of no interest.
    fn add(&mut self, time: Nanos, thread: u64, event: Event) -> Option<()> {
        let latest = self.gcs.len().checked_sub(1);
        match event {
            Event::SuspendBegin { is_for_a_gc } => {
                let under_way = self.last_background.filter(|&gc| !is_for_a_gc && self.gcs[gc].end.is_none());
                let gcs = under_way.map_or(self.gcs.len()..self.gcs.len(), |gc| gc..gc + 1);
                self.open.insert(thread, self.suspensions.len());
                self.last_for_a_gc = is_for_a_gc.then_some(self.suspensions.len()).or(self.last_for_a_gc);
                self.suspensions.push(Suspension { begin: time, stopped: None, end: None, is_for_a_gc, gcs });
            }
            Event::SuspendEnd => drop(self.suspensions[*self.open.get(&thread)?].stopped.get_or_insert(time)),
            Event::RestartEnd => self.open.remove(&thread).map(|suspension| self.restart(suspension, time))?,
            // .NET Framework 4.5.2 logs each start twice.
            Event::Start { number, .. } if self.gcs.last().is_some_and(|gc| gc.number == number) => {}
            Event::Start { number, generation, reason, is_background } => {
                let suspension = self.last_for_a_gc.map(|index| &mut self.suspensions[index]);
                let Some(suspension) = suspension.filter(|it| it.end.is_none()) else {
                    self.unsuspended.push(number);
                    return None;
                };
                let pause_start = if suspension.gcs.is_empty() { suspension.begin } else { time };
                suspension.gcs.end = self.gcs.len() + 1;
                self.last_background = is_background.then_some(self.gcs.len()).or(self.last_background);
                let start = time;
                self.gcs.push(Gc { number, generation, reason, is_background, start, pause_start, ..Gc::default() });
            }
            Event::End { number } => {
                let gc =
                    [latest, self.last_background].into_iter().flatten().find(|&gc| self.gcs[gc].number == number)?;
                self.gcs[gc].end = Some(time);
                // A collection that is announced as background may still run to its end within its first suspension.
                self.gcs[gc].is_background &= !self.gcs[gc].pauses.is_empty();
                self.last_ended.insert(thread, gc);
            }
            Event::HeapSize(bytes) => self.gcs[*self.last_ended.get(&thread)?].heap_size = Some(bytes),
            Event::History { heaps, is_concurrent } => {
                self.gcs[if is_concurrent { self.last_background } else { latest }?].heaps = Some(heaps);
            }
            Event::SizeAdaptation => self.adapts_heap_count = true,
            Event::Mark { heap, kind } => {
                let gc = Some(&mut self.gcs[latest?]).filter(|gc| gc.pauses.is_empty())?;
                let since = self.last_marks.insert(heap, time).unwrap_or(gc.start).max(gc.start);
                gc.marks.push(RootMark { heap, kind, duration: time - since });
            }
        }
        Some(())
    }

    fn restart(&mut self, suspension: usize, time: Nanos) {
        let suspension = &mut self.suspensions[suspension];
        suspension.end = Some(time);
        let gcs = &mut self.gcs[suspension.gcs.clone()];
        let (stopping, is_shared) = (suspension.stopped.map(|stopped| stopped - suspension.begin), gcs.len() > 1);
        let later_starts: Vec<_> = gcs.iter().skip(1).map(|gc| gc.start).chain([time]).collect();
        for (index, (gc, next)) in gcs.iter_mut().zip(later_starts).enumerate() {
            gc.shares_its_suspension |= is_shared;
            // A background collection may have a blocking one run first, and is then charged only the stopping.
            let end = suspension.stopped.filter(|_| is_shared && index == 0).unwrap_or(next);
            let start = if index == 0 { suspension.begin } else { gc.start };
            gc.pauses.push((TimeRange { start, end }, stopping.filter(|_| index == 0)));
        }
    }
}
