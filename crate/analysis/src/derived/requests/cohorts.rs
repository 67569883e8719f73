//! The cohort of an endpoint: requests that have one thing in common, and are much slower than the others.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tracedrop_trace::{LabelId, Nanos, Ordered, TimeRange, Trace};

use super::attributes::{Attribute, Holder, Key, Shapes};
use super::blockers::{self, MIN_BLOCKERS};
use super::failures::{self, Call};
use super::{Group, Side};
use crate::stats::{Dominance, LogSum, Quantiles, first_high, high_stretches, median};

pub const MIN_MEMBERS: usize = 5;
/// The members' median must be this many times the median of the others.
pub const MIN_FACTOR: f64 = 1.5;
/// A machine's own speed varies by about as much as [`MIN_FACTOR`], so a slow period that ends needs more.
pub const MIN_PASSING_FACTOR: f64 = 2.0;
/// Larger requests take somewhat longer in a healthy service too, so an amount needs more.
pub const MIN_AMOUNT_FACTOR: f64 = 3.0;
/// In this share of all pairs of a member and another request, the member must be the slower one.
pub const MIN_DOMINANCE: f64 = 0.85;
/// The members' excess must be this share of the endpoint's time.
pub const MIN_EXCESS_SHARE: f64 = 0.05;
/// A slow period that opens the recording is the start-up if it holds at most this share of the requests.
pub const MAX_START_UP_SHARE: f64 = 0.2;
/// The chance that any feature of one kind passes for a cause by luck.
const FALSE_COHORT_CHANCE: f64 = 0.01;
/// Only the attributes with the most spread are tested, since each test passes over all requests.
const MAX_TESTED_ATTRIBUTES: usize = 4;
/// A feature that says more about the cause wins against one that explains up to this many times as much.
const PREFERENCE: f64 = 1.25;

/// What the members have in common.
pub enum Feature {
    /// A call fails, and is made again.
    Retry(Call),
    /// A call fails after these times.
    Failure(Call, Quantiles),
    Attribute(Attribute),
    /// A numeric attribute has at least this value.
    Amount(Key, u32),
    /// They come while another endpoint runs a span of this name, which usually takes this long.
    Blocker(LabelId, Nanos),
    /// They start in these periods. The last period may last to the end of the recording.
    Periods {
        periods: Vec<TimeRange>,
        is_lasting: bool,
    },
}

impl Feature {
    pub fn is_failure(&self) -> bool {
        matches!(self, Feature::Retry(_) | Feature::Failure(..))
    }
}

pub struct Cohort {
    pub feature: Feature,
    /// For each rank, whether its request is a member or is compared with the members.
    pub sides: Vec<Option<Side>>,
    /// The median length of the members, and of the others.
    pub medians: [Nanos; 2],
    spread: f64,
}

impl Cohort {
    pub fn factor(&self) -> f64 {
        self.medians[0].0 as f64 / self.medians[1].0.max(1) as f64
    }
}

/// The cohort that explains most, and the ranks of the requests that are slow only because they come first.
pub fn find(trace: &Trace, group: &Group, shapes: &Shapes<'_>) -> (Option<Cohort>, Vec<usize>) {
    let logarithms = group.lengths.iter().map(|it| LogSum::of(it.0)).collect();
    let search = Search { trace, group, logarithms, starts: group.starts(trace) };
    let ([retries, failures], (periods, start_up)) = (search.failures(), search.periods());
    let better = |known: Cohort, next: Cohort| if next.spread > PREFERENCE * known.spread { next } else { known };
    let cohorts = [retries, failures, search.attribute(shapes), search.blocker(), periods, search.amount(shapes)];
    (cohorts.into_iter().flatten().reduce(better), start_up)
}

struct Search<'a> {
    trace: &'a Trace,
    group: &'a Group,
    /// By rank.
    logarithms: Vec<LogSum>,
    starts: Vec<(Nanos, usize)>,
}

fn side(is_member: bool) -> Option<Side> {
    Some(if is_member { Side::Slow } else { Side::Usual })
}

/// Where most requests have a value, the others are quick, as when they are refused.
fn may_be_cohort(own: LogSum, all: LogSum) -> bool {
    own.count >= MIN_MEMBERS && 3 * own.count <= 2 * all.count
}

impl Search<'_> {
    /// The cohort, if its members are clearly slower. `max_chance` allows for the number of candidates.
    fn judge(&self, feature: Feature, sides: Vec<Option<Side>>, max_chance: f64) -> Option<Cohort> {
        let (mut lengths, mut sums, mut failed) = ([Vec::new(), Vec::new()], [LogSum::default(); 2], 0);
        for (rank, side) in sides.iter().enumerate().filter_map(|(rank, side)| Some((rank, (*side)?))) {
            lengths[side as usize].push(self.group.lengths[rank].0);
            sums[side as usize] += self.logarithms[rank];
            let request = &self.trace.requests.all[self.group.requests[rank]];
            failed += usize::from(side == Side::Slow && super::has_failed(self.trace, request));
        }
        let medians = [Nanos(median(&mut lengths[0])?), Nanos(median(&mut lengths[1])?)];
        let excess: f64 = lengths[0].iter().map(|&length| (length - medians[1].0) as f64).sum();
        let dominance = Dominance::of(sides.iter().flatten().map(|&side| side == Side::Slow));
        let cohort = Cohort { feature, sides, medians, spread: sums[0].spread_above(sums[1]) };
        // The rule on errors says more about requests that fail slowly.
        let is_clear = sums.iter().all(|sum| sum.count >= MIN_MEMBERS)
            && 2 * failed <= sums[0].count
            && cohort.factor() >= MIN_FACTOR
            && excess >= MIN_EXCESS_SHARE * self.group.total as f64
            && dominance.share >= MIN_DOMINANCE
            && dominance.chance <= max_chance;
        is_clear.then_some(cohort)
    }

    /// The requests that retry a call, and all those in which a call fails.
    fn failures(&self) -> [Option<Cohort>; 2] {
        let mut sides = [(); 2].map(|()| vec![side(false); self.logarithms.len()]);
        let mut calls = [(); 2].map(|()| FxHashMap::<Call, Vec<Nanos>>::default());
        for (rank, request) in self.group.in_table_order(self.trace) {
            let Some((failed, duration)) = failures::longest(self.trace, request) else { continue };
            for (kind, call) in [failures::retried(self.trace, request), Some(failed)].into_iter().enumerate() {
                if let Some(call) = call {
                    sides[kind][rank] = side(true);
                    calls[kind].entry(call).or_default().push(duration);
                }
            }
        }
        let [retried, failed] = calls.map(|calls| calls.into_iter().max_by_key(|(call, times)| (times.len(), *call)));
        let [of_retries, of_failures] = sides;
        let failure = failed.and_then(|(call, mut times)| Some(Feature::Failure(call, Quantiles::of(&mut times)?)));
        [(retried.map(|it| Feature::Retry(it.0)), of_retries), (failure, of_failures)]
            .map(|(feature, sides)| self.judge(feature?, sides, FALSE_COHORT_CHANCE))
    }

    fn blocker(&self) -> Option<Cohort> {
        let (usual, mut all, mut sums) = (self.group.quantiles.median, LogSum::default(), vec![LogSum::default()]);
        for &(_, rank) in &self.starts {
            all += self.logarithms[rank];
            sums.push(all);
        }
        // A slow request overlaps more of anything, so a request counts by where it would usually be. A lock holds up the
        // requests whose middle it covers. A blocked event loop starts none, and holds up those that have yet to end.
        let position = |time: Nanos| self.starts.partition_point(|it| it.0 < time);
        let leads = [Nanos(usual.0 / 2), usual];
        let candidates = blockers::candidates(self.trace, self.group);
        let measured = candidates.iter().cartesian_product(leads).filter_map(|((label, ranges), lead)| {
            let stretches = ranges.iter().map(|it| position(it.start - lead)..position(it.end - lead));
            let (stretches, mut own) = (stretches.filter(|it| !it.is_empty()).collect::<Vec<_>>(), LogSum::default());
            stretches.iter().for_each(|it| own += sums[it.end] - sums[it.start]);
            (stretches.len() >= MIN_BLOCKERS).then(|| (own.spread_above(all - own), *label, stretches))
        });
        let name = |label| self.trace.name_of(label);
        let (_, label, stretches) = measured.max_by(|a, b| a.0.total_cmp(&b.0).then(name(b.1).cmp(name(a.1))))?;
        let mut sides = vec![side(false); self.starts.len()];
        stretches.into_iter().flat_map(|it| &self.starts[it]).for_each(|&(_, rank)| sides[rank] = side(true));
        let duration = blockers::usual_duration(self.trace, label).filter(|&duration| duration > usual)?;
        self.judge(
            Feature::Blocker(label, duration),
            sides,
            FALSE_COHORT_CHANCE / (leads.len() * candidates.len()) as f64,
        )
    }

    fn attribute(&self, shapes: &Shapes<'_>) -> Option<Cohort> {
        let (trace, mut candidates) = (self.trace, Vec::new());
        for (key, sums) in shapes.sums(|rank| self.logarithms[rank]) {
            let values = sums.by_value.into_iter().filter(|it| may_be_cohort(it.1, sums.all));
            candidates.extend(values.map(|(value, own)| (Attribute { key, value }, own.spread_above(sums.all - own))));
        }
        let max_chance = FALSE_COHORT_CHANCE / candidates.len() as f64;
        candidates.retain(|&(attribute, spread)| spread > 0.0 && !is_success(attribute.texts(trace)));
        // Many attributes describe the same requests, such as the host, the pod and the process id.
        let order = |&(attribute, spread): &(Attribute, f64)| {
            let [holder, key, value] = attribute.texts(trace);
            let is_of_spans = matches!(attribute.key.holder, Holder::Spans(_));
            let clarity =
                (key != "service.version", !key.starts_with("service."), !key.ends_with(".name"), is_of_spans);
            (std::cmp::Reverse((spread as f32).to_bits()), clarity, key, holder, value)
        };
        let best = candidates.into_iter().ordered_by_key(order).take(MAX_TESTED_ATTRIBUTES);
        best.into_iter().find_map(|(attribute, _)| {
            let mut sides = vec![None; self.logarithms.len()];
            shapes.ranks(attribute).for_each(|(rank, has_value)| sides[rank] = side(has_value));
            self.judge(Feature::Attribute(attribute), sides, max_chance)
        })
    }

    fn amount(&self, shapes: &Shapes<'_>) -> Option<Cohort> {
        let (amounts, mut candidates) = (shapes.amounts(), Vec::new());
        for (&key, by_magnitude) in &amounts {
            let (mut all, mut above) = (LogSum::default(), LogSum::default());
            by_magnitude.values().flatten().for_each(|&rank| all += self.logarithms[rank]);
            for (&magnitude, ranks) in by_magnitude.iter().rev() {
                ranks.iter().for_each(|&rank| above += self.logarithms[rank]);
                if may_be_cohort(above, all) {
                    candidates.push((above.spread_above(all - above) as f32, key, magnitude));
                }
            }
        }
        let order = |&(spread, key, magnitude): &(f32, Key, u8)| {
            (std::cmp::Reverse(spread.to_bits()), key.texts(self.trace), magnitude)
        };
        let (_, key, least) = candidates.iter().copied().min_by_key(order)?;
        let mut sides = vec![None; self.logarithms.len()];
        for (&magnitude, ranks) in &amounts[&key] {
            ranks.iter().for_each(|&rank| sides[rank] = side(magnitude >= least));
        }
        let cohort =
            self.judge(Feature::Amount(key, 1 << (least - 1)), sides, FALSE_COHORT_CHANCE / candidates.len() as f64);
        cohort.filter(|it| it.factor() >= MIN_AMOUNT_FACTOR)
    }

    /// Also gives the ranks of the start-up.
    fn periods(&self) -> (Option<Cohort>, Vec<usize>) {
        let (starts, first_slow) = (&self.starts, first_high(&self.logarithms));
        let mut stretches = high_stretches(&starts.iter().map(|&(_, rank)| rank >= first_slow).collect::<Vec<_>>());
        let (mut sides, mut start_up) = (vec![side(false); starts.len()], Vec::new());
        if stretches
            .first()
            .is_some_and(|it| it.start == 0 && it.end as f64 <= MAX_START_UP_SHARE * starts.len() as f64)
        {
            start_up.extend(starts[stretches.remove(0)].iter().map(|it| it.1));
        }
        start_up.iter().for_each(|&rank| sides[rank] = None);
        stretches.iter().flat_map(|it| &starts[it.clone()]).for_each(|&(_, rank)| sides[rank] = side(true));
        let periods = stretches.iter().map(|it| TimeRange { start: starts[it.start].0, end: starts[it.end - 1].0 });
        // A few quick requests at the very end are no recovery.
        let is_lasting = stretches.last().is_some_and(|last| last.end + MIN_MEMBERS > starts.len());
        // The search for stretches has already allowed for chance.
        let cohort = self.judge(Feature::Periods { periods: periods.collect(), is_lasting }, sides, 1.0);
        (cohort.filter(|it| is_lasting || it.factor() >= MIN_PASSING_FACTOR), start_up)
    }
}

/// Requests that succeed are slower than those that are refused, which is no finding.
fn is_success([_, key, value]: [&str; 3]) -> bool {
    key.contains("status") && (value.starts_with('2') || matches!(value, "0" | "OK"))
}
