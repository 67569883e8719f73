//! Whether workers that meet once per round take turns in being late, which their totals do not show.

use tracedrop_trace::{Nanos, Ordered};

use super::quantiles::middle;
use super::ratio;

/// A round with a greater part of all delay is a stall of its own.
const MAX_PART: f64 = 1.0 / 3.0;
const MIN_SHARE: f64 = 0.2;
/// A shorter delay in all may be a few turns of the scheduler.
const MIN_DELAY: Nanos = Nanos(50_000_000);
/// The rounds must show this many times the delay that the totals show. Otherwise the same workers are always late.
const MIN_RATIO: f64 = 1.5;

/// The positions of the worker that comes last in a round, and of the middle two of the others, which may be one worker.
#[derive(Clone, Copy)]
pub struct Round {
    pub late: usize,
    pub usual: [usize; 2],
}

impl Round {
    /// A worker with a greater lateness comes later. `None` for fewer than two workers.
    pub fn of(lateness: &[Nanos]) -> Option<Round> {
        let order: Vec<_> = (0..lateness.len()).ordered_by_key(|&worker| lateness[worker]).collect();
        let (&late, others) = order.split_last().filter(|(_, others)| !others.is_empty())?;
        Some(Round { late, usual: middle(0, others.len()).map(|position| others[position]) })
    }

    /// The late worker's value, less the mean of the usual workers' values.
    pub fn lead(self, value: impl Fn(usize) -> Nanos) -> Nanos {
        value(self.late) - Nanos(value(self.usual[0]).0.midpoint(value(self.usual[1]).0))
    }
}

pub struct Turns {
    longest: Nanos,
    /// For each worker, the delay of the rounds in which it came last.
    pub delays: Vec<Nanos>,
    lateness: Vec<Nanos>,
}

impl Turns {
    pub fn new(workers: usize) -> Turns {
        Turns { longest: Nanos::ZERO, delays: vec![Nanos::ZERO; workers], lateness: vec![Nanos::ZERO; workers] }
    }

    pub fn add(&mut self, round: Round, lateness: &[Nanos], delay: Nanos) {
        self.longest = self.longest.max(delay);
        self.delays[round.late] += delay.max(Nanos::ZERO);
        self.lateness.iter_mut().zip(lateness).for_each(|(sum, &own)| *sum += own);
    }

    pub fn delay(&self) -> Nanos {
        self.delays.iter().fold(Nanos::ZERO, |sum, &delay| sum + delay)
    }

    /// The worker that causes most of the delay, and its share of the delay.
    pub fn worst(&self) -> Option<(usize, f64)> {
        let worker = (0..self.delays.len()).rev().max_by_key(|&worker| self.delays[worker])?;
        Some((worker, ratio(self.delays[worker].0.into(), self.delay().0.into())))
    }

    /// The delay's share of `whole`, if the workers take turns and that share matters.
    pub fn costly_share(&self, whole: Nanos) -> Option<f64> {
        let (delay, steady) = (self.delay(), Round::of(&self.lateness)?.lead(|worker| self.lateness[worker]));
        let share = ratio(delay.0.into(), whole.0.into());
        let is_spread =
            self.longest.0 as f64 <= MAX_PART * delay.0 as f64 && delay.0 as f64 >= MIN_RATIO * steady.0 as f64;
        (is_spread && delay >= MIN_DELAY && share >= MIN_SHARE).then_some(share.min(1.0))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const MS: i64 = 1_000_000;

    fn turns(rounds: &[[i64; 3]]) -> Turns {
        let mut turns = Turns::new(3);
        for lateness in rounds.iter().map(|round| round.map(|time| Nanos(time * MS))) {
            let round = Round::of(&lateness).unwrap();
            turns.add(round, &lateness, round.lead(|worker| lateness[worker]));
        }
        turns
    }

    #[test]
    fn each_round_adds_the_lead_of_its_last_worker_over_the_median_of_the_others() {
        let turns = turns(&[[40, 10, 20], [10, 40, 10], [10, 10, 35], [30, 10, 10]]);
        assert_eq!((&turns.delays[..], turns.worst()), (&[45, 30, 25].map(|it| Nanos(it * MS))[..], Some((0, 0.45))));
        assert_eq!([500, 501].map(|whole| turns.costly_share(Nanos(whole * MS))), [Some(0.2), None]);
    }

    #[test]
    fn two_stalls_among_balanced_rounds_are_no_turns() {
        let rounds = [vec![[300, 0, 0], [0, 300, 0]], vec![[0, 0, 1]; 30]].concat();
        assert_eq!(turns(&rounds).costly_share(Nanos(1000 * MS)), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn workers_that_keep_their_order_take_no_turns(
            rounds in prop::collection::vec([0..10i64, 10..100i64, 100..900i64], 0..20),
        ) {
            prop_assert_eq!(turns(&rounds).costly_share(Nanos(1)), None);
        }
    }
}
