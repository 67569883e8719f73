//! Does the live heap keep growing?
//!
//! The heap after a young collection holds old garbage, so it is only an upper bound of the live heap. A floor is the
//! smallest heap between one collection of the old generation and the next, and is close to the live heap.

use tracedrop_trace::{GcActivity, GcEvent, GcMode, GcRun};

pub const MIN_BYTES: f64 = 8.0 * 1024.0 * 1024.0;
pub const MIN_SECONDS: f64 = 3.0;
/// The growth must be this share of the size that it leads to.
pub const MIN_SHARE: f64 = 0.2;
/// The time of the growth is cut into this many parts.
pub const PARTS: usize = 5;
/// A part grows if it has this share of the mean growth of a part.
pub const MIN_PACE: f64 = 0.35;
/// A first part that grows faster than this, against the mean, is the program's start.
const MAX_FIRST_PACE: f64 = 1.75;
/// The shares of the curve that may be skipped as start-up, each with the number of sizes that must remain.
const STARTS: [(f64, usize); 3] = [(0.0, 4), (1.0 / 6.0, 4), (0.5, 10)];
/// More than four in five sizes must be no further above the growth than this share of the growth.
const MAX_SCATTER: f64 = 0.25;
/// Below this share of its limit, a heap may only be warming up. It then takes many floors or a long time to tell.
const WARM_UP: f64 = 0.25;
const FLOORS_AFTER_WARM_UP: usize = 10;
const SECONDS_AFTER_WARM_UP: f64 = 600.0;
/// A short job, such as a compiler, builds its data until it ends. Without a limit, one of these tells a leak from that.
pub const FLOORS_WITHOUT_LIMIT: usize = 4;
pub const SECONDS_WITHOUT_LIMIT: f64 = 8.0;
/// A heap that ends up full got full when it reached one of these shares of its last size.
const FULL_SIZES: [f64; 2] = [0.95, 0.9];
/// G1 and CMS free the old generation only after their marking pauses, within about this many young collections.
const YOUNG_UNTIL_FREED: u32 = 2;

/// The share by which a nearly full heap must grow from one quarter of its time to the next.
const MIN_CREEP: f64 = 0.01;

/// A size of the heap, in nanoseconds and bytes.
#[derive(Clone, Copy)]
pub struct Level {
    pub time: f64,
    pub bytes: f64,
}

#[derive(Clone, Copy)]
pub struct Growth {
    pub from: Level,
    pub to: Level,
}

impl Growth {
    pub fn bytes(self) -> f64 {
        self.to.bytes - self.from.bytes
    }

    pub fn nanoseconds(self) -> f64 {
        self.to.time - self.from.time
    }

    /// In bytes per second.
    pub fn rate(self) -> f64 {
        self.bytes() / self.nanoseconds() * 1e9
    }

    /// The nanoseconds until the heap has `limit` bytes.
    pub fn time_left(self, limit: i64) -> f64 {
        (limit as f64 - self.to.bytes).max(0.0) / self.rate() * 1e9
    }
}

#[derive(Default)]
pub struct Levels {
    all: Vec<Level>,
    /// Positions in `all`.
    floors: Vec<u32>,
    /// The number of the latest collection of the old generation, and the position of its floor so far.
    open: Option<(u32, Option<u32>)>,
    young_awaited: u32,
    /// Whether whole collections give their live bytes, beside which the other sizes only mislead.
    is_exact: bool,
}

impl Levels {
    /// Has room for all of a run's sizes, since growing step by step would take twice the memory.
    #[inline(never)]
    pub fn with_room_for(run: &GcRun) -> Levels {
        let count = run.events.iter().filter(|event| event.heap.after.get().is_some()).count();
        Levels { all: Vec::with_capacity(count), floors: Vec::with_capacity(count), ..Levels::default() }
    }

    #[inline(always)]
    pub fn add(&mut self, event: &GcEvent, live: Option<i64>) {
        let (is_cycle, bytes) = (event.activity == GcActivity::Cycle, live.or(event.heap.after.get()));
        self.is_exact |= is_cycle && live.is_some();
        if self.is_exact && live.is_none() {
            return;
        }
        let collects_old = match event.label.mode {
            Some(GcMode::Young) => false,
            Some(GcMode::Mixed) => is_cycle,
            Some(GcMode::Tenured) => true,
            Some(GcMode::Full) | None => bytes.is_some(),
        };
        if collects_old {
            if self.open.is_none_or(|(number, _)| number != event.number) {
                self.close();
                self.open = Some((event.number, None));
            }
            let only_marks = event.label.mode == Some(GcMode::Tenured) && !is_cycle;
            self.young_awaited = if only_marks { YOUNG_UNTIL_FREED } else { 0 };
        }
        let Some(bytes) = bytes else { return };
        let level = Level { time: event.range().end.0 as f64, bytes: bytes as f64 };
        self.all.push(level);
        self.young_awaited = self.young_awaited.saturating_sub(u32::from(!collects_old));
        if let Some((_, floor)) = &mut self.open
            && floor.is_none_or(|floor| level.bytes < self.all[floor as usize].bytes)
        {
            *floor = Some(self.all.len() as u32 - 1);
        }
    }

    pub fn last(&self) -> f64 {
        self.all.last().map_or(0.0, |it| it.bytes)
    }

    fn close(&mut self) {
        if let Some((_, Some(floor))) = self.open.take() {
            self.floors.push(floor);
        }
    }

    /// The floors, the growth if it is that of a leak, and the steady growth of all sizes.
    /// `is_exhausted` says that the heap ended up full.
    #[inline(never)]
    pub fn finish(mut self, limit: Option<i64>, is_exhausted: bool) -> (Vec<Level>, Option<Growth>, Option<Growth>) {
        if self.young_awaited == 0 {
            self.close();
        }
        let (mut levels, count) = (self.all, self.floors.len());
        let is_past_warm_up = |growth: &Growth| {
            let is_long = count >= FLOORS_WITHOUT_LIMIT || growth.nanoseconds() >= SECONDS_WITHOUT_LIMIT * 1e9;
            limit.map_or(is_long || is_exhausted, |limit| growth.to.bytes >= limit as f64 * WARM_UP)
                || count >= FLOORS_AFTER_WARM_UP
                || growth.nanoseconds() >= SECONDS_AFTER_WARM_UP * 1e9
        };
        let of_all = Trend::of(&levels, is_exhausted);
        // The floors take the place of all sizes, since a long log has millions of both.
        self.floors.iter().enumerate().for_each(|(to, &from)| levels[to] = levels[from as usize]);
        levels.truncate(count);
        levels.shrink_to_fit();
        let rise = of_all.as_ref().and_then(|of_all| of_all.growth);
        let leak = of_all.and_then(|of_all| of_all.leak(without_shutdown(&levels), is_exhausted));
        (levels, leak.filter(is_past_warm_up), rise)
    }
}

/// The steady growth of a size outside the heap, which must go on until the end.
pub fn growth_of(levels: &[Level]) -> Option<Growth> {
    Trend::of(levels, false)?.growth
}

/// The growth of a heap whose lowest floor rises from each quarter of the time to the next, while its highest floor does
/// not fall. A collector that keeps running slows the program down, so a leak then looks as if it levels off.
pub fn creeping_growth(floors: &[Level]) -> Option<Growth> {
    let floors = without_shutdown(floors);
    let (from, to) = (*floors.first()?, *floors.last()?);
    let mut extremes = [[f64::INFINITY, 0.0]; 4];
    for floor in floors {
        let [low, high] = &mut extremes[((4.0 * (floor.time - from.time) / (to.time - from.time)) as usize).min(3)];
        (*low, *high) = (low.min(floor.bytes), high.max(floor.bytes));
    }
    let rises = extremes.windows(2).all(|pair| pair[1][0] > pair[0][0] * (1.0 + MIN_CREEP) && pair[1][1] >= pair[0][1]);
    Some(Growth { from, to }).filter(|growth| rises && growth.bytes() >= MIN_BYTES)
}

/// What all sizes show, before the floors have confirmed it.
struct Trend {
    last: Level,
    /// The nanoseconds from the first size to the last.
    length: f64,
    growth: Option<Growth>,
}

impl Trend {
    fn of(all: &[Level], is_exhausted: bool) -> Option<Trend> {
        let all = without_shutdown(all);
        let last = *all.last()?;
        let length = last.time - all[0].time;
        Some(Trend { last, length, growth: steady_growth(all, length, is_exhausted) })
    }

    fn leak(self, floors: &[Level], is_exhausted: bool) -> Option<Growth> {
        let (Trend { last, length, growth }, last_floor) = (self, *floors.last()?);
        let goes_on = |growth: &Growth| {
            let since = Growth { from: last_floor, to: last };
            since.nanoseconds() < length / PARTS as f64 || since.rate() >= growth.rate() * MIN_PACE
        };
        // With few floors, all sizes count, provided that the old generation was collected and the growth stayed.
        let is_confirmed = |growth: &Growth| {
            let needed = if floors.len() > 1 { 0.4 } else { 0.7 };
            last_floor.bytes - growth.from.bytes >= growth.bytes() * needed
        };
        let of_floors = steady_growth(floors, length, is_exhausted).filter(goes_on);
        let of_all = growth.filter(is_confirmed);
        // All sizes also show the growth before the first floor, but they may end with uncollected garbage.
        of_all.filter(|all| of_floors.is_none_or(|floors| all.to.bytes <= floors.to.bytes * 1.05)).or(of_floors)
    }
}

/// A program often drops its data as it ends or dies.
pub fn without_shutdown(levels: &[Level]) -> &[Level] {
    let (Some(first), Some(last)) = (levels.first(), levels.last()) else { return levels };
    let ending = levels.partition_point(|it| it.time < last.time - (last.time - first.time) / 10.0);
    let peak = levels[ending..].iter().fold(0.0, |peak, it| it.bytes.max(peak));
    &levels[..levels.iter().rposition(|it| it.bytes >= peak / 2.0).map_or(0, |at| at + 1)]
}

/// `length` is that of the whole run, of which the growth must last a third.
#[inline(never)]
fn steady_growth(levels: &[Level], length: f64, is_exhausted: bool) -> Option<Growth> {
    // Only the sizes that the heap never goes below again can be live.
    let mut lowest = f64::INFINITY;
    let is_lowest = |level: &Level| (level.bytes <= lowest).then(|| lowest = level.bytes).is_some();
    let mut curve: Vec<Level> = levels.iter().rev().copied().filter(is_lowest).collect();
    curve.reverse();
    let (first, last) = (*curve.first()?, *curve.last()?);
    // A full heap cannot grow any more, so its growth may end where it got full.
    let until =
        |share: f64| curve.get(..=curve.partition_point(|it| it.bytes < last.bytes * share)).filter(|_| is_exhausted);
    let curves = [Some(&curve[..]), until(FULL_SIZES[0]), until(FULL_SIZES[1])];
    curves.into_iter().flatten().find_map(|curve| {
        let to = *curve.last()?;
        STARTS.iter().find_map(|&(skipped, needed)| {
            let start = first.time + (to.time - first.time) * skipped;
            let curve = &curve[curve.partition_point(|it| it.time <= start).saturating_sub(1)..];
            let growth = Growth { from: Level { time: start, bytes: size_at(curve, start) }, to };
            let is_long = growth.nanoseconds() >= (MIN_SECONDS * 1e9).max(length / 3.0);
            let is_large = growth.bytes() >= MIN_BYTES.max(to.bytes * MIN_SHARE);
            (curve.len() >= needed && is_long && is_large && is_steady(curve, growth) && fits(levels, curve, growth))
                .then_some(growth)
        })
    })
}

/// The last two parts must grow, and at most one of the others may rest.
fn is_steady(curve: &[Level], growth: Growth) -> bool {
    let size = |part: usize| size_at(curve, growth.from.time + growth.nanoseconds() * part as f64 / PARTS as f64);
    let pace = |part: usize| (size(part + 1) - size(part)) * PARTS as f64 / growth.bytes();
    let rests = |part: &usize| pace(*part) < MIN_PACE;
    pace(0) <= MAX_FIRST_PACE && (0..PARTS).filter(rests).count() <= 1 && !(PARTS - 2..PARTS).any(|part| rests(&part))
}

/// A heap that swings widely has rising low points by chance.
fn fits(levels: &[Level], curve: &[Level], growth: Growth) -> bool {
    let inside = levels.iter().filter(|it| (growth.from.time..=growth.to.time).contains(&it.time));
    let strays = inside.clone().filter(|it| it.bytes - size_at(curve, it.time) > growth.bytes() * MAX_SCATTER);
    strays.count() * 5 < inside.count()
}

fn size_at(curve: &[Level], time: f64) -> f64 {
    let next = curve.partition_point(|it| it.time < time).min(curve.len() - 1);
    let (before, after) = (curve[next.saturating_sub(1)], curve[next]);
    before.bytes + (after.bytes - before.bytes) * ((time - before.time) / (after.time - before.time).max(1.0)).min(1.0)
}
