//! What one GC run's collections say about their causes and about its memory.

mod allocation;
pub mod growth;
mod pass;
mod triggers;

use tracedrop_trace::{Gauge, GcActivity, GcEvent, GcRun, Names, Nanos, TimeRange};

pub use allocation::{Allocation, HeapGrowths};
use growth::{Growth, Level};
use pass::Pass;
pub use triggers::Trigger;

/// A heap is nearly full from this share of its limit on.
pub const FULL_HEAP: f64 = 0.75;
/// An old generation is nearly full from this share of its capacity on.
pub const FULL_OLD_GENERATION: f64 = 0.95;
/// Where the capacity says nothing, a full collection is futile if it leaves this share of what it found.
pub const FUTILE: f64 = 0.9;
/// The heap is exhausted if this many futile full collections come close after another.
pub const MIN_FUTILE: u64 = 2;
/// Such a collection is close if it takes this share of the time since the one before ended.
pub const THRASHING: f64 = 0.02;
/// A heap whose limit is not known may only be growing, so it needs more collections and a greater share.
pub const MIN_FUTILE_WITHOUT_LIMIT: u64 = 5;
pub const THRASHING_WITHOUT_LIMIT: f64 = 0.2;
/// Go's default goal is twice the live heap. A goal under this multiple is tight.
pub const TIGHT_GOAL: f64 = 1.6;
/// This is the default pause target of G1.
pub const LONG_PAUSE: Nanos = Nanos(200_000_000);

/// A summary of sizes or times.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub count: u64,
    pub sum: f64,
    pub max: i64,
    pub last: i64,
}

impl Tally {
    #[inline(always)]
    fn add(&mut self, value: i64) {
        *self = Tally { count: self.count + 1, sum: self.sum + value as f64, max: self.max.max(value), last: value };
    }

    pub fn mean(self) -> Option<f64> {
        self.recorded().map(|it| it.sum / it.count as f64)
    }

    fn is_constant(self) -> bool {
        self.count > 2 && self.mean() >= Some(self.max as f64 * 0.97)
    }

    pub fn recorded(self) -> Option<Tally> {
        (self.count > 0).then_some(self)
    }
}

/// The collections of one trigger.
#[derive(Clone, Copy, Default)]
pub struct Group {
    pub collections: u64,
    /// How many of them are logged as a young collection and then a full one.
    pub pairs: u64,
    pub pauses: Tally,
    /// From the start of the first collection to the end of the last.
    pub extent: Option<TimeRange>,
    /// The position, the number and the end of its last event.
    last: Option<(usize, u32, Nanos)>,
}

impl Group {
    pub fn last_event(&self, run: &GcRun) -> Option<GcEvent> {
        self.last.map(|(index, ..)| run.events.get(index))
    }
}

#[derive(Default)]
pub struct GcProfile {
    pub groups: [Group; Trigger::COUNT],
    pub collections: u64,
    pub gauges: [Tally; Gauge::COUNT],
    pub stalls: Tally,
    pub safepoints: Tally,
    pub long_pauses: Tally,
    /// Go's tight goals, and the live heaps that they were set for.
    pub tight_goals: Tally,
    pub live_at_tight_goals: Tally,
    /// The bytes that the heap may grow to: the logged limit, or else a capacity that does not change.
    pub limit: Option<i64>,
    /// How many futile collections reach [`THRASHING`], and how many reach [`THRASHING_WITHOUT_LIMIT`].
    close_futile: [u64; 2],
    pub allocation: Allocation,
    pub floors: Vec<Level>,
    /// Whether the floors also hold what was allocated during a concurrent collection.
    pub floors_hold_garbage: bool,
    pub leak: Option<Growth>,
    /// The steady growth of the heap after all collections, which may be only uncollected garbage.
    rise: Option<Growth>,
    /// The steady growth of the metaspace or of Go's stacks.
    pub off_heap_growth: Option<(Gauge, Growth)>,
    /// Whether the program ran out of memory within the range.
    pub is_out_of_memory: bool,
}

impl GcProfile {
    pub fn new(run: &GcRun, names: &Names, range: TimeRange) -> GcProfile {
        let mut pass = Pass::new(run, names, range);
        run.events.iter().for_each(|event| pass.add(&event));
        pass.finish()
    }

    #[inline(always)]
    fn add(&mut self, trigger: Trigger, (index, event): (usize, &GcEvent), inside: TimeRange, is_second_half: bool) {
        let group = &mut self.groups[trigger as usize];
        if let Some((.., last_end)) = group.last.filter(|_| trigger == Trigger::FullHeap) {
            let since = (event.range().end - last_end).0 as f64;
            for (count, share) in self.close_futile.iter_mut().zip([THRASHING, THRASHING_WITHOUT_LIMIT]) {
                *count += u64::from(event.duration.0 as f64 >= since * share);
            }
        }
        group.collections +=
            u64::from(!is_second_half && group.last.is_none_or(|(_, number, _)| number != event.number));
        group.pairs += u64::from(is_second_half);
        group.extent = Some(group.extent.map_or(inside, |known| known.union(inside)));
        group.last = Some((index, event.number, event.range().end));
        if event.activity == GcActivity::Pause {
            group.pauses.add(inside.length().0);
            if event.duration >= LONG_PAUSE {
                self.long_pauses.add(inside.length().0);
            }
        }
    }

    /// Whether full collections keep running although they free little.
    pub fn is_thrashing(&self) -> bool {
        let [close, very_close] = self.close_futile;
        if self.limit.is_some() { close >= MIN_FUTILE } else { very_close >= MIN_FUTILE_WITHOUT_LIMIT }
    }

    /// The heap's steady growth, if each collection of the old generation has kept much more than the one before. A lone
    /// collection is measured against the start of the growth.
    pub fn kept_rise(&self) -> Option<Growth> {
        let keeps_more =
            |pair: &[Level]| pair[1].bytes - pair[0].bytes >= growth::MIN_BYTES.max(pair[1].bytes * growth::MIN_SHARE);
        // A log without young collections has only the floors.
        let of_floors =
            || (self.floors.len() > 2).then(|| Growth { from: self.floors[0], to: self.floors[self.floors.len() - 1] });
        self.rise.or_else(of_floors).filter(|rise| match self.floors[..] {
            [] => false,
            [only] => keeps_more(&[rise.from, only]),
            _ => self.floors.windows(2).all(keeps_more),
        })
    }

    /// What the last collection of the old generation left. A program that runs out of memory drops its data as it dies.
    pub fn last_live(&self) -> Option<f64> {
        let is_dying = self.is_out_of_memory || self.is_thrashing();
        Some(if is_dying { growth::without_shutdown(&self.floors) } else { &self.floors }.last()?.bytes)
    }

    /// A concurrent collector answers a full heap by holding up the threads that allocate.
    fn is_throttled(&self, used: f64) -> bool {
        let waits = self.stalls.sum + self.gauge(Gauge::Pacing).sum + self.group(Trigger::Degenerated).pauses.sum;
        waits > 0.0 && self.limit.is_some_and(|limit| used >= limit as f64 * FULL_HEAP)
    }

    pub fn group(&self, trigger: Trigger) -> &Group {
        &self.groups[trigger as usize]
    }

    /// The count and the sum of the full pauses that have no more specific trigger.
    pub fn full_pauses(&self) -> Tally {
        let [full, futile] = [Trigger::Full, Trigger::FullHeap].map(|trigger| self.group(trigger).pauses);
        Tally { count: full.count + futile.count, sum: full.sum + futile.sum, ..Tally::default() }
    }

    pub fn gauge(&self, gauge: Gauge) -> Tally {
        self.gauges[gauge as usize]
    }
}

/// Whether a run's heap is exhausted, and the run ends within the range.
pub fn ends_out_of_memory(run: &GcRun, range: TimeRange) -> bool {
    run.is_out_of_memory && ends_within(run, range)
}

/// A message of the program has no time, so it is taken to come at its run's end.
pub fn ends_within(run: &GcRun, range: TimeRange) -> bool {
    run.range.is_none_or(|own| range.contains(own.end))
}
