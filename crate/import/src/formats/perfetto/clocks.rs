//! From a timestamp on any clock to trace time, by the snapshots so far.

use std::ops::Range;

use rustc_hash::FxHashMap;
use tracedrop_trace::{Nanos, TimeRange};

use crate::parse::id_map::IdMap;
use crate::parse::protobuf::Field;

pub const REALTIME: u64 = 1;
pub const MONOTONIC: u64 = 3;
pub const MONOTONIC_RAW: u64 = 5;
pub const BOOTTIME: u64 = 6;
const PRIVATE: Range<u64> = 64..128;
const MAX_IN_A_SNAPSHOT: usize = 16;

#[derive(Default)]
pub struct Clocks {
    all: Vec<Clock>,
    /// The position of each clock, by its [`key`].
    indices: IdMap<usize, 4096>,
    /// For two clocks, the position of their readings.
    pairs: FxHashMap<(usize, usize), usize>,
    /// The simultaneous readings of each pair of clocks.
    readings: Vec<Vec<(i64, i64)>>,
    /// Whether a snapshot has named the clock of trace time.
    has_named_primary: bool,
    /// From the earliest event that was [noted](Clocks::note) to the latest.
    pub extent: Option<TimeRange>,
    snapshot_count: u64,
}

#[derive(Default)]
struct Clock {
    multiplier: i64,
    /// The last time, if timestamps are steps from it.
    running: Option<i64>,
    neighbours: Vec<usize>,
    /// How many steps lead to the primary clock, and the first of them.
    route: Option<(usize, usize)>,
    /// The position of the readings of this clock and of the next one on its route.
    route_readings: usize,
    shortcut: Shortcut,
}

/// The sum of a route's steps, for the stretch of the clock's times in which the same readings apply.
#[derive(Clone, Default)]
struct Shortcut {
    /// It holds until the next snapshot.
    snapshot_count: u64,
    times: Range<i64>,
    offset: i64,
}

/// A private clock's id holds only within its sequence. Ids have 32 bits.
#[inline(always)]
fn key(sequence: usize, id: u64) -> u64 {
    match id {
        ..64 => id,
        _ if PRIVATE.contains(&id) => sequence as u64 * 64 + id,
        _ => id | 1 << 63,
    }
}

impl Clocks {
    fn index(&mut self, sequence: usize, id: u64) -> usize {
        self.indices.get(key(sequence, id)).unwrap_or_else(|| {
            self.indices.insert(key(sequence, id), self.all.len());
            self.all.push(Clock { multiplier: 1, ..Clock::default() });
            self.all.len() - 1
        })
    }

    fn pair(&mut self, from: usize, to: usize) -> usize {
        *self.pairs.entry((from, to)).or_insert_with(|| {
            self.readings.push(Vec::new());
            self.readings.len() - 1
        })
    }

    pub fn add_snapshot(&mut self, sequence: usize, snapshot: Field<'_>) {
        self.snapshot_count += 1;
        let named = snapshot.fields().value(2).filter(|&id| id != 0 && !self.has_named_primary);
        if named.is_some() || self.all.is_empty() {
            let primary = self.index(sequence, named.unwrap_or(BOOTTIME));
            self.all.iter_mut().for_each(|clock| clock.route = None);
            (self.all[primary].route, self.has_named_primary) = (Some((0, primary)), named.is_some());
            self.spread_routes(primary);
        }
        let mut now = Vec::new();
        for entry in snapshot.fields().all(1).take(MAX_IN_A_SNAPSHOT) {
            let [id, time, is_incremental, multiplier] =
                [1, 2, 3, 4].map(|number| entry.fields().value(number).unwrap_or(0));
            let (index, multiplier) = (self.index(sequence, id), (multiplier as i64).max(1));
            let time = (time as i64).saturating_mul(multiplier);
            (self.all[index].multiplier, self.all[index].running) = (multiplier, (is_incremental != 0).then_some(time));
            now.push((index, time));
        }
        for (&(from, from_time), &(to, to_time)) in itertools::iproduct!(&now, &now).filter(|(a, b)| a.0 != b.0) {
            let pair = self.pair(from, to);
            let readings = &mut self.readings[pair];
            readings.push((from_time, to_time));
            if readings.len() == 1 {
                self.all[from].neighbours.push(to);
                if self.offer_route(from, to) {
                    self.spread_routes(to);
                }
            }
        }
    }

    /// Whether going through `through` shortens the route of `clock`.
    fn offer_route(&mut self, through: usize, clock: usize) -> bool {
        let steps = self.all[through].route.map(|(steps, _)| steps + 1);
        let shorter = steps.filter(|&steps| self.all[clock].route.is_none_or(|(known, _)| steps < known));
        if let Some(steps) = shorter {
            (self.all[clock].route, self.all[clock].route_readings) =
                (Some((steps, through)), self.pair(clock, through));
        }
        shorter.is_some()
    }

    fn spread_routes(&mut self, first: usize) {
        let mut changed = std::collections::VecDeque::from([first]);
        while let Some(through) = changed.pop_front() {
            let neighbours = self.all[through].neighbours.clone();
            changed.extend(neighbours.into_iter().filter(|&clock| self.offer_route(through, clock)));
        }
    }

    /// Notes the time of an event that is recorded.
    #[inline]
    pub fn note(&mut self, time: Nanos) -> Nanos {
        self.extent = Some(self.extent.map_or(TimeRange::at(time), |known| known.union(TimeRange::at(time))));
        time
    }

    /// What a built-in clock read in the first snapshot that ties the clock to trace time.
    pub fn first_reading(&self, id: u64) -> Option<u64> {
        let index = self.indices.get(key(0, id))?;
        let (steps, next) = self.all[index].route?;
        let next = if steps == 0 { *self.all[index].neighbours.first()? } else { next };
        Some(self.readings[*self.pairs.get(&(index, next))?].first()?.0 as u64)
    }

    /// Without a clock, or without a snapshot of a clock that is not private, it is taken as trace time.
    #[inline(always)]
    pub fn time(&mut self, sequence: usize, clock: Option<u64>, timestamp: u64) -> Option<Nanos> {
        let (mut time, is_private) = (timestamp as i64, clock.is_some_and(|id| PRIVATE.contains(&id)));
        let Some(index) = clock.and_then(|id| self.indices.get(key(sequence, id))) else {
            return Nanos::checked(time).filter(|_| !is_private);
        };
        let clock = &mut self.all[index];
        // In WebAssembly a checked product is a slow call.
        time = if (time | clock.multiplier) >> 31 == 0 {
            time * clock.multiplier
        } else {
            time.checked_mul(clock.multiplier)?
        };
        if let Some(running) = &mut clock.running {
            *running = running.checked_add(time)?;
            time = *running;
        }
        if clock.shortcut.snapshot_count == self.snapshot_count && clock.shortcut.times.contains(&time) {
            return Nanos::checked(time.checked_add(clock.shortcut.offset)?);
        }
        self.follow_route(index, time)
    }

    /// Each step uses the last reading that is not later than the time, or else the first reading.
    #[inline(never)]
    fn follow_route(&mut self, clock: usize, own_time: i64) -> Option<Nanos> {
        let (mut index, mut offset, mut times) = (clock, 0i64, i64::MIN..i64::MAX);
        while let Some((1.., next)) = self.all[index].route {
            let (readings, time) = (&self.readings[self.all[index].route_readings], own_time.checked_add(offset)?);
            let position = readings.partition_point(|&(from, _)| from <= time).saturating_sub(1);
            let (from, to) = *readings.get(position)?;
            if position > 0 {
                times.start = times.start.max(from.saturating_sub(offset));
            }
            if let Some(&(later, _)) = readings.get(position + 1) {
                times.end = times.end.min(later.saturating_sub(offset));
            }
            (offset, index) = (offset.checked_add(to.checked_sub(from)?)?, next);
        }
        self.all[clock].shortcut = Shortcut { snapshot_count: self.snapshot_count, times, offset };
        Nanos::checked(own_time.checked_add(offset)?)
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn add_snapshot(clocks: &mut Clocks, readings: [(u64, i64); 2]) {
        let bytes = readings.map(|(id, time)| [0x0a, 4, 0x08, id as u8, 0x10, time as u8]).concat();
        clocks.add_snapshot(0, Field { number: 6, value: 0, bytes: Some(&bytes) });
    }

    fn converted(readings: &[(i64, i64)], time: i64) -> i64 {
        let (from, to) = readings.iter().rfind(|(from, _)| *from <= time).unwrap_or(&readings[0]);
        time - from + to
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn each_step_of_a_route_uses_the_last_reading_before_the_time(
            rounds in vec(((0..20i64, 0..100i64), (0..20i64, 0..100i64), vec(0..120i64, 0..20)), 1..6),
        ) {
            let (mut clocks, mut first, mut second) = (Clocks::default(), Vec::<(i64, i64)>::new(), Vec::<(i64, i64)>::new());
            for (first_step, second_step, times) in rounds {
                for (readings, (step, to), ids) in [(&mut first, first_step, [64, MONOTONIC]), (&mut second, second_step, [MONOTONIC, BOOTTIME])] {
                    let from = readings.last().map_or(0, |last| last.0) + step;
                    readings.push((from, to));
                    add_snapshot(&mut clocks, [(ids[0], from), (ids[1], to)]);
                }
                for time in times {
                    let expected = converted(&second, converted(&first, time));
                    prop_assert_eq!(clocks.time(0, Some(64), time as u64), Some(Nanos(expected)));
                }
            }
        }
    }
}
