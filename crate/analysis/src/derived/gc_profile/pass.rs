//! Gathers a profile in one pass over a run's events.

use itertools::Itertools;
use tracedrop_trace::{Gauge, GcActivity, GcEvent, GcMode, GcRun, Names, Nanos, TimeRange};

use super::growth::{Growth, Level, Levels, MIN_BYTES, growth_of};
use super::triggers::{Meaning, Meanings};
use super::{
    FULL_HEAP, FULL_OLD_GENERATION, FUTILE, GcProfile, HeapGrowths, TIGHT_GOAL, Tally, Trigger, ends_out_of_memory,
};

/// Go logs whole mebibytes, which is too coarse to judge the goal of a smaller heap.
const MIN_LIVE_FOR_GOAL: i64 = 4 << 20;

/// All state lies behind one pointer, where a closure would follow a pointer per variable for each of millions of events.
pub struct Pass<'a> {
    run: &'a GcRun,
    names: &'a Names,
    range: TimeRange,
    profile: GcProfile,
    /// The position of the next event.
    index: usize,
    readings: Readings,
    meanings: Meanings,
    levels: Levels,
    growths: HeapGrowths,
    capacities: Tally,
    futile_capacities: Tally,
    /// The highest number of a collection so far.
    highest: Option<u32>,
    /// The bytes that the last collection with a goal left.
    live: i64,
    previous: (Trigger, Option<GcMode>),
}

/// The readings of the current event.
#[derive(Default)]
struct Readings {
    values: [i64; Gauge::COUNT],
    /// A bit per gauge, so that forgetting all of them takes one step.
    recorded: u32,
    /// The position of the next reading in the run. No event before `next_event` has a reading that is still unread.
    next: usize,
    next_event: usize,
}

impl Readings {
    #[inline(always)]
    fn get(&self, gauge: Gauge) -> Option<i64> {
        (self.recorded >> gauge as u32 & 1 == 1).then_some(self.values[gauge as usize])
    }
}

impl<'a> Pass<'a> {
    pub fn new(run: &'a GcRun, names: &'a Names, range: TimeRange) -> Pass<'a> {
        let (profile, readings, meanings, growths, capacities, futile_capacities) = Default::default();
        let (index, levels, highest, live, previous) = (0, Levels::with_room_for(run), None, 0, (Trigger::Other, None));
        Pass {
            run,
            names,
            range,
            profile,
            index,
            readings,
            meanings,
            levels,
            growths,
            capacities,
            futile_capacities,
            highest,
            live,
            previous,
        }
    }

    #[inline(always)]
    pub fn add(&mut self, event: &GcEvent) {
        let index = self.index;
        self.index += 1;
        if let Some(growth) = self.growths.before(event, self.run) {
            self.profile.allocation.add(growth, self.range);
        }
        let inside = if self.run.range.is_some() { self.range.clip(event.range()) } else { Some(event.range()) };
        let Some(inside) = inside else { return };
        self.readings.recorded = 0;
        if self.readings.next_event <= index {
            self.take_readings(index);
            if inside.length() < event.duration {
                self.cut_cpu_time(1.0 - inside.length().0 as f64 / event.duration.0 as f64);
            }
        }
        match event.activity {
            GcActivity::Stall => self.profile.stalls.add(inside.length().0),
            GcActivity::Safepoint => self.profile.safepoints.add(inside.length().0),
            _ => self.levels.add(event, self.readings.get(Gauge::Live)),
        }
        if let Some(capacity) = event.heap.capacity.get() {
            self.capacities.add(capacity);
        }
        if let Some(goal) = self.readings.get(Gauge::Goal) {
            if self.live >= MIN_LIVE_FOR_GOAL && (goal as f64) < self.live as f64 * TIGHT_GOAL {
                self.profile.tight_goals.add(goal);
                self.profile.live_at_tight_goals.add(self.live);
            }
            self.live = event.heap.after.get().unwrap_or(0);
        }
        if matches!(event.activity, GcActivity::Pause | GcActivity::Cycle) {
            self.add_collection(index, event, inside);
        }
    }

    #[inline(always)]
    fn take_readings(&mut self, index: usize) {
        let (all, own) = (&self.run.readings, &mut self.readings);
        own.next_event = usize::MAX;
        while own.next < all.len() {
            let reading = all.get(own.next);
            if reading.event as usize > index {
                own.next_event = reading.event as usize;
                break;
            }
            if reading.event as usize == index {
                own.values[reading.gauge as usize] = reading.value;
                own.recorded |= 1 << reading.gauge as u32;
                self.profile.gauges[reading.gauge as usize].add(reading.value);
            }
            own.next += 1;
        }
    }

    /// Takes away the CPU time of the share of the current collection that lies outside the range.
    #[cold]
    fn cut_cpu_time(&mut self, share: f64) {
        let whole = self.readings.get(Gauge::CpuPerProcessor).unwrap_or(0);
        self.profile.gauges[Gauge::CpuPerProcessor as usize].sum -= share * whole as f64;
    }

    #[inline(always)]
    fn add_collection(&mut self, index: usize, event: &GcEvent, inside: TimeRange) {
        let Meaning { trigger, is_marking } = self.meanings.of(event.label, self.names);
        let trigger = refine(trigger, event, &self.readings, self.run);
        if trigger == Trigger::FullHeap {
            self.futile_capacities.add(event.heap.capacity.get().unwrap_or(0));
        }
        let is_second_half = matches!(trigger, Trigger::Explicit | Trigger::Metaspace)
            && self.run.runtime.splits_requests
            && (self.previous, event.label.mode) == ((trigger, Some(GcMode::Young)), Some(GcMode::Full));
        if Some(event.number) > self.highest && !is_marking {
            self.highest = Some(event.number);
            self.profile.collections += u64::from(!is_second_half);
        }
        self.profile.add(trigger, (index, event), inside, is_second_half);
        self.previous = (trigger, event.label.mode);
    }

    pub fn finish(self) -> GcProfile {
        let Pass { run, range, mut profile, levels, capacities, futile_capacities, .. } = self;
        // A heap that stays full without growing has reached its limit too.
        let fixed = [capacities, futile_capacities]
            .into_iter()
            .find(|it| it.is_constant() && !run.runtime.capacity_follows_use);
        profile.limit = run.heap_limit.or(fixed.map(|it| it.max));
        profile.is_out_of_memory = ends_out_of_memory(run, range);
        profile.floors_hold_garbage =
            matches!(&*run.name, "ZGC" | "Shenandoah") && profile.gauge(Gauge::Live).count == 0;
        let is_exhausted = profile.is_out_of_memory || profile.is_thrashing() || profile.is_throttled(levels.last());
        if run.range.is_some() {
            (profile.floors, profile.leak, profile.rise) = levels.finish(profile.limit, is_exhausted);
            let large =
                [Gauge::Metaspace, Gauge::Stacks].into_iter().find(|&it| profile.gauge(it).last as f64 >= MIN_BYTES);
            profile.off_heap_growth = large.and_then(|gauge| Some((gauge, growth_outside_heap(run, gauge, range)?)));
        }
        profile
    }
}

/// Only the readings that differ from the one before are looked at, since a long log has millions of equal ones.
#[inline(never)]
fn growth_outside_heap(run: &GcRun, gauge: Gauge, range: TimeRange) -> Option<Growth> {
    let changes = run.readings.iter().filter(|it| it.gauge == gauge).dedup_by(|a, b| a.value == b.value);
    let timed = changes.map(|it| (run.events.get(it.event as usize).range().end, it.value));
    let level = |(time, bytes): (Nanos, i64)| Level { time: time.0 as f64, bytes: bytes as f64 };
    let mut levels: Vec<_> = timed.filter(|it| range.contains(it.0)).map(level).collect();
    let last_collection = run.events.get(run.events.len() - 1).range().end.min(range.end);
    levels.push(Level { time: last_collection.0 as f64, ..*levels.last()? });
    growth_of(&levels)
}

/// Corrects the trigger that an event's label gives by what else the log says about the event.
#[inline(always)]
fn refine(trigger: Trigger, event: &GcEvent, own: &Readings, run: &GcRun) -> Trigger {
    let has = |gauge: Gauge| own.get(gauge).is_some();
    let is_full_pause = event.label.mode == Some(GcMode::Full) && event.activity == GcActivity::Pause;
    match trigger {
        Trigger::Explicit | Trigger::Metaspace | Trigger::FullMetaspace | Trigger::Degenerated => trigger,
        _ if has(Gauge::Requested) => Trigger::Explicit,
        _ if is_full_pause && leaves_heap_full(event, own, run) == Some(true) => Trigger::FullHeap,
        _ if has(Gauge::ConcurrentModeFailure) => Trigger::ConcurrentModeFailure,
        _ if has(Gauge::EvacuationFailure) => Trigger::EvacuationFailure,
        _ if has(Gauge::PromotionFailure) => Trigger::PromotionFailure,
        _ => trigger,
    }
}

#[inline(always)]
fn leaves_heap_full(event: &GcEvent, own: &Readings, run: &GcRun) -> Option<bool> {
    let [before, after, capacity] = [event.heap.before, event.heap.after, event.heap.capacity].map(|it| it.get());
    let (before, after, capacity) = (before? as f64, after? as f64, capacity? as f64);
    let old = own.get(Gauge::Old).zip(own.get(Gauge::OldCapacity));
    // A tiny old generation can be full while the collection still frees most of the heap.
    let is_old_full = after * 2.0 >= before
        && old.is_some_and(|(used, capacity)| used as f64 >= capacity as f64 * FULL_OLD_GENERATION);
    Some(match run.heap_limit {
        _ if run.runtime.capacity_follows_use => after >= before * FUTILE,
        Some(limit) => after >= limit as f64 * FULL_HEAP || (is_old_full && capacity >= limit as f64 * FULL_HEAP),
        None => is_old_full || after >= capacity.max(before) * FULL_HEAP,
    })
}
